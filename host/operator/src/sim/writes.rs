//! What the simulated kubelets and agents write to the API server.

use std::sync::Arc;

use jiff::Timestamp;
use kube::Client;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use tenon_k8s::{resource_list, slice_manifest};
use tenon_machine::NodeStatus;
use tenon_model::{Node, PodUid, ResourceSlice, Text, keys};

use crate::kind::{self, Kind};
use crate::write::apply;

/// Holds a VolumeAttachment until its volume is detached.
pub(super) const ATTACHER_FINALIZER: &str = "external-attacher/ebs-csi-aws-com";

/// The name and the image of each of a pod's containers.
pub(super) type Containers = Arc<[(Text, Text)]>;

/// The writes to one object are made in order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Node(Text),
    Pod(Text),
    Attachment(Text),
}

pub(super) enum Write {
    Create(Value),
    /// A merge patch.
    Edit(Value),
    EditStatus(Value),
    Untaint(Text),
    CreateCsiNode {
        volume_slots: i64,
    },
    /// A node's ResourceSlices, each with its name.
    Publish(Vec<(Text, ResourceSlice)>),
    Release,
    Delete {
        uid: PodUid,
    },
}

fn stamp(at: Timestamp) -> String {
    format!("{at:.0}")
}

fn word(holds: bool) -> &'static str {
    if holds { "True" } else { "False" }
}

fn ready_condition(is_ready: bool, since: Timestamp) -> Value {
    json!({
        "type": "Ready", "status": word(is_ready), "reason": if is_ready { "KubeletReady" } else { "KubeletNotReady" },
        "message": null, "lastHeartbeatTime": stamp(Timestamp::now()), "lastTransitionTime": stamp(since),
    })
}

impl Write {
    pub fn register(node: &Node, attaches_volumes: bool) -> Self {
        let annotations = json!({ "volumes.kubernetes.io/controller-managed-attach-detach": "true" });
        Self::Create(json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": { "name": node.name, "labels": node.labels, "annotations": attaches_volumes.then_some(annotations) },
            "spec": { "providerID": node.provider_id, "taints": node.taints },
            "status": {
                "capacity": resource_list(&node.capacity),
                "allocatable": resource_list(&node.allocatable),
                "conditions": [ready_condition(node.ready, Timestamp::now())],
            },
        }))
    }

    pub fn node_status(status: &NodeStatus) -> Self {
        let condition = |(name, holds, since): (&str, bool, Option<Timestamp>)| {
            json!({
                "type": name, "status": word(holds), "reason": "Simulated", "message": null,
                "lastTransitionTime": since.map(stamp),
            })
        };
        let conditions = status.conditions().map(condition).chain([ready_condition(status.is_ready, status.since)]);
        Self::EditStatus(json!({ "status": {
            "capacity": resource_list(&status.capacity),
            "allocatable": resource_list(&status.allocatable),
            "conditions": conditions.collect::<Vec<_>>(),
        } }))
    }

    pub fn pod_running(uid: &PodUid, containers: &Containers, is_ready: bool, started_at: Timestamp) -> Self {
        let now = stamp(Timestamp::now());
        let condition = |(kind, holds)| json!({ "type": kind, "status": word(holds), "lastTransitionTime": now });
        let running = |(name, image): &(Text, Text)| {
            json!({
                "name": name, "image": image, "imageID": "",
                "ready": is_ready, "restartCount": 0, "state": { "running": { "startedAt": now } },
            })
        };
        Self::EditStatus(json!({ "metadata": { "uid": uid }, "status": {
            "phase": "Running",
            "startTime": stamp(started_at),
            "conditions": ([("Initialized", true), ("ContainersReady", is_ready), ("Ready", is_ready)].map(condition)),
            "containerStatuses": containers.iter().map(running).collect::<Vec<_>>(),
        } }))
    }

    pub fn pod_failed(uid: &PodUid, reason: &str) -> Self {
        let not_ready = ["ContainersReady", "Ready"].map(|kind| json!({ "type": kind, "status": "False" }));
        let status = json!({ "phase": "Failed", "reason": reason, "conditions": not_ready, "containerStatuses": null });
        Self::EditStatus(json!({ "metadata": { "uid": uid }, "status": status }))
    }

    /// Says whether it is done with, which it also is if it can never succeed.
    pub async fn attempt(&self, client: &Client, target: &Target) -> bool {
        let Err(error) = self.perform(client, target).await else { return true };
        match kind::code(&error) {
            // These read the object first, so a conflict may pass.
            Some(409) if matches!(self, Self::Untaint(_) | Self::Release) => false,
            Some(404 | 409 | 422) => true,
            _ => {
                tracing::debug!(?target, %error, "a simulated node's write failed, and will be repeated");
                false
            }
        }
    }

    async fn perform(&self, client: &Client, target: &Target) -> kube::Result<()> {
        let (api, name) = match target {
            Target::Node(name) => Kind::NODE.locate(client, name),
            Target::Pod(id) => Kind::POD.locate(client, id),
            Target::Attachment(name) => Kind::VOLUME_ATTACHMENT.locate(client, name),
        };
        let (terms, post) = (PatchParams::default(), PostParams::default());
        match self {
            Self::Create(object) => api.create(&post, &kind::object(object.clone())?).await.map(drop),
            Self::Edit(patch) => api.patch(name, &terms, &Patch::Merge(patch)).await.map(drop),
            Self::EditStatus(patch) => api.patch_status(name, &terms, &Patch::Strategic(patch)).await.map(drop),
            Self::Untaint(key) => {
                let node = api.get(name).await?;
                let taints = node.data["spec"]["taints"].as_array().into_iter().flatten();
                let kept: Vec<&Value> = taints.filter(|taint| taint["key"] != **key).collect();
                let patch = json!({ "metadata": { "resourceVersion": node.metadata.resource_version }, "spec": { "taints": kept } });
                api.patch(name, &terms, &Patch::Merge(patch)).await.map(drop)
            }
            Self::CreateCsiNode { volume_slots } => {
                let driver = json!({
                    "name": keys::EBS_DRIVER, "nodeID": name, "topologyKeys": [keys::ZONE],
                    "allocatable": { "count": volume_slots },
                });
                let owner = owner(name, &json!(api.get_metadata(name).await?.metadata.uid));
                let object = json!({
                    "apiVersion": Kind::CSI_NODE.api_version, "kind": Kind::CSI_NODE.name,
                    "metadata": { "name": name, "ownerReferences": [owner] }, "spec": { "drivers": [driver] },
                });
                Kind::CSI_NODE.api(client, None).create(&post, &kind::object(object)?).await.map(drop)
            }
            Self::Publish(slices) => {
                let owner = owner(name, &json!(api.get_metadata(name).await?.metadata.uid));
                for (name, slice) in slices {
                    let mut object = slice_manifest(name, slice);
                    object["metadata"]["ownerReferences"] = json!([owner]);
                    let terms = PatchParams::apply("tenon-sim");
                    Kind::RESOURCE_SLICE.api(client, None).patch_metadata(name, &terms, &Patch::Apply(&object)).await?;
                }
                Ok(())
            }
            Self::Release => {
                let metadata = api.get_metadata(name).await?.metadata;
                let kept: Vec<&String> =
                    metadata.finalizers.iter().flatten().filter(|it| *it != ATTACHER_FINALIZER).collect();
                let patch = json!({ "metadata": { "resourceVersion": metadata.resource_version, "finalizers": kept } });
                api.patch(name, &terms, &Patch::Merge(patch)).await.map(drop)
            }
            Self::Delete { uid } => {
                let same_pod = Preconditions { uid: Some(uid.to_string()), resource_version: None };
                api.delete(name, &DeleteParams::default().grace_period(0).preconditions(same_pod)).await.map(drop)
            }
        }
    }
}

fn owner(node: &str, uid: &Value) -> Value {
    json!({ "apiVersion": "v1", "kind": "Node", "name": node, "uid": uid })
}

/// Takes each Node's name and UID.
pub(super) async fn renew_leases(client: Client, nodes: Vec<(Text, Value)>) {
    for (name, uid) in nodes {
        let lease = json!({
            "metadata": { "name": name, "ownerReferences": [owner(&name, &uid)] },
            "spec": { "holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": format!("{:.6}", Timestamp::now()) },
        });
        if let Err(error) = apply(&client, Kind::LEASE, "kube-node-lease", lease).await {
            tracing::warn!(node = &*name, %error, "a simulated node missed a heartbeat");
        }
    }
}
