//! What a TeamQuery asks. It is about the namespace that the query is in, and no other.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum TeamQuestion {
    /// Why the pod of this name waits or stays.
    Explain(String),
    /// The last failed call of the TeamPolicy of this name.
    FailedCall(String),
    Preview(Proposal),
}

/// A TeamPolicy that is not applied yet.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub policy: Value,
    /// In base64, if the module is on the user's machine.
    pub module: Option<String>,
    /// They stand in for the namespace's own of the same names.
    pub config_maps: Vec<Value>,
}
