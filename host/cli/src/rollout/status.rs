//! `tenon rollout status`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tenon_crd::NodePoolStatus;
use tenon_model::{ClusterResources, NodePoolName, Pause, abridged, after, did_you_mean};
use tenon_operator::pool_statuses;

use super::forecast::{Forecast, PoolForecast, forecast};
use crate::failure::Failure;
use crate::output::{self, Format, printable};
use crate::plan::SceneArgs;
use crate::simulate::setup;
use crate::simulate::words::{dollars, span};
use crate::waiting::{interval, on_cluster};

#[derive(clap::Args)]
pub struct Args {
    /// [default: all]
    pool: Option<String>,
    /// Forecast as if these pools' classes got a new image now
    #[arg(long, value_name = "POOL", num_args = 1..)]
    upgrade: Vec<String>,
    /// How far to look ahead
    #[arg(long = "for", value_name = "DURATION", value_parser = interval, default_value = "720h")]
    horizon: Duration,
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
    #[command(flatten)]
    scene: SceneArgs,
}

type Statuses = BTreeMap<String, NodePoolStatus>;

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut statuses = if args.scene.is_live() { on_cluster(pool_statuses())? } else { Statuses::new() };
    let mut input = args.scene.read()?;
    let (policies, now) = (args.scene.all_policies(&input)?, args.scene.now_for(&input));
    let mut cluster = input.cluster_to_simulate()?;
    let pools = || cluster.resources.pools.keys().map(NodePoolName::as_str);
    if let Some(name) = args.pool.iter().chain(&args.upgrade).find(|name| pools().all(|it| it != *name)) {
        return Err(unknown_pool(name, pools()));
    }
    let mut workloads = input.workloads(&cluster)?;
    let (scenario, _) = input.scenario(&cluster, &mut workloads)?;
    input.warnings.iter().for_each(|it| output::note("warning", it));
    if args.upgrade.is_empty() {
        await_canaries(&mut cluster.resources, &statuses, !args.scene.paths.is_empty(), now);
    }
    let horizon = SignedDuration::try_from(args.horizon).map_err(|error| Failure::Input(error.to_string()))?;
    let upgrades: Vec<NodePoolName> = args.upgrade.iter().map(|name| name.as_str().into()).collect();
    let setup = setup(cluster, workloads, scenario, &policies, &args.scene.planning);
    let mut forecast = forecast(setup, &upgrades, now, horizon);

    let is_asked = |name: &str| args.pool.as_ref().is_none_or(|pool| pool == name);
    forecast.pools.retain(|name, _| is_asked(name.as_str()));
    statuses.retain(|name, it| is_asked(name) && (it.rollout.phase.is_some() || it.rollout.remaining > 0));
    if args.output == Format::Json {
        let rollouts = BTreeMap::from_iter(statuses.iter().map(|(name, it)| (name, &it.rollout)));
        return output::print(&format!("{:#}\n", json!({ "at": now, "rollouts": rollouts, "forecast": forecast })));
    }
    output::print(&lines(&statuses, &forecast, now, horizon).iter().map(|it| printable(it) + "\n").collect::<String>())
}

/// A simulation that starts with outdated nodes knows no last good image, and so has no canary. A pause stands for it.
fn await_canaries(resources: &mut ClusterResources, statuses: &Statuses, may_be_changed: bool, now: Timestamp) {
    let soak_ends = resources.pools.values().filter(|it| it.disruption.canary.nodes > 0).filter_map(|pool| {
        let rollout = statuses.get(pool.name.as_str()).map(|it| &it.rollout);
        let whole_soak = after(now, pool.disruption.canary.soak);
        match rollout.and_then(|it| it.phase.as_deref()) {
            Some("Rolling") => None,
            Some(_) => Some(rollout?.soak_until.map_or(whole_soak, |it| it.0)),
            None => may_be_changed.then_some(whole_soak),
        }
    });
    if let Some(until) = soak_ends.max() {
        resources.controls.pauses.insert("(the canary)".into(), Pause { until: Some(until) });
    }
}

fn lines(statuses: &Statuses, forecast: &Forecast, now: Timestamp, horizon: SignedDuration) -> Vec<String> {
    let pools: BTreeSet<&str> =
        statuses.keys().map(String::as_str).chain(forecast.pools.keys().map(NodePoolName::as_str)).collect();
    if pools.is_empty() {
        return vec!["No node is outdated. To forecast a change, add -f with it, or --upgrade POOL.".into()];
    }
    let mut lines = Vec::new();
    for pool in pools {
        lines.push(format!("Pool {pool}"));
        let status = statuses.get(pool);
        lines.extend(status.into_iter().flat_map(progress).map(|line| format!("  {line}")));
        let stands_still =
            matches!(status.and_then(|it| it.rollout.phase.as_deref()), Some("Stopped" | "Paused" | "Waiting"));
        let outlook = forecast.pools.get(&NodePoolName::from(pool)).map(|it| outlook(it, stands_still, now, horizon));
        lines.extend(outlook.into_iter().flatten().map(|line| format!("  {line}")));
    }
    let (overlap, evictions) = (dollars(forecast.overlap_cost), forecast.evictions);
    lines.push(format!(
        "Until then, in all pools, old and new nodes overlap or wait for teams' hours and PodDisruptionBudgets, which costs {overlap}. Evictions: {evictions}."
    ));
    lines.push("The forecast takes the load to stay as it is, and the new nodes to work.".into());
    lines
}

fn progress(NodePoolStatus { nodes, rollout, conditions, .. }: &NodePoolStatus) -> Vec<String> {
    let (remaining, moving, staged, held) = (rollout.remaining, rollout.moving, rollout.staged, rollout.held);
    let health = conditions.iter().find(|it| it.r#type == "RolloutHealthy" && !it.message.is_empty());
    let counts = format!("Outdated nodes: {remaining} of {nodes}. Moving: {moving}. Staged: {staged}. Held: {held}.");
    health.map(|it| format!("{}. {}", it.reason, it.message)).into_iter().chain([counts]).collect()
}

fn outlook(it: &PoolForecast, stands_still: bool, now: Timestamp, horizon: SignedDuration) -> Vec<String> {
    let condition = if stands_still { "If it went on now, it would" } else { "It should" };
    let mut lines = vec![match it.end {
        Some(end) => format!("{condition} end at {end:.0}, in {}.", span(end.duration_since(now).as_secs_f64())),
        None => format!("It does not end within {}.", span(horizon.as_secs_f64())),
    }];
    lines.extend(it.halt.clone());
    if !it.last_teams.is_empty() {
        let hold = it.held_by.as_ref().map(|by| format!(" The last hold is by {by}.")).unwrap_or_default();
        lines.push(format!("Last to move: {}.{hold}", abridged(it.last_teams.join(", "))));
    }
    lines
}

pub(super) fn unknown_pool<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Failure {
    let hint = did_you_mean(name, known).unwrap_or_else(|| "; check the name".into());
    Failure::Input(format!("there is no NodePool {name}{hint}"))
}
