//! Everything that one decision is made from, and the one way to put it together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use crate::join::join;
use crate::{
    Catalog, ClusterResources, Commitment, DisruptionControls, DisruptionRules, History, LiveNodeClaim,
    NamespaceLabels, Node, NodeClaim, NodeClaimName, NodeName, NodePoolName, Pod, PodId, Pool, PoolOfferings, Selector,
    Shape, Storage, Templates, Text, UnavailableOfferings, WorkloadRevision, keys,
};

static NO_HISTORY: History = History { recent_evictions: Vec::new(), pools: BTreeMap::new(), edited_at: None };
static ALL_AVAILABLE: UnavailableOfferings = UnavailableOfferings::NONE;

/// A cluster as the planner sees it. It borrows the pods, so building one is quick in a large cluster too.
#[derive(Clone)]
pub struct PlanInput<'a> {
    pub catalog: &'a Catalog,
    /// One for each pool that can launch, in order of name.
    pub pool_offerings: Vec<Arc<PoolOfferings>>,
    /// Those of their offerings that cannot be launched for now. Running nodes still have their prices and rulings.
    pub unavailable: &'a UnavailableOfferings,
    /// Stand-ins for the pools that are deleted and still have nodes.
    pub deleted_pools: Vec<Pool>,
    /// The nodes that exist, and then those that are on their way.
    pub nodes: Vec<Node>,
    /// The NodeClaim of each node that has one.
    pub node_claims: BTreeMap<NodeName, NodeClaimName>,
    /// The pods that hold room on a node.
    pub bound: Vec<&'a Pod>,
    /// The pods that want a node, and those that stand for headroom. Those that a move under way will evict are here
    /// too, and are `ready`.
    pub pending: Vec<&'a Pod>,
    /// The pods that moves under way have yet to evict.
    pub leaving: Vec<&'a Pod>,
    /// For the few pending pods that are not planned by their shape alone.
    pub circumstances: BTreeMap<&'a PodId, Circumstances>,
    /// The pod that each DaemonSet would add to a new node.
    pub daemons: Vec<&'a Shape>,
    pub pod_templates: &'a Templates,
    pub storage: &'a Storage,
    pub namespaces: &'a NamespaceLabels,
    /// The pods that each selects, by `namespace/name`.
    pub network_policies: &'a BTreeMap<Text, Selector>,
    pub controls: &'a DisruptionControls,
    pub commitments: &'a BTreeMap<Text, Commitment>,
    pub devices: &'a crate::DynamicResources,
    pub gangs: &'a crate::Gangs,
    /// The gangs that get no new nodes for now, each with until when. Only a running controller has any.
    pub resting_gangs: BTreeMap<crate::GangName, Timestamp>,
    pub history: &'a History,
    /// What a node that is launched now would record as its template.
    pub templates: BTreeMap<NodePoolName, u64>,
    /// For the pools whose rollouts are not free to roll. Only a running controller has any.
    pub rollout_gates: BTreeMap<NodePoolName, crate::RolloutGate>,
    /// The workloads whose routes to Fargate have failed. `None` in a what-if, which routes nothing.
    pub unroutable: Option<&'a BTreeSet<WorkloadRevision>>,
}

/// What bears on a pod's place, beyond its shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Circumstances {
    /// It is to move, and has ephemeral volumes that its successor will not inherit.
    pub renews_volumes: bool,
    /// It is to move, and its successor will request more than it does.
    pub grows: bool,
    /// Its node's holds have ended, so its team's policies may not leave it without a place.
    pub is_overdue: bool,
    /// kube-scheduler has refused it every node that is older than this.
    pub refused_at: Option<Timestamp>,
    /// It is to move only to save money, from a node that has what it prefers.
    pub keeps_preferences: bool,
    /// It is among the pods of its workload that a policy keeps off spot nodes.
    pub needs_on_demand: bool,
}

impl Circumstances {
    /// For a pod that leaves its node. `None` if its shape says it all.
    pub fn of_move(shape: &Shape, templates: &Templates, is_overdue: bool) -> Option<Self> {
        let renews_volumes = shape.constraints.volumes.iter().any(|volume| volume.ends_with_its_pod());
        let it = Self { renews_volumes, grows: templates.of_successor(shape).is_some(), is_overdue, ..Self::default() };
        (it != Self::default()).then_some(it)
    }
}

impl<'a> PlanInput<'a> {
    pub fn builder(resources: &'a ClusterResources, catalog: &'a Catalog) -> PlanInputBuilder<'a> {
        PlanInputBuilder {
            resources,
            catalog,
            nodes: Vec::new(),
            node_claims: Vec::new(),
            bound: Vec::new(),
            pending: Vec::new(),
            offerings: Offerings::OfThePools,
            unavailable: &ALL_AVAILABLE,
            history: &NO_HISTORY,
            unroutable: None,
        }
    }

    /// The pool's nodes that are not on their way out.
    pub fn live_nodes(&self, pool: &Pool) -> Vec<&Node> {
        let is_live = |node: &&Node| {
            node.managed.as_ref().is_some_and(|it| it.pool == pool.name && (!node.deleting || it.is_kept))
        };
        self.nodes.iter().filter(is_live).collect()
    }

    pub fn is_under_a_network_policy(&self, shape: &Shape) -> bool {
        let prefix = Text::from(format!("{}/", shape.namespace));
        let mut own = self.network_policies.range(prefix.clone()..).take_while(|(id, _)| id.starts_with(&*prefix));
        own.any(|(_, pods)| pods.matches(&shape.labels))
    }

    /// Why the controller cannot get such a pod to Fargate.
    pub fn why_unroutable(&self, shape: &Shape) -> Option<&'static str> {
        let failed = self.unroutable?;
        if !shape.is_replicated() {
            return Some("it would have to be created again, and no Deployment, ReplicaSet or StatefulSet owns it");
        }
        let terms =
            shape.constraints.node_affinity.iter().flat_map(|terms| &terms.0).chain([&shape.constraints.node_selector]);
        let is_there = |key: &str| [keys::OS, keys::ARCH, keys::COMPUTE_TYPE].contains(&keys::canonical(key));
        if terms.flat_map(|term| &term.0).any(|it| !is_there(&it.key) && !it.admits(None)) {
            return Some("it selects a label that Fargate's nodes lack, as they do their pool's");
        }
        let has_failed =
            !failed.is_empty() && WorkloadRevision::of(shape).is_some_and(|workload| failed.contains(&workload));
        has_failed.then_some("its workload's route there has just failed")
    }
}

/// A what-if gives nodes, NodeClaims and pods. The rest is what only a running controller knows.
#[must_use]
pub struct PlanInputBuilder<'a> {
    resources: &'a ClusterResources,
    catalog: &'a Catalog,
    nodes: Vec<Node>,
    node_claims: Vec<(&'a NodeClaim, Option<LiveNodeClaim>)>,
    bound: Vec<&'a Pod>,
    pending: Vec<&'a Pod>,
    offerings: Offerings,
    unavailable: &'a UnavailableOfferings,
    history: &'a History,
    unroutable: Option<&'a BTreeSet<WorkloadRevision>>,
}

enum Offerings {
    OfThePools,
    Estimated(Vec<Arc<PoolOfferings>>),
    Exactly(Vec<Arc<PoolOfferings>>),
}

impl<'a> PlanInputBuilder<'a> {
    pub fn nodes(self, nodes: impl IntoIterator<Item = Node>) -> Self {
        Self { nodes: nodes.into_iter().collect(), ..self }
    }

    pub fn node_claims(self, claims: impl IntoIterator<Item = (&'a NodeClaim, Option<LiveNodeClaim>)>) -> Self {
        Self { node_claims: claims.into_iter().collect(), ..self }
    }

    /// The planner is quickest when the pods of one node are next to each other in `bound`.
    pub fn pods(self, bound: Vec<&'a Pod>, pending: Vec<&'a Pod>) -> Self {
        Self { bound, pending, ..self }
    }

    /// Those of [`ClusterResources::pool_offerings`] that may launch, for a caller that keeps them between decisions.
    pub fn estimates(self, estimates: Vec<Arc<PoolOfferings>>) -> Self {
        Self { offerings: Offerings::Estimated(estimates), ..self }
    }

    /// Plans with these as they are, in place of the pools' own.
    pub fn offerings(self, offerings: Vec<Arc<PoolOfferings>>) -> Self {
        Self { offerings: Offerings::Exactly(offerings), ..self }
    }

    pub fn unavailable(self, unavailable: &'a UnavailableOfferings) -> Self {
        Self { unavailable, ..self }
    }

    pub fn history(self, history: &'a History) -> Self {
        Self { history, ..self }
    }

    pub fn unroutable(self, workloads: &'a BTreeSet<WorkloadRevision>) -> Self {
        Self { unroutable: Some(workloads), ..self }
    }

    pub fn build(self) -> PlanInput<'a> {
        let Self { resources, catalog, bound, mut pending, unavailable, history, unroutable, .. } = self;
        let (estimates, is_calibrated) = match self.offerings {
            Offerings::OfThePools => (resources.pool_offerings(catalog), false),
            Offerings::Estimated(estimates) => (estimates, false),
            Offerings::Exactly(offerings) => (offerings, true),
        };
        let (nodes, node_claims) = join(self.nodes, self.node_claims, &estimates, &resources.devices);
        let pool_offerings = if is_calibrated { estimates } else { resources.calibrated(&estimates, &nodes) };
        pending.extend(resources.gangs.requests.unconsumed(bound.iter().chain(&pending).copied()));
        pending.extend(resources.pools.values().flat_map(|pool| &pool.headroom));
        pending.extend(resources.headroom.values().flatten());
        let template = |pool: &Arc<Pool>| Some((pool.name.clone(), resources.template_digest(pool)?));
        PlanInput {
            catalog,
            pool_offerings,
            unavailable,
            deleted_pools: deleted_pools(&nodes, resources),
            nodes,
            node_claims,
            bound,
            pending,
            leaving: Vec::new(),
            circumstances: BTreeMap::new(),
            daemons: resources.daemons.values().map(|shape| &**shape).collect(),
            pod_templates: &resources.templates,
            storage: &resources.storage,
            namespaces: &resources.namespaces,
            network_policies: &resources.network_policies,
            controls: &resources.controls,
            commitments: &resources.commitments,
            devices: &resources.devices,
            gangs: &resources.gangs,
            resting_gangs: BTreeMap::new(),
            history,
            templates: resources.pools.values().filter_map(template).collect(),
            rollout_gates: BTreeMap::new(),
            unroutable,
        }
    }
}

/// Their own rules are gone, so the default ones apply.
fn deleted_pools(nodes: &[Node], resources: &ClusterResources) -> Vec<Pool> {
    let exists =
        |name: &&NodePoolName| resources.pools.contains_key(*name) || resources.unreadable_pools.contains_key(*name);
    let named = nodes.iter().filter_map(|node| Some(&node.managed.as_ref()?.pool));
    let names: BTreeSet<&NodePoolName> = named.filter(|name| !exists(name)).collect();
    let disruption = DisruptionRules::without_a_pool();
    let stand_in = |name: &NodePoolName| Pool { name: name.clone(), disruption: disruption.clone(), ..Pool::default() };
    names.into_iter().map(stand_in).collect()
}
