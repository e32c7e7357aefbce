//! `tenon doctor`.

use tenon_cloud::Finding;

use super::account::{AccountArgs, with_aws};
use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    account: AccountArgs,
    /// The operator's role. IAM is asked what it may do, which needs iam:SimulatePrincipalPolicy
    #[arg(long, value_name = "ARN")]
    role: Option<String>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let findings = with_aws(args.account.options()?, async |aws| {
        let in_cluster = tenon_operator::examine().await;
        let (mut findings, classes) =
            in_cluster.unwrap_or_else(|error| (vec![Finding::Error(format!("{error:#}"))], Vec::new()));
        findings.extend(aws.examine(&classes, args.role.as_deref()).await);
        Ok(findings)
    })?;
    let line = |finding: &Finding| {
        let (level, text) = match finding {
            Finding::Fine(text) => ("ok", text),
            Finding::Warning(text) => ("warning", text),
            Finding::Error(text) => ("error", text),
        };
        format!("{level:8} {}\n", output::printable(text))
    };
    output::print(&findings.iter().map(line).collect::<String>())?;
    match findings.iter().filter(|finding| matches!(finding, Finding::Error(_))).count() {
        0 => Ok(()),
        errors => Err(Failure::Other(format!("{errors} of the checks failed"))),
    }
}
