//! The controller's edges: watches feed it, and its commands go to the API server and the cloud.

mod engine;
mod events;
mod execute;
mod kind;
mod leader;
mod metrics;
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

use crate::engine::{Engine, Signal};
use crate::events::Events;
use crate::execute::Executor;
use crate::kind::Kind;
use crate::leader::Election;
use crate::metrics::METRICS;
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
    /// This replica's name in the Lease. No two that run at once may share it.
    pub identity: String,
    /// Where to serve metrics and the health probe.
    pub listen: Option<std::net::SocketAddr>,
    pub policies: PolicyOptions,
    pub sim: SimOptions,
}

/// Returns when `stop` does, or when the operator cannot go on.
pub async fn run(options: Options, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    options.listen.map(metrics::serve).transpose()?;
    let (client, namespace) = connect(options.namespace).await?;
    check_definitions(&client).await?;
    let (mut election, mut term) = Election::new(client.clone(), namespace.clone(), options.identity);
    let events = Events::start(client.clone(), term.clone());
    let (publish_supplies, supplies) = latest::channel(Vec::new());
    let (signal, mut signals) = mpsc::unbounded_channel();
    let home = Home { client: client.clone(), namespace: namespace.clone(), term: term.clone() };
    let policies = policies::run(home.clone(), options.policies, events.clone(), supplies.clone(), signal.clone());

    let lead = async {
        // A standby only loads policies. What the controller knows is read once it is its turn.
        let mut newest = None;
        loop {
            tokio::select! {
                () = term.current() => break,
                Some(it) = signals.recv() => newest = Some(it).filter(|it| matches!(it, Signal::Policies(_))).or(newest),
            }
        }
        METRICS.leader.set(1);
        let evictions = execute::load_evictions(&client, &namespace).await?;
        let cloud = SimCloud::start(client.clone(), options.sim, supplies);
        let (catalog, karpenter) = (Arc::new(options.catalog), kind::served(&client, &Kind::KARPENTER).await?);
        let control = Control::new(catalog.clone(), options.control, fastrand::u64(..), evictions);
        let executor = Executor::new(home, cloud, signal);
        let mut engine = Engine::new(control, catalog, karpenter.len(), executor, events, publish_supplies);
        newest.into_iter().for_each(|policies| engine.heed(policies));
        let (watched, runtime) = (watch::cluster(client.clone(), karpenter), tokio::runtime::Handle::current());
        // Decisions take long enough to starve other tasks, so they have a thread of their own.
        let engine = tokio::task::spawn_blocking(move || runtime.block_on(engine.run(watched, signals)));
        engine.await.context("the controller failed")
    };
    let ended = tokio::select! {
        deposed = election.run() => return Err(deposed),
        ended = lead => ended,
        ended = policies => ended,
        () = stop => Ok(()),
    };
    election.resign().await;
    ended
}

/// The cluster, the operator's namespace in it, and the right to write.
#[derive(Clone)]
struct Home {
    client: Client,
    namespace: String,
    term: leader::Term,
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
