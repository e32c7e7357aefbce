//! The metrics of calls to AWS and to policies, and of what the cloud sends unasked.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tenon_cloud::NoticeKind;
use tenon_model::PolicyId;

use super::family::{Labelled, add};

/// Later ones share one series, so that teams cannot swell the metrics.
const MOST_POLICIES: usize = 200;

pub(crate) struct Calls {
    aws: Labelled<Counter>,
    notices: Labelled<Counter>,
    policy_seconds: Labelled<Histogram>,
    policy_failures: Labelled<Counter>,
    policies: Mutex<BTreeSet<PolicyId>>,
}

impl Calls {
    pub(super) fn new(all: &mut Registry) -> Self {
        let seconds =
            Labelled::<Histogram>::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 10.0, 4)));
        Self {
            aws: add(all, "aws_calls", "Calls to AWS, after the SDK's own retries", Family::default()),
            notices: add(all, "cloud_notices", "Messages from the interruption queue", Family::default()),
            policy_seconds: add(all, "policy_call_seconds", "How long a policy's calls take", seconds),
            policy_failures: add(all, "policy_failures", "A policy's calls that failed", Family::default()),
            policies: Mutex::default(),
        }
    }

    /// Call it before each scrape.
    pub(super) fn collect(&self) {
        for ((action, outcome), count) in tenon_cloud::take_call_counts() {
            self.aws.get_or_create(&vec![("action", action.into()), ("outcome", outcome.into())]).inc_by(count);
        }
    }

    pub fn noticed(&self, notice: &NoticeKind) {
        let kind = match notice {
            NoticeKind::Interruption => "Interruption",
            NoticeKind::Ended => "Ended",
            NoticeKind::Rebalance => "Rebalance",
            NoticeKind::Maintenance { .. } => "Maintenance",
        };
        self.notices.get_or_create(&vec![("kind", kind.into())]).inc();
    }

    pub fn policy_called(&self, policy: &PolicyId, took: Duration) {
        self.policy_seconds.get_or_create(&self.label(policy)).observe(took.as_secs_f64());
    }

    pub fn policy_failed(&self, policy: &PolicyId) {
        self.policy_failures.get_or_create(&self.label(policy)).inc();
    }

    fn label(&self, policy: &PolicyId) -> Vec<(&'static str, String)> {
        let mut known = self.policies.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() < MOST_POLICIES {
            known.insert(policy.clone());
        }
        let name = match &policy.namespace {
            _ if !known.contains(policy) => "(others)".into(),
            Some(namespace) => format!("{namespace}/{}", policy.name),
            None => policy.name.to_string(),
        };
        vec![("policy", name)]
    }
}
