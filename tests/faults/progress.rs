//! What must come about once the faults have stopped.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_model::{Node, Pod, keys};
use tenon_sim::{RunningInstance, World};

use super::breach::{Breach, Findings};
use super::clusters::{CALM, GPU_POOL};
use super::record::{Record, deadline_of, node_of, selects};
use super::teams::PICKY;

/// Nothing may be evicted or launched this close to the end.
const QUIET: SignedDuration = SignedDuration::from_hours(2);
/// The time that it may take to repair one node, and then to drain a small cluster at a deadline's pace.
const DRAIN_TIME: SignedDuration = SignedDuration::from_mins(90);

pub struct Progress {
    pub end: Timestamp,
    /// Whether the team `picky` ends up refusing every type.
    pub is_picky: bool,
}

impl Progress {
    pub fn command(&self, world: &World, command: &Command, findings: &mut Findings) {
        let disturbs = match command {
            Command::Evict { pod, .. } => {
                world.pods.get(pod).is_some_and(|it| world.refusing_budget(&it.pod).is_none())
            }
            Command::DeletePod { .. } | Command::Launch(_) => true,
            _ => false,
        };
        let is_quiet = !disturbs || world.now < self.end - QUIET;
        findings.require(world.now, is_quiet, Breach::Churn, || format!("{:?}", command.key()));
    }

    pub fn state(&self, world: &World, findings: &mut Findings, record: &Record) {
        if world.now >= CALM + DRAIN_TIME {
            check_deadlines(world, findings);
        }
        if world.now >= self.end {
            self.check_pods(world, findings);
            world.running.values().for_each(|instance| check_instance(world, record, instance, findings));
            self.check_leftovers(world, findings);
        }
    }

    /// Whether no node may be launched for such a pod.
    fn is_stranded(&self, world: &World, pod: &Pod) -> bool {
        let lacks_pool = pod.shape.requests.get(keys::NVIDIA_GPU) > 0 && !world.resources.pools.contains_key(GPU_POOL);
        lacks_pool || (self.is_picky && &*pod.shape.namespace == PICKY)
    }

    fn check_pods(&self, world: &World, findings: &mut Findings) {
        let can_run = |pod: &&Pod| pod.node.is_some() || !(self.is_stranded(world, pod) || is_crowded_out(world, pod));
        let waiting = world.pods.values().map(|it| &it.pod).filter(|pod| !pod.ready).filter(can_run);
        let waiting: BTreeSet<_> = waiting.map(|pod| (&pod.id, &pod.node)).collect();
        findings.require(world.now, waiting.is_empty(), Breach::PodPending, || format!("{waiting:?}"));
    }

    /// Each instance has one claim and one Node, and nothing else is left.
    fn check_leftovers(&self, world: &World, findings: &mut Findings) {
        let claimed: BTreeSet<_> = world.running.values().map(|instance| &instance.claim).collect();
        let is_tidy = world.claims.keys().eq(claimed.iter().copied())
            && world.nodes.keys().all(|node| world.instance_of(node).is_some());
        findings.require(world.now, is_tidy, Breach::Leak, || {
            format!("instances {claimed:?}, claims {:?}, nodes {:?}", world.claims.keys(), world.nodes.keys())
        });
        for pod in world.pods.values().map(|it| &it.pod).filter(|pod| pod.shape.is_detached()) {
            findings.require(world.now, self.may_serve_on(world, pod), Breach::Leak, || format!("pod {}", pod.id));
        }
    }

    /// A pod that was detached for a surge serves on while its deleted node cannot be drained, or its successor cannot start.
    fn may_serve_on(&self, world: &World, pod: &Pod) -> bool {
        let Some(node) = pod.node.as_ref().and_then(|name| world.nodes.get(name)) else { return false };
        let is_held = world.instance_of(&node.name).is_some_and(|instance| may_stay(world, instance, node));
        node.deleting && (is_pinned(world, node) || (is_held && self.is_stranded(world, pod)))
    }
}

fn tenants<'a>(world: &'a World, node: &Node) -> impl Iterator<Item = &'a Pod> + use<'a> {
    world.bound_pods(&node.name).map(|it| &it.pod).filter(|pod| !pod.shape.is_node_owned())
}

/// A DaemonSet's pod with no priority cannot take its room back, from pods that then cannot leave.
fn is_crowded_out(world: &World, pod: &Pod) -> bool {
    let lacks_it = |node: &&Node| world.bound_pods(&node.name).all(|it| it.pod.shape.owner != pod.shape.owner);
    let mut lacking = world.nodes.values().filter(lacks_it);
    pod.shape.is_node_owned() && pod.shape.priority == 0 && lacking.any(|node| is_pinned(world, node))
}

/// Whether a PodDisruptionBudget keeps one of its pods there.
fn is_pinned(world: &World, node: &Node) -> bool {
    let is_overridden = deadline_of(world, node).is_some_and(|it| it.overrides_pod_budgets);
    !is_overridden && tenants(world, node).any(|pod| world.refusing_budget(pod).is_some())
}

/// A deleted pool's nodes have the default `maxHold` of two weeks, and their pods may have no other pool.
fn may_stay(world: &World, instance: &RunningInstance, node: &Node) -> bool {
    !world.resources.pools.contains_key(&instance.pool)
        && tenants(world, node)
            .any(|pod| matches!(&*pod.shape.namespace, "never" | PICKY) || pod.shape.requests.get(keys::NVIDIA_GPU) > 0)
}

/// Whether a deleted Node that cannot be drained takes up the pool's budget.
fn is_budget_spent(world: &World, instance: &RunningInstance) -> bool {
    let mut members = world.running.values().filter(|it| it.pool == instance.pool).filter_map(|it| node_of(world, it));
    members.any(|node| node.deleting && (is_pinned(world, node) || may_stay(world, instance, node)))
}

fn check_deadlines(world: &World, findings: &mut Findings) {
    for deadline in world.resources.controls.deadlines.values().filter(|it| it.at + DRAIN_TIME <= world.now) {
        let late = world.nodes.values().find(|node| selects(deadline, world, node) && !is_pinned(world, node));
        findings
            .require(world.now, late.is_none(), Breach::MissedDeadline, || format!("{:?}", late.map(|it| &it.name)));
    }
}

fn check_instance(world: &World, record: &Record, instance: &RunningInstance, findings: &mut Findings) {
    let mut require = |holds, breach| findings.require(world.now, holds, breach, || instance.claim.to_string());
    let Some(node) = node_of(world, instance) else { return require(false, Breach::BrokenNode) };
    let is_initialized = world.claims.get(&instance.claim).is_some_and(|it| it.status.initialized_at.is_some());
    require(node.unhealthy.is_none(), Breach::BrokenNode);
    if is_pinned(world, node) || is_budget_spent(world, instance) {
        return;
    }
    let pool = world.resources.pools.get(&instance.pool);
    if may_stay(world, instance, node) {
        return;
    }
    require(is_initialized, Breach::BrokenNode);
    require(!record.of(instance).is_due, Breach::Outdated);
    let keeps_empty_nodes = pool.is_some_and(|pool| pool.disruption.consolidate_after.is_none());
    require(keeps_empty_nodes || tenants(world, node).next().is_some(), Breach::IdleNode);
    let is_tenons = |key: &str| key.starts_with("tenon.dev/") || key == keys::DISRUPTED_TAINT;
    // A surplus node stays for as long as its evictions would cost more than it does.
    let steers = pool.is_some_and(|pool| pool.disruption.steering && pool.disruption.consolidate_after.is_some());
    let is_left_over = |key: &str| is_tenons(key) && !(steers && key == keys::SURPLUS_TAINT);
    require(!node.taints.iter().any(|taint| is_left_over(&taint.key)), Breach::Leak);
}
