//! Gives each resource that the pods need a position in a vector.

use tenon_model::{Resources, Shape, Storage, Text, keys};
use tenon_pack::Amounts;

/// The room of a node that sets no limit. Sums of it cannot overflow.
pub(crate) const UNLIMITED: i64 = 1 << 40;

#[derive(Clone, PartialEq)]
pub(crate) struct Dimensions {
    resources: Vec<Text>,
    /// The CSI drivers whose attachment slots follow the resources.
    drivers: Vec<Text>,
}

impl Dimensions {
    pub const CPU: usize = 0;
    pub const MEMORY: usize = 1;
    pub const PODS: usize = 2;

    pub fn new(shapes: &[&Shape], examples: &[&Shape], storage: &Storage) -> Self {
        let mut resources: Vec<Text> = [keys::CPU, keys::MEMORY, keys::PODS].map(Text::from).into();
        for (name, amount) in shapes.iter().flat_map(|shape| shape.requests.iter()) {
            if amount > 0 && !resources.contains(name) {
                resources.push(name.clone());
            }
        }
        resources[3..].sort();
        let attachments = examples.iter().flat_map(|shape| {
            shape.constraints.volumes.iter().filter_map(|volume| storage.attachment(&shape.namespace, volume).ok())
        });
        let mut drivers: Vec<Text> = attachments.filter_map(|attachment| attachment.driver.cloned()).collect();
        drivers.sort();
        drivers.dedup();
        Self { resources, drivers }
    }

    pub fn len(&self) -> usize {
        self.resources.len() + self.drivers.len()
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
