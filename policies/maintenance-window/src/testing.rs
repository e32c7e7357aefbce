//! A time zone with daylight saving, for tests that run without the host.

use std::fmt;

use fastrand::Rng;
use tenon_sdk::Result;
use tenon_sdk::time::{DAY, HOUR, TimeZone, Timestamp};

use crate::clock::Clock;

/// 2026-03-08 02:00 becomes 03:00, and 2026-11-01 02:00 becomes 01:00.
const SUMMER: [Timestamp; 2] = [1_772_953_200, 1_793_512_800];

/// New York in 2026, and in winter for ever after.
#[derive(Clone)]
pub struct NewYork;

impl Clock for NewYork {
    fn offset(&self, at: Timestamp) -> Result<i64> {
        Ok(if (SUMMER[0]..SUMMER[1]).contains(&at) { -4 * HOUR } else { -5 * HOUR })
    }
}

impl fmt::Display for NewYork {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("America/New_York")
    }
}

pub fn utc(text: &str) -> Timestamp {
    TimeZone::default().parse(text).unwrap()
}

/// A multiple of `step`, as often within three hours of a change as within four days.
pub fn near_a_clock_change(rng: &mut Rng, step: i64) -> Timestamp {
    let steps = if rng.bool() { 3 * HOUR } else { 4 * DAY } / step;
    SUMMER[rng.usize(0..2)] + rng.i64(-steps..steps) * step
}
