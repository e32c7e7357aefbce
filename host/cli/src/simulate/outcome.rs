//! The results, as the table and the report take them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tenon_manifests::Difference;
use tenon_model::keys;
use tenon_sim::{Comparison, Summary, Timeline};

pub struct Results {
    /// The run as given, and then the one with the changes, if there is one.
    pub runs: Vec<Outcome>,
    pub differences: Vec<Difference>,
    /// The scenario's.
    pub time_zone: TimeZone,
}

pub struct Outcome {
    pub summary: Summary,
    pub timeline: Timeline,
}

impl Results {
    pub fn time(&self, at: Timestamp, format: &str) -> String {
        at.to_zoned(self.time_zone.clone()).strftime(format).to_string()
    }

    /// As short as the run's length allows.
    pub fn moment(&self, at: Timestamp) -> String {
        self.time(at, if self.runs.iter().any(|it| it.hours() > 7.0 * 24.0) { "%b %-d %H:%M" } else { "%a %-d %H:%M" })
    }

    pub fn zone_name(&self) -> &str {
        self.time_zone.iana_name().unwrap_or("UTC")
    }

    /// A figure of each run, or only one if they agree.
    pub fn each(&self, figure: impl Fn(&Outcome) -> String) -> String {
        let mut figures: Vec<String> = self.runs.iter().map(figure).collect();
        figures.dedup();
        figures.join(" -> ")
    }
}

impl Outcome {
    pub fn comparison(&self) -> &Comparison {
        self.summary.comparison.as_ref().expect("the command always asks for the ideal")
    }

    pub fn hours(&self) -> f64 {
        self.summary.end.duration_since(self.summary.start).as_secs_f64() / 3600.0
    }

    pub fn bill_per_hour(&self) -> f64 {
        share(self.summary.total.bill, self.hours())
    }

    /// In dollars.
    pub fn above_ideal(&self) -> f64 {
        self.summary.total.bill - self.comparison().ideal_cost
    }

    pub fn spot_share(&self) -> f64 {
        let spot = self.summary.instance_types.values().filter_map(|it| it.get(keys::SPOT));
        share(spot.map(|it| it.bill).sum(), self.summary.total.bill)
    }
}

/// Zero if there is no whole.
pub fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
