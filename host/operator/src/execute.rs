//! Carries out the controller's commands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use jiff::Timestamp;
use kube::Client;
use kube::api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use tenon_api::crd::{NodeClaim, NodeClaimStatus, NodeDeadlineStatus, NodePoolStatus, RolloutStatus, StatusCondition};
use tenon_control::{Command, Entry, NodeEdit, Outcome, PoolReport, Verb};
use tenon_model::{Eviction, Launcher, Taint, keys};
use tokio::sync::{Semaphore, mpsc};

use crate::Home;
use crate::engine::Signal;
use crate::kind::{self, Kind};
use crate::leader::Term;
use crate::metrics::METRICS;
use crate::webhook::{ROUTES, ROUTES_KEY};

const CONCURRENT_WRITES: usize = 32;
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const EVICTIONS: &str = "tenon-evictions";
const EVICTIONS_KEY: &str = "evictions.v1.json";

pub(crate) struct Executor<L>(Arc<Shared<L>>);

struct Shared<L> {
    client: Client,
    namespace: String,
    term: Term,
    cloud: Arc<L>,
    writes: Semaphore,
    /// There is one for each pending pod, so they queue apart from the writes that bring nodes.
    nominations: Semaphore,
    signal: mpsc::UnboundedSender<Signal>,
}

impl<L: Launcher> Executor<L> {
    pub fn new(Home { client, namespace, term }: Home, cloud: Arc<L>, signal: mpsc::UnboundedSender<Signal>) -> Self {
        let (writes, nominations) = (Semaphore::new(CONCURRENT_WRITES), Semaphore::new(CONCURRENT_WRITES));
        Self(Arc::new(Shared { client, namespace, term, cloud, writes, nominations, signal }))
    }

    pub fn start(&self, command: Command) {
        let shared = self.0.clone();
        tokio::spawn(async move {
            let key = command.key();
            let started = Instant::now();
            let outcome = shared.execute(command).await;
            tracing::debug!(verb = ?key.0, name = &*key.1, "executed");
            METRICS.executed(key.0, &outcome, started.elapsed());
            drop(shared.signal.send(Signal::Ended(key, outcome)));
        });
    }
}

impl<L: Launcher> Shared<L> {
    async fn execute(&self, command: Command) -> Outcome {
        let (verb, name) = command.key();
        // The cloud paces its own calls, and a slow one must not hold up any other.
        let _turn = match verb {
            Verb::Launch | Verb::Terminate => None,
            Verb::Nominate => Some(self.nominations.acquire().await),
            _ => Some(self.writes.acquire().await),
        };
        // It is refused, not held back: by the next term, a window may have closed.
        if !self.term.is_current() {
            return Outcome::Failed("the lease has run out".into());
        }
        match &command {
            Command::Launch(claim) => {
                return self.cloud.launch(claim).await.map_or_else(Outcome::Failed, Outcome::Launched);
            }
            Command::Terminate(claim, spared) => {
                return self.cloud.terminate(claim, spared).await.map_or_else(Outcome::Failed, |()| Outcome::Done);
            }
            _ => {}
        }
        let error = match tokio::time::timeout(WRITE_TIMEOUT, self.request(command)).await {
            Ok(Ok(outcome)) => return outcome,
            Ok(Err(error)) => error,
            Err(_) => return Outcome::Failed("the API server did not answer".into()),
        };
        let why = kind::in_words(&error);
        match (verb, kind::code(&error)) {
            (Verb::CreateClaim, Some(409)) => Outcome::Done,
            // 500 is the answer for a pod under two budgets.
            (Verb::Evict, Some(429 | 500)) => Outcome::Refused(why),
            (Verb::Evict | Verb::DeletePod, Some(409)) => Outcome::Gone,
            (_, Some(409)) => Outcome::Failed(why),
            (_, Some(404)) if !matches!(verb, Verb::CreateClaim | Verb::SaveEvictions | Verb::SaveRoutes) => {
                Outcome::Gone
            }
            _ => {
                tracing::warn!(?verb, name = &*name, why, "a write failed, and will be retried");
                if verb == Verb::Evict { Outcome::Refused(why) } else { Outcome::Failed(why) }
            }
        }
    }

    async fn request(&self, command: Command) -> kube::Result<Outcome> {
        let Command::ListPods(node) = command else { return self.write(command).await.map(|()| Outcome::Done) };
        let which =
            ListParams::default().fields(&format!("spec.nodeName={node},status.phase!=Succeeded,status.phase!=Failed"));
        let pods = Kind::POD.api(&self.client, None).list_metadata(&which).await?;
        let id = |it: ObjectMeta| Some(format!("{}/{}", it.namespace?, it.name?).into());
        Ok(Outcome::Listed(pods.into_iter().filter_map(|pod| id(pod.metadata)).collect()))
    }

    async fn write(&self, command: Command) -> kube::Result<()> {
        let (client, plain) = (&self.client, PatchParams::default());
        let same_pod = |uid: &str| Some(Preconditions { uid: Some(uid.into()), resource_version: None });
        match command {
            Command::CreateClaim(claim) => {
                let claim = kind::object(json!(NodeClaim::from(&*claim)))?;
                Kind::NODE_CLAIM.api(client, None).create(&PostParams::default(), &claim).await.map(drop)
            }
            Command::SaveProgress { claim, progress, created_at } => {
                set_status(client, Kind::NODE_CLAIM, &claim, json!(NodeClaimStatus::new(&progress, created_at))).await
            }
            Command::DeleteClaim(name) => self.delete(Kind::NODE_CLAIM, &name, DeleteParams::default()).await,
            Command::ReleaseClaim(name) => {
                edit(client, Kind::NODE_CLAIM, &name, &NodeEdit { finalizer: Some(false), ..NodeEdit::default() }).await
            }
            Command::EditNode(name, change) => edit(client, Kind::NODE, &name, &change).await,
            Command::DeleteNode(name) => self.delete(Kind::NODE, &name, DeleteParams::default()).await,
            Command::Nominate { pod, version, node } => {
                let (pods, name) = Kind::POD.locate(client, &pod);
                let patch =
                    json!({ "metadata": { "resourceVersion": version }, "status": { "nominatedNodeName": node } });
                pods.patch_status(name, &plain, &Patch::Merge(patch)).await.map(drop)
            }
            Command::Evict { pod, uid } => {
                let (pods, name) = Kind::POD.locate(client, &pod);
                let eviction = json!({
                    "apiVersion": "policy/v1",
                    "kind": "Eviction",
                    "metadata": { "name": name },
                    "deleteOptions": { "preconditions": { "uid": uid } },
                });
                pods.create_subresource::<_, Value>("eviction", name, &PostParams::default(), &eviction).await.map(drop)
            }
            Command::DeletePod { pod, uid, grace } => {
                let grace_period_seconds = grace.map(|grace| u32::try_from(grace.as_secs()).unwrap_or(u32::MAX));
                let terms =
                    DeleteParams { grace_period_seconds, preconditions: same_pod(&uid), ..DeleteParams::default() };
                self.delete(Kind::POD, &pod, terms).await
            }
            Command::EditPod { pod, uid, labels, annotations } => {
                let (pods, name) = Kind::POD.locate(client, &pod);
                let metadata = json!({ "uid": uid, "labels": entries(&labels), "annotations": entries(&annotations) });
                pods.patch(name, &plain, &Patch::Merge(json!({ "metadata": metadata }))).await.map(drop)
            }
            Command::SaveEvictions(evictions) => {
                let rows: Vec<_> = evictions.iter().map(|it| (&it.namespace, &it.owner, it.at)).collect();
                let map =
                    json!({ "metadata": { "name": EVICTIONS }, "data": { EVICTIONS_KEY: json!(rows).to_string() } });
                apply(client, Kind::CONFIG_MAP, &self.namespace, map).await
            }
            Command::SaveRoutes(routes) => {
                let map = json!({ "metadata": { "name": ROUTES }, "data": { ROUTES_KEY: json!(routes).to_string() } });
                apply(client, Kind::CONFIG_MAP, &self.namespace, map).await
            }
            Command::PoolStatus(name, report) => self.report_pool(&name, report).await,
            Command::DeadlineStatus(name, it) => {
                let namespaces = it.namespaces.iter().map(ToString::to_string).collect();
                let status = NodeDeadlineStatus { nodes: it.nodes, pods: it.pods, namespaces };
                set_status(client, Kind::DEADLINE, &name, json!(status)).await
            }
            Command::Launch(_) | Command::Terminate(..) | Command::ListPods(_) => unreachable!("these are no writes"),
        }
    }

    async fn delete(&self, kind: Kind, id: &str, terms: DeleteParams) -> kube::Result<()> {
        let (api, name) = kind.locate(&self.client, id);
        api.delete(name, &terms).await.map(drop)
    }

    async fn report_pool(&self, name: &str, report: PoolReport) -> kube::Result<()> {
        let PoolReport { nodes, resources, remaining, moving, staged, held, problem } = report;
        let pool = Kind::NODE_POOL.api(&self.client, None).get(name).await?;
        let (reason, message) = problem.as_ref().map_or(("Ready", ""), |it| (it.reason, &it.message));
        let ready = condition(&pool.data["status"], "Ready", problem.is_none(), reason, message);
        let rollout = RolloutStatus { remaining, moving, staged, held };
        let resources = tenon_api::resource_list(&resources);
        let status = NodePoolStatus { nodes, resources, rollout, conditions: vec![ready] };
        set_status(&self.client, Kind::NODE_POOL, name, json!(status)).await
    }
}

/// Taints and finalizers are lists that others edit too, so the write names the version that it read.
pub(crate) async fn edit(client: &Client, kind: Kind, name: &str, edit: &NodeEdit) -> kube::Result<()> {
    let api = kind.api(client, None);
    let object = api.get(name).await?;
    let mut patch = json!({ "metadata": {
            "resourceVersion": object.metadata.resource_version,
            "labels": entries(&edit.labels),
            "annotations": entries(&edit.annotations),
        } });
    if let Some(is_wanted) = edit.finalizer {
        let mut finalizers = object.metadata.finalizers.unwrap_or_default();
        finalizers.retain(|finalizer| finalizer != keys::FINALIZER);
        finalizers.extend(is_wanted.then(|| keys::FINALIZER.into()));
        patch["metadata"]["finalizers"] = json!(finalizers);
    }
    if !edit.add_taints.is_empty() || !edit.remove_taints.is_empty() {
        let mut taints = object.data["spec"]["taints"].as_array().cloned().unwrap_or_default();
        taints.retain(|taint| !edit.remove_taints.iter().any(|key| taint["key"] == *key));
        for taint in edit.add_taints.iter().map(taint_json) {
            if !taints.iter().any(|it| it["key"] == taint["key"] && it["effect"] == taint["effect"]) {
                taints.push(taint);
            }
        }
        patch["spec"] = json!({ "taints": taints });
    }
    api.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop)
}

/// A condition that keeps its time from `status` unless it has changed.
pub(crate) fn condition(status: &Value, kind: &str, holds: bool, reason: &str, message: &str) -> StatusCondition {
    let mut condition = StatusCondition::new(kind, holds, reason, message, Timestamp::now());
    let mut earlier = status["conditions"].as_array().into_iter().flatten();
    let same = earlier.find(|it| it["type"] == kind && it["status"] == *condition.status);
    if let Some(since) = same.and_then(|it| it["lastTransitionTime"].as_str()?.parse().ok()) {
        condition.last_transition_time = since;
    }
    condition
}

/// Replaces the whole status, so that what is left out is removed.
pub(crate) async fn set_status(client: &Client, kind: Kind, id: &str, status: Value) -> kube::Result<()> {
    let (api, name) = kind.locate(client, id);
    let patch = serde_json::from_value(json!([{ "op": "add", "path": "/status", "value": status }]));
    api.patch_status(name, &PatchParams::default(), &Patch::<()>::Json(patch.map_err(kube::Error::SerdeError)?))
        .await?;
    Ok(())
}

/// Creates or overwrites an object that is the operator's alone.
pub(crate) async fn apply(client: &Client, kind: Kind, namespace: &str, mut object: Value) -> kube::Result<()> {
    (object["apiVersion"], object["kind"]) = (kind.api_version.into(), kind.name.into());
    let (name, terms) = (object["metadata"]["name"].as_str().unwrap_or_default(), PatchParams::apply("tenon").force());
    kind.api(client, Some(namespace)).patch_metadata(name, &terms, &Patch::Apply(&object)).await.map(drop)
}

pub(crate) fn taint_json(taint: &Taint) -> Value {
    json!({ "key": taint.key, "value": taint.value, "effect": format!("{:?}", taint.effect) })
}

fn entries(entries: &[Entry]) -> Value {
    entries.iter().map(|(key, value)| (key.to_string(), json!(value))).collect::<serde_json::Map<_, _>>().into()
}

pub(crate) async fn load_evictions(client: &Client, namespace: &str) -> anyhow::Result<Vec<Eviction>> {
    let map = Kind::CONFIG_MAP.api(client, Some(namespace)).get_opt(EVICTIONS).await;
    let map = map.with_context(|| format!("cannot read ConfigMap {namespace}/{EVICTIONS}"))?;
    let Some(text) = map.as_ref().and_then(|map| map.data["data"][EVICTIONS_KEY].as_str()) else {
        return Ok(Vec::new());
    };
    let rows: Vec<(String, String, Timestamp)> = serde_json::from_str(text).unwrap_or_else(|error| {
        tracing::warn!(%error, "ConfigMap {EVICTIONS} is unreadable, so earlier evictions are not counted");
        Vec::new()
    });
    Ok(rows
        .into_iter()
        .map(|(namespace, owner, at)| Eviction { namespace: namespace.into(), owner: owner.into(), at })
        .collect())
}
