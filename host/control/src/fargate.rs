//! Sends pods to Fargate. There is nothing to launch: a route is opened, so that the webhook labels the
//! workload's new pods for a profile, and the pending ones are deleted for their controller to make again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Launch, LauncherKind, ManagedNode, Node, NodeName, Offering, Pod, PodId, PodRecord, PodUid, PoolOfferings, Route,
    Text, WorkloadRevision, after, keys,
};

use crate::command::{Command, Event, Key, Subject};
use crate::effects::Effects;
use crate::state::{Cluster, State};
use crate::steering::{Destination, Steering};

/// How long every replica's webhook may take to learn of a change.
const SPREAD: SignedDuration = SignedDuration::from_secs(1);
/// How long a route stays open for pods that do not come.
const LINGER: SignedDuration = SignedDuration::from_secs(15);
/// How often a workload's pods may be deleted with none coming back labelled.
const MOST_ROUNDS: u32 = 3;
/// How long a workload whose route failed is kept to other pools.
const BAN: SignedDuration = SignedDuration::from_mins(30);

#[derive(Default)]
pub(crate) struct Routes {
    open: BTreeMap<WorkloadRevision, Opening>,
    /// What the webhooks go by, and since when. `None` until this run has written it.
    stored: Option<(Vec<Route>, Timestamp)>,
    bans: BTreeMap<WorkloadRevision, Timestamp>,
    /// Since when each pod that Fargate has claimed has waited for its node, by UID.
    waiting: BTreeMap<PodUid, Timestamp>,
}

struct Opening {
    route: Route,
    until: Timestamp,
    /// The pending pods to delete, with their UIDs.
    to_delete: BTreeMap<PodId, PodUid>,
    rounds: u32,
    /// How many of the pods that the last plan sent this way are yet to come.
    awaited: u32,
}

impl Routes {
    pub fn are_busy(&self) -> bool {
        !self.open.is_empty() || !self.waiting.is_empty()
    }

    pub fn unroutable(&self) -> BTreeSet<WorkloadRevision> {
        self.bans.keys().cloned().collect()
    }

    pub fn note_stored(&mut self, routes: Vec<Route>, now: Timestamp) {
        self.stored = Some((routes, now));
    }

    /// The webhook has labelled a new pod, so the route works that far.
    pub fn note_arrival(&mut self, pod: &PodRecord, now: Timestamp) {
        if let Some(opening) = WorkloadRevision::of(&pod.pod.shape).and_then(|workload| self.open.get_mut(&workload)) {
            (opening.rounds, opening.awaited) = (0, opening.awaited.saturating_sub(1));
            if opening.awaited == 0 {
                opening.until = now;
            }
        }
    }

    /// Whether the webhooks have had time to learn that the route is open, or that it is closed.
    fn has_spread(&self, workload: &WorkloadRevision, is_open: bool, now: Timestamp) -> bool {
        self.stored.as_ref().is_some_and(|(routes, since)| {
            now >= after(*since, SPREAD) && routes.iter().any(|route| route.workload == *workload) == is_open
        })
    }

    /// Call it before each plan. A pod that has the label but waits for kube-scheduler was not claimed by AWS.
    pub fn ban_failed(&mut self, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        self.bans.retain(|_, until| now < *until);
        let routed = cluster.routed.iter().map(|id| &*cluster.pods[id]);
        let unclaimed = routed.filter(|it| !it.pod.shape.is_on_fargate() && cluster.is_provisionable(it));
        for it in unclaimed {
            self.ban(it, "Fargate did not claim it", effects, now);
        }
    }

    fn ban(&mut self, it: &PodRecord, why: &str, effects: &mut Effects, now: Timestamp) {
        let Some(workload) = WorkloadRevision::of(&it.pod.shape) else { return };
        self.open.remove(&workload);
        if self.bans.insert(workload, after(now, BAN)).is_none() {
            let message = format!("The route to Fargate failed: {why}. Its workload keeps to other pools for {BAN:#}.");
            effects.outbox.raise(Event::warning(Subject::Pod(it.pod.id.clone()), "FargateFailed", message), now);
            effects.timetable.add_demand(now);
        }
    }

    /// Opens a route for the workload of each pod that a plan sends to Fargate.
    pub fn open(
        &mut self,
        launches: &[&Launch],
        steering: &mut Steering,
        state: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let cluster = &state.cluster;
        let (mut counted, mut sent) = (BTreeSet::new(), BTreeSet::new());
        for (pool, id) in launches.iter().flat_map(|launch| launch.real_pods().map(|pod| (&launch.node_pool, pod))) {
            let it = cluster.pods[id].clone();
            let profile =
                state.offerings.of_pool(pool).and_then(|offered| offered.class.resolved.as_ref()?.profile.clone());
            let Some((workload, profile)) = WorkloadRevision::of(&it.pod.shape).zip(profile) else { continue };
            let route = Route { workload: workload.clone(), pool: pool.clone(), profile };
            let fresh =
                || Opening { route: route.clone(), until: now, to_delete: BTreeMap::new(), rounds: 0, awaited: 0 };
            let opening = self.open.entry(workload.clone()).or_insert_with(fresh);
            (opening.route, opening.until) = (route, after(now, LINGER));
            opening.awaited = if sent.insert(workload.clone()) { 1 } else { opening.awaited + 1 };
            if it.pod.node.is_some() {
                // Its drain evicts it, and its successor takes the route.
                steering.reservations.set_destination(id, Some(Destination::Spare));
                continue;
            }
            let is_new_round = opening.to_delete.is_empty() && counted.insert(workload);
            opening.rounds += u32::from(is_new_round);
            opening.to_delete.insert(id.clone(), it.uid.clone());
            if opening.rounds > MOST_ROUNDS {
                self.ban(&it, "the webhook did not label its pods", effects, now);
            }
        }
        let banned = &self.bans;
        self.open.retain(|workload, _| !banned.contains_key(workload));
    }

    /// Stores the open routes, and deletes the pending pods whose successors will take them.
    pub fn reconcile(&mut self, state: &State, effects: &mut Effects, now: Timestamp) {
        let cluster = &state.cluster;
        self.recall_stranded(state, effects, now);
        let is_pending = |id: &PodId, uid: &mut PodUid| {
            cluster.pods.get(id).is_some_and(|it| it.uid == *uid && it.pod.node.is_none())
        };
        self.open.values_mut().for_each(|opening| opening.to_delete.retain(is_pending));
        self.open.retain(|_, opening| now < opening.until || !opening.to_delete.is_empty());
        let routes: Vec<Route> = self.open.values().map(|opening| opening.route.clone()).collect();
        // The first write also closes what an earlier run left open.
        if state.options.fargate_timeout.is_some() && self.stored.as_ref().is_none_or(|it| it.0 != routes) {
            effects.outbox.send(Command::SaveRoutes(routes), now);
        }
        let ready = self.open.iter().filter(|(workload, _)| self.has_spread(workload, true, now));
        let to_delete = ready.flat_map(|(_, it)| it.to_delete.iter().map(|pod| (pod, &it.route.pool)));
        for ((pod, uid), pool) in to_delete {
            if effects.outbox.send(Command::DeletePod { pod: pod.clone(), uid: uid.clone(), grace: None }, now) {
                let message = format!("It is created again, to run on Fargate in pool {pool}.");
                effects.outbox.raise(Event::normal(Subject::Pod(pod.clone()), "RoutedToFargate", message), now);
            }
        }
    }

    /// A pod that Fargate has claimed and does not start would wait for ever.
    fn recall_stranded(&mut self, state: &State, effects: &mut Effects, now: Timestamp) {
        let cluster = &state.cluster;
        let Some(timeout) = state.options.fargate_timeout else { return };
        let routed = cluster.routed.iter().map(|id| &*cluster.pods[id]);
        let claimed: Vec<PodRecord> =
            routed.filter(|it| it.pod.node.is_none() && it.pod.shape.is_on_fargate()).cloned().collect();
        let since = |it: &PodRecord| (it.uid.clone(), self.waiting.get(&it.uid).copied().unwrap_or(now));
        self.waiting = claimed.iter().map(since).collect();
        for it in &claimed {
            let is_late = now >= after(self.waiting[&it.uid], timeout);
            let Some(workload) = WorkloadRevision::of(&it.pod.shape).filter(|_| is_late) else { continue };
            self.ban(it, &format!("it got no node in {timeout:#}"), effects, now);
            let is_settled = !effects.outbox.is_under_way(&Key::SaveRoutes);
            if is_settled && self.has_spread(&workload, false, now) {
                effects
                    .outbox
                    .send(Command::DeletePod { pod: it.pod.id.clone(), uid: it.uid.clone(), grace: None }, now);
            }
        }
    }

    /// Deleting one of these would stop pods.
    pub fn profiles_in_use(&self, cluster: &Cluster) -> BTreeSet<Text> {
        let labels = cluster.pods.values().filter_map(|it| it.pod.shape.labels.text(keys::FARGATE_PROFILE));
        labels.chain(self.open.values().map(|opening| &opening.route.profile)).cloned().collect()
    }
}

/// The cluster's nodes, with a stand-in for each routed pod's node, so that the pod counts in its pool's limits and
/// cost. A stand-in is never initialised, so nothing disrupts it.
pub(crate) fn with_stand_ins(cluster: &Cluster, pool_offerings: &[Arc<PoolOfferings>]) -> Vec<Node> {
    let stand_ins = cluster.routed.iter().filter_map(|id| stand_in(&cluster.pods[id].pod, cluster, pool_offerings));
    let stand_ins: BTreeMap<NodeName, Node> = stand_ins.map(|node| (node.name.clone(), node)).collect();
    let mut nodes: Vec<Node> = cluster.nodes.values().filter(|it| !stand_ins.contains_key(&it.name)).cloned().collect();
    nodes.extend(stand_ins.into_values());
    nodes
}

fn stand_in(pod: &Pod, cluster: &Cluster, pool_offerings: &[Arc<PoolOfferings>]) -> Option<Node> {
    let pool = pod.shape.labels.get(keys::ROUTED_POOL).filter(|_| pod.shape.is_on_fargate())?;
    // Anyone can label a pod, so it counts only where Fargate could have taken it.
    let offered = pool_offerings
        .iter()
        .find(|it| it.pool.name.as_str() == pool && it.pool.class.launcher == LauncherKind::Fargate);
    let home = pod.node.as_ref().and_then(|name| cluster.nodes.get(name));
    let is_elsewhere = home.is_some_and(|node| node.label(keys::COMPUTE_TYPE) != Some("fargate"));
    let offered = offered.filter(|it| it.class.site.covers(&pod.shape.namespace) && !is_elsewhere)?;
    let fits = |offering: &&Offering| {
        let room = &offered.node_type(offering).allocatable;
        [keys::CPU, keys::MEMORY].iter().all(|name| pod.shape.requests.get(name) <= room.get(name))
    };
    let offering = offered.offerings.iter().filter(fits).min_by(|a, b| a.price.total_cmp(&b.price))?;
    Some(Node {
        name: pod.node.clone().unwrap_or_else(|| pod.id.to_text().into()),
        labels: offered.node_labels(offering),
        capacity: offered.node_type(offering).capacity.clone(),
        managed: Some(ManagedNode { pool: offered.pool.name.clone(), ..ManagedNode::default() }),
        ..Node::default()
    })
}
