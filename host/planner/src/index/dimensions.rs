//! Gives each resource that the pods need a position in a vector. One that no offering or node has gets none, since
//! anyone can make up names.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ahash::AHashSet;
use tenon_model::{PlanInput, PoolOfferings, Resources, Shape, Text, keys};
use tenon_pack::Amounts;

use super::claims::{Survey, TypeKey};

/// The room of a node that sets no limit. Sums of it cannot overflow.
pub(crate) const UNLIMITED: i64 = 1 << 40;

#[derive(Clone, PartialEq)]
pub(crate) struct Dimensions {
    resources: Vec<Text>,
    /// The CSI drivers whose attachment slots follow the resources.
    drivers: Vec<Text>,
    /// For the types that will publish devices, the room that those give.
    devices: BTreeMap<TypeKey, Resources>,
}

impl Dimensions {
    pub const CPU: usize = 0;
    pub const MEMORY: usize = 1;
    pub const PODS: usize = 2;

    /// `requests` are those of the pods to place, and `shapes` their shapes.
    pub fn new<'r>(
        requests: impl Iterator<Item = &'r Resources>,
        shapes: &[&Shape],
        input: &'r PlanInput<'_>,
        pool_offerings: &[Arc<PoolOfferings>],
        survey: Option<&Survey<'_>>,
    ) -> Self {
        let devices = survey.map(Survey::type_rooms).unwrap_or_default();
        const BASICS: [&str; 3] = [keys::CPU, keys::MEMORY, keys::PODS];
        let offered = LazyCell::new(|| -> AHashSet<&Text> {
            let of_types = pool_offerings.iter().flat_map(|it| it.node_types.iter()).map(|it| &it.allocatable);
            let of_devices = devices.values().chain(survey.into_iter().flat_map(|it| it.node_rooms.values()));
            let all = of_types
                .chain(input.nodes.iter().map(|node| &node.allocatable))
                .chain(of_devices)
                .flat_map(Resources::iter);
            all.filter(|(name, amount)| *amount > 0 && !BASICS.contains(&&***name)).map(|(name, _)| name).collect()
        });
        let asked = requests.chain(input.daemons.iter().map(|daemon| &daemon.requests)).flat_map(Resources::iter);
        let mut others = BTreeSet::new();
        others.extend(asked.filter(|(name, amount)| *amount > 0 && !BASICS.contains(&&***name)).map(|(name, _)| name));
        let others = others.into_iter().filter(|name| offered.contains(name));
        let resources = BASICS.map(Text::from).into_iter().chain(others.cloned()).collect();
        let attachments = shapes.iter().flat_map(|shape| {
            let volumes = shape.constraints.volumes.iter();
            volumes.filter_map(|volume| input.storage.attachment(&shape.namespace, volume).ok())
        });
        let mut drivers: Vec<Text> = attachments.filter_map(|attachment| attachment.driver.cloned()).collect();
        drivers.sort();
        drivers.dedup();
        Self { resources, drivers, devices }
    }

    pub fn len(&self) -> usize {
        self.resources.len() + self.drivers.len()
    }

    /// One of the requested resources that no offering or node has.
    pub fn lacking(&self, requests: &Resources) -> Option<Text> {
        let is_counted = |name: &Text| self.resources.contains(name) || name.starts_with(keys::DEVICE_CLASS_PREFIX);
        requests.iter().find(|(name, amount)| *amount > 0 && !is_counted(name)).map(|it| it.0.clone())
    }

    /// With no attachments.
    pub fn amounts(&self, resources: &Resources) -> Amounts {
        self.room(resources, |_| 0)
    }

    pub fn room(&self, resources: &Resources, slots: impl Fn(&str) -> i64) -> Amounts {
        self.resources
            .iter()
            .map(|name| resources.get(name))
            .chain(self.drivers.iter().map(|driver| slots(driver)))
            .collect()
    }

    pub fn devices_of(&self, node_type: TypeKey) -> Option<&Resources> {
        self.devices.get(&node_type)
    }

    /// Where devices are published, they say how much room there is.
    pub fn count_devices(&self, room: &mut Amounts, devices: Option<&Resources>) {
        for (room, name) in room.iter_mut().zip(&self.resources) {
            *room = devices.and_then(|it| it.stated(name)).unwrap_or(*room);
        }
    }

    pub fn has_drivers(&self) -> bool {
        !self.drivers.is_empty()
    }

    pub fn of_driver(&self, driver: &str) -> Option<usize> {
        self.drivers.iter().position(|known| &**known == driver).map(|index| self.resources.len() + index)
    }

    /// Such as `cpu 500m` or `2 ebs.csi.aws.com volumes`.
    pub fn describe(&self, dimension: usize, amount: i64) -> String {
        match self.resources.get(dimension) {
            Some(name) => format!("{name} {}", tenon_model::quantity_text(name, amount)),
            None => format!("{amount} {} volumes", self.drivers[dimension - self.resources.len()]),
        }
    }
}
