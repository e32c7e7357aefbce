//! Running beside Karpenter, and taking over its pools.
//!
//! A node that is handed over is adopted: it gets a NodeClaim, and from then on is a drifted node like any other. Its
//! instance stays Karpenter's: deleting the drained Node makes Karpenter end it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    Catalog, ClusterResources, Instance, LaunchRequest, ManagedNode, NoPolicies, Node, NodeClaim, NodeClaimStatus,
    NodePoolName, PROVISIONER_LABEL, PlanInput, Pod, PodId, PodUid, Pool, PoolOfferings, after, is_headroom,
    is_started_by_karpenter, karpenters_pool, keys,
};
use tenon_planner::OfferingCache;

use crate::command::{Event, Problem, Subject};
use crate::effects::Effects;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::{Cluster, State};

#[derive(Default)]
pub(crate) struct Karpenter {
    /// Only its pools and their classes.
    resources: ClusterResources,
    pool_offerings: Vec<Arc<PoolOfferings>>,
    offering_cache: OfferingCache,
    /// When Tenon stops waiting for it, for each pod that has been left to it and is still pending.
    timeouts: BTreeMap<(PodId, PodUid), Timestamp>,
}

impl Karpenter {
    pub fn set_pools(&mut self, pools: ClusterResources, catalog: &Catalog) {
        self.resources = pools;
        self.list_offerings(catalog);
    }

    pub fn list_offerings(&mut self, catalog: &Catalog) {
        self.pool_offerings = self.resources.pool_offerings(catalog);
    }

    /// The pending pods of Tenon's input that wait for Karpenter, with its pool for each. Its pools look the same when
    /// it is stopped or cannot launch, so no pod waits for ever.
    pub fn pods_left_to_it(
        &mut self,
        tenons: &PlanInput<'_>,
        state: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) -> BTreeMap<PodId, NodePoolName> {
        let (pods, patience) = (&state.cluster.pods, state.options.karpenter_timeout);
        self.timeouts.retain(|(id, uid), _| pods.get(id).is_some_and(|it| it.uid == *uid && it.pod.node.is_none()));
        let mut served = self.pods_it_serves(tenons, state, now);
        served.retain(|id, pool| {
            let timeout = *self.timeouts.entry((id.clone(), pods[id].uid.clone())).or_insert(after(now, patience));
            if timeout <= now {
                let message = format!(
                    "Karpenter's pool {pool} has given it no node in {patience:#}, so Tenon no longer waits. \
                     If Karpenter is stopped, set that pool's limit on cpu to 0."
                );
                effects.outbox.raise(Event::warning(Subject::Pod(id.clone()), "KarpenterTimedOut", message), now);
            }
            now < timeout
        });
        served
    }

    pub fn next_timeout(&self, now: Timestamp) -> Option<Timestamp> {
        self.timeouts.values().copied().filter(|&timeout| now < timeout).min()
    }

    /// The pending pods for which Karpenter has a node on its way, or would launch one.
    fn pods_it_serves(
        &mut self,
        tenons: &PlanInput<'_>,
        state: &State,
        now: Timestamp,
    ) -> BTreeMap<PodId, NodePoolName> {
        let is_new = |pod: &&Pod| !is_headroom(&pod.id) && state.cluster.pods[&pod.id].pod.node.is_none();
        let pending: Vec<&Pod> = tenons.pending.iter().copied().filter(is_new).collect();
        if pending.is_empty() || !self.resources.pools.values().any(|pool| pool.is_active()) {
            return BTreeMap::new();
        }
        // Karpenter's limits count every node with its pool's label, Tenon's too.
        let as_it_sees = |node: &Node| {
            let label = [keys::KARPENTER_POOL, PROVISIONER_LABEL].iter().find_map(|key| node.labels.get(key));
            let pool = label.and_then(|name| self.resources.pools.get(name));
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
        let launched =
            plan.launches.iter().flat_map(|it| it.pods.iter().map(|pod| (pod.clone(), it.node_pool.clone())));
        let booting = plan.placements.iter().filter_map(|it| {
            let node =
                state.cluster.nodes.get(it.node.as_str()).filter(|it| !it.ready && !is_started_by_karpenter(it))?;
            Some((it.pod.clone(), karpenters_pool(node)?))
        });
        launched.chain(booting).collect()
    }

    /// Why a pool's handover cannot start.
    pub fn handover_problem(&self, pool: &Pool) -> Option<Problem> {
        let from =
            pool.handover.as_ref().filter(|from| self.resources.pools.get(*from).is_some_and(|it| it.is_active()))?;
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
                && (node.ready || is_started_by_karpenter(node))
                && claims.of_node(&node.name, cluster).is_none()
        };
        let has_takers = state.resources.pools.values().any(|pool| pool.handover.is_some());
        let free = cluster.nodes.values().take_while(|_| has_takers).filter(is_free);
        let mut new = Vec::new();
        for (node, pool) in free.filter_map(|node| Some((node, taker(node)?))) {
            match adopted_claim(node, pool, now) {
                Some(claim) => new.push(claim),
                None => {
                    let message = "It has no provider ID or no instance type. Drain it and delete it by hand.";
                    let event = Event::warning(Subject::Node(node.name.clone()), "NotHandedOver", message.into());
                    effects.outbox.raise(event, now);
                }
            }
        }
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

/// How many nodes of the pool's predecessor are left that no drifted claim stands for. They have not been adopted, or
/// Karpenter has yet to end them, and the handover is not over until they are gone.
pub(crate) fn uncounted_nodes(pool: &Pool, claims: &NodeClaims, cluster: &Cluster) -> u32 {
    let Some(from) = &pool.predecessor else { return 0 };
    let is_counted = |node: &Node| {
        claims
            .of_node(&node.name, cluster)
            .is_some_and(|it| it.claim.pool == pool.name && it.claim.status.drifted_since.is_some())
    };
    let left = cluster.nodes.values().filter(|node| karpenters_pool(node).as_ref() == Some(from));
    left.filter(|node| !is_counted(node)).count() as u32
}

fn adopted_claim(node: &Node, pool: &Pool, now: Timestamp) -> Option<NodeClaim> {
    let instance_type = node.labels.iter().find(|(key, _)| keys::canonical(key) == keys::INSTANCE_TYPE)?.1.clone();
    let provider_id = node.provider_id.clone()?;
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
