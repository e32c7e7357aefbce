//! `tenon savings`: what Tenon would make of a cluster that does not run it yet.

mod choices;
mod findings;
mod node_groups;
mod page;
mod study;
mod teams;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tenon_manifests::{Input, Source};

use crate::failure::Failure;
use crate::output::{self, Format, printable};
use crate::plan::{PlanningArgs, policies, take_snapshot};
use crate::sandbox::{SandboxArgs, SourceArgs};
use crate::waiting::interval;

#[derive(clap::Args)]
pub struct Args {
    /// A snapshot, and any manifests to apply on top of it, such as Commitments [default: the cluster of the current kubeconfig]
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Read the cluster of the current kubeconfig as well as any -f
    #[arg(long)]
    live: bool,
    /// For how long Tenon's controller is simulated
    #[arg(long = "for", value_name = "DURATION", value_parser = interval, default_value = "24h")]
    duration: Duration,
    /// Where to write the page
    #[arg(long, value_name = "FILE.html", default_value = "tenon-savings.html")]
    report: PathBuf,
    /// Also write the cost by team
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<PathBuf>,
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
    #[command(flatten)]
    planning: PlanningArgs,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut input = Input::new(args.planning.catalog()?);
    if args.live || args.paths.is_empty() {
        input.read(Source::from_text("(the cluster)", take_snapshot(args.sources.namespace.clone())?))?;
    }
    input.read_paths(&args.paths)?;
    let policies = policies::load(&input, true, &args.planning, &args.sources, &args.sandbox)?;
    let findings = study::study(input, &policies, args.duration, &args.planning)?;

    write(&args.report, page::render(&findings).as_bytes())?;
    args.csv.iter().try_for_each(|path| write(path, &teams::csv(&findings.teams)))?;
    if args.output == Format::Json {
        return output::print(&format!("{:#}\n", serde_json::json!(findings)));
    }
    let further = findings.choices.iter().map(|it| format!("  {}", it.in_words(&findings)));
    let mut lines = vec![findings.verdict(), findings.effort()];
    lines.extend((!findings.choices.is_empty()).then(|| "Further savings, each by itself:".into()));
    lines.extend(further);
    lines
        .push(format!("{} has the cost by team, what was assumed, and what could not be seen.", args.report.display()));
    output::print(&lines.iter().map(|line| printable(line) + "\n").collect::<String>())
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    std::fs::write(path, bytes).map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))
}
