//! Karpenter's pools, for an operator that runs beside it.

use serde_json::{Value, json};
use tenon_crd::{Object, Reader};
use tenon_k8s::FieldError;
use tenon_model::{Change, ClusterResources};

use crate::auto_mode;
use crate::convert::migrate;

/// The pools that are ready, with their classes, and what was wrong with any of them, by index.
///
/// A pool that cannot be read is taken to serve every pod, within its limits, since a second node for
/// a pod is harder to notice than none.
pub fn karpenters_pools(objects: &[Value]) -> (ClusterResources, Vec<(usize, FieldError)>) {
    let is_pool = |object: &Value| matches!(object["kind"].as_str(), Some("NodePool" | "Provisioner"));
    let is_unready = |pool: &Value| {
        pool["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|it| it["type"] == "Ready" && it["status"] == "False")
    };
    let is_readable = |object: &&Value| migrate(std::slice::from_ref(object), &[]).is_ok();
    let classes: Vec<Value> = objects.iter().filter(|it| !is_pool(it)).filter(is_readable).cloned().collect();
    let (mut resources, mut faults) = (ClusterResources::default(), Vec::new());
    for (index, pool) in objects.iter().enumerate().filter(|(_, it)| is_pool(it) && !is_unready(it)) {
        // Auto Mode's nodes have labels that those of the converted pool lack.
        let is_auto_mode = pool["spec"]["template"]["spec"]["nodeClassRef"]["group"] == auto_mode::GROUP;
        let pool = if is_auto_mode { &serving_every_pod(pool) } else { pool };
        let converted = migrate(&[std::slice::from_ref(pool), &classes].concat(), &[]).or_else(|fault| {
            faults.push((index, fault.error));
            migrate(&[serving_every_pod(pool)], &[])
        });
        for resource in converted.into_iter().flat_map(|migration| migration.resources) {
            if let Ok(Some(Object::Plain(change))) = Reader::default().read(&resource.value) {
                if let Change::Pool(name, Some(pool)) = &change {
                    // A Provisioner and a NodePool can share a name, which is stopped only when both are.
                    if !pool.is_active() && resources.pools.contains_key(name) {
                        continue;
                    }
                    resources.classes.entry(pool.class.clone()).or_default();
                }
                resources.apply(change);
            }
        }
    }
    (resources, faults)
}

/// The fallback for a pool that cannot be read.
fn serving_every_pod(pool: &Value) -> Value {
    let limits = &pool["spec"]["limits"];
    json!({
        "apiVersion": "tenon.dev/v1", "kind": "NodePool", "metadata": { "name": pool["metadata"]["name"] },
        "spec": {
            "limits": limits.get("resources").unwrap_or(limits),
            "template": { "spec": { "nodeClassRef": { "kind": "EC2NodeClass", "name": "unreadable" } } },
        },
    })
}
