//! `tenon migrate`.

use std::path::PathBuf;

use tenon_manifests::Source;

use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Karpenter's manifests: files, folders, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", required_unless_present = "live", num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Read them from the cluster of the current kubeconfig
    #[arg(long, conflicts_with = "paths")]
    live: bool,
    /// The instance types that pools are matched with [default: the embedded catalog of us-east-1]
    #[arg(long, env = "TENON_CATALOG", value_name = "CSV")]
    catalog: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let catalog = match &args.catalog {
        Some(path) => tenon_manifests::read_catalog(&Source::open(path)?)?,
        None => tenon_manifests::embedded_catalog(),
    };
    let migrated = if args.live {
        let list = async { tenon_operator::karpenters_resources().await.map_err(|error| format!("{error:#}")) };
        let list = crate::waiting::block_on(list).map_err(Failure::Other)?;
        tenon_manifests::migrate_source(Source::from_text("(the cluster)", list), &catalog)?
    } else {
        tenon_manifests::migrate_files(&args.paths, &catalog)?
    };
    output::print(&migrated.yaml)?;
    migrated.notes.iter().for_each(|note| output::note("note", note));
    migrated.warnings.iter().for_each(|warning| output::note("warning", warning));
    migrated.iam_changes.iter().for_each(|change| output::note("IAM", change));
    Ok(())
}
