//! The built-in `team-limits`: states limits, and leaves the counting to the host.

use serde::Deserialize;
use tenon_sdk::{Amount, Count, Description, Hook, Kind, Limit, Percent, Policy, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct TeamLimits {
    max_evictions_per_hour: Option<Count>,
    max_dollars_per_hour: Option<Amount>,
    min_on_demand_percent: Option<Percent>,
}

impl Policy for TeamLimits {
    fn describe() -> Description {
        Description::new("team-limits", env!("CARGO_PKG_VERSION"), "States limits that Tenon counts")
            .hook(Hook::Limits)
            .optional("maxEvictionsPerHour", Kind::Integer, "The most evictions in any hour, for all reasons together")
            .optional("maxDollarsPerHour", Kind::Number, "The pods' share of the nodes, beyond which none is launched")
            .optional("minOnDemandPercent", Kind::Number, "The least share of each workload's pods that is not on spot")
    }

    fn limits(&self, _namespace: &str) -> Result<Vec<Limit>> {
        let evictions = self.max_evictions_per_hour.map(|Count(most)| Limit::evictions_per_hour(most));
        let dollars = self.max_dollars_per_hour.map(|Amount(most)| Limit::dollars_per_hour(most));
        let on_demand = self.min_on_demand_percent.map(|Percent(least)| Limit::on_demand_percent(least));
        Ok(evictions.into_iter().chain(dollars).chain(on_demand).collect())
    }
}

tenon_sdk::export_policy!(TeamLimits);
