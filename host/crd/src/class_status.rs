//! A node class's status: what the cloud has for it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_model::{CapacityReservation, Hardware, Image, NodeClass, ResolvedNodeClass, Site, Text};

use crate::common::StatusCondition;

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
}

impl ImageStatus {
    pub fn image(&self) -> Image {
        let hardware = self.variant.map(|variant| match variant {
            ImageVariant::Standard => Hardware::Standard,
            ImageVariant::Nvidia => Hardware::Nvidia,
            ImageVariant::Neuron => Hardware::Neuron,
        });
        Image { id: self.id.as_str().into(), architecture: self.architecture.as_str().into(), hardware }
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
        let reservation = |it: &ReservationStatus| CapacityReservation {
            id: text(&it.id),
            instance_type: text(&it.instance_type),
            zone: text(&it.zone),
            slots: it.slots,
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
            security_groups: self.security_groups.iter().map(|group| text(&group.id)).collect(),
            images: self.amis.iter().map(ImageStatus::image).collect(),
            reservations: self.capacity_reservations.iter().map(reservation).collect(),
            profile: self.fargate_profile.as_ref().map(text),
        });
    }
}
