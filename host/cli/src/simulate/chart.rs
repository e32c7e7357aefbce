//! Charts over time, as inline SVG. Positions are percentages, so that text keeps its size at any width.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};
use maud::{Markup, html};
use tenon_model::Reason;
use tenon_sim::{Cause, Sample, Timeline};

/// Room for the time marks, in pixels.
const BELOW: f64 = 22.0;
/// A team's name, and its band under that.
const ROW: f64 = 36.0;
const MOST_MARKS: i64 = 8;
/// More events than this would hide the plot, so each gets only a short stroke.
const MOST_NUMBERED: usize = 9;

pub struct Axis<'a> {
    pub start: Timestamp,
    pub end: Timestamp,
    pub time_zone: &'a TimeZone,
    pub milestones: &'a [(Timestamp, String)],
}

pub struct Line<'a> {
    pub class: String,
    pub samples: &'a [Sample],
    pub value: fn(&Sample) -> f64,
}

impl Axis<'_> {
    pub fn numbers_events(&self) -> bool {
        self.milestones.len() <= MOST_NUMBERED
    }

    /// In percent of the width.
    fn x(&self, at: Timestamp) -> f64 {
        let share =
            at.duration_since(self.start).as_secs_f64() / self.end.duration_since(self.start).as_secs_f64().max(1.0);
        (share.clamp(0.0, 1.0) * 10_000.0).round() / 100.0
    }

    /// Round times on the local clock, with their names.
    fn marks(&self) -> Vec<(Timestamp, String)> {
        let least =
            self.end.duration_since(self.start).as_secs().saturating_add(60 * MOST_MARKS - 1) / (60 * MOST_MARKS);
        let minutes = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].into_iter().find(|step| *step >= least);
        let (step, format): (Span, _) = match minutes {
            Some(step @ ..360) => (step.minutes(), "%H:%M"),
            Some(step) => (step.minutes(), "%a %H:%M"),
            None if least <= 1440 => (1.day(), "%a %-d"),
            None => ((least / 1440 + 1).days(), "%b %-d"),
        };
        let midnight = self.time_zone.to_datetime(self.start).start_of_day();
        let times = midnight.series(step).map_while(|it| Some((self.time_zone.to_timestamp(it).ok()?, it)));
        let shown = times.take_while(|(at, _)| *at < self.end).filter(|(at, _)| *at >= self.start);
        shown.map(|(at, local)| (at, local.strftime(format).to_string())).collect()
    }

    /// The plot, with time marks under it and the scenario's events over it.
    fn frame(&self, title: &str, height: f64, plot: Markup) -> Markup {
        html! {
            figure { svg height=(height + BELOW) role="img" aria-label=(title) {
                @for (index, (at, name)) in self.marks().into_iter().enumerate() {
                    @let x = self.x(at);
                    line.grid x1={ (x) "%" } x2={ (x) "%" } y1="0" y2=(height + 6.0) {}
                    @if x < 95.0 { text.optional[index % 2 == 1 || x > 85.0] x={ (x) "%" } dx="3" y=(height + 16.0) { (name) } }
                }
                (plot)
                @for (index, (at, words)) in self.milestones.iter().enumerate() {
                    @let x = format!("{}%", self.x(*at));
                    line.milestone x1=(x) x2=(x) y1="-4" y2=(if self.numbers_events() { height } else { 0.0 }) { title { (words) } }
                    @if self.numbers_events() { text.milestone x=(x) y="-6" { (index + 1) } }
                }
            } }
        }
    }

    /// `unit` goes before each amount on the scale.
    pub fn lines(&self, title: &str, unit: &str, height: f64, lines: &[Line<'_>]) -> Markup {
        let most = lines.iter().flat_map(|line| line.samples.iter().map(line.value)).fold(0.0, f64::max);
        // Counts get whole numbers.
        let (half, decimals) = round_above(if unit.is_empty() || most == 0.0 { most.max(2.0) } else { most } / 2.0);
        let y = |amount: f64| height - amount / (2.0 * half) * height;
        let points = |line: &Line<'_>| {
            let point = |it: &Sample| format!("{},{:.1} ", self.x(it.at), y((line.value)(it)));
            line.samples.iter().map(point).collect::<String>()
        };
        let plot = html! {
            @for amount in [0.0, half, 2.0 * half] {
                line.grid x1="0" x2="100%" y1=(y(amount)) y2=(y(amount)) {}
                text.scale x="-6" y=(y(amount) + 4.0) { (unit) (format!("{amount:.decimals$}")) }
            }
            svg height=(height) viewBox={ "0 0 100 " (height) } preserveAspectRatio="none" {
                @for line in lines { polyline class=(line.class) points=(points(line)) {} }
            }
        };
        self.frame(title, height, plot)
    }

    /// A row for each team: its protected hours as bands, and its evictions as strokes.
    pub fn windows(&self, timeline: &Timeline, teams: &[&str]) -> Markup {
        let strokes = |team: &str| {
            let class = |cause: Cause| match cause {
                Cause::Disruption(reason) if reason.is_consolidation() => "saving",
                Cause::Disruption(Reason::Unhealthy) | Cause::Termination => "repair",
                Cause::Disruption(_) => "upgrade",
                Cause::Interruption => "interruption",
            };
            let evictions = timeline.evictions.get(team).into_iter().flatten();
            evictions.map(|(at, cause)| ((self.x(*at) * 10.0).round() as u32, class(*cause))).collect::<BTreeSet<_>>()
        };
        let plot = html! {
            @for (team, top) in teams.iter().zip((0..).map(|row| ROW * f64::from(row))) {
                text.team x="3" y=(top + 12.0) { (team.chars().take(40).collect::<String>()) title { (team) } }
                @for (from, to) in timeline.protected.get(*team).into_iter().flatten() {
                    rect.protected x={ (self.x(*from)) "%" } y=(top + 16.0) width=(format!("{:.2}%", self.x(*to) - self.x(*from))) height="18" {}
                }
                @for (tenths, class) in strokes(team) {
                    @let x = format!("{}%", f64::from(tenths) / 10.0);
                    line class={ "eviction " (class) } x1=(x) x2=(x) y1=(top + 18.0) y2=(top + 32.0) {}
                }
            }
        };
        self.frame("Protected hours and evictions", ROW * teams.len() as f64, plot)
    }
}

/// The least amount of one significant digit that is no smaller, and the decimals that it takes.
fn round_above(amount: f64) -> (f64, usize) {
    let exponent = amount.log10().floor();
    let magnitude = 10_f64.powf(exponent);
    ((amount / magnitude).ceil() * magnitude, if exponent < 0.0 { (-exponent).max(2.0) as usize } else { 0 })
}
