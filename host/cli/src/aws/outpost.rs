//! `tenon outpost`.

use tenon_aws::SubnetRequest;

use super::account::{AccountArgs, with_aws};
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a subnet on an Outpost, tagged for a cluster
    Subnet {
        #[arg(value_name = "OUTPOST_ARN", value_parser = arn)]
        outpost: String,
        #[command(flatten)]
        account: AccountArgs,
        /// The VPC [default: the cluster's]
        #[arg(long, value_name = "ID")]
        vpc: Option<String>,
        /// Its addresses [default: the VPC's first free /24]
        #[arg(long, value_name = "RANGE")]
        cidr: Option<String>,
        /// A further tag
        #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = tag)]
        tags: Vec<(String, String)>,
        /// Only check that it could be created, and print it
        #[arg(long)]
        dry_run: bool,
    },
}

fn arn(text: &str) -> Result<String, &'static str> {
    text.contains(":outpost/").then(|| text.into()).ok_or("write arn:aws:outposts:REGION:ACCOUNT:outpost/op-ID")
}

fn tag(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("write KEY=VALUE")
}

pub fn run(Command::Subnet { outpost, account, vpc, cidr, tags, dry_run }: Command) -> Result<(), Failure> {
    let mut options = account.options()?;
    options.region = options.region.or(outpost.split(':').nth(3).map(String::from));
    let request = SubnetRequest { outpost_arn: outpost, vpc, range: cidr, tags, is_dry_run: dry_run };
    crate::output::print(&with_aws(options, async |aws| aws.create_outpost_subnet(&request).await)?)
}
