//! The metrics of pods, nodes and pools.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tenon_control::{Decision, Milestone, Overview};
use tenon_model::RolloutPhase;

use super::family::{Amount, Labelled, add};

const POD_SECONDS: [f64; 12] = [1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 45.0, 60.0, 120.0, 300.0, 600.0, 1800.0];
const NODE_SECONDS: [f64; 13] =
    [1.0, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3600.0, 21_600.0, 86_400.0, 604_800.0];

pub(crate) struct Fleet {
    pods: Labelled<Gauge>,
    pod_startup: Labelled<Histogram>,
    nodes: Labelled<Gauge>,
    nodes_created: Labelled<Counter>,
    nodes_terminated: Labelled<Counter>,
    node_phases: Labelled<Histogram>,
    /// Capacity, allocatable, requests and limits.
    resources: [Labelled<Amount>; 4],
    allowed_disruptions: Labelled<Gauge>,
    rollout_stopped: Labelled<Gauge>,
    rollout_old_nodes: Labelled<Gauge>,
    bill: Amount,
    ideal: Amount,
}

impl Fleet {
    pub(super) fn new(all: &mut Registry) -> Self {
        let resources = [
            ("pool_capacity", "The capacity of a pool's nodes"),
            ("pool_allocatable", "What a pool's nodes offer to pods"),
            ("pool_requests", "What the pods on a pool's nodes request"),
            ("pool_limit", "A pool's limit on its capacity"),
        ];
        let pod_seconds = Labelled::<Histogram>::new_with_constructor(|| Histogram::new(POD_SECONDS));
        let node_seconds = Labelled::<Histogram>::new_with_constructor(|| Histogram::new(NODE_SECONDS));
        Self {
            pods: add(all, "pods", "Pods by state", Family::default()),
            pod_startup: add(
                all,
                "pod_startup_seconds",
                "From a pod's creation until it is bound or Ready",
                pod_seconds,
            ),
            nodes: add(all, "nodes", "A pool's nodes by state", Family::default()),
            nodes_created: add(all, "nodes_created", "NodeClaims made", Family::default()),
            nodes_terminated: add(all, "nodes_terminated", "NodeClaims ended", Family::default()),
            node_phases: add(all, "node_phase_seconds", "How long nodes spend in each phase", node_seconds),
            resources: resources.map(|(name, help)| add(all, name, help, Family::default())),
            allowed_disruptions: add(
                all,
                "pool_allowed_disruptions",
                "Nodes that the budgets let go",
                Family::default(),
            ),
            rollout_stopped: add(all, "rollout_stopped", "1 while a pool's rollout has stopped", Family::default()),
            rollout_old_nodes: add(
                all,
                "rollout_old_nodes",
                "Nodes that a rollout has yet to replace",
                Family::default(),
            ),
            bill: add(all, "bill_dollars_per_hour", "What is really paid", Amount::default()),
            ideal: add(
                all,
                "ideal_dollars_per_hour",
                "What a fresh plan for the same pods would cost",
                Amount::default(),
            ),
        }
    }

    pub fn count(&self, milestone: Milestone) {
        match milestone {
            Milestone::Pod(until, age) => {
                self.pod_startup.get_or_create(&vec![("until", until.into())]).observe(age.as_secs_f64().max(0.0));
            }
            Milestone::NodePhase(phase, span) => {
                self.node_phases.get_or_create(&vec![("phase", phase.into())]).observe(span.as_secs_f64().max(0.0));
            }
            Milestone::NodeCreated { pool, reason, capacity_type } => {
                let labels = vec![
                    ("pool", pool.to_string()),
                    ("reason", reason.into()),
                    ("capacity_type", capacity_type.to_string()),
                ];
                self.nodes_created.get_or_create(&labels).inc();
            }
            Milestone::NodeTerminated { pool, reason } => {
                self.nodes_terminated.get_or_create(&vec![("pool", pool.to_string()), ("reason", reason.into())]).inc();
            }
        }
    }

    pub(super) fn reviewed(&self, review: &Decision) {
        self.bill.set(review.plan.bill_per_hour.before);
        [&self.allowed_disruptions, &self.rollout_stopped, &self.rollout_old_nodes].into_iter().for_each(Family::clear);
        for (pool, reason, nodes) in &review.plan.allowed_disruptions {
            let labels = vec![("pool", pool.to_string()), ("reason", reason.to_string())];
            self.allowed_disruptions.get_or_create(&labels).set((*nodes).into());
        }
        for (pool, rollout) in &review.rollouts {
            let label = vec![("pool", pool.to_string())];
            self.rollout_stopped.get_or_create(&label).set((rollout.phase == RolloutPhase::Stopped).into());
            self.rollout_old_nodes.get_or_create(&label).set(rollout.old_nodes.into());
        }
    }

    pub fn show(&self, overview: &Overview) {
        overview.ideal.iter().for_each(|it| _ = self.ideal.set(it.cost_per_hour));
        for (state, count) in &overview.pods {
            self.pods.get_or_create(&vec![("state", state.clone())]).set((*count).into());
        }
        self.nodes.clear();
        for node in &overview.nodes {
            self.nodes
                .get_or_create(&vec![("pool", node.pool.to_string()), ("state", format!("{:?}", node.state))])
                .inc();
        }
        self.resources.iter().for_each(Family::clear);
        for pool in &overview.pools {
            let amounts = [&pool.capacity, &pool.allocatable, &pool.requests, &pool.limits];
            for (family, amounts) in self.resources.iter().zip(amounts) {
                for (resource, amount) in amounts {
                    family
                        .get_or_create(&vec![("pool", pool.name.to_string()), ("resource", resource.clone())])
                        .set(*amount);
                }
            }
        }
    }
}
