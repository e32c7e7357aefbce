//! The results for a terminal.

use super::outcome::{Outcome, Results};
use super::rows;
use super::words::{describe, dollars, span};
use crate::output::{printable, table};

pub fn render(results: &Results, seconds: f64) -> String {
    let last = &results.runs[results.runs.len() - 1];
    let milestones = results.runs[0].timeline.milestones.iter();
    let events = milestones.map(|(at, words)| [results.time(*at, "%a %F %H:%M %Z"), words.clone()]);
    let took = format!("Simulated {} in {seconds:.1} s.", span(last.hours() * 3600.0));
    let closing = [Some(rows::verdict(results)), rows::outlook(results), Some(took)].into_iter().flatten();
    let lines = rows::remarks(results).into_iter().chain(rows::differences(results)).chain(closing);
    let sections = [
        section(["Time", "Event"], events.collect()),
        section(rows::TEAM_COLUMNS, rows::teams(results)),
        section(["Part of the bill", "Amount", "Of the ideal"], parts(results)),
        section(rows::HOLD_COLUMNS, rows::holds(results)),
        section(rows::VETO_COLUMNS, last.summary.vetoes.iter().map(|it| rows::veto(results, it)).collect()),
        Some(lines.map(|line| printable(&line) + "\n").collect()),
    ];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// From the ideal to the bill.
fn parts(results: &Results) -> Vec<[String; 3]> {
    let row = |name: &str, amount: &dyn Fn(&Outcome) -> f64| {
        let [amount, share] = rows::amount_cells(results, amount);
        [name.into(), amount, share]
    };
    let mut lines = vec![["Ideal".into(), results.each(|it| dollars(it.comparison().ideal_cost)), String::new()]];
    lines.extend(rows::parts(results).map(|part| row(describe(part).0, &|it| it.comparison().above_ideal[&part])));
    lines.push(row("(total)", &|it| it.summary.total.bill));
    lines
}

fn section<const N: usize>(header: [&str; N], rows: Vec<[String; N]>) -> Option<String> {
    let header = header.map(str::to_uppercase);
    (!rows.is_empty()).then(|| table(header.each_ref().map(String::as_str), rows))
}
