//! The commands that talk to AWS, and the operator's flags for it.

mod account;
mod commitments;
mod doctor;
mod iam;
mod outpost;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use tenon_aws::{Aws, Options, StatedCluster};
use tenon_cloud::{Cloud, LiveCatalog};
use tenon_operator::CloudOptions;

pub use self::account::AccountArgs;
use crate::failure::Failure;
use crate::waiting::interval;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the least IAM policy for the operator
    Iam(iam::Args),
    /// Check the cluster and the AWS account, and name what is missing
    Doctor(doctor::Args),
    /// Print the account's Reserved Instances and Savings Plans as Commitments
    Commitments(commitments::Args),
    /// Set up an Outpost
    #[command(subcommand)]
    Outpost(outpost::Command),
}

pub fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Iam(args) => iam::run(args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Commitments(args) => commitments::run(args),
        Command::Outpost(command) => outpost::run(command),
    }
}

pub fn catalog(region: Option<String>) -> Result<LiveCatalog, Failure> {
    account::with_aws(Options { region, ..Options::default() }, async |aws| {
        aws.catalog().await.map_err(|why| format!("{why}. With no account at hand, use --embedded"))
    })
}

#[derive(clap::Args)]
#[command(next_help_heading = "AWS")]
pub struct OperatorArgs {
    #[command(flatten)]
    account: AccountArgs,
    /// How often classes' subnets, security groups and images are looked up, and EC2's status checks
    #[arg(long, env = "TENON_AWS_REFRESH", value_name = "DURATION", value_parser = interval, default_value = "1m")]
    aws_refresh: Duration,
    /// How long EC2 may take to list a new instance. Leaks are looked for this often
    #[arg(long, env = "TENON_AWS_SETTLE_TIME", value_name = "DURATION", value_parser = interval, default_value = "2m")]
    aws_settle_time: Duration,
    /// Do not ask for the price list, which a VPC without internet access cannot reach, and use the embedded prices
    #[arg(long, env = "TENON_ISOLATED_VPC")]
    isolated_vpc: bool,
    /// Do not ask EC2 whether it would launch a class before calling it ready
    #[arg(long, env = "TENON_DISABLE_DRY_RUN")]
    disable_dry_run: bool,
    /// The API server's address for nodes. With this and the next three, EKS is not asked [default: EKS's answer]
    #[arg(long, env = "TENON_CLUSTER_ENDPOINT", value_name = "URL", value_parser = endpoint)]
    cluster_endpoint: Option<String>,
    /// The API server's certificate authority, in base64 [default: EKS's answer]
    #[arg(long, env = "TENON_CLUSTER_CA_BUNDLE", value_name = "BASE64", value_parser = bundle)]
    cluster_ca_bundle: Option<String>,
    /// The range of the cluster's Services [default: EKS's answer]
    #[arg(long, env = "TENON_CLUSTER_SERVICE_CIDR", value_name = "CIDR")]
    cluster_service_cidr: Option<ipnet::IpNet>,
    /// The version of Kubernetes that image aliases are looked up for, such as 1.34 [default: EKS's answer]
    #[arg(long, env = "TENON_CLUSTER_VERSION", value_name = "VERSION")]
    cluster_version: Option<String>,
}

fn endpoint(text: &str) -> Result<String, &'static str> {
    text.starts_with("https://").then(|| text.into()).ok_or("write an address that starts with https://")
}

fn bundle(text: &str) -> Result<String, &'static str> {
    let joined: String = text.split_whitespace().collect();
    BASE64_STANDARD.decode(&joined).map(|_| joined).map_err(|_| "this is not base64; encode the PEM file")
}

impl OperatorArgs {
    pub async fn connect(&self) -> Result<(Aws, CloudOptions), Failure> {
        let stated = StatedCluster {
            endpoint: self.cluster_endpoint.clone(),
            authority: self.cluster_ca_bundle.clone(),
            service_range: self.cluster_service_cidr.map(|range| range.to_string()),
            version: self.cluster_version.clone(),
        };
        let options = Options {
            settle_time: self.aws_settle_time,
            stated,
            is_isolated: self.isolated_vpc,
            skips_dry_runs: self.disable_dry_run,
            ..self.account.options()?
        };
        let aws = Aws::new(options).await.map_err(Failure::Input)?;
        Ok((aws, CloudOptions { refresh: self.aws_refresh, settle_time: self.aws_settle_time }))
    }
}
