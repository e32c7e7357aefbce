//! One self-contained page, with no script. maud escapes every name that users chose.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::Axis;
use super::outcome::Outcome;
use super::table::{TEAM_COLUMNS, VETO_COLUMNS, remarks, team_rows, veto_row};

pub fn render(outcomes: &[Outcome]) -> String {
    let Outcome { summary, timeline } = &outcomes[0];
    let end = outcomes.iter().map(|it| it.summary.end).fold(summary.end, Ord::max);
    let axis = Axis { start: summary.start, end, milestones: &timeline.milestones };
    let runs: Vec<_> = outcomes.iter().map(|it| &it.timeline).collect();
    let named = || outcomes.iter().zip(["", ", with the changes"]);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Tenon simulation" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "Tenon simulation" small { (summary.start.strftime("%F %H:%M")) " to " (end.strftime("%F %H:%M UTC")) } }
                (table(TEAM_COLUMNS, team_rows(outcomes)))
                p { (remarks(outcomes).join(" ")) }
                ol { @for (_, words) in &timeline.milestones { li { (words) } } }
                @if outcomes.len() > 1 { p.key { span.first { "As given" } span.second { "With the changes" } } }
                (axis.lines("Dollars an hour", &runs, |it| it.cost_per_hour))
                (axis.lines("Nodes", &runs, |it| it.nodes as f64))
                (axis.lines("Pending pods", &runs, |it| it.pending as f64))
                @for (it, suffix) in named() {
                    h2 { "Protected hours and evictions" (suffix) }
                    p.key {
                        span.protected { "Some pods may not move" } span.upgrade { "Evicted for an upgrade" }
                        span.saving { "To save money" } span.interruption { "EC2 took the instance" }
                        span.repair { "Node broken or deleted" }
                    }
                    (axis.windows(&it.timeline, it.summary.teams.keys().map(|team| &**team)))
                }
                @for (it, suffix) in named() {
                    h2 { "What policies refused" (suffix) }
                    @if it.summary.vetoes.is_empty() { p { "Nothing." } }
                    @else { (table(VETO_COLUMNS, it.summary.vetoes.iter().map(veto_row).collect())) }
                }
            }
        }
    };
    page.into_string()
}

fn table<const N: usize>(header: [&str; N], rows: Vec<[String; N]>) -> Markup {
    html! {
        table {
            thead { tr { @for title in header { th { (title.to_lowercase()) } } } }
            tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
        }
    }
}
