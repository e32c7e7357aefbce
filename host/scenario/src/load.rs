//! How busy a workload is over time.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// Straight lines between points. The load is the number of replicas that would run exactly at their target.
#[derive(Clone, Debug)]
pub struct LoadCurve {
    pub cycle: Cycle,
    /// At least one, in order of their time from the cycle's beginning.
    pub points: Vec<(SignedDuration, f64)>,
}

#[derive(Clone, Debug)]
pub enum Cycle {
    /// It begins with the scenario, and is flat before its first point and after its last.
    Once,
    /// It begins at midnight.
    Daily(TimeZone),
    /// It begins at midnight before Monday.
    Weekly(TimeZone),
}

const DAY: f64 = 86_400.0;

impl LoadCurve {
    pub fn at(&self, now: Timestamp, start: Timestamp) -> f64 {
        let local = |zone: &TimeZone| (now.as_second() + i64::from(zone.to_offset(now).seconds())) as f64;
        let (time, period) = match &self.cycle {
            Cycle::Once => (now.duration_since(start).as_secs_f64(), None),
            Cycle::Daily(zone) => (local(zone).rem_euclid(DAY), Some(DAY)),
            // The epoch fell on a Thursday.
            Cycle::Weekly(zone) => ((local(zone) + 3.0 * DAY).rem_euclid(7.0 * DAY), Some(7.0 * DAY)),
        };
        let point = |index: usize, shift: f64| (self.points[index].0.as_secs_f64() + shift, self.points[index].1);
        let (next, last) = (self.points.partition_point(|(at, _)| at.as_secs_f64() <= time), self.points.len() - 1);
        let (from, to) = match period {
            None if next == 0 => return self.points[0].1,
            None if next > last => return self.points[last].1,
            Some(period) if next == 0 => (point(last, -period), point(0, 0.0)),
            Some(period) if next > last => (point(last, 0.0), point(0, period)),
            _ => (point(next - 1, 0.0), point(next, 0.0)),
        };
        from.1 + (to.1 - from.1) * (time - from.0) / (to.0 - from.0)
    }
}
