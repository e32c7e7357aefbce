//! Says which new pods must be on demand. The controller counts each workload's pods, and every replica of the webhook
//! adds those that it has admitted since.

use std::sync::Mutex;

use kube::Client;
use serde_json::{Value, json};
use tenon_model::{OnDemandCounts, Shape, floor_key};

use crate::kind::Kind;
use crate::packing;
use crate::write::apply;

pub(super) const NAME: &str = "tenon-on-demand";
const KEY: &str = "counts.v1.json.gz";

#[derive(Default)]
pub(super) struct Counts(Mutex<OnDemandCounts>);

impl Counts {
    /// From the ConfigMap. Without figures, the floor is still kept among the new pods.
    pub fn read(map: &Value) -> Self {
        let bytes = map["binaryData"][KEY].as_str().and_then(|data| packing::unpack(data).ok());
        Self(Mutex::new(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()))
    }

    /// Whether the pod must be on demand. One that is only a dry run is not counted.
    pub fn admit(&self, shape: &Shape, percent: f64, is_dry_run: bool) -> bool {
        let Some(key) = floor_key(shape) else { return true };
        let mut counts = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let mut count = counts.get(&key).copied().unwrap_or_default();
        let is_needed = count.admit(percent);
        if !is_dry_run {
            counts.insert(key, count);
        }
        is_needed
    }
}

pub(crate) async fn save(client: &Client, namespace: &str, counts: &OnDemandCounts) -> kube::Result<()> {
    let data = packing::pack(json!(counts).to_string().as_bytes());
    apply(client, Kind::CONFIG_MAP, namespace, json!({ "metadata": { "name": NAME }, "binaryData": { KEY: data } }))
        .await
}
