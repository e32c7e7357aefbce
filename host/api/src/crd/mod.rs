//! The resources of the group `tenon.dev/v1`. Doc comments here become `kubectl explain` text.

#![expect(clippy::duplicated_attributes, reason = "each printer column states its own type")]

mod claim;
mod class;
mod departure;
mod disruption;
mod findings;
mod headroom;
mod policy;
mod pool;
mod restraint;

use jiff::Timestamp;
use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::claim::*;
pub use self::class::*;
pub use self::departure::*;
pub use self::disruption::*;
pub use self::findings::*;
pub use self::headroom::*;
pub use self::policy::*;
pub use self::pool::*;
pub use self::restraint::*;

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

/// Every CustomResourceDefinition, as YAML documents.
pub fn definitions() -> String {
    let definitions = [
        NodePool::crd(),
        EC2NodeClass::crd(),
        OutpostNodeClass::crd(),
        FargateNodeClass::crd(),
        NodeClaim::crd(),
        TeamPolicy::crd(),
        PlatformPolicy::crd(),
        NodeDeadline::crd(),
        DisruptionPause::crd(),
        Headroom::crd(),
    ];
    let document = |definition| {
        let mut value = serde_json::to_value(definition).expect("a definition is plain data");
        make_structural(&mut value);
        format!("---\n{}", serde_saphyr::to_string(&value).expect("JSON is valid YAML"))
    };
    definitions.iter().map(document).collect()
}

/// Files are read strictly, but a structural schema may not say so: the API server has its own check.
fn make_structural(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.retain(|key, value| !(value.is_null() || (key == "additionalProperties" && *value == false)));
            // The operator applies empty defaults itself, and stored objects read better without them.
            let is_empty = |value: &Value| {
                value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|map| map.is_empty())
            };
            if fields.get("default").is_some_and(is_empty) {
                fields.remove("default");
            }
            if fields.get("format").and_then(Value::as_str).is_some_and(|format| format.starts_with("uint")) {
                fields.insert("format".into(), "int64".into());
            }
            fields.values_mut().for_each(make_structural);
        }
        Value::Array(items) => items.iter_mut().for_each(make_structural),
        _ => {}
    }
}
