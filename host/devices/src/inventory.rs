//! The devices that nodes have published, and which of them are free.

use ahash::AHashSet;
use tenon_model::{ClaimSpec, Device, DynamicResources, Node, NodeName, PodId, Shape, Text, keys};

use crate::allocator::{Allocator, Stock};
use crate::matcher::Matcher;

pub struct Inventory<'a> {
    resources: &'a DynamicResources,
    pub allocator: Allocator<'a>,
    allocated: AHashSet<[&'a Text; 3]>,
    /// The pods whose claims' allocations are known.
    served: AHashSet<&'a PodId>,
}

/// A node's GPUs, or its shares of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GpuUse {
    pub idle: i64,
    pub total: i64,
}

impl<'a> Inventory<'a> {
    pub fn new(resources: &'a DynamicResources, matcher: &'a Matcher) -> Self {
        let claims = || resources.claims.values();
        let allocated =
            claims().flat_map(|it| &it.allocation).flat_map(|it| &it.devices).map(<[_; 3]>::each_ref).collect();
        let served = claims().flat_map(|it| &it.reserved_for).collect();
        Self { resources, allocator: Allocator { classes: &resources.classes, matcher }, allocated, served }
    }

    /// The node's devices, with those taken that claims hold.
    pub fn published(&self, node: &NodeName) -> Stock {
        let mut stock = Stock::default();
        for slice in self.resources.slices_on(node).filter(|it| it.unsupported.is_none()) {
            for it in &slice.devices {
                let is_allocated = self.allocated.contains(&[&slice.driver, &slice.pool, &it.name]);
                stock.push(it.device.clone(), !is_allocated && !it.is_tainted);
            }
        }
        stock
    }

    /// Also takes the devices of those pods whose allocations are not known, as in a file or a simulation.
    pub fn take_for<'p>(&self, pods: impl Iterator<Item = (&'p PodId, &'p Shape)>, stock: &mut Stock) {
        let mut shared = AHashSet::new();
        for (_, shape) in pods.filter(|(id, _)| !self.served.contains(id)) {
            let mut claims = self.resources.claims_of(shape).unwrap_or_default();
            claims.retain(|it| {
                it.shared_as.is_none_or(|id| self.resources.claims[id].allocation.is_none() && shared.insert(id))
            });
            let specs: Vec<&ClaimSpec> = claims.iter().map(|it| &*it.spec).collect();
            if let Ok(Some(grant)) = self.allocator.allocate(&specs, stock) {
                stock.take(&grant);
            }
        }
    }

    /// The extended resource that a DeviceClass makes of the device.
    pub fn extended_resource(&self, device: &Device) -> Option<&'a Text> {
        let mut classes = self.resources.classes.values();
        let is_in = |selectors| self.allocator.matcher.matches_all(selectors, device) == Ok(true);
        classes.find(|it| it.extended_resource.is_some() && is_in(&it.selectors))?.extended_resource.as_ref()
    }

    /// The resource that the device counts as in a plan. Claims and plain requests for a GPU then draw on one stock.
    pub fn resource_of(&self, device: &Device) -> Text {
        let by_driver =
            || if &*device.driver == keys::NVIDIA_DRIVER { keys::NVIDIA_GPU.into() } else { device.driver.clone() };
        self.extended_resource(device).cloned().unwrap_or_else(by_driver)
    }

    /// Whether kube-scheduler has met the pod's request for the resource with a claim, so that it is allocated already.
    pub fn is_met_by_a_claim(&self, pod: &PodId, resource: &str, node: &Node) -> bool {
        node.allocatable.get(resource) == 0 && self.served.contains(pod)
    }

    pub fn gpu_use<'p>(&self, node: &Node, pods: impl Iterator<Item = (&'p PodId, &'p Shape)> + Clone) -> GpuUse {
        let mut stock = self.published(&node.name);
        if !stock.devices.is_empty() {
            self.take_for(pods.clone(), &mut stock);
        }
        let cards = || (0..stock.devices.len()).filter(|&it| &*stock.devices[it].driver == keys::NVIDIA_DRIVER);
        let total = node.allocatable.get(keys::NVIDIA_GPU).max(cards().count() as i64);
        let plain = pods.filter(|(id, _)| total > 0 && !self.is_met_by_a_claim(id, keys::NVIDIA_GPU, node));
        let requested = plain.map(|(_, shape)| shape.requests.get(keys::NVIDIA_GPU)).fold(0, i64::saturating_add);
        let claimed = cards().filter(|&it| !stock.is_free[it]).count() as i64;
        GpuUse { idle: (total - claimed).saturating_sub(requested).max(0), total }
    }
}
