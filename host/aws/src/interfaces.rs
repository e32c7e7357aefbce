//! The network interfaces of a launch template.

use aws_sdk_ec2::types::{
    ConnectionTrackingSpecificationRequest, LaunchTemplateInstanceNetworkInterfaceSpecificationRequest as Interface,
};
use tenon_model::InstanceType;

use crate::common::number;
use crate::state::classes::Resolved;

/// An interface's network card, its place on that, and its type.
pub(crate) type Slot = (u32, u32, &'static str);

const PLAIN: &str = "interface";
const EFA: &str = "efa";
const EFA_ONLY: &str = "efa-only";

/// The class's interfaces. If it lists none and pods need EFA, the instance gets all that it can have.
pub(crate) fn slots(class: &Resolved, instance: &InstanceType, needs_efa: bool) -> Vec<Slot> {
    let listed = class.spec.network_interfaces.iter();
    let listed = listed.map(|it| (it.place().0, it.place().1, if it.is_efa_only() { EFA_ONLY } else { PLAIN }));
    let count = class.sizing.efa_interfaces_of(instance);
    if listed.len() > 0 {
        listed.collect()
    } else if !needs_efa || count == 0 {
        vec![(0, 0, PLAIN)]
    } else {
        let first_efa = instance.first_efa_card();
        (0..first_efa + count).map(|card| (card, card.min(1), if card < first_efa { PLAIN } else { EFA })).collect()
    }
}

pub(crate) fn interfaces(Resolved { spec, status, cluster, .. }: &Resolved, slots: &[Slot]) -> Vec<Interface> {
    let tracking = spec.connection_tracking.as_ref().map(|it| {
        ConnectionTrackingSpecificationRequest::builder()
            .set_tcp_established_timeout(number(it.tcp_established_timeout))
            .set_udp_stream_timeout(number(it.udp_stream_timeout))
            .set_udp_timeout(number(it.udp_timeout))
            .build()
    });
    let prefixes = number(spec.ip_prefix_count).filter(|count| *count > 0);
    let interface = |&(card, device, kind): &Slot| {
        let interface = Interface::builder()
            .set_network_card_index(number(Some(card)))
            .set_device_index(number(Some(device)))
            .interface_type(kind)
            .set_groups(Some(status.security_groups.iter().map(|group| group.id.clone()).collect()));
        if kind == EFA_ONLY {
            return interface.build();
        }
        let is_primary = (card, device) == (0, 0);
        let interface = interface
            .set_associate_public_ip_address(spec.associate_public_ip_address.filter(|_| is_primary))
            .set_connection_tracking_specification(tracking.clone());
        let prefixes = prefixes.filter(|_| is_primary);
        match cluster.is_ipv6() {
            true => interface
                .ipv6_address_count(1)
                .set_primary_ipv6(is_primary.then_some(true))
                .set_ipv6_prefix_count(prefixes)
                .build(),
            false => interface.set_ipv4_prefix_count(prefixes).build(),
        }
    };
    slots.iter().map(interface).collect()
}
