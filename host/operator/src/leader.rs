//! Leader election on a Lease. Times are measured here, so replicas' clocks need not agree.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::json;
use tokio::sync::watch as latest;

use crate::kind::{self, Kind};

pub(crate) const NAME: &str = "tenon";
/// A lease that has not changed for this long may be taken.
pub(crate) const DURATION: Duration = Duration::from_secs(20);
/// A leader writes for this long after a renewal, which leaves its last requests time to land.
const TERM: Duration = Duration::from_secs(12);
pub(crate) const RENEW_EVERY: Duration = Duration::from_secs(2);

/// Until when this replica may write.
#[derive(Clone)]
pub(crate) struct Term(latest::Receiver<Option<Instant>>);

impl Term {
    pub fn is_current(&self) -> bool {
        self.0.borrow().is_some_and(|end| Instant::now() < end)
    }

    /// Returns when it may write. While the API server is away, that can take long.
    pub async fn current(&mut self) {
        while !self.is_current() {
            if self.0.changed().await.is_err() {
                std::future::pending().await
            }
        }
    }
}

pub(crate) struct Election {
    client: Client,
    namespace: String,
    identity: String,
    term: latest::Sender<Option<Instant>>,
    /// The lease's version, and when it was first seen.
    seen: Option<(Option<String>, Instant)>,
}

impl Election {
    pub fn new(client: Client, namespace: String, identity: String) -> (Self, Term) {
        let (term, receiver) = latest::channel(None);
        (Self { client, namespace, identity, term, seen: None }, Term(receiver))
    }

    /// Returns when another replica has led since this one did. What this one knows is then stale.
    pub async fn run(&mut self) -> anyhow::Error {
        loop {
            match tokio::time::timeout(TERM, self.try_once()).await {
                Ok(Ok(Some(other))) if self.term.borrow().is_some() => {
                    return anyhow::anyhow!("the lease has gone to {other:?}; start again to stand by");
                }
                Ok(Err(error)) if kind::code(&error) != Some(409) => {
                    tracing::warn!(%error, "the lease cannot be reached")
                }
                _ => {}
            }
            tokio::time::sleep(RENEW_EVERY).await;
        }
    }

    /// Returns the holder, if it is another.
    async fn try_once(&mut self) -> kube::Result<Option<String>> {
        let (leases, started) = (Kind::LEASE.api(&self.client, Some(&self.namespace)), Instant::now());
        let spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": DURATION.as_secs(),
            "renewTime": format!("{:.6}", Timestamp::now()),
        });
        match leases.get_opt(NAME).await? {
            None => {
                let lease = json!({ "apiVersion": Kind::LEASE.api_version, "kind": "Lease", "metadata": { "name": NAME }, "spec": spec });
                leases.create(&PostParams::default(), &kind::object(lease)?).await?;
            }
            Some(lease) => {
                let (version, holder) = (
                    lease.metadata.resource_version,
                    lease.data["spec"]["holderIdentity"].as_str().unwrap_or_default(),
                );
                self.seen.take_if(|(known, _)| *known != version);
                let (_, since) = self.seen.get_or_insert((version.clone(), Instant::now()));
                let is_free = self.term.borrow().is_none() && (holder.is_empty() || since.elapsed() >= DURATION);
                if holder != self.identity && !is_free {
                    return Ok(Some(holder.into()));
                }
                let patch = json!({ "metadata": { "resourceVersion": version }, "spec": spec });
                leases.patch(NAME, &PatchParams::default(), &Patch::Merge(patch)).await?;
            }
        }
        if self.term.send_replace(Some(started + TERM)).is_none() {
            tracing::info!(identity = self.identity, "leading");
        }
        Ok(None)
    }

    /// Stops writing, and lets a standby take over at once. A leader first does `last`, when its other writes have landed.
    pub async fn resign(&mut self, last: impl Future<Output = ()>) {
        if self.term.send_replace(None).is_none() {
            return;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
        last.await;
        let steps = json!([
            { "op": "test", "path": "/spec/holderIdentity", "value": self.identity },
            { "op": "remove", "path": "/spec/holderIdentity" },
        ]);
        let (leases, plain) = (Kind::LEASE.api(&self.client, Some(&self.namespace)), PatchParams::default());
        if let Ok(patch) = serde_json::from_value(steps) {
            // If this fails, the lease runs out by itself.
            drop(tokio::time::timeout(RENEW_EVERY, leases.patch(NAME, &plain, &Patch::<()>::Json(patch))).await);
        }
    }
}
