//! Whether a node can take a pod. The filters run in kube-scheduler's order. None asks whether the node is Ready,
//! since its taints say so.

use std::cell::OnceCell;

use tenon_model::{Attachment, ClusterResources, HostPort, Node, PodId, Shape, Text, keys};

use super::cache::{BASICS, Basics, Cache, Guest, Host, basics};
use super::cause::{Cause, required, tolerates};
use super::dynamic_resources::DeviceFilter;
use super::topology::{Imagined, Topology};
use super::volume_binding::{free_volumes, has_capacity, reaches};

pub(super) struct Filter<'a> {
    cache: &'a Cache,
    resources: &'a ClusterResources,
    /// Its own nomination is not in its way.
    id: Option<&'a PodId>,
    pub shape: &'a Shape,
    need: Basics,
    /// Its requests for anything else, such as devices.
    extras: Vec<(&'a Text, i64)>,
    volumes: Vec<Attachment<'a>>,
    /// For a pod that has claims, or requests what a DeviceClass may stand for.
    devices: Option<DeviceFilter<'a>>,
    /// Many attempts fail before they need it.
    topology: OnceCell<Topology<'a>>,
}

impl<'a> Filter<'a> {
    /// Fails if the pod has a volume or a claim that no node could use.
    pub fn new(
        cache: &'a Cache,
        resources: &'a ClusterResources,
        matcher: &'a tenon_devices::Matcher,
        id: &'a PodId,
        shape: &'a Shape,
    ) -> Result<Self, Cause> {
        let volumes = shape.constraints.volumes.iter().map(|it| resources.storage.attachment(&shape.namespace, it));
        let is_extra = |name: &str| !BASICS.contains(&name) && !name.starts_with(keys::DEVICE_CLASS_PREFIX);
        let extras: Vec<_> = shape.requests.iter().filter(|(name, amount)| *amount > 0 && is_extra(name)).collect();
        let may_need_devices = shape.has_claims() || (!extras.is_empty() && !resources.devices.classes.is_empty());
        let devices = may_need_devices
            .then(|| DeviceFilter::new(cache, &resources.devices, matcher, shape).ok_or(Cause::Devices));
        Ok(Self {
            devices: devices.transpose()?,
            cache,
            resources,
            id: Some(id),
            shape,
            need: basics(&shape.requests),
            extras,
            volumes: volumes.collect::<Result<_, _>>().map_err(|_| Cause::Volume)?,
            topology: OnceCell::new(),
        })
    }

    /// The pod must fit with the node's nominees, unless it outranks them, and also without them.
    pub fn check(&self, host: &Host, node: &Node, removed: &[&Guest]) -> Result<(), Cause> {
        if host.is_tainted && (self.shape.constraints.tolerations.is_empty() || !tolerates(self.shape, node)) {
            return Err(Cause::Taint);
        }
        if !self.shape.constraints.selects(|key| node.label(key)) {
            return Err(Cause::NodeAffinity);
        }
        if removed.is_empty() && host.nominees.is_empty() {
            return self.check_among(host, node, &[]);
        }
        let rivals =
            host.nominees.iter().filter(|it| Some(&it.id) != self.id && it.shape.priority >= self.shape.priority);
        let imagined: Vec<_> = removed.iter().map(|&guest| (guest, -1)).chain(rivals.map(|guest| (guest, 1))).collect();
        self.check_among(host, node, &imagined)?;
        self.topology().check(node, &imagined[..removed.len()])
    }

    /// Whether its verdict on a node depends on nothing but that node and its pods.
    pub fn is_local(&self) -> bool {
        self.volumes.is_empty()
            && self.devices.is_none()
            && required(self.shape).next().is_none()
            && !self.topology().is_repelled()
    }

    /// A [local](Self::is_local) filter for all pods of the shape, none of which has a nomination of its own.
    pub fn for_any_such_pod(&self) -> Self {
        let (extras, topology) = (self.extras.clone(), self.topology.clone());
        Self { id: None, extras, volumes: Vec::new(), devices: None, topology, ..*self }
    }

    fn topology(&self) -> &Topology<'a> {
        self.topology.get_or_init(|| Topology::new(self.cache, self.shape, &self.resources.namespaces))
    }

    fn check_among(&self, host: &Host, node: &Node, imagined: &Imagined<'_>) -> Result<(), Cause> {
        let total = |amount: &dyn Fn(&Shape) -> i64| {
            let pods = host.guests.iter().map(|guest| (guest, 1)).chain(imagined.iter().copied());
            pods.map(|(guest, sign)| sign * amount(&guest.shape)).fold(0, i64::saturating_add)
        };
        let is_taken = |port: &HostPort| {
            total(&|other| other.constraints.host_ports.iter().any(|it| it.clashes_with(port)).into()) > 0
        };
        if self.shape.constraints.host_ports.iter().any(is_taken) {
            return Err(Cause::Ports);
        }
        let is_short = |&(name, amount): &(&Text, i64)| {
            let by_class = || self.devices.as_ref().map_or(0, |it| it.count_as(name, node));
            amount > node.allocatable.stated(name).unwrap_or_else(by_class) - total(&|other| other.requests.get(name))
        };
        if !self.has_basics(host, imagined) || self.extras.iter().any(is_short) {
            return Err(Cause::Resources);
        }
        let stays = |guest: &&Guest| !imagined.iter().any(|(it, sign)| *sign < 0 && it.id == guest.id);
        if self.devices.as_ref().is_some_and(|it| !it.admits(node, host.guests.iter().filter(stays))) {
            return Err(Cause::Devices);
        }
        if !self.volumes.is_empty() {
            self.check_volumes(node, total)?;
        }
        self.topology().check(node, imagined)
    }

    fn has_basics(&self, host: &Host, imagined: &Imagined<'_>) -> bool {
        let mut requested = host.requested;
        for (guest, sign) in imagined {
            let amounts = basics(&guest.shape.requests);
            requested.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum = sum.saturating_add(sign * amount));
        }
        let fits =
            |index: usize| self.need[index] == 0 || self.need[index] <= host.allocatable[index] - requested[index];
        fits(0) && fits(1) && fits(2)
    }

    fn check_volumes(&self, node: &Node, total: impl Fn(&dyn Fn(&Shape) -> i64) -> i64) -> Result<(), Cause> {
        let storage = &self.resources.storage;
        for (driver, limit) in storage.attach_limits.get(&node.name).into_iter().flatten() {
            let slots = |shape: &Shape| {
                let volumes = shape.constraints.volumes.iter().flat_map(|it| storage.attachment(&shape.namespace, it));
                volumes.filter(|it| it.driver == Some(driver)).count() as i64
            };
            if slots(self.shape) > 0 && slots(self.shape) + total(&slots) > *limit {
                return Err(Cause::VolumeLimit);
            }
        }
        let can_bind = self.volumes.iter().all(|it| reaches(node, it.node_affinity))
            && free_volumes(&self.volumes, node, storage).is_some()
            && has_capacity(&self.volumes, node, storage);
        if can_bind { Ok(()) } else { Err(Cause::Volume) }
    }
}
