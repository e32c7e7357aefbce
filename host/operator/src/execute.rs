//! Carries out the controller's commands.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Client;
use kube::api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use tenon_cloud::Launcher;
use tenon_control::{Command, Key, NodeEdit, Outcome, PoolReport};
use tenon_crd as crd;
use tenon_crd::{CommitmentStatus, NodeDeadlineStatus, NodePoolStatus, RolloutStatus};
use tenon_model::{NodeClaimName, PodUid};
use tokio::sync::{Mutex, Semaphore, mpsc};

use crate::channels::Signal;
use crate::home::Home;
use crate::kind::{self, Kind};
use crate::leader::Term;
use crate::metrics::METRICS;
use crate::webhook::{ROUTES, ROUTES_KEY};
use crate::write::{apply, condition, edit, entries, replace_status};
use crate::{evictions, history, provisioning_requests};

const CONCURRENT_WRITES: usize = 32;
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const OUT_OF_TERM: &str = "the lease has run out";

pub(crate) struct Executor<L>(Arc<Shared<L>>);

struct Shared<L> {
    client: Client,
    namespace: String,
    term: Term,
    cloud: Arc<L>,
    writes: Semaphore,
    /// There is one for each pending pod, so they queue apart from the writes that bring nodes.
    nominations: Semaphore,
    /// The resource version that this run's last write gave each NodeClaim. It saves a read before the next.
    versions: Mutex<HashMap<NodeClaimName, String>>,
    signal: mpsc::UnboundedSender<Signal>,
}

impl<L: Launcher> Executor<L> {
    pub fn new(Home { client, namespace, term }: Home, cloud: Arc<L>, signal: mpsc::UnboundedSender<Signal>) -> Self {
        let (writes, nominations) = (Semaphore::new(CONCURRENT_WRITES), Semaphore::new(CONCURRENT_WRITES));
        Self(Arc::new(Shared {
            client,
            namespace,
            term,
            cloud,
            writes,
            nominations,
            versions: Mutex::default(),
            signal,
        }))
    }

    pub fn start(&self, command: Command) {
        let shared = self.0.clone();
        crate::health::spawn_finite("carries out a command", async move {
            let key = command.key();
            let started = Instant::now();
            let outcome = shared.execute(command).await;
            tracing::debug!(verb = %key.verb(), name = key.object(), "executed");
            METRICS.executed(key.verb(), &outcome, started.elapsed());
            drop(shared.signal.send(Signal::Ended(key, outcome)));
        });
    }
}

impl<L: Launcher> Shared<L> {
    async fn execute(&self, command: Command) -> Outcome {
        let key = command.key();
        // The cloud paces its own calls, and a slow one must not hold up any other.
        let _turn = match key {
            Key::Launch(_) | Key::Terminate(_) | Key::FindInstance(_) => None,
            Key::Nominate(_) => Some(self.nominations.acquire().await),
            _ => Some(self.writes.acquire().await),
        };
        // It is refused, not held back: by the next term, a window may have closed.
        if !self.term.is_current() {
            return Outcome::Failed(OUT_OF_TERM.into());
        }
        match &command {
            Command::Launch(claim) => {
                return self.cloud.launch(claim).await.map_or_else(Outcome::Failed, Outcome::Launched);
            }
            Command::Terminate(claim, spared) => {
                return self.cloud.terminate(claim, spared).await.map_or_else(Outcome::Failed, |()| Outcome::Done);
            }
            Command::FindInstance(_, instance) => {
                let found = |is_running| if is_running { Outcome::Done } else { Outcome::Gone };
                return self.cloud.is_running(instance).await.map_or_else(Outcome::Failed, found);
            }
            _ => {}
        }
        let error = match tokio::time::timeout(WRITE_TIMEOUT, self.request(command)).await {
            Ok(Ok(outcome)) => return outcome,
            Ok(Err(error)) => error,
            Err(_) => return Outcome::Failed("the API server did not answer".into()),
        };
        let why = kind::in_words(&error);
        match (&key, kind::code(&error)) {
            (Key::CreateNodeClaim(_), Some(409)) => Outcome::Done,
            // 500 is the answer for a pod under two budgets.
            (Key::Evict(_), Some(429 | 500)) => Outcome::Refused(why),
            (Key::Evict(_) | Key::DeletePod(_) | Key::MarkPod(_), Some(409)) => Outcome::Gone,
            // An admission webhook or policy has denied it.
            (Key::MarkPod(_), Some(400 | 403 | 422)) => Outcome::Refused(why),
            (_, Some(409)) => Outcome::Failed(why),
            (_, Some(404))
                if !matches!(
                    key,
                    Key::CreateNodeClaim(_)
                        | Key::SaveEvictions
                        | Key::SaveHistory
                        | Key::SaveRollouts
                        | Key::SaveRoutes
                        | Key::SaveOnDemandCounts
                ) =>
            {
                Outcome::Gone
            }
            _ => {
                tracing::warn!(verb = %key.verb(), name = key.object(), why, "a write failed, and will be retried");
                if matches!(key, Key::Evict(_)) { Outcome::Refused(why) } else { Outcome::Failed(why) }
            }
        }
    }

    async fn request(&self, command: Command) -> kube::Result<Outcome> {
        match command {
            Command::ListPods(node) => self.list_pods(node.as_str()).await,
            Command::FindNode(node) => {
                Kind::NODE.api(&self.client, None).get_metadata(node.as_str()).await.map(|_| Outcome::Done)
            }
            Command::SaveStatus { claim, status, created_at } => {
                self.save_status(claim, json!(crd::NodeClaimStatus::new(&status, created_at))).await
            }
            Command::PoolStatus(name, report) => {
                self.write_status(Kind::NODE_POOL, name.as_str(), |known| json!(pool_status(report, known))).await
            }
            Command::DeadlineStatus(name, it) => {
                let namespaces = it.namespaces.iter().map(ToString::to_string).collect();
                let status = NodeDeadlineStatus { nodes: it.nodes, pods: it.pods, namespaces };
                self.write_status(Kind::DEADLINE, &name, |_| json!(status)).await
            }
            Command::CommitmentStatus(name, it) => {
                let message = it.problem.map(|it| it.to_string()).unwrap_or_default();
                let status = CommitmentStatus { used_percent: it.used_percent, message };
                self.write_status(Kind::COMMITMENT, &name, |_| json!(status)).await
            }
            Command::RequestStatus(id, report) => {
                self.write_status(Kind::PROVISIONING_REQUEST, &id, |known| {
                    provisioning_requests::status(&report, known)
                })
                .await
            }
            command => self.write(command).await.map(|()| Outcome::Done),
        }
    }

    async fn save_status(&self, claim: NodeClaimName, status: Value) -> kube::Result<Outcome> {
        let known = self.versions.lock().await.remove(&claim);
        if let Some(version) = known {
            match replace_status(&self.client, Kind::NODE_CLAIM, claim.as_str(), &version, status.clone()).await {
                Err(error) if kind::code(&error) == Some(409) => {}
                written => {
                    let version = written?;
                    self.versions.lock().await.insert(claim, version);
                    return Ok(Outcome::Done);
                }
            }
        }
        self.write_status(Kind::NODE_CLAIM, claim.as_str(), |_| status).await
    }

    /// A request can outlast the lease. So it names a version that was read within the term, and cannot land on top of
    /// the next leader's write.
    async fn write_status(&self, kind: Kind, id: &str, status: impl FnOnce(&Value) -> Value) -> kube::Result<Outcome> {
        let (api, name) = kind.locate(&self.client, id);
        let object = api.get(name).await?;
        if !self.term.is_current() {
            return Ok(Outcome::Failed(OUT_OF_TERM.into()));
        }
        let version = object.metadata.resource_version.as_deref().unwrap_or_default();
        let version = replace_status(&self.client, kind, id, version, status(&object.data["status"])).await?;
        if kind == Kind::NODE_CLAIM {
            self.versions.lock().await.insert(name.into(), version);
        }
        Ok(Outcome::Done)
    }

    async fn list_pods(&self, node: &str) -> kube::Result<Outcome> {
        let which =
            ListParams::default().fields(&format!("spec.nodeName={node},status.phase!=Succeeded,status.phase!=Failed"));
        let pods = Kind::POD.api(&self.client, None).list_metadata(&which).await?;
        let id = |it: ObjectMeta| Some(format!("{}/{}", it.namespace?, it.name?).into());
        Ok(Outcome::Listed(pods.into_iter().filter_map(|pod| id(pod.metadata)).collect()))
    }

    async fn write(&self, command: Command) -> kube::Result<()> {
        let (client, plain) = (&self.client, PatchParams::default());
        let same_pod = |uid: &PodUid| Some(Preconditions { uid: Some(uid.to_string()), resource_version: None });
        match command {
            Command::CreateNodeClaim(claim) => {
                let object = kind::object(json!(crd::NodeClaim::from(&*claim)))?;
                let created = Kind::NODE_CLAIM.api(client, None).create(&PostParams::default(), &object).await?;
                self.versions
                    .lock()
                    .await
                    .extend(created.metadata.resource_version.map(|version| (claim.name, version)));
                Ok(())
            }
            Command::DeleteNodeClaim(name) => {
                self.delete(Kind::NODE_CLAIM, name.as_str(), DeleteParams::default()).await
            }
            Command::ReleaseNodeClaim(name) => {
                self.versions.lock().await.remove(&name);
                edit(
                    client,
                    Kind::NODE_CLAIM,
                    name.as_str(),
                    &NodeEdit { finalizer: Some(false), ..NodeEdit::default() },
                )
                .await
            }
            Command::EditNode(name, change) => edit(client, Kind::NODE, name.as_str(), &change).await,
            Command::DeleteNode(name) => self.delete(Kind::NODE, name.as_str(), DeleteParams::default()).await,
            Command::Nominate { pod, version, node } => {
                let (pods, name) = Kind::POD.locate(client, pod.as_str());
                let patch =
                    json!({ "metadata": { "resourceVersion": version }, "status": { "nominatedNodeName": node } });
                pods.patch_status(name, &plain, &Patch::Merge(patch)).await.map(drop)
            }
            Command::Evict { pod, uid } => {
                let (pods, name) = Kind::POD.locate(client, pod.as_str());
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
                self.delete(Kind::POD, pod.as_str(), terms).await
            }
            Command::EditPod { pod, uid, labels, annotations } => {
                let (pods, name) = Kind::POD.locate(client, pod.as_str());
                let metadata = json!({ "uid": uid, "labels": entries(&labels), "annotations": entries(&annotations) });
                pods.patch(name, &plain, &Patch::Merge(json!({ "metadata": metadata }))).await.map(drop)
            }
            Command::MarkPod { pod, version, annotations } => {
                let (pods, name) = Kind::POD.locate(client, pod.as_str());
                let metadata = json!({ "resourceVersion": version, "annotations": entries(&annotations) });
                pods.patch_metadata(name, &plain, &Patch::Merge(json!({ "metadata": metadata }))).await.map(drop)
            }
            Command::SaveEvictions(log) => evictions::save(client, &self.namespace, &log).await,
            Command::SaveHistory(pools) => history::save(client, &self.namespace, &pools).await,
            Command::SaveOnDemandCounts(counts) => crate::webhook::floors::save(client, &self.namespace, &counts).await,
            Command::SaveRollouts(rollouts) => crate::rollouts::save(client, &self.namespace, &rollouts).await,
            Command::SaveRoutes(routes) => {
                let map = json!({ "metadata": { "name": ROUTES }, "data": { ROUTES_KEY: json!(routes).to_string() } });
                apply(client, Kind::CONFIG_MAP, &self.namespace, map).await
            }
            Command::Launch(_)
            | Command::Terminate(..)
            | Command::FindInstance(..)
            | Command::FindNode(_)
            | Command::ListPods(_)
            | Command::SaveStatus { .. }
            | Command::PoolStatus(..)
            | Command::CommitmentStatus(..)
            | Command::RequestStatus(..)
            | Command::DeadlineStatus(..) => unreachable!("these have outcomes of their own"),
        }
    }

    async fn delete(&self, kind: Kind, id: &str, terms: DeleteParams) -> kube::Result<()> {
        let (api, name) = kind.locate(&self.client, id);
        api.delete(name, &terms).await.map(drop)
    }
}

/// `known` is the status that the pool has now.
fn pool_status(report: PoolReport, known: &Value) -> NodePoolStatus {
    let PoolReport { nodes, resources, remaining, moving, staged, held, problem, failed_starts, rollout } = report;
    let (reason, message) = problem.as_ref().map_or(("Ready", ""), |it| (it.reason, &it.message));
    let ready = condition(known, "Ready", problem.is_none(), reason, message);
    let reason = if failed_starts.is_some() { "NodesDoNotStart" } else { "NoFailedStart" };
    let message = failed_starts.as_deref().unwrap_or_default();
    let registration = condition(known, "NodeRegistrationHealthy", failed_starts.is_none(), reason, message);
    let is_stopped = rollout.as_ref().is_some_and(|it| it.phase == tenon_model::RolloutPhase::Stopped);
    let phase = rollout.as_ref().map(|it| it.phase_name());
    let (reason, message) = (phase.as_deref().unwrap_or("NoRollout"), rollout.as_ref().map_or("", |it| &it.message));
    let health = condition(known, "RolloutHealthy", !is_stopped, reason, message);
    let soak_until = rollout.and_then(|it| it.soak_until).map(crd::Moment);
    let rollout = RolloutStatus { phase, soak_until, remaining, moving, staged, held };
    NodePoolStatus {
        nodes,
        resources: tenon_k8s::resource_list(&resources),
        rollout,
        conditions: vec![ready, registration, health],
    }
}
