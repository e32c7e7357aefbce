//! The simulated cluster's state. Every change to an object goes through here, to all the parts that watch it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_k8s::Interner;
use tenon_machine::{Fault, Times};
use tenon_model::{
    Catalog, Change, ClassRef, ClusterResources, Effect, EvictionLog, Instance, LaunchToken, Node, NodeClaim,
    NodeClaimName, NodeName, NodePoolName, PodId, PodRecord, PodUid, PoolHistories, PoolOfferings, ProviderId, Shape,
    Taint, Text, after, put,
};
use tenon_planner::Tariff;
use tenon_scenario::Profile;

use crate::agenda::{Agenda, Happening};
use crate::budgets::Budgets;
use crate::facts::Facts;
use crate::instance::{Kubelet, Notice, RunningInstance};
use crate::ledger::Ledger;
use crate::scheduler::Scheduler;
use crate::setup::Setup;
use crate::spot_market::SpotMarket;
use crate::workloads::Controllers;

pub struct World {
    pub now: Timestamp,
    pub resources: ClusterResources,
    pub pods: AHashMap<PodId, PodRecord>,
    pub nodes: BTreeMap<NodeName, Node>,
    pub claims: BTreeMap<NodeClaimName, NodeClaim>,
    /// The running instances, by provider ID.
    pub running: BTreeMap<ProviderId, RunningInstance>,

    /// Goes up whenever an instance starts, ends or gets a new price.
    pub(crate) fleet_version: u64,
    /// The nodes of no pool, also those that have gone.
    pub(crate) foreign_nodes: BTreeSet<NodeName>,
    pub(crate) facts: AHashMap<PodId, Facts>,
    pub(crate) bound_pods: AHashMap<NodeName, BTreeSet<PodId>>,
    /// The nodes that have Tenon's finalizer.
    pub(crate) finalized: BTreeSet<NodeName>,
    pub(crate) saved_evictions: EvictionLog,
    pub(crate) saved_pools: PoolHistories,
    pub saved_rollouts: tenon_model::Rollouts,
    /// What the watches have yet to carry.
    pub(crate) changes: Vec<Change>,

    pub(crate) scheduler: Scheduler,
    pub(crate) controllers: Controllers,
    pub(crate) budgets: Budgets,
    pub(crate) daemons: Daemons,
    pub(crate) monitor: Monitor,
    pub(crate) kubelets: AHashMap<NodeName, Kubelet>,
    /// The bound pods that cannot start until a volume has left another node.
    pub(crate) awaiting_volumes: BTreeSet<PodId>,
    pub(crate) cloud: Cloud,
    pub(crate) ledger: Ledger,

    pub(crate) times: Times,
    pub(crate) profiles: BTreeMap<Text, Profile>,
    pub(crate) agenda: Agenda,
    pub(crate) autoscale_at: Option<Timestamp>,
    pub(crate) random: fastrand::Rng,
    shapes: Interner,
    serial: u64,
}

pub(crate) struct Cloud {
    pub catalog: Arc<Catalog>,
    pub pool_offerings: BTreeMap<NodePoolName, Arc<PoolOfferings>>,
    /// The same after the pricing policies. `None` until those have been asked again.
    pub priced_offerings: Option<BTreeMap<NodePoolName, Arc<PoolOfferings>>>,
    pub tariff: Tariff,
    /// What each token has launched, also if it has ended since.
    pub launched: BTreeMap<LaunchToken, Vec<Instance>>,
    /// Zones and instance types, each with until when it is not to be had.
    pub unavailable: BTreeMap<Text, Timestamp>,
    /// By a class and its digest.
    pub faulty_images: BTreeMap<(ClassRef, u64), Fault>,
    /// The templates that an upgrade has outdated. A claim may have one that is yet to be launched.
    pub retired_templates: BTreeSet<u64>,
    pub spot_market: SpotMarket,
    /// Those that the controller has yet to hear.
    pub notices: Vec<Notice>,
}

/// The DaemonSet controller's state. DaemonSets are named `namespace/name`.
#[derive(Default)]
pub(crate) struct Daemons {
    pub pods: BTreeMap<NodeName, BTreeMap<Text, PodId>>,
    pub revisions: BTreeMap<Text, u32>,
    pub rolling_out: BTreeSet<Text>,
    /// The nodes that it must look at again.
    pub changed: BTreeSet<NodeName>,
}

/// The node lifecycle controller's state.
#[derive(Default)]
pub(crate) struct Monitor {
    /// The nodes that have fallen silent, with when their status becomes unknown.
    pub unknown_from: BTreeMap<NodeName, Timestamp>,
    /// The nodes about which something is left to do.
    pub watched: BTreeSet<NodeName>,
    /// By zone: when a node was last given a `NoExecute` taint.
    pub tainted_at: BTreeMap<Option<Text>, Timestamp>,
    pub wake_at: Option<Timestamp>,
}

impl World {
    pub(crate) fn empty(setup: &Setup<'_>) -> Self {
        let mut random = fastrand::Rng::with_seed(setup.seed);
        let cloud = Cloud {
            catalog: setup.catalog.clone(),
            pool_offerings: BTreeMap::new(),
            priced_offerings: None,
            tariff: Tariff::default(),
            launched: BTreeMap::new(),
            unavailable: BTreeMap::new(),
            faulty_images: BTreeMap::new(),
            retired_templates: BTreeSet::new(),
            spot_market: SpotMarket::new(&setup.scenario, setup.seed),
            notices: Vec::new(),
        };
        let mut resources = setup.resources.clone();
        for deadline in resources.controls.deadlines.values_mut() {
            deadline.created_before.get_or_insert(setup.scenario.start);
        }
        // Nothing here would keep them current. Without them, the bound pods say which devices are taken.
        for claim in resources.devices.claims.values_mut() {
            (claim.allocation, claim.reserved_for) = (None, Vec::new());
        }
        Self {
            now: setup.scenario.start,
            resources,
            pods: AHashMap::new(),
            nodes: BTreeMap::new(),
            claims: BTreeMap::new(),
            running: BTreeMap::new(),
            fleet_version: 0,
            foreign_nodes: BTreeSet::new(),
            facts: AHashMap::new(),
            bound_pods: AHashMap::new(),
            finalized: BTreeSet::new(),
            saved_evictions: EvictionLog { made: setup.history.recent_evictions.clone(), intended: Vec::new() },
            saved_pools: setup.history.pools.clone(),
            saved_rollouts: Default::default(),
            changes: Vec::new(),
            scheduler: Scheduler::new(random.u64(..)),
            controllers: Controllers::default(),
            budgets: Budgets::default(),
            daemons: Daemons::default(),
            monitor: Monitor::default(),
            kubelets: AHashMap::new(),
            awaiting_volumes: BTreeSet::new(),
            cloud,
            ledger: Ledger::new(setup.scenario.start, setup.end()),
            times: setup.scenario.times,
            profiles: setup.scenario.profiles.clone(),
            agenda: Agenda::default(),
            autoscale_at: None,
            random,
            shapes: Interner::default(),
            serial: 0,
        }
    }

    pub(crate) fn serial(&mut self) -> u64 {
        self.serial += 1;
        if self.serial.is_multiple_of(1 << 16) {
            self.shapes.sweep();
        }
        self.serial
    }

    /// Equal shapes share an address, as they do when a watch reads them.
    pub(crate) fn intern(&mut self, shape: Shape) -> Arc<Shape> {
        let labels = self.shapes.share_labels(shape.labels);
        self.shapes.shape(Shape { labels, ..shape })
    }

    pub(crate) fn plan(&mut self, wait: SignedDuration, happening: Happening) {
        self.agenda.plan(after(self.now, wait), happening);
    }

    pub(crate) fn pod(&self, id: &PodId, uid: &PodUid) -> Option<&PodRecord> {
        self.pods.get(id).filter(|it| it.uid == *uid)
    }

    pub fn bound_pods(&self, node: &NodeName) -> impl Iterator<Item = &PodRecord> + use<'_> {
        self.bound_pods.get(node).into_iter().flatten().map(|id| &self.pods[id])
    }

    pub(crate) fn pod_ids_on(&self, node: &NodeName) -> Vec<PodId> {
        self.bound_pods.get(node).into_iter().flatten().cloned().collect()
    }

    pub(crate) fn edit_pod(&mut self, id: &PodId, edit: impl FnOnce(&mut PodRecord)) {
        if let Some(mut pod) = self.pods.get(id).cloned() {
            edit(&mut pod);
            self.put_pod(id, Some(pod));
        }
    }

    pub(crate) fn edit_facts(&mut self, id: &PodId, edit: impl FnMut(&mut Facts)) {
        self.facts.get_mut(id).into_iter().for_each(edit);
    }

    /// The pod's facts must be there already, and go with it.
    pub(crate) fn put_pod(&mut self, id: &PodId, mut new: Option<PodRecord>) {
        if let Some(new) = &mut new {
            new.version = self.serial().to_string().into();
        }
        let home = |it: Option<&PodRecord>| it.and_then(|it| it.pod.node.clone());
        let (from, to) = (home(self.pods.get(id)), home(new.as_ref()));
        if from != to {
            from.iter().chain(&to).for_each(|node| self.charge(node));
            from.into_iter().for_each(|node| self.unindex(id, &node));
            to.into_iter().for_each(|node| _ = self.bound_pods.entry(node).or_default().insert(id.clone()));
        }
        let old = match new.clone() {
            Some(new) => self.pods.insert(id.clone(), new),
            None => self.pods.remove(id),
        };
        let (facts, before, now) = (&self.facts[id], old.as_ref(), new.as_ref());
        self.scheduler.note_pod(before, now, facts, &self.resources.namespaces);
        self.ledger.note_pod(before, now, self.now);
        self.controllers.note_pod(id, facts.workload, before.map(|it| &it.pod), now.map(|it| &it.pod));
        before.into_iter().for_each(|it| self.budgets.count_pod(&it.pod, facts.workload, -1));
        now.into_iter().for_each(|it| self.budgets.count_pod(&it.pod, facts.workload, 1));
        if new.is_none() {
            self.daemons.changed.extend(self.facts.remove(id).and_then(|facts| facts.pinned));
        }
        self.changes.push(Change::Pod(id.clone(), new));
    }

    fn unindex(&mut self, id: &PodId, node: &NodeName) {
        if self.bound_pods.get_mut(node).is_some_and(|pods| pods.remove(id) && pods.is_empty()) {
            self.bound_pods.remove(node);
        }
    }

    /// Writes only if the edit changes anything.
    pub(crate) fn edit_node(&mut self, name: &NodeName, edit: impl FnOnce(&mut Node)) {
        let Some(old) = self.nodes.get(name) else { return };
        let mut node = old.clone();
        edit(&mut node);
        if node != *old {
            self.put_node(name, Some(node));
        }
    }

    pub(crate) fn put_node(&mut self, name: &NodeName, node: Option<Node>) {
        fn evicting(node: Option<&Node>) -> impl Iterator<Item = &Taint> {
            node.into_iter().flat_map(|node| &node.taints).filter(|taint| taint.effect == Effect::NoExecute)
        }
        let (is_gone, evicts_alike) = (node.is_none(), evicting(self.nodes.get(name)).eq(evicting(node.as_ref())));
        self.charge(name);
        self.scheduler.note_node(name, node.as_ref());
        self.daemons.changed.insert(name.clone());
        self.changes.push(Change::Node(name.clone(), node.clone()));
        put(&mut self.nodes, name.clone(), node);
        if is_gone {
            self.forget_node(name);
        } else if !evicts_alike {
            self.pod_ids_on(name).iter().for_each(|id| self.heed_taints(id));
        }
    }

    pub(crate) fn put_claim(&mut self, name: &NodeClaimName, claim: Option<NodeClaim>) {
        self.changes.push(Change::NodeClaim(name.clone(), claim.clone().map(Box::new)));
        put(&mut self.claims, name.clone(), claim);
    }

    /// For any object but a pod, a node or a NodeClaim.
    pub(crate) fn put_resource(&mut self, mut change: Change) {
        // The API server's creation time stands in for `createdBefore`.
        if let Change::Deadline(name, Some(deadline)) = &mut change {
            let earlier = self.resources.controls.deadlines.get(name).and_then(|it| it.created_before);
            deadline.created_before = deadline.created_before.or(earlier).or(Some(self.now));
        }
        if !self.resources.apply(change.clone()) {
            return;
        }
        match change {
            Change::Pool(..) | Change::Class(..) | Change::Overlay(..) => self.list_offerings(),
            Change::Commitment(..) => self.cloud.priced_offerings = None,
            Change::VolumeClaim(..)
            | Change::Volume(..)
            | Change::StorageClass(..)
            | Change::AttachLimits(..)
            | Change::CsiDriver(..)
            | Change::StorageCapacity(..) => {
                self.scheduler.note_storage();
            }
            Change::DeviceClass(..)
            | Change::ResourceClaim(..)
            | Change::ClaimTemplate(..)
            | Change::ResourceSlice(..) => {
                self.scheduler.note_devices();
            }
            _ => {}
        }
        self.changes.push(change);
    }

    /// All that a controller learns when it starts.
    pub(crate) fn listing(&self) -> Vec<Change> {
        let pods =
            BTreeMap::from_iter(&self.pods).into_iter().map(|(id, it)| Change::Pod(id.clone(), Some(it.clone())));
        let nodes = self.nodes.iter().map(|(name, it)| Change::Node(name.clone(), Some(it.clone())));
        let claims = self.claims.iter().map(|(name, it)| Change::NodeClaim(name.clone(), Some(Box::new(it.clone()))));
        self.resources.changes().into_iter().chain(nodes).chain(claims).chain(pods).collect()
    }
}
