//! TeamQuery: how a team that has rights only in its namespace puts a question to the operator.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A question about one namespace. The tenon command creates it, waits for the operator's answer, and deletes it.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "tenon.dev", version = "v1", kind = "TeamQuery", plural = "teamqueries", namespaced)]
#[kube(status = "TeamQueryStatus")]
#[kube(
    doc = "A question about one namespace. The tenon command creates it, waits for the operator's answer, and deletes it."
)]
pub struct TeamQuerySpec {
    /// In no stable format. Ask with tenon explain, tenon policy try or tenon policy logs.
    pub question: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct TeamQueryStatus {
    /// Compressed.
    pub answer: String,
    /// Why there is no answer.
    pub error: String,
}
