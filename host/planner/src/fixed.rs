//! Fixed-size pools: the nodes that one lacks, and those that it has too many.

use ahash::AHashMap;
use tenon_model::{Launch, Node, NodeName, Offering, Plan, PlanInput, Pool, PoolOfferings, Text, keys};

use crate::index::PlanIndex;
use crate::provision::Namer;

const MOST_ALTERNATIVES: usize = 14;

/// The nodes to remove, beside those that go anyway: the ones chosen before, and then the emptiest.
pub(crate) fn surplus<'a>(input: &'a PlanInput<'_>, pool: &Pool, goes: impl Fn(&Node) -> bool) -> Vec<&'a Node> {
    let Some(replicas) = pool.replicas else { return Vec::new() };
    let mut nodes = input.live_nodes(pool);
    nodes.retain(|node| !goes(node));
    let count = nodes.len().saturating_sub(replicas as usize);
    if count > 0 {
        let mut reschedulable = AHashMap::<&NodeName, usize>::new();
        let homes = input.bound.iter().filter(|pod| !pod.shape.is_node_owned()).filter_map(|it| it.node.as_ref());
        homes.for_each(|node| *reschedulable.entry(node).or_default() += 1);
        nodes.sort_by_key(|node| {
            let is_new = node.managed.as_ref().is_none_or(|it| it.drifted_since.is_none());
            let is_protected = keys::DO_NOT_DISRUPT.iter().any(|key| node.annotations.get(key).is_some());
            (is_protected, is_new, reschedulable.get(&node.name).copied(), &node.name)
        });
    }
    nodes.truncate(count);
    nodes
}

/// Adds the cheapest nodes that bring each pool up to its size, spread over its zones.
pub(crate) fn top_up(index: &mut PlanIndex<'_>, namer: &mut Namer<'_>, plan: &mut Plan) {
    for (pool_index, offered) in index.offerings.pool_offerings.clone().iter().enumerate() {
        let Some(replicas) = offered.pool.replicas else { continue };
        let nodes = index.input.live_nodes(&offered.pool);
        let planned = plan.launches.iter().filter(|launch| launch.node_pool == offered.pool.name);
        let zones = nodes.iter().map(|node| node.labels.text(keys::ZONE)).chain(planned.map(|it| it.zone.as_ref()));
        let mut zones: Vec<Option<Text>> = zones.map(Option::<&Text>::cloned).collect();
        let mut by_price: Vec<&Offering> = offered.offerings.iter().collect();
        by_price.sort_by(|a, b| a.price.total_cmp(&b.price));
        let labels = crate::index::plain_labels(offered);
        while zones.len() < replicas as usize {
            let crowd = |zone: &Text| zones.iter().filter(|it| it.as_ref() == Some(zone)).count();
            let crowds: Vec<usize> = offered.zones.iter().map(crowd).collect();
            let mut ranked = by_price.clone();
            ranked.sort_by_key(|offering| crowds[usize::from(offering.zone)]);
            let Some(chosen) = ranked.into_iter().find(|it| index.offerings.draw(pool_index, it)) else { break };
            zones.push(offered.zone(chosen).cloned());
            plan.launches.push(Launch {
                name: namer.next(&offered.pool.name),
                node_pool: offered.pool.name.clone(),
                launcher: offered.pool.class.launcher,
                instance_type: offered.node_type(chosen).instance.name.clone(),
                zone: offered.zone(chosen).cloned(),
                capacity_type: chosen.capacity_type.as_str().into(),
                price_per_hour: chosen.price,
                alternatives: alternatives(offered, chosen, &by_price),
                pods: Vec::new(),
                labels: labels.clone(),
            });
        }
    }
}

/// An Outpost's slots and capacity reservations are counted by type, so a launch into one has no alternatives.
fn alternatives(offered: &PoolOfferings, chosen: &Offering, by_price: &[&Offering]) -> Vec<Text> {
    let has_choice = offered.class.site == tenon_model::Site::Region && chosen.capacity_type.as_str() != keys::RESERVED;
    let is_like = |it: &&&Offering| {
        (it.zone, it.capacity_type) == (chosen.zone, chosen.capacity_type)
            && it.node_type != chosen.node_type
            && it.price <= chosen.price * 1.5
    };
    let like = by_price.iter().filter(|_| has_choice).filter(is_like).take(MOST_ALTERNATIVES);
    like.map(|it| offered.node_type(it).instance.name.clone()).collect()
}
