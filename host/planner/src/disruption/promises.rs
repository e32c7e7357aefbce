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
/// A smaller change of the load is rounding.
const LEAST_CHANGE: f64 = 1e-6;

/// What the pods of a pool request, and those of all the others.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub own: f64,
    pub others: f64,
}

impl Load {
    /// How far the pool's load has risen since, without what came from other pools or went to them. Moves bring that about
    /// themselves.
    fn rise_since(self, own: f64, others: f64) -> f64 {
        let of_pool = self.own - own;
        let of_cluster = of_pool + (self.others - others);
        of_cluster.max(of_pool.min(0.0)).min(of_pool.max(0.0))
    }
}

/// Counts what the bill has gained since the last review against the promises that are still open.
pub(super) fn check(it: &mut Promises, bill: f64, load: Load, now: Timestamp) {
    let fall = -load.rise_since(it.promised_at_load, it.promised_at_others_load);
    if fall > it.promised_at_load * NEW_LOW {
        *it = Promises::default();
    }
    let elapsed = it.checked_at.replace(now).map_or(0.0, |at| now.duration_since(at).as_secs_f64().max(0.0));
    let left_after = |half_life: SignedDuration| 0.5_f64.powf(elapsed / half_life.as_secs_f64());
    it.open *= left_after(ANSWERABLE_FOR);
    let change = load.rise_since(it.broken_at_load, it.broken_at_others_load).abs();
    if it.broken == 0.0 || change > (load.own * SAME_LOAD).max(LEAST_CHANGE) {
        let left = left_after(REMEMBERED_FOR);
        (it.moves, it.promised, it.broken) = (it.moves * left, it.promised * left, it.broken * left);
    }
    let broken = (bill - it.expected_bill).min(it.open).min(it.promised - it.broken);
    if broken > 1e-6 {
        (it.open, it.broken) = (it.open - broken, it.broken + broken);
        (it.broken_at_load, it.broken_at_others_load) = (load.own, load.others);
    }
    it.expected_bill = bill;
}

pub(super) fn make(it: &mut Promises, savings_per_hour: f64, load: Load) {
    let weight = savings_per_hour / (it.promised + savings_per_hour).max(f64::MIN_POSITIVE);
    it.promised_at_load += (load.own - it.promised_at_load) * weight;
    it.promised_at_others_load += (load.others - it.promised_at_others_load) * weight;
    (it.moves, it.promised, it.open) = (it.moves + 1.0, it.promised + savings_per_hour, it.open + savings_per_hour);
}

/// How far a saving is believed, from 0 to 1. After one move that saved nothing it is a quarter, and after three a
/// sixteenth.
pub(super) fn trust(it: &Promises) -> f64 {
    let broken_moves = if it.promised > 0.0 { it.moves * (it.broken / it.promised).min(1.0) } else { 0.0 };
    (1.0 - broken_moves / (it.moves + 1.0)).powi(2)
}
