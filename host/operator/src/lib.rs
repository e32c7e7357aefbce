//! The controller's edges: watches feed it, and its commands go to the API server and the cloud.

mod engine;
mod events;
mod execute;
mod kind;
mod mirror;
mod policies;
mod sim;
mod watch;

use std::sync::Arc;

use anyhow::{Context, bail};
use kube::{Client, Config};
use tenon_control::Control;
use tenon_model::{Catalog, Supply};
use tokio::sync::{mpsc, watch as latest};

use crate::engine::Engine;
use crate::events::Events;
use crate::execute::Executor;
use crate::kind::Kind;
pub use crate::mirror::{Mirror, karpenters_resources};
pub use crate::policies::PolicyOptions;
use crate::sim::SimCloud;
pub use crate::sim::SimOptions;

/// What the pools could launch at the last decision.
type Supplies = latest::Receiver<Vec<Arc<Supply>>>;

pub struct Options {
    pub catalog: Catalog,
    pub control: tenon_control::Options,
    /// Where the operator keeps its state. `None` for the kubeconfig's, or the pod's own.
    pub namespace: Option<String>,
    pub policies: PolicyOptions,
    pub sim: SimOptions,
}

/// Returns only if the operator cannot go on.
pub async fn run(options: Options) -> anyhow::Result<()> {
    let (client, namespace) = connect(options.namespace).await?;
    check_definitions(&client).await?;
    let evictions = execute::load_evictions(&client, &namespace).await?;

    let events = Events::start(client.clone());
    let (publish_supplies, supplies) = latest::channel(Vec::new());
    let (signal, signals) = mpsc::unbounded_channel();
    let cloud = SimCloud::start(client.clone(), options.sim, supplies.clone());
    let executor = Executor::new(client.clone(), namespace.clone(), cloud, signal.clone());
    let policies = policies::run(client.clone(), namespace, options.policies, events.clone(), supplies, signal);

    let (catalog, karpenter) = (Arc::new(options.catalog), kind::served(&client, &Kind::KARPENTER).await?);
    let control = Control::new(catalog.clone(), options.control, fastrand::u64(..), evictions);
    let engine = Engine::new(control, catalog, karpenter.len(), executor, events, publish_supplies);
    let (watched, runtime) = (watch::cluster(client, karpenter), tokio::runtime::Handle::current());
    // Decisions take long enough to starve other tasks, so they have a thread of their own.
    let engine = tokio::task::spawn_blocking(move || runtime.block_on(engine.run(watched, signals)));
    tokio::select! {
        ended = engine => ended.context("the controller failed"),
        ended = policies => ended,
    }
}

async fn connect(namespace: Option<String>) -> anyhow::Result<(Client, String)> {
    let mut config = Config::infer().await.context("cannot find a cluster; set KUBECONFIG")?;
    // A refused eviction is an answer, which a retry would only delay. The controller does its own retrying.
    config.default_retry = false;
    let namespace = namespace.unwrap_or_else(|| config.default_namespace.clone());
    Ok((Client::try_from(config).context("cannot use the kubeconfig")?, namespace))
}

async fn check_definitions(client: &Client) -> anyhow::Result<()> {
    let needed = [&Kind::CLUSTER[..], &Kind::POLICIES].concat();
    let served = kind::served(client, &needed).await?;
    if let Some(kind) = needed.iter().find(|kind| !served.contains(kind)) {
        bail!("the cluster has no {} resource; run: tenon crds | kubectl apply --server-side -f -", kind.name);
    }
    Ok(())
}
