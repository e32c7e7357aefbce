//! What several of the resources share.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const GROUP: &str = "tenon.dev";

/// An RFC 3339 time, such as 2026-01-14T12:00:00Z.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(with = "String", extend("format" = "date-time"))]
pub struct Moment(pub Timestamp);

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusCondition {
    pub r#type: String,
    /// True, False or Unknown.
    pub status: String,
    pub reason: String,
    #[serde(default)]
    pub message: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub last_transition_time: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}

impl StatusCondition {
    pub fn new(kind: &str, holds: bool, reason: &str, message: &str, since: Timestamp) -> Self {
        let status = if holds { "True" } else { "False" }.into();
        Self {
            r#type: kind.into(),
            status,
            reason: reason.into(),
            message: message.into(),
            last_transition_time: since,
            observed_generation: None,
        }
    }
}
