//! A simulation's summary, as rows that the terminal and the report share.

use std::collections::BTreeSet;

use tenon_sim::{Account, Summary, Veto};

use super::outcome::{Outcome, span};
use crate::output::{printable, table};

pub const TEAM_COLUMNS: [&str; 8] = ["TEAM", "COST", "PODS", "MEAN PENDING", "LONGEST", "EVICTIONS", "LOST", "ROLLOUT"];
pub const VETO_COLUMNS: [&str; 5] = ["POLICY", "HOOK", "TIMES", "FIRST", "REASON"];

/// Where two runs differ, a cell has both values.
pub fn team_rows(outcomes: &[Outcome]) -> Vec<[String; 8]> {
    let row = |name: &str, pick: &dyn Fn(&Summary) -> Account| {
        let runs: Vec<[String; 8]> = outcomes.iter().map(|it| cells(name, &pick(&it.summary))).collect();
        std::array::from_fn(|column| {
            let mut values: Vec<&str> = runs.iter().map(|cells| &*cells[column]).collect();
            values.dedup();
            values.join(" -> ")
        })
    };
    let teams: BTreeSet<_> = outcomes.iter().flat_map(|it| it.summary.teams.keys()).collect();
    let teams = teams.into_iter().map(|team| row(team, &|it| it.teams.get(team).cloned().unwrap_or_default()));
    teams.chain([row("(total)", &|it| it.total.clone())]).collect()
}

fn cells(name: &str, it: &Account) -> [String; 8] {
    [
        name.into(),
        format!("${:.2}", it.cost),
        it.pods.to_string(),
        span(it.pending_seconds / it.waits.max(1) as f64),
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

pub fn veto_row(it: &Veto) -> [String; 5] {
    let hook = format!("{}{}", it.hook, if it.audit { " (audit)" } else { "" });
    [it.policy.clone(), hook, it.times.to_string(), it.first.strftime("%a %H:%M").to_string(), it.reason.to_string()]
}

/// What happened, in a few sentences.
pub fn remarks(outcomes: &[Outcome]) -> Vec<String> {
    let mut remarks = Vec::new();
    for (Outcome { summary, .. }, prefix) in outcomes.iter().zip(["", "With the changes: "]) {
        let Summary { launches, failed_launches, interruptions, total, .. } = summary;
        let unschedulable = total.pending_at_end;
        remarks.push(format!(
            "{prefix}{launches} nodes launched, {failed_launches} launches sold out, {interruptions} spot interruptions, {unschedulable} pods pending at the end."
        ));
        remarks.extend(occasional_remarks(summary).map(|remark| format!("{prefix}{remark}")));
        remarks.extend(summary.rollouts.iter().map(|it| {
            let took = it.end.map_or("did not finish".into(), |end| {
                format!("took {}", span(end.duration_since(it.start).as_secs_f64()))
            });
            format!("{prefix}The upgrade of pool {} from {} {took}.", it.pool, it.start.strftime("%a %H:%M UTC"))
        }));
    }
    remarks
}

/// Those that few runs call for.
fn occasional_remarks(Summary { total, spot_cost, missed_events, .. }: &Summary) -> impl Iterator<Item = String> {
    let Account { jobs_succeeded, jobs_failed, lost_work_seconds, preempted, .. } = total;
    let remarks = [
        (*spot_cost > 0.0, format!("${spot_cost:.2} of the cost is for spot instances, whose prices are estimates.")),
        (jobs_succeeded + jobs_failed > 0, format!("{jobs_succeeded} Jobs succeeded, and {jobs_failed} failed.")),
        (*lost_work_seconds > 0.0, format!("Pods that were cut short lost {} of work.", span(*lost_work_seconds))),
        (*preempted > 0, format!("{preempted} pods were preempted.")),
        (*missed_events > 0, format!("{missed_events} events found nothing to act on.")),
    ];
    remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark))
}

pub fn render(outcomes: &[Outcome], seconds: f64) -> String {
    let Summary { start, end, vetoes, .. } = &outcomes[outcomes.len() - 1].summary;
    let events = outcomes[0]
        .timeline
        .milestones
        .iter()
        .map(|(at, words)| [at.strftime("%a %F %H:%M").to_string(), words.clone()]);
    let mut sections = Vec::new();
    sections.extend((events.len() > 0).then(|| table(["UTC", "EVENT"], events)));
    sections.push(table(TEAM_COLUMNS, team_rows(outcomes)));
    sections.extend((!vetoes.is_empty()).then(|| table(VETO_COLUMNS, vetoes.iter().map(veto_row))));
    let closing = format!("Simulated {} in {seconds:.1} s.", span(end.duration_since(*start).as_secs_f64()));
    sections.push(remarks(outcomes).iter().chain([&closing]).map(|line| printable(line) + "\n").collect());
    sections.join("\n")
}
