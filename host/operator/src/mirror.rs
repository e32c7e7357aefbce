//! A read-only copy of a cluster, for snapshots and for plans that change nothing.

use std::collections::BTreeMap;

use anyhow::Context;
use futures::FutureExt;
use futures::stream::{self, BoxStream, SelectAll, StreamExt};
use jiff::Timestamp;
use kube::Client;
use kube::api::ListParams;
use serde_json::{Value, json};
use tenon_crd::scrub;
use tenon_model::Text;

use crate::decision_store::operators_namespace;
use crate::history;
use crate::home::connect;
use crate::kind::{self, Kind};
use crate::watch::{self, Watched};

pub struct Mirror {
    client: Client,
    namespace: String,
    watches: SelectAll<BoxStream<'static, (Kind, Watched)>>,
    /// As JSON, with the annotations that only a policy might read. Tenon's pools sort after Karpenter's,
    /// so of two with one name a plan uses Tenon's.
    objects: BTreeMap<(&'static str, &'static str, Text), String>,
    forbidden: Vec<&'static str>,
}

impl Mirror {
    /// Returns once every object has been read. `namespace` is the operator's, which has its history and platform
    /// policies' ConfigMaps.
    pub async fn connect(namespace: Option<String>) -> anyhow::Result<Self> {
        let (client, own_namespace) = connect(None).await?;
        let namespace = match namespace {
            Some(stated) => stated,
            None => operators_namespace(&client).await.unwrap_or(own_namespace),
        };
        let own = [
            &Kind::ADMISSION[..],
            &Kind::CLUSTER,
            &Kind::DEVICES_AND_GANGS,
            &Kind::POLICIES,
            &[Kind::OVERLAY, Kind::COMMITMENT],
        ]
        .concat();
        let served = [kind::served(&client, &Kind::KARPENTER).await?, kind::served(&client, &own).await?].concat();
        let (mut kinds, mut forbidden) = (Vec::new(), Vec::new());
        for kind in served {
            // A watch would retry a refusal for ever.
            match kind.api(&client, None).list_metadata(&ListParams::default().limit(1)).await {
                Ok(_) => kinds.push(kind),
                Err(kube::Error::Api(status)) if status.code == 403 && kind.is_optional() => forbidden.push(kind.name),
                Err(error) => anyhow::bail!("{}; you need get, list and watch on it", kind::in_words(&error)),
            }
        }
        let watches = stream::select_all(kinds.iter().map(|&kind| watch::all(&client, kind)));
        let mut mirror = Self { client, namespace, watches, objects: BTreeMap::new(), forbidden };
        for _ in &kinds {
            while !mirror.take_next().await {}
        }
        Ok(mirror)
    }

    /// Says what the copy lacks, if anything.
    pub fn warning(&self) -> Option<String> {
        let effect = "so the plan may overlook a larger pod template, a full storage driver, a NetworkPolicy, a device or a gang";
        (!self.forbidden.is_empty()).then(|| format!("you may not list {}, {effect}", self.forbidden.join(", ")))
    }

    /// Says whether it was the end of a first listing.
    async fn take_next(&mut self) -> bool {
        let Some((kind, watched)) = self.watches.next().await else { return std::future::pending().await };
        match watched {
            // A Deployment keeps ten of these, and they replace no pod.
            Watched::Applied(id, it) if kind.name == "ReplicaSet" && it["spec"]["replicas"] == 0 => {
                drop(self.objects.remove(&(kind.api_version, kind.name, id)))
            }
            Watched::Applied(id, it) => {
                drop(self.objects.insert((kind.api_version, kind.name, id), scrub(&it, true).to_string()))
            }
            Watched::Deleted(id) => drop(self.objects.remove(&(kind.api_version, kind.name, id))),
            Watched::Synced => return true,
        }
        false
    }

    /// Keeps up with the cluster for a while.
    pub async fn follow(&mut self, duration: std::time::Duration) {
        let follow = async {
            loop {
                self.take_next().await;
            }
        };
        tokio::select! { () = follow => {}, () = tokio::time::sleep(duration) => {} }
        while self.take_next().now_or_never().is_some() {}
    }

    /// A history that cannot be had does not stop the snapshot, which then says why it lacks one.
    async fn header(&self) -> Value {
        let mut spec = json!({ "takenAt": Timestamp::now() });
        let has_claims = self.objects.keys().any(|key| key.1 == Kind::NODE_CLAIM.name);
        match history::for_snapshot(&self.client, &self.namespace).await {
            Ok(Some(history)) => spec["history"] = history,
            Ok(None) if has_claims => {
                let namespace = &self.namespace;
                spec["lacksHistory"] =
                    format!("namespace {namespace} has none; give the operator's --namespace").into();
            }
            Ok(None) => {}
            Err(error) => spec["lacksHistory"] = format!("{error:#}").into(),
        }
        spec
    }

    /// A List that `tenon plan -f` reads, with one object to a line.
    pub async fn snapshot(&self) -> anyhow::Result<String> {
        let is_policy = |name: &str| Kind::POLICIES.iter().any(|kind| kind.name == name);
        let policies = self.objects.iter().filter(|(key, _)| is_policy(key.1)).map(|(_, text)| text.parse());
        let policies: Vec<Value> = policies.collect::<Result<_, _>>()?;
        let module = |policy: &Value| policy["spec"]["module"].as_str().unwrap_or_default().to_owned();
        let may_read_annotations = |policy: &Value| {
            !module(policy).starts_with("builtin:") || policy["spec"]["config"].to_string().contains("annotations")
        };
        let keeps_annotations = policies.iter().any(may_read_annotations);

        let spec = self.header().await;
        let header = json!({ "apiVersion": "tenon.dev/v1", "kind": "Snapshot", "metadata": { "name": "cluster" }, "spec": spec });
        let mut items = vec![header.to_string()];
        for text in self.objects.values() {
            let is_final = keeps_annotations || !text.contains("\"annotations\"");
            items.push(if is_final { text.clone() } else { scrub(&text.parse()?, false).to_string() });
        }
        let mut maps: BTreeMap<(&str, String), Value> = BTreeMap::new();
        for policy in &policies {
            let namespace = policy["metadata"]["namespace"].as_str().unwrap_or(&self.namespace);
            // One that is missing or forbidden shows as a policy that cannot be loaded.
            let api = Kind::CONFIG_MAP.api(&self.client, Some(namespace));
            if let Some((name, key)) = module(policy).strip_prefix("configmap:").and_then(|it| it.split_once('/'))
                && let Ok(map) = api.get(name).await
            {
                maps.entry((namespace, name.into())).or_default()["binaryData"][key] =
                    map.data["binaryData"][key].clone();
            }
            for name in
                policy["spec"]["dataFrom"].as_array().into_iter().flatten().filter_map(|it| it["configMap"].as_str())
            {
                if let Ok(map) = api.get(name).await {
                    maps.entry((namespace, name.into())).or_default()["data"] = map.data["data"].clone();
                }
            }
        }
        items.extend(maps.into_iter().map(|((namespace, name), mut map)| {
            (map["apiVersion"], map["kind"]) = ("v1".into(), "ConfigMap".into());
            map["metadata"] = json!({ "namespace": namespace, "name": name });
            map.to_string()
        }));
        Ok(format!("{{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [\n{}\n]}}\n", items.join(",\n")))
    }
}

/// Karpenter's resources as they are, user data and all, as a List.
pub async fn karpenters_resources() -> anyhow::Result<String> {
    let (client, _) = connect(None).await?;
    let mut items = Vec::new();
    for kind in kind::served(&client, &Kind::KARPENTER).await? {
        let mut lists = vec![(kind, ListParams::default())];
        if kind.name == "Provisioner" {
            lists.push((Kind::CONFIG_MAP, ListParams::default().fields("metadata.name=karpenter-global-settings")));
        }
        for (kind, which) in lists {
            let list = kind
                .api(&client, None)
                .list(&which)
                .await
                .with_context(|| format!("cannot list each {}", kind.name))?;
            items.extend(list.into_iter().map(|object| watch::json(kind, object)));
        }
    }
    for kind in kind::served(&client, &[Kind::CAPACITY_BUFFER]).await? {
        for buffer in crate::doctor::list(&client, kind).await? {
            items.extend(target_of(&client, &buffer).await?);
            items.push(buffer);
        }
    }
    Ok(serde_json::to_string_pretty(&json!({ "apiVersion": "v1", "kind": "List", "items": items }))?)
}

/// The object whose pods a CapacityBuffer keeps room for.
async fn target_of(client: &Client, buffer: &Value) -> anyhow::Result<Option<Value>> {
    let reference = buffer["spec"].get("scalableRef").unwrap_or(&buffer["spec"]["podTemplateRef"]);
    let kind =
        Kind::BUFFER_TARGETS.into_iter().find(|it| it.name == reference["kind"].as_str().unwrap_or("PodTemplate"));
    let Some((kind, name)) = kind.zip(reference["name"].as_str()) else { return Ok(None) };
    let found = kind.api(client, buffer["metadata"]["namespace"].as_str()).get_opt(name).await;
    Ok(found.with_context(|| format!("cannot read the {} {name}", kind.name))?.map(|it| watch::json(kind, it)))
}
