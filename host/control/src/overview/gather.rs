//! Makes the overview from what the controller knows, and from its last decisions.

use std::collections::{BTreeMap, BTreeSet};

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{DynamicResources, Held, Node, NodeName, NodePoolName, Pod, PodId, Resources, Stage, Text, keys};

use super::{Amounts, NodeHold, NodeRow, NodeState, Overview, PoolRow, RolloutRow, TeamRow, WaitingPod, problems};
use crate::control::Control;
use crate::decision::Decision;
use crate::nodeclaim::NodeClaimState;

const SHOWN_RESOURCES: [&str; 5] = [keys::CPU, keys::MEMORY, keys::PODS, keys::NVIDIA_GPU, keys::NODES];

fn add(amounts: &mut Amounts, resources: &Resources) {
    for (name, amount) in SHOWN_RESOURCES.into_iter().filter_map(|name| Some((name, resources.stated(name)?))) {
        *amounts.entry(name.into()).or_default() += amount as f64 / if name == keys::CPU { 1000.0 } else { 1.0 };
    }
}

fn state_of(pod: &Pod) -> &'static str {
    match pod {
        Pod { terminating: true, .. } => "Terminating",
        Pod { node: None, .. } => "Waiting",
        Pod { ready: false, .. } => "Starting",
        _ => "Ready",
    }
}

impl Control {
    /// `review` is the last decision that weighed disruptions. The caller adds its name, its Events and the ideal.
    pub fn overview(&self, last: &Decision, review: &Decision, now: Timestamp) -> Overview {
        let accounts = review.accounts.clone().unwrap_or_default();
        let mut pools: BTreeMap<&NodePoolName, PoolRow> = BTreeMap::new();
        for pool in self.state.resources.pools.values() {
            let row = pools.entry(&pool.name).or_default();
            add(&mut row.limits, &pool.limits);
            row.rollout = last.rollouts.get(&pool.name).map(|it| RolloutRow {
                phase: it.phase_name(),
                message: it.message.clone(),
                old_nodes: it.old_nodes,
                new_nodes: it.new_nodes,
            });
        }
        let nodes = self.node_rows(last, review, &mut pools);
        let team = |(name, it): (Text, tenon_planner::TeamAccount)| TeamRow {
            name,
            pods: it.pods,
            cost_per_hour: it.cost_before,
            ideal_per_hour: None,
            held_per_hour: it.savings_held,
        };
        let mut teams: Vec<TeamRow> = accounts.teams.into_iter().map(team).collect();
        teams.sort_by(|a, b| b.cost_per_hour.total_cmp(&a.cost_per_hour));
        let mut pods = BTreeMap::from(["Waiting", "Starting", "Ready", "Terminating"].map(|state| (state, 0)));
        self.state.cluster.pods.values().for_each(|it| *pods.entry(state_of(&it.pod)).or_default() += 1);
        let mut overview = Overview {
            at: now,
            bill_per_hour: review.plan.bill_per_hour.before,
            cost_per_hour: review.plan.cost_per_hour.before,
            idle_gpus: accounts.idle_gpus,
            waiting: self.waiting_pods(last),
            nodes,
            pools: pools.into_iter().map(|(name, row)| PoolRow { name: name.clone(), ..row }).collect(),
            teams,
            pods: pods.into_iter().map(|(state, count)| (state.into(), count)).collect(),
            ..Overview::default()
        };
        overview.problems =
            problems::find(&overview, self.reports.pools(), last, review, &self.state.resources.controls);
        overview
    }

    /// It also counts each node into its pool's row.
    fn node_rows<'a>(
        &'a self,
        last: &Decision,
        review: &Decision,
        pools: &mut BTreeMap<&'a NodePoolName, PoolRow>,
    ) -> Vec<NodeRow> {
        let cluster = &self.state.cluster;
        let prices: AHashMap<&NodeName, f64> = last.plan.prices.iter().map(|(node, price)| (node, *price)).collect();
        let held: AHashMap<&NodeName, &Held> = review.plan.held.iter().map(|it| (&it.node, it)).collect();
        let mut rows = Vec::new();
        for it in self.claims.iter() {
            let expected = it.node(cluster).is_none().then(|| it.claim.expected_node());
            let Some(node) = it.node(cluster).or(expected.as_ref()) else { continue };
            let (mut requests, mut teams, mut pods) = (Resources::default(), BTreeSet::new(), 0);
            for shape in cluster.bound_pods(&node.name).map(|it| &it.pod.shape) {
                requests.add(&shape.requests);
                teams.extend((!shape.is_node_owned()).then_some(&shape.namespace));
                pods += 1;
            }
            let price_per_hour = prices.get(&node.name).copied().unwrap_or(it.claim.request.price_per_hour);
            let pool = pools.entry(&it.claim.pool).or_default();
            (pool.nodes, pool.cost_per_hour) = (pool.nodes + 1, pool.cost_per_hour + price_per_hour);
            pool.capacity.insert(keys::NODES.into(), pool.nodes.into());
            add(&mut pool.capacity, &node.capacity);
            add(&mut pool.allocatable, &node.allocatable);
            add(&mut pool.requests, &requests);

            let share = |name| requests.get(name) as f64 / node.allocatable.get(name).max(1) as f64;
            let label = |key| node.labels.text(key).or(it.claim.request.labels.text(key)).cloned().unwrap_or_default();
            let (state, detail) = describe(it, node, expected.is_none(), &self.state.resources.devices);
            rows.push(NodeRow {
                name: node.name.clone(),
                claim: it.claim.name.clone(),
                pool: it.claim.pool.clone(),
                instance_type: label(keys::INSTANCE_TYPE),
                zone: label(keys::ZONE),
                capacity_type: label(keys::CAPACITY_TYPE),
                state,
                detail,
                created_at: Some(it.claim.created_at),
                fullness: (SHOWN_RESOURCES.into_iter().map(share).fold(0.0, f64::max).min(1.0) * 100.0).round() / 100.0,
                pods,
                price_per_hour,
                teams: teams.into_iter().cloned().collect(),
                hold: it.claim.status.hold.clone().map(|hold| NodeHold {
                    reason: hold.reason,
                    by: hold.by,
                    until: hold.until,
                    pod: held.get(&node.name).and_then(|it| it.pod.clone()),
                }),
            });
        }
        rows.sort_by_key(|it| it.state);
        rows
    }

    fn waiting_pods(&self, Decision { plan, deferred, .. }: &Decision) -> Vec<WaitingPod> {
        let mut whys: AHashMap<&PodId, Text> = AHashMap::new();
        for launch in &plan.launches {
            let why = Text::from(format!("Pool {} launches one {} for it", launch.node_pool, launch.instance_type));
            whys.extend(launch.pods.iter().map(|pod| (pod, why.clone())));
        }
        let has_room =
            |node| format!("Node {node} has room for it, and is starting or waits for kube-scheduler").into();
        whys.extend(plan.placements.iter().map(|it| (&it.pod, has_room(&it.node))));
        whys.extend(plan.unschedulable.iter().map(|it| (&it.pod, it.reason.clone())));
        whys.extend(deferred.iter().map(|(pod, pool)| (pod, format!("It is left to Karpenter's pool {pool}").into())));
        let unbound = self.state.cluster.unbound.groups().flat_map(|(_, pods)| pods);
        let mut waiting = Vec::from_iter(unbound.map(|it| {
            let of_scheduler = || match &*it.scheduler_message {
                "" => "kube-scheduler has not tried it yet".into(),
                _ => it.scheduler_message.clone(),
            };
            let why = whys.get(&it.pod.id).cloned().unwrap_or_else(of_scheduler);
            WaitingPod { pod: it.pod.id.clone(), since: it.created_at, why }
        }));
        waiting.sort_by(|a, b| (a.since, &a.pod).cmp(&(b.since, &b.pod)));
        waiting
    }
}

/// `node` is only the expected one unless it `has_joined`.
fn describe(it: &NodeClaimState, node: &Node, has_joined: bool, devices: &DynamicResources) -> (NodeState, String) {
    let why = it.why_leaving();
    if it.is_terminating() {
        (NodeState::Leaving, format!("It is being drained and ended ({why})."))
    } else if !it.is_initialized() {
        let lack = if has_joined { it.claim.lack(node, devices) } else { Some("it has not joined the cluster".into()) };
        (NodeState::Starting, lack.map_or("It is about to take pods.".into(), |lack| format!("So far, {lack}.")))
    } else if let Some(stage) = it.stage() {
        let doing = match stage {
            Stage::Replacing => "Its replacement is starting",
            Stage::Evicting => "Its pods are being evicted",
            Stage::Staged => "It is closed, and its remaining pods may not go yet",
        };
        (NodeState::Leaving, format!("{doing} ({why})."))
    } else if let Some(unhealthy) = &node.unhealthy {
        (
            NodeState::NotReady,
            format!("It is due for repair at {:.0}, for {}.", unhealthy.repair_at, unhealthy.condition),
        )
    } else if !node.ready {
        (NodeState::NotReady, String::new())
    } else {
        (if it.claim.status.hold.is_some() { NodeState::Held } else { NodeState::Ready }, String::new())
    }
}
