//! `(Snapshot, policy answers, now) -> Plan`, with no I/O and no clock.
//!
//! `world` turns the snapshot into masks, columns and counters. `provision` walks the pending pods
//! through it, and hands those that need new nodes to the packing core. `disruption` then tries
//! moves of running pods in the same way.

mod accounts;
mod disruption;
mod fixed;
mod grouping;
mod options;
mod provision;
mod world;

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{CostPerHour, Plan, Pod, Policies, Snapshot, Supply};
pub use tenon_pack::Simd;

use crate::accounts::dollars;
pub use crate::accounts::{Accounts, PoolAccount, TeamAccount, accounts, accounts_without_headroom, cost_weight};
use crate::disruption::Survey;
pub use crate::disruption::{
    Blocked, Checkpoint, Drift, Mandate, Question, SETTLING, drift, has_a_say, is_overruled, pod_holds,
};
pub use crate::options::Options;
pub use crate::provision::Narrowing;
use crate::provision::Scope;
pub use crate::world::Markets;
use crate::world::World;

/// A full decision: nodes for the pending pods, and then the disruptions that may start now.
pub fn plan(snapshot: &Snapshot<'_>, policies: &dyn Policies, now: Timestamp, options: Options) -> Plan {
    Markets::default().plan(snapshot, policies, now, options)
}

/// Only the part about pending pods, which is much quicker in a large cluster.
pub fn plan_launches(snapshot: &Snapshot<'_>, policies: &dyn Policies, now: Timestamp, options: Options) -> Plan {
    Markets::default().plan_launches(snapshot, policies, now, options)
}

/// The same decisions, for a caller that makes many.
impl Markets {
    pub fn plan(&mut self, snapshot: &Snapshot<'_>, policies: &dyn Policies, now: Timestamp, options: Options) -> Plan {
        decide(snapshot, Survey::new(snapshot, now), policies, now, self, options)
    }

    pub fn plan_launches(
        &mut self,
        snapshot: &Snapshot<'_>,
        policies: &dyn Policies,
        now: Timestamp,
        options: Options,
    ) -> Plan {
        decide(snapshot, Survey::of_none(snapshot), policies, now, self, options)
    }
}

/// What each of a pod's constraints leaves of the offerings.
pub fn funnel(snapshot: &Snapshot<'_>, policies: &dyn Policies, pod: &Pod, options: Options) -> Vec<Narrowing> {
    let supplies: Vec<Arc<Supply>> = snapshot.supplies.iter().map(|supply| policies.price(supply).supply).collect();
    let subjects = [pod];
    provision::funnel(
        &mut World::new(snapshot, &supplies, &subjects, &[], policies, &mut Markets::default(), options),
        0,
    )
}

fn decide(
    snapshot: &Snapshot<'_>,
    mut survey: Survey<'_>,
    policies: &dyn Policies,
    now: Timestamp,
    markets: &mut Markets,
    options: Options,
) -> Plan {
    let mut plan = Plan::default();
    let mut supplies: Vec<Arc<Supply>> = Vec::new();
    for priced in snapshot.supplies.iter().map(|supply| policies.price(supply)) {
        supplies.push(priced.supply);
        plan.audits.extend(priced.audits);
    }

    let subjects = std::mem::take(&mut survey.subjects);
    let mut world = World::new(snapshot, &supplies, &subjects, &survey.due, policies, markets, options);
    let pending: Vec<u32> = (0..snapshot.pending.len() as u32).collect();
    let mut namer = provision::Namer::new(&world);
    provision::provision(&mut world, &pending, Scope::PENDING).write(&mut world, &mut namer, &mut plan);
    fixed::top_up(&mut world, &mut namer, &mut plan);
    disruption::disrupt(&mut world, survey, policies, now, &mut namer, &mut plan);

    plan.prices = world.fleet.nodes.iter().map(|it| (it.node.name.clone(), it.price)).collect();
    let before: f64 = world.fleet.nodes.iter().map(|node| node.price).sum();
    let added: f64 = plan.launches.iter().map(|launch| launch.price_per_hour).sum();
    let saved: f64 = plan.disruptions.iter().map(|disruption| disruption.savings_per_hour).sum();
    plan.cost_per_hour = CostPerHour { before: dollars(before), after: dollars(before + added - saved) };
    plan
}
