//! What the background tasks do when a call to the cloud fails.

use std::time::Duration;

use crate::metrics::METRICS;

pub(super) const RETRY: Duration = Duration::from_secs(10);

pub(super) fn complain(task: &'static str, why: &str) {
    METRICS.cloud_failed(task);
    tracing::warn!(task, why, "a call to the cloud failed, and will be retried");
}
