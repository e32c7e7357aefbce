//! The built-in `rules`: answers the hooks with expressions in CEL.

mod check;
mod offerings;
mod paths;
mod rule;
mod schema;
mod values;

use std::collections::BTreeSet;
use std::sync::Arc;

use cel::{Context, Env};
use serde::Deserialize;
use tenon_sdk::time::{DAY, HOUR, MINUTE, Timestamp};
use tenon_sdk::{
    Catalog, Consolidation, Data, Description, Hook, Kind, Maintenance, Permission, Policy, Result, Selection, Verdict,
    Workload,
};

use crate::offerings::{Filter, Results};
use crate::rule::Rule;
use crate::schema::{OF_ALLOW, OF_APPROVE, OF_OFFERINGS, Type};

/// The host takes 64 tiers, and the last is for what no rule prefers.
const MOST_PREFERENCES: usize = 63;
/// How far ahead a change of `allow` is sought. A weekly window is always within it.
const LOOK_AHEAD: i64 = 8 * DAY;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    keep: Option<String>,
    prefer: Vec<String>,
    score: Option<String>,
    allow: Option<String>,
    approve: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "Config")]
struct Rules {
    env: Arc<Env>,
    keep: Option<Rule>,
    prefer: Vec<Rule>,
    score: Option<Rule>,
    allow: Option<Rule>,
    approve: Option<Rule>,
    message: Option<String>,
    data: Vec<(String, String)>,
}

impl TryFrom<Config> for Rules {
    type Error = String;

    fn try_from(config: Config) -> Result<Self> {
        if config.prefer.len() > MOST_PREFERENCES {
            return Err(format!("prefer: it has more than {MOST_PREFERENCES} rules; use score instead"));
        }
        let mut env = Env::stdlib();
        env.add_extension(cel::extensions::strings).map_err(|error| error.to_string())?;
        let env = Arc::new(env);
        let rule = |name, source: &Option<String>, result, variables| {
            source.as_ref().map(|source| Rule::new(name, source, result, variables, &env)).transpose()
        };
        let preference = |(rank, source): (usize, &String)| {
            Rule::new(&format!("prefer[{rank}]"), source, Type::Bool, OF_OFFERINGS, &env)
        };
        Ok(Self {
            keep: rule("keep", &config.keep, Type::Bool, OF_OFFERINGS)?,
            prefer: config.prefer.iter().enumerate().map(preference).collect::<Result<_>>()?,
            score: rule("score", &config.score, Type::Double, OF_OFFERINGS)?,
            allow: rule("allow", &config.allow, Type::Bool, OF_ALLOW)?,
            approve: rule("approve", &config.approve, Type::Bool, OF_APPROVE)?,
            message: config.message,
            data: Vec::new(),
            env,
        })
    }
}

impl Policy for Rules {
    fn describe() -> Description {
        Description::new("rules", env!("CARGO_PKG_VERSION"), "Decides by expressions in CEL")
            .hook(Hook::Instances)
            .hook(Hook::Maintenance)
            .hook(Hook::Consolidation)
            .optional("keep", Kind::String, "True of the offerings that may be launched")
            .optional("prefer", Kind::List, "Rules that are true of the preferred offerings, the best first")
            .optional("score", Kind::String, "What an offering is worth, as a multiple of its price")
            .optional("allow", Kind::String, "True when the pods may be evicted")
            .optional("approve", Kind::String, "True of a consolidation that may move the pods")
            .optional("message", Kind::String, "The reason to show when a rule says no")
    }

    fn describe_configured(&self) -> Description {
        let of_offerings = || self.keep.iter().chain(&self.prefer).chain(&self.score);
        let hooks = [
            (Hook::Instances, of_offerings().next().is_some()),
            (Hook::Maintenance, self.allow.is_some()),
            (Hook::Consolidation, self.approve.is_some()),
        ];
        let paths = self.all().flat_map(|rule| &rule.paths);
        let reads = paths.flat_map(paths::reads).collect::<BTreeSet<_>>().into_iter().collect();
        let bare = Description { hooks: Vec::new(), reads, ..Self::describe() };
        hooks.into_iter().filter(|(_, is_used)| *is_used).fold(bare, |description, (hook, _)| description.hook(hook))
    }

    fn read_data(&mut self, data: &Data) -> Result<()> {
        // A value that was made from a file ends in a line break.
        self.data = data.iter().map(|(key, text)| (key.to_string(), text.trim().into())).collect();
        // A misspelt key would switch a rule off with no other sign.
        for rule in self.all() {
            if let Some(key) = self.missing_key(rule) {
                let known = Vec::from_iter(data.keys().copied()).join(", ");
                let remedy =
                    if known.is_empty() { "list a ConfigMap in dataFrom".into() } else { format!("it has {known}") };
                tenon_sdk::log::warn(format!("{}: data has no key {key}, which reads as ''; {remedy}", rule.name));
            }
        }
        Ok(())
    }

    fn instances(&self, workload: &Workload, catalog: &Catalog) -> Result<Selection> {
        let context = self.context(workload);
        let mut keep = self.keep.as_ref().map(|rule| Filter::new(rule, catalog));
        let mut preferences: Vec<Filter> = self.prefer.iter().map(|rule| Filter::new(rule, catalog)).collect();
        let mut tiers = vec![Vec::new(); preferences.len() + 1];
        for offering in 0..catalog.offering_prices.len() {
            if keep.as_mut().map_or(Ok(true), |keep| keep.passes(offering, &context))? {
                let mut tier = 0;
                while tier < preferences.len() && !preferences[tier].passes(offering, &context)? {
                    tier += 1;
                }
                tiers[tier].push(offering as u32);
            }
        }
        let scores = self.score.as_ref().map(|rule| scores(rule, &tiers, catalog, &context)).transpose()?;
        let reason = self.keep.as_ref().map_or("refuses nothing".into(), |rule| self.refusal(rule));
        Ok(scores.into_iter().fold(Selection::new(tiers).because(reason), Selection::with_scores))
    }

    fn maintenance(&self, question: &Maintenance) -> Result<Permission> {
        let Some(rule) = &self.allow else { return Ok(Permission::allow("it has no rule allow")) };
        let mut context = self.context(question.workload);
        context.add_variable_from_value("reason", question.reason);
        context.add_variable_from_value("node", values::disrupted_node(question.workload, question.now));
        context.add_variable_from_value("drift", values::drift(question.workload));
        let mut holds_at = |moment| {
            context.add_variable_from_value("now", values::time(moment));
            rule.holds(&context)
        };
        let is_allowed = holds_at(question.now)?;
        let differs = |moment| holds_at(moment) != Ok(is_allowed);
        let until = rule.reads("now").then(|| first_moment(question.now, differs)).flatten();
        let permission =
            if is_allowed { Permission::allow(self.account(rule, true)) } else { Permission::hold(self.refusal(rule)) };
        Ok(permission.until(until))
    }

    fn consolidation(&self, question: &Consolidation) -> Result<Verdict> {
        let Some(rule) = &self.approve else { return Ok(Verdict::approve("it has no rule approve")) };
        let proposed = values::proposed_move(question);
        for workload in &question.workloads {
            let mut context = self.context(workload);
            context.add_variable_from_value("now", values::time(question.now));
            context.add_variable_from_value("move", proposed.clone());
            if !rule.holds(&context)? {
                return Ok(Verdict::veto(self.refusal(rule)));
            }
        }
        Ok(Verdict::approve(self.account(rule, true)))
    }
}

impl Rules {
    fn context(&self, workload: &Workload) -> Context<'static, 'static> {
        let mut context = Context::with_env(self.env.clone());
        context.add_variable_from_value("workload", values::workload(workload));
        context.add_variable_from_value("data", values::pairs(&self.data));
        context
    }

    fn refusal(&self, rule: &Rule) -> String {
        self.message.clone().unwrap_or_else(|| self.account(rule, false))
    }

    fn all(&self) -> impl Iterator<Item = &Rule> {
        self.keep.iter().chain(&self.prefer).chain(&self.score).chain(&self.allow).chain(&self.approve)
    }

    /// One that the rule reads and `data` lacks. A rule that tests for keys expects that.
    fn missing_key<'r>(&self, rule: &'r Rule) -> Option<&'r String> {
        let mut keys = rule.paths.iter().filter(|path| path[0] == "data").filter_map(|path| path.get(1));
        let tests_for_keys = rule.source.contains("has(data.") || rule.source.contains("' in data");
        keys.find(|key| self.data.iter().all(|(known, _)| known != *key))
            .filter(|_| !tests_for_keys || self.data.is_empty())
    }

    fn account(&self, rule: &Rule, outcome: bool) -> String {
        let remark = self.missing_key(rule).map(|key| format!(" (data has no key {key})")).unwrap_or_default();
        let verb = if rule.name == "keep" {
            "keeps only"
        } else if outcome {
            "meets"
        } else {
            "needs"
        };
        format!("{verb} {}{remark}", rule.source)
    }
}

/// The rule does not run for refused offerings, where it might fail.
fn scores(rule: &Rule, tiers: &[Vec<u32>], catalog: &Catalog, context: &Context) -> Result<Vec<f64>> {
    let (mut results, mut scores) = (Results::new(&rule.clauses[0], catalog), vec![1.0; catalog.offering_prices.len()]);
    for offering in tiers.iter().flatten().map(|&offering| offering as usize) {
        scores[offering] = results.get(offering, context, |clause, scope| rule.number(clause, scope))?;
    }
    Ok(scores)
}

/// The first moment after `now` at which the answer differs. It looks at each quarter of an hour for a day, and then at
/// each hour.
fn first_moment(now: Timestamp, mut differs: impl FnMut(Timestamp) -> bool) -> Option<Timestamp> {
    let (mut same, mut other) = (now, now);
    while other == now || !differs(other) {
        let step = if other - now < DAY { 15 * MINUTE } else { HOUR };
        (same, other) = (other, other - other.rem_euclid(step) + step);
        if other - now > LOOK_AHEAD {
            return None;
        }
    }
    while other - same > 1 {
        let middle = same.midpoint(other);
        *(if differs(middle) { &mut other } else { &mut same }) = middle;
    }
    Some(other)
}

tenon_sdk::export_policy!(Rules);
