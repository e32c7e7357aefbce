//! Does for simulated nodes what kubelets would: joins, sends heartbeats, and starts and ends pods.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::{self, FuturesUnordered, StreamExt};
use jiff::Timestamp;
use kube::Client;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use tenon_crd::{Object, Reader};
use tenon_k8s::resource_list;
use tenon_model::{Change, Effect, NodeClaim, Taint, Text, keys};

use crate::decisions::LiveDecisions;
use crate::kind::{self, Kind};
use crate::watch::{self, Watched};
use crate::write::apply;

const TICK: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(10);
const CONCURRENT_WRITES: usize = 16;

enum Chore {
    Join(Value),
    StartPod { uid: Value, containers: Value },
    EndPod { uid: Option<String> },
}

#[derive(Default)]
struct Kubelets {
    reader: Reader,
    /// The claims whose instances have not joined.
    booting: BTreeMap<Text, Box<NodeClaim>>,
    /// Their UIDs by name.
    nodes: BTreeMap<Text, Value>,
    /// The nodes that are not simulated.
    others: BTreeSet<Text>,
    /// By pod, with its node.
    chores: BTreeMap<Text, (Text, Chore)>,
}

pub(super) async fn run(client: Client, boot_time: Duration, decisions: LiveDecisions) {
    let mut watches = stream::select_all([Kind::NODE_CLAIM, Kind::NODE].map(|kind| watch::all(&client, kind)));
    let (mut tick, mut heartbeat) = (tokio::time::interval(TICK), tokio::time::interval(HEARTBEAT));
    let (mut kubelets, mut busy) = (Kubelets::default(), BTreeSet::new());
    let mut writes: FuturesUnordered<BoxFuture<(Text, Text, Chore, bool)>> = FuturesUnordered::new();
    let mut failed = Vec::new();
    loop {
        tokio::select! {
            Some((kind, watched)) = watches.next() => match watched {
                Watched::Synced if kind == Kind::NODE => {
                    // Only now can the pods of other nodes be told apart, and dropped.
                    watches.push(watch::all(&client, Kind::POD));
                    // Or a run of restarts would leave the nodes silent.
                    heartbeat.reset_immediately();
                }
                watched => kubelets.observe(kind, watched),
            },
            Some((id, node, chore, is_done)) = writes.next() => {
                busy.remove(&id);
                if !is_done {
                    failed.push((id, (node, chore)));
                }
            }
            _ = heartbeat.tick() => drop(tokio::spawn(renew_leases(client.clone(), kubelets.nodes.clone()))),
            _ = tick.tick() => {
                kubelets.boot(boot_time, &decisions);
                for (id, chore) in failed.drain(..) {
                    kubelets.chores.entry(id).or_insert(chore);
                }
            }
        }
        let is_next = |(id, (node, chore)): &(&Text, &(Text, Chore))| {
            !busy.contains(*id) && (matches!(chore, Chore::Join(_)) || kubelets.nodes.contains_key(node))
        };
        let room = CONCURRENT_WRITES - writes.len();
        let next: Vec<Text> = kubelets.chores.iter().filter(is_next).take(room).map(|(id, _)| id.clone()).collect();
        for (id, (node, chore)) in next.iter().filter_map(|id| kubelets.chores.remove_entry(id)) {
            busy.insert(id.clone());
            let client = client.clone();
            writes.push(Box::pin(async move {
                let error = chore.perform(&client, &id).await.err();
                let is_done = error.is_none_or(|error| matches!(kind::code(&error), Some(404 | 409 | 422)));
                (id, node, chore, is_done)
            }));
        }
    }
}

impl Kubelets {
    fn observe(&mut self, kind: Kind, watched: Watched) {
        let (id, value) = match watched {
            Watched::Applied(id, value) => (id, value),
            Watched::Deleted(id) => (id, Value::Null),
            Watched::Synced => return,
        };
        if kind == Kind::NODE {
            let is_simulated = value["spec"]["providerID"].as_str().is_some_and(|id| id.starts_with(SCHEME));
            let _ =
                if is_simulated || value.is_null() { self.others.remove(&id) } else { self.others.insert(id.clone()) };
            tenon_model::put(&mut self.nodes, id, is_simulated.then(|| value["metadata"]["uid"].clone()));
        } else if kind == Kind::POD {
            match value["spec"]["nodeName"].as_str().filter(|node| !self.others.contains(*node)).zip(pod_chore(&value))
            {
                Some((node, chore)) => drop(self.chores.insert(id, (node.into(), chore))),
                None => drop(self.chores.remove(&id)),
            }
        } else {
            self.booting.remove(&id);
            if let Some(Object::Plain(Change::NodeClaim(_, Some(claim)))) = self.reader.read_watched(value).object
                && claim.deleted_at.is_none()
                && claim.status.registered_at.is_none()
            {
                self.booting.insert(id, claim);
            }
        }
    }

    fn boot(&mut self, boot_time: Duration, decisions: &LiveDecisions) {
        self.booting.retain(|name, claim| {
            let is_up = |at: Timestamp| at.checked_add(boot_time).is_ok_and(|up| up <= Timestamp::now());
            let instance = claim.status.instance.as_ref().filter(|it| it.provider_id.as_str().starts_with(SCHEME));
            let Some(instance) = instance.filter(|it| is_up(it.launched_at)) else { return true };
            self.chores.insert(name.clone(), (name.clone(), Chore::Join(node(claim, instance, decisions))));
            false
        });
    }
}

fn node(claim: &NodeClaim, instance: &tenon_model::Instance, decisions: &LiveDecisions) -> Value {
    let (request, decisions) = (&claim.request, decisions.borrow());
    let node_type =
        decisions.pool_offerings().iter().filter(|offered| offered.pool.name == claim.pool).find_map(|offered| {
            Some(offered.node_type(offered.find(
                &instance.instance_type,
                request.zone.as_deref(),
                &request.capacity_type,
            )?))
        });
    let (capacity, allocatable) =
        node_type.map_or((&request.capacity, &request.allocatable), |it| (&it.capacity, &it.allocatable));
    let own = request.labels.iter().filter(|(key, _)| !tenon_model::is_offering_label(key));
    let mut labels: BTreeMap<&str, &str> = own.map(|(key, value)| (&**key, &**value)).collect();
    labels.extend([(keys::HOSTNAME, claim.name.as_str()), (keys::INSTANCE_TYPE, &*instance.instance_type)]);
    let closed = Taint::new(keys::UNREGISTERED_TAINT, Effect::NoExecute);
    let taints: Vec<&Taint> = request.taints.iter().chain([&closed]).collect();
    let now = format!("{:.0}", Timestamp::now());
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": { "name": claim.name, "labels": labels },
        "spec": { "providerID": instance.provider_id, "taints": taints },
        "status": {
            "capacity": resource_list(capacity),
            "allocatable": resource_list(allocatable),
            "conditions": [{
                "type": "Ready", "status": "True", "reason": "KubeletReady",
                "lastHeartbeatTime": now, "lastTransitionTime": now,
            }],
        },
    })
}

fn pod_chore(pod: &Value) -> Option<Chore> {
    let metadata = &pod["metadata"];
    if metadata["deletionTimestamp"].is_string() {
        let uid = metadata["uid"].as_str().map(String::from);
        // The API server first sets the period to zero. If the request is cut off there, the pod stays.
        let awaits_finalizers = metadata["deletionGracePeriodSeconds"] == 0 && !metadata["finalizers"][0].is_null();
        return (!awaits_finalizers).then_some(Chore::EndPod { uid });
    }
    let chore = || Chore::StartPod { uid: metadata["uid"].clone(), containers: pod["spec"]["containers"].clone() };
    (pod["status"]["phase"] == "Pending").then(chore)
}

impl Chore {
    async fn perform(&self, client: &Client, id: &str) -> kube::Result<()> {
        let (pods, name) = Kind::POD.locate(client, id);
        match self {
            Self::Join(node) => Kind::NODE
                .api(client, None)
                .create(&PostParams::default(), &kind::object(node.clone())?)
                .await
                .map(drop),
            Self::StartPod { uid, containers } => {
                let now = format!("{:.0}", Timestamp::now());
                let holds = |kind| json!({ "type": kind, "status": "True", "lastTransitionTime": now });
                let running = |container: &Value| {
                    json!({
                        "name": container["name"], "image": container["image"], "imageID": "",
                        "ready": true, "restartCount": 0, "state": { "running": { "startedAt": now } },
                    })
                };
                let status = json!({
                    "phase": "Running",
                    "startTime": now,
                    "conditions": (["Initialized", "ContainersReady", "Ready"].map(holds)),
                    "containerStatuses": containers.as_array().into_iter().flatten().map(running).collect::<Vec<_>>(),
                });
                let patch = Patch::Strategic(json!({ "metadata": { "uid": uid }, "status": status }));
                pods.patch_status(name, &PatchParams::default(), &patch).await.map(drop)
            }
            Self::EndPod { uid } => {
                let same_pod = Preconditions { uid: uid.clone(), resource_version: None };
                pods.delete(name, &DeleteParams::default().grace_period(0).preconditions(same_pod)).await.map(drop)
            }
        }
    }
}

async fn renew_leases(client: Client, nodes: BTreeMap<Text, Value>) {
    for (name, uid) in nodes {
        let lease = json!({
            "metadata": {
                "name": name,
                "ownerReferences": [{ "apiVersion": "v1", "kind": "Node", "name": name, "uid": uid }],
            },
            "spec": { "holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": format!("{:.6}", Timestamp::now()) },
        });
        if let Err(error) = apply(&client, Kind::LEASE, "kube-node-lease", lease).await {
            tracing::warn!(node = &*name, %error, "a simulated node missed a heartbeat");
        }
    }
}

pub(super) const SCHEME: &str = "sim://";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deletion_that_was_cut_off_is_repeated_unless_a_finalizer_holds_the_pod() {
        let is_ended = |grace: u32, finalizers: &[&str]| {
            let metadata =
                json!({ "deletionTimestamp": "", "deletionGracePeriodSeconds": grace, "finalizers": finalizers });
            matches!(pod_chore(&json!({ "metadata": metadata })), Some(Chore::EndPod { .. }))
        };
        assert_eq!([is_ended(30, &["job"]), is_ended(0, &[]), is_ended(0, &["job"])], [true, true, false]);
    }
}
