//! Carries a plan out on paper: nodes join, and pods are bound one at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tenon_model::{
    Assignment, Effect, Launch, Plan, PlanInput, PlanNodeName, Pod, PodId, Shape, Taint, Text, TopologyConstraintKind,
    Volume, keys,
};

use super::fit::fits;
use super::matching::meets_node_affinity;
use super::neighbours::{Arrival, required_rules};
use super::{Guest, Host, Rule, Verdict, Violation, all_launches};

type Pods<'a> = BTreeMap<&'a PodId, &'a Pod>;

fn pods_by_id<'a>(plan_input: &PlanInput<'a>) -> Pods<'a> {
    plan_input.pending.iter().chain(&plan_input.bound).map(|&pod| (&pod.id, pod)).collect()
}

/// The existing nodes and the plan's launches, with their daemons but none of the pending pods.
pub fn hosts_before_binding<'a>(plan_input: &'a PlanInput<'a>, plan: &Plan) -> Result<Vec<Host<'a>>, Violation> {
    let existing = plan_input.nodes.iter().map(|node| Ok(Host::existing(plan_input, node)));
    existing.chain(plan.launches.iter().map(|it| Host::launched(plan_input, it, &it.instance_type))).collect()
}

/// Where each placed pending pod goes, in the witness order.
pub fn pending_bindings(plan: &Plan) -> Vec<Assignment> {
    in_witness_order(plan, plan.placements.iter().cloned().chain(plan.launches.iter().flat_map(bindings_of)))
}

pub(super) fn bindings_of(launch: &Launch) -> impl Iterator<Item = Assignment> {
    launch.pods.iter().map(|pod| Assignment { pod: pod.clone(), node: launch.name.clone() })
}

/// Pods that the order does not mention go last.
fn in_witness_order(plan: &Plan, bindings: impl Iterator<Item = Assignment>) -> Vec<Assignment> {
    let turns: BTreeMap<&PodId, usize> = plan.order.iter().zip(0..).collect();
    let mut bindings: Vec<Assignment> = bindings.collect();
    bindings.sort_by_key(|binding| turns.get(&binding.pod).copied().unwrap_or(usize::MAX));
    bindings
}

pub(super) fn replay(plan_input: &PlanInput<'_>, plan: &Plan) -> Verdict {
    let pods = pods_by_id(plan_input);
    let mut hosts = hosts_before_binding(plan_input, plan)?;
    for binding in pending_bindings(plan) {
        bind(plan_input, &mut hosts, pods[&binding.pod], &binding.node)?;
    }
    for disruption in &plan.disruptions {
        // A drained node stays in the cluster, tainted, and so is still a domain of most spreads.
        for host in hosts.iter_mut().filter(|host| disruption.nodes.contains(&host.name.to_node_name())) {
            host.taints.push(Taint::new(keys::DISRUPTED_TAINT, Effect::NoSchedule));
            host.guests.retain(|guest| guest.pod.is_none_or(|pod| disruption.moves.iter().all(|it| it.pod != pod.id)));
        }
        for launch in &disruption.replacements {
            hosts.push(Host::launched(plan_input, launch, &launch.instance_type)?);
        }
        for binding in in_witness_order(plan, disruption.moves.iter().cloned()) {
            bind(plan_input, &mut hosts, pods[&binding.pod], &binding.node)?;
        }
    }
    Ok(())
}

fn bind<'a>(plan_input: &PlanInput<'_>, hosts: &mut [Host<'a>], pod: &'a Pod, node: &PlanNodeName) -> Verdict {
    let Some(index) = hosts.iter().position(|host| host.name == *node) else {
        return Err(Violation { rule: Rule::Names, detail: format!("{} is sent to the unknown node {node}", pod.id) });
    };
    let arrival = Arrival { shape: &pod.shape, target: &hosts[index], hosts, namespaces: plan_input.namespaces };
    fits(&arriving(pod), arrival.target, plan_input)
        .and_then(|()| arrival.check())
        .map_err(|violation| violation.within(format_args!("{} on {node}", pod.id)))?;
    hosts[index].guests.push(Guest::of(pod));
    Ok(())
}

/// A moved pod's successor gets new ephemeral volumes.
fn arriving(pod: &Pod) -> Shape {
    let mut shape = (*pod.shape).clone();
    if pod.node.is_some() {
        for volume in &mut Arc::make_mut(&mut shape.constraints).volumes {
            if let Volume::Template { claim, .. } = volume {
                *claim = None;
            }
        }
    }
    shape
}

/// Each alternative must hold its launch's pods. One that looks different to other pods' rules must
/// also leave the whole plan valid.
pub(super) fn alternatives(plan_input: &PlanInput<'_>, plan: &Plan) -> Verdict {
    let (pods, onlookers) = (pods_by_id(plan_input), Onlookers::new(plan_input));
    for launch in all_launches(plan) {
        let mut looks = vec![onlookers.look(&Host::launched(plan_input, launch, &launch.instance_type)?)];
        for alternative in &launch.alternatives {
            let blame = |violation: Violation| violation.within(format_args!("{} as {alternative}", launch.name));
            let mut host = Host::launched(plan_input, launch, alternative)?;
            let look = onlookers.look(&host);
            for pod in launch.pods.iter().map(|id| pods[id]) {
                fits(&arriving(pod), &host, plan_input).map_err(|violation| blame(violation.within(&pod.id)))?;
                host.guests.push(Guest::of(pod));
            }
            if !looks.contains(&look) {
                looks.push(look);
                replay(plan_input, &with_type(plan, &launch.name, alternative)).map_err(blame)?;
            }
        }
    }
    Ok(())
}

fn with_type(plan: &Plan, name: &PlanNodeName, instance_type: &Text) -> Plan {
    let mut plan = plan.clone();
    let replacements = plan.disruptions.iter_mut().flat_map(|disruption| &mut disruption.replacements);
    for launch in plan.launches.iter_mut().chain(replacements).filter(|launch| launch.name == *name) {
        launch.instance_type = instance_type.clone();
    }
    plan
}

/// Everything about a new node that affinity and spread can depend on.
struct Onlookers<'a> {
    topology_keys: BTreeSet<&'a Text>,
    spreading: Vec<&'a Shape>,
}

#[derive(PartialEq)]
struct Look<'a> {
    domains: Vec<Option<Text>>,
    selected_by: Vec<bool>,
    daemons: Vec<&'a Shape>,
}

impl<'a> Onlookers<'a> {
    fn new(plan_input: &PlanInput<'a>) -> Self {
        let pods = plan_input.pending.iter().chain(&plan_input.bound);
        let mut shapes: Vec<&Shape> = pods.map(|pod| &*pod.shape).chain(plan_input.daemons.iter().copied()).collect();
        shapes.dedup();
        let topology_keys = shapes.iter().flat_map(|shape| required_rules(shape)).map(|it| &it.topology_key).collect();
        shapes.retain(|shape| required_rules(shape).any(|rule| matches!(rule.kind, TopologyConstraintKind::Spread(_))));
        Self { topology_keys, spreading: shapes }
    }

    fn look<'h>(&self, host: &Host<'h>) -> Look<'h> {
        Look {
            domains: self.topology_keys.iter().map(|key| host.labels.text(key).cloned()).collect(),
            selected_by: self.spreading.iter().map(|shape| meets_node_affinity(shape, host)).collect(),
            daemons: host.guests.iter().map(|guest| guest.shape).collect(),
        }
    }
}
