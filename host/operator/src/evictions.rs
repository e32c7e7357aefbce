//! The ConfigMap in which the controller's evictions outlive it.

use anyhow::Context;
use jiff::Timestamp;
use kube::Client;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenon_model::{Eviction, EvictionLog, IntendedEviction};

use crate::kind::Kind;
use crate::write::apply;

const NAME: &str = "tenon-evictions";
/// Rows of namespace, owner and time.
const MADE: &str = "evictions.v1.json";
/// Rows of a pod, its UID, and such a row.
const INTENDED: &str = "intended.v1.json";

type Row = (String, String, Timestamp);

pub(crate) async fn save(client: &Client, namespace: &str, log: &EvictionLog) -> kube::Result<()> {
    let row = |it: &Eviction| json!([it.namespace, it.owner, it.at]);
    let made: Value = log.made.iter().map(row).collect();
    let intended: Value = log.intended.iter().map(|it| json!([it.pod, it.uid, row(&it.eviction)])).collect();
    let data = json!({ MADE: made.to_string(), INTENDED: intended.to_string() });
    apply(client, Kind::CONFIG_MAP, namespace, json!({ "metadata": { "name": NAME }, "data": data })).await
}

pub(crate) async fn load(client: &Client, namespace: &str) -> anyhow::Result<EvictionLog> {
    let map = Kind::CONFIG_MAP.api(client, Some(namespace)).get_opt(NAME).await;
    let map = map.with_context(|| format!("cannot read ConfigMap {namespace}/{NAME}"))?;
    let data = map.as_ref().map_or(&Value::Null, |map| &map.data["data"]);
    let eviction =
        |(namespace, owner, at): Row| Eviction { namespace: namespace.into(), owner: owner.into(), at, shape: None };
    let intent = |(pod, uid, row): (String, String, Row)| IntendedEviction {
        pod: pod.into(),
        uid: uid.into(),
        eviction: eviction(row),
    };
    Ok(EvictionLog {
        made: rows(&data[MADE]).map(eviction).collect(),
        intended: rows(&data[INTENDED]).map(intent).collect(),
    })
}

fn rows<T: DeserializeOwned>(text: &Value) -> impl Iterator<Item = T> {
    let rows: Vec<T> = serde_json::from_str(text.as_str().unwrap_or("[]")).unwrap_or_else(|error| {
        tracing::warn!(%error, "ConfigMap {NAME} is unreadable, so earlier evictions are not counted");
        Vec::new()
    });
    rows.into_iter()
}
