//! What the study found. This is also its JSON.

use jiff::Timestamp;
use serde::Serialize;

use super::teams::Team;
use crate::simulate::words::{dollars, percent, span};

pub const HOURS_IN_A_MONTH: f64 = 730.0;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub at: Timestamp,
    pub pods: usize,
    /// They are in neither bill, though pods may move to them.
    pub unpriced_nodes: usize,
    pub today: Fleet,
    pub with_tenon: Fleet,
    pub evictions: u64,
    /// Until the bill stays within a twentieth of the saving.
    pub seconds_to_reach: f64,
    /// The largest saving first.
    pub choices: Vec<Choice>,
    pub teams: Vec<Team>,
    pub assumed: Vec<String>,
    pub unseen: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    pub nodes: usize,
    pub bill_per_hour: f64,
}

/// A further saving that needs somebody's decision.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    pub action: String,
    pub savings_per_hour: f64,
    pub caveat: &'static str,
}

pub fn monthly(per_hour: f64) -> String {
    dollars(per_hour * HOURS_IN_A_MONTH)
}

impl Findings {
    pub fn savings_per_hour(&self) -> f64 {
        self.today.bill_per_hour - self.with_tenon.bill_per_hour
    }

    pub fn share_of_today(&self, per_hour: f64) -> String {
        percent(per_hour / self.today.bill_per_hour.max(f64::MIN_POSITIVE))
    }

    pub fn verdict(&self) -> String {
        let (today, then, saving) =
            (monthly(self.today.bill_per_hour), monthly(self.with_tenon.bill_per_hour), self.savings_per_hour());
        let change = match saving {
            ..-1e-6 => format!("Tenon would raise that to {then}, which is {} more", self.share_of_today(-saving)),
            ..=1e-6 => "Tenon would leave that as it is".into(),
            _ => format!("Tenon would bring that to {then}, which is {} less", self.share_of_today(saving)),
        };
        let unpriced = match self.unpriced_nodes {
            0 => String::new(),
            count => format!(" Both figures leave out the nodes that have no known price: {count}."),
        };
        format!("The nodes cost {today} a month. {change}.{unpriced}")
    }

    pub fn effort(&self) -> String {
        let (before, after, time) = (self.today.nodes, self.with_tenon.nodes, span(self.seconds_to_reach));
        format!("Nodes: {before} now, {after} after {time}. Evictions: {}. Pods: {}.", self.evictions, self.pods)
    }
}

impl Choice {
    pub fn in_words(&self, findings: &Findings) -> String {
        format!(
            "{}: {} a month ({})",
            self.action,
            monthly(self.savings_per_hour),
            findings.share_of_today(self.savings_per_hour)
        )
    }
}
