//! Each policy's last good module and spec, in ConfigMaps of the operator's namespace.
//!
//! A record, named after the policy's UID, holds the spec and the module's digest. A module is
//! gzipped and cut into parts that are named after its digest, so policies share it.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::sync::Arc;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use kube::Client;
use kube::api::{DeleteParams, ListParams};
use serde_json::{Value, json};
use tokio::sync::{Notify, RwLock, watch as latest};

use crate::kind::Kind;
use crate::leader::Term;
use crate::write::apply;

/// Its value is `record` or `part`.
const ROLE: &str = "tenon.dev/last-good";
const MODULE: &str = "tenon.dev/module";
/// A ConfigMap holds 1 MiB.
const PART_BYTES: usize = 1_000_000;

pub(super) struct Store {
    place: Arc<Place>,
    uids: latest::Sender<Option<BTreeSet<String>>>,
}

struct Place {
    client: Client,
    namespace: String,
    /// Saves share it. A sweep takes it alone, or it would see parts whose record is still to come.
    writing: RwLock<()>,
    littered: Notify,
}

pub(super) struct Record {
    pub spec: Value,
    pub digest: String,
    parts: usize,
}

fn record_name(uid: &str) -> String {
    format!("tenon-policy-{uid}")
}

/// Short enough for a label.
fn module_key(digest: &str) -> String {
    digest.trim_start_matches("sha256:").chars().take(48).collect()
}

fn part_name(digest: &str, index: usize) -> String {
    format!("tenon-module-{}-{index}", module_key(digest))
}

impl Store {
    pub fn new(client: Client, namespace: String, mut term: Term) -> Self {
        let place = Arc::new(Place { client, namespace, writing: RwLock::new(()), littered: Notify::new() });
        let (uids, known) = latest::channel(None);
        let sweeper = place.clone();
        crate::health::spawn("removes old policy modules", async move {
            loop {
                sweeper.littered.notified().await;
                term.current().await;
                if let Err(error) = sweeper.sweep(&known).await {
                    tracing::warn!(%error, "old policy modules were not removed");
                }
            }
        });
        Self { place, uids }
    }

    /// These are the UIDs of all the policies that exist.
    pub fn keep_only(&self, uids: BTreeSet<String>) {
        if self.uids.send_replace(Some(uids.clone())) != Some(uids) {
            self.place.littered.notify_one();
        }
    }

    async fn get(&self, name: &str) -> kube::Result<Option<Value>> {
        let maps = Kind::CONFIG_MAP.api(&self.place.client, Some(&self.place.namespace));
        Ok(maps.get_opt(name).await?.map(|map| map.data))
    }

    pub async fn record(&self, uid: &str) -> anyhow::Result<Option<Record>> {
        let Some(map) = self.get(&record_name(uid)).await? else { return Ok(None) };
        let field = |key: &str| map["data"][key].as_str().with_context(|| format!("its record has no {key}"));
        let (spec, parts) = (serde_json::from_str(field("spec")?)?, field("parts")?.parse()?);
        Ok(Some(Record { spec, digest: field("digest")?.into(), parts }))
    }

    pub async fn module(&self, record: &Record) -> anyhow::Result<Vec<u8>> {
        let mut packed = Vec::new();
        for name in (0..record.parts).map(|index| part_name(&record.digest, index)) {
            let part = self.get(&name).await?.with_context(|| format!("ConfigMap {name} is missing"))?;
            packed.extend(BASE64_STANDARD.decode(part["binaryData"]["gzip"].as_str().unwrap_or_default())?);
        }
        let digest = record.digest.clone();
        let unpack = move || {
            let mut module = Vec::new();
            GzDecoder::new(&*packed).take(tenon_policy::limits::MODULE_BYTES as u64).read_to_end(&mut module)?;
            ensure!(tenon_policy::digest(&module) == digest, "the stored module does not match its digest");
            Ok(module)
        };
        tokio::task::spawn_blocking(unpack).await?
    }

    /// `module` is `None` for a built-in.
    pub async fn save(&self, uid: &str, spec: &Value, digest: &str, module: Option<Arc<[u8]>>) -> anyhow::Result<()> {
        let pack = move || {
            let Some(module) = module else { return Ok(Vec::new()) };
            let mut packer = GzEncoder::new(Vec::new(), Compression::default());
            packer.write_all(&module).and_then(|()| packer.finish())
        };
        let packed = tokio::task::spawn_blocking(pack).await??;
        let Place { client, namespace, writing, littered } = &*self.place;
        let metadata = |name, role| json!({ "name": name, "labels": { ROLE: role, MODULE: module_key(digest) } });
        let _writing = writing.read().await;
        for (index, part) in packed.chunks(PART_BYTES).enumerate() {
            let data = json!({ "gzip": BASE64_STANDARD.encode(part) });
            let map = json!({ "metadata": metadata(part_name(digest, index), "part"), "binaryData": data });
            apply(client, Kind::CONFIG_MAP, namespace, map).await?;
        }
        let parts = packed.len().div_ceil(PART_BYTES).to_string();
        let data = json!({ "spec": spec.to_string(), "digest": digest, "parts": parts });
        let map = json!({ "metadata": metadata(record_name(uid), "record"), "data": data });
        apply(client, Kind::CONFIG_MAP, namespace, map).await?;
        littered.notify_one();
        Ok(())
    }
}

impl Place {
    async fn sweep(&self, uids: &latest::Receiver<Option<BTreeSet<String>>>) -> kube::Result<()> {
        let _alone = self.writing.write().await;
        let Some(uids) = uids.borrow().clone() else { return Ok(()) };
        let records: BTreeSet<String> = uids.iter().map(|uid| record_name(uid)).collect();
        let maps = Kind::CONFIG_MAP.api(&self.client, Some(&self.namespace));
        let found = maps.list_metadata(&ListParams::default().labels(ROLE)).await?;
        let describe = |map: &kube::core::PartialObjectMeta<_>| {
            let labels = map.metadata.labels.as_ref()?;
            Some((map.metadata.name.clone()?, labels.get(ROLE)? == "part", labels.get(MODULE)?.clone()))
        };
        let found: Vec<(String, bool, String)> = found.iter().filter_map(describe).collect();
        let used: BTreeSet<_> = found.iter().filter(|(name, ..)| records.contains(name)).map(|it| &it.2).collect();
        for (name, is_part, module) in &found {
            if !(if *is_part { used.contains(module) } else { records.contains(name) }) {
                maps.delete(name, &DeleteParams::default()).await?;
            }
        }
        Ok(())
    }
}
