//! The built-in `team-limits`: states limits, and leaves the counting to the host.

use serde::Deserialize;
use tenon_sdk::{Amount, Count, Description, Hook, Kind, Limit, Policy, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct TeamLimits {
    max_evictions_per_hour: Option<Count>,
    max_dollars_per_hour: Option<Amount>,
}

impl Policy for TeamLimits {
    fn describe() -> Description {
        Description::new("team-limits", env!("CARGO_PKG_VERSION"), "States limits that Tenon counts")
            .hook(Hook::Limits)
            .optional("maxEvictionsPerHour", Kind::Integer, "The most evictions in any hour, for all reasons together")
            .optional("maxDollarsPerHour", Kind::Number, "The pods' share of the nodes, beyond which none is launched")
    }

    fn limits(&self, _namespace: &str) -> Result<Vec<Limit>> {
        let evictions = self.max_evictions_per_hour.map(|Count(most)| Limit::evictions_per_hour(most));
        let dollars = self.max_dollars_per_hour.map(|Amount(most)| Limit::dollars_per_hour(most));
        Ok(evictions.into_iter().chain(dollars).collect())
    }
}

tenon_sdk::export_policy!(TeamLimits);
