//! Views over what the hooks are asked about: workloads, pods and moves.

use crate::time::Timestamp;
use crate::{Consolidation, Pod, Workload};

/// A wish to disturb one workload's pods.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Maintenance<'a> {
    pub now: Timestamp,
    /// `Empty`, `Underutilized`, `Drifted`, `Expired` or `Unhealthy`.
    pub reason: &'a str,
    pub workload: &'a Workload,
    /// The workload's pods that are concerned.
    pub pods: &'a [Pod],
}

impl Workload {
    /// Needs `labels` or `labels/KEY` in [`reads`](crate::Description::reads).
    pub fn label(&self, key: &str) -> Option<&str> {
        find(&self.labels, key).map(String::as_str)
    }

    /// Needs `annotations` or `annotations/KEY` in [`reads`](crate::Description::reads).
    pub fn annotation(&self, key: &str) -> Option<&str> {
        find(&self.annotations, key).map(String::as_str)
    }

    /// What one pod requests, or 0: `cpu` in thousandths, the rest in whole units or bytes.
    /// Needs `requests` in [`reads`](crate::Description::reads).
    pub fn request(&self, resource: &str) -> u64 {
        find(&self.requests, resource).copied().unwrap_or(0)
    }
}

impl Consolidation {
    /// Each workload, with those of its pods that would move.
    pub fn moved(&self) -> impl Iterator<Item = (&Workload, Vec<&Pod>)> {
        let mut pods_by_workload = vec![Vec::new(); self.workloads.len()];
        for pod in &self.pods {
            pods_by_workload[pod.workload as usize].push(pod);
        }
        self.workloads.iter().zip(pods_by_workload)
    }

    /// What the removed nodes cost, in dollars per hour.
    pub fn removed_price_per_hour(&self) -> f64 {
        self.removed.iter().map(|node| node.price_per_hour).sum()
    }
}

pub(crate) fn find<'a, T>(pairs: &'a [(String, T)], key: &str) -> Option<&'a T> {
    pairs.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}
