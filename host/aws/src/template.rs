//! What a launch template holds. Each is named after its contents, and `launch_templates` creates it.

use aws_sdk_ec2::types::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tenon_crd::{AmiFamily, BlockDevice, Ebs, default_block_devices};
use tenon_model::{GIB, NodeClaim};

use crate::class::Family;
use crate::common::digest;
use crate::fault::Fault;
use crate::state::classes::Resolved;
use crate::tags;
use crate::user_data::{self, Identity};

pub(crate) struct Template {
    pub name: String,
    pub data: RequestLaunchTemplateData,
    pub tags: tags::Tags,
}

impl Template {
    pub fn new(class: &Resolved, claim: &NodeClaim, reservation: Option<&str>) -> Result<Self, Fault> {
        let Resolved { spec, status, cluster, .. } = class;
        let user_data = user_data::render(class.family, spec, cluster, &Identity::of(claim))?;
        let (devices, tags) = (devices(class), tags::owned(&cluster.name, &claim.request.class.name, &spec.tags));
        let contents =
            json!([spec, status.security_groups, status.instance_profile, devices, reservation, user_data, tags]);
        let target = |id| CapacityReservationTarget::builder().capacity_reservation_id(id).build();
        let reserving = |id| {
            LaunchTemplateCapacityReservationSpecificationRequest::builder()
                .capacity_reservation_target(target(id))
                .build()
        };
        let profile =
            LaunchTemplateIamInstanceProfileSpecificationRequest::builder().set_name(status.instance_profile.clone());
        let data = RequestLaunchTemplateData::builder()
            .iam_instance_profile(profile.build())
            .set_block_device_mappings(Some(devices.iter().map(mapping).collect()))
            .network_interfaces(interface(class))
            .metadata_options(metadata_options(class))
            .monitoring(
                LaunchTemplatesMonitoringRequest::builder().enabled(spec.detailed_monitoring == Some(true)).build(),
            )
            .set_capacity_reservation_specification(reservation.map(reserving))
            .set_user_data(Some(BASE64_STANDARD.encode(&user_data)).filter(|text| !text.is_empty()));
        Ok(Self { name: format!("tenon-{}", digest(&contents, 32)), data: data.build(), tags })
    }
}

fn number(value: Option<u32>) -> Option<i32> {
    value.map(|value| i32::try_from(value).unwrap_or(i32::MAX))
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

fn interface(
    Resolved { spec, status, cluster, .. }: &Resolved,
) -> LaunchTemplateInstanceNetworkInterfaceSpecificationRequest {
    let tracking = spec.connection_tracking.as_ref().map(|it| {
        ConnectionTrackingSpecificationRequest::builder()
            .set_tcp_established_timeout(number(it.tcp_established_timeout))
            .set_udp_stream_timeout(number(it.udp_stream_timeout))
            .set_udp_timeout(number(it.udp_timeout))
            .build()
    });
    let prefixes = number(spec.ip_prefix_count).filter(|count| *count > 0);
    let interface = LaunchTemplateInstanceNetworkInterfaceSpecificationRequest::builder()
        .device_index(0)
        .set_groups(Some(status.security_groups.iter().map(|group| group.id.clone()).collect()))
        .set_associate_public_ip_address(spec.associate_public_ip_address)
        .set_connection_tracking_specification(tracking);
    match cluster.is_ipv6 {
        true => interface.ipv6_address_count(1).primary_ipv6(true).set_ipv6_prefix_count(prefixes).build(),
        false => interface.set_ipv4_prefix_count(prefixes).build(),
    }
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
