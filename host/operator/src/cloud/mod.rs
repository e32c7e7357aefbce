//! Keeps a real cloud and the cluster in step: its catalog, the classes' statuses, its notices and its leftovers.

mod classes;
mod instances;
mod retry;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tenon_cloud::{Cloud, Kept, LiveCatalog};
use tenon_model::{Catalog, SpotAdvisor};
use tokio::sync::watch as latest;

use self::retry::{RETRY, complain};
use crate::channels::Controller;
use crate::health;
use crate::home::Home;
use crate::metrics::METRICS;

/// Spot prices move within hours, and the rest within months.
const CATALOG_LASTS: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub struct CloudOptions {
    /// How often classes and status checks are looked up again.
    pub refresh: Duration,
    /// How long the cloud may take to list a new instance. Leaks are looked for this often.
    pub settle_time: Duration,
}

/// On every replica, so that a standby can take over at once. `fixed` replaces discovery, and `advisor` adds to it.
pub(crate) async fn follow_catalog(
    cloud: Arc<impl Cloud>,
    fixed: Option<Catalog>,
    advisor: Option<SpotAdvisor>,
    catalogs: latest::Sender<Option<Arc<Catalog>>>,
) {
    let publish = |catalog: Catalog| {
        let catalog = Arc::new(catalog);
        cloud.adopt(catalog.clone());
        catalogs.send_if_modified(|known| known.replace(catalog.clone()) != Some(catalog));
    };
    if let Some(catalog) = fixed {
        return publish(catalog);
    }
    loop {
        let wait = match cloud.catalog().await {
            Ok(LiveCatalog { catalog, fallbacks }) => {
                fallbacks.iter().for_each(|fallback| tracing::warn!("{fallback}"));
                METRICS.price_fallbacks.set(fallbacks.len() as i64);
                tracing::info!(instance_types = catalog.types.len(), "read the cloud's catalog");
                let advised = advisor.as_ref().map(|advisor| advisor.apply(catalog.clone()));
                publish(advised.and_then(|it| it.inspect_err(|why| complain("Catalog", why)).ok()).unwrap_or(catalog));
                if fallbacks.is_empty() { CATALOG_LASTS } else { CATALOG_LASTS / 4 }
            }
            Err(why) => {
                complain("Catalog", &why);
                RETRY
            }
        };
        tokio::time::sleep(wait).await;
    }
}

/// On the leader.
pub(crate) fn start_tasks<C: Cloud>(cloud: &Arc<C>, options: CloudOptions, home: &Home, controller: &Controller) {
    let (publish, classes) = latest::channel(None);
    health::spawn("follows the node classes", classes::run(cloud.clone(), options.refresh, home.clone(), publish));
    health::spawn(
        "collects leaked instances",
        collect(cloud.clone(), options.settle_time, home.clone(), controller.clone(), classes),
    );
    health::spawn("reads interruptions", instances::heed_notices(cloud.clone(), home.clone(), controller.clone()));
    let statuses = instances::follow_statuses(cloud.clone(), options.refresh, home.clone(), controller.clone());
    health::spawn("reads status checks", statuses);
}

async fn collect(
    cloud: Arc<impl Cloud>,
    period: Duration,
    mut home: Home,
    controller: Controller,
    classes: classes::Known,
) {
    loop {
        tokio::time::sleep(period).await;
        home.term.current().await;
        let settled = Timestamp::now().saturating_sub(period).unwrap_or(Timestamp::MIN);
        let listed = match cloud.instances().await {
            Ok(listed) => listed,
            Err(why) => {
                complain("Collect", &why);
                continue;
            }
        };
        instances::report_failures(&*cloud, &controller).await;
        let all: Vec<_> = listed.iter().map(|it| (it.provider_id.clone(), it.token.clone())).collect();
        let compared = controller
            .ask(move |control, now| (control.compare_instances(&all, settled, now), control.profiles_in_use()));
        let compared = compared.await.zip(classes.borrow().clone());
        let Some(((mut leaked, profiles), classes)) = compared.filter(|_| home.term.is_current()) else { continue };
        leaked.retain(|id| listed.iter().any(|it| it.provider_id == *id && it.launched_at < settled));
        leaked.iter().for_each(|id| tracing::warn!(instance = id.as_str(), "ending an instance that has no NodeClaim"));
        METRICS.instances_collected.inc_by(leaked.len() as u64);
        if let Err(why) = cloud.collect(&leaked, &Kept { classes, profiles }).await {
            complain("Collect", &why);
        }
    }
}
