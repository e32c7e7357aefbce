//! What the cloud has for a node class, as the class's status records it.

use jiff::Timestamp;

use crate::{InstanceType, Text, keys};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResolvedNodeClass {
    /// Why the class cannot launch now. The rest then still says what its nodes should have.
    pub problem: Option<Text>,
    /// IDs, each with its zone.
    pub subnets: Vec<(Text, Text)>,
    /// Whether one of them gives its instances public addresses.
    pub has_public_subnet: bool,
    /// IDs, in order.
    pub security_groups: Vec<Text>,
    pub images: Vec<Image>,
    /// Zones, each with its ID.
    pub zone_ids: Vec<(Text, Text)>,
    /// The zones that a zonal shift has moved traffic away from.
    pub shifted_zones: Vec<Text>,
    pub reservations: Vec<CapacityReservation>,
    /// The reservations that have ended, and whose instances run on as on-demand ones.
    pub ended_reservations: Vec<Text>,
    pub placement_group: Option<PlacementGroup>,
    pub is_ipv6: bool,
    /// A digest of the cluster's certificate authority.
    pub authority: Option<Text>,
    /// The Fargate profile that takes the class's pods.
    pub profile: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub id: Text,
    pub architecture: Text,
    /// `None` for an image that the user chose, which is taken to suit any hardware.
    pub hardware: Option<Hardware>,
    pub created_at: Option<Timestamp>,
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
    /// Those that are free.
    pub available: u32,
    pub kind: ReservationKind,
    pub is_dedicated: bool,
    /// When its nodes must be drained, if EC2 ends their instances with it.
    pub drain_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReservationKind {
    Default,
    Interruptible,
    CapacityBlock,
}

impl CapacityReservation {
    /// The value of one of the [`keys::RESERVATION_LABELS`] on its nodes.
    pub fn label(&self, key: &str) -> Option<&str> {
        Some(match (key, self.kind) {
            (keys::RESERVATION_ID, _) => &self.id,
            (keys::RESERVATION_TYPE, ReservationKind::CapacityBlock) => "capacity-block",
            (keys::RESERVATION_TYPE, _) => "default",
            (keys::RESERVATION_INTERRUPTIBLE, ReservationKind::Interruptible) => "true",
            (keys::RESERVATION_INTERRUPTIBLE, _) => "false",
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlacementGroup {
    pub id: Text,
    pub strategy: Text,
    /// For a cluster group: the zone of its instances, if it has any.
    pub zone: Option<Text>,
}

impl PlacementGroup {
    pub const CLUSTER: &str = "cluster";
    pub const SPREAD: &str = "spread";
    /// In each zone of a spread group.
    pub const MOST_SPREAD_INSTANCES: i64 = 7;
}

/// What an instance was launched with. What is unknown is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchConfig {
    pub image: Option<Text>,
    pub subnet: Option<Text>,
    /// In order.
    pub security_groups: Vec<Text>,
    pub reservation: Option<Text>,
    /// A digest of the certificate authority that its kubelet trusts.
    pub authority: Option<Text>,
}

impl ResolvedNodeClass {
    pub fn can_launch(&self, instance: &InstanceType) -> bool {
        self.images.iter().any(|image| image.suits(instance))
    }

    pub fn has_zone(&self, zone: &str) -> bool {
        self.subnets.iter().any(|(_, known)| &**known == zone) && !self.is_shifted(zone)
    }

    pub fn is_shifted(&self, zone: &str) -> bool {
        self.shifted_zones.iter().any(|shifted| &**shifted == zone)
    }

    pub fn zone_id(&self, zone: &str) -> Option<&str> {
        self.zone_ids.iter().find(|(known, _)| &**known == zone).map(|(_, id)| &**id)
    }

    /// The part that a launch now would have otherwise. Finding nothing is a fault of the class, and no drift.
    pub fn outdated_part(&self, launch_config: &LaunchConfig) -> Option<&'static str> {
        fn lacks<'a>(had: Option<&Text>, mut found: impl ExactSizeIterator<Item = &'a Text>) -> bool {
            found.len() > 0 && had.is_some_and(|had| found.all(|id| id != had))
        }
        let groups = [&self.security_groups, &launch_config.security_groups];
        let is_reserved =
            |id: &Text| self.reservations.iter().any(|it| it.id == *id) || self.ended_reservations.contains(id);
        let parts = [
            ("image", lacks(launch_config.image.as_ref(), self.images.iter().map(|image| &image.id))),
            ("security groups", groups.iter().all(|ids| !ids.is_empty()) && groups[0] != groups[1]),
            ("subnet", lacks(launch_config.subnet.as_ref(), self.subnets.iter().map(|(id, _)| id))),
            ("certificate authority", lacks(launch_config.authority.as_ref(), self.authority.iter())),
            (
                "reservation",
                self.problem.is_none() && launch_config.reservation.as_ref().is_some_and(|id| !is_reserved(id)),
            ),
        ];
        parts.into_iter().find_map(|(part, is_outdated)| is_outdated.then_some(part))
    }
}
