//! The ways in which the operator changes an object.

use jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tenon_control::{Entry, NodeEdit};
use tenon_crd::StatusCondition;
use tenon_model::keys;

use crate::kind::Kind;

/// Taints and finalizers are lists that others edit too, so the write names the version that it read.
pub(crate) async fn edit(client: &Client, kind: Kind, name: &str, edit: &NodeEdit) -> kube::Result<()> {
    let api = kind.api(client, None);
    let object = api.get(name).await?;
    let mut patch = json!({ "metadata": {
            "resourceVersion": object.metadata.resource_version,
            "labels": entries(&edit.labels),
            "annotations": entries(&edit.annotations),
        } });
    if let Some(is_wanted) = edit.finalizer {
        let mut finalizers = object.metadata.finalizers.unwrap_or_default();
        finalizers.retain(|finalizer| finalizer != keys::FINALIZER);
        finalizers.extend(is_wanted.then(|| keys::FINALIZER.into()));
        patch["metadata"]["finalizers"] = json!(finalizers);
    }
    if !edit.add_taints.is_empty() || !edit.remove_taints.is_empty() {
        let mut taints = object.data["spec"]["taints"].as_array().cloned().unwrap_or_default();
        taints.retain(|taint| !edit.remove_taints.iter().any(|key| taint["key"] == *key));
        for taint in edit.add_taints.iter().map(|taint| json!(taint)) {
            if !taints.iter().any(|it| it["key"] == taint["key"] && it["effect"] == taint["effect"]) {
                taints.push(taint);
            }
        }
        patch["spec"] = json!({ "taints": taints });
    }
    api.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop)
}

/// A condition that keeps its time from `status` unless it has changed.
pub(crate) fn condition(status: &Value, kind: &str, holds: bool, reason: &str, message: &str) -> StatusCondition {
    let mut condition = StatusCondition::new(kind, holds, reason, message, Timestamp::now());
    let mut earlier = status["conditions"].as_array().into_iter().flatten();
    let same = earlier.find(|it| it["type"] == kind && it["status"] == *condition.status);
    if let Some(since) = same.and_then(|it| it["lastTransitionTime"].as_str()?.parse().ok()) {
        condition.last_transition_time = since;
    }
    condition
}

/// Replaces the whole status, so that what is left out is removed.
pub(crate) async fn set_status(client: &Client, kind: Kind, id: &str, status: Value) -> kube::Result<()> {
    patch_status(client, kind, id, json!([{ "op": "add", "path": "/status", "value": status }])).await.map(drop)
}

/// The same, but it fails with a conflict unless the object is still of that resource version. Returns the next one.
pub(crate) async fn replace_status(
    client: &Client,
    kind: Kind,
    id: &str,
    version: &str,
    status: Value,
) -> kube::Result<String> {
    let precondition = json!({ "op": "replace", "path": "/metadata/resourceVersion", "value": version });
    patch_status(client, kind, id, json!([precondition, { "op": "add", "path": "/status", "value": status }])).await
}

async fn patch_status(client: &Client, kind: Kind, id: &str, operations: Value) -> kube::Result<String> {
    let (api, name) = kind.locate(client, id);
    let patch = Patch::<()>::Json(serde_json::from_value(operations).map_err(kube::Error::SerdeError)?);
    Ok(api.patch_status(name, &PatchParams::default(), &patch).await?.metadata.resource_version.unwrap_or_default())
}

/// Creates or overwrites an object that is the operator's alone.
pub(crate) async fn apply(client: &Client, kind: Kind, namespace: &str, mut object: Value) -> kube::Result<()> {
    (object["apiVersion"], object["kind"]) = (kind.api_version.into(), kind.name.into());
    let (name, terms) = (object["metadata"]["name"].as_str().unwrap_or_default(), PatchParams::apply("tenon").force());
    kind.api(client, Some(namespace)).patch_metadata(name, &terms, &Patch::Apply(&object)).await.map(drop)
}

pub(crate) fn entries(entries: &[Entry]) -> Value {
    entries.iter().map(|(key, value)| (key.to_string(), json!(value))).collect::<serde_json::Map<_, _>>().into()
}
