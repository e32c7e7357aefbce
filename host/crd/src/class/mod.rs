//! The node classes: how each launcher sets up a node.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tenon_k8s::{FieldError, Quantity, StringMap};
use tenon_model::{FieldDigests, ImageFamily, NodeClass, Prerequisites, Site, Sizing, keys};

pub use self::gpu_sharing::GpuSharing;
pub use self::settings::*;
pub use self::side_costs::Rates;
use self::sizing::{millionths, sizing, with_interfaces};
use crate::{NetworkInterface, NodeClassStatus};

mod gpu_sharing;
mod settings;
mod side_costs;
mod sizing;

/// Defines a class with the fields of Karpenter's EC2NodeClass and its own. Serde cannot flatten a
/// struct and still refuse unknown fields.
macro_rules! instance_class {
    ($name:ident, $kind:tt, $short:tt, $doc:tt, { $($own:tt)* }) => {
        #[doc = $doc]
        #[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
        #[kube(group = "tenon.dev", version = "v1", kind = $kind, shortname = $short, category = "tenon", status = "NodeClassStatus", doc = $doc)]
        #[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
        #[kube(printcolumn(name = "Message", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].message"))]
        #[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            $($own)*
            /// Terms are alternatives; within a term, everything must match.
            #[serde(default)]
            pub subnet_selector_terms: Vec<SelectorTerm>,
            #[serde(default)]
            pub security_group_selector_terms: Vec<SelectorTerm>,
            #[serde(default)]
            pub ami_selector_terms: Vec<ImageTerm>,
            #[serde(default)]
            pub capacity_reservation_selector_terms: Vec<ReservationTerm>,
            /// Taken from an alias if absent.
            pub ami_family: Option<AmiFamily>,
            /// The nodes' IAM role. Give this or instanceProfile.
            pub role: Option<String>,
            pub instance_profile: Option<String>,
            pub user_data: Option<String>,
            #[serde(default)]
            pub tags: StringMap,
            #[serde(default)]
            pub kubelet: Kubelet,
            #[serde(default)]
            pub block_device_mappings: Vec<BlockDevice>,
            /// RAID0 makes local disks the pods' ephemeral storage.
            pub instance_store_policy: Option<InstanceStorePolicy>,
            pub metadata_options: Option<MetadataOptions>,
            pub placement_group_selector: Option<SelectorTerm>,
            #[serde(default)]
            pub network_interfaces: Vec<NetworkInterface>,
            pub connection_tracking: Option<ConnectionTracking>,
            #[serde(rename = "associatePublicIPAddress")]
            pub associate_public_ip_address: Option<bool>,
            pub ip_prefix_count: Option<u32>,
            pub detailed_monitoring: Option<bool>,
            pub context: Option<String>,
            pub cpu_options: Option<CpuOptions>,
            /// Lets several pods use one NVIDIA card, each by a request for nvidia.com/gpu.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub gpu_sharing: Option<GpuSharing>,
            /// Interfaces that give pods no addresses: one for custom networking, and one for pods' security groups.
            #[serde(rename = "reservedENIs")]
            pub reserved_enis: Option<u32>,
            /// The share of memory that plans expect a node to lack, until one reports its own. The default is 0.075.
            #[schemars(range(min = 0, max = 0.9))]
            pub vm_memory_overhead_percent: Option<f64>,
        }

        impl $name {
            pub fn sizing(&self) -> Result<Sizing, FieldError> {
                let family = image_family(self.ami_family, &self.ami_selector_terms);
                let sizing = sizing(family, &self.kubelet, &self.block_device_mappings, self.instance_store_policy.is_some())?;
                let memory_overhead = self.vm_memory_overhead_percent.map(millionths).transpose()?;
                let memory_overhead = memory_overhead.unwrap_or(sizing.memory_overhead);
                let has_public_address = self.associate_public_ip_address == Some(true);
                let gpu_sharing = self.gpu_sharing.clone().unwrap_or_default().read()?;
                let sizing = Sizing { memory_overhead, has_public_address, gpu_sharing, ..sizing };
                Ok(with_interfaces(sizing, &self.network_interfaces, self.reserved_enis.unwrap_or(0)))
            }

            pub fn prerequisites(&self) -> Prerequisites {
                let places = || self.network_interfaces.iter().map(NetworkInterface::place);
                let span = |highest: Option<u32>| highest.map_or(0, |index| index.saturating_add(1));
                let nesting = self.cpu_options.as_ref().and_then(|it| it.nested_virtualization.as_deref());
                Prerequisites {
                    is_al2023: self.ami_family.or_else(|| family_of_alias(&self.ami_selector_terms)) == Some(AmiFamily::AL2023),
                    has_address_prefixes: self.ip_prefix_count.is_some_and(|count| count > 0),
                    tracks_connections: self.connection_tracking.is_some(),
                    has_nested_virtualization: nesting == Some("enabled"),
                    network_cards: span(places().map(|(card, _)| card).max()),
                    first_card_interfaces: span(places().filter(|(card, _)| *card == 0).map(|(_, device)| device).max()),
                }
            }

            /// The digests of what its nodes are launched with, however the spec puts it.
            fn fields(&self, is_on_outpost: bool) -> FieldDigests {
                let family = self.ami_family.or_else(|| family_of_alias(&self.ami_selector_terms));
                let devices = |stated: &[BlockDevice]| comparable_devices(stated, family, is_on_outpost);
                let effective = Self {
                    ami_family: family,
                    user_data: self.user_data.clone().filter(|text| !text.is_empty()),
                    block_device_mappings: devices(&self.block_device_mappings),
                    metadata_options: Some(self.metadata_options.clone().unwrap_or_default().or_defaults()),
                    detailed_monitoring: self.detailed_monitoring.or(Some(false)),
                    reserved_enis: self.reserved_enis.filter(|count| *count > 0),
                    ..self.clone()
                };
                let defaults = json!({
                    "blockDeviceMappings": devices(&[]),
                    "metadataOptions": MetadataOptions::default().or_defaults(),
                    "detailedMonitoring": false,
                });
                crate::stamp::class_fields(json!(effective), &defaults)
            }
        }
    };
}

instance_class!(EC2NodeClassSpec, "EC2NodeClass", "tec2", "How nodes are set up on EC2.", {
    /// What volumes and public addresses cost. The defaults are the prices of us-east-1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rates: Option<Rates>,
});

instance_class!(OutpostNodeClassSpec, "OutpostNodeClass", "toutpost", "How nodes are set up on an Outpost.", {
    #[serde(rename = "outpostARN")]
    pub outpost_arn: String,
    /// The zone that the Outpost is anchored to. In a cluster, its subnets' zone is used.
    pub zone: Option<String>,
    /// How many instances of each type Tenon may run. Discovered if absent.
    #[serde(default)]
    pub slots: BTreeMap<String, u32>,
    /// What one more node costs. The default is 0, as the rack is prepaid.
    #[schemars(range(min = 0))]
    pub price_per_hour: Option<f64>,
});

/// Which pods may run on Fargate.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "tenon.dev",
    version = "v1",
    kind = "FargateNodeClass",
    shortname = "tfargate",
    category = "tenon",
    status = "NodeClassStatus"
)]
#[kube(doc = "Which pods may run on Fargate.")]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
#[kube(printcolumn(
    name = "Message",
    type_ = "string",
    json_path = ".status.conditions[?(@.type==\"Ready\")].message"
))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct FargateNodeClassSpec {
    #[serde(rename = "podExecutionRoleARN")]
    pub pod_execution_role_arn: String,
    #[serde(default)]
    pub subnet_selector_terms: Vec<SelectorTerm>,
    /// Names, which may use * and ?.
    pub namespaces: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum AmiFamily {
    AL2,
    AL2023,
    Bottlerocket,
    Windows2019,
    Windows2022,
    Windows2025,
    Custom,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum InstanceStorePolicy {
    RAID0,
}

impl EC2NodeClassSpec {
    pub(crate) fn read(&self) -> Result<NodeClass, FieldError> {
        let family = self.ami_family.or_else(|| family_of_alias(&self.ami_selector_terms));
        let devices = comparable_devices(&self.block_device_mappings, family, false);
        Ok(NodeClass {
            side_costs: self
                .rates
                .clone()
                .unwrap_or_default()
                .side_costs(&devices, self.associate_public_ip_address)?,
            sizing: self.sizing()?,
            prerequisites: self.prerequisites(),
            site: Site::Region,
            fields: self.fields(false),
            ..NodeClass::default()
        })
    }
}

impl OutpostNodeClassSpec {
    pub(crate) fn read(&self) -> Result<NodeClass, FieldError> {
        let id = self.outpost_arn.rsplit_once(":outpost/").map(|(_, id)| id);
        let id = id.ok_or_else(|| {
            FieldError::new(
                "spec.outpostARN",
                "this is no Outpost's ARN; write arn:aws:outposts:REGION:ACCOUNT:outpost/op-ID",
            )
        })?;
        let price_per_hour = self.price_per_hour.unwrap_or(0.0);
        if !(0.0..1e6).contains(&price_per_hour) {
            return Err(FieldError::new("spec.pricePerHour", "it is out of range; write dollars, 0 or more"));
        }
        let slots = self.slots.iter().map(|(name, &count)| (name.as_str().into(), count)).collect();
        let arn_parts = self.outpost_arn.split(':').collect::<Vec<_>>();
        let of_arn = [("partition", 1), ("region", 3), ("account-id", 4)].into_iter().filter_map(|(name, index)| {
            Some((format!("topology.{}/{name}", keys::EBS_DRIVER), *arn_parts.get(index)?))
        });
        let volume_labels = of_arn.chain([(keys::EBS_OUTPOST.into(), id)]).collect();
        Ok(NodeClass {
            sizing: self.sizing()?,
            prerequisites: self.prerequisites(),
            site: Site::Outpost {
                id: id.into(),
                volume_labels,
                zone: self.zone.as_deref().map(Into::into),
                slots,
                price_per_hour,
            },
            fields: self.fields(true),
            ..NodeClass::default()
        })
    }
}

impl FargateNodeClassSpec {
    pub(crate) fn read(&self) -> NodeClass {
        NodeClass {
            site: Site::Fargate { namespaces: self.namespaces.iter().map(|name| name.as_str().into()).collect() },
            ..NodeClass::default()
        }
    }
}

impl MetadataOptions {
    /// With every setting present.
    #[must_use]
    pub fn or_defaults(self) -> Self {
        Self {
            http_endpoint: self.http_endpoint.or(Some("enabled".into())),
            http_protocol_ipv6: self.http_protocol_ipv6.or(Some("disabled".into())),
            http_put_response_hop_limit: self.http_put_response_hop_limit.or(Some(1)),
            http_tokens: self.http_tokens.or(Some("required".into())),
        }
    }
}

impl BlockDevice {
    pub fn encrypted(name: &str, size: Option<&str>) -> Self {
        let ebs = Ebs { volume_size: size.map(|it| Quantity(it.into())), encrypted: Some(true), ..Ebs::default() };
        Self { device_name: Some(name.into()), ebs: Some(ebs), root_volume: None }
    }
}

impl Ebs {
    /// First-generation racks have only gp2.
    pub fn default_type(is_on_outpost: bool) -> String {
        if is_on_outpost { "gp2" } else { "gp3" }.into()
    }
}

/// Those of a class that lists none.
pub fn default_block_devices(family: AmiFamily) -> Vec<BlockDevice> {
    let disks: &[(&str, &str)] = match family {
        AmiFamily::AL2023 => &[("/dev/xvda", "20Gi")],
        AmiFamily::Bottlerocket => &[("/dev/xvda", "4Gi"), ("/dev/xvdb", "20Gi")],
        _ => &[],
    };
    disks.iter().map(|(name, size)| BlockDevice::encrypted(name, Some(size))).collect()
}

/// Equal for lists that give an instance the same disks.
fn comparable_devices(stated: &[BlockDevice], family: Option<AmiFamily>, is_on_outpost: bool) -> Vec<BlockDevice> {
    let mut devices = match stated {
        [] => family.map(default_block_devices).unwrap_or_default(),
        _ => stated.to_vec(),
    };
    devices.sort_by(|a, b| a.device_name.cmp(&b.device_name));
    for device in &mut devices {
        device.root_volume.get_or_insert(false);
        let Some(ebs) = &mut device.ebs else { continue };
        ebs.volume_type.get_or_insert_with(|| Ebs::default_type(is_on_outpost));
        ebs.delete_on_termination.get_or_insert(true);
        ebs.volume_size = ebs.volume_size.as_ref().map(|size| Quantity(size.amount("").to_string()));
    }
    devices
}

fn family_of_alias(terms: &[ImageTerm]) -> Option<AmiFamily> {
    let alias = terms.iter().find_map(|term| term.alias.as_deref())?;
    Some(match alias.split('@').next()? {
        "al2" => AmiFamily::AL2,
        "al2023" => AmiFamily::AL2023,
        "bottlerocket" => AmiFamily::Bottlerocket,
        "windows2019" => AmiFamily::Windows2019,
        "windows2022" => AmiFamily::Windows2022,
        "windows2025" => AmiFamily::Windows2025,
        _ => return None,
    })
}

fn image_family(stated: Option<AmiFamily>, terms: &[ImageTerm]) -> ImageFamily {
    match stated.or_else(|| family_of_alias(terms)) {
        Some(AmiFamily::Bottlerocket) => ImageFamily::Bottlerocket,
        Some(AmiFamily::Windows2019 | AmiFamily::Windows2022 | AmiFamily::Windows2025) => ImageFamily::Windows,
        Some(AmiFamily::Custom) => ImageFamily::Custom,
        None | Some(AmiFamily::AL2 | AmiFamily::AL2023) => ImageFamily::AmazonLinux,
    }
}

impl Kubelet {
    pub fn check(&self) -> Result<(), FieldError> {
        sizing(Sizing::default().image_family, self, &[], false).map(drop)
    }
}
