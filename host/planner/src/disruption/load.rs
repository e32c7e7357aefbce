//! A pool's load and surplus over the last hours, which say whether room that is spare now will soon be needed.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Peak, PoolHistory, after};

/// One peak is kept for each span of this length.
pub(super) const SPAN: SignedDuration = SignedDuration::from_mins(10);
/// The load of the last half hour is compared with that of the hour before.
const RECENT: SignedDuration = SignedDuration::from_mins(30);
const REMEMBERED: SignedDuration = SignedDuration::from_mins(90);
const LEAST_RISE: f64 = 0.01;
/// The share of its peak from which the load is near it.
const NEAR: f64 = 0.95;

/// Records the load at `now`. Between reviews it is taken to stand still.
pub(super) fn note_load(history: &mut PoolHistory, load: f64, now: Timestamp) {
    let peaks = &mut history.peaks;
    let peak = |since, load| Peak { since, load, surplus: 0.0 };
    match peaks.last().map(|last| after(last.since, SPAN)) {
        None => peaks.push(peak(after(now, -RECENT), load)),
        Some(end) if after(end, SPAN) <= now => peaks.push(peak(end, history.load)),
        Some(_) => {}
    }
    match peaks.last_mut().filter(|last| now < after(last.since, SPAN)) {
        Some(last) => last.load = last.load.max(load),
        None => peaks.push(peak(now, load)),
    }
    let forgotten = peaks.partition_point(|it| it.since <= after(now, -REMEMBERED)).saturating_sub(1);
    peaks.drain(..forgotten);
    history.load = load;
}

/// Whether the load has lately made a new peak, and is still near it.
pub(super) fn is_rising(history: &PoolHistory, now: Timestamp) -> bool {
    let (earlier, recent) = history.peaks.split_at(history.peaks.partition_point(|it| it.since <= after(now, -RECENT)));
    let highest = |peaks: &[Peak]| peaks.iter().map(|it| it.load).fold(0.0, f64::max);
    highest(recent) > highest(earlier) * (1.0 + LEAST_RISE) && history.load >= highest(recent) * NEAR
}

/// Records the share of the bill that the pool could do without, and returns the highest of the last minutes. So a pool
/// that has begun to shrink goes on without a pause.
pub(super) fn note_surplus(history: &mut PoolHistory, share: f64) -> f64 {
    history.peaks.last_mut().into_iter().for_each(|last| last.surplus = last.surplus.max(share));
    history.peaks.iter().rev().take(2).map(|it| it.surplus).fold(share, f64::max)
}
