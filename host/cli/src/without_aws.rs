//! Stands in for the module `aws` in a build without that feature. Its commands say what is missing.

use tenon_cloud::LiveCatalog;

use crate::failure::Failure;

const MISSING: &str = "this needs the feature aws, which this build lacks; build without --no-default-features";

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(hide = true, name = "iam", aliases = ["commitments", "doctor", "outpost"], disable_help_flag = true)]
    Any {
        #[arg(allow_hyphen_values = true)]
        _arguments: Vec<String>,
    },
}

pub fn run(_: Command) -> Result<(), Failure> {
    Err(Failure::Input(MISSING.into()))
}

pub fn catalog(_region: Option<String>) -> Result<LiveCatalog, Failure> {
    Err(Failure::Input(format!("{MISSING}, or use --embedded")))
}
