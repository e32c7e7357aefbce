//! One question to a policy, and what came of it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::limits;
use crate::wit::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hook {
    Instances,
    Maintenance,
    Consolidation,
    Pricing,
    Limits,
}

impl Hook {
    pub const ALL: [Self; 5] = [Self::Instances, Self::Maintenance, Self::Consolidation, Self::Pricing, Self::Limits];

    pub fn name(self) -> &'static str {
        ["instances", "maintenance", "consolidation", "pricing", "limits"][self as usize]
    }
}

/// The limits that the host counts.
pub const EVICTIONS_PER_HOUR: &str = "evictions-per-hour";
pub const DOLLARS_PER_HOUR: &str = "dollars-per-hour";
pub const ON_DEMAND_PERCENT: &str = "on-demand-percent";

/// As JSON, this is a recorded call.
#[derive(Deserialize, Serialize)]
pub struct Recording {
    #[serde(flatten)]
    pub question: Question,
    /// The first release recorded none.
    #[serde(default)]
    pub result: Option<Result<Answer, String>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    Instances(InstancesRequest),
    Maintenance(MaintenanceRequest),
    Consolidation(ConsolidationRequest),
    Pricing(PricingRequest),
    Limits(LimitsRequest),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Instances(Vec<Selection>),
    Maintenance(Vec<Permission>),
    Consolidation(Verdict),
    Pricing(Prices),
    Limits(Vec<Limit>),
}

pub struct Call<T> {
    /// The error is the guest's own message, or the limit that it ran into.
    pub result: Result<T, String>,
    pub logs: Vec<LogLine>,
    pub fuel: u64,
    pub time: Duration,
    /// Whether it was stopped for want of fuel or time.
    pub ran_out: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    /// The guest's level, or `output` for what it printed.
    pub level: &'static str,
    pub message: String,
}

impl Answer {
    /// In a few words, for each workload, or else once.
    pub fn summaries(&self) -> Vec<String> {
        let because = |verdict: String, reason: &str| match reason {
            "" => verdict,
            _ => format!("{verdict}: {}", limits::one_line(reason)),
        };
        let selection = |it: &Selection| {
            because(format!("keeps {} offerings", it.tiers.iter().map(Vec::len).sum::<usize>()), &it.reason)
        };
        let permission = |it: &Permission| {
            let until = it.until.and_then(|until| jiff::Timestamp::from_second(until).ok());
            let until = until.map(|until| format!(" until {until}")).unwrap_or_default();
            because(format!("{}{until}", if it.allow { "allows" } else { "holds" }), &it.reason)
        };
        match self {
            Self::Instances(selections) => selections.iter().map(selection).collect(),
            Self::Maintenance(permissions) => permissions.iter().map(permission).collect(),
            Self::Consolidation(it) => vec![because(if it.approve { "approves" } else { "vetoes" }.into(), &it.reason)],
            Self::Pricing(prices) => vec![format!("prices {} offerings", prices.per_hour.len())],
            Self::Limits(limits) if limits.is_empty() => vec!["states no limit".into()],
            Self::Limits(limits) => {
                vec![Vec::from_iter(limits.iter().take(8).map(|it| format!("{} is {}", it.name, it.value))).join(", ")]
            }
        }
    }

    /// What a permission's `extra` says that the workload's owner has to fix.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = LogLine> {
        let permissions = if let Self::Maintenance(permissions) = self { &permissions[..] } else { &[] };
        let warnings = permissions.iter().filter_map(|it| it.extra.iter().find(|(key, _)| key == "warning"));
        warnings.map(|(_, message)| LogLine { level: "warn", message: limits::one_line(message) })
    }
}

impl Question {
    pub fn hook(&self) -> Hook {
        match self {
            Self::Instances(_) => Hook::Instances,
            Self::Maintenance(_) => Hook::Maintenance,
            Self::Consolidation(_) => Hook::Consolidation,
            Self::Pricing(_) => Hook::Pricing,
            Self::Limits(_) => Hook::Limits,
        }
    }

    pub(crate) fn fuel(&self) -> u64 {
        limits::FUEL
            + match self {
                Self::Instances(request) => limits::FUEL_PER_SELECTION * request.workloads.len() as u64,
                Self::Maintenance(request) => limits::FUEL_PER_PERMISSION * request.workloads.len() as u64,
                Self::Consolidation(_) | Self::Pricing(_) | Self::Limits(_) => 0,
            }
    }

    /// Refuses an answer that does not fit the question, so that nothing later has to doubt it.
    pub(crate) fn check(&self, answer: &Answer) -> Result<(), String> {
        let one_each = |given: usize, asked: usize, what: &str| {
            (given == asked)
                .then_some(())
                .ok_or_else(|| format!("it gave {given} answers for {asked} {what}; give one for each"))
        };
        match (self, answer) {
            (Self::Instances(request), Answer::Instances(selections)) => {
                one_each(selections.len(), request.workloads.len(), "workloads")?;
                if selections.iter().any(|selection| selection.tiers.len() > limits::TIERS) {
                    return Err(format!("it gave more than {} tiers; use fewer, or rank with scores", limits::TIERS));
                }
                selections.iter().try_for_each(|it| crate::scores::scores(it, &request.catalog).map(drop))?;
                let offerings = request.catalog.offering_prices.len();
                let stray = selections
                    .iter()
                    .flat_map(|selection| selection.tiers.iter().flatten())
                    .find(|&&index| index as usize >= offerings);
                stray.map_or(Ok(()), |index| {
                    Err(format!("it named offering {index}, but the catalog has only {offerings}"))
                })
            }
            (Self::Maintenance(request), Answer::Maintenance(permissions)) => {
                one_each(permissions.len(), request.workloads.len(), "workloads")
            }
            (Self::Pricing(request), Answer::Pricing(prices)) => {
                one_each(prices.per_hour.len(), request.catalog.offering_prices.len(), "offerings")?;
                let stray = prices.per_hour.iter().find(|price| !(0.0..1e9).contains(*price));
                stray.map_or(Ok(()), |price| {
                    Err(format!("it gave the price {price}; prices are finite and not negative"))
                })
            }
            (_, Answer::Limits(limits)) => limits.iter().try_for_each(|Limit { name, value, .. }| match &**name {
                EVICTIONS_PER_HOUR if *value >= 0.0 && value.fract() == 0.0 => Ok(()),
                EVICTIONS_PER_HOUR => Err(format!("it gave {value} as {name}; give a whole number, 0 or more")),
                DOLLARS_PER_HOUR if *value >= 0.0 => Ok(()),
                DOLLARS_PER_HOUR => Err(format!("it gave {value} as {name}; give 0 or more")),
                ON_DEMAND_PERCENT if (0.0..=100.0).contains(value) => Ok(()),
                ON_DEMAND_PERCENT => Err(format!("it gave {value} as {name}; give 0 to 100")),
                _ => Err(format!(
                    "it stated the limit {name:?}, which Tenon does not count; it counts {EVICTIONS_PER_HOUR}, {DOLLARS_PER_HOUR} and {ON_DEMAND_PERCENT}"
                )),
            }),
            _ => Ok(()),
        }
    }
}
