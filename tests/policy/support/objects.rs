//! Manifests. A pod fills a node, so each shows which type its team got.

use serde_json::{Value, json};

use super::guests;

/// The default pool's types, cheapest first.
pub const TYPES: [&str; 4] = ["m7g.large", "c6i.large", "m6a.large", "m5.large"];
pub const CHEAPEST: &str = TYPES[0];

/// A List of the default pool and the objects. A later pool named `default` replaces it.
pub fn list(objects: &[Value]) -> String {
    json!({ "apiVersion": "v1", "kind": "List", "items": ([&[pool("default", &TYPES)], objects].concat()) }).to_string()
}

/// On-demand nodes of these types, or with none, the whole catalog.
pub fn pool(name: &str, types: &[&str]) -> Value {
    let requirements = json!([
        { "key": "node.kubernetes.io/instance-type", "operator": "In", "values": types },
        { "key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"] },
    ]);
    let spec = json!({
        "nodeClassRef": { "group": "tenon.dev", "kind": "EC2NodeClass", "name": "default" },
        "requirements": if types.is_empty() { json!([]) } else { requirements },
    });
    json!({ "apiVersion": "tenon.dev/v1", "kind": "NodePool", "metadata": { "name": name }, "spec": { "template": { "spec": spec } } })
}

/// One pod, `NAMESPACE/NAME-0`, labelled `app: NAME`.
pub fn deployment(namespace: &str, name: &str) -> Value {
    let container = json!({ "name": "app", "resources": { "requests": { "cpu": "1500m", "memory": "1Gi" } } });
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": name, "namespace": namespace },
        "spec": {
            "replicas": 1,
            "selector": { "matchLabels": { "app": name } },
            "template": { "metadata": { "labels": { "app": name } }, "spec": { "containers": [container] } },
        },
    })
}

pub fn web(namespace: &str) -> Value {
    deployment(namespace, "web")
}

pub fn namespace(name: &str, labels: Value) -> Value {
    json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name, "labels": labels } })
}

pub fn team(namespace: &str, name: &str, spec: Value) -> Value {
    json!({ "apiVersion": "tenon.dev/v1", "kind": "TeamPolicy", "metadata": { "name": name, "namespace": namespace }, "spec": spec })
}

pub fn platform(name: &str, spec: Value) -> Value {
    json!({ "apiVersion": "tenon.dev/v1", "kind": "PlatformPolicy", "metadata": { "name": name }, "spec": spec })
}

pub fn spec(module: &str, config: Value) -> Value {
    json!({ "module": module, "config": config })
}

pub fn filter(config: Value) -> Value {
    spec("builtin:instance-filter", config)
}

/// The spec of the guest in `tests/guests/unruly`.
pub fn unruly(misdeed: &str) -> Value {
    spec(&format!("file:{}", guests::built("tests/guests/unruly").display()), json!({ "misdeed": misdeed }))
}

pub trait With {
    /// Sets the field at a path such as `spec.replicas`.
    fn with(self, path: &str, value: impl Into<Value>) -> Self;
}

impl With for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split('.').fold(&mut self, |object, key| &mut object[key]) = value.into();
        self
    }
}
