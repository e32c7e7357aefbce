//! The `tenon` command. It wires wasmtime and the cloud in behind the model's traits.

#[cfg_attr(not(feature = "aws"), path = "without_aws.rs")]
mod aws;
mod catalog;
mod dry_run;
mod explain;
mod failure;
mod migrate;
mod output;
mod plan;
mod policy;
mod rollout;
mod run;
mod sandbox;
mod savings;
mod simulate;
mod smoke_test;
mod status;
mod uninstall;
mod waiting;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Failure;

/// A decision makes many small allocations, and reads a large cluster faster from huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A Kubernetes node autoscaler for AWS, with WebAssembly policies.
#[derive(Parser)]
#[command(name = "tenon", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make one decision from manifests, and print it
    Plan(plan::Args),
    /// Run the controller and the policies over days of virtual time, with no cluster
    Simulate(simulate::Args),
    /// Show what Tenon would save on a cluster that does not run it. It only reads
    Savings(savings::Args),
    /// Show what is wrong now, which pods wait, which nodes are changing, and what it all costs
    Status(status::StatusArgs),
    /// Open the same as a live page in the browser
    Ui(status::UiArgs),
    /// Follow, forecast, pause and retry the rollouts of new images and templates
    #[command(subcommand)]
    Rollout(rollout::Command),
    /// Say why a pod is pending or where it goes, or what keeps a node
    Explain(explain::Args),
    /// Print the cluster's state without its secrets, for `tenon plan -f`
    Snapshot {
        /// The operator's namespace, which has its history and platform policies' ConfigMaps [default: the running
        /// operator's, or else the kubeconfig's]
        #[arg(long, env = "TENON_NAMESPACE", value_name = "NAME")]
        namespace: Option<String>,
    },
    /// Run the operator against the cluster of the current kubeconfig
    Run(Box<run::Args>),
    /// Have the running operator launch one node, run a pod on it and drain it, and report each step
    SmokeTest(smoke_test::Args),
    /// Drain or release Tenon's nodes, stop the operator, and clear its finalizers, taints, deletion costs and webhooks
    Uninstall(uninstall::Args),
    /// List the region's instance types and prices, or write the CSV that --catalog reads
    Catalog(catalog::Args),
    #[command(flatten)]
    Aws(aws::Command),
    /// Convert Karpenter's resources, of any version, to Tenon's
    Migrate(migrate::Args),
    /// Create, build, test, inspect and publish policies
    #[command(subcommand)]
    Policy(policy::Command),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = tenon_policy::COMPILE_COMMAND, hide = true)]
    Compile,
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Plan(args) => plan::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Savings(args) => savings::run(&args),
        Command::Status(args) => status::status(&args),
        Command::Ui(args) => status::ui(&args),
        Command::Rollout(command) => rollout::run(command),
        Command::Explain(args) => explain::run(&args),
        Command::Snapshot { namespace } => plan::take_snapshot(namespace).and_then(|text| output::print(&text)),
        Command::Run(args) => run::run(*args),
        Command::SmokeTest(args) => smoke_test::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Catalog(args) => catalog::run(&args),
        Command::Aws(command) => aws::run(command),
        Command::Migrate(args) => migrate::run(&args),
        Command::Policy(command) => policy::run(command),
        Command::Crds => output::print(&tenon_crd::definitions()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tenon", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
        Command::Compile => tenon_policy::compile_stdin().map_err(Failure::Other),
    };
    outcome.map_or_else(output::report, |()| ExitCode::SUCCESS)
}
