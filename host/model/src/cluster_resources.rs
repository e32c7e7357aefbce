//! The slow-changing part of a cluster, and the changes that keep a picture of a cluster current.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{
    Catalog, ClaimSpec, ClassRef, Commitment, Deadline, DeviceClass, DisruptionControls, DynamicResources, GangKind,
    Gangs, Labels, ManagedNode, NamespaceLabels, Node, NodeClaim, NodeClaimName, NodeClass, NodeName, NodeOverlay,
    NodePoolName, Pause, PersistentVolume, Pod, PodBudget, PodId, PodRecord, Pool, PoolOfferings, ProvisioningRequest,
    ResourceClaim, ResourceSlice, Resources, Selector, Shape, StatedGangs, Storage, StorageCapacity, StorageClass,
    Templates, Text, VolumeClaim, put,
};

/// An object's key with its new value, or with `None` when it is gone.
#[derive(Clone, Debug)]
pub enum Change {
    Pod(PodId, Option<PodRecord>),
    Node(NodeName, Option<Node>),
    NodeClaim(NodeClaimName, Option<Box<NodeClaim>>),
    Pool(NodePoolName, Option<Pool>),
    Class(ClassRef, Option<NodeClass>),
    Daemon(Text, Option<Arc<Shape>>),
    Namespace(Text, Option<Labels>),
    VolumeClaim(Text, Option<VolumeClaim>),
    Volume(Text, Option<PersistentVolume>),
    StorageClass(Text, Option<StorageClass>),
    AttachLimits(NodeName, Option<Vec<(Text, i64)>>),
    /// A CSIDriver, and whether it publishes its capacity.
    CsiDriver(Text, Option<bool>),
    StorageCapacity(Text, Option<StorageCapacity>),
    VolumeAttachment(Text, Option<VolumeAttachment>),
    /// The requests of a workload's pod template, by [`Templates::id`].
    Template(Text, Option<Resources>),
    PodBudget(Text, Option<PodBudget>),
    Deadline(Text, Option<Deadline>),
    Pause(Text, Option<Pause>),
    Headroom(Text, Option<Vec<Pod>>),
    Overlay(Text, Option<NodeOverlay>),
    Commitment(Text, Option<Commitment>),
    /// The pods that a NetworkPolicy selects.
    NetworkPolicy(Text, Option<Selector>),
    DeviceClass(Text, Option<DeviceClass>),
    ResourceClaim(Text, Option<Box<ResourceClaim>>),
    ClaimTemplate(Text, Option<ClaimSpec>),
    ResourceSlice(Text, Option<ResourceSlice>),
    Gangs(GangKind, Text, Option<StatedGangs>),
    ProvisioningRequest(Text, Option<ProvisioningRequest>),
    PodTemplate(Text, Option<Arc<Shape>>),
}

/// A PersistentVolume that is attached to a node.
#[derive(Clone, Debug, PartialEq)]
pub struct VolumeAttachment {
    pub node: NodeName,
    pub volume: Text,
}

/// Every object but pods, nodes and NodeClaims.
#[derive(Clone, Debug, Default)]
pub struct ClusterResources {
    pub pools: BTreeMap<NodePoolName, Arc<Pool>>,
    /// The pools that exist but cannot be read, with why. They keep their nodes.
    pub unreadable_pools: BTreeMap<NodePoolName, String>,
    pub classes: BTreeMap<ClassRef, Arc<NodeClass>>,
    pub daemons: BTreeMap<Text, Arc<Shape>>,
    pub templates: Templates,
    pub namespaces: NamespaceLabels,
    pub storage: Storage,
    pub attachments: BTreeMap<Text, VolumeAttachment>,
    pub controls: DisruptionControls,
    pub headroom: BTreeMap<Text, Vec<Pod>>,
    pub overlays: BTreeMap<Text, NodeOverlay>,
    pub commitments: BTreeMap<Text, Commitment>,
    /// By `namespace/name`.
    pub network_policies: BTreeMap<Text, Selector>,
    pub devices: DynamicResources,
    pub gangs: Gangs,
}

impl ClusterResources {
    /// Says whether anything changed. Pods, nodes and NodeClaims are kept elsewhere.
    pub fn apply(&mut self, change: Change) -> bool {
        match change {
            Change::Pool(name, pool) => {
                self.unreadable_pools.remove(&name).is_some() | put(&mut self.pools, name, pool.map(Arc::new))
            }
            Change::Class(name, class) => put(&mut self.classes, name, class.map(Arc::new)),
            Change::Daemon(id, shape) => put(&mut self.daemons, id, shape),
            Change::Namespace(name, labels) => put(&mut self.namespaces.0, name, labels),
            Change::VolumeClaim(id, claim) => put(&mut self.storage.claims, id, claim),
            Change::Volume(name, volume) => put(&mut self.storage.volumes, name, volume),
            Change::StorageClass(name, class) => put(&mut self.storage.classes, name, class),
            Change::AttachLimits(node, limits) => put(&mut self.storage.attach_limits, node, limits),
            Change::CsiDriver(name, tracks) => put(&mut self.storage.tracks_capacity, name, tracks),
            Change::StorageCapacity(id, capacity) => put(&mut self.storage.capacities, id, capacity),
            Change::Template(id, requests) => put(&mut self.templates.0, id, requests),
            Change::VolumeAttachment(name, attachment) => put(&mut self.attachments, name, attachment),
            Change::PodBudget(id, budget) => put(&mut self.controls.pod_budgets, id, budget),
            Change::Deadline(name, deadline) => put(&mut self.controls.deadlines, name, deadline),
            Change::Pause(name, pause) => put(&mut self.controls.pauses, name, pause),
            Change::Headroom(id, pods) => put(&mut self.headroom, id, pods),
            Change::Overlay(name, overlay) => put(&mut self.overlays, name, overlay),
            Change::Commitment(name, commitment) => put(&mut self.commitments, name, commitment),
            Change::NetworkPolicy(id, pods) => put(&mut self.network_policies, id, pods),
            Change::DeviceClass(name, class) => put(&mut self.devices.classes, name, class),
            Change::ResourceClaim(id, claim) => put(&mut self.devices.claims, id, claim.map(|it| *it)),
            Change::ClaimTemplate(id, spec) => put(&mut self.devices.templates, id, spec),
            Change::ResourceSlice(name, slice) => self.devices.put_slice(name, slice),
            Change::Gangs(kind, id, gangs) => put(&mut self.gangs.stated, (kind, id), gangs),
            Change::ProvisioningRequest(id, request) => self.gangs.requests.put_request(id, request),
            Change::PodTemplate(id, shape) => self.gangs.requests.put_template(id, shape),
            Change::Pod(..) | Change::Node(..) | Change::NodeClaim(..) => false,
        }
    }

    /// The changes that would build this from nothing.
    pub fn changes(&self) -> Vec<Change> {
        fn each<K: Clone, V>(map: &BTreeMap<K, V>, change: impl Fn(K, &V) -> Change) -> Vec<Change> {
            map.iter().map(|(key, value)| change(key.clone(), value)).collect()
        }
        let Self { storage, controls, devices, gangs, .. } = self;
        [
            each(&self.pools, |name, it| Change::Pool(name, Some((**it).clone()))),
            each(&self.classes, |name, it| Change::Class(name, Some((**it).clone()))),
            each(&self.daemons, |id, it| Change::Daemon(id, Some(it.clone()))),
            each(&self.namespaces.0, |name, it| Change::Namespace(name, Some(it.clone()))),
            each(&storage.claims, |id, it| Change::VolumeClaim(id, Some(it.clone()))),
            each(&storage.volumes, |name, it| Change::Volume(name, Some(it.clone()))),
            each(&storage.classes, |name, it| Change::StorageClass(name, Some(it.clone()))),
            each(&storage.attach_limits, |node, it| Change::AttachLimits(node, Some(it.clone()))),
            each(&storage.tracks_capacity, |name, it| Change::CsiDriver(name, Some(*it))),
            each(&storage.capacities, |id, it| Change::StorageCapacity(id, Some(it.clone()))),
            each(&self.templates.0, |id, it| Change::Template(id, Some(it.clone()))),
            each(&self.attachments, |name, it| Change::VolumeAttachment(name, Some(it.clone()))),
            each(&controls.pod_budgets, |id, it| Change::PodBudget(id, Some(it.clone()))),
            each(&controls.deadlines, |name, it| Change::Deadline(name, Some(it.clone()))),
            each(&controls.pauses, |name, it| Change::Pause(name, Some(it.clone()))),
            each(&self.headroom, |id, it| Change::Headroom(id, Some(it.clone()))),
            each(&self.overlays, |name, it| Change::Overlay(name, Some(it.clone()))),
            each(&self.commitments, |name, it| Change::Commitment(name, Some(it.clone()))),
            each(&self.network_policies, |id, it| Change::NetworkPolicy(id, Some(it.clone()))),
            each(&devices.classes, |name, it| Change::DeviceClass(name, Some(it.clone()))),
            each(&devices.claims, |id, it| Change::ResourceClaim(id, Some(Box::new(it.clone())))),
            each(&devices.templates, |id, it| Change::ClaimTemplate(id, Some(it.clone()))),
            each(devices.slices(), |name, it| Change::ResourceSlice(name, Some(it.clone()))),
            each(&gangs.stated, |(kind, id), it| Change::Gangs(kind, id, Some(it.clone()))),
            each(gangs.requests.templates(), |id, it| Change::PodTemplate(id, Some(it.clone()))),
            each(gangs.requests.all(), |id, it| Change::ProvisioningRequest(id, Some(it.clone()))),
        ]
        .concat()
    }

    /// What each pool with a class can launch, by estimate.
    pub fn pool_offerings(&self, catalog: &Catalog) -> Vec<Arc<PoolOfferings>> {
        let offered =
            |pool: &Arc<Pool>| Some(PoolOfferings::new(pool.clone(), self.classes.get(&pool.class)?.clone(), catalog));
        let mut node_types = BTreeMap::new();
        let finished = |offered: PoolOfferings| {
            let mut offered = offered.overlaid(&self.overlays);
            offered.share_node_types(&mut node_types);
            Arc::new(offered)
        };
        self.pools.values().filter_map(offered).map(finished).collect()
    }

    /// Corrects the offerings' memory and shared GPUs by what `nodes` of the same class report. A rack that is cut off offers nothing.
    pub fn calibrated(&self, pool_offerings: &[Arc<PoolOfferings>], nodes: &[Node]) -> Vec<Arc<PoolOfferings>> {
        let calibrated = |offered: &Arc<PoolOfferings>| {
            if offered.class.site.is_cut_off(nodes.iter()) {
                return Arc::new(offered.repriced(|_, _| None));
            }
            let alike = |managed: &ManagedNode| {
                managed.initialized && self.pools.get(&managed.pool).is_some_and(|it| it.class == offered.pool.class)
            };
            let template = self.template_digest(&offered.pool);
            let is_current = |managed: &ManagedNode| {
                managed.initialized
                    && managed.pool == offered.pool.name
                    && managed.template.is_none_or(|it| Some(it) == template)
            };
            let offered = offered.calibrated(nodes.iter().filter(|node| node.managed.as_ref().is_some_and(alike)));
            offered.with_reported_gpus(nodes.iter().filter(|node| node.managed.as_ref().is_some_and(is_current)))
        };
        pool_offerings.iter().map(calibrated).collect()
    }

    /// What the claim's node was made from. That is known only while its pool and class are as they were then.
    pub fn stamp_for(&self, claim: &crate::NodeClaim) -> Option<crate::Stamp> {
        let pool = self.pools.get(&claim.pool).filter(|pool| self.template_digest(pool) == Some(claim.template))?;
        Some(crate::Stamp { pool: pool.fields.clone(), class: self.classes.get(&pool.class)?.fields.clone() })
    }

    /// Covers the pool's template and its class.
    pub fn template_digest(&self, pool: &Pool) -> Option<u64> {
        Some(combined_digest(pool.digest, self.classes.get(&pool.class)?))
    }
}

/// Of a pool's template and a class. It is never 0, which stands for a node of Karpenter's.
pub fn combined_digest(pool_digest: u64, class: &NodeClass) -> u64 {
    (pool_digest ^ class.digest.rotate_left(1)).max(1)
}
