//! The built-in `team-limits`: states limits, and leaves the counting to the host.

use serde::Deserialize;
use tenon_sdk::{Count, Description, Hook, Kind, Limit, Policy, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct TeamLimits {
    max_evictions_per_hour: Option<Count>,
}

impl Policy for TeamLimits {
    fn describe() -> Description {
        Description::new("team-limits", env!("CARGO_PKG_VERSION"), "States limits that Tenon counts")
            .hook(Hook::Limits)
            .optional("maxEvictionsPerHour", Kind::Integer, "The most evictions in any hour, for all reasons together")
    }

    fn limits(&self, _namespace: &str) -> Result<Vec<Limit>> {
        Ok(Vec::from_iter(self.max_evictions_per_hour.map(|Count(most)| Limit::evictions_per_hour(most))))
    }
}

tenon_sdk::export_policy!(TeamLimits);
