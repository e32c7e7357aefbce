//! One self-contained page, with no script. maud escapes every name that users chose.

use maud::html;

use super::findings::{Findings, monthly};
use crate::simulate::report::{frame, table};
use crate::simulate::words::{dollars, span};

pub fn render(it: &Findings) -> String {
    let hourly = |bill: f64, nodes: usize| format!("{} an hour, on {nodes} nodes", dollars(bill));
    let tiles = [
        ("Today, a month", monthly(it.today.bill_per_hour), hourly(it.today.bill_per_hour, it.today.nodes)),
        ("With Tenon", monthly(it.with_tenon.bill_per_hour), hourly(it.with_tenon.bill_per_hour, it.with_tenon.nodes)),
        ("Saved", monthly(it.savings_per_hour()), it.share_of_today(it.savings_per_hour())),
        ("Evictions", it.evictions.to_string(), format!("among {} pods", it.pods)),
        ("Time to get there", span(it.seconds_to_reach), "within the disruption budgets".into()),
    ];
    let teams = it.teams.iter().map(|team| {
        [
            team.name.to_string(),
            team.pods.to_string(),
            monthly(team.cost_per_hour),
            monthly(team.idle_per_hour),
            team.evictions.to_string(),
        ]
    });
    let body = html! {
        p.note { b { "Tenon savings" } " · the cluster on " (it.at.strftime("%-d %b %Y, %H:%M UTC").to_string()) }
        h1 { (it.verdict()) }
        dl.tiles.compared { @for (name, figure, detail) in tiles { div { dt { (name) } dd.figure { (figure) } dd { (detail) } } } }
        h2 { "Further savings that need a decision" }
        p.note { "Each is measured by itself, beyond the saving above. They overlap, so they do not add up." }
        ul {
            @for choice in &it.choices { li { b { (choice.in_words(it)) } br; span.note { (choice.caveat) } } }
            @if it.choices.is_empty() { li { "None is worth more than 0.5% of the bill." } }
        }
        h2 { "Today's cost by team" }
        (table(["Team", "Pods", "A month", "Of which idle", "Evictions"], 1..5, teams.collect()))
        p.note { "Each node's price is shared among its pods by their requests. Idle is the part for room that no pod requests. Commitments are left out here." }
        h2 { "What was assumed" }
        ul { @for line in &it.assumed { li { (line) } } }
        h2 { "What was not seen" }
        ul { @for line in &it.unseen { li { (line) } } }
    };
    frame("Tenon savings", &body)
}
