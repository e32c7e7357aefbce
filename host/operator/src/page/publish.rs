//! Keeps the overview current, on the leader.

use std::time::Duration;

use anyhow::{Context, bail};
use tenon_control::{Overview, Trouble};
use tokio::sync::watch as latest;

use super::ideal::{self, Ideal};
use crate::channels::{Controller, LivePolicies};
use crate::decision_store::{self, HEARTBEAT, MOST_BYTES};
use crate::decisions::LiveDecisions;
use crate::events::Events;
use crate::home::Home;
use crate::metrics::METRICS;
use crate::packing;

/// Making it holds up the controller for a moment.
const LEAST_PAUSE: Duration = Duration::from_secs(2);

pub(crate) struct Publisher {
    pub home: Home,
    pub identity: String,
    pub controller: Controller,
    pub decisions: LiveDecisions,
    pub policies: LivePolicies,
    pub events: Events,
    pub planning: tenon_planner::Options,
}

impl Publisher {
    pub async fn run(mut self) {
        let (publish_ideal, ideals) = latest::channel(None);
        let sources = (self.controller.clone(), self.decisions.clone(), self.policies.clone());
        crate::health::spawn("works out the ideal cost", ideal::follow(sources, self.planning, publish_ideal));
        let mut is_failing = false;
        loop {
            self.home.term.current().await;
            let ideal = ideals.borrow().clone();
            if let Some(overview) = self.gather(ideal).await {
                METRICS.fleet.show(&overview);
                let stored = self.store(overview).await;
                if let Some(error) = stored.as_ref().err().filter(|_| !is_failing) {
                    tracing::warn!(error = format!("{error:#}"), "tenon status and tenon ui have no overview to show");
                }
                is_failing = stored.is_err();
                tokio::time::sleep(stored.unwrap_or(HEARTBEAT).max(LEAST_PAUSE)).await;
            }
            decision_store::await_news(&mut self.decisions, HEARTBEAT - LEAST_PAUSE).await;
        }
    }

    /// `None` until the first review.
    async fn gather(&mut self, ideal: Option<Ideal>) -> Option<Overview> {
        let (last, review) = {
            let decisions = self.decisions.borrow_and_update();
            decisions.last.clone().zip(decisions.last_review.clone())?
        };
        let mut overview = self.controller.ask(move |control, now| control.overview(&last, &review, now)).await?;
        overview.operator = self.identity.clone();
        overview.set_events(self.events.recent());
        ideal.into_iter().for_each(|ideal| ideal.add_to(&mut overview));
        overview.problems.extend(failing_policies(&overview));
        Some(overview)
    }

    async fn store(&self, overview: Overview) -> anyhow::Result<Duration> {
        let at = overview.at;
        let data = tokio::task::spawn_blocking(move || pack(overview)).await.context("it could not be packed")??;
        decision_store::store(&self.home, decision_store::OVERVIEW, at, data).await
    }
}

/// Those that have no live version, or whose calls have lately failed.
fn failing_policies(overview: &Overview) -> Vec<Trouble> {
    let trouble = |what| Trouble {
        what,
        remedy: "`tenon policy logs` and the policy's status say why.".into(),
        kind: None,
        name: None,
    };
    let unloaded = METRICS.policies_not_loaded.get();
    let is_recent = |at| overview.at.duration_since(at) < jiff::SignedDuration::from_mins(15);
    let failed = overview.events.iter().find(|it| it.reason == "PolicyFailed" && is_recent(it.at));
    let of_loading =
        (unloaded > 0).then(|| format!("Policies that are not loaded, and may hold back pods: {unloaded}."));
    let of_calls = failed.map(|it| format!("{} {} has failed: {}", it.kind, it.name, it.message));
    of_loading.into_iter().chain(of_calls).map(trouble).collect()
}

fn pack(mut overview: Overview) -> anyhow::Result<String> {
    for most in [20_000, 5_000, 1_000, 100] {
        overview.shorten(most);
        let data = packing::pack(&serde_json::to_vec(&overview)?);
        if data.len() <= MOST_BYTES {
            return Ok(data);
        }
    }
    bail!("it is larger than {MOST_BYTES} bytes even with short lists")
}
