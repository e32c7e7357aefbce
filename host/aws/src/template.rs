//! What a launch template holds. Each is named after its contents, and `launch_templates` creates it.

use aws_sdk_ec2::types::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tenon_crd::{AmiFamily, BlockDevice, Ebs, ReservationStatus, default_block_devices};
use tenon_model::{GIB, NodeClaim, NodeType, keys};

use crate::class::Family;
use crate::common::{digest, number};
use crate::fault::Fault;
use crate::interfaces::{interfaces, slots};
use crate::state::classes::Resolved;
use crate::tags;
use crate::user_data::{self, Identity};

pub(crate) struct Template {
    pub name: String,
    pub data: RequestLaunchTemplateData,
    pub tags: tags::Tags,
}

/// Which capacity reservations an instance may go into.
#[derive(Clone, Copy)]
pub(crate) enum Reserving<'a> {
    Only(&'a ReservationStatus),
    /// EC2's default.
    IfOpen,
    /// It would take a slot that plans count as free.
    Never,
}

impl Template {
    pub fn new(
        class: &Resolved,
        claim: &NodeClaim,
        node_type: &NodeType,
        reserving: Reserving<'_>,
    ) -> Result<Self, Fault> {
        let Resolved { spec, status, cluster, cluster_name, .. } = class;
        let needs = |resource: &str| claim.awaited_resources.iter().any(|it| &**it == resource);
        let identity = Identity::of(claim, &node_type.capacity);
        let user_data = user_data::render(class.family, spec, (cluster_name, cluster), &identity)?;
        let tags = tags::owned(cluster_name, &claim.request.class.name, &spec.tags);
        let profile =
            LaunchTemplateIamInstanceProfileSpecificationRequest::builder().set_name(status.instance_profile.clone());
        let nesting =
            spec.cpu_options.as_ref().and_then(|it| it.nested_virtualization.as_deref()).filter(|it| *it == "enabled");
        let cpu_options =
            nesting.map(|it| LaunchTemplateCpuOptionsRequest::builder().nested_virtualization(it.into()).build());
        let enclaves =
            needs(keys::NITRO_SANDBOX).then(|| LaunchTemplateEnclaveOptionsRequest::builder().enabled(true).build());
        let data = RequestLaunchTemplateData::builder()
            .iam_instance_profile(profile.build())
            .set_block_device_mappings(Some(devices(class).iter().map(mapping).collect()))
            .set_network_interfaces(Some(interfaces(class, &slots(class, &node_type.instance, needs(keys::EFA)))))
            .tag_specifications(interface_tags(&tags))
            .metadata_options(metadata_options(class))
            .monitoring(
                LaunchTemplatesMonitoringRequest::builder().enabled(spec.detailed_monitoring == Some(true)).build(),
            )
            .set_placement(placement(class, claim))
            .set_cpu_options(cpu_options)
            .set_enclave_options(enclaves)
            .set_capacity_reservation_specification(reservation_specification(reserving))
            .set_instance_market_options(market(reserving))
            .set_user_data(Some(BASE64_STANDARD.encode(&user_data)).filter(|text| !text.is_empty()))
            .build();
        // The SDK leaves secrets such as user data out of that text.
        let contents = json!([format!("{data:?}"), user_data, tags]);
        Ok(Self { name: format!("tenon-{}", digest(&contents, 32)), data, tags })
    }
}

/// The policy lets only a tagged interface be made.
fn interface_tags(tags: &tags::Tags) -> LaunchTemplateTagSpecificationRequest {
    let tags = tags::specification(ResourceType::NetworkInterface, tags);
    LaunchTemplateTagSpecificationRequest::builder().set_resource_type(tags.resource_type).set_tags(tags.tags).build()
}

fn placement(class: &Resolved, claim: &NodeClaim) -> Option<LaunchTemplatePlacementRequest> {
    let (labels, group) = (&claim.request.labels, class.status.placement_group.as_ref());
    let is_dedicated = labels.get(keys::TENANCY) == Some(keys::DEDICATED);
    let placement = LaunchTemplatePlacementRequest::builder()
        .set_tenancy(is_dedicated.then_some(Tenancy::Dedicated))
        .set_group_id(group.map(|it| it.id.clone()))
        .set_partition_number(labels.get(keys::PARTITION).and_then(|it| it.parse().ok()));
    (is_dedicated || group.is_some()).then(|| placement.build())
}

fn reservation_specification(
    reserving: Reserving<'_>,
) -> Option<LaunchTemplateCapacityReservationSpecificationRequest> {
    let specification = LaunchTemplateCapacityReservationSpecificationRequest::builder();
    let specification = match reserving {
        Reserving::IfOpen => return None,
        Reserving::Never => specification.capacity_reservation_preference(CapacityReservationPreference::None),
        Reserving::Only(it) => specification
            .capacity_reservation_preference(CapacityReservationPreference::CapacityReservationsOnly)
            .capacity_reservation_target(CapacityReservationTarget::builder().capacity_reservation_id(&it.id).build()),
    };
    Some(specification.build())
}

fn market(reserving: Reserving<'_>) -> Option<LaunchTemplateInstanceMarketOptionsRequest> {
    let Reserving::Only(reservation) = reserving else { return None };
    let kind = match (reservation.capacity_block, reservation.interruptible) {
        (true, _) => MarketType::CapacityBlock,
        (_, true) => MarketType::InterruptibleCapacityReservation,
        _ => return None,
    };
    Some(LaunchTemplateInstanceMarketOptionsRequest::builder().market_type(kind).build())
}

/// The class's, or its family's.
fn devices(class: &Resolved) -> Vec<BlockDevice> {
    let root = class.status.amis.iter().find_map(|image| image.root_device.as_deref());
    let mut devices = match class.family {
        _ if !class.spec.block_device_mappings.is_empty() => class.spec.block_device_mappings.clone(),
        Family::Al2023 => default_block_devices(AmiFamily::AL2023),
        Family::Bottlerocket => default_block_devices(AmiFamily::Bottlerocket),
        Family::Custom if class.is_on_outpost => vec![BlockDevice::encrypted(root.unwrap_or("/dev/xvda"), None)],
        Family::Custom => Vec::new(),
    };
    for ebs in devices.iter_mut().filter_map(|device| device.ebs.as_mut()) {
        ebs.volume_type.get_or_insert(Ebs::default_type(class.is_on_outpost));
    }
    devices
}

fn mapping(device: &BlockDevice) -> LaunchTemplateBlockDeviceMappingRequest {
    let volume = |ebs: &Ebs| {
        let gibibytes = ebs.volume_size.as_ref().map(|size| size.amount("").saturating_add(GIB - 1) / GIB);
        LaunchTemplateEbsBlockDeviceRequest::builder()
            .set_volume_size(gibibytes.map(|size| i32::try_from(size).unwrap_or(i32::MAX)))
            .set_volume_type(ebs.volume_type.as_deref().map(Into::into))
            .set_snapshot_id(ebs.snapshot_id.clone())
            .set_iops(number(ebs.iops))
            .set_throughput(number(ebs.throughput))
            .set_encrypted(ebs.encrypted)
            .set_kms_key_id(ebs.kms_key_id.clone())
            .delete_on_termination(ebs.delete_on_termination != Some(false))
            .set_volume_initialization_rate(number(ebs.volume_initialization_rate))
            .build()
    };
    let mapping = LaunchTemplateBlockDeviceMappingRequest::builder().set_device_name(device.device_name.clone());
    mapping.set_ebs(device.ebs.as_ref().map(volume)).build()
}

fn metadata_options(class: &Resolved) -> LaunchTemplateInstanceMetadataOptionsRequest {
    let stated = class.spec.metadata_options.clone().unwrap_or_default().or_defaults();
    LaunchTemplateInstanceMetadataOptionsRequest::builder()
        .set_http_endpoint(stated.http_endpoint.as_deref().map(Into::into))
        .set_http_protocol_ipv6(stated.http_protocol_ipv6.as_deref().map(Into::into))
        .set_http_put_response_hop_limit(number(stated.http_put_response_hop_limit))
        // An account may have this on by default, and EC2 then refuses tags with a slash.
        .instance_metadata_tags("disabled".into())
        .set_http_tokens(stated.http_tokens.as_deref().map(Into::into))
        .build()
}
