//! What has befallen each instance, as the world saw it. The checks go by this, and not by what the controller believes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenon_model::{Deadline, Node, NodeClaimName};
use tenon_sim::{RunningInstance, World};

use super::safety::LONGEST_DELAY;

#[derive(Clone, Copy, Default)]
pub struct Past {
    /// Since when it must be replaced: it is outdated, a deadline selects it, or its pool, its claim or its Node is
    /// deleted.
    pub due_since: Option<Timestamp>,
    /// Whether that still holds. A node that was late to initialise may do so after all.
    pub is_due: bool,
    /// When its Node first had a condition that had lasted long enough for a repair.
    pub repairable_since: Option<Timestamp>,
    /// Whether its Node went while the instance ran.
    pub has_lost_node: bool,
    has_joined: bool,
    repair_at: Option<Timestamp>,
}

#[derive(Default)]
pub struct Record(BTreeMap<NodeClaimName, Past>);

impl Record {
    pub fn of(&self, instance: &RunningInstance) -> Past {
        self.0.get(&instance.claim).copied().unwrap_or_default()
    }

    pub fn note(&mut self, world: &World) {
        for instance in world.running.values() {
            let (past, node) = (self.0.entry(instance.claim.clone()).or_default(), node_of(world, instance));
            let is_due = instance.outdated_since.is_some()
                || world.claims.get(&instance.claim).is_some_and(|claim| claim.deleted_at.is_some())
                || !world.resources.pools.contains_key(&instance.pool)
                || node.is_some_and(|node| node.deleting || deadline_of(world, node).is_some());
            (past.is_due, past.due_since) = (is_due, past.due_since.or(is_due.then_some(world.now)));
            let repair_at = node.and_then(|node| Some(node.unhealthy.as_ref()?.repair_at));
            // The controller may hear of a recovery only after the repair has come due.
            let ended = std::mem::replace(&mut past.repair_at, repair_at).filter(|_| repair_at.is_none());
            let has_come =
                repair_at.filter(|at| *at <= world.now).or(ended.filter(|at| *at <= world.now + LONGEST_DELAY));
            past.repairable_since = past.repairable_since.or(has_come);
            past.has_lost_node |= past.has_joined && node.is_none();
            past.has_joined |= node.is_some();
        }
    }
}

pub fn node_of<'a>(world: &'a World, instance: &RunningInstance) -> Option<&'a Node> {
    world.nodes.get(&instance.node.name)
}

pub fn deadline_of<'a>(world: &'a World, node: &Node) -> Option<&'a Deadline> {
    world.resources.controls.deadlines.values().find(|deadline| selects(deadline, world, node))
}

/// By when the node's claim was made, whatever has become of its Node since.
pub fn selects(deadline: &Deadline, world: &World, node: &Node) -> bool {
    let claim = world.instance_of(&node.name).and_then(|it| world.claims.get(&it.claim));
    let is_older = claim.zip(deadline.created_before).is_some_and(|(claim, limit)| claim.created_at <= limit);
    deadline.selects(node) || (is_older && deadline.nodes.matches(&node.labels))
}
