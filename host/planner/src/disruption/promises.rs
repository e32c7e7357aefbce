//! Compares what a pool's moves were to save with what its bill then does.
//!
//! kube-scheduler can undo a move, the move can be called off, and the load can come back. Each shows as a bill that is
//! higher than the plan left it.

use jiff::{SignedDuration, Timestamp};
use tenon_model::Promises;

/// The half-life of a promise. What the pool buys much later says nothing about the move.
const ANSWERABLE_FOR: SignedDuration = SignedDuration::from_mins(15);
/// The half-life of the record.
const REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(2);
/// A load within this share of the one at which promises were broken would break them again.
const SAME_LOAD: f64 = 0.02;
/// Promises say nothing about a load that is lower by this share than the one at which they were made.
const NEW_LOW: f64 = 0.2;

/// Counts what the bill has gained since the last review against the promises that are still open.
pub(super) fn check(it: &mut Promises, bill: f64, load: f64, now: Timestamp) {
    if load < it.promised_at_load * (1.0 - NEW_LOW) {
        *it = Promises::default();
    }
    let elapsed = it.checked_at.replace(now).map_or(0.0, |at| now.duration_since(at).as_secs_f64().max(0.0));
    let left_after = |half_life: SignedDuration| 0.5_f64.powf(elapsed / half_life.as_secs_f64());
    it.open *= left_after(ANSWERABLE_FOR);
    if it.broken == 0.0 || (load - it.broken_at_load).abs() > load * SAME_LOAD {
        let left = left_after(REMEMBERED_FOR);
        (it.moves, it.promised, it.broken) = (it.moves * left, it.promised * left, it.broken * left);
    }
    let broken = (bill - it.expected_bill).min(it.open).min(it.promised - it.broken);
    if broken > 1e-6 {
        (it.open, it.broken, it.broken_at_load) = (it.open - broken, it.broken + broken, load);
    }
    it.expected_bill = bill;
}

pub(super) fn make(it: &mut Promises, savings_per_hour: f64, load: f64) {
    let weight = savings_per_hour / (it.promised + savings_per_hour).max(f64::MIN_POSITIVE);
    it.promised_at_load += (load - it.promised_at_load) * weight;
    (it.moves, it.promised, it.open) = (it.moves + 1.0, it.promised + savings_per_hour, it.open + savings_per_hour);
}

/// How far a saving is believed, from 0 to 1. After one move that saved nothing it is a quarter, and after three a
/// sixteenth.
pub(super) fn trust(it: &Promises) -> f64 {
    let broken_moves = if it.promised > 0.0 { it.moves * (it.broken / it.promised).min(1.0) } else { 0.0 };
    (1.0 - broken_moves / (it.moves + 1.0)).powi(2)
}
