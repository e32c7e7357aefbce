//! The Secret in which the pools' rollouts outlive the controller. It has classes' user data, so it is no ConfigMap.

use anyhow::Context;
use kube::Client;
use serde_json::json;
use tenon_crd::{read_rollouts, write_rollouts};
use tenon_model::Rollouts;

use crate::kind::{self, Kind};
use crate::packing;
use crate::write::apply;

pub(crate) const NAME: &str = "tenon-rollouts";
const KEY: &str = "rollouts.v1.json.gz";

pub(crate) async fn save(client: &Client, namespace: &str, rollouts: &Rollouts) -> kube::Result<()> {
    let data = packing::pack(write_rollouts(rollouts).to_string().as_bytes());
    apply(client, Kind::SECRET, namespace, json!({ "metadata": { "name": NAME }, "data": { KEY: data } })).await
}

/// Without them a rollout under way goes on unguarded, but pods still get their nodes.
pub(crate) async fn load(client: &Client, namespace: &str) -> anyhow::Result<Rollouts> {
    let stored = match Kind::SECRET.api(client, Some(namespace)).get_opt(NAME).await {
        Err(error) if kind::code(&error) == Some(403) => Err(anyhow::anyhow!("it may not be read; upgrade the chart")),
        fetched => {
            let secret = fetched.with_context(|| format!("cannot read Secret {namespace}/{NAME}"))?;
            secret.as_ref().and_then(|it| it.data["data"][KEY].as_str()).map_or(Ok(Rollouts::new()), unpack)
        }
    };
    Ok(stored.unwrap_or_else(|error| {
        tracing::warn!(error = format!("{error:#}"), "Secret {NAME} is unreadable, so no last good image is known");
        Rollouts::new()
    }))
}

fn unpack(data: &str) -> anyhow::Result<Rollouts> {
    read_rollouts(&serde_json::from_slice(&packing::unpack(data)?)?).map_err(|fault| anyhow::anyhow!("{fault}"))
}
