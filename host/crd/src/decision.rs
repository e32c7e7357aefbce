//! Decision: what the operator last decided, for `tenon plan --live` and `tenon explain` to show.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::Moment;

/// The operator's last decision, which only it writes. It names pods of every namespace.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "tenon.dev", version = "v1", kind = "Decision")]
#[kube(doc = "The operator's last decision, which only it writes. It names pods of every namespace.")]
#[kube(printcolumn(name = "Decided", type_ = "date", json_path = ".spec.decidedAt"))]
#[serde(rename_all = "camelCase")]
pub struct DecisionSpec {
    pub decided_at: Moment,
    /// An operator that runs moves this on. Once it has passed, the decision is no longer shown.
    pub valid_until: Moment,
    /// Compressed, and in no stable format. Read it with tenon plan --live.
    pub data: String,
}
