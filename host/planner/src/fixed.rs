//! Fixed-size pools: the nodes that one lacks, and those that it has too many.

use ahash::AHashMap;
use tenon_model::{Launch, Node, NodeName, Offering, Plan, Pool, Snapshot, Supply, Text, keys};

use crate::provision::Namer;
use crate::world::World;

const MOST_ALTERNATIVES: usize = 14;

/// The nodes to shed, beside those that go anyway: the ones chosen before, and then the emptiest.
pub(crate) fn surplus<'a>(snapshot: &'a Snapshot<'_>, pool: &Pool, goes: impl Fn(&Node) -> bool) -> Vec<&'a Node> {
    let Some(replicas) = pool.replicas else { return Vec::new() };
    let mut nodes = snapshot.live_nodes(pool);
    nodes.retain(|node| !goes(node));
    let count = nodes.len().saturating_sub(replicas as usize);
    if count > 0 {
        let mut tenants = AHashMap::<&NodeName, usize>::new();
        let homes = snapshot.bound.iter().filter(|pod| !pod.shape.is_tied_to_node()).filter_map(|it| it.node.as_ref());
        homes.for_each(|node| *tenants.entry(node).or_default() += 1);
        nodes.sort_by_key(|node| {
            let is_new = node.membership.as_ref().is_none_or(|it| it.drifted_since.is_none());
            let is_protected = keys::DO_NOT_DISRUPT.iter().any(|key| node.annotations.get(key).is_some());
            (is_protected, is_new, tenants.get(&node.name).copied(), &node.name)
        });
    }
    nodes.truncate(count);
    nodes
}

/// Adds the cheapest nodes that bring each pool up to its size, spread over its zones.
pub(crate) fn top_up(world: &mut World<'_>, namer: &mut Namer<'_>, plan: &mut Plan) {
    for (index, supply) in world.market.supplies.clone().iter().enumerate() {
        let Some(replicas) = supply.pool.replicas else { continue };
        let nodes = world.snapshot.live_nodes(&supply.pool);
        let planned = plan.launches.iter().filter(|launch| launch.node_pool == supply.pool.name);
        let zones = nodes.iter().map(|node| node.labels.text(keys::ZONE)).chain(planned.map(|it| it.zone.as_ref()));
        let mut zones: Vec<Option<Text>> = zones.map(Option::<&Text>::cloned).collect();
        let mut offerings: Vec<&Offering> = supply.offerings.iter().collect();
        offerings.sort_by(|a, b| a.price.total_cmp(&b.price));
        let labels = crate::world::plain_labels(supply);
        while zones.len() < replicas as usize {
            let crowd = |zone: &Text| zones.iter().filter(|it| it.as_ref() == Some(zone)).count();
            let crowds: Vec<usize> = supply.zones.iter().map(crowd).collect();
            let mut ranked = offerings.clone();
            ranked.sort_by_key(|offering| crowds[usize::from(offering.zone)]);
            let Some(chosen) = ranked.into_iter().find(|it| world.market.draw(index, it)) else { break };
            zones.push(supply.zone(chosen).cloned());
            plan.launches.push(Launch {
                name: namer.next(&supply.pool.name),
                node_pool: supply.pool.name.clone(),
                launcher: supply.pool.class.launcher,
                instance_type: supply.machine(chosen).instance.name.clone(),
                zone: supply.zone(chosen).cloned(),
                capacity_type: chosen.capacity_type().into(),
                price_per_hour: chosen.price,
                alternatives: alternatives(supply, chosen, &offerings),
                pods: Vec::new(),
                labels: labels.clone(),
            });
        }
    }
}

/// Slots and reservations are counted by type, so only the open market has any.
fn alternatives(supply: &Supply, chosen: &Offering, by_price: &[&Offering]) -> Vec<Text> {
    let is_open = supply.class.site == tenon_model::Site::Region && chosen.capacity_type() != keys::RESERVED;
    let is_like = |it: &&&Offering| {
        (it.zone, it.purchase) == (chosen.zone, chosen.purchase)
            && it.machine != chosen.machine
            && it.price <= chosen.price * 1.5
    };
    let like = by_price.iter().filter(|_| is_open).filter(is_like).take(MOST_ALTERNATIVES);
    like.map(|it| supply.machine(it).instance.name.clone()).collect()
}
