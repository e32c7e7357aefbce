//! The connection to the operator's cluster.

use anyhow::Context;
use kube::{Client, Config};

use crate::kind::{self, Kind};
use crate::leader;

/// The cluster, the operator's namespace in it, and the right to write.
#[derive(Clone)]
pub(crate) struct Home {
    pub client: Client,
    pub namespace: String,
    pub term: leader::Term,
}

pub(crate) async fn connect(namespace: Option<String>) -> anyhow::Result<(Client, String)> {
    let mut config = Config::infer().await.context("cannot find a cluster; set KUBECONFIG")?;
    // A refused eviction is an answer, which a retry would only delay. The controller does its own retrying.
    config.default_retry = false;
    let namespace = namespace.unwrap_or_else(|| config.default_namespace.clone());
    Ok((Client::try_from(config).context("cannot use the kubeconfig")?, namespace))
}

/// Each with what to tell the user.
pub(crate) async fn missing_definitions(client: &Client) -> anyhow::Result<Vec<(Kind, String)>> {
    let needed = [&Kind::CLUSTER[..], &Kind::POLICIES].concat();
    let served = kind::served(client, &needed).await?;
    let remedy = |kind: Kind| {
        format!("the cluster has no {} resource; run: tenon crds | kubectl apply --server-side -f -", kind.name)
    };
    Ok(needed.into_iter().filter(|kind| !served.contains(kind)).map(|kind| (kind, remedy(kind))).collect())
}
