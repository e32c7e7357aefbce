//! The CustomResourceDefinitions, as `tenon crds` prints them.

use kube::CustomResourceExt;
use serde_json::Value;

use crate::class::{EC2NodeClass, FargateNodeClass, OutpostNodeClass};
use crate::commitment::Commitment;
use crate::decision::Decision;
use crate::disruption_controls::{DisruptionPause, NodeDeadline};
use crate::headroom::Headroom;
use crate::node_claim::NodeClaim;
use crate::overlay::NodeOverlay;
use crate::policy::{PlatformPolicy, TeamPolicy};
use crate::pool::NodePool;
use crate::query::TeamQuery;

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
        NodeOverlay::crd(),
        Commitment::crd(),
        Decision::crd(),
        TeamQuery::crd(),
    ];
    let document = |definition| {
        let mut value = serde_json::to_value(definition).expect("a definition is plain data");
        make_structural(&mut value);
        let kind = value["spec"]["names"]["kind"].as_str().unwrap_or_default().to_owned();
        if let Some(spec) = value.pointer_mut("/spec/versions/0/schema/openAPIV3Schema/properties/spec") {
            crate::validations::add(&kind, spec);
        }
        format!("---\n{}", serde_saphyr::to_string(&value).expect("JSON is valid YAML"))
    };
    definitions.iter().map(document).collect()
}

/// Files are read strictly, but a structural schema may not say so: the API server has its own check.
pub(crate) fn make_structural(schema: &mut Value) {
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
