//! Runs the controller on the cluster as it is, until no outdated node is left.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use tenon_control::{Scope, Step};
use tenon_model::{NodePoolName, Text, after};
use tenon_scenario::{Action, When};
use tenon_sim::{Link, Part, Setup, World};

/// The controller must have seen the nodes before their image changes. If the input has none, they must first start.
const LEAD: SignedDuration = SignedDuration::from_secs(10);
const LEAD_WITHOUT_NODES: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    pub pools: BTreeMap<NodePoolName, PoolForecast>,
    pub evictions: u64,
    /// In dollars, for old nodes and their replacements running side by side.
    pub overlap_cost: f64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolForecast {
    /// `None` if it has not ended when the simulation does.
    pub end: Option<Timestamp>,
    /// The teams whose pods are the last on its outdated nodes.
    pub last_teams: Vec<Text>,
    /// What last held one of those nodes.
    pub held_by: Option<String>,
    /// Why it stands still when the simulation ends.
    pub halt: Option<String>,
}

struct Watcher {
    /// Nothing can have drifted before then.
    begins_at: Timestamp,
    has_reviewed: bool,
    is_done: bool,
    pools: BTreeMap<NodePoolName, PoolForecast>,
    holds: BTreeMap<tenon_model::NodeName, String>,
}

impl Link for Watcher {
    fn stepped(&mut self, step: &Step, now: Timestamp) {
        if let Some(review) = step.decision.as_ref().filter(|it| it.scope == Scope::Review) {
            self.has_reviewed |= now >= self.begins_at;
            self.holds = review.plan.held.iter().map(|it| (it.node.clone(), it.by.to_string())).collect();
        }
    }

    fn watch(&mut self, world: &World) {
        let mut teams = BTreeMap::<&NodePoolName, Vec<Text>>::new();
        for instance in world.running.values().filter(|it| it.outdated_since.is_some()) {
            let forecast = self.pools.entry(instance.pool.clone()).or_default();
            forecast.held_by = self.holds.get(&instance.node.name).cloned().or(forecast.held_by.take());
            teams.entry(&instance.pool).or_default().extend(world.teams_on(&instance.node.name));
        }
        self.is_done = self.has_reviewed && teams.is_empty() && world.now >= after(self.begins_at, LEAD);
        for (pool, mut teams) in teams.into_iter().filter(|(_, teams)| !teams.is_empty()) {
            teams.sort();
            teams.dedup();
            self.pools.entry(pool.clone()).or_default().last_teams = teams;
        }
    }

    fn is_done(&self) -> bool {
        self.is_done
    }
}

/// `upgrades` get a new image at `now`. The load stays as it is, and no node fails.
pub fn forecast(mut setup: Setup<'_>, upgrades: &[NodePoolName], now: Timestamp, horizon: SignedDuration) -> Forecast {
    let (start, lead) = match setup.nodes.is_empty() {
        true => (after(now, -LEAD_WITHOUT_NODES), LEAD_WITHOUT_NODES),
        false => (now, LEAD),
    };
    let scenario = &mut setup.scenario;
    (scenario.start, scenario.duration, scenario.spot_lifetime) = (start, Some(lead + horizon), None);
    scenario.events = upgrades.iter().map(|pool| (When::After(lead), Action::Upgrade(pool.clone()))).collect();
    let begins_at = if upgrades.is_empty() { start } else { after(start, lead) };
    let mut watcher =
        Watcher { begins_at, has_reviewed: false, is_done: false, pools: BTreeMap::new(), holds: BTreeMap::new() };
    let (summary, _) = tenon_sim::run(&Setup { finds_ideal: true, ..setup }, &mut watcher);
    for rollout in &summary.rollouts {
        let forecast = watcher.pools.entry(rollout.pool.clone()).or_default();
        (forecast.end, forecast.halt) = (rollout.end, rollout.halt.clone());
    }
    let parts = summary.comparison.map(|it| it.above_ideal).unwrap_or_default();
    let overlap = [Part::Booting, Part::Overlap, Part::TeamsHours, Part::Pdbs];
    Forecast {
        pools: watcher.pools,
        evictions: summary.total.evictions,
        overlap_cost: overlap.iter().filter_map(|part| parts.get(part)).sum(),
    }
}
