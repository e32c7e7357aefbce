//! What has befallen each instance, as the world saw it. The checks go by this, and not by what the controller believes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenon_model::{Deadline, Node, NodeClaimName};
use tenon_sim::{RunningInstance, World};

#[derive(Clone, Copy, Default)]
pub struct Past {
    /// Since when it must be replaced: it is outdated, a deadline selects it, or its pool or its Node is deleted.
    pub due_since: Option<Timestamp>,
    /// When its Node first had a condition that had lasted long enough for a repair.
    pub repairable_since: Option<Timestamp>,
    /// Whether its Node went while the instance ran.
    pub has_lost_node: bool,
    has_joined: bool,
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
                || !world.resources.pools.contains_key(&instance.pool)
                || node.is_some_and(|node| node.deleting || deadline_of(world, node).is_some());
            past.due_since = past.due_since.or(is_due.then_some(world.now));
            let repair_at = node.and_then(|node| Some(node.unhealthy.as_ref()?.repair_at));
            past.repairable_since = past.repairable_since.or(repair_at.filter(|at| *at <= world.now));
            past.has_lost_node |= past.has_joined && node.is_none();
            past.has_joined |= node.is_some();
        }
    }
}

pub fn node_of<'a>(world: &'a World, instance: &RunningInstance) -> Option<&'a Node> {
    world.nodes.get(&instance.node.name)
}

pub fn deadline_of<'a>(world: &'a World, node: &Node) -> Option<&'a Deadline> {
    world.resources.controls.deadlines.values().find(|deadline| deadline.selects(node))
}
