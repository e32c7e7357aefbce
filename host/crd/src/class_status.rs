//! A node class's status: what the cloud has for it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_model::{
    CapacityReservation, Hardware, Image, NodeClass, PlacementGroup, ReservationKind, ResolvedNodeClass, Site, Text,
    template_digest,
};

use crate::common::{Moment, StatusCondition};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeClassStatus {
    /// Ready, and one for each thing that it depends on.
    pub conditions: Vec<StatusCondition>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subnets: Vec<SubnetStatus>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub security_groups: Vec<SecurityGroupStatus>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub amis: Vec<ImageStatus>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub capacity_reservations: Vec<ReservationStatus>,
    /// Why each of the other reservations that the terms select cannot be used.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unusable_capacity_reservations: BTreeMap<String, String>,
    /// Those that have ended, and whose instances run on as on-demand ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ended_capacity_reservations: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placement_group: Option<PlacementGroupStatus>,
    /// The zones that a zonal shift has moved traffic away from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shifted_zones: Vec<String>,
    /// What nodes are told of the cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_profile: Option<String>,
    /// On an Outpost: how many instances of each type Tenon may run, counting those that it does.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub slots: BTreeMap<String, u32>,
    /// The Fargate profile that takes new pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fargate_profile: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct SubnetStatus {
    pub id: String,
    pub zone: String,
    #[serde(rename = "zoneID", default, skip_serializing_if = "Option::is_none")]
    pub zone_id: Option<String>,
    /// Whether it gives instances a public IPv4 address.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub public: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterStatus {
    pub endpoint: String,
    /// In base64.
    pub certificate_authority: String,
    #[serde(rename = "serviceCIDR")]
    pub service_cidr: String,
    /// For a cluster whose control plane is on an Outpost.
    #[serde(rename = "localID", skip_serializing_if = "Option::is_none")]
    pub local_id: Option<String>,
}

impl ClusterStatus {
    pub fn is_ipv6(&self) -> bool {
        self.service_cidr.contains(':')
    }

    pub fn authority_digest(&self) -> Text {
        format!("{:016x}", template_digest(&self.certificate_authority)).into()
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PlacementGroupStatus {
    pub id: String,
    pub arn: String,
    /// cluster, partition or spread.
    pub strategy: String,
    /// For a cluster group: the zone of its instances, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct SecurityGroupStatus {
    pub id: String,
    #[serde(default)]
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImageStatus {
    pub id: String,
    /// amd64 or arm64.
    pub architecture: String,
    /// For an alias's images: the hardware that it has drivers for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<ImageVariant>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root_device: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImageVariant {
    Standard,
    Nvidia,
    Neuron,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReservationStatus {
    pub id: String,
    pub instance_type: String,
    pub zone: String,
    /// The instances that are free, and those that are Tenon's.
    pub slots: u32,
    /// Those that are free.
    #[serde(default)]
    pub available: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub capacity_block: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interruptible: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dedicated: bool,
    /// When its nodes are drained, if EC2 ends their instances with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drain_at: Option<Moment>,
}

impl ReservationStatus {
    pub fn reservation(&self) -> CapacityReservation {
        CapacityReservation {
            id: self.id.as_str().into(),
            instance_type: self.instance_type.as_str().into(),
            zone: self.zone.as_str().into(),
            slots: self.slots,
            available: self.available,
            kind: match (self.capacity_block, self.interruptible) {
                (true, _) => ReservationKind::CapacityBlock,
                (_, true) => ReservationKind::Interruptible,
                _ => ReservationKind::Default,
            },
            is_dedicated: self.dedicated,
            drain_at: self.drain_at.as_ref().map(|at| at.0),
        }
    }
}

impl ImageStatus {
    pub fn image(&self) -> Image {
        let hardware = self.variant.map(|variant| match variant {
            ImageVariant::Standard => Hardware::Standard,
            ImageVariant::Nvidia => Hardware::Nvidia,
            ImageVariant::Neuron => Hardware::Neuron,
        });
        Image {
            id: self.id.as_str().into(),
            architecture: self.architecture.as_str().into(),
            hardware,
            created_at: self.created_at.map(|at| at.0),
        }
    }
}

impl NodeClassStatus {
    pub fn ready(&self) -> Option<&StatusCondition> {
        self.conditions.iter().find(|condition| condition.r#type == "Ready")
    }

    /// Adds what the cloud has resolved to a class whose spec is of this generation.
    pub(crate) fn complete(&self, class: &mut NodeClass, generation: i64) {
        let Some(ready) = self.ready() else { return };
        let text = |text: &String| Text::from(text.as_str());
        let problem = match ready.observed_generation.is_some_and(|seen| seen < generation) {
            true => Some("its new spec has not been looked up yet".into()),
            false => (ready.status != "True").then(|| text(&ready.message)),
        };
        let group = |it: &PlacementGroupStatus| PlacementGroup {
            id: text(&it.id),
            strategy: text(&it.strategy),
            zone: it.zone.as_ref().map(text),
        };
        if let Site::Outpost { zone, slots, .. } = &mut class.site {
            *zone = self.subnets.first().map(|subnet| text(&subnet.zone)).or(zone.take());
            if slots.is_empty() {
                slots.extend(self.slots.iter().map(|(name, count)| (text(name), *count)));
            }
        }
        class.resolved = Some(ResolvedNodeClass {
            problem,
            subnets: self.subnets.iter().map(|subnet| (text(&subnet.id), text(&subnet.zone))).collect(),
            has_public_subnet: self.subnets.iter().any(|subnet| subnet.public),
            security_groups: self.security_groups.iter().map(|group| text(&group.id)).collect(),
            images: self.amis.iter().map(ImageStatus::image).collect(),
            reservations: self.capacity_reservations.iter().map(ReservationStatus::reservation).collect(),
            ended_reservations: self.ended_capacity_reservations.iter().map(text).collect(),
            zone_ids: self.subnets.iter().filter_map(|it| Some((text(&it.zone), text(it.zone_id.as_ref()?)))).collect(),
            shifted_zones: self.shifted_zones.iter().map(text).collect(),
            placement_group: self.placement_group.as_ref().map(group),
            is_ipv6: self.cluster.as_ref().is_some_and(ClusterStatus::is_ipv6),
            authority: self.cluster.as_ref().map(ClusterStatus::authority_digest),
            profile: self.fargate_profile.as_ref().map(text),
        });
    }
}
