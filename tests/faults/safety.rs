//! What must hold at every moment, whatever goes wrong.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_model::{Budget, DisruptionId, DisruptionStatus, NodeClaimName, NodePoolName, Pod, Reason, Stage, keys};
use tenon_sim::{RunningInstance, World};

use super::breach::{Breach, Findings};
use super::clusters::MAX_HOLD;
use super::record::{Record, deadline_of, node_of};
use super::teams::is_protected;

/// No request outlives this, and a restart takes longer.
pub const LONGEST_DELAY: SignedDuration = SignedDuration::from_secs(15);

/// Scheduled maintenance is a deadline so long before its start.
const MAINTENANCE_MARGIN: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub struct Safety {
    /// When each move began, and why.
    moves: BTreeMap<DisruptionId, (Timestamp, Reason)>,
    /// The most instances that each pool has had. A budget in percent is held against this.
    peaks: BTreeMap<NodePoolName, usize>,
}

impl Safety {
    /// Called just before the command takes effect.
    pub fn command(&mut self, world: &World, record: &Record, command: &Command, findings: &mut Findings) {
        match command {
            Command::Evict { pod, uid } | Command::DeletePod { pod, uid, .. } => {
                let pod = world.pods.get(pod).filter(|it| it.uid == *uid && !it.pod.terminating);
                let asks = matches!(command, Command::Evict { .. });
                pod.into_iter().for_each(|it| check_eviction(world, record, &it.pod, asks, findings));
            }
            Command::SaveStatus { claim, status, .. } => {
                let begins = |new: &&DisruptionStatus| {
                    let stored = world.claims.get(claim).map(|it| it.status.disruption.as_ref());
                    new.stage != Stage::Staged && stored.is_some_and(|stored| stored.is_none_or(|it| it.id != new.id))
                };
                if let Some(disruption) = status.disruption.as_ref().filter(begins) {
                    self.check_budgets(world, claim, disruption, findings);
                }
            }
            Command::Terminate(claim, _) => {
                let Some(instance) = world.instance_of(&claim.name.expected_node()) else { return };
                let is_working = |pod: &&Pod| !pod.terminating && !pod.shape.is_node_owned();
                let killed = world.bound_pods(&instance.node.name).map(|it| &it.pod).find(is_working);
                let past = record.of(instance);
                let is_excused = past.repairable_since.is_some() || past.has_lost_node;
                findings.require(world.now, killed.is_none() || is_excused, Breach::KilledPod, || {
                    format!("{:?} on {}", killed.map(|pod| &pod.id), claim.name)
                });
            }
            _ => {}
        }
    }

    pub fn state(&mut self, world: &World, findings: &mut Findings) {
        let claimed: BTreeSet<_> = world.running.values().map(|instance| &instance.claim).collect();
        findings.require(world.now, claimed.len() == world.running.len(), Breach::TwoInstances, String::new);
        for pool in world.resources.pools.values() {
            let members = || world.running.values().filter(|instance| instance.pool == pool.name);
            let peak = self.peaks.entry(pool.name.clone()).or_default();
            *peak = members().count().max(*peak);
            for (resource, limit) in pool.limits.iter() {
                let amount =
                    |it: &RunningInstance| if &**resource == keys::NODES { 1 } else { it.node.capacity.get(resource) };
                let used: i64 = members().map(amount).sum();
                findings.require(world.now, used <= limit, Breach::Limit, || format!("{used} {resource} of {limit}"));
            }
        }
    }

    /// A move may begin only if each budget that applies has room for it, beside the moves that began before it.
    fn check_budgets(&mut self, world: &World, name: &NodeClaimName, new: &DisruptionStatus, findings: &mut Findings) {
        let (began, reason) = *self.moves.entry(new.id.clone()).or_insert((new.since, new.reason));
        let is_member = |name: &NodeClaimName| {
            world.claims[name].status.initialized_at.is_some() && world.instance_of(&name.expected_node()).is_some()
        };
        let (pool, node) =
            (world.resources.pools.get(&world.claims[name].pool), world.nodes.get(&name.expected_node()));
        let Some((pool, node)) = pool.zip(node).filter(|_| is_member(name)) else { return };
        if reason == Reason::Unhealthy || is_past_deadline(world, world.instance_of(&node.name), began) {
            return;
        }
        // Moves of one plan begin together, and which was weighed first matters only if their reasons differ.
        let is_earlier = |other: &DisruptionStatus| {
            self.moves.get(&other.id).is_some_and(|&(at, why)| at < began || (at == began && why == reason))
        };
        let others =
            world.claims.values().filter(|it| it.pool == pool.name && it.name != *name && it.status.is_moving());
        let others: Vec<_> = others
            .filter(|it| is_member(&it.name) && it.status.disruption.as_ref().is_some_and(is_earlier))
            .map(|it| &it.name)
            .collect();
        let applies = |budget: &&Budget| {
            (budget.reasons.is_empty() || budget.reasons.contains(&reason))
                && budget.active.as_ref().is_none_or(|it| it.state(began).is_some_and(|state| state.open))
        };
        for budget in pool.disruption.budgets.iter().filter(applies) {
            let allowed = budget.nodes.of(self.peaks[&pool.name]);
            findings.require(world.now, others.len() < allowed, Breach::Budget, || {
                format!("{name} ({reason}) beside {others:?}, of {allowed}")
            });
        }
    }
}

fn is_past_deadline(world: &World, instance: Option<&RunningInstance>, at: Timestamp) -> bool {
    let deadline = instance.and_then(|it| deadline_of(world, node_of(world, it)?));
    let maintenance = instance.and_then(|it| it.maintenance_at).map(|start| start - MAINTENANCE_MARGIN);
    deadline.map(|deadline| deadline.at).into_iter().chain(maintenance).any(|deadline| deadline <= at)
}

fn check_eviction(world: &World, record: &Record, pod: &Pod, asks: bool, findings: &mut Findings) {
    let Some(instance) = pod.node.as_ref().and_then(|node| world.instance_of(node)) else { return };
    let (now, past) = (world.now, record.of(instance));
    if past.repairable_since.is_some() {
        return;
    }
    let is_past_deadline = is_past_deadline(world, Some(instance), now);
    if let Some(budget) = world.refusing_budget(pod) {
        let overrides = world.resources.controls.deadlines.values().any(|it| it.overrides_pod_budgets);
        let is_allowed = asks || (is_past_deadline && overrides);
        return findings.require(now, is_allowed, Breach::PodBudget, || format!("{} despite {budget}", pod.id));
    }
    // The controller's last look at the clock may be as old as its request.
    let is_held = [now, now - LONGEST_DELAY].iter().all(|&at| is_protected(&pod.shape.namespace, at));
    let is_overruled =
        instance.is_interrupted || is_past_deadline || past.due_since.is_some_and(|since| since + MAX_HOLD <= now);
    findings.require(now, !is_held || is_overruled, Breach::Window, || format!("{} on {}", pod.id, instance.claim));
}
