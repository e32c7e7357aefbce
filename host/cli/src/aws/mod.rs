//! The commands that talk to AWS, and the operator's flags for it.

mod account;
mod doctor;
mod iam;
mod outpost;

use std::time::Duration;

use tenon_aws::{Aws, Options};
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
    /// Set up an Outpost
    #[command(subcommand)]
    Outpost(outpost::Command),
}

pub fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Iam(args) => iam::run(args),
        Command::Doctor(args) => doctor::run(&args),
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
    /// How often classes' subnets, security groups and images are looked up
    #[arg(long, env = "TENON_AWS_REFRESH", value_name = "DURATION", value_parser = interval, default_value = "1m")]
    aws_refresh: Duration,
    /// How long EC2 may take to list a new instance. Leaks are looked for this often
    #[arg(long, env = "TENON_AWS_SETTLE_TIME", value_name = "DURATION", value_parser = interval, default_value = "2m")]
    aws_settle_time: Duration,
}

impl OperatorArgs {
    pub async fn connect(&self) -> Result<(Aws, CloudOptions), Failure> {
        let options = Options { settle_time: self.aws_settle_time, ..self.account.options()? };
        let aws = Aws::new(options).await.map_err(Failure::Input)?;
        Ok((aws, CloudOptions { refresh: self.aws_refresh, settle_time: self.aws_settle_time }))
    }
}
