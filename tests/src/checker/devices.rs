//! kube-scheduler's filter for claims on devices.
//!
//! It uses Tenon's allocator, which `tests/scheduler` holds against the real one, and none of the planner's counting.

use jiff::Timestamp;
use tenon_devices::{Expectations, Inventory, Matcher, Stock};
use tenon_model::{ClaimSpec, Claimed, PlanInput, PodId, Shape};

use super::matching::any_selects_node;
use super::{Host, Verdict, require};

/// Whether a DeviceClass stands for the resource, and no device plugin of the node offers it.
pub(super) fn is_met_by_devices(resource: &str, host: &Host<'_>, plan_input: &PlanInput<'_>) -> bool {
    let mut classes = plan_input.devices.classes.values();
    resource.starts_with(tenon_model::keys::DEVICE_CLASS_PREFIX)
        || (host.allocatable.get(resource) == 0 && classes.any(|it| it.extended_resource.as_deref() == Some(resource)))
}

pub(super) fn claims(shape: &Shape, host: &Host<'_>, plan_input: &PlanInput<'_>) -> Verdict {
    let is_extended = |name: &str| is_met_by_devices(name, host, plan_input);
    if !shape.has_claims() && !shape.requests.iter().any(|(name, _)| is_extended(name)) {
        return Ok(());
    }
    let (resources, matcher, nameless) = (plan_input.devices, Matcher::default(), PodId::default());
    let inventory = Inventory::new(resources, &matcher);
    let mut stock = inventory.published(&host.name.as_str().into());
    if let Some((offered, node_type)) = host.expected.as_ref().filter(|_| stock.devices.is_empty()) {
        let expected = Expectations::new(plan_input, Timestamp::UNIX_EPOCH).devices_of(offered, node_type);
        expected.into_iter().for_each(|device| stock.push(device, true));
    }
    let guests =
        host.guests.iter().map(|it| (it.pod.filter(|pod| is_on(pod, host)).map_or(&nameless, |pod| &pod.id), it.shape));
    inventory.take_for(guests, &mut stock);

    for (name, request) in shape.requests.iter().filter(|(name, _)| is_extended(name)) {
        let used: i64 = host.guests.iter().map(|guest| guest.shape.requests.get(name)).sum();
        let is_plain = !name.starts_with(tenon_model::keys::DEVICE_CLASS_PREFIX);
        require!(!is_plain || request + used <= free(name, &stock, &inventory), Devices, "too few devices are {name}");
    }
    let of_guests: Vec<_> =
        host.guests.iter().flat_map(|it| resources.claims_of(it.shape).unwrap_or_default()).collect();
    let mut own = resources.claims_of(shape).unwrap_or_default();
    own.retain(|claim| claim.shared_as.is_none() || of_guests.iter().all(|it| it.shared_as != claim.shared_as));
    let allocation = |claim: &Claimed<'_>| resources.claims[claim.shared_as?].allocation.as_ref();
    let is_in_reach = |nodes| any_selects_node(nodes, host);
    require!(
        own.iter().filter_map(allocation).flat_map(|it| &it.nodes).all(is_in_reach),
        Devices,
        "its claim is elsewhere"
    );
    own.retain(|claim| allocation(claim).is_none());
    let specs: Vec<&ClaimSpec> = own.iter().map(|it| &*it.spec).collect();
    let grant = inventory.allocator.allocate(&specs, &stock);
    require!(matches!(grant, Ok(Some(_))), Devices, "its claims cannot be met: {:?}", grant.err());
    Ok(())
}

fn is_on(pod: &tenon_model::Pod, host: &Host<'_>) -> bool {
    pod.node.as_ref().is_some_and(|node| node.as_str() == host.name.as_str())
}

fn free(resource: &str, stock: &Stock, inventory: &Inventory<'_>) -> i64 {
    stock.free().filter(|&at| *inventory.resource_of(&stock.devices[at]) == *resource).count() as i64
}
