//! A NodePool's template, which its nodes are made from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenon_k8s::{Duration, Expression, StringMap, TaintSpec};
use tenon_model::{ClassRef, FieldDigests, LauncherKind, Taint};

use crate::common::GROUP;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeTemplate {
    #[serde(default)]
    pub metadata: NodeMetadata,
    pub spec: NodeTemplateSpec,
}

/// Given to every node. The labels also act as requirements.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NodeMetadata {
    pub labels: StringMap,
    pub annotations: StringMap,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NodeTemplateSpec {
    pub node_class_ref: NodeClassRef,
    /// All must hold for an offering. A well-known label that is not mentioned is unconstrained.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub requirements: Vec<Expression>,
    /// Pods must tolerate these.
    #[serde(default)]
    pub taints: Vec<TaintSpec>,
    /// Pods need not tolerate these. Something else must remove them before the node is initialised.
    #[serde(default)]
    pub startup_taints: Vec<TaintSpec>,
    /// How long a node may live. The default is 720h.
    pub expire_after: Option<Duration>,
    /// How long a drain may last before pods are deleted regardless of PDBs and do-not-disrupt.
    pub termination_grace_period: Option<Duration>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeClassRef {
    /// tenon.dev, or karpenter.k8s.aws. Either names Tenon's class in a cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Picks the launcher.
    pub kind: NodeClassKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum NodeClassKind {
    #[serde(rename = "EC2NodeClass")]
    Ec2,
    #[serde(rename = "OutpostNodeClass")]
    Outpost,
    #[serde(rename = "FargateNodeClass")]
    Fargate,
}

impl From<&NodeClassRef> for ClassRef {
    fn from(reference: &NodeClassRef) -> Self {
        let launcher = match reference.kind {
            NodeClassKind::Ec2 => LauncherKind::Ec2,
            NodeClassKind::Outpost => LauncherKind::Outpost,
            NodeClassKind::Fargate => LauncherKind::Fargate,
        };
        Self { launcher, name: reference.name.as_str().into() }
    }
}

impl From<&ClassRef> for NodeClassRef {
    fn from(class: &ClassRef) -> Self {
        let kind = match class.launcher {
            LauncherKind::Ec2 => NodeClassKind::Ec2,
            LauncherKind::Outpost => NodeClassKind::Outpost,
            LauncherKind::Fargate => NodeClassKind::Fargate,
        };
        Self { group: Some(GROUP.into()), kind, name: class.name.to_string() }
    }
}

impl NodeTemplate {
    /// Requirements are left out, since nodes are checked against them. So are the two durations,
    /// which apply to existing nodes as they stand.
    fn parts(&self) -> [(&'static str, Value); 5] {
        let taints = |taints: &[TaintSpec]| {
            taints.iter().map(|taint| Taint::from(taint).to_string()).collect::<std::collections::BTreeSet<_>>()
        };
        let (metadata, spec) = (&self.metadata, &self.spec);
        [
            ("template.metadata.labels", json!(metadata.labels)),
            ("template.metadata.annotations", json!(metadata.annotations)),
            ("template.spec.nodeClassRef", json!((spec.node_class_ref.kind, &spec.node_class_ref.name))),
            ("template.spec.taints", json!(taints(&spec.taints))),
            ("template.spec.startupTaints", json!(taints(&spec.startup_taints))),
        ]
    }

    pub(crate) fn fields(&self) -> FieldDigests {
        crate::stamp::field_digests(self.parts().map(|(name, value)| (name.to_owned(), value)))
    }

    pub(crate) fn digest(&self) -> u64 {
        tenon_model::template_digest(&json!(self.parts().map(|(_, value)| value)).to_string())
    }
}
