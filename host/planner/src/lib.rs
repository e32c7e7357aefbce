//! `(Snapshot, policy answers, now) -> Plan`, with no I/O and no clock.
//!
//! `world` turns the snapshot into masks, columns and counters. `provision` walks the pending pods
//! through it, and hands those that need new nodes to the packing core.

mod provision;
mod world;

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{CostPerHour, Plan, Policies, Snapshot, Supply};
pub use tenon_pack::Simd;

use crate::world::World;

/// How to compute. Nothing here changes the plan.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub simd: Simd,
    pub threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { simd: Simd::widest(), threads: 1 }
    }
}

pub fn plan(snapshot: &Snapshot<'_>, policies: &dyn Policies, _now: Timestamp, options: Options) -> Plan {
    let mut plan = Plan::default();
    let mut supplies: Vec<Arc<Supply>> = Vec::new();
    for priced in snapshot.supplies.iter().map(|supply| policies.price(supply)) {
        supplies.push(priced.supply);
        plan.audits.extend(priced.audits);
    }
    let mut world = World::new(snapshot, &supplies, &snapshot.pending, policies, options);
    let pending: Vec<u32> = (0..snapshot.pending.len() as u32).collect();
    let mut namer = provision::Namer::new(&world);
    provision::provision(&mut world, &pending, provision::Scope::PENDING).write(&mut world, &mut namer, &mut plan);

    let before: f64 = world.fleet.nodes.iter().map(|node| node.price).sum();
    let added: f64 = plan.launches.iter().map(|launch| launch.price_per_hour).sum();
    plan.cost_per_hour = CostPerHour { before: dollars(before), after: dollars(before + added) };
    plan
}

/// Rounds away the noise of summing prices.
fn dollars(amount: f64) -> f64 {
    (amount * 1e8).round() / 1e8 + 0.0
}
