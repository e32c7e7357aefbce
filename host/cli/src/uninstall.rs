//! `tenon uninstall`.

use std::time::Duration;

use tenon_operator::Uninstall;

use crate::failure::Failure;
use crate::output;
use crate::waiting::{block_on, duration};

#[derive(clap::Args)]
pub struct Args {
    /// What becomes of Tenon's nodes
    #[arg(long, value_enum)]
    nodes: Fate,
    /// The operator's namespace [default: the kubeconfig's]
    #[arg(long, env = "TENON_NAMESPACE", value_name = "NAME")]
    namespace: Option<String>,
    /// How long to wait for drains
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "30m")]
    timeout: Duration,
    /// Do it. Without this, only say what would be done
    #[arg(long)]
    yes: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Fate {
    /// Delete the pools, and have the operator drain and terminate every node
    Drain,
    /// Leave them running, as ordinary nodes
    Release,
}

pub fn run(Args { nodes, namespace, timeout, yes }: Args) -> Result<(), Failure> {
    let uninstall = Uninstall { namespace, drains: nodes == Fate::Drain, is_confirmed: yes, timeout };
    let say = |line: String| drop(output::print(&format!("{}\n", output::printable(&line))));
    block_on(async { uninstall.run(say).await.map_err(|error| format!("{error:#}")) }).map_err(Failure::Other)
}
