//! The most that Tenon reads of one pod. Each limit is far above what real pods have, and keeps one tenant's pod from
//! slowing everyone's plans.

use std::collections::BTreeSet;

use tenon_model::{Condition, Requirement, SchedulingConstraints, Selector, TopologyConstraint, keys};

use crate::scalars::ResourceList;

pub(crate) const MOST_RESOURCES: usize = 64;
const MOST_TOPOLOGY_RULES: usize = 64;
const MOST_EXPRESSIONS: usize = 256;
const MOST_VALUES: usize = 10_000;
const MOST_TOLERATIONS: usize = 1_000;
const MOST_HOST_PORTS: usize = 4_096;
const MOST_VOLUMES: usize = 256;
const MOST_RESOURCE_CLAIMS: usize = 16;

pub const TOO_MANY_RESOURCES: &str = "it names more than 64 resources, which is Tenon's limit";
const TOO_MANY_TOPOLOGY_RULES: &str =
    "it has more than 64 spread constraints and pod affinity terms, which is Tenon's limit";
const LARGE_SELECTORS: &str = "its selectors have more than 256 expressions or 10,000 values, which is Tenon's limit";
const TOO_MANY_TOLERATIONS: &str = "it has more than 1,000 tolerations, which is Tenon's limit";
const TOO_MANY_HOST_PORTS: &str = "it has more than 4,096 host ports, which is Tenon's limit";
const TOO_MANY_VOLUMES: &str = "it has more than 256 claims on volumes, which is Tenon's limit";
const TOO_MANY_RESOURCE_CLAIMS: &str = "it has more than 16 resourceClaims, which is Tenon's limit";

/// What is still read of a pod that names too many resources, so that its node's room stays right.
pub(crate) const COMMON_RESOURCES: [&str; 4] = [keys::CPU, keys::MEMORY, keys::EPHEMERAL_STORAGE, keys::NVIDIA_GPU];

pub fn has_too_many_resources<'a>(lists: impl Iterator<Item = &'a ResourceList> + Clone) -> bool {
    lists.clone().map(ResourceList::len).sum::<usize>() > MOST_RESOURCES
        && lists.flat_map(ResourceList::keys).collect::<BTreeSet<_>>().len() > MOST_RESOURCES
}

/// The error completes a sentence about the selectors' object.
pub fn check_selectors<'a>(selectors: impl Iterator<Item = &'a Selector> + Clone) -> Result<(), &'static str> {
    let values = |it: &Requirement| match &it.condition {
        Condition::In(values) | Condition::NotIn(values) => values.len(),
        _ => 0,
    };
    let requirements = selectors.flat_map(|selector| &selector.0);
    let is_large =
        requirements.clone().count() > MOST_EXPRESSIONS || requirements.map(values).sum::<usize>() > MOST_VALUES;
    if is_large { Err(LARGE_SELECTORS) } else { Ok(()) }
}

/// Drops each part that passes its limit, and names the first.
pub fn drop_excess(constraints: &mut SchedulingConstraints) -> Option<&'static str> {
    fn clear_above<T>(list: &mut Vec<T>, most: usize, why: &'static str) -> Option<&'static str> {
        (list.len() > most).then(|| std::mem::take(list)).map(|_| why)
    }
    fn selectors(rule: &TopologyConstraint) -> impl Iterator<Item = &Selector> + Clone {
        [&rule.selector].into_iter().chain(&rule.namespaces.selector)
    }
    let lists = [
        clear_above(&mut constraints.topology_constraints, MOST_TOPOLOGY_RULES, TOO_MANY_TOPOLOGY_RULES),
        clear_above(&mut constraints.tolerations, MOST_TOLERATIONS, TOO_MANY_TOLERATIONS),
        clear_above(&mut constraints.host_ports, MOST_HOST_PORTS, TOO_MANY_HOST_PORTS),
        clear_above(&mut constraints.volumes, MOST_VOLUMES, TOO_MANY_VOLUMES),
        clear_above(&mut constraints.resource_claims, MOST_RESOURCE_CLAIMS, TOO_MANY_RESOURCE_CLAIMS),
    ];
    let rules = &constraints.topology_constraints;
    let namespaces = rules.iter().map(|rule| rule.namespaces.names.len()).sum::<usize>();
    let of_pods = check_selectors(rules.iter().flat_map(selectors))
        .err()
        .or((namespaces > MOST_VALUES).then_some(LARGE_SELECTORS));
    if of_pods.is_some() {
        constraints.topology_constraints.clear();
    }
    let of_nodes = check_selectors(constraints.node_terms()).err();
    if of_nodes.is_some() {
        (constraints.node_selector, constraints.node_affinity, constraints.node_preferences) = Default::default();
    }
    lists.into_iter().flatten().chain(of_pods).chain(of_nodes).next()
}
