//! A set of times in the week. It is open whenever the clocks show one of them, so an hour that daylight saving
//! repeats counts twice and one that it skips not at all.

use std::ops::Range;

use tenon_sdk::Result;
use tenon_sdk::time::{DAY, Timestamp, Weekday};

use super::State;
use crate::clock::Clock;

pub const WEEK: i64 = 7 * DAY;
const EPOCH_IN_WEEK: i64 = Weekday::Thursday as i64 * DAY;

/// Seconds since Monday 00:00: sorted, within one week, and neither overlapping nor touching.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Week(Vec<Range<i64>>);

impl Week {
    /// A span may be up to a week long, and run over the end of Sunday.
    pub fn new(spans: impl IntoIterator<Item = Range<i64>>) -> Self {
        let mut pieces = Vec::new();
        for span in spans {
            let start = span.start.rem_euclid(WEEK);
            let end = start + span.end - span.start;
            pieces.push(start..end.min(WEEK));
            if end > WEEK {
                pieces.push(0..end - WEEK);
            }
        }
        pieces.sort_unstable_by_key(|piece| piece.start);
        pieces.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            if joins {
                kept.end = kept.end.max(next.end);
            }
            joins
        });
        Self(pieces)
    }

    pub fn state(&self, at: Timestamp, clock: &impl Clock) -> Result<State> {
        let position = (at + clock.offset(at)? + EPOCH_IN_WEEK).rem_euclid(WEEK);
        let (on, edge) = match self.0.iter().find(|span| position < span.end) {
            Some(span) if *span == (0..WEEK) => return Ok(State { on: true, until: None }),
            Some(span) if span.contains(&position) => (true, span.end),
            Some(span) => (false, span.start),
            None => (false, WEEK),
        };
        // If the clocks change first, they may jump over the edge or back across another.
        let edge_at = at + edge - position;
        Ok(State { on, until: Some(clock.offset_change(at, edge_at)?.unwrap_or(edge_at)) })
    }
}
