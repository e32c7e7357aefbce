//! `tenon plan`.

mod flags;
pub mod operator;
pub mod policies;
mod scene;
mod table;

use std::time::Instant;

use serde::Serialize;
use tenon_manifests::Input;
use tenon_model::{OFFLINE_SPOT_SHARE, Plan, keys};
use tenon_operator::LastDecision;
use tenon_planner::Accounts;

pub use self::flags::PlanningArgs;
use self::operator::Decider;
pub use self::policies::sole_policy;
pub use self::scene::{DeciderArgs, Scene, SceneArgs, take_snapshot};
use crate::failure::Failure;
use crate::output::{self, Format};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("input").args(["paths", "live"]).required(true).multiple(true)))]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    decider: DeciderArgs,
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    plan: &'a Plan,
    /// For a cluster that has nodes.
    #[serde(flatten)]
    accounts: Option<&'a Accounts>,
    /// What the figures rest on.
    notes: &'a [String],
    timings: Timings,
    /// Only for an operator's decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<Age>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Age {
    at: jiff::Timestamp,
    age_seconds: i64,
    reviewed_at: Option<jiff::Timestamp>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
struct Timings {
    load_ms: f64,
    solve_ms: f64,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let started = Instant::now();
    let input = args.scene.read()?;
    match args.scene.decider(&args.decider) {
        Decider::Operator(decision) => show_operators(*decision, input, args.output, started),
        Decider::Here(blind_spots) => decide(args, input, blind_spots, started),
    }
}

fn show_operators(decision: LastDecision, mut input: Input, format: Format, started: Instant) -> Result<(), Failure> {
    let cluster = input.cluster();
    let pods = Vec::from_iter(&cluster.pods);
    let decision = operator::catch_up(decision, &pods);
    let mut notes = operator::provenance(&decision);
    let counts = [
        (decision.deferred.len(), "Pending pods that are left to Karpenter"),
        (operator::undecided(&decision, &pods), "Pending pods that it does not cover"),
        (cluster.node_claims.iter().filter(|it| it.status.is_moving()).count(), "Nodes in moves that are under way"),
    ];
    notes.extend(counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}.")));
    let LastDecision { at, reviewed_at, plan, accounts, .. } = &decision;
    let age = Age { at: *at, age_seconds: operator::age(*at).as_secs(), reviewed_at: *reviewed_at };
    let timings = Timings { load_ms: milliseconds(started), solve_ms: 0.0 };
    let has_nodes = !cluster.nodes.is_empty() || !cluster.node_claims.is_empty();
    let accounts = has_nodes.then(|| accounts.clone().unwrap_or_default());
    Document { plan, accounts: accounts.as_ref(), notes: &notes, timings, decision: Some(age) }.print(format)
}

fn decide(args: &Args, input: Input, blind_spots: Option<String>, started: Instant) -> Result<(), Failure> {
    let Scene { mut input, policies, now } = args.scene.scene(input)?;
    let load_ms = milliseconds(started);

    let started = Instant::now();
    let cluster = input.cluster();
    let plan_input = cluster.plan_input();
    let plan = tenon_planner::plan(&plan_input, &policies, now, args.scene.planning.options());
    let timings = Timings { load_ms, solve_ms: milliseconds(started) };

    let accounts = (!plan_input.nodes.is_empty()).then(|| tenon_planner::accounts(&plan_input, &plan));
    input.warnings.iter().for_each(|warning| output::note("warning", warning));
    let is_estimated = |name: &str| plan_input.catalog.get(name).is_some_and(|it| it.spot_prices.is_empty());
    let mut notes = Vec::from_iter(
        plan.all_launches().any(|it| &*it.capacity_type == keys::SPOT && is_estimated(&it.instance_type)).then(|| {
            format!("Spot prices are estimates: {:.0}% off the on-demand price.", 100.0 * (1.0 - OFFLINE_SPOT_SHARE))
        }),
    );
    // The JSON stays what a snapshot of the same cluster gives.
    match args.output {
        Format::Table => notes.extend(blind_spots),
        Format::Json => blind_spots.iter().for_each(|note| output::note("note", note)),
    }
    let document = Document { plan: &plan, accounts: accounts.as_ref(), notes: &notes, timings, decision: None };
    let written = document.print(args.output);
    // The process is about to end, and freeing a million pods one by one takes a second.
    std::mem::forget((input, cluster, plan));
    written
}

impl Document<'_> {
    fn print(&self, format: Format) -> Result<(), Failure> {
        for it in &self.plan.unfit_daemon_sets {
            output::note("warning", &format!("DaemonSet {}: {}", it.daemon_set, it.reason));
        }
        let solve_ms = self.decision.is_none().then_some(self.timings.solve_ms);
        match format {
            Format::Table => output::print(&table::render(self.plan, self.accounts, self.notes, solve_ms)),
            Format::Json => output::write(|out| {
                serde_json::to_writer_pretty(&mut *out, self)?;
                writeln!(out)
            }),
        }
    }
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_micros() as f64 / 1000.0
}
