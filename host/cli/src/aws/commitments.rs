//! `tenon commitments`.

use serde::Serialize;
use tenon_aws::Options;
use tenon_crd::{CommitmentSpec, CommitmentType};

use super::account::with_aws;
use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The AWS region [default: that of AWS_REGION, the profile or the instance]
    #[arg(long, env = "TENON_REGION", value_name = "NAME")]
    region: Option<String>,
    /// The part of each commitment that is this cluster's. Reserved Instances are rounded down
    #[arg(long, value_name = "PERCENT", default_value = "100", value_parser = percent)]
    share: f64,
    /// Print the read-only IAM policy that this command needs, and do nothing else
    #[arg(long)]
    iam_policy: bool,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').trim().parse().ok();
    number.filter(|it| *it > 0.0 && *it <= 100.0).ok_or("write a percentage above 0, and up to 100")
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    api_version: &'static str,
    kind: &'static str,
    metadata: serde_json::Value,
    spec: CommitmentSpec,
}

pub fn run(Args { region, share, iam_policy }: Args) -> Result<(), Failure> {
    if iam_policy {
        return output::print(&format!("{:#}\n", tenon_aws::iam::commitments_policy()));
    }
    let account = with_aws(Options { region, ..Options::default() }, async |aws| aws.commitments().await)?;
    account.warnings.iter().for_each(|warning| output::note("warning", warning));
    let note = match account.found.len() {
        0 => "this account has no commitment for the region. Run this in the account that bought them",
        _ => "whatever else runs in the organisation uses these too. State only this cluster's share",
    };
    for (id, spec) in account.found {
        let prefix = if spec.r#type == CommitmentType::ReservedInstance { "ri" } else { "sp" };
        let Some(spec) = part_of(spec, share / 100.0) else {
            output::note(
                "warning",
                &format!("Reserved Instance {id} is left out, as the share is less than one instance"),
            );
            continue;
        };
        let metadata = serde_json::json!({ "name": format!("{prefix}-{id}") });
        let manifest = Manifest { api_version: "tenon.dev/v1", kind: "Commitment", metadata, spec };
        let yaml = serde_saphyr::to_string(&manifest).map_err(|error| Failure::Other(error.to_string()))?;
        output::print(&format!("---\n{yaml}"))?;
    }
    output::note("note", note);
    Ok(())
}

fn part_of(spec: CommitmentSpec, share: f64) -> Option<CommitmentSpec> {
    let count = spec.count.map(|count| (f64::from(count) * share + 1e-9) as u32);
    let share = count.zip(spec.count).map_or(share, |(part, whole)| f64::from(part) / f64::from(whole.max(1)));
    let dollars_per_hour = (spec.dollars_per_hour * share * 1e6).round() / 1e6;
    (count != Some(0)).then_some(CommitmentSpec { count, dollars_per_hour, ..spec })
}
