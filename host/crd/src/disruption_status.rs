//! The parts of a NodeClaim's status that are about disruption.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_model::{DisruptionStatus, Hold, NodeClaimName, PodId, Reason, Stage};

use crate::common::Moment;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct HoldStatus {
    /// Why the node is to go: Empty, Underutilized, Drifted, Expired or Unhealthy.
    pub reason: String,
    pub by: String,
    /// Absent when no end is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Moment>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DepartureStatus {
    /// The same for all nodes of one move.
    pub id: String,
    /// Empty, Underutilized, Drifted, Expired or Unhealthy.
    pub reason: String,
    /// The NodeClaims that must be ready first.
    #[serde(default)]
    pub replacements: Vec<String>,
    /// The pods that go now. Absent when all go, and the node after them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pods: Option<Vec<String>>,
    /// Whether the node takes pods again once those have gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_node: bool,
    /// Replacing, Evicting, or Staged: closed, and waiting until its remaining pods may go.
    pub stage: String,
    /// When the stage began.
    pub since: Moment,
    /// The pool's terminationGracePeriod runs from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draining_since: Option<Moment>,
}

/// A word from a later release is read as the most cautious of today's.
fn reason(name: &str) -> Reason {
    Reason::ALL.into_iter().find(|reason| reason.as_str() == name).unwrap_or(Reason::Underutilized)
}

impl From<&Hold> for HoldStatus {
    fn from(hold: &Hold) -> Self {
        Self { reason: hold.reason.to_string(), by: hold.by.to_string(), until: hold.until.map(Moment) }
    }
}

impl From<&HoldStatus> for Hold {
    fn from(status: &HoldStatus) -> Self {
        Self { reason: reason(&status.reason), by: status.by.as_str().into(), until: status.until.map(|until| until.0) }
    }
}

impl From<&DisruptionStatus> for DepartureStatus {
    fn from(disruption: &DisruptionStatus) -> Self {
        Self {
            id: disruption.id.to_string(),
            reason: disruption.reason.to_string(),
            replacements: disruption.replacements.iter().map(NodeClaimName::to_string).collect(),
            pods: disruption.pods.as_ref().map(|pods| pods.iter().map(PodId::to_string).collect()),
            keeps_node: disruption.keeps_node,
            stage: disruption.stage.as_str().into(),
            since: Moment(disruption.since),
            draining_since: disruption.draining_since.map(Moment),
        }
    }
}

impl From<&DepartureStatus> for DisruptionStatus {
    fn from(status: &DepartureStatus) -> Self {
        Self {
            id: status.id.as_str().into(),
            reason: reason(&status.reason),
            replacements: status.replacements.iter().map(|name| name.as_str().into()).collect(),
            pods: status.pods.as_ref().map(|pods| pods.iter().map(|pod| pod.as_str().into()).collect()),
            keeps_node: status.keeps_node,
            stage: Stage::ALL.into_iter().find(|stage| stage.as_str() == status.stage).unwrap_or(Stage::Staged),
            since: status.since.0,
            draining_since: status.draining_since.map(|since| since.0),
        }
    }
}
