//! One run's result, as the table and the report take it.

use tenon_sim::{Summary, Timeline};

pub struct Outcome {
    pub(crate) summary: Summary,
    pub(crate) timeline: Timeline,
}

/// Such as `2d 4h` or `50s`.
pub(super) fn span(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    match (days, hours, minutes) {
        (1.., ..) => format!("{days}d {hours}h"),
        (0, 1.., _) => format!("{hours}h {minutes}m"),
        (0, 0, 1..) => format!("{minutes}m {}s", seconds % 60),
        _ => format!("{seconds}s"),
    }
}
