//! Today's cost by team.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use tenon_model::{NodeName, PlanInput, Pod, Shape, Text};
use tenon_planner::{cost_weight, weight_with_claims};

/// No namespace can have this name.
const NOBODY: &str = "(empty nodes)";

/// In dollars an hour, at the nodes' prices.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Team {
    pub name: Text,
    pub pods: u32,
    pub cost_per_hour: f64,
    /// The part of that which is for room that no pod requests.
    pub idle_per_hour: f64,
    pub evictions: u64,
}

/// Each node's price is shared among its pods by their requests, DaemonSets' aside. The dearest team comes first.
pub fn by_team(input: &PlanInput<'_>, prices: &[(NodeName, f64)]) -> Vec<Team> {
    let devices = input.devices;
    let mut on_node = HashMap::<&NodeName, Vec<&Pod>>::new();
    for &pod in input.bound.iter().filter(|pod| !pod.terminating) {
        pod.node.iter().for_each(|node| on_node.entry(node).or_default().push(pod));
    }
    let (prices, mut teams) = (HashMap::<_, _>::from_iter(prices.iter().cloned()), BTreeMap::<Text, Team>::new());
    for node in input.nodes.iter().filter(|node| node.managed.is_some()) {
        let (price, pods) =
            (prices.get(&node.name).copied().unwrap_or_default(), on_node.remove(&node.name).unwrap_or_default());
        let weight = |pods: &[&Pod]| pods.iter().map(|pod| weight_with_claims(&pod.shape, devices)).sum::<f64>();
        let idle = (1.0
            - weight(&pods) / cost_weight(&Shape { requests: node.allocatable.clone(), ..Shape::default() }))
        .max(0.0);
        let payers = Vec::from_iter(pods.iter().copied().filter(|pod| !pod.shape.is_node_owned()));
        let mut charge = |name: Text, share: f64, pods: u32| {
            let team = teams.entry(name.clone()).or_insert(Team { name, ..Team::default() });
            team.pods += pods;
            team.cost_per_hour += price * share;
            team.idle_per_hour += price * share * idle;
        };
        let total = weight(&payers);
        payers
            .iter()
            .for_each(|pod| charge(pod.shape.namespace.clone(), weight_with_claims(&pod.shape, devices) / total, 1));
        if payers.is_empty() {
            charge(NOBODY.into(), 1.0, 0);
        }
    }
    let mut teams = Vec::from_iter(teams.into_values());
    teams.sort_by(|a, b| b.cost_per_hour.total_cmp(&a.cost_per_hour));
    teams
}

pub fn csv(teams: &[Team]) -> Vec<u8> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    let header = ["team", "pods", "usd_per_hour", "idle_usd_per_hour", "evictions"].map(String::from);
    let rows = teams.iter().map(|it| {
        // A spreadsheet would take it for a formula.
        let guard = if it.name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        let [cost, idle] = [it.cost_per_hour, it.idle_per_hour].map(|dollars| format!("{dollars:.4}"));
        [format!("{guard}{}", it.name), it.pods.to_string(), cost, idle, it.evictions.to_string()]
    });
    [header].into_iter().chain(rows).for_each(|row| sheet.write_record(row).expect("memory can be written to"));
    sheet.into_inner().expect("memory can be written to")
}
