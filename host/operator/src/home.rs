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
    if is_proxied_by_accident(&config) {
        config.proxy_url = None;
    }
    let namespace = namespace.unwrap_or_else(|| config.default_namespace.clone());
    Ok((Client::try_from(config).context("cannot use the kubeconfig")?, namespace))
}

/// Like kubectl, Tenon reaches a cluster on this machine or in `NO_PROXY` directly, unless the kubeconfig itself names a proxy.
fn is_proxied_by_accident(config: &Config) -> bool {
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    let is_from = |variable| std::env::var(variable).is_ok_and(|url| url.parse().ok() == config.proxy_url);
    let is_exempt = hyper_util::client::proxy::matcher::Matcher::from_env().intercept(&config.cluster_url).is_none();
    (is_local || is_exempt) && ["HTTPS_PROXY", "https_proxy"].into_iter().any(is_from)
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
