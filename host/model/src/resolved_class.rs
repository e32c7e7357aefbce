//! What the cloud has for a node class, as the class's status records it.

use crate::{InstanceType, Text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResolvedNodeClass {
    /// Why the class cannot launch now. The rest then still says what its nodes should have.
    pub problem: Option<Text>,
    /// IDs, each with its zone.
    pub subnets: Vec<(Text, Text)>,
    /// IDs, in order.
    pub security_groups: Vec<Text>,
    pub images: Vec<Image>,
    pub reservations: Vec<CapacityReservation>,
    /// The Fargate profile that takes the class's pods.
    pub profile: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub id: Text,
    pub architecture: Text,
    /// `None` for an image that the user chose, which is taken to suit any hardware.
    pub hardware: Option<Hardware>,
}

/// What an image must have drivers for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hardware {
    Standard,
    Nvidia,
    Neuron,
}

impl Image {
    pub fn suits(&self, instance: &InstanceType) -> bool {
        let needed = match (&*instance.gpus.manufacturer, &*instance.accelerators.manufacturer) {
            ("nvidia", _) => Hardware::Nvidia,
            (_, "aws") => Hardware::Neuron,
            _ => Hardware::Standard,
        };
        self.architecture == instance.architecture && self.hardware.is_none_or(|hardware| hardware == needed)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CapacityReservation {
    pub id: Text,
    pub instance_type: Text,
    pub zone: Text,
    /// The instances that are free, and those that are Tenon's.
    pub slots: u32,
}

/// What an instance was launched with. What is unknown is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchConfig {
    pub image: Option<Text>,
    pub subnet: Option<Text>,
    /// In order.
    pub security_groups: Vec<Text>,
    pub reservation: Option<Text>,
}

impl ResolvedNodeClass {
    pub fn can_launch(&self, instance: &InstanceType) -> bool {
        self.images.iter().any(|image| image.suits(instance))
    }

    pub fn has_zone(&self, zone: &str) -> bool {
        self.subnets.iter().any(|(_, known)| &**known == zone)
    }

    /// The part that a launch now would have otherwise. Finding nothing is a fault of the class, and no drift.
    pub fn outdated_part(&self, launch_config: &LaunchConfig) -> Option<&'static str> {
        fn lacks<'a>(had: Option<&Text>, mut found: impl ExactSizeIterator<Item = &'a Text>) -> bool {
            found.len() > 0 && had.is_some_and(|had| found.all(|id| id != had))
        }
        let groups = [&self.security_groups, &launch_config.security_groups];
        let is_reserved = |id: &Text| self.reservations.iter().any(|it| it.id == *id);
        let parts = [
            ("image", lacks(launch_config.image.as_ref(), self.images.iter().map(|image| &image.id))),
            ("subnet", lacks(launch_config.subnet.as_ref(), self.subnets.iter().map(|(id, _)| id))),
            ("security groups", groups.iter().all(|ids| !ids.is_empty()) && groups[0] != groups[1]),
            (
                "reservation",
                self.problem.is_none() && launch_config.reservation.as_ref().is_some_and(|id| !is_reserved(id)),
            ),
        ];
        parts.into_iter().find_map(|(part, is_outdated)| is_outdated.then_some(part))
    }
}
