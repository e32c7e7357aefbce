//! How fast a review is, and where consolidation settles. It prints Markdown tables.
//!
//! ```sh
//! cargo build --release --workspace --bins --example bench
//! tests/bench/workload busy 5000 | target/release/examples/bench scale-down review
//! tests/bench/workload services 10000 | target/release/examples/bench scale-down settle
//! ```
//!
//! `settle` launches the workload's plan, deletes a random half of the pods, and then carries out each
//! review's moves exactly as planned, a minute apart, until two hours pass without one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use tenon_manifests::Input;
use tenon_model::*;
use tenon_planner::{OfferingCache, Options, plan, plan_launches};

const START: Timestamp = Timestamp::constant(1_780_315_200, 0);
const QUIET_MINUTES: i64 = 120;

pub fn run(arguments: &[String]) {
    let mode = arguments.first().cloned().unwrap_or_default();
    assert!(["review", "settle"].contains(&&*mode), "give review or settle, and a workload on standard input");
    let mut input = Input::new(tenon_manifests::embedded_catalog());
    input.read_paths(&["-".into()]).unwrap_or_else(|error| panic!("{error}"));
    let cluster = input.cluster();
    if mode == "review" { review(&cluster.plan_input()) } else { settle(&cluster.plan_input()) }
}

fn with_rules<'a>(plan_input: &PlanInput<'a>, edit: impl Fn(&mut DisruptionRules)) -> PlanInput<'a> {
    let edited = |offered: &Arc<PoolOfferings>| {
        let mut offered = offered.repriced(|_, offering| Some(offering.price));
        let rules = &mut Arc::make_mut(&mut offered.pool).disruption;
        (rules.consolidate_after, rules.expire_after) = (Some(SignedDuration::ZERO), None);
        edit(rules);
        Arc::new(offered)
    };
    PlanInput { pool_offerings: plan_input.pool_offerings.iter().map(edited).collect(), ..plan_input.clone() }
}

fn review(plan_input: &PlanInput<'_>) {
    println!("{} nodes, {} running pods; median of 5\n", plan_input.nodes.len(), plan_input.bound.len());
    println!("| Review | Time, ms | Nodes disrupted | Nodes held |\n|---|---|---|---|");
    let (hour, mut cache) = (Some(SignedDuration::from_hours(1)), OfferingCache::default());
    let reviews = [
        ("Consolidation", None, false),
        ("The same, after one pod has ended", None, true),
        ("Every node expired", hour, false),
    ];
    for (name, expiry, follows_another) in reviews {
        let mut plan_input = with_rules(plan_input, |rules| rules.expire_after = expiry);
        let run = |_| {
            match follows_another {
                true => drop(plan_input.bound.pop()),
                false => cache = OfferingCache::default(),
            }
            let started = Instant::now();
            let plan = cache.plan(&plan_input, &NoPolicies, START, Options::default());
            (started.elapsed(), plan.disruptions.iter().map(|it| it.nodes.len()).sum::<usize>(), plan.held.len())
        };
        let mut runs: Vec<_> = (0..5).map(run).collect();
        runs.sort();
        let (time, disrupted, held) = runs[2];
        println!("| {name} | {} | {disrupted} | {held} |", time.as_millis());
    }
}

#[derive(Clone, Default)]
struct Fleet {
    nodes: BTreeMap<NodeName, Node>,
    pods: BTreeMap<PodId, Pod>,
    history: History,
    launched: usize,
}

impl Fleet {
    fn launch(&mut self, plan_input: &PlanInput<'_>, launch: &Launch, now: Timestamp) -> NodeName {
        let offered = plan_input.pool_offerings.iter().find(|offered| offered.pool.name == launch.node_pool).unwrap();
        let offering = offered.find(&launch.instance_type, launch.zone.as_deref(), &launch.capacity_type).unwrap();
        self.launched += 1;
        let name: NodeName = format!("node-{}", self.launched).into();
        let node = Node {
            name: name.clone(),
            labels: offered.node_labels(offering).with([(keys::HOSTNAME, name.to_text())]),
            capacity: offered.node_type(offering).capacity.clone(),
            allocatable: offered.node_type(offering).allocatable.clone(),
            ready: true,
            created_at: Some(now),
            managed: Some(ManagedNode { pool: launch.node_pool.clone(), initialized: true, ..ManagedNode::default() }),
            ..Node::default()
        };
        self.nodes.insert(name.clone(), node);
        name
    }

    fn bind(&mut self, pod: &PodId, node: &NodeName, now: Timestamp) {
        let pod = self.pods.get_mut(pod).unwrap();
        (pod.node, pod.started_at, pod.ready) = (Some(node.clone()), Some(now), true);
    }

    fn review(&self, rules: &PlanInput<'_>, now: Timestamp) -> Plan {
        let (nodes, bound) = (self.nodes.values().cloned().collect(), self.pods.values().collect());
        let plan_input = PlanInput { nodes, bound, pending: Vec::new(), history: &self.history, ..rules.clone() };
        plan(&plan_input, &NoPolicies, now, Options::default())
    }

    fn carry_out(&mut self, rules: &PlanInput<'_>, disruption: &Disruption, now: Timestamp) {
        let replacements = disruption.replacements.iter().map(|it| (&it.name, self.launch(rules, it, now)));
        let names: BTreeMap<&PlanNodeName, NodeName> = replacements.collect();
        for Assignment { pod, node } in &disruption.moves {
            self.bind(pod, names.get(node).unwrap_or(&node.to_node_name()), now);
            let Shape { namespace, owner, .. } = (*self.pods[pod].shape).clone();
            self.history.recent_evictions.extend(owner.map(|owner| Eviction {
                namespace,
                owner,
                at: now,
                shape: None,
            }));
        }
        self.nodes.retain(|name, _| !disruption.nodes.contains(name));
    }
}

fn settle(plan_input: &PlanInput<'_>) {
    let pods = plan_input.pending.iter().map(|&pod| (pod.id.clone(), pod.clone()));
    let mut halved = Fleet { pods: pods.collect(), ..Fleet::default() };
    let first = plan_launches(plan_input, &NoPolicies, START, Options::default());
    for launch in &first.launches {
        let node = halved.launch(plan_input, launch, START);
        launch.pods.iter().for_each(|pod| halved.bind(pod, &node, START));
    }
    let mut random = fastrand::Rng::with_seed(1);
    halved.pods.retain(|_, pod| pod.node.is_some() && random.bool());
    let pending = plan_input.pending.iter().copied().filter(|pod| halved.pods.contains_key(&pod.id)).collect();
    let fresh = plan_launches(&PlanInput { pending, ..plan_input.clone() }, &NoPolicies, START, Options::default());
    let (before, fresh) = (first.cost_per_hour.after, fresh.cost_per_hour.after);
    println!(
        "{} pods are left on nodes for ${before:.2} an hour. A fresh plan costs ${fresh:.2}.\n",
        halved.pods.len()
    );
    println!("| Damping | $/hour | Above a fresh plan | Evictions | Per $/hour saved | Last move, minutes |");
    println!("|---|---|---|---|---|---|");

    for (name, is_damped) in [("Default", true), ("Off (`minSavings: 0%`, `evictionCost: 0`)", false)] {
        let rules = with_rules(plan_input, |rules| {
            rules.min_savings *= f64::from(is_damped);
            rules.eviction_cost *= f64::from(is_damped);
        });
        let (mut fleet, mut minute, mut last_move, mut cost) = (halved.clone(), 0, 0, before);
        while minute < last_move + QUIET_MINUTES {
            minute += 1;
            let now = START + SignedDuration::from_mins(minute);
            let plan = fleet.review(&rules, now);
            cost = plan.cost_per_hour.before;
            for disruption in &plan.disruptions {
                fleet.carry_out(&rules, disruption, now);
                last_move = minute;
            }
            fleet.history.pools = plan.history.unwrap_or_default();
        }
        let (evictions, excess) = (fleet.history.recent_evictions.len(), 100.0 * (cost / fresh - 1.0));
        let per_dollar = evictions as f64 / (before - cost);
        println!("| {name} | {cost:.2} | {excess:.1}% | {evictions} | {per_dollar:.1} | {last_move} |");
    }
}
