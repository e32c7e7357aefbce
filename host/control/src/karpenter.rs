//! Running beside Karpenter, and taking over its pools.
//!
//! A node that is handed over is adopted: it gets a NodeClaim, and from then on is a drifted node like any other. Its
//! instance stays Karpenter's: deleting the drained Node makes Karpenter end it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    Catalog, ClusterResources, Instance, LaunchRequest, ManagedNode, NoPolicies, Node, NodeClaim, NodeClaimStatus,
    NodePoolName, PlanInput, Pod, PodId, Pool, PoolOfferings, is_headroom, keys,
};
use tenon_planner::OfferingCache;

use crate::command::Problem;
use crate::effects::Effects;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::{Cluster, State};

#[derive(Default)]
pub(crate) struct Karpenter {
    /// Only its pools and their classes.
    resources: ClusterResources,
    pool_offerings: Vec<Arc<PoolOfferings>>,
    offering_cache: OfferingCache,
}

impl Karpenter {
    pub fn set_pools(&mut self, pools: ClusterResources, catalog: &Catalog) {
        self.resources = pools;
        self.list_offerings(catalog);
    }

    pub fn list_offerings(&mut self, catalog: &Catalog) {
        self.pool_offerings = self.resources.pool_offerings(catalog);
    }

    /// The pending pods of Tenon's input for which Karpenter will launch a node, with its pool for each.
    pub fn pods_it_serves(
        &mut self,
        tenons: &PlanInput<'_>,
        state: &State,
        now: Timestamp,
    ) -> BTreeMap<PodId, NodePoolName> {
        let is_new = |pod: &&Pod| !is_headroom(&pod.id) && state.cluster.pods[&pod.id].pod.node.is_none();
        let pending: Vec<&Pod> = tenons.pending.iter().copied().filter(is_new).collect();
        if pending.is_empty() || !self.resources.pools.values().any(|pool| is_active(pool)) {
            return BTreeMap::new();
        }
        // Karpenter's limits count every node with its pool's label, Tenon's too.
        let as_it_sees = |node: &Node| {
            let pool = node.labels.get(keys::KARPENTER_POOL).and_then(|name| self.resources.pools.get(name));
            let managed_by = |pool: &Arc<Pool>| ManagedNode {
                pool: pool.name.clone(),
                initialized: node.ready,
                ..ManagedNode::default()
            };
            Node { managed: pool.map(managed_by).or(node.managed.clone()), ..node.clone() }
        };
        let mut input = PlanInput::builder(&state.resources, tenons.catalog)
            .nodes(tenons.nodes.iter().map(as_it_sees))
            .pods(tenons.bound.clone(), pending)
            .offerings(self.pool_offerings.clone())
            .build();
        input.unroutable = tenons.unroutable;
        input.pending.retain(|pod| !is_headroom(&pod.id));
        let plan = self.offering_cache.plan_launches(&input, &NoPolicies, now, state.options.planning);
        plan.launches.iter().flat_map(|it| it.pods.iter().map(|pod| (pod.clone(), it.node_pool.clone()))).collect()
    }

    /// Why a pool's handover cannot start.
    pub fn handover_problem(&self, pool: &Pool) -> Option<Problem> {
        let from =
            pool.handover.as_ref().filter(|from| self.resources.pools.get(*from).is_some_and(|it| is_active(it)))?;
        let message = format!("Karpenter's pool {from} can still launch nodes. Set its limit on cpu to 0.");
        Some(Problem { reason: "KarpenterPoolActive", message })
    }

    /// A handover from a name that nothing has would silently do nothing.
    pub fn unknown_predecessor(&self, pool: &Pool, cluster: &Cluster) -> Option<Problem> {
        let from = pool.handover.as_ref().filter(|from| !self.resources.pools.contains_key(*from))?;
        let is_its = |node: &Node| karpenters_pool(node).as_ref() == Some(from);
        let message =
            format!("Karpenter has no ready pool {from}, and no node of one. Correct or remove spec.handover.");
        (!cluster.nodes.values().any(is_its)).then_some(Problem { reason: "KarpenterPoolUnknown", message })
    }

    /// Adopts the nodes that pools take over, and gives back those that none does any more.
    pub fn adopt_nodes(&self, claims: &mut NodeClaims, state: &State, effects: &mut Effects, now: Timestamp) {
        let cluster = &state.cluster;
        let taker = |node: &Node| {
            let from = karpenters_pool(node)?;
            let takes = |pool: &&Pool| pool.handover.as_ref() == Some(&from) && self.handover_problem(pool).is_none();
            state.resources.pools.values().map(Arc::as_ref).find(takes)
        };
        let is_free = |node: &&Node| {
            !node.deleting
                && node.labels.get(keys::INITIALIZED[1]).is_some()
                && claims.of_node(&node.name, cluster).is_none()
        };
        let free = cluster.nodes.values().filter(is_free);
        let new: Vec<NodeClaim> = free.filter_map(|node| adopted_claim(node, taker(node)?, now)).collect();
        let is_wanted =
            |it: &NodeClaimState| it.node(cluster).and_then(taker).is_some_and(|pool| pool.name == it.claim.pool);
        let unwanted = claims.iter().filter(|it| it.claim.adopted && !is_wanted(it));
        for name in unwanted.map(|it| it.claim.name.clone()).collect::<Vec<_>>() {
            claims.request_termination(&name);
            effects.touch(&name);
        }
        for claim in new {
            if claims.get(&claim.name).is_none() {
                claims.add(claim, effects);
            }
        }
    }
}

/// The pool of a node that Karpenter launched. Tenon's nodes carry its label too.
fn karpenters_pool(node: &Node) -> Option<NodePoolName> {
    node.labels
        .text(keys::KARPENTER_POOL)
        .filter(|_| node.labels.get(keys::POOL).is_none())
        .cloned()
        .map(NodePoolName::from)
}

/// A limit of zero is how Karpenter's users stop a pool without deleting its nodes.
fn is_active(pool: &Pool) -> bool {
    [keys::CPU, keys::MEMORY, keys::NODES].iter().all(|resource| pool.limits.stated(resource) != Some(0))
}

fn adopted_claim(node: &Node, pool: &Pool, now: Timestamp) -> Option<NodeClaim> {
    let (provider_id, instance_type) = (node.provider_id.clone()?, node.labels.text(keys::INSTANCE_TYPE)?.clone());
    let since = node.created_at.unwrap_or(now);
    Some(NodeClaim {
        name: format!("karpenter-{}", node.name).into(),
        pool: pool.name.clone(),
        adopted: true,
        request: LaunchRequest {
            token: provider_id.to_text().into(),
            class: pool.class.clone(),
            instance_types: vec![instance_type.clone()],
            zone: node.labels.text(keys::ZONE).cloned(),
            capacity_type: node.labels.get(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND).into(),
            ..LaunchRequest::default()
        },
        created_at: now,
        status: NodeClaimStatus {
            instance: Some(Instance { provider_id, instance_type, launched_at: since, ..Instance::default() }),
            node: Some(node.name.clone()),
            registered_at: Some(since),
            initialized_at: Some(since),
            ..NodeClaimStatus::default()
        },
        // With no template, it has drifted from every pool.
        ..NodeClaim::default()
    })
}
