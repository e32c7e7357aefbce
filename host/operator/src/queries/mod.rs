//! Answers TeamQueries. RBAC decides who may ask in a namespace, and each answer is worked out from a copy of the
//! cluster that has no other namespace's pods.

mod ask;
mod explain;
mod question;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use futures::StreamExt;
use jiff::Timestamp;
use kube::api::DeleteParams;
use serde_json::{Value, json};
use tenon_control::Excerpt;
use tenon_crd::TeamQueryStatus;
use tenon_model::{PolicyId, Text};
use tenon_planner::Options;
use tenon_policy::PolicySet;
use tokio::sync::{Mutex, mpsc};

pub use self::ask::{ask_operator, is_confined, policy_status};
pub use self::question::{Proposal, TeamQuestion};
use crate::channels::{Controller, LivePolicies};
use crate::decisions::LiveDecisions;
use crate::home::Home;
use crate::kind::{self, Kind};
use crate::policies::Loader;
use crate::watch::{self, Watched};
use crate::{packing, write};

/// In one namespace. Further ones are deleted.
const MOST_WAITING: usize = 8;
/// Copying the cluster holds up the controller, so all namespaces together may have it done only so often.
const BETWEEN_EXCERPTS: Duration = Duration::from_millis(500);
/// For all of one question's policy calls.
const PATIENCE: Duration = Duration::from_secs(20);
/// An answer that nobody has collected is then deleted.
const ANSWERS_LAST: Duration = Duration::from_secs(60);

pub(crate) struct Desk {
    pub home: Home,
    pub controller: Controller,
    pub decisions: LiveDecisions,
    pub policies: LivePolicies,
    pub loader: Arc<Loader>,
    pub planning: Options,
    pub excerpt_turn: Mutex<()>,
}

/// On the leader. A namespace's queries are answered one at a time.
pub(crate) async fn serve(desk: Desk) {
    let (mut queries, desk) = (watch::all(&desk.home.client, Kind::TEAM_QUERY), Arc::new(desk));
    let mut queues = BTreeMap::<Text, mpsc::Sender<(Text, Value)>>::new();
    while let Some((_, watched)) = queries.next().await {
        let Watched::Applied(id, query) = watched else { continue };
        let namespace = Text::from(kind::split(&id).0.unwrap_or_default());
        if !query["status"].is_null() {
            tokio::spawn(desk.clone().delete(id, ANSWERS_LAST));
            continue;
        }
        let queue = queues.entry(namespace.clone()).or_insert_with(|| {
            let (queue, waiting) = mpsc::channel(MOST_WAITING);
            tokio::spawn(desk.clone().work_off(namespace, waiting));
            queue
        });
        if queue.try_send((id.clone(), query)).is_err() {
            tokio::spawn(desk.clone().delete(id, Duration::ZERO));
        }
    }
}

impl Desk {
    async fn delete(self: Arc<Self>, id: Text, delay: Duration) {
        tokio::time::sleep(delay).await;
        let (api, name) = Kind::TEAM_QUERY.locate(&self.home.client, &id);
        drop(api.delete(name, &DeleteParams::default()).await);
    }

    async fn work_off(self: Arc<Self>, namespace: Text, mut waiting: mpsc::Receiver<(Text, Value)>) {
        while let Some((id, query)) = waiting.recv().await {
            let status = match self.answer(&namespace, &query).await {
                Ok(text) => TeamQueryStatus { answer: packing::pack(text.as_bytes()), ..Default::default() },
                Err(error) => TeamQueryStatus { error: format!("{error:#}"), ..Default::default() },
            };
            if let Err(error) = write::set_status(&self.home.client, Kind::TEAM_QUERY, &id, json!(status)).await {
                tracing::debug!(query = %id, why = kind::in_words(&error), "no answer written");
            }
        }
    }

    async fn answer(&self, namespace: &Text, query: &Value) -> anyhow::Result<String> {
        let question = serde_json::from_str(query["spec"]["question"].as_str().unwrap_or_default());
        let question =
            question.ok().context("the operator does not know this question; use the tenon of its release")?;
        let policies = self.policies.borrow().clone().context("the operator is still loading policies; try again")?;
        match question {
            TeamQuestion::Explain(pod) => self.explain(namespace, pod, policies.within(PATIENCE)).await,
            TeamQuestion::Preview(proposal) => self.preview(namespace, proposal, policies).await,
            TeamQuestion::FailedCall(name) => {
                let id = PolicyId { namespace: Some(namespace.clone()), name: name.into() };
                let version = policies.version(&id).with_context(|| format!("{id} has no live version"))?;
                let call =
                    version.failed_call().with_context(|| format!("no call of the live version of {id} has failed"))?;
                Ok(String::from_utf8(call)?)
            }
        }
    }

    async fn excerpt(&self, namespace: &Text) -> anyhow::Result<Excerpt> {
        let (_turn, namespace) = (self.excerpt_turn.lock().await, namespace.clone());
        let excerpt = self.controller.ask(move |control, _| control.excerpt(&namespace)).await;
        tokio::time::sleep(BETWEEN_EXCERPTS).await;
        excerpt.context("the operator is still reading the cluster; try again")
    }

    async fn explain(&self, namespace: &Text, name: String, policies: PolicySet) -> anyhow::Result<String> {
        let (excerpt, planning, namespace) = (self.excerpt(namespace).await?, self.planning, namespace.clone());
        let decided = {
            let decisions = self.decisions.borrow();
            decisions.last.clone().zip(decisions.last_review.clone())
        };
        let (last, review) = decided.context("the operator has not decided yet; try again")?;
        let explain = move || {
            let pod = excerpt.pods.iter().find(|pod| pod.id.name() == name);
            let pod =
                pod.with_context(|| format!("there is no pod {namespace}/{name} that runs or waits; check the name"))?;
            let funnel = tenon_planner::funnel(&excerpt.plan_input(), &policies, pod, Timestamp::now(), planning);
            Ok(explain::explain(pod, &funnel, &excerpt, &last, &review.plan).join("\n"))
        };
        tokio::task::spawn_blocking(explain).await?
    }

    async fn preview(&self, namespace: &Text, proposal: Proposal, live: Arc<PolicySet>) -> anyhow::Result<String> {
        let (spec, version) = self.loader.load_proposed(namespace, proposal).await.map_err(|why| anyhow!(why))?;
        let (excerpt, planning) = (self.excerpt(namespace).await?, self.planning);
        let preview = move || {
            let [before, after] = [(*live).clone(), live.with(spec, version.clone())].map(|set| set.within(PATIENCE));
            let lines = tenon_planner::preview(&excerpt.plan_input(), [&before, &after], Timestamp::now(), planning);
            ensure!(
                !before.is_out_of_patience() && !after.is_out_of_patience(),
                "the policies took over {PATIENCE:?} to answer"
            );
            let failures = version.failures().into_iter().map(|it| format!("The new version would fail: {it}"));
            Ok(lines.into_iter().chain(failures).collect::<Vec<_>>().join("\n"))
        };
        tokio::task::spawn_blocking(preview).await?
    }
}
