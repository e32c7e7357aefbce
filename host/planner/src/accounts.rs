//! What a cluster costs before and after a plan, by pool and by team.

use std::collections::BTreeMap;

use ahash::AHashMap;
use serde::{Deserialize, Serialize};
use tenon_model::{
    Launch, NodeName, NodePoolName, Plan, PlanInput, PlanNodeName, Pod, PodId, Resources, Shape, Text, is_headroom,
    keys,
};

/// A node's price is shared among its pods by their requests. These amounts count as one CPU, as they
/// roughly do in EC2's prices.
const MEMORY_PER_CPU: f64 = (8_u64 << 30) as f64;
const GPUS_PER_CPU: f64 = 1.0 / 16.0;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Accounts {
    pub pools: BTreeMap<NodePoolName, PoolAccount>,
    /// By namespace. Nodes with no pods of their own belong to no team.
    pub teams: BTreeMap<Text, TeamAccount>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolAccount {
    pub nodes: u32,
    pub launches: u32,
    pub removals: u32,
    pub cost_before: f64,
    pub cost_after: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TeamAccount {
    pub pods: u32,
    pub moves: u32,
    pub cost_before: f64,
    pub cost_after: f64,
    /// What consolidation would save if the team's pods did not hold their nodes.
    pub savings_held: f64,
}

pub fn accounts(input: &PlanInput<'_>, plan: &Plan) -> Accounts {
    accounts_of(input, plan, |_| true)
}

/// The same, but headroom takes no share of a node's price.
pub fn accounts_without_headroom(input: &PlanInput<'_>, plan: &Plan) -> Accounts {
    accounts_of(input, plan, |pod| !is_headroom(pod))
}

fn accounts_of(input: &PlanInput<'_>, plan: &Plan, pays: fn(&PodId) -> bool) -> Accounts {
    let mut accounts = Accounts::default();
    let mut prices: AHashMap<&str, f64> = plan.prices.iter().map(|(node, price)| (node.as_str(), *price)).collect();
    let pods = || input.bound.iter().chain(&input.pending).copied();
    for (team, cost) in team_costs(&prices, pods().filter_map(|pod| Some((pod.node.as_ref()?.as_str(), &*pod.shape)))) {
        accounts.teams.entry(team.clone()).or_default().cost_before = cost;
    }

    let removed = plan.disruptions.iter().filter(|it| !it.staged).flat_map(|it| &it.nodes);
    let removed: AHashMap<&str, f64> = removed.filter_map(|node| prices.remove_entry(node.as_str())).collect();
    for node in &input.nodes {
        let Some(managed) = &node.managed else { continue };
        let pool = accounts.pools.entry(managed.pool.clone()).or_default();
        let (kept, saved) = (prices.get(node.name.as_str()).copied(), removed.get(node.name.as_str()).copied());
        pool.nodes += 1;
        pool.removals += u32::from(saved.is_some());
        pool.cost_before += kept.or(saved).unwrap_or_default();
        pool.cost_after += kept.unwrap_or_default();
    }
    let launches: Vec<&Launch> = plan.all_launches().collect();
    for launch in &launches {
        let pool = accounts.pools.entry(launch.node_pool.clone()).or_default();
        pool.launches += 1;
        pool.cost_after += launch.price_per_hour;
        prices.insert(launch.name.as_str(), launch.price_per_hour);
    }

    let moves = || plan.disruptions.iter().flat_map(|it| &it.moves);
    let launched = launches.iter().flat_map(|launch| launch.pods.iter().map(|pod| (pod, &launch.name)));
    let homes: AHashMap<&PodId, &PlanNodeName> =
        plan.placements.iter().chain(moves()).map(|it| (&it.pod, &it.node)).chain(launched).collect();
    let after = pods().filter(|pod| pays(&pod.id)).filter_map(|pod| {
        let planned = homes.get(&pod.id).map(|node| node.as_str());
        Some((planned.or(pod.node.as_ref().map(NodeName::as_str))?, &*pod.shape))
    });
    for (team, cost) in team_costs(&prices, after) {
        accounts.teams.entry(team.clone()).or_default().cost_after = cost;
    }
    let is_reschedulable = |pod: &&Pod| !pod.shape.is_node_owned();
    pods().filter(is_reschedulable).for_each(|pod| accounts.team_of(&pod.id).pods += 1);
    moves().for_each(|it| accounts.team_of(&it.pod).moves += 1);
    let held_by_teams = plan.held.iter().filter(|held| !held.by.is_tenons_own());
    for (pod, savings) in held_by_teams.filter_map(|held| held.pod.as_ref().zip(held.savings_per_hour)) {
        accounts.team_of(pod).savings_held += savings;
    }
    accounts
}

impl Accounts {
    fn team_of(&mut self, pod: &PodId) -> &mut TeamAccount {
        self.teams.entry(pod.namespace().into()).or_default()
    }
}

/// A pod's weight when its node's price is shared out, in CPUs.
pub fn cost_weight(shape: &Shape) -> f64 {
    weight_of(&shape.requests)
}

/// The resources in CPUs, with memory and GPUs as the CPUs that cost the same.
pub(crate) fn weight_of(resources: &Resources) -> f64 {
    let amount = |resource| resources.get(resource) as f64;
    let others = amount(keys::MEMORY) / MEMORY_PER_CPU + amount(keys::NVIDIA_GPU) / GPUS_PER_CPU;
    (amount(keys::CPU) / 1000.0 + others).max(0.001)
}

/// Shares each node's price among the namespaces of the pods on it, DaemonSets' aside.
fn team_costs<'a>(
    prices: &AHashMap<&str, f64>,
    pods: impl Iterator<Item = (&'a str, &'a Shape)>,
) -> BTreeMap<&'a Text, f64> {
    let reschedulable: Vec<_> =
        pods.filter(|(_, shape)| !shape.is_node_owned()).map(|(node, it)| (node, it, cost_weight(it))).collect();
    let mut totals = AHashMap::<&str, f64>::new();
    reschedulable.iter().for_each(|(node, _, weight)| *totals.entry(node).or_default() += weight);
    let mut costs = BTreeMap::new();
    for (node, shape, weight) in reschedulable {
        *costs.entry(&shape.namespace).or_default() += prices.get(node).unwrap_or(&0.0) * weight / totals[node];
    }
    costs
}

/// Rounds away the noise of summing prices.
pub(crate) fn dollars(amount: f64) -> f64 {
    (amount * 1e8).round() / 1e8 + 0.0
}
