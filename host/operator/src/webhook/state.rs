//! What the webhook goes by. A standby has no controller, so it is watched for here.

use std::sync::Arc;

use futures::stream::{self, StreamExt};
use tenon_crd::Reader;
use tenon_model::{Change, ClusterResources, LauncherKind, NamespaceLabels, PoolOfferings, Route};
use tenon_policy::PolicySet;
use tokio::sync::watch as latest;

use super::floors::{self, Counts};
use crate::channels::{Catalogs, LivePolicies};
use crate::home::Home;
use crate::kind::Kind;
use crate::watch::{self, Watched};

pub(crate) const ROUTES: &str = "tenon-routes";
pub(crate) const ROUTES_KEY: &str = "routes.v1.json";

#[derive(Clone, Default)]
pub(super) struct State {
    pub own_namespace: Arc<str>,
    pub routes: Arc<Vec<Route>>,
    pub on_demand_counts: Arc<Counts>,
    /// Of the pools that have instances.
    pub pool_offerings: Arc<Vec<Arc<PoolOfferings>>>,
    pub namespaces: Arc<NamespaceLabels>,
    pub policies: Option<Arc<PolicySet>>,
}

impl State {
    /// Tenon and the cluster's own pods must start whatever a policy says.
    pub fn spares(&self, namespace: &str) -> bool {
        [&*self.own_namespace, "kube-system"].contains(&namespace)
    }
}

pub(super) fn follow(home: Home, mut catalogs: Catalogs, mut policies: LivePolicies) -> latest::Receiver<State> {
    let (publish, states) =
        latest::channel(State { own_namespace: home.namespace.as_str().into(), ..State::default() });
    let kinds = [Kind::NAMESPACE, Kind::NODE_POOL].into_iter().chain(Kind::CLASSES.map(|(kind, _)| kind));
    let mut objects = stream::select_all(kinds.map(|kind| watch::all(&home.client, kind))).ready_chunks(10_000);
    let mut routes = watch::one(&home.client, Kind::CONFIG_MAP, &home.namespace, ROUTES);
    let mut counts = watch::one(&home.client, Kind::CONFIG_MAP, &home.namespace, floors::NAME);
    crate::health::spawn("keeps the webhook up to date", async move {
        let (mut reader, mut resources) = (Reader::default(), ClusterResources::default());
        loop {
            let are_offerings_stale = tokio::select! {
                Some(watched) = routes.next() => {
                    let routes = match watched {
                        Watched::Applied(_, map) => map["data"][ROUTES_KEY].as_str().and_then(|it| serde_json::from_str(it).ok()),
                        Watched::Deleted(_) => None,
                        Watched::Synced => continue,
                    };
                    publish.send_modify(|state| state.routes = Arc::new(routes.unwrap_or_default()));
                    false
                }
                Some(watched) = counts.next() => {
                    let Watched::Applied(_, map) = watched else { continue };
                    publish.send_modify(|state| state.on_demand_counts = Arc::new(Counts::read(&map)));
                    false
                }
                Ok(()) = policies.changed() => {
                    publish.send_modify(|state| state.policies = policies.borrow().clone());
                    false
                }
                Ok(()) = catalogs.changed() => true,
                Some(chunk) = objects.next() => {
                    let mut is_stale = false;
                    for change in chunk.into_iter().filter_map(|(kind, watched)| change(&mut reader, kind, watched)) {
                        let bears_on_offerings = !matches!(change, Change::Namespace(..));
                        is_stale |= resources.apply(change) && bears_on_offerings;
                    }
                    reader.sweep();
                    publish.send_modify(|state| state.namespaces = Arc::new(resources.namespaces.clone()));
                    is_stale
                }
            };
            if let Some(catalog) = catalogs.borrow().clone().filter(|_| are_offerings_stale) {
                let mut pool_offerings = resources.pool_offerings(&catalog);
                pool_offerings.retain(|offered| offered.pool.class.launcher != LauncherKind::Fargate);
                publish.send_modify(|state| state.pool_offerings = Arc::new(pool_offerings));
            }
        }
    });
    states
}

fn change(reader: &mut Reader, kind: Kind, watched: Watched) -> Option<Change> {
    match watched {
        Watched::Applied(_, value) => reader.read_watched(value).object.and_then(|object| reader.change(object)),
        Watched::Deleted(id) => reader.read_deletion(kind.name, id),
        Watched::Synced => None,
    }
}
