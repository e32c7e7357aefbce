//! `tenon policy logs`.

use tenon_crd::{PolicyNote, PolicyStatus};
use tenon_operator::TeamQuestion;

use crate::failure::Failure;
use crate::output::{self, printable};
use crate::waiting::on_cluster;

#[derive(clap::Args)]
pub struct Args {
    /// The name of a TeamPolicy
    name: String,
    /// The policy's namespace [default: the kubeconfig's]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// Show the PlatformPolicy of that name instead
    #[arg(long, conflicts_with_all = ["namespace", "failed_call"])]
    platform: bool,
    /// Print the last call that failed, for `tenon policy test --replay`
    #[arg(long)]
    failed_call: bool,
}

pub fn run(Args { name, namespace, platform, failed_call }: Args) -> Result<(), Failure> {
    if failed_call {
        return output::print(&on_cluster(tenon_operator::ask_operator(namespace, &TeamQuestion::FailedCall(name)))?);
    }
    let PolicyStatus { conditions, logs, answers, failures, .. } =
        on_cluster(tenon_operator::policy_status(namespace, &name, platform))?;
    let mut lines = Vec::from_iter(conditions.iter().map(|it| format!("{}: {} {}", it.r#type, it.status, it.message)));
    lines.extend(lines.is_empty().then(|| "No operator has looked at it yet.".into()));
    for (title, notes) in [("Log", logs), ("Failures", failures), ("Last answers", answers)] {
        lines.extend(["".into(), format!("{title}:{}", if notes.is_empty() { " none" } else { "" })]);
        lines.extend(notes.iter().map(|PolicyNote { at, text }| format!("  {:.0}  {text}", at.0)));
    }
    output::print(&lines.iter().map(|line| printable(line.trim_end()) + "\n").collect::<String>())
}
