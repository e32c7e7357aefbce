//! The rules that a workload's own annotations stand for.
//!
//! They owe nothing to the config, not even its time zone: Tenon also runs this policy for all pods with an empty
//! config, and the two runs must read the same hours.

use tenon_sdk::time::TimeZone;
use tenon_sdk::{Result, Workload};

use crate::schedule::{Effect, Rule};
use crate::window::Windows;

const TIME_ZONE: &str = "tenon.dev/time-zone";

const HOURS: [(&str, Effect); 4] = [
    ("tenon.dev/do-not-disrupt-during", Effect::Deny),
    ("karpenter.sh/do-not-disrupt-during", Effect::Deny),
    ("tenon.dev/maintenance", Effect::Allow),
    ("karpenter.sh/maintenance", Effect::Allow),
];

pub fn keys() -> impl Iterator<Item = &'static str> {
    HOURS.into_iter().map(|(key, _)| key).chain([TIME_ZONE])
}

pub fn rules(workload: &Workload) -> Result<Vec<Rule<TimeZone>>> {
    let mut rules = Vec::new();
    for (key, effect) in HOURS {
        let Some(text) = workload.annotation(key) else { continue };
        let windows: Windows = text.parse().map_err(|problem| format!("annotation {key}: {problem}"))?;
        rules.push(windows.rule(effect, &time_zone(workload)?).set_by(key));
    }
    Ok(rules)
}

fn time_zone(workload: &Workload) -> Result<TimeZone> {
    let zone = workload.annotation(TIME_ZONE).map_or_else(|| Ok(TimeZone::default()), TimeZone::new);
    zone.map_err(|problem| format!("annotation {TIME_ZONE}: {problem}"))
}
