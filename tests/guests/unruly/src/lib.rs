//! A policy whose config picks a misdeed. `../../README.md` lists them.
//!
//! It implements the raw exports, since the SDK rules some of the misdeeds out.

mod misdeed;
mod system;

use serde::Deserialize;
use tenon_sdk::bindings::exports::tenon::policy::{
    configured, consolidation, instances, limits, maintenance, metadata, pricing,
};
use tenon_sdk::{
    Description, Exports, Hook, Kind, Limit, Permission, Pod, Policy, Result, Selection, Verdict, Workload, log,
    parse_config,
};

use crate::misdeed::Misdeed;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Unruly {
    misdeed: Misdeed,
    owner: Option<String>,
    at_load: bool,
    in_limits: bool,
}

impl Policy for Unruly {
    fn describe() -> Description {
        Description::new("unruly", "1.0.0", "Misbehaves on request")
            .hook(Hook::Instances)
            .hook(Hook::Maintenance)
            .hook(Hook::Consolidation)
            .hook(Hook::Pricing)
            .hook(Hook::Limits)
            .reads("namespace")
            .reads("owner")
            .optional("misdeed", Kind::String, "What to do wrong")
            .optional("owner", Kind::String, "Misbehave only when asked about this owner's pods")
            .optional("atLoad", Kind::Boolean, "Misbehave while the config is checked, too")
            .optional("inLimits", Kind::Boolean, "Misbehave in the limits hook, too")
    }

    fn validate(&self) -> Result<()> {
        if self.at_load { self.misdeed.commit() } else { Ok(()) }
    }
}

/// Logs all that the call shows, commits the misdeed, and returns it for those that lie in the answer.
fn begin(config: &str, workloads: &[Workload], pods: &[Pod]) -> Result<Misdeed> {
    // This installs the SDK's panic hook.
    <Exports<Unruly> as metadata::Guest>::describe();
    let Unruly { misdeed, owner, .. } = parse_config(config)?;
    workloads.iter().for_each(|it| log::debug(format!("sees workload {} {}", it.namespace, it.owner)));
    pods.iter().for_each(|pod| log::debug(format!("sees pod {}", pod.name)));
    let provoked = owner.is_none_or(|owner| workloads.iter().any(|it| it.owner == owner));
    if provoked { misdeed.commit().map(|()| misdeed) } else { Ok(Misdeed::None) }
}

fn answers<T: Clone>(misdeed: Misdeed, answer: T, asked: usize) -> Vec<T> {
    vec![answer; asked - usize::from(misdeed == Misdeed::MissingAnswer)]
}

fn reason(misdeed: Misdeed) -> String {
    match misdeed {
        Misdeed::HugeAnswer => "x".repeat(16 << 20),
        Misdeed::LongReason => "\u{1b}[2J\nlong ".repeat(1000),
        _ => "as it pleases".into(),
    }
}

impl metadata::Guest for Unruly {
    fn describe() -> Description {
        <Self as Policy>::describe()
    }

    fn validate(config: String) -> Result<()> {
        <Exports<Self> as metadata::Guest>::validate(config)
    }
}

impl instances::Guest for Unruly {
    fn select_instances(request: instances::InstancesRequest) -> Result<Vec<Selection>> {
        let misdeed = begin(&request.config, &request.workloads, &[])?;
        let offerings = request.catalog.offering_prices.len() as u32;
        let tiers = match misdeed {
            Misdeed::Refuse | Misdeed::LongReason => Vec::new(),
            Misdeed::OutOfRange => vec![vec![offerings]],
            Misdeed::ManyTiers => vec![vec![0]; 65],
            _ => vec![(0..offerings).collect()],
        };
        Ok(answers(misdeed, Selection::new(tiers).because(reason(misdeed)), request.workloads.len()))
    }
}

impl maintenance::Guest for Unruly {
    fn check_maintenance(request: maintenance::MaintenanceRequest) -> Result<Vec<Permission>> {
        let misdeed = begin(&request.config, &request.workloads, &request.pods)?;
        let permission = Permission { allow: misdeed != Misdeed::Refuse, ..Permission::allow(reason(misdeed)) };
        Ok(answers(misdeed, permission, request.workloads.len()))
    }
}

impl consolidation::Guest for Unruly {
    fn review_consolidation(request: consolidation::ConsolidationRequest) -> Result<Verdict> {
        let misdeed = begin(&request.config, &request.workloads, &request.pods)?;
        log::debug(format!("sees {} evictions", request.recent_evictions.len()));
        Ok(Verdict { approve: misdeed != Misdeed::Refuse, ..Verdict::approve(reason(misdeed)) })
    }
}

impl pricing::Guest for Unruly {
    fn set_prices(request: pricing::PricingRequest) -> Result<pricing::Prices> {
        let misdeed = begin(&request.config, &[], &[])?;
        let listed = request.catalog.offering_prices;
        let per_hour = match misdeed {
            Misdeed::Reprice => vec![0.001; listed.len()],
            Misdeed::OutOfRange => vec![f64::NAN; listed.len()],
            Misdeed::MissingAnswer => Vec::new(),
            _ => listed,
        };
        Ok(pricing::Prices { per_hour, extra: Vec::new() })
    }
}

impl limits::Guest for Unruly {
    fn state_limits(request: limits::LimitsRequest) -> Result<Vec<Limit>> {
        if !parse_config::<Self>(&request.config)?.in_limits {
            return Ok(Vec::new());
        }
        Ok(match begin(&request.config, &[], &[])? {
            Misdeed::OutOfRange => vec![Limit { name: "reboots-per-hour".into(), ..Limit::evictions_per_hour(1) }],
            _ => Vec::new(),
        })
    }
}

impl configured::Guest for Unruly {
    fn describe_configured(config: String) -> Result<Description> {
        <Exports<Self> as configured::Guest>::describe_configured(config)
    }
}

tenon_sdk::bindings::export!(Unruly with_types_in tenon_sdk::bindings);
