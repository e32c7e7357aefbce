//! Fixed-size pools: the nodes that one lacks, and those that it has too many.

use std::sync::Arc;

use ahash::AHashMap;
use tenon_model::{
    HostPort, Launch, Node, NodeName, Plan, PlanInput, Pod, Pool, PoolOfferings, Reason, Requirement,
    SchedulingConstraints, Selector, Shape, Shortfall, Text, Toleration, headroom_pods, keys,
};

use crate::index::{MaskId, PlanIndex};
use crate::provision::{Namer, Scope, preferred, provision, why_not_in_pool};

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
            (
                node.do_not_disrupt(Reason::Underutilized).is_some(),
                is_new,
                reschedulable.get(&node.name).copied(),
                &node.name,
            )
        });
    }
    nodes.truncate(count);
    nodes
}

/// A pool that lacks nodes. Each is planned as the node of one pod, so that policies, DaemonSets and `minValues` count.
pub(crate) struct TopUp {
    pool_index: usize,
    /// One that may go to any zone, and then one for each of the pool's zones.
    pub stand_ins: Vec<Pod>,
}

/// A zone in which the pool can launch.
struct Zone<'a> {
    name: &'a Text,
    /// The position of its stand-in in `PlanIndex::pods`.
    stand_in: u32,
    nodes: usize,
    price: f64,
}

pub(crate) fn top_ups(input: &PlanInput<'_>) -> Vec<TopUp> {
    let top_up = |(pool_index, offered): (usize, &Arc<PoolOfferings>)| {
        let zones = offered.zones.iter().map(|zone| Some(zone).filter(|zone| !zone.is_empty()));
        let stand_ins = [None].into_iter().chain(zones).flat_map(|zone| stand_in(&offered.pool, zone));
        let is_short = input.live_nodes(&offered.pool).len() < offered.pool.replicas? as usize;
        is_short.then(|| TopUp { pool_index, stand_ins: stand_ins.collect() })
    };
    input.pool_offerings.iter().enumerate().filter(|(_, it)| it.pool.replicas.is_some()).filter_map(top_up).collect()
}

/// It asks for next to nothing, and its host port keeps it alone on its node. No team's policy governs its namespace.
fn stand_in(pool: &Pool, zone: Option<&Text>) -> Vec<Pod> {
    let in_zone = zone.map(|zone| Requirement::equals(keys::ZONE, zone.clone()));
    let in_pool = Requirement::equals(keys::POOL, pool.name.to_text());
    let constraints = SchedulingConstraints {
        node_selector: Selector([in_pool].into_iter().chain(in_zone).collect()),
        tolerations: vec![Toleration { key: Text::default(), value: None, effect: None }],
        host_ports: vec![HostPort { address: None, protocol: Text::default(), port: 0 }],
        ..SchedulingConstraints::default()
    };
    let requests = [(keys::CPU, 1), (keys::MEMORY, 1), (keys::PODS, 1)].into_iter().collect();
    let shape =
        Shape { namespace: "kube-system".into(), requests, constraints: Arc::new(constraints), ..Shape::default() };
    headroom_pods(&format!("replicas:{}", pool.name), shape, 1)
}

impl TopUp {
    /// Adds the cheapest nodes that bring the pool up to its size, spread over its zones. Its stand-ins are in
    /// `index.pods` from `first` on.
    pub fn plan(&self, first: u32, index: &mut PlanIndex<'_>, namer: &mut Namer<'_>, plan: &mut Plan) {
        let offered = index.offerings.pool_offerings[self.pool_index].clone();
        let on_new_nodes = Scope { nodes: index.existing.rows.not(MaskId::ALL), ..Scope::PENDING };
        let mut zones: Vec<Zone<'_>> = Vec::new();
        for (name, stand_in) in offered.zones.iter().zip(first + 1..) {
            zones.extend(cheapest_price(index, stand_in).map(|price| Zone { name, stand_in, nodes: 0, price }));
        }
        loop {
            let occupied = zones_of_nodes(index.input, &offered.pool, plan);
            let missing = (offered.pool.replicas.unwrap_or(0) as usize).saturating_sub(occupied.len());
            if missing == 0 {
                return;
            }
            if zones.is_empty() {
                let reason = why_not_in_pool(index, index.group_of[first as usize], self.pool_index).into();
                let node_pool = offered.pool.name.clone();
                return plan.shortfalls.push(Shortfall { node_pool, nodes: missing as u32, reason });
            }
            for zone in &mut zones {
                zone.nodes = occupied.iter().filter(|name| **name == Some(zone.name)).count();
            }
            let outcome = provision(index, &deal(&mut zones, missing), on_new_nodes);
            zones.retain(|zone| !outcome.unplaced.contains(&zone.stand_in));
            let launches = outcome.launches.iter().map(|node| node.launch(index, namer));
            plan.launches.extend(launches.map(|launch| Launch { pods: Vec::new(), ..launch }));
        }
    }
}

fn cheapest_price(index: &mut PlanIndex<'_>, pod: u32) -> Option<f64> {
    let group = index.group_of[pod as usize];
    let preferred = preferred(index, group);
    let row = index.offerings.cheapest(preferred, &index.groups[group as usize].need)?;
    Some(index.offerings.columns.price(row))
}

/// For each node that the pool has or is about to launch.
fn zones_of_nodes<'a>(input: &'a PlanInput<'_>, pool: &Pool, plan: &'a Plan) -> Vec<Option<&'a Text>> {
    let planned = plan.launches.iter().filter(|launch| launch.node_pool == pool.name);
    let live = input.live_nodes(pool).into_iter().map(|node| node.labels.text(keys::ZONE));
    live.chain(planned.map(|launch| launch.zone.as_ref())).collect()
}

/// A stand-in for each of `count` nodes, each time of the zone with the fewest, and among those of the cheapest.
fn deal(zones: &mut [Zone<'_>], count: usize) -> Vec<u32> {
    let mut next = || {
        let zone = zones.iter_mut().min_by(|a, b| a.nodes.cmp(&b.nodes).then(a.price.total_cmp(&b.price)))?;
        zone.nodes += 1;
        Some(zone.stand_in)
    };
    (0..count).map_while(|_| next()).collect()
}
