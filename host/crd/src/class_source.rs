//! What is kept of a node class, so that nodes can still be launched from it after it has changed.

use serde_json::{Value, json};
use tenon_model::Text;

/// All of a class that a launch may take from an earlier revision of it, as JSON.
pub(crate) fn class_source(object: &Value) -> Text {
    let (spec, found) = (&object["spec"], &object["status"]);
    let ready = json!({ "type": "Ready", "status": "True", "reason": "Ready", "message": "", "lastTransitionTime": "1970-01-01T00:00:00Z" });
    let status = (found["amis"].is_array())
        .then(|| json!({ "conditions": [ready], "amis": found["amis"], "securityGroups": found["securityGroups"] }));
    let metadata = json!({ "name": object["metadata"]["name"] });
    let mut source = json!({ "apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata, "spec": spec, "status": status });
    tenon_k8s::drop_nulls(&mut source);
    source.to_string().into()
}
