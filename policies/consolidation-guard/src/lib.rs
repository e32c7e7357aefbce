//! The built-in `consolidation-guard`: vetoes moves that save too little or come too soon.

use serde::Deserialize;
use tenon_sdk::time::{Duration, HOUR, Timestamp};
use tenon_sdk::{Amount, Consolidation, Count, Description, Hook, Kind, Percent, Policy, Result, Verdict};

/// A saving is a difference of prices, so one that meets a limit exactly can fall a rounding error short.
const SAVINGS_TOLERANCE: f64 = 1e-9;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ConsolidationGuard {
    min_savings_per_hour: Option<Amount>,
    min_savings_percent: Option<Percent>,
    min_pod_age: Duration,
    min_node_age: Duration,
    max_evictions_per_hour: Option<Count>,
}

impl Policy for ConsolidationGuard {
    fn describe() -> Description {
        Description::new("consolidation-guard", env!("CARGO_PKG_VERSION"), "Vetoes moves that are not worth it")
            .hook(Hook::Consolidation)
            .optional("minSavingsPerHour", Kind::Number, "The least that a move must save, in dollars")
            .optional("minSavingsPercent", Kind::Number, "The same, as a percentage of the removed nodes' price")
            .optional("minPodAge", Kind::String, "How long a pod runs before it may move, such as 30m")
            .optional("minNodeAge", Kind::String, "How long a node exists before it may go, such as 2h")
            .optional("maxEvictionsPerHour", Kind::Integer, "The most evictions in any hour, this move's included")
    }

    fn consolidation(&self, question: &Consolidation) -> Result<Verdict> {
        let objections = [
            self.small_saving(question),
            self.small_share(question),
            self.young_pod(question),
            self.young_node(question),
            self.many_evictions(question),
        ];
        let objections: Vec<String> = objections.into_iter().flatten().collect();
        Ok(if objections.is_empty() {
            Verdict::approve("within every limit")
        } else {
            Verdict::veto(objections.join("; "))
        })
    }
}

impl ConsolidationGuard {
    fn small_saving(&self, question: &Consolidation) -> Option<String> {
        let (Amount(min), savings) = (self.min_savings_per_hour?, question.savings_per_hour);
        (savings + SAVINGS_TOLERANCE < min)
            .then(|| format!("saves ${savings:.4} an hour, and minSavingsPerHour is {min}"))
    }

    fn small_share(&self, question: &Consolidation) -> Option<String> {
        let (Percent(min), price) = (self.min_savings_percent?, question.removed_price_per_hour());
        // Removing prepaid nodes saves nothing.
        let percent = if price > 0.0 { 100.0 * question.savings_per_hour / price } else { 0.0 };
        (percent + SAVINGS_TOLERANCE < min).then(|| format!("saves {percent:.2}%, and minSavingsPercent is {min}"))
    }

    fn young_pod(&self, question: &Consolidation) -> Option<String> {
        let (age, name) = question.pods.iter().map(|pod| (age(question.now, pod.started_at), &pod.name)).min()?;
        (age < self.min_pod_age).then(|| format!("pod {name} has run for {age}, and minPodAge is {}", self.min_pod_age))
    }

    fn young_node(&self, question: &Consolidation) -> Option<String> {
        let (age, name) = question.removed.iter().map(|node| (age(question.now, node.created_at), &node.name)).min()?;
        (age < self.min_node_age).then(|| format!("node {name} is {age} old, and minNodeAge is {}", self.min_node_age))
    }

    fn many_evictions(&self, question: &Consolidation) -> Option<String> {
        let (Count(max), moved) = (self.max_evictions_per_hour?, question.pods.len());
        let recent = question.recent_evictions.iter().filter(|eviction| eviction.at > question.now - HOUR).count();
        (moved > 0 && recent + moved > max as usize)
            .then(|| format!("evicts {moved} after {recent} in the last hour, and maxEvictionsPerHour is {max}"))
    }
}

/// What has not started yet is as young as can be.
fn age(now: Timestamp, since: Option<Timestamp>) -> Duration {
    Duration::from_seconds(now - since.unwrap_or(now))
}

tenon_sdk::export_policy!(ConsolidationGuard);
