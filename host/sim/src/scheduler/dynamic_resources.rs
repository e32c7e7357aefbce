//! Whether a node has the devices that a pod claims. No allocation is stored, so each is worked out from the node's pods.

use tenon_devices::{Inventory, Matcher};
use tenon_model::{ClaimSpec, Claimed, DynamicResources, Node, NodeName, Shape};

use super::cache::{Cache, Guest};

pub(super) struct DeviceFilter<'a> {
    inventory: Inventory<'a>,
    /// Those that no bound pod uses yet.
    claims: Vec<Claimed<'a>>,
    /// The nodes on which other pods use the rest.
    nodes: Vec<&'a NodeName>,
}

impl<'a> DeviceFilter<'a> {
    /// `None` if a claim or a class is missing.
    pub fn new(cache: &'a Cache, resources: &'a DynamicResources, matcher: &'a Matcher, shape: &Shape) -> Option<Self> {
        let (mut claims, mut nodes) = (resources.claims_of(shape).ok()?, Vec::new());
        let neighbours = || cache.cohorts.in_namespace(&shape.namespace).into_iter();
        claims.retain(|claim| {
            let uses_it = |other: &Shape| {
                resources.claims_of(other).into_iter().flatten().any(|it| it.shared_as == claim.shared_as)
            };
            let user = claim.shared_as.and_then(|_| neighbours().find(|cohort| uses_it(&cohort.shape)));
            let node = user.and_then(|cohort| cache.hosts[*cohort.hosts.0.keys().next()?].node.as_ref());
            node.map(|node| nodes.push(&node.name)).is_none()
        });
        Some(Self { inventory: Inventory::new(resources, matcher), claims, nodes })
    }

    pub fn admits<'g>(&self, node: &Node, guests: impl Iterator<Item = &'g Guest>) -> bool {
        if self.nodes.iter().any(|name| **name != node.name) {
            return false;
        }
        let mut stock = self.inventory.published(&node.name);
        self.inventory.take_for(guests.map(|guest| (&guest.id, &*guest.shape)), &mut stock);
        let specs: Vec<&ClaimSpec> = self.claims.iter().map(|it| &*it.spec).collect();
        self.inventory.allocator.allocate(&specs, &stock).is_ok_and(|grant| grant.is_some())
    }

    /// How many of the node's devices a DeviceClass offers as this extended resource.
    pub fn count_as(&self, resource: &str, node: &Node) -> i64 {
        let devices = self.inventory.published(&node.name).devices;
        devices.iter().filter(|it| self.inventory.extended_resource(it).is_some_and(|name| &**name == resource)).count()
            as i64
    }
}
