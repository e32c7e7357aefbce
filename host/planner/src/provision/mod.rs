//! Finds a place for each pod: on a node that exists, or on one to launch.
//!
//! `walk` takes the pods in order, as kube-scheduler would, and parcels up those that need new nodes.
//! `session` has the parcels packed, and backs up when a limit leaves no room for them all.
//! `launches` settles each new node's offering and its alternatives.

mod audits;
mod choice;
mod funnel;
mod launches;
mod ledger;
mod min_values;
mod outcome;
mod parcel;
mod reasons;
mod scope;
mod session;
mod walk;

use std::cmp::Reverse;

use tenon_model::PodRuleKind;

pub(crate) use self::choice::preferred;
pub use self::funnel::Narrowing;
pub(crate) use self::funnel::funnel;
pub(crate) use self::outcome::{Namer, Outcome};
pub(crate) use self::reasons::why_unplaced;
pub(crate) use self::scope::Scope;
use self::session::Session;
use crate::world::{Dimensions, World};

/// Places `pods`, which index the world's subjects. The world keeps the changes until the outcome is undone.
pub(crate) fn provision(world: &mut World<'_>, pods: &[u32], scope: Scope) -> Outcome {
    let queue = in_scheduling_order(world, pods);
    let premium = world.market.supplies.iter().filter_map(|supply| supply.pool.max_premium).reduce(f64::min);
    // A premium can put a node on an offering that the packer never saw.
    let scope = Scope { ceiling: scope.ceiling.filter(|_| premium.is_none()), ..scope };
    let honouring = search(world, &queue, scope);
    let prefers =
        |&pod: &u32| world.subjects[pod as usize].shape.placement.pod_rules.iter().any(|rule| rule.weight.is_some());
    if honouring.is_too_dear || (honouring.unplaced.is_empty() && premium.is_none()) || !queue.iter().any(prefers) {
        return honouring;
    }
    // Preferences about other pods shape the whole plan, so their price shows only beside a plan without them.
    let (unplaced, cost) = (honouring.unplaced.len(), honouring.cost(world));
    honouring.undo(world);
    let plain = search(world, &queue, Scope { pod_preferences: false, ..scope });
    let too_dear = premium.is_some_and(|premium| cost > plain.cost(world) * (1.0 + premium) + 1e-9);
    if plain.unplaced.len() < unplaced || (plain.unplaced.len() == unplaced && too_dear) {
        return plain;
    }
    plain.undo(world);
    search(world, &queue, scope)
}

fn search(world: &mut World<'_>, queue: &[u32], scope: Scope) -> Outcome {
    let mut expected = Vec::new();
    loop {
        let (outcome, opened) = Session::new(world, scope).run(queue);
        if opened.is_empty() {
            expected
                .into_iter()
                .for_each(|(axis, domain): (u32, u32)| world.topology.axes[axis as usize].nodes[domain as usize] -= 1);
            return outcome;
        }
        // A launch opened a domain that some spread did not reckon with. Start again, expecting it.
        outcome.undo(world);
        opened.iter().for_each(|&(axis, domain)| world.topology.axes[axis as usize].nodes[domain as usize] += 1);
        expected.extend(opened);
    }
}

/// Highest priority first. Then pods that restrict others before those that depend on others, and large before small.
fn in_scheduling_order(world: &World<'_>, pods: &[u32]) -> Vec<u32> {
    let stage = |kind: u32| {
        let links = &world.profile(kind).links;
        let rules = || links.wide_rules.iter().chain(&links.node_affinities);
        if rules().any(|rule| rule.source.kind == PodRuleKind::Affinity) {
            3
        } else if rules().any(|rule| rule.repels()) {
            0
        } else {
            1 + u8::from(rules().next().is_some())
        }
    };
    let key = |&pod: &u32| {
        let kind = world.kind_of[pod as usize];
        let crate::world::Kind { shape, need, .. } = &world.kinds[kind as usize];
        (
            Reverse(shape.priority),
            stage(kind),
            Reverse(need[Dimensions::CPU]),
            Reverse(need[Dimensions::MEMORY]),
            // Pods of one size are dealt to nodes in this order, so those with the same hours end up together.
            shape.hours_digest(),
            kind,
            pod,
        )
    };
    let mut keyed: Vec<_> = pods.iter().map(key).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|key| key.6).collect()
}
