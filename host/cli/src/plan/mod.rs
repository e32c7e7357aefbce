//! `tenon plan`.

pub mod policies;
mod scene;
mod table;

use std::path::PathBuf;
use std::time::Instant;

use serde::Serialize;
use tenon_manifests::Source;
use tenon_model::{Catalog, OFFLINE_SPOT_SHARE, Plan, keys};
use tenon_planner::{Accounts, Options, Simd};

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

/// What `plan` and `run` share.
#[derive(clap::Args)]
pub struct PlanningArgs {
    /// Instance types and prices [default: the embedded catalog of us-east-1; an operator that launches on AWS asks its region]
    #[arg(long, env = "TENON_CATALOG", value_name = "CSV")]
    catalog: Option<PathBuf>,
    /// Namespaces whose pods never wait for a policy
    #[arg(
        long,
        env = "TENON_CRITICAL_NAMESPACES",
        value_name = "NAMES",
        value_delimiter = ',',
        default_value = "kube-system"
    )]
    critical_namespaces: Vec<String>,
    /// The instruction set to pack with; the plan is the same for all [default: the widest]
    #[arg(long, env = "TENON_SIMD", value_name = "NAME", value_parser = instruction_set)]
    simd: Option<Simd>,
    /// How many threads one decision may use; the plan is the same for all [default: the cores]
    #[arg(long, env = "TENON_THREADS", value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
}

impl PlanningArgs {
    pub fn catalog(&self) -> Result<Catalog, Failure> {
        Ok(self.given_catalog()?.unwrap_or_else(tenon_manifests::embedded_catalog))
    }

    pub fn given_catalog(&self) -> Result<Option<Catalog>, Failure> {
        Ok(self.catalog.as_ref().map(|path| tenon_manifests::read_catalog(&Source::open(path)?)).transpose()?)
    }

    pub fn options(&self) -> Options {
        let threads = self.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        Options { simd: self.simd.unwrap_or_else(Simd::widest), threads }
    }

    pub fn critical_namespaces(&self) -> Vec<tenon_model::Text> {
        self.critical_namespaces.iter().map(|name| name.as_str().into()).collect()
    }
}

fn instruction_set(name: &str) -> Result<Simd, String> {
    let available = Simd::available();
    let names = || available.iter().map(|simd| simd.name()).collect::<Vec<_>>().join(", ");
    available.iter().copied().find(|simd| simd.name() == name).ok_or_else(|| format!("this processor has {}", names()))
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
    let snapshot = cluster.snapshot();
    let plan = tenon_planner::plan(&snapshot, &policies, now, args.scene.planning.options());
    let timings = Timings { load_ms, solve_ms: milliseconds(started) };

    let accounts = (!snapshot.nodes.is_empty()).then(|| tenon_planner::accounts(&snapshot, &plan));
    input.warnings.iter().for_each(|warning| output::note("warning", warning));
    let is_estimated = |name: &str| snapshot.catalog.get(name).is_some_and(|it| it.spot_prices.is_empty());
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
