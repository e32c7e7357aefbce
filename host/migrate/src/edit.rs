//! Edits by JSON pointer. One that meets a wrong type does nothing, and the check that follows reports it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use crate::remarks::Remarks;

/// Where a NodePool has its requirements.
pub(super) const REQUIREMENTS: &str = "/spec/template/spec/requirements";

/// A resource of an old version, read as strictly as Tenon's own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Manifest<Spec> {
    #[serde(rename = "apiVersion")]
    _api_version: IgnoredAny,
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    #[serde(rename = "metadata")]
    _metadata: IgnoredAny,
    pub spec: Spec,
    #[serde(default, rename = "status")]
    _status: IgnoredAny,
}

pub(super) fn take(value: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, key) = pointer.rsplit_once('/')?;
    value.pointer_mut(parent)?.as_object_mut()?.remove(key)
}

pub(super) fn put(value: &mut Value, pointer: &str, new: impl Into<Value>) {
    let place = pointer
        .split('/')
        .skip(1)
        .try_fold(value, |value, key| Some(value.as_object_mut()?.entry(key).or_insert_with(|| Map::new().into())));
    if let Some(place) = place {
        *place = new.into();
    }
}

/// Puts the value unless the field has one, and tells whether it did.
pub(super) fn put_default(value: &mut Value, pointer: &str, new: impl Into<Value>) -> bool {
    let is_absent = value.pointer(pointer).is_none();
    if is_absent {
        put(value, pointer, new);
    }
    is_absent
}

pub(super) fn new_resource(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "tenon.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// A copy in Tenon's group, without what the API server and Karpenter wrote about the original.
pub(super) fn adopt(original: &Value, kind: &str, remarks: &mut Remarks) -> Value {
    let mut value = original.clone();
    put(&mut value, "/apiVersion", "tenon.dev/v1");
    put(&mut value, "/kind", kind);
    let mut removed = Vec::from_iter(take(&mut value, "/status").map(|_| "status".to_owned()));
    let mut remove = |pointer: &str, is_unwanted: fn(&str) -> bool| {
        if let Some(Value::Object(fields)) = value.pointer_mut(pointer) {
            removed.extend(fields.keys().filter(|key| is_unwanted(key)).cloned());
            fields.retain(|key, _| !is_unwanted(key));
        }
    };
    remove("/metadata", |key| !["name", "labels", "annotations"].contains(&key));
    remove("/metadata/annotations", is_bookkeeping);
    if value["metadata"]["annotations"] == json!({}) {
        take(&mut value, "/metadata/annotations");
    }
    if !removed.is_empty() {
        remarks.note("", format!("left out, as they belong to the stored object: {}", removed.join(", ")));
    }
    value
}

fn is_bookkeeping(annotation: &str) -> bool {
    annotation == "kubectl.kubernetes.io/last-applied-configuration"
        || annotation.starts_with("compatibility.karpenter.")
        || (annotation.starts_with("karpenter.") && annotation.contains("-hash"))
}
