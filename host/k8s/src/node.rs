//! Nodes.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use tenon_model::{Effect, Node, ProviderId, Taint, UnhealthyCondition, after, keys};

use crate::meta::{Interner, Meta};
use crate::scalars::{ResourceList, Word, resources};
use crate::selectors::TaintSpec;

#[derive(Deserialize)]
pub struct NodeManifest {
    metadata: Meta,
    #[serde(default)]
    spec: NodeSpec,
    #[serde(default)]
    status: NodeStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeSpec {
    #[serde(rename = "providerID")]
    provider_id: Option<ProviderId>,
    taints: Vec<TaintSpec>,
    unschedulable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeStatus {
    capacity: ResourceList,
    allocatable: Option<ResourceList>,
    conditions: Vec<NodeCondition>,
}

#[derive(Deserialize)]
struct NodeCondition {
    r#type: String,
    status: Word,
    #[serde(rename = "lastTransitionTime")]
    since: Option<Timestamp>,
}

impl NodeCondition {
    fn unhealthy(&self) -> Option<UnhealthyCondition> {
        unhealthy_condition(&self.r#type, &self.status.0, self.since?)
    }
}

/// Whether a node's condition calls for repair, and when. The conditions are those of the kubelet and of EKS's node
/// monitoring agent.
pub fn unhealthy_condition(name: &str, status: &str, since: Timestamp) -> Option<UnhealthyCondition> {
    let minutes = match (name, &*status.to_ascii_lowercase()) {
        ("AcceleratedHardwareReady", "false") => 10,
        ("Ready", "false" | "unknown") => 30,
        ("StorageReady" | "NetworkingReady" | "KernelReady" | "ContainerRuntimeReady", "false") => 30,
        _ => return None,
    };
    Some(UnhealthyCondition { condition: name.into(), repair_at: after(since, SignedDuration::from_mins(minutes)) })
}

impl NodeManifest {
    /// The node belongs to no pool yet: that depends on who asks.
    pub fn read(self, interner: &mut Interner) -> Node {
        let Self { metadata, spec, status } = self;
        let mut taints: Vec<Taint> = spec.taints.iter().map(Taint::from).collect();
        if spec.unschedulable && !taints.iter().any(|taint| &*taint.key == keys::CORDON_TAINT) {
            taints.push(Taint::new(keys::CORDON_TAINT, Effect::NoSchedule));
        }
        let ready = status.conditions.iter().find(|condition| condition.r#type == "Ready");
        Node {
            name: interner.text(&metadata.name).into(),
            provider_id: spec.provider_id,
            labels: interner.labels(&metadata.labels),
            annotations: interner.labels(&metadata.annotations),
            taints,
            capacity: resources(&status.capacity),
            allocatable: resources(status.allocatable.as_ref().unwrap_or(&status.capacity)),
            // A node written by hand has no conditions; a real one always has.
            ready: ready.map_or(metadata.uid.is_none(), |condition| condition.status.0.eq_ignore_ascii_case("true")),
            deleting: metadata.deletion_timestamp.is_some(),
            created_at: metadata.creation_timestamp,
            unhealthy: status.conditions.iter().filter_map(NodeCondition::unhealthy).min_by_key(|it| it.repair_at),
            managed: None,
        }
    }
}
