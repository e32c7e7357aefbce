//! What must hold of the world itself, whatever the controller believes.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_model::{NodeClaim, Stage, keys};
use tenon_sim::World;

use super::clusters::MAX_HOLD;
use super::teams::is_protected;
use super::weather::LONGEST_DELAY;

/// Nothing may be evicted or launched this close to the end.
const QUIET: SignedDuration = SignedDuration::from_hours(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Limit,
    Budget,
    PodBudget,
    Window,
    TwoInstances,
    KilledPod,
    PodPending,
    Leak,
    Outdated,
    Churn,
}

pub struct Checks {
    /// The first of each kind.
    pub found: Vec<(Breach, String)>,
    end: Timestamp,
}

impl Checks {
    pub fn new(end: Timestamp) -> Self {
        Self { found: Vec::new(), end }
    }

    fn require(&mut self, world: &World, holds: bool, breach: Breach, what: impl FnOnce() -> String) {
        if !holds && self.found.iter().all(|(known, _)| *known != breach) {
            self.found.push((breach, format!("{}: {}", world.now.strftime("%T%.1f"), what())));
        }
    }

    pub fn command(&mut self, world: &World, command: &Command) {
        if matches!(command, Command::Evict { .. } | Command::Launch(_)) {
            self.require(world, world.now < self.end - QUIET, Breach::Churn, || format!("{:?}", command.key()));
        }
        match command {
            Command::Evict { pod, uid } | Command::DeletePod { pod, uid, .. } => {
                let Some(pod) = world.pods.get(pod).filter(|it| it.uid == *uid).map(|it| &it.pod) else { return };
                let Some(instance) = pod.node.as_ref().and_then(|node| world.instance_of(node)) else { return };
                if let Some(budget) = world.refusing_budget(pod) {
                    let asks = matches!(command, Command::Evict { .. });
                    return self.require(world, asks, Breach::PodBudget, || format!("{} despite {budget}", pod.id));
                }
                if pod.terminating || instance.is_interrupted {
                    return;
                }
                // The controller's last look at the clock may be as old as its request.
                let is_held =
                    [world.now, world.now - LONGEST_DELAY].iter().all(|&at| is_protected(&pod.shape.namespace, at));
                let is_overruled = instance.outdated_since.is_some_and(|since| since + MAX_HOLD <= world.now);
                self.require(world, !is_held || is_overruled, Breach::Window, || {
                    format!("{} on {}", pod.id, instance.claim)
                });

                let is_evicting = |it: &&NodeClaim| {
                    let is_live =
                        world.instance_of(&it.name.expected_node()).is_some_and(|instance| !instance.is_interrupted);
                    is_live
                        && it.pool == instance.pool
                        && it.status.disruption.as_ref().is_some_and(|it| it.stage == Stage::Evicting)
                };
                let evicting: Vec<_> = world.claims.values().filter(is_evicting).map(|claim| &claim.name).collect();
                let allowed = world.resources.pools[&instance.pool].disruption.budgets[0].nodes.of(0);
                self.require(world, evicting.len() <= allowed, Breach::Budget, || {
                    format!("{evicting:?}, of {allowed}")
                });
            }
            Command::Terminate(claim, _) if world.instance_of(&claim.name.expected_node()).is_some() => {
                let running = world
                    .bound_pods(&claim.name.expected_node())
                    .find(|it| !it.pod.terminating && !it.pod.shape.is_node_owned());
                self.require(world, running.is_none(), Breach::KilledPod, || {
                    format!("{:?} on {}", running.map(|it| &it.pod.id), claim.name)
                });
            }
            _ => {}
        }
    }

    pub fn state(&mut self, world: &World) {
        let claimed: BTreeSet<_> = world.running.values().map(|instance| &instance.claim).collect();
        self.require(world, claimed.len() == world.running.len(), Breach::TwoInstances, String::new);
        for (pool, (resource, limit)) in
            world.resources.pools.values().flat_map(|it| it.limits.iter().map(move |limit| (it, limit)))
        {
            let members = world.running.values().filter(|instance| instance.pool == pool.name);
            let used: i64 =
                members.map(|it| if &**resource == keys::NODES { 1 } else { it.node.capacity.get(resource) }).sum();
            self.require(world, used <= limit, Breach::Limit, || format!("{used} {resource} of {limit}"));
        }
        if world.now < self.end {
            return;
        }
        let waiting: Vec<_> = world.pods.values().filter(|it| !it.pod.ready).map(|it| &it.pod.id).collect();
        self.require(world, waiting.is_empty(), Breach::PodPending, || format!("{waiting:?}"));
        let detached =
            world.pods.values().filter(|it| it.pod.shape.annotations.get(keys::DETACHED_HASH).is_some()).count();
        let open = world.nodes.values().filter(|node| node.taints.is_empty() && !node.deleting).map(|node| &node.name);
        let is_tidy = world.claims.keys().eq(claimed.iter().copied())
            && open.cloned().eq(claimed.iter().map(|claim| claim.expected_node()))
            && detached == 0;
        let leftovers =
            || format!("instances {claimed:?}, claims {:?}, nodes {:?}", world.claims.keys(), world.nodes.keys());
        self.require(world, is_tidy && world.nodes.len() == claimed.len(), Breach::Leak, leftovers);
        let outdated = world.running.values().find(|instance| instance.outdated_since.is_some());
        self.require(world, outdated.is_none(), Breach::Outdated, || format!("{:?}", outdated.map(|it| &it.claim)));
    }
}
