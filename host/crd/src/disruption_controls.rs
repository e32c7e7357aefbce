//! NodeDeadline and DisruptionPause: the platform team's accelerator and brake.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{LabelSelector, Meta, Portion};
use tenon_model::{Deadline, Pause};

use crate::Mode;
use crate::common::Moment;

/// Has the selected nodes replaced, if need be against teams' policies, windows and do-not-disrupt.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "tenon.dev", version = "v1", kind = "NodeDeadline", shortname = "tnd", category = "tenon")]
#[kube(status = "NodeDeadlineStatus")]
#[kube(doc = "Has the selected nodes replaced, if need be against teams' policies, windows and do-not-disrupt.")]
#[kube(printcolumn(name = "Deadline", type_ = "string", json_path = ".spec.deadline"))]
#[kube(printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"))]
#[kube(printcolumn(name = "Nodes", type_ = "integer", json_path = ".status.nodes"))]
#[kube(printcolumn(name = "Pods", type_ = "integer", json_path = ".status.pods"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NodeDeadlineSpec {
    /// The nodes to replace. {} selects all.
    pub node_selector: LabelSelector,
    /// Later nodes are not selected. The default is when this resource was created.
    pub created_before: Option<Moment>,
    /// Until then the nodes count as drifted. From then on nothing that a team says holds them.
    pub deadline: Moment,
    /// How many of the nodes may drain at once from the deadline on, in place of their pools' budgets.
    pub pace: Portion,
    /// Whether pods are deleted regardless of their PodDisruptionBudgets from the deadline on.
    #[serde(default)]
    pub override_pod_disruption_budgets: bool,
    /// Enforce, the default, or Audit, which only fills in the status as a preview.
    pub mode: Option<Mode>,
    /// What the teams affected are told.
    #[serde(default)]
    #[schemars(length(max = 500))]
    pub message: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct NodeDeadlineStatus {
    /// The selected nodes that remain.
    pub nodes: u32,
    /// The pods on them that must move.
    pub pods: u32,
    /// The namespaces of those pods.
    pub namespaces: Vec<String>,
}

impl NodeDeadlineSpec {
    pub(crate) fn read(&self, metadata: &Meta) -> Deadline {
        Deadline {
            name: metadata.name.as_str().into(),
            nodes: self.node_selector.selector(),
            created_before: self.created_before.map(|moment| moment.0).or(metadata.creation_timestamp),
            at: self.deadline.0,
            pace: self.pace.value(),
            overrides_pod_budgets: self.override_pod_disruption_budgets,
            audit: matches!(self.mode, Some(Mode::Audit)),
            message: self.message.as_str().into(),
        }
    }
}

/// While one exists, Tenon starts no voluntary disruption and stops those under way.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "tenon.dev", version = "v1", kind = "DisruptionPause", shortname = "tdp", category = "tenon")]
#[kube(doc = "While one exists, Tenon starts no voluntary disruption and stops those under way.")]
#[kube(printcolumn(name = "Until", type_ = "string", json_path = ".spec.until"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(deny_unknown_fields)]
pub struct DisruptionPauseSpec {
    /// When the pause ends by itself. Never, if absent.
    pub until: Option<Moment>,
}

impl DisruptionPauseSpec {
    pub(crate) fn read(&self) -> Pause {
        Pause { until: self.until.map(|moment| moment.0) }
    }
}
