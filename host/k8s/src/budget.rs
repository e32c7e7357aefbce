//! PodDisruptionBudgets.

use serde::Deserialize;
use tenon_model::{Allowance, PodBudget, Selector};

use crate::error::FieldError;
use crate::limits::check_selectors;
use crate::meta::Meta;
use crate::scalars::Portion;
use crate::selectors::LabelSelector;

#[derive(Deserialize)]
pub struct PodBudgetManifest {
    metadata: Meta,
    #[serde(default)]
    spec: PodBudgetSpec,
    #[serde(default)]
    status: PodBudgetStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodBudgetSpec {
    selector: Option<LabelSelector>,
    min_available: Option<Portion>,
    max_unavailable: Option<Portion>,
    unhealthy_pod_eviction_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodBudgetStatus {
    observed_generation: i64,
    disruptions_allowed: Option<u32>,
    expected_pods: Option<u32>,
    current_healthy: u32,
    desired_healthy: u32,
}

impl PodBudgetManifest {
    /// What its spec asks for, whatever its status reports.
    pub fn stated_allowance(&self) -> Option<Allowance> {
        let least = self.spec.min_available.as_ref().map(|least| Allowance::MinAvailable(least.value()));
        least.or(self.spec.max_unavailable.as_ref().map(|most| Allowance::MaxUnavailable(most.value())))
    }

    pub fn read(self) -> Result<PodBudget, FieldError> {
        let stated = self.stated_allowance();
        let Self { metadata, spec, status } = self;
        // `kubectl create --dry-run` prints a status of zeros, which no controller has filled in.
        let is_blank = metadata.uid.is_none() && status.expected_pods == Some(0);
        let reported = status.disruptions_allowed.filter(|_| !is_blank);
        let allowance = match (reported, spec.min_available, spec.max_unavailable) {
            (_, Some(_), Some(_)) => {
                return Err(FieldError::new("spec.maxUnavailable", "minAvailable is set too; remove one"));
            }
            // The Eviction API refuses until the controller has caught up.
            _ if metadata.uid.is_some() && status.observed_generation < metadata.generation => Allowance::Reported(0),
            (Some(allowed), ..) => Allowance::Reported(allowed),
            (None, ..) => stated.unwrap_or(Allowance::Reported(0)),
        };
        let selector = spec.selector.as_ref().map_or_else(Selector::nothing, LabelSelector::selector);
        check_selectors([&selector].into_iter())
            .map_err(|why| FieldError::new("spec.selector", format!("{why}; shorten them")))?;
        Ok(PodBudget {
            selector,
            is_met: status.desired_healthy > 0 && status.current_healthy >= status.desired_healthy,
            allowance,
            spares_only_ready: spec.unhealthy_pod_eviction_policy == "AlwaysAllow",
        })
    }
}
