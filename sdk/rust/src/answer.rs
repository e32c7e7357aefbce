//! Constructors for the hooks' answers. Selections start from a [`Catalog`](crate::Catalog).

use crate::time::Timestamp;
use crate::{Limit, Permission, Selection, Verdict};

impl Selection {
    /// Keeps these offerings, by index, the most preferred tier first.
    pub fn new(tiers: Vec<Vec<u32>>) -> Self {
        Self { tiers, reason: String::new(), extra: Vec::new() }
    }

    /// Says why, for the team whose pod stays pending.
    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..self }
    }

    /// Weighs the offerings within a tier, with one score above zero for each of the catalog's instance types. A type
    /// with twice the score is worth twice the price.
    pub fn with_type_scores(self, scores: impl IntoIterator<Item = f64>) -> Self {
        self.scored("type-scores", scores)
    }

    /// The same, with one score for each offering.
    pub fn with_scores(self, scores: impl IntoIterator<Item = f64>) -> Self {
        self.scored("scores", scores)
    }

    fn scored(self, key: &str, scores: impl IntoIterator<Item = f64>) -> Self {
        let scores: Vec<String> = scores.into_iter().map(|score| (score as f32).to_string()).collect();
        Self { extra: vec![(key.into(), scores.join(","))], ..self }
    }
}

impl Limit {
    /// The most pods to evict in any hour, for all reasons together.
    pub fn evictions_per_hour(most: u32) -> Self {
        Self { name: "evictions-per-hour".into(), value: most.into(), extra: Vec::new() }
    }

    /// No node is launched for the pods if their share of the nodes' prices would then be more.
    pub fn dollars_per_hour(most: f64) -> Self {
        Self { name: "dollars-per-hour".into(), value: most, extra: Vec::new() }
    }

    /// At least this percentage of each workload's pods runs on other nodes than spot ones.
    pub fn on_demand_percent(least: f64) -> Self {
        Self { name: "on-demand-percent".into(), value: least, extra: Vec::new() }
    }
}

impl Permission {
    pub fn allow(reason: impl Into<String>) -> Self {
        Self { allow: true, until: None, reason: reason.into(), extra: Vec::new() }
    }

    pub fn hold(reason: impl Into<String>) -> Self {
        Self { allow: false, ..Self::allow(reason) }
    }

    /// Says when the answer is next expected to change, so that Tenon asks again then.
    pub fn until(self, at: impl Into<Option<Timestamp>>) -> Self {
        Self { until: at.into(), ..self }
    }

    /// Reports something that the workload's owner has to fix.
    pub fn with_warning(mut self, message: impl Into<String>) -> Self {
        self.extra.retain(|(key, _)| key != "warning");
        let position = self.extra.partition_point(|(key, _)| key.as_str() < "warning");
        self.extra.insert(position, ("warning".into(), message.into()));
        self
    }
}

impl Verdict {
    pub fn approve(reason: impl Into<String>) -> Self {
        Self { approve: true, reason: reason.into(), extra: Vec::new() }
    }

    pub fn veto(reason: impl Into<String>) -> Self {
        Self { approve: false, ..Self::approve(reason) }
    }
}
