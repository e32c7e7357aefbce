//! `tenon status` and `tenon ui`.

use std::io::IsTerminal;

use jiff::Timestamp;
use tenon_control::{NodeRow, NodeState, Overview};
use tenon_operator::{LastOverview, PageServer};

use crate::failure::Failure;
use crate::output::{self, Format, printable, table};
use crate::simulate::words::{dollars, span};
use crate::waiting::on_cluster;

#[derive(clap::Args)]
pub struct StatusArgs {
    /// How many rows of each list to show
    #[arg(long, default_value_t = 10, value_name = "N")]
    rows: usize,
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
}

#[derive(clap::Args)]
pub struct UiArgs {
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the page's address
    #[arg(long)]
    no_browser: bool,
}

pub fn ui(args: &UiArgs) -> Result<(), Failure> {
    on_cluster(async {
        let server = PageServer::bind(args.port.unwrap_or(0)).await?;
        drop(output::print(&format!("The page is at {}\nPress Ctrl-C to end.\n", server.url())));
        let wants_browser = !args.no_browser && std::io::stdout().is_terminal();
        if let Some(Err(error)) = wants_browser.then(|| open::that_detached(server.url())) {
            output::note("warning", &format!("no browser could be opened ({error}); open the address yourself"));
        }
        server.serve().await
    })
}

pub fn status(args: &StatusArgs) -> Result<(), Failure> {
    let last = on_cluster(LastOverview::fetch())?;
    let Some(overview) = &last.overview else { return Err(Failure::Other(last.warning.unwrap_or_default())) };
    last.warning.iter().for_each(|warning| output::note("warning", warning));
    match args.output {
        Format::Json => output::print(&format!("{:#}\n", serde_json::json!(overview))),
        Format::Table => output::print(&render(overview, args.rows)),
    }
}

fn ago(at: Timestamp) -> String {
    span(Timestamp::now().duration_since(at).as_secs_f64().max(0.0))
}

/// Nothing if there are no rows.
fn section<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>, most: usize) -> String {
    let mut rows: Vec<_> = rows.collect();
    let more = rows.drain(most.min(rows.len())..).len();
    let rest = if more > 0 { format!("And {more} more. See --rows, or tenon ui.\n") } else { String::new() };
    if rows.is_empty() { String::new() } else { format!("\n{}{rest}", table(header, rows)) }
}

fn render(it: &Overview, most: usize) -> String {
    let ideal = |amount: Option<f64>| amount.map_or("-".into(), dollars);
    let waiting =
        it.waiting.iter().map(|it| [it.pod.to_string(), it.since.map_or("-".into(), ago), it.why.to_string()]);
    let nodes = it.nodes.iter().filter(|it| it.state != NodeState::Ready).map(node_cells);
    let pools = it.pools.iter().map(|it| {
        let rollout = it
            .rollout
            .as_ref()
            .map(|it| format!("{}, {} of {} nodes new", it.phase, it.new_nodes, it.new_nodes + it.old_nodes));
        [
            it.name.to_string(),
            it.nodes.to_string(),
            dollars(it.cost_per_hour),
            ideal(it.ideal_per_hour),
            rollout.unwrap_or("-".into()),
        ]
    });
    let teams = it.teams.iter().map(|it| {
        [
            it.name.to_string(),
            it.pods.to_string(),
            dollars(it.cost_per_hour),
            ideal(it.ideal_per_hour),
            dollars(it.held_per_hour),
        ]
    });
    let events = it
        .events
        .iter()
        .map(|it| [ago(it.at), format!("{}/{}", it.kind, it.name), it.reason.clone(), it.message.clone()]);
    [
        summary(it).iter().map(|line| printable(line) + "\n").collect(),
        section(["WAITING POD", "FOR", "WHY"], waiting, most),
        section(["NODE", "STATE", "FULL", "DETAIL"], nodes, most),
        section(["POOL", "NODES", "COST/H", "IDEAL/H", "ROLLOUT"], pools, most),
        section(["TEAM", "PODS", "COST/H", "IDEAL/H", "HELD/H"], teams, most),
        section(["AGO", "OBJECT", "EVENT", "MESSAGE"], events, most),
    ]
    .concat()
}

fn summary(it: &Overview) -> Vec<String> {
    let (bill, cost) = (dollars(it.bill_per_hour), dollars(it.cost_per_hour));
    let ideal =
        it.ideal.as_ref().map(|it| format!(", and a fresh plan's {}", dollars(it.cost_per_hour))).unwrap_or_default();
    let mut lines = vec![
        format!("As operator {} saw it {} ago.", it.operator, ago(it.at)),
        format!("The bill is {bill} an hour. The nodes cost {cost}{ideal}."),
    ];
    lines.extend(it.idle_gpus.map(|gpus| gpus.to_string()));
    lines.extend(
        (it.omitted > 0).then(|| format!("It was too large to store whole, and {} entries are left out.", it.omitted)),
    );
    lines.extend(it.problems.is_empty().then(|| "Nothing is wrong.".into()));
    lines.extend(it.problems.iter().flat_map(|it| [format!("Problem: {}", it.what), format!("  {}", it.remedy)]));
    lines
}

fn node_cells(it: &NodeRow) -> [String; 4] {
    let hold = it.hold.as_ref().map(|hold| {
        let until = hold.until.map_or("with no end".into(), |until| format!("until {until:.0}"));
        format!(" {}, and held {until} by {}.", hold.reason, hold.by)
    });
    let detail = format!("{}{}", it.detail, hold.unwrap_or_default());
    [it.name.to_string(), format!("{:?}", it.state), format!("{:.0}%", it.fullness * 100.0), detail.trim().into()]
}
