//! Joins nodes to their NodeClaims. A NodeClaim knows more of its node than labels say, and stands in for a node that
//! has not joined the cluster yet.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use jiff::Timestamp;
use smallvec::SmallVec;

use crate::{
    Effect, ManagedNode, Node, NodeClaim, NodeClaimName, NodeName, PoolOfferings, ProviderId, Reservation,
    STARTUP_TIMEOUT, Taint, UnhealthyCondition, after, keys,
};

/// What only the running controller knows of a NodeClaim.
#[derive(Clone, Debug)]
pub struct LiveNodeClaim {
    /// Whether a node may still come, or an instance still run, if the cluster has no Node for it.
    pub expects_node: bool,
    /// Whether its pods are leaving, or a restart might find that they are.
    pub is_leaving: bool,
    /// Set while its instance fails a status check.
    pub impairment: Option<UnhealthyCondition>,
    /// This and the rest are the [`ManagedNode`]'s fields of the same names.
    pub inherited: bool,
    pub reservations: Vec<Reservation>,
    pub last_pod_event: Option<Timestamp>,
    pub expecting_until: Option<Timestamp>,
    pub move_failed_at: Option<Timestamp>,
    pub is_stuck: bool,
    pub at_risk_until: Option<Timestamp>,
}

/// Returns the nodes with the stand-ins after them, and the NodeClaim of each that has one.
pub(crate) fn join(
    mut nodes: Vec<Node>,
    claims: Vec<(&NodeClaim, Option<LiveNodeClaim>)>,
    pool_offerings: &[Arc<PoolOfferings>],
    devices: &crate::DynamicResources,
) -> (Vec<Node>, BTreeMap<NodeName, NodeClaimName>) {
    let mut rows = AHashMap::<ProviderId, SmallVec<[usize; 1]>>::with_capacity(nodes.len());
    for (row, node) in nodes.iter_mut().enumerate() {
        if let Some(id) = &node.provider_id {
            rows.entry(id.clone()).or_default().push(row);
        }
        if let Some(managed) = node.managed.as_mut().filter(|managed| !managed.initialized) {
            managed.stalls_at = node.created_at.map(|at| after(at, STARTUP_TIMEOUT));
        }
    }
    let mut stand_ins = BTreeMap::new();
    let mut claim_of = Vec::with_capacity(claims.len());
    for (claim, live) in claims {
        let sharing = claim.status.instance.as_ref().and_then(|instance| rows.get(&instance.provider_id));
        let row = sharing.into_iter().flatten().copied().min_by_key(|&row| claim.rank_of(&nodes[row].name));
        let node = match row {
            Some(row) => &mut nodes[row],
            None => match stand_in(claim, live.as_ref(), pool_offerings) {
                Some(node) => stand_ins.entry(node.name.clone()).or_insert(node),
                None => continue,
            },
        };
        claim_of.push((node.name.clone(), claim.name.clone()));
        node.created_at = claim.birth_of(node);
        // A Node that has been there and is gone takes no more pods, but its instance counts until it has ended.
        let has_vanished = row.is_none() && claim.status.initialized_at.is_some();
        node.deleting |= claim.status.is_moving() || claim.deleted_at.is_some() || has_vanished;
        match live {
            Some(live) => apply_live(node, claim, live),
            None => node.managed = Some(claim.managed()),
        }
        if row.is_some() && node.is_in_flight() && claim.lack(node, devices).is_some() {
            node.managed.iter_mut().for_each(|it| it.stalls_at = Some(after(claim.created_at, STARTUP_TIMEOUT)));
        }
    }
    // A Node can join under its NodeClaim's name before the NodeClaim has learnt of its instance.
    nodes.retain(|node| !stand_ins.contains_key(&node.name));
    nodes.extend(stand_ins.into_values());
    (nodes, claim_of.into_iter().collect())
}

/// `None` if no node is to come.
fn stand_in(claim: &NodeClaim, live: Option<&LiveNodeClaim>, pool_offerings: &[Arc<PoolOfferings>]) -> Option<Node> {
    match live {
        Some(live) => live.expects_node.then(|| largest_expected_node(claim, pool_offerings)),
        None => (claim.deleted_at.is_none() && claim.status.registered_at.is_none()).then(|| claim.expected_node()),
    }
}

/// For the pool's limits, it is as large as any type that the cloud may have taken.
fn largest_expected_node(claim: &NodeClaim, pool_offerings: &[Arc<PoolOfferings>]) -> Node {
    let mut node = claim.expected_node();
    let launched = claim.status.instance.as_ref().map(|instance| std::slice::from_ref(&instance.instance_type));
    let types = launched.unwrap_or(&claim.request.instance_types);
    let limited =
        pool_offerings.iter().filter(|offered| offered.pool.name == claim.pool && !offered.pool.limits.is_empty());
    for node_type in limited.flat_map(|offered| &offered.node_types).filter(|it| types.contains(&it.instance.name)) {
        node.capacity.raise_to(&node_type.capacity);
    }
    node
}

/// Shows the node as it will be once the controller's writes have reached it.
fn apply_live(node: &mut Node, claim: &NodeClaim, live: LiveNodeClaim) {
    let LiveNodeClaim {
        is_leaving,
        inherited,
        reservations,
        last_pod_event,
        expecting_until,
        move_failed_at,
        is_stuck,
        at_risk_until,
        ..
    } = live;
    let stored = claim.managed();
    node.unhealthy = node.unhealthy.take().into_iter().chain(live.impairment).min_by_key(|it| it.repair_at);
    if claim.status.registered_at.is_none() {
        let missing = claim.request.labels.iter().filter(|(key, _)| node.labels.get(key).is_none());
        node.labels = node.labels.with(missing.map(|(key, value)| (key.clone(), value.clone())));
    }
    if stored.staged && !node.has_taint(keys::DRAINING_TAINT) {
        node.taints.push(Taint::new(keys::DRAINING_TAINT, Effect::NoSchedule));
    }
    node.deleting |= is_leaving;
    let last_pod_event = last_pod_event.max(stored.last_pod_event);
    node.managed = Some(ManagedNode {
        reservations,
        inherited,
        last_pod_event,
        expecting_until,
        move_failed_at,
        is_stuck,
        at_risk_until,
        ..stored
    });
}
