//! Dates, durations and time zones. A policy has no clock: the time comes with the question.

mod date;
mod duration;
mod zone;

pub use date::{Date, Weekday};
pub use duration::Duration;
pub use zone::{Civil, TimeZone};

/// Seconds since 1970-01-01T00:00:00Z.
pub type Timestamp = i64;

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Reads a field of exactly `width` digits. `str::parse` alone would take a sign.
fn digits(text: &str, width: usize) -> Option<u32> {
    (text.len() == width && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok())?
}
