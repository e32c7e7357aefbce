//! Charts over time, as inline SVG.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};
use tenon_model::Reason;
use tenon_sim::{Cause, Sample, Timeline};

const WIDTH: f64 = 1000.0;
/// Room for labels, left of the plot and below it.
const LEFT: f64 = 110.0;
const BELOW: f64 = 22.0;
const ROW: f64 = 26.0;

pub struct Axis<'a> {
    pub start: Timestamp,
    pub end: Timestamp,
    pub milestones: &'a [(Timestamp, String)],
}

impl Axis<'_> {
    fn x(&self, at: Timestamp) -> f64 {
        let share =
            at.duration_since(self.start).as_secs_f64() / self.end.duration_since(self.start).as_secs_f64().max(1.0);
        ((LEFT + share.clamp(0.0, 1.0) * (WIDTH - LEFT)) * 10.0).round() / 10.0
    }

    /// The plot, with time marks under it and the scenario's events over it.
    fn frame(&self, title: &str, height: f64, plot: Markup) -> Markup {
        let seconds = self.end.duration_since(self.start).as_secs();
        let steps = [600, 3600, 6 * 3600, 86_400, 7 * 86_400, 28 * 86_400, 364 * 86_400];
        let step = steps.into_iter().find(|step| seconds / step <= 12).unwrap_or(seconds / 12);
        let format = if step < 86_400 {
            "%a %H:%M"
        } else if step == 86_400 {
            "%a %-d"
        } else {
            "%b %-d"
        };
        let midnight = self.start.to_zoned(TimeZone::UTC).start_of_day().map_or(self.start, |it| it.timestamp());
        let marks = (0..).map(|index| tenon_model::after(midnight, SignedDuration::from_secs(index * step)));
        html! {
            svg viewBox={ "0 -8 " (WIDTH) " " (height + BELOW + 8.0) } role="img" aria-label=(title) {
                @for at in marks.take_while(|at| *at < self.end).filter(|at| *at >= self.start) {
                    line.grid x1=(self.x(at)) x2=(self.x(at)) y1="0" y2=(height + 6.0) {}
                    text x=(self.x(at) + 4.0) y=(height + 16.0) { (at.strftime(format)) }
                }
                (plot)
                @for (index, (at, words)) in self.milestones.iter().enumerate() {
                    line.milestone x1=(self.x(*at)) x2=(self.x(*at)) y1="-6" y2=(height) { title { (words) } }
                    text.milestone x=(self.x(*at) + 4.0) y="4" { (index + 1) }
                }
            }
        }
    }

    pub fn lines(&self, title: &str, runs: &[&Timeline], value: fn(&Sample) -> f64) -> Markup {
        let (height, most) = (100.0, runs.iter().flat_map(|run| &run.samples).map(value).fold(1.0, f64::max));
        let magnitude = 10_f64.powf(most.log10().floor());
        let top = (most / magnitude).ceil() * magnitude;
        let y = |amount: f64| height - amount / top * height;
        let points = |run: &Timeline| {
            run.samples.iter().map(|it| format!("{},{:.1} ", self.x(it.at), y(value(it)))).collect::<String>()
        };
        let plot = html! {
            @for amount in [0.0, top / 2.0, top] {
                line.grid x1=(LEFT) x2=(WIDTH) y1=(y(amount)) y2=(y(amount)) {}
                text.label x=(LEFT - 8.0) y=(y(amount) + 4.0) { (amount) }
            }
            @for (run, class) in runs.iter().zip(["first", "second"]) { polyline class=(class) points=(points(run)) {} }
        };
        html! { h2 { (title) } (self.frame(title, height, plot)) }
    }

    /// A row for each team: its protected hours as bands, and its evictions as strokes.
    pub fn windows<'t>(&self, timeline: &Timeline, teams: impl ExactSizeIterator<Item = &'t str>) -> Markup {
        let height = ROW * teams.len() as f64;
        let strokes = |team: &str| {
            let class = |cause: Cause| match cause {
                Cause::Disruption(reason) if reason.is_consolidation() => "saving",
                Cause::Disruption(Reason::Unhealthy) | Cause::Termination => "repair",
                Cause::Disruption(_) => "upgrade",
                Cause::Interruption => "interruption",
            };
            let evictions = timeline.evictions.get(team).into_iter().flatten();
            evictions.map(|(at, cause)| (self.x(*at).round() as i32, class(*cause))).collect::<BTreeSet<_>>()
        };
        let plot = html! {
            @for (team, top) in teams.zip((0..).map(|row| ROW * f64::from(row))) {
                text.label x=(LEFT - 8.0) y=(top + 17.0) { (team.chars().take(16).collect::<String>()) title { (team) } }
                @for (from, to) in timeline.protected.get(team).into_iter().flatten() {
                    rect.protected x=(self.x(*from)) y=(top + 3.0) width=(format!("{:.1}", self.x(*to) - self.x(*from))) height=(ROW - 6.0) {}
                }
                @for (x, class) in strokes(team) { line class={ "eviction " (class) } x1=(x) x2=(x) y1=(top + 5.0) y2=(top + ROW - 5.0) {} }
            }
        };
        self.frame("Protected hours and evictions", height, plot)
    }
}
