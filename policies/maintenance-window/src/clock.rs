//! Between moments and wall-clock readings, across daylight-saving changes.

use tenon_sdk::Result;
use tenon_sdk::time::{DAY, TimeZone, Timestamp};

/// A wall-clock reading, as seconds since the clocks showed 1970-01-01 00:00.
pub type Local = i64;

/// A time zone. Tests supply their own, since the real ones live in the host.
pub trait Clock {
    fn offset(&self, at: Timestamp) -> Result<i64>;

    /// The moment in `after + 1..=until` at which the offset changes. No zone changes it and back within a week, so
    /// for spans up to that, equal ends mean no change.
    fn offset_change(&self, mut after: Timestamp, mut until: Timestamp) -> Result<Option<Timestamp>> {
        let offset = self.offset(after)?;
        if self.offset(until)? == offset {
            return Ok(None);
        }
        while until - after > 1 {
            let middle = after.midpoint(until);
            if self.offset(middle)? == offset { after = middle } else { until = middle }
        }
        Ok(Some(until))
    }

    /// The first moment at which the clocks show `local`, or jump over it.
    fn first_showing(&self, local: Local) -> Result<Timestamp> {
        // Every offset is less than a day, so the moment lies within a day of the reading.
        let before = local - self.offset(local - DAY)?;
        match self.offset_change(local - DAY, local + DAY)? {
            Some(change) if before >= change => Ok(change.max(local - self.offset(change)?)),
            _ => Ok(before),
        }
    }

    /// The latest reading that the clocks have shown by `at`. It stands still while they repeat an hour.
    fn latest_shown(&self, at: Timestamp) -> Result<Local> {
        let local = at + self.offset(at)?;
        match self.offset_change(at - DAY, at)? {
            Some(change) => Ok(local.max(change - 1 + self.offset(change - 1)?)),
            None => Ok(local),
        }
    }
}

impl Clock for TimeZone {
    fn offset(&self, at: Timestamp) -> Result<i64> {
        self.offset_seconds(at)
    }
}
