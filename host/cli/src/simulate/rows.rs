//! The rows and sentences that the terminal and the report share. Where two runs differ, a cell has both values.

use std::collections::BTreeSet;

use serde_json::Value;
use tenon_manifests::{ChangedField, Difference};
use tenon_model::counted;
use tenon_sim::{Account, Part, Rollout, Summary, Veto};

use super::outcome::{Outcome, Results, share};
use super::words::{LEAST_DOLLARS, describe, dollars, percent, span};

pub const TEAM_COLUMNS: [&str; 9] =
    ["Team", "Bill", "Pods", "Mean wait", "p99 wait", "Longest", "Evictions", "Lost", "Rollout"];
pub const HOLD_COLUMNS: [&str; 4] = ["Held by", "Team", "Cost", "Counted as"];
pub const TYPE_COLUMNS: [&str; 5] = ["Instance type", "Capacity", "Node hours", "Bill", "Share"];
pub const VETO_COLUMNS: [&str; 5] = ["Policy", "Hook", "First", "Last", "Reason"];

/// A longer list ends with one row for the rest.
const MOST_ROWS: usize = 10;

pub fn teams(results: &Results) -> Vec<[String; 9]> {
    let row = |name: &str, pick: &dyn Fn(&Summary) -> Account| {
        std::array::from_fn(|column| results.each(|it| team_cells(name, &pick(&it.summary))[column].clone()))
    };
    let teams: BTreeSet<_> = results.runs.iter().flat_map(|it| it.summary.teams.keys()).collect();
    let mut rows: Vec<[String; 9]> =
        teams.into_iter().map(|team| row(team, &|it| it.teams.get(team).cloned().unwrap_or_default())).collect();
    let unshared = |it: &Outcome| it.summary.total.bill - it.summary.teams.values().map(|it| it.bill).sum::<f64>();
    if results.runs.iter().any(|it| unshared(it) >= LEAST_DOLLARS) {
        let mut row: [String; 9] = Default::default();
        (row[0], row[1]) = ("(no team)".into(), results.each(|it| dollars(unshared(it))));
        rows.push(row);
    }
    rows.push(row("(total)", &|it| it.total.clone()));
    rows
}

fn team_cells(name: &str, it: &Account) -> [String; 9] {
    [
        name.into(),
        dollars(it.bill),
        it.pods.to_string(),
        span(it.pending_seconds / it.waits.max(1) as f64),
        span(it.p99_pending_seconds),
        span(it.longest_pending_seconds),
        it.evictions.to_string(),
        it.lost.to_string(),
        match it.rollout_seconds {
            seconds if it.outdated_at_end > 0 => format!("over {}", span(seconds)),
            0.0 => "-".into(),
            seconds => span(seconds),
        },
    ]
}

/// Those that amount to something in some run.
pub fn parts(results: &Results) -> impl Iterator<Item = Part> {
    let counts = |part: &Part| results.runs.iter().any(|it| it.comparison().above_ideal[part].abs() >= LEAST_DOLLARS);
    Part::ALL.into_iter().filter(counts)
}

/// The amount, and its share of the ideal.
pub fn amount_cells(results: &Results, amount: impl Fn(&Outcome) -> f64) -> [String; 2] {
    let of_ideal = |it: &Outcome| match it.comparison().ideal_cost {
        0.0 => "-".into(),
        ideal => percent(amount(it) / ideal),
    };
    [results.each(|it| dollars(amount(it))), results.each(of_ideal)]
}

/// The keys that are dearest in any run, and the rest.
fn dearest<K: Ord>(costs: impl Iterator<Item = (K, f64)>) -> (Vec<K>, Vec<K>) {
    let mut costs: Vec<(K, f64)> = costs.collect();
    costs.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    costs.dedup_by(|a, b| a.0 == b.0);
    costs.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut keys: Vec<K> = costs.into_iter().map(|(key, _)| key).collect();
    let rest = keys.split_off(if keys.len() > MOST_ROWS { MOST_ROWS - 1 } else { keys.len() });
    (keys, rest)
}

pub fn holds(results: &Results) -> Vec<[String; 4]> {
    type Key<'a> = (&'a str, &'a str, Part);
    fn costs(run: &Outcome) -> impl Iterator<Item = (Key<'_>, f64)> {
        run.comparison().holds.iter().map(|it| ((&*it.by, it.team.as_deref().unwrap_or("-"), it.part), it.cost))
    }
    let cost = |keys: &[Key<'_>]| {
        results.each(|run| dollars(costs(run).filter(|(key, _)| keys.contains(key)).map(|(_, cost)| cost).sum()))
    };
    let (shown, rest) = dearest(results.runs.iter().flat_map(costs).filter(|(_, cost)| *cost >= LEAST_DOLLARS));
    let rows = shown.into_iter().map(|key| [key.0.into(), key.1.into(), cost(&[key]), describe(key.2).0.into()]);
    let others = (!rest.is_empty()).then(|| [format!("({} more)", rest.len()), "".into(), cost(&rest), "".into()]);
    rows.chain(others).collect()
}

pub fn instance_types(results: &Results) -> Vec<[String; 5]> {
    let row = |name: String, capacity_type: &str, keys: &[(&str, &str)]| {
        let sum = |run: &Outcome| {
            let uses = keys.iter().filter_map(|(name, capacity)| run.summary.instance_types.get(*name)?.get(*capacity));
            uses.fold((0.0, 0.0), |(hours, bill), it| (hours + it.node_hours, bill + it.bill))
        };
        [
            name,
            capacity_type.into(),
            results.each(|run| format!("{:.1}", sum(run).0)),
            results.each(|run| dollars(sum(run).1)),
            results.each(|run| percent(share(sum(run).1, run.summary.total.bill))),
        ]
    };
    let types = results.runs.iter().flat_map(|run| &run.summary.instance_types);
    let (shown, rest) =
        dearest(types.flat_map(|(name, uses)| uses.iter().map(|(capacity, it)| ((&**name, &**capacity), it.bill))));
    let others = (!rest.is_empty()).then(|| row(format!("({} more)", rest.len()), "", &rest));
    shown.into_iter().map(|key| row(key.0.into(), key.1, &[key])).chain(others).collect()
}

pub fn veto(results: &Results, it: &Veto) -> [String; 5] {
    let hook = format!("{}{}", it.hook, if it.audit { " (audit)" } else { "" });
    let [first, last] = [it.first, it.last].map(|at| results.moment(at));
    [it.policy.clone(), hook, first, last, it.reason.to_string()]
}

/// The result in a sentence: what the changes save, or else how the bill compares with the ideal.
pub fn verdict(results: &Results) -> String {
    let [given, changed] = &results.runs[..] else { return against_ideal(&results.runs[0]) };
    let saved_per_hour = given.bill_per_hour() - changed.bill_per_hour();
    let saved = saved_per_hour * given.hours();
    if saved.abs() < LEAST_DOLLARS {
        return "The changes leave the bill as it is.".into();
    }
    let (verb, more) = if saved > 0.0 { ("save", "") } else { ("cost", " more") };
    let amount = match given.hours() == changed.hours() {
        true => format!("{}{more}", dollars(saved.abs())),
        false => format!("{} an hour{more}", dollars(saved_per_hour.abs())),
    };
    let mut words = format!("The changes {verb} {amount}");
    if given.summary.total.bill > 0.0 {
        words += &format!(", or {} of the bill", percent(saved.abs() / given.summary.total.bill));
    }
    words + "."
}

/// The same for a month. `None` for a run of less than a day, which lacks the day's pattern.
pub fn outlook(results: &Results) -> Option<String> {
    let month = |it: &Outcome| it.bill_per_hour() * 30.0 * 24.0;
    match &results.runs[..] {
        runs if runs.iter().any(|it| it.hours() < 24.0) || runs.iter().all(|it| month(it) == 0.0) => None,
        [given, changed] => Some(format!(
            "At that rate, the bill for 30 days goes from {} to {}.",
            dollars(month(given)),
            dollars(month(changed))
        )),
        runs => Some(format!("At that rate, the bill for 30 days is {}.", dollars(month(&runs[0])))),
    }
}

fn against_ideal(run: &Outcome) -> String {
    let (bill, ideal, above) = (dollars(run.summary.total.bill), run.comparison().ideal_cost, run.above_ideal());
    if run.summary.instance_types.is_empty() && run.summary.total.bill == 0.0 {
        return "No node of a NodePool ran, so there is no bill.".into();
    }
    let side = if above < 0.0 { "below" } else { "above" };
    let by = if ideal > 0.0 { percent(above.abs() / ideal) } else { dollars(above) };
    format!("The bill is {bill}, which is {by} {side} the ideal of {}.", dollars(ideal))
}

/// A line for each object that the changes add or alter.
pub fn differences(results: &Results) -> Vec<String> {
    let mut lines: Vec<String> = results.differences.iter().take(MOST_ROWS).map(difference).collect();
    match results.differences.len() {
        0 if results.runs.len() > 1 => lines.push("The compared manifests change nothing.".into()),
        count if count > MOST_ROWS => lines.push(format!("{} more objects differ.", count - MOST_ROWS)),
        _ => {}
    }
    lines
}

fn difference(Difference { object, added, fields }: &Difference) -> String {
    const MOST_FIELDS: usize = 4;
    let text = |value: &Value| match value {
        Value::Null => "unset".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let field = |ChangedField { path, before, after }: &ChangedField| match before {
        Value::Null => format!("{path} is {}", text(after)),
        _ => format!("{path} goes from {} to {}", text(before), text(after)),
    };
    let mut words: Vec<String> = fields.iter().take(MOST_FIELDS).map(field).collect();
    words.extend((fields.len() > MOST_FIELDS).then(|| format!("and {} more", fields.len() - MOST_FIELDS)));
    let colon = if words.is_empty() { "" } else { ": " };
    format!("{object} is {}{colon}{}.", if *added { "added" } else { "changed" }, words.join(", "))
}

/// What happened, in a few sentences.
pub fn remarks(results: &Results) -> Vec<String> {
    let mut remarks = Vec::new();
    for (run, prefix) in results.runs.iter().zip(["", "With the changes: "]) {
        let Summary { launches, failed_launches, interruptions, total, rollouts, .. } = &run.summary;
        remarks.push(format!(
            "{prefix}{} launched, {} sold out, {}, {} pending at the end.",
            counted(*launches, "node"),
            counted(*failed_launches, "attempt"),
            counted(*interruptions, "spot interruption"),
            counted(total.pending_at_end, "pod"),
        ));
        remarks.extend(occasional_remarks(run).map(|remark| format!("{prefix}{remark}")));
        remarks.extend(upgrades(results, rollouts).into_iter().map(|remark| format!("{prefix}{remark}")));
    }
    remarks
}

/// Nodes that expire make for many short ones, so only the longest are named.
fn upgrades(results: &Results, rollouts: &[Rollout]) -> Vec<String> {
    const MOST_NAMED: usize = 3;
    let seconds = |it: &Rollout| it.end.map_or(f64::INFINITY, |end| end.duration_since(it.start).as_secs_f64());
    let mut named: Vec<&Rollout> = rollouts.iter().collect();
    named.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    let others = named.split_off(named.len().min(MOST_NAMED));
    named.sort_by_key(|it| it.start);
    let outcome = |it: &Rollout| it.end.map_or("did not finish".into(), |_| format!("took {}", span(seconds(it))));
    let sentence = |it: &Rollout| {
        let zone = results.time(it.start, "%Z");
        let halt = it.halt.as_ref().map(|why| format!(" {why}")).unwrap_or_default();
        format!("The upgrade of pool {} from {} {zone} {}.{halt}", it.pool, results.moment(it.start), outcome(it))
    };
    let rest =
        others.first().map(|it| format!("Of {}, the longest {}.", counted(others.len(), "more upgrade"), outcome(it)));
    named.into_iter().map(sentence).chain(rest).collect()
}

/// Those that few runs call for.
fn occasional_remarks(run: &Outcome) -> impl Iterator<Item = String> {
    let Summary { total, spot_cost, missed_events, idle_gpu_hours, idle_gpu_cost, .. } = &run.summary;
    let Account { cost, bill, jobs_succeeded, jobs_failed, lost_work_seconds, preempted, .. } = total;
    let (list, unplaced) = (dollars(*cost), run.comparison().ideal_unplaced);
    let remarks = [
        ((cost - bill).abs() >= 0.005, format!("At the catalog's prices, the instances alone cost {list}.")),
        (*spot_cost > 0.0, format!("${spot_cost:.2} of the cost is for spot instances, whose prices are estimates.")),
        (
            *idle_gpu_cost >= 0.005,
            format!("GPUs stood idle for {idle_gpu_hours:.1} hours in all, which cost ${idle_gpu_cost:.2}."),
        ),
        (
            unplaced > 0,
            format!("The ideal leaves out up to {}, for which a fresh plan has no place.", counted(unplaced, "pod")),
        ),
        (
            jobs_succeeded + jobs_failed > 0,
            format!("{} succeeded, and {jobs_failed} failed.", counted(*jobs_succeeded, "Job")),
        ),
        (*lost_work_seconds > 0.0, format!("Pods that were cut short lost {} of work.", span(*lost_work_seconds))),
        (*preempted > 0, format!("kube-scheduler preempted {}.", counted(*preempted, "pod"))),
        (*missed_events > 0, format!("{} found nothing to act on.", counted(*missed_events, "event"))),
    ];
    remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark))
}
