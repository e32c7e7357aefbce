//! `tenon iam`.

use tenon_aws::iam::{Scope, policy};
use tenon_model::LauncherKind;

use super::account::AccountArgs;
use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    place: AccountArgs,
    /// The launchers in use
    #[arg(long, value_enum, value_delimiter = ',', default_value = "ec2")]
    launchers: Vec<Launcher>,
    /// The account's number
    #[arg(long, value_name = "ID", default_value = "*")]
    account: String,
    #[arg(long, value_name = "NAME", default_value = "aws")]
    partition: String,
    /// The roles that nodes may be given. Required for ec2 and outpost
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    node_roles: Vec<String>,
    /// The roles that Fargate profiles may be given. Required for fargate
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pod_execution_roles: Vec<String>,
    /// The ECR repositories under these names may be pulled from, for --ecr-registries
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    ecr_repositories: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Launcher {
    Ec2,
    Outpost,
    Fargate,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let options = args.place.options()?;
    let mut launchers = Vec::new();
    for launcher in args.launchers {
        let (kind, roles, flag) = match launcher {
            Launcher::Ec2 => (LauncherKind::Ec2, &args.node_roles, "--node-roles"),
            Launcher::Outpost => (LauncherKind::Outpost, &args.node_roles, "--node-roles"),
            Launcher::Fargate => (LauncherKind::Fargate, &args.pod_execution_roles, "--pod-execution-roles"),
        };
        if roles.is_empty() {
            return Err(Failure::Input(format!(
                "{kind} needs {flag}, or the operator could hand out any role; name them"
            )));
        }
        launchers.push(kind);
    }
    let scope = Scope {
        partition: args.partition,
        region: options.region.or_else(|| std::env::var("AWS_REGION").ok()).unwrap_or_else(|| "*".into()),
        account: args.account,
        cluster: options.cluster,
        launchers,
        node_roles: args.node_roles,
        pod_execution_roles: args.pod_execution_roles,
        queue: options.queue,
        repositories: args.ecr_repositories,
    };
    output::print(&format!("{:#}\n", policy(&scope)))
}
