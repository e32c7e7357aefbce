//! What a cluster costs before and after a plan, by pool and by team.

use std::collections::BTreeMap;

use ahash::AHashMap;
use serde::{Deserialize, Serialize};
use tenon_devices::{GpuUse, Inventory, Matcher};
use tenon_model::{
    DynamicResources, Launch, Node, NodeName, NodePoolName, Plan, PlanInput, PlanNodeName, Pod, PodId, Resources,
    Shape, Text, is_headroom, keys,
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
    /// On the pools' nodes that have started, before the plan.
    #[serde(default, rename = "idleGpus", skip_serializing_if = "Option::is_none")]
    pub idle_gpus: Option<IdleGpus>,
}

/// The GPUs that no pod requests or claims. A share of a card counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IdleGpus {
    pub count: i64,
    pub of: i64,
    /// Their share of their nodes' prices.
    pub cost_per_hour: f64,
}

impl std::fmt::Display for IdleGpus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} GPUs are idle, and cost ${:.2} an hour.", self.count, self.of, self.cost_per_hour)
    }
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
    accounts.idle_gpus = idle_gpus(input, &prices);
    let pods = || input.bound.iter().chain(&input.pending).copied();
    for (team, cost) in
        team_costs(&prices, input.devices, pods().filter_map(|pod| Some((pod.node.as_ref()?.as_str(), &*pod.shape))))
    {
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
    for (team, cost) in team_costs(&prices, input.devices, after) {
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

/// `None` if there are no GPUs.
fn idle_gpus(input: &PlanInput<'_>, prices: &AHashMap<&str, f64>) -> Option<IdleGpus> {
    let may_have_any = |node: &&Node| {
        node.allocatable.get(keys::NVIDIA_GPU) > 0 || input.devices.slices_on(&node.name).next().is_some()
    };
    let nodes = input.nodes.iter().filter(|node| node.managed.is_some() && !node.is_in_flight()).filter(may_have_any);
    let mut pods_on: BTreeMap<&NodeName, (&Node, Vec<&Pod>)> =
        nodes.map(|node| (&node.name, (node, Vec::new()))).collect();
    for &pod in &input.bound {
        pod.node.as_ref().and_then(|name| pods_on.get_mut(name)).into_iter().for_each(|(_, pods)| pods.push(pod));
    }
    let (matcher, mut all) = (Matcher::default(), IdleGpus::default());
    let inventory = Inventory::new(input.devices, &matcher);
    for (node, pods) in pods_on.into_values() {
        let GpuUse { idle, total } = inventory.gpu_use(node, pods.iter().map(|pod| (&pod.id, &*pod.shape)));
        let cost = prices.get(node.name.as_str()).unwrap_or(&0.0) * idle as f64 / total.max(1) as f64;
        all =
            IdleGpus { count: all.count + idle, of: all.of + total, cost_per_hour: dollars(all.cost_per_hour + cost) };
    }
    (all.of > 0).then_some(all)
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

/// The same, with the GPUs that it claims.
pub fn weight_with_claims(shape: &Shape, devices: &DynamicResources) -> f64 {
    cost_weight(shape) + devices.claimed_gpus(shape) as f64 / GPUS_PER_CPU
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
    devices: &DynamicResources,
    pods: impl Iterator<Item = (&'a str, &'a Shape)>,
) -> BTreeMap<&'a Text, f64> {
    let reschedulable: Vec<_> = pods
        .filter(|(_, shape)| !shape.is_node_owned())
        .map(|(node, it)| (node, it, weight_with_claims(it, devices)))
        .collect();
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
