//! A NodePool's rules for disruption.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{Dollars, Duration, FieldError, Percent, Portion};
use tenon_model::{Budget, CanaryRules, Consolidation, DisruptionRules, Reason, Recurrence};

use crate::NodeTemplateSpec;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DisruptionSpec {
    /// The default is WhenEmptyOrUnderutilized.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consolidation_policy: Option<ConsolidationPolicy>,
    /// How long a node must be quiet before it is consolidated. The default is 0s; Never also keeps empty nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consolidate_after: Option<Duration>,
    /// The smallest active budget for a reason applies. The default is 10% at all times.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 50))]
    pub budgets: Option<Vec<BudgetSpec>>,
    /// How long teams may hold back a drifted or expired node. The default is 336h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_hold: Option<Duration>,
    /// How many nodes may be closed and waiting for their pods' windows. By default, 10% may wait with no known end,
    /// and any number for windows that will come.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_staged: Option<Portion>,
    /// The least that a consolidation must save, of the removed nodes' price. The default is 10%.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_savings: Option<Percent>,
    /// What one eviction is worth, in dollars. A consolidation must repay that for each pod that it moves. With 0, it
    /// also does not wait for nodes to empty by themselves. The default is 0.05.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eviction_cost: Option<Dollars>,
    /// The same for a pod whose spot node is taken back. With 0, Tenon ignores that risk, and rebalance
    /// recommendations. The default is the evictionCost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interruption_cost: Option<Dollars>,
    /// Whether deletion costs and soft taints steer scale-downs and new pods, so that nodes empty without evictions.
    /// The default is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steering: Option<bool>,
    /// Whether a drifted or expired node may be drained before its replacement exists, when only its own slot or
    /// its share of a limit would make room for that. Its pods are then down until the replacement is up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drain_when_full: bool,
    /// How a new image or template proves itself before it replaces the pool's nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canary: Option<CanarySpec>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CanarySpec {
    /// How many nodes get it first. The default is 1. With 0, a rollout never stops by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u32>,
    /// How long they and their pods must stay healthy. The default is 10m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soak: Option<Duration>,
    /// How long a new node, or a pod on one, may fail to be Ready. The default is 10m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_timeout: Option<Duration>,
    /// The name of a NodePool whose rollout must finish before this one's begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

impl CanarySpec {
    fn read(&self) -> Result<CanaryRules, FieldError> {
        let defaults = CanaryRules::default();
        let length = |field: &str, stated: &Option<Duration>, default| {
            let fault =
                || FieldError::new(format!("spec.disruption.canary.{field}"), "it must end; write one such as 10m");
            stated.as_ref().map_or(Some(default), Duration::value).ok_or_else(fault)
        };
        Ok(CanaryRules {
            nodes: self.nodes.unwrap_or(defaults.nodes),
            soak: length("soak", &self.soak, defaults.soak)?,
            ready_timeout: length("readyTimeout", &self.ready_timeout, defaults.ready_timeout)?,
            after: self.after.as_deref().filter(|name| !name.is_empty()).map(Into::into),
        })
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum ConsolidationPolicy {
    WhenEmpty,
    WhenEmptyOrUnderutilized,
    Balanced,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BudgetSpec {
    /// How many nodes may be disrupted at once. A percentage is rounded up. The default is 10%.
    pub nodes: Option<Portion>,
    /// Five-field cron for when the budget becomes active. It needs a duration.
    pub schedule: Option<String>,
    pub duration: Option<Duration>,
    /// The IANA time zone of the schedule. The default is UTC.
    pub time_zone: Option<String>,
    /// All reasons if absent.
    pub reasons: Option<Vec<BudgetReason>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum BudgetReason {
    Empty,
    Underutilized,
    Drifted,
    Expired,
}

impl DisruptionSpec {
    pub(super) fn read(&self, template: &NodeTemplateSpec) -> Result<DisruptionRules, FieldError> {
        let defaults = DisruptionRules::default();
        let budget = |(index, budget): (usize, &BudgetSpec)| {
            budget.read().map_err(|(field, message)| {
                FieldError::new(format!("spec.disruption.budgets[{index}].{field}"), message)
            })
        };
        let budgets = self.budgets.as_ref().map(|budgets| budgets.iter().enumerate().map(budget).collect());
        let stated = |duration: &Option<Duration>, default| duration.as_ref().map_or(default, Duration::value);
        let eviction_cost = self.eviction_cost.as_ref().map_or(defaults.eviction_cost, Dollars::value);
        Ok(DisruptionRules {
            consolidation: match self.consolidation_policy {
                Some(ConsolidationPolicy::WhenEmpty) => Consolidation::WhenEmpty,
                Some(ConsolidationPolicy::WhenEmptyOrUnderutilized) => Consolidation::WhenEmptyOrUnderutilized,
                Some(ConsolidationPolicy::Balanced) => Consolidation::Balanced,
                None => defaults.consolidation,
            },
            consolidate_after: stated(&self.consolidate_after, defaults.consolidate_after),
            expire_after: stated(&template.expire_after, defaults.expire_after),
            termination_grace_period: stated(&template.termination_grace_period, defaults.termination_grace_period),
            max_hold: stated(&self.max_hold, defaults.max_hold),
            budgets: budgets.unwrap_or(Ok(defaults.budgets))?,
            max_staged: self.max_staged.as_ref().map(Portion::value),
            min_savings: self.min_savings.as_ref().map_or(defaults.min_savings, Percent::share),
            eviction_cost,
            interruption_cost: self.interruption_cost.as_ref().map_or(eviction_cost, Dollars::value),
            steering: self.steering.unwrap_or(defaults.steering),
            drains_first: self.drain_when_full,
            canary: self.canary.clone().unwrap_or_default().read()?,
        })
    }
}

impl BudgetSpec {
    /// The error names the field at fault.
    fn read(&self) -> Result<Budget, (&'static str, String)> {
        let active = match (&self.schedule, &self.duration) {
            (None, None) if self.time_zone.is_some() => {
                return Err(("timeZone", "there is no schedule for it; add one, or remove it".into()));
            }
            (None, None) => None,
            (Some(_), None) => return Err(("schedule", "it needs a duration; add one, such as 8h".into())),
            (None, Some(_)) => return Err(("duration", "it needs a schedule; add one, such as @daily".into())),
            (Some(schedule), Some(duration)) => {
                let duration = duration.value().filter(|duration| duration.is_positive());
                let duration = duration.ok_or(("duration", "it must be above zero; write one such as 8h".into()))?;
                let name = self.time_zone.as_deref().unwrap_or("UTC");
                let zone = jiff::tz::TimeZoneDatabase::bundled().get(name);
                let zone = zone.map_err(|_| {
                    ("timeZone", format!("{name:?} is unknown; write an IANA name such as Europe/Paris"))
                })?;
                Some(Recurrence::new(schedule, zone, duration).map_err(|message| ("schedule", message))?)
            }
        };
        let reason = |reason: &BudgetReason| match reason {
            BudgetReason::Empty => Reason::Empty,
            BudgetReason::Underutilized => Reason::Underutilized,
            BudgetReason::Drifted => Reason::Drifted,
            BudgetReason::Expired => Reason::Expired,
        };
        Ok(Budget {
            nodes: self.nodes.as_ref().map_or(tenon_model::Portion::DEFAULT, Portion::value),
            active,
            reasons: self.reasons.iter().flatten().map(reason).collect(),
        })
    }
}
