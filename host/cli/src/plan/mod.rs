//! `tenon plan`.

mod flags;
pub mod policies;
mod scene;
mod table;

use std::time::Instant;

use serde::Serialize;
use tenon_model::{OFFLINE_SPOT_SHARE, Plan, keys};
use tenon_planner::Accounts;

pub use self::flags::PlanningArgs;
pub use self::scene::{Scene, SceneArgs, take_snapshot};
use crate::failure::Failure;
use crate::output::{self, Format};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("input").args(["paths", "live"]).required(true).multiple(true)))]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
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
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
struct Timings {
    load_ms: f64,
    solve_ms: f64,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let started = Instant::now();
    let Scene { mut input, policies, now } = args.scene.load()?;
    let load_ms = milliseconds(started);

    let started = Instant::now();
    let cluster = input.cluster();
    let plan_input = cluster.plan_input();
    let plan = tenon_planner::plan(&plan_input, &policies, now, args.scene.planning.options());
    let timings = Timings { load_ms, solve_ms: milliseconds(started) };

    let accounts = (!plan_input.nodes.is_empty()).then(|| tenon_planner::accounts(&plan_input, &plan));
    input.warnings.iter().for_each(|warning| output::note("warning", warning));
    let is_estimated = |name: &str| plan_input.catalog.get(name).is_some_and(|it| it.spot_prices.is_empty());
    let notes = Vec::from_iter(
        plan.all_launches().any(|it| &*it.capacity_type == keys::SPOT && is_estimated(&it.instance_type)).then(|| {
            format!("Spot prices are estimates: {:.0}% off the on-demand price.", 100.0 * (1.0 - OFFLINE_SPOT_SHARE))
        }),
    );
    let written = match args.output {
        Format::Table => output::print(&table::render(&plan, accounts.as_ref(), &notes, timings.solve_ms)),
        Format::Json => output::write(|out| {
            serde_json::to_writer_pretty(
                &mut *out,
                &Document { plan: &plan, accounts: accounts.as_ref(), notes: &notes, timings },
            )?;
            writeln!(out)
        }),
    };
    // The process is about to end, and freeing a million pods one by one takes a second.
    std::mem::forget((input, cluster, plan));
    written
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_micros() as f64 / 1000.0
}
