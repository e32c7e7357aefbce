//! What a case expects, checked against what the policy did.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;
use tenon_policy::{Answer, Hook, LogLine, Question, wit};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    tiers: Option<Vec<Vec<String>>>,
    keeps: Option<Vec<String>>,
    refuses: Option<Vec<String>>,
    prices: Option<BTreeMap<String, f64>>,
    scores: Option<BTreeMap<String, f64>>,
    limits: Option<BTreeMap<String, f64>>,
    allow: Option<bool>,
    until: Option<Until>,
    approve: Option<bool>,
    reason: Option<String>,
    log: Option<String>,
    error: Option<String>,
}

/// A time, or `never`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Until(Option<Timestamp>);

impl TryFrom<String> for Until {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let time = (text != "never").then(|| text.parse()).transpose();
        time.map(Self).map_err(|_| format!("{text:?} is no time; write one such as 2026-01-14T12:00:00Z, or never"))
    }
}

impl Expectation {
    /// A key that the case could never satisfy or break: one of another hook, or an answer beside `error`.
    pub fn misplaced_key(&self, hook: Option<Hook>) -> Option<&'static str> {
        use Hook::*;
        let keys: [(&str, bool, &[Hook]); 11] = [
            ("scores", self.scores.is_some(), &[Instances]),
            ("limits", self.limits.is_some(), &[Limits]),
            ("tiers", self.tiers.is_some(), &[Instances]),
            ("keeps", self.keeps.is_some(), &[Instances]),
            ("refuses", self.refuses.is_some(), &[Instances]),
            ("prices", self.prices.is_some(), &[Pricing]),
            ("allow", self.allow.is_some(), &[Maintenance]),
            ("until", self.until.is_some(), &[Maintenance]),
            ("approve", self.approve.is_some(), &[Consolidation]),
            ("reason", self.reason.is_some(), &[Instances, Maintenance, Consolidation]),
            ("log", self.log.is_some(), &Hook::ALL),
        ];
        let is_answered = |key, hooks: &[Hook]| {
            hook.is_some_and(|hook| hooks.contains(&hook)) && (self.error.is_none() || key == "log")
        };
        keys.into_iter().find(|&(key, given, hooks)| given && !is_answered(key, hooks)).map(|(key, ..)| key)
    }

    /// Every way in which the outcome falls short.
    pub fn faults(&self, outcome: Result<Option<(&Question, &Answer)>, &str>, logs: &[LogLine]) -> Vec<String> {
        let mut faults = Vec::new();
        if let Some(text) = self.log.as_ref().filter(|text| !logs.iter().any(|line| line.message.contains(*text))) {
            faults.push(format!("expected a log line with {text:?}"));
        }
        match (outcome, &self.error) {
            (Err(message), Some(text)) if message.contains(text) => {}
            (_, Some(text)) => faults.push(format!("expected an error with {text:?}")),
            (Err(_), None) => faults.push("expected no error".into()),
            (Ok(None), None) => {}
            (Ok(Some((question, answer))), None) => self.check_answer(question, answer, &mut faults),
        }
        faults.dedup();
        faults
    }

    fn check_answer(&self, question: &Question, answer: &Answer, faults: &mut Vec<String>) {
        let mut reasons = Vec::new();
        match (question, answer) {
            (Question::Instances(request), Answer::Instances(selections)) => {
                for selection in selections {
                    faults.extend(self.check_selection(&request.catalog, selection).err());
                    reasons.push(&selection.reason);
                }
            }
            (Question::Pricing(request), Answer::Pricing(prices)) => {
                for (name, price) in self.prices.iter().flatten() {
                    let wrong = |offerings: BTreeSet<u32>| {
                        offerings
                            .into_iter()
                            .map(|index| prices.per_hour[index as usize])
                            .find(|given| (given - price).abs() > 1e-6)
                    };
                    let fault = offerings(&request.catalog, std::slice::from_ref(name)).map(wrong);
                    faults.extend(fault.map_or_else(Some, |given| {
                        given.map(|given| format!("expected {name} at {price}, not {given}"))
                    }));
                }
            }
            (_, Answer::Maintenance(permissions)) => {
                for permission in permissions {
                    faults.extend(
                        self.allow
                            .filter(|&allow| allow != permission.allow)
                            .map(|allow| format!("expected allow: {allow}")),
                    );
                    if let Some(Until(until)) = self.until
                        && until.map(Timestamp::as_second) != permission.until
                    {
                        faults.push(format!(
                            "expected until: {}",
                            until.map_or("never".into(), |until| until.to_string())
                        ));
                    }
                    reasons.push(&permission.reason);
                }
            }
            (_, Answer::Consolidation(verdict)) => {
                faults.extend(
                    self.approve
                        .filter(|&approve| approve != verdict.approve)
                        .map(|approve| format!("expected approve: {approve}")),
                );
                reasons.push(&verdict.reason);
            }
            (_, Answer::Limits(limits)) => {
                let stated: BTreeMap<String, f64> = limits.iter().map(|it| (it.name.clone(), it.value)).collect();
                faults.extend(
                    self.limits.iter().filter(|it| **it != stated).map(|it| format!("expected the limits {it:?}")),
                );
            }
            _ => {}
        }
        faults.extend(
            self.reason
                .as_ref()
                .filter(|text| !reasons.iter().all(|reason| reason.contains(*text)))
                .map(|text| format!("expected a reason with {text:?}")),
        );
    }

    fn check_selection(&self, catalog: &wit::Catalog, selection: &wit::Selection) -> Result<(), String> {
        let tiers: Vec<BTreeSet<u32>> =
            selection.tiers.iter().filter(|tier| !tier.is_empty()).map(|tier| tier.iter().copied().collect()).collect();
        let kept: BTreeSet<u32> = tiers.iter().flatten().copied().collect();
        if let Some(expected) = &self.tiers
            && expected.iter().map(|tier| offerings(catalog, tier)).collect::<Result<Vec<_>, _>>()? != tiers
        {
            return Err(format!("expected the tiers {expected:?}"));
        }
        for (name, score) in self.scores.iter().flatten() {
            let given = tenon_policy::scores(selection, catalog)?.ok_or("expected scores")?;
            let mut named =
                offerings(catalog, std::slice::from_ref(name))?.into_iter().map(|it| given[it as usize].get());
            if let Some(wrong) = named.find(|given| (given / score - 1.0).abs() > 1e-4) {
                return Err(format!("expected {name} to score {score}, not {wrong}"));
            }
        }
        for (names, wanted, verb) in [(&self.keeps, true, "keep"), (&self.refuses, false, "refuse")] {
            if let Some(stray) = offerings(catalog, names.as_deref().unwrap_or_default())?
                .into_iter()
                .find(|offering| kept.contains(offering) != wanted)
            {
                return Err(format!("expected it to {verb} {}", offering_name(catalog, stray)));
            }
        }
        Ok(())
    }
}

/// `TYPE/CAPACITY-TYPE/ZONE`.
pub fn offering_name(catalog: &wit::Catalog, offering: u32) -> String {
    let at = |column: &[u32]| column.get(offering as usize).map_or(usize::MAX, |&index| index as usize);
    let instance_type = catalog.instance_types.get(at(&catalog.offering_types)).map(|it| &it.name);
    let parts = [
        instance_type,
        catalog.capacity_types.get(at(&catalog.offering_capacity_types)),
        catalog.zones.get(at(&catalog.offering_zones)),
    ];
    parts.map(|part| part.map_or("?", String::as_str)).join("/")
}

/// A name that matches nothing is an error, since an expectation about it could never fail.
fn offerings(catalog: &wit::Catalog, names: &[String]) -> Result<BTreeSet<u32>, String> {
    let mut all = BTreeSet::new();
    for name in names {
        let named = |&offering: &u32| (offering_name(catalog, offering) + "/").starts_with(&format!("{name}/"));
        let found: Vec<u32> = (0..catalog.offering_prices.len() as u32).filter(named).collect();
        if found.is_empty() {
            return Err(format!("the case's catalog has no offering {name}"));
        }
        all.extend(found);
    }
    Ok(all)
}
