//! The provisioning of volumes, and the attach-detach controller. An EBS volume stays in the zone in which it was
//! made, and is on one node at a time.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use tenon_model::{
    AnyOf, Change, NodeName, PersistentVolume, Pod, PodId, Requirement, Selector, Shape, StorageClass, Text,
    VolumeAttachment, VolumeClaim, keys,
};

use crate::agenda::Happening;
use crate::scheduler::free_volumes;
use crate::world::World;

/// How long the controller waits for a silent kubelet to unmount a volume.
const FORCED_DETACH_AFTER: SignedDuration = SignedDuration::from_mins(6);

impl World {
    /// Manifests often leave out the cluster's classes. A missing one is taken to be EBS, bound with the first pod.
    pub(crate) fn ensure_claim(&mut self, id: Text, class: Option<Text>) {
        if self.resources.storage.claims.contains_key(&id) {
            return;
        }
        let claim = VolumeClaim { class, ..VolumeClaim::default() };
        if self.class_of(&claim).is_none() {
            let class = StorageClass::assumed(claim.class.is_none());
            let name = claim.class.clone().unwrap_or_else(|| "(default)".into());
            self.put_resource(Change::StorageClass(name, Some(class)));
        }
        self.put_resource(Change::VolumeClaim(id.clone(), Some(claim)));
        self.provision_at_once(&id);
    }

    fn class_of(&self, claim: &VolumeClaim) -> Option<&StorageClass> {
        self.resources.storage.class(claim.class.as_ref()).map(|(_, class)| class)
    }

    /// If the claim's class does not wait for a pod, its volume goes to any zone in which there may be nodes.
    pub(crate) fn provision_at_once(&mut self, id: &Text) {
        let unbound = self.resources.storage.claims.get(id).filter(|claim| claim.volume.is_none());
        let Some(class) = unbound.and_then(|claim| self.class_of(claim)).filter(|it| !it.waits_for_pod) else { return };
        if &*class.driver == keys::NO_PROVISIONER {
            return;
        }
        let admits = |selector: &Selector, zone: &Text| {
            selector.0.iter().all(|it| keys::canonical(&it.key) != keys::ZONE || it.admits(Some(zone)))
        };
        let offered = self.cloud.catalog.types.iter().flat_map(|it| &it.zones);
        let mut zones: Vec<&Text> = BTreeSet::from_iter(offered).into_iter().collect();
        zones.retain(|zone| self.resources.pools.values().any(|pool| admits(&pool.requirements, zone)));
        zones.retain(|zone| class.node_affinity.as_ref().is_none_or(|all| all.0.iter().any(|term| admits(term, zone))));
        let zones: Vec<Text> = zones.into_iter().cloned().collect();
        if let Some(zone) = self.random.choice(zones) {
            self.provision(id, Some(zone));
        }
    }

    fn provision(&mut self, id: &Text, zone: Option<Text>) {
        let claim = self.resources.storage.claims[id].clone();
        let Some(driver) = self.class_of(&claim).map(|class| class.driver.clone()) else { return };
        let zone = zone.filter(|_| &*driver == keys::EBS_DRIVER);
        let node_affinity = zone.map(|zone| AnyOf(vec![Selector(vec![Requirement::equals(keys::ZONE, zone)])]));
        let name = Text::from(format!("pvc-{:x}", self.serial()));
        self.bind_volume(id, name, PersistentVolume { driver: Some(driver), node_affinity, ..Default::default() });
    }

    fn bind_volume(&mut self, id: &Text, name: Text, volume: PersistentVolume) {
        let claim = self.resources.storage.claims[id].clone();
        self.put_resource(Change::Volume(name.clone(), Some(PersistentVolume { claim: Some(id.clone()), ..volume })));
        self.put_resource(Change::VolumeClaim(id.clone(), Some(VolumeClaim { volume: Some(name), ..claim })));
    }

    fn claims_of<'a>(&'a self, shape: &'a Shape) -> impl Iterator<Item = (&'a Text, &'a VolumeClaim)> {
        let storage = &self.resources.storage;
        let ids =
            shape.constraints.volumes.iter().filter_map(|it| storage.attachment(&shape.namespace, it).ok()?.claim);
        ids.map(|id| (id, &storage.claims[id]))
    }

    /// Hands a bound pod to its kubelet, unless one of its volumes is still on another node.
    pub(crate) fn start_once_attached(&mut self, id: &PodId) {
        let Pod { shape, node: Some(node), ready, terminating, .. } = self.pods[id].pod.clone() else { return };
        let storage = &self.resources.storage;
        let wanted: Vec<_> =
            shape.constraints.volumes.iter().flat_map(|it| storage.attachment(&shape.namespace, it)).collect();
        let free = self.nodes.get(&node).and_then(|node| free_volumes(&wanted, node, storage)).unwrap_or_default();
        let bindings = free.into_iter().filter_map(|(claim, name)| Some((claim?.clone(), name.clone())));
        for (claim, name) in bindings.collect::<Vec<_>>() {
            let volume = self.resources.storage.volumes[&name].clone();
            self.bind_volume(&claim, name, volume);
        }
        let unbound = self.claims_of(&shape).filter(|(_, claim)| claim.volume.is_none());
        for claim in unbound.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.provision(&claim, self.nodes.get(&node).and_then(|node| node.labels.text(keys::ZONE).cloned()));
        }
        let is_ebs = |name: &Text| self.resources.storage.volumes[name].driver.as_deref() == Some(keys::EBS_DRIVER);
        let volumes: Vec<Text> =
            self.claims_of(&shape).filter_map(|(_, it)| it.volume.clone()).filter(is_ebs).collect();
        let mut is_attached = true;
        for volume in volumes {
            match self.resources.attachments.values().find(|it| it.volume == volume) {
                Some(attachment) => is_attached &= attachment.node == node,
                None => {
                    let name = format!("csi-{:x}", self.serial()).into();
                    let attachment = VolumeAttachment { node: node.clone(), volume };
                    self.put_resource(Change::VolumeAttachment(name, Some(attachment)));
                }
            }
        }
        if is_attached || ready || terminating {
            self.start_on_node(id);
        } else {
            self.awaiting_volumes.insert(id.clone());
        }
    }

    /// The pod has left the node.
    pub(crate) fn release_volumes(&mut self, pod: &Pod, node: &NodeName) {
        self.awaiting_volumes.remove(&pod.id);
        if !pod.shape.constraints.volumes.is_empty() {
            self.detach_unused(node);
        }
    }

    pub(crate) fn detach_unused(&mut self, node: &NodeName) {
        let attached = self.resources.attachments.iter().filter(|(_, it)| it.node == *node);
        let unused: Vec<Text> = attached.filter(|(_, it)| !self.is_in_use(it)).map(|(name, _)| name.clone()).collect();
        for name in unused {
            match self.machine(node).map(|machine| machine.is_silent()) {
                Some(false) => self.tend(node, |machine, now| machine.detach(name, now)),
                Some(true) => self.plan(FORCED_DETACH_AFTER, Happening::Detach(name)),
                None => self.plan(self.times.detach, Happening::Detach(name)),
            }
        }
    }

    fn is_in_use(&self, attachment: &VolumeAttachment) -> bool {
        let mut claims = self.bound_pods(&attachment.node).flat_map(|it| self.claims_of(&it.pod.shape));
        claims.any(|(_, claim)| claim.volume.as_ref() == Some(&attachment.volume))
    }

    /// A successor may have come to the same node meanwhile, and then the volume stays.
    pub(crate) fn detach(&mut self, name: Text) {
        if self.resources.attachments.get(&name).is_some_and(|attachment| !self.is_in_use(attachment)) {
            self.put_resource(Change::VolumeAttachment(name, None));
            std::mem::take(&mut self.awaiting_volumes).iter().for_each(|id| self.start_once_attached(id));
        }
    }
}
