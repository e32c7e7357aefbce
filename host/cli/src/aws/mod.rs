//! The commands that talk to AWS.

mod catalog;
mod doctor;
mod iam;
mod outpost;

use std::time::Duration;

use tenon_aws::{Aws, Options};
use tenon_operator::CloudOptions;

use crate::failure::Failure;
use crate::waiting::interval;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the region's instance types and prices, or write the CSV that --catalog reads
    Catalog(catalog::Args),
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
        Command::Catalog(args) => catalog::run(&args),
        Command::Iam(args) => iam::run(args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Outpost(command) => outpost::run(command),
    }
}

#[derive(clap::Args)]
pub struct AccountArgs {
    /// The EKS cluster
    #[arg(long, env = "TENON_CLUSTER_NAME", value_name = "NAME")]
    cluster_name: Option<String>,
    /// The AWS region [default: that of AWS_REGION, the profile or the instance]
    #[arg(long, env = "TENON_REGION", value_name = "NAME")]
    region: Option<String>,
    /// The SQS queue that gets EC2's interruption events
    #[arg(long, env = "TENON_INTERRUPTION_QUEUE", value_name = "NAME")]
    interruption_queue: Option<String>,
}

impl AccountArgs {
    fn options(&self) -> Result<Options, Failure> {
        // It goes into filters and policies, where * and ? would match other clusters.
        let is_name = |name: &String| !name.is_empty() && !name.contains(['*', '?']);
        let missing = || Failure::Input("give the EKS cluster's name, with --cluster-name".into());
        let cluster = self.cluster_name.clone().filter(is_name).ok_or_else(missing)?;
        Ok(Options {
            cluster,
            region: self.region.clone(),
            queue: self.interruption_queue.clone(),
            ..Options::default()
        })
    }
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

fn with_aws<T>(options: Options, work: impl AsyncFnOnce(Aws) -> Result<T, String>) -> Result<T, Failure> {
    let attempt = async {
        Ok(match Aws::new(options).await {
            Ok(aws) => work(aws).await.map_err(Failure::Other),
            Err(why) => Err(Failure::Input(why)),
        })
    };
    crate::waiting::block_on(attempt).map_err(Failure::Other)?
}
