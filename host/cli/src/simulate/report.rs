//! One self-contained page, with no script. maud escapes every name that users chose.

use std::ops::Range;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use tenon_model::keys;
use tenon_sim::Sample;

use super::chart::{Axis, Line};
use super::outcome::{Outcome, Results, share};
use super::rows;
use super::words::{describe, dollars, percent, span};

/// For each run, its colour's class and the words that set its headings apart.
const RUNS: [(&str, &str); 2] = [("first", ""), ("second", ", with the changes")];

const TEAM_TERMS: [(&str, &str); 5] = [
    ("Bill", "Each node's price is shared among its pods by their requests. Empty nodes belong to no team."),
    ("Wait", "From a pod's creation until it has a node. 99 in 100 pods waited no longer than the p99."),
    ("Evictions", "Pods that Tenon stopped so that their node could go."),
    ("Lost", "Pods that ended without a drain, because their node failed or its instance ended under them."),
    ("Rollout", "The longest that a pod stayed on an outdated node, as after a new image."),
];

pub(super) fn render(results: &Results) -> String {
    let Outcome { summary, timeline } = &results.runs[0];
    let end = results.runs.iter().map(|it| it.summary.end).fold(summary.end, Ord::max);
    let axis = Axis { start: summary.start, end, time_zone: &results.time_zone, milestones: &timeline.milestones };
    let [from, to] = [summary.start, end].map(|at| results.time(at, "%a %-d %b %Y, %H:%M"));
    let body = html! {
        p.note { b { "Tenon simulation" } " · " (from) " to " (to) " (" (results.zone_name()) ")" }
        h1 { (rows::verdict(results)) }
        @if let Some(outlook) = rows::outlook(results) { p { (outlook) } }
        @if results.runs.len() > 1 { ul { @for line in rows::differences(results) { li { (line) } } } }
        (tiles(results))
        (bill(results, &axis))
        (parts(results))
        (teams(results))
        (windows(results, &axis))
        (fleet(results, &axis))
        (vetoes(results))
    };
    frame("Tenon simulation", &body)
}

pub fn frame(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

fn tiles(results: &Results) -> Markup {
    let each = |figure: &dyn Fn(&Outcome) -> String| arrows(&results.each(figure));
    let used = |resource| each(&|it| it.summary.utilization.get(resource).map_or("-".into(), |it| percent(*it)));
    let has_gpus = results.runs.iter().any(|it| it.summary.utilization.contains_key(keys::NVIDIA_GPU));
    let gpus = if has_gpus { format!(", GPUs {}", used(keys::NVIDIA_GPU)) } else { String::new() };
    let [above, above_share] = rows::amount_cells(results, Outcome::above_ideal).map(|it| arrows(&it));
    let percentile = match results.runs.iter().any(|it| it.summary.total.pending_at_end > 0) {
        true => format!("99th percentile; {} pods still wait", each(&|it| it.summary.total.pending_at_end.to_string())),
        false => "99th percentile".into(),
    };
    let tiles = [
        ("Bill", each(&|it| dollars(it.summary.total.bill)), each(&|it| dollars(it.bill_per_hour())) + " an hour"),
        ("Above the ideal", above_share, above),
        ("CPU requested", used(keys::CPU), format!("memory {}{gpus}", used(keys::MEMORY))),
        ("On spot", each(&|it| percent(it.spot_share())), "of the bill".into()),
        (
            "Evictions",
            each(&|it| it.summary.total.evictions.to_string()),
            each(&|it| it.summary.total.lost.to_string()) + " pods lost",
        ),
        ("Wait for a node", each(&|it| span(it.summary.total.p99_pending_seconds)), percentile),
    ];
    html! {
        dl.tiles.compared[results.runs.len() > 1] {
            @for (name, figure, detail) in tiles { div { dt { (name) } dd.figure { (figure) } dd { (detail) } } }
        }
    }
}

fn lines<'a>(results: &'a Results, style: &str, value: fn(&Sample) -> f64) -> Vec<Line<'a>> {
    let line = |(run, (colour, _)): (&'a Outcome, (&str, &str))| Line {
        class: format!("{colour} {style}"),
        samples: &run.timeline.samples,
        value,
    };
    results.runs.iter().zip(RUNS).map(line).collect()
}

fn bill(results: &Results, axis: &Axis<'_>) -> Markup {
    let mut drawn = lines(results, "ideal", |it| it.ideal_per_hour);
    drawn.extend(lines(results, "bill", |it| it.bill_per_hour));
    html! {
        h2 { "The bill and the ideal, in dollars an hour" }
        p.key {
            @for (_, (colour, suffix)) in results.runs.iter().zip(RUNS) {
                span class=(colour) { "Bill" (suffix) } " " span class={ (colour) " ideal" } { "Ideal" (suffix) } " "
            }
        }
        (axis.lines("The bill and the ideal", "$", 170.0, &drawn))
        p.note {
            "The ideal is the cost of a fresh plan for the pods of each moment, as if nodes started at once and pods moved for free."
        }
        @let events = html! { ol.note { @for (at, words) in axis.milestones { li { (results.moment(*at)) ": " (words) } } } };
        @if axis.numbers_events() { (events) } @else {
            details.note { summary { "The strokes above the plot are " (axis.milestones.len()) " events" } (events) }
        }
    }
}

fn parts(results: &Results) -> Markup {
    let amounts = results.runs.iter().flat_map(|it| it.comparison().above_ideal.values());
    let largest = amounts.fold(0.0, |most, it| it.abs().max(most));
    let bar = |amount: f64, colour: &str| {
        let width = format!("width: {:.1}%", 100.0 * share(amount.abs(), largest));
        html! { div class={ "bar " (colour) @if amount < 0.0 { " negative" } } style=(width) {} }
    };
    let cells = |amount: &dyn Fn(&Outcome) -> f64| {
        html! { @for cell in rows::amount_cells(results, amount) { td.number { (arrows(&cell)) } } }
    };
    let holds = rows::holds(results);
    html! {
        @if rows::parts(results).next().is_some() {
            h2 { "Where the difference went" }
            table.parts {
                thead { tr { th { "Part" } th.optional {} th.number { "Amount" } th.number { "Of the ideal" } } }
                tbody {
                    @for part in rows::parts(results) {
                        @let (name, meaning) = describe(part);
                        tr {
                            td { b { (name) } " " span.note { (meaning) } }
                            td.bars.optional { @for (run, (colour, _)) in results.runs.iter().zip(RUNS) { (bar(run.comparison().above_ideal[&part], colour)) } }
                            (cells(&|it| it.comparison().above_ideal[&part]))
                        }
                    }
                    tr { td { b { "The bill less the ideal" } } td.optional {} (cells(&Outcome::above_ideal)) }
                }
            }
        }
        @if !holds.is_empty() { h2 { "What each hold cost" } (table(rows::HOLD_COLUMNS, 2..3, holds)) }
    }
}

fn teams(results: &Results) -> Markup {
    html! {
        h2 { "Teams" }
        (table(rows::TEAM_COLUMNS, 1..9, rows::teams(results)))
        p.note { @for (term, meaning) in TEAM_TERMS { b { (term) ": " } (meaning) " " } }
        p { (rows::remarks(results).join(" ")) }
    }
}

fn windows(results: &Results, axis: &Axis<'_>) -> Markup {
    html! {
        @for (Outcome { summary, timeline }, (_, suffix)) in results.runs.iter().zip(RUNS) {
            @let has_marks = |team: &&str| timeline.protected.contains_key(*team) || timeline.evictions.contains_key(*team);
            @let teams: Vec<&str> = summary.teams.keys().map(|team| &**team).filter(has_marks).collect();
            @if !teams.is_empty() {
                h2 { "Protected hours and evictions" (suffix) }
                p.key {
                    span.protected { "Some pods may not move" } " " span.upgrade { "Evicted for an upgrade" } " "
                    span.saving { "To save money" } " " span.interruption { "EC2 took the instance" } " "
                    span.repair { "Node broken or deleted" }
                }
                (axis.windows(timeline, &teams))
            }
        }
    }
}

fn fleet(results: &Results, axis: &Axis<'_>) -> Markup {
    let types = rows::instance_types(results);
    let chart = |title, value| html! { h2 { (title) } (axis.lines(title, "", 80.0, &lines(results, "", value))) };
    html! {
        @if !types.is_empty() { h2 { "Instance types" } (table(rows::TYPE_COLUMNS, 2..5, types)) }
        (chart("Nodes", |it| it.nodes as f64))
        (chart("Pending pods", |it| it.pending as f64))
    }
}

fn vetoes(results: &Results) -> Markup {
    html! {
        @for (run, (_, suffix)) in results.runs.iter().zip(RUNS).filter(|(run, _)| !run.summary.vetoes.is_empty()) {
            h2 { "What policies refused" (suffix) }
            (table(rows::VETO_COLUMNS, 0..0, run.summary.vetoes.iter().map(|it| rows::veto(results, it)).collect()))
        }
    }
}

/// One that is wider than the page scrolls by itself.
pub fn table<const N: usize>(header: [&str; N], numbers: Range<usize>, rows: Vec<[String; N]>) -> Markup {
    html! {
        div.wide { table {
            thead { tr { @for (column, title) in header.iter().enumerate() { th.number[numbers.contains(&column)] { (title) } } } }
            tbody {
                @for row in rows {
                    tr {
                        @for (column, cell) in row.iter().enumerate() {
                            @if numbers.contains(&column) { td.number { (arrows(cell)) } } @else { td { (cell) } }
                        }
                    }
                }
            }
        } }
    }
}

/// For figures. A line may break before the arrow, and nowhere else.
fn arrows(figures: &str) -> String {
    figures.replace(' ', "\u{a0}").replace("\u{a0}->", " →")
}
