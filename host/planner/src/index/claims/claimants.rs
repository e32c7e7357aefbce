//! Sorts the pods that have claims into those that are planned alike, and those that share a claim and so a node.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeMap;

use ahash::AHashMap;
use tenon_model::{AnyOf, ClaimSpec, Claimed, Condition, NodeName, PlanInput, Pod, Requirement, Selector, Text, keys};

pub(super) struct Claimants<'a> {
    /// Positions in `PlanIndex::pods`.
    pub pods: Vec<u32>,
    /// Whether they go to one node together. Otherwise they are of one group, and each has such claims of its own.
    pub are_joint: bool,
    /// The claims that are yet to be allocated, or why the pods cannot be planned.
    pub claims: Result<Vec<Cow<'a, ClaimSpec>>, String>,
    /// The claims that are allocated already, each with the nodes that can use it.
    pub allocated: Vec<(&'a Text, AnyOf)>,
}

/// A pod that names a ResourceClaim.
struct Sharer<'a> {
    position: u32,
    claims: Vec<Claimed<'a>>,
    allocated: Vec<(&'a Text, AnyOf)>,
}

pub(super) fn claimants<'a>(input: &PlanInput<'a>, pods: &[&'a Pod], group_of: &[u32]) -> Vec<Claimants<'a>> {
    let (mut alike, mut sharers) = (BTreeMap::<u32, Claimants<'a>>::new(), Vec::new());
    let whereabouts = LazyCell::new(|| Whereabouts::new(input));
    for (position, (pod, &group)) in (0..).zip(pods.iter().zip(group_of)) {
        if let Some(known) = alike.get_mut(&group) {
            known.pods.push(position);
        } else if pod.shape.has_claims() && pod.shape.constraints.unsupported.is_none() {
            match input.devices.claims_of(&pod.shape) {
                Ok(claims) if claims.iter().any(|it| it.shared_as.is_some()) => {
                    sharers.push(whereabouts.sharer(position, pod, claims));
                }
                claims => _ = alike.insert(group, Claimants::one(position, claims.map(specs))),
            }
        }
    }
    alike.into_values().chain(sharing_sets(sharers, pods).into_iter().flat_map(|set| join(set, pods))).collect()
}

fn specs<'a>(claims: Vec<Claimed<'a>>) -> Vec<Cow<'a, ClaimSpec>> {
    claims.into_iter().map(|it| it.spec).collect()
}

impl<'a> Claimants<'a> {
    fn one(position: u32, claims: Result<Vec<Cow<'a, ClaimSpec>>, String>) -> Self {
        Self { pods: vec![position], are_joint: false, claims, allocated: Vec::new() }
    }
}

/// Where the claims are that pods name.
struct Whereabouts<'i, 'a> {
    input: &'i PlanInput<'a>,
    /// The node of a pod that uses each. A file or a simulation has no allocations to say so.
    users: AHashMap<&'a Text, &'a NodeName>,
}

impl<'i, 'a> Whereabouts<'i, 'a> {
    fn new(input: &'i PlanInput<'a>) -> Self {
        let mut users = AHashMap::new();
        for &pod in input.bound.iter().filter(|pod| pod.shape.has_claims()) {
            let named = input.devices.claims_of(&pod.shape).into_iter().flatten().filter_map(|it| it.shared_as);
            users.extend(named.zip(pod.node.iter().cycle()));
        }
        Self { input, users }
    }

    fn sharer(&self, position: u32, pod: &Pod, mut claims: Vec<Claimed<'a>>) -> Sharer<'a> {
        let mut allocated = Vec::new();
        claims.retain(|claim| {
            let nodes = claim.shared_as.and_then(|id| Some((id, self.nodes_for(id, pod)?)));
            nodes.map(|it| allocated.push(it)).is_none()
        });
        Sharer { position, claims, allocated }
    }

    /// `None` if the claim will be allocated afresh, as it is once the pods have left its node.
    fn nodes_for(&self, id: &Text, pod: &Pod) -> Option<AnyOf> {
        let node = match &self.input.devices.claims[id].allocation {
            Some(allocation) => match allocation.nodes.as_ref().and_then(sole_node) {
                Some(name) => name,
                None => return Some(allocation.nodes.clone().unwrap_or(AnyOf(vec![Selector::default()]))),
            },
            None => self.users.get(id)?.as_str(),
        };
        let is_moving = pod.node.is_some() || pod.started_at.is_some();
        let stays = !is_moving && self.input.nodes.iter().any(|it| it.name.as_str() == node && !it.deleting);
        stays.then(|| AnyOf(vec![Selector(vec![Requirement::equals(keys::NODE_NAME, node)])]))
    }
}

fn sole_node(nodes: &AnyOf) -> Option<&str> {
    let by_name = nodes.0.iter().flat_map(|term| &term.0).find(|it| &*it.key == keys::NODE_NAME)?;
    if let Condition::In(names) = &by_name.condition { names.first().map(|name| &**name) } else { None }
}

/// Pods are in one set if a chain of unallocated claims links them.
fn sharing_sets<'a>(sharers: Vec<Sharer<'a>>, pods: &[&'a Pod]) -> Vec<Vec<Sharer<'a>>> {
    let keys = |it: &Sharer<'a>| {
        let home = pods[it.position as usize].node.as_ref();
        Vec::from_iter(it.claims.iter().filter_map(|claim| Some((claim.shared_as?, home))))
    };
    let (mut sets, mut set_of) = (Vec::<Vec<Sharer<'a>>>::new(), AHashMap::new());
    for sharer in sharers {
        let linked: Vec<usize> = keys(&sharer).iter().filter_map(|key| set_of.get(key).copied()).collect();
        let own = linked.iter().copied().min().unwrap_or(sets.len());
        sets.resize_with(sets.len().max(own + 1), Vec::new);
        let others = linked.into_iter().filter(|&it| it != own).flat_map(|it| std::mem::take(&mut sets[it]));
        for member in others.chain([sharer]).collect::<Vec<_>>() {
            set_of.extend(keys(&member).into_iter().map(|key| (key, own)));
            sets[own].push(member);
        }
    }
    sets
}

/// The set as one, and by itself each pod whose rules cannot be planned together with the others.
fn join<'a>(set: Vec<Sharer<'a>>, pods: &[&'a Pod]) -> Vec<Claimants<'a>> {
    let (is_shared, mut refused) = (set.len() > 1, Vec::new());
    let (mut members, mut claims, mut allocated, mut ports) =
        (Vec::new(), Vec::<Claimed<'a>>::new(), Vec::new(), Vec::new());
    for Sharer { position, claims: own, allocated: held } in set {
        let constraints = &pods[position as usize].shape.constraints;
        let obstacles = [
            (
                constraints.topology_constraints.iter().any(|it| it.weight.is_none()),
                "Tenon cannot plan that with required affinity or topologySpreadConstraints",
            ),
            (
                constraints.host_ports.iter().any(|port| ports.iter().any(|it| port.clashes_with(it))),
                "their hostPorts clash",
            ),
        ];
        if let Some((_, why)) = obstacles.iter().find(|(applies, _)| is_shared && *applies) {
            refused.push(Claimants::one(
                position,
                Err(format!("it shares a ResourceClaim, and so a node, with other pods, and {why}")),
            ));
            continue;
        }
        for claim in own {
            if claim.shared_as.is_none() || claims.iter().all(|it| it.shared_as != claim.shared_as) {
                claims.push(claim);
            }
        }
        members.push(position);
        allocated.extend(held);
        ports.extend(constraints.host_ports.iter().cloned());
    }
    let joint = Claimants { are_joint: members.len() > 1, pods: members, claims: Ok(specs(claims)), allocated };
    refused.extend((!joint.pods.is_empty()).then_some(joint));
    refused
}
