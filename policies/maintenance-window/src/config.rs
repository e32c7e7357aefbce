//! The policy's settings, and the rules that they stand for.

use serde::Deserialize;
use tenon_sdk::Result;
use tenon_sdk::time::TimeZone;

use crate::schedule::{Effect, Rule};
use crate::window::Windows;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    time_zone: TimeZone,
    allow: Vec<Windows>,
    deny: Vec<Windows>,
    freezes: Vec<Freeze>,
    reasons: Vec<Reason>,
}

/// The times stay text until the time zone is known.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a freeze like {from: 2026-12-24, to: 2026-12-27}")]
struct Freeze {
    from: String,
    to: String,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Reason(String);

impl TryFrom<String> for Reason {
    type Error = String;

    fn try_from(text: String) -> Result<Self> {
        const REASONS: [&str; 5] = ["Empty", "Underutilized", "Drifted", "Expired", "Unhealthy"];
        let known = REASONS.into_iter().find(|reason| reason.eq_ignore_ascii_case(&text));
        known
            .map(|reason| Self(reason.into()))
            .ok_or_else(|| format!("unknown reason `{text}`; write one of {}", REASONS.join(", ")))
    }
}

impl Config {
    pub fn governs(&self, reason: &str) -> bool {
        self.reasons.is_empty() || self.reasons.iter().any(|it| it.0 == reason)
    }

    pub fn rules(&self) -> Result<Vec<Rule<TimeZone>>> {
        let mut rules = Vec::new();
        for (index, freeze) in self.freezes.iter().enumerate() {
            rules.push(freeze.rule(&self.time_zone).map_err(|problem| format!("freezes[{index}].{problem}"))?);
        }
        for windows in &self.deny {
            rules.push(windows.rule(Effect::Deny, &self.time_zone));
        }
        if !self.allow.is_empty() {
            rules.push(Windows::union(&self.allow).rule(Effect::Allow, &self.time_zone));
        }
        Ok(rules)
    }
}

impl Freeze {
    fn rule(&self, zone: &TimeZone) -> Result<Rule<TimeZone>> {
        let from = zone.parse(&self.from).map_err(|problem| format!("from: {problem}"))?;
        let to = zone.parse(&self.to).map_err(|problem| format!("to: {problem}"))?;
        if to <= from {
            return Err(format!(
                "to: `{}` is not after `{}`; write the first moment after the freeze",
                self.to, self.from
            ));
        }
        let cause = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        Ok(Rule::freeze(from..to, format!("frozen from {} to {}{cause}", self.from, self.to)))
    }
}
