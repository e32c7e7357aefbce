//! Nodes.

use serde::Deserialize;
use tenon_model::{Effect, Node, Taint, Text, keys};

use super::meta::{Interner, Meta};
use super::selectors::TaintSpec;
use crate::scalars::{ResourceList, Word, resources};

#[derive(Deserialize)]
pub(crate) struct NodeManifest {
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
    provider_id: Option<Text>,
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
            name: interner.text(&metadata.name),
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
            membership: None,
        }
    }
}
