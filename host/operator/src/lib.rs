//! The controller's edges: watches feed it, and its commands go to the API server and the cloud.

mod channels;
mod cloud;
mod decision_store;
mod decisions;
mod doctor;
mod engine;
mod events;
mod evictions;
mod execute;
mod health;
mod history;
mod home;
mod kind;
mod known_objects;
mod last_decision;
mod leader;
mod metrics;
mod mirror;
mod packing;
mod page;
mod policies;
mod provisioning_requests;
mod queries;
mod rollout_controls;
mod rollouts;
mod sim;
mod smoke_test;
mod uninstall;
mod watch;
mod webhook;
mod write;

use std::sync::Arc;

use anyhow::{Context, bail};
use tenon_cloud::{Cloud, Launcher};
use tenon_control::Control;
use tenon_model::{Catalog, SpotAdvisor};
use tokio::sync::{mpsc, watch as latest};

use crate::channels::{Catalogs, Controller};
pub use crate::cloud::CloudOptions;
pub use crate::decision_store::last_decision;
use crate::decisions::{Decisions, LiveDecisions};
pub use crate::doctor::examine;
use crate::engine::{Engine, Feeds};
use crate::events::Events;
use crate::execute::Executor;
use crate::health::HEALTH;
use crate::home::{Home, connect, missing_definitions};
use crate::kind::Kind;
pub use crate::last_decision::LastDecision;
use crate::leader::Election;
use crate::metrics::METRICS;
pub use crate::mirror::{Mirror, karpenters_resources};
pub use crate::page::{LastOverview, PageServer};
pub use crate::policies::PolicyOptions;
pub use crate::queries::{Proposal, TeamQuestion, ask_operator, is_confined, policy_status};
pub use crate::rollout_controls::{annotate_pool, pool_statuses};
use crate::sim::SimCloud;
pub use crate::sim::{SimOptions, SoldOut};
pub use crate::smoke_test::SmokeTest;
pub use crate::uninstall::Uninstall;

const NO_ANSWER: &str = "the API server does not answer";

pub struct Options {
    pub control: tenon_control::Options,
    /// Where the operator keeps its state. `None` for the kubeconfig's, or the pod's own.
    pub namespace: Option<String>,
    /// This replica's name in the Lease. No two that run at once may share it.
    pub identity: String,
    /// Where to serve metrics and the health probe.
    pub listen: Option<std::net::SocketAddr>,
    /// Where to serve the mutating webhook.
    pub webhook: Option<std::net::SocketAddr>,
    /// How long a leader may take no step, or get no nearer to a current view of the cluster, before it gives up.
    pub stall_timeout: std::time::Duration,
    pub policies: PolicyOptions,
}

/// Returns when `stop` does, or when the operator cannot go on. A `catalog` takes the place of the cloud's.
pub async fn run_on<C: Cloud>(
    (cloud, cloud_options): (C, CloudOptions),
    (catalog, advisor): (Option<Catalog>, Option<SpotAdvisor>),
    mut options: Options,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let (cloud, (publish, catalogs)) = (Arc::new(cloud), latest::channel(None));
    health::spawn_finite("reads the catalog", cloud::follow_catalog(cloud.clone(), catalog, advisor, publish));
    let lender = cloud.clone();
    options.policies.registry_login = Some(Arc::new(move |registry| {
        let cloud = lender.clone();
        Box::pin(async move { cloud.registry_login(&registry).await })
    }));
    let start = |home: &Home, controller: &Controller, _| {
        cloud::start_tasks(&cloud, cloud_options, home, controller);
        cloud.clone()
    };
    run(options, catalogs, start, stop).await
}

/// The same, with the simulated cloud.
pub async fn run_simulated(
    sim: SimOptions,
    catalog: Catalog,
    options: Options,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let start = |home: &Home, _: &Controller, decisions| Arc::new(SimCloud::start(home.client.clone(), sim, decisions));
    run(options, latest::channel(Some(Arc::new(catalog))).1, start, stop).await
}

async fn run<L: Launcher>(
    options: Options,
    mut catalogs: Catalogs,
    start_cloud: impl FnOnce(&Home, &Controller, LiveDecisions) -> Arc<L>,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    HEALTH.set_timeout(options.stall_timeout);
    options.listen.map(metrics::serve).transpose()?;
    let (client, namespace) = connect(options.namespace).await?;
    if let Some((_, remedy)) = HEALTH.waiting(NO_ANSWER, missing_definitions(&client)).await?.first() {
        bail!("{remedy}");
    }
    let (mut election, mut term) = Election::new(client.clone(), namespace.clone(), options.identity.clone());
    let events = Events::start(client.clone(), term.clone());
    let ((publish_decisions, decisions), (publish_policies, live_policies)) =
        (latest::channel(Decisions::default()), latest::channel(None));
    let (signal, mut signals) = mpsc::unbounded_channel();
    let home = Home { client: client.clone(), namespace: namespace.clone(), term: term.clone() };
    let controller = Controller(signal.clone());
    let (loader, policies) = policies::start(
        home.clone(),
        options.policies,
        events.clone(),
        decisions.clone(),
        controller.clone(),
        publish_policies,
    )?;
    let webhook = options.webhook.map(|at| webhook::serve(at, home.clone(), catalogs.clone(), live_policies.clone()));
    let webhook = async {
        match webhook {
            Some(serving) => serving.await,
            None => std::future::pending().await,
        }
    };

    let watchdog = HEALTH.watch_over(term.clone());
    let lead = async {
        // A standby only loads policies and the catalog. What the controller knows is read once it is its turn.
        loop {
            tokio::select! {
                () = term.current() => break,
                _ = signals.recv() => {}
            }
        }
        METRICS.leader.set(1);
        let evictions = HEALTH.waiting(NO_ANSWER, evictions::load(&client, &namespace)).await?;
        let pools = HEALTH.waiting(NO_ANSWER, history::load(&client, &namespace)).await?;
        let rollouts = HEALTH.waiting(NO_ANSWER, rollouts::load(&client, &namespace)).await?;
        health::spawn("stores the last decision", decision_store::keep(home.clone(), decisions.clone()));
        let publisher = page::Publisher {
            home: home.clone(),
            identity: options.identity,
            controller: controller.clone(),
            decisions: decisions.clone(),
            policies: live_policies.clone(),
            events: events.clone(),
            planning: options.control.planning,
        };
        health::spawn("publishes the overview", publisher.run());
        let cloud = start_cloud(&home, &controller, decisions.clone());
        if !HEALTH.waiting(NO_ANSWER, kind::served(&client, &[Kind::TEAM_QUERY])).await?.is_empty() {
            let (home, policies, planning) = (home.clone(), live_policies.clone(), options.control.planning);
            let desk = queries::Desk {
                home,
                controller,
                decisions,
                policies,
                loader,
                planning,
                excerpt_turn: Default::default(),
            };
            health::spawn("answers teams' queries", queries::serve(desk));
        }
        let mut optional = HEALTH.waiting(NO_ANSWER, kind::served(&client, &Kind::KARPENTER)).await?;
        optional.extend(HEALTH.waiting(NO_ANSWER, kind::served(&client, &[Kind::OVERLAY, Kind::COMMITMENT])).await?);
        optional.extend(Kind::DEVICES_AND_GANGS);
        let catalog = HEALTH
            .waiting("the cloud has given no catalog", catalogs.wait_for(Option::is_some))
            .await?
            .clone()
            .unwrap_or_default();
        let control =
            Control::new(catalog, options.control, fastrand::u64(..), evictions, pools).with_rollouts(rollouts);
        let executor = Executor::new(home, cloud, signal);
        let engine = Engine::new(control, optional.len(), executor, events, publish_decisions);
        let feeds =
            Feeds { watched: watch::cluster(client.clone(), optional), signals, catalogs, policies: live_policies };
        // Decisions take long enough to starve other tasks, so they have a thread of their own.
        let runtime = tokio::runtime::Handle::current();
        let engine = tokio::task::spawn_blocking(move || runtime.block_on(engine.run(feeds)));
        engine.await.context("the controller failed")
    };
    let ended = tokio::select! {
        deposed = election.run() => return Err(deposed),
        problem = watchdog => Err(anyhow::anyhow!("{problem}; giving up the lease")),
        ended = lead => ended,
        ended = policies => ended,
        ended = webhook => ended,
        () = stop => Ok(()),
    };
    election.resign(decision_store::withdraw(&client)).await;
    ended
}
