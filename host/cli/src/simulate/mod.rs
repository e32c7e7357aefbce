//! `tenon simulate`.

mod chart;
mod outcome;
pub mod report;
mod rows;
mod table;
pub mod words;

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use tenon_manifests::{Cluster, Difference, Input, Source};
use tenon_model::Policies;
use tenon_scenario::{Scenario, Workloads};
use tenon_sim::{Link, Setup, Summary, Times, World};

use self::outcome::{Outcome, Results};
use crate::failure::Failure;
use crate::output::{self, Format};
use crate::plan::{PlanningArgs, policies};
use crate::sandbox::{SandboxArgs, SourceArgs};
use crate::waiting::duration;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("input").args(["paths", "trace"]).required(true).multiple(true)))]
pub struct Args {
    /// Manifests, with at most one Scenario: files, folders, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Pods that arrive and leave, with the columns name, cpu_milli, memory_mib, num_gpu, creation_time, deletion_time
    #[arg(long, value_name = "CSV")]
    trace: Option<PathBuf>,
    /// How long to simulate [default: the Scenario's duration, or to the end of the input]
    #[arg(long = "for", value_name = "DURATION", value_parser = duration)]
    duration: Option<Duration>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// Make nodes Ready as they join, and have pods start and end at once, as `tenon run --sim-instant` does
    #[arg(long)]
    sim_instant: bool,
    /// Run again with these manifests applied on top, and show both results
    #[arg(long, value_name = "PATH", num_args = 1..)]
    compare: Vec<PathBuf>,
    /// Write a self-contained page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
    #[command(flatten)]
    planning: PlanningArgs,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    compared: Option<&'a Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    differences: Option<&'a [Difference]>,
    timings: serde_json::Value,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    if args.compare.iter().chain(&args.paths).any(|path| path.as_os_str() == "-") && !args.compare.is_empty() {
        return Err(Failure::Input(
            "--compare reads the input twice, which standard input does not allow; use files".into(),
        ));
    }
    let started = Instant::now();
    let warned = &mut HashSet::new();
    let (given, time_zone) = simulate(args, &[], warned)?;
    let mut results = Results { runs: vec![given], differences: Vec::new(), time_zone };
    if !args.compare.is_empty() {
        results.runs.push(simulate(args, &args.compare, warned)?.0);
        results.differences = tenon_manifests::differences(&args.paths, &args.compare)?;
    }
    let seconds = started.elapsed().as_secs_f64();
    match args.output {
        Format::Table => output::print(&table::render(&results, seconds))?,
        Format::Json => output::write(|out| {
            let (summary, compared) = (&results.runs[0].summary, results.runs.get(1).map(|it| &it.summary));
            let differences = compared.map(|_| &results.differences[..]);
            let timings = serde_json::json!({ "totalMs": (seconds * 1000.0).round() });
            serde_json::to_writer_pretty(&mut *out, &Document { summary, compared, differences, timings })?;
            writeln!(out)
        })?,
    }
    let Some(path) = &args.report else { return Ok(()) };
    std::fs::write(path, report::render(&results))
        .map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))
}

/// Also returns the scenario's time zone.
fn simulate(args: &Args, changes: &[PathBuf], warned: &mut HashSet<String>) -> Result<(Outcome, TimeZone), Failure> {
    let mut input = Input::new(args.planning.catalog()?);
    input.read_paths(&args.paths)?;
    let known = input.warnings.len();
    input.read_paths(changes)?;
    // Replacing objects is what the changes are for.
    let more: Vec<String> = input.warnings.drain(known..).filter(|it| !it.contains("appears again")).collect();
    input.warnings.extend(more);
    let mut cluster = input.cluster_to_simulate()?;
    warn(&mut input, warned);
    let mut workloads = input.workloads(&cluster)?;
    let (mut scenario, swaps) = input.scenario(&cluster, &mut workloads)?;
    warn(&mut input, warned);
    if args.sim_instant {
        scenario.times = Times::instant(scenario.times.boot);
    }
    if let Some(path) = &args.trace {
        scenario.events.extend(tenon_manifests::read_trace(&Source::open(path)?)?);
    }
    scenario.duration = args.duration.and_then(|it| SignedDuration::try_from(it).ok()).or(scenario.duration);
    let load = |input: &Input| policies::load(input, true, &args.planning, &args.sources, &args.sandbox);
    let mut stages = vec![load(&input)?];
    for swap in swaps {
        input.swap(swap);
        stages.push(load(&input)?);
    }
    // To a scenario that starts before the snapshot, its history is yet to happen.
    if input.taken_at > Some(scenario.start) {
        cluster.history = Default::default();
    }
    let mut setup = Setup {
        policies: stages.iter().map(|stage| stage as &dyn Policies).collect(),
        seed: args.seed,
        records_windows: args.report.is_some(),
        finds_ideal: true,
        ..setup(cluster, workloads, scenario, &stages[0], &args.planning)
    };
    if args.sim_instant {
        // As in `tenon run --sim-instant`.
        setup.options.deregistration_delay = SignedDuration::ZERO;
    }
    let shown_at = std::io::stderr().is_terminal().then(Instant::now);
    let (summary, timeline) =
        tenon_sim::run(&setup, &mut Progress { start: setup.scenario.start, end: setup.end(), shown_at });
    if shown_at.is_some() {
        let _ = write!(std::io::stderr(), "\r\x1b[K");
    }
    Ok((Outcome { summary, timeline }, setup.scenario.time_zone))
}

/// For a plain run, which records no windows and looks for no ideal.
pub fn setup<'a>(
    cluster: Cluster,
    workloads: Workloads,
    scenario: Scenario,
    policies: &'a dyn Policies,
    planning: &PlanningArgs,
) -> Setup<'a> {
    Setup {
        catalog: Arc::new(cluster.catalog),
        resources: cluster.resources,
        nodes: cluster.nodes,
        claims: cluster.node_claims,
        pods: cluster.pods,
        history: cluster.history,
        workloads,
        scenario,
        policies: vec![policies],
        options: tenon_control::Options::new(planning.options()),
        seed: 1,
        records_windows: false,
        finds_ideal: false,
    }
}

/// A second run repeats no warning of the first.
fn warn(input: &mut Input, warned: &mut HashSet<String>) {
    input.warnings.drain(..).filter(|it| warned.insert(it.clone())).for_each(|it| output::note("warning", &it));
}

struct Progress {
    start: Timestamp,
    end: Timestamp,
    /// `None` if nobody is looking.
    shown_at: Option<Instant>,
}

impl Link for Progress {
    fn watch(&mut self, world: &World) {
        if let Some(shown_at) = self.shown_at.as_mut().filter(|at| at.elapsed() > Duration::from_millis(100)) {
            *shown_at = Instant::now();
            let share =
                100.0 * world.now.duration_since(self.start).div_duration_f64(self.end.duration_since(self.start));
            let (day, nodes, pods) = (world.now.strftime("%a %F %H:%M"), world.running.len(), world.pods.len());
            let _ = write!(std::io::stderr(), "\r\x1b[K{share:3.0}%  {day}  {nodes} nodes, {pods} pods");
        }
    }
}
