//! Properties of the plans for seeded random clusters.
//!
//! `TENON_SEEDS=0..5000` widens the search, and `TENON_SEEDS=17` prints one cluster and repeats it.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;
use tenon_model::{Labels, Launch, Plan, PlanInput, Pod, TopologyConstraintKind};
use tenon_planner::{OfferingCache, Options, Simd};
use tenon_tests::{generator, restraints};

use super::fixture::Fixture;

/// Tries every seed, and then names those that failed.
fn for_each_cluster(default: Range<u64>, property: impl FnMut(&Fixture)) {
    for_each_of(|seed| generator::cluster(seed, true), default, property);
}

fn for_each_of(cluster: fn(u64) -> Vec<Value>, default: Range<u64>, mut property: impl FnMut(&Fixture)) {
    let seeds = generator::seeds(default);
    let alone = seeds.end - seeds.start == 1;
    let fails = |&seed: &u64| {
        let objects = cluster(seed);
        if alone {
            objects.iter().for_each(|object| eprintln!("{object}"));
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| property(&Fixture::new(&objects))));
        outcome.inspect_err(|_| eprintln!("that was seed {seed}")).is_err()
    };
    let failed: Vec<u64> = seeds.filter(fails).collect();
    assert!(failed.is_empty(), "repeat these seeds with TENON_SEEDS=N: {failed:?}");
}

#[test]
fn plans_are_valid_and_strand_no_pod_that_one_more_node_would_hold() {
    for_each_cluster(0..300, |fixture| {
        let (plan_input, plan) = (fixture.plan_input(), fixture.plan());
        let is_unplaced = |pod: &&Pod| plan.unschedulable.iter().any(|it| it.pod == pod.id);
        let mut stranded: Vec<&Pod> = plan_input.pending.iter().copied().filter(is_unplaced).collect();
        stranded.dedup_by_key(|pod| &pod.shape);
        // A spread also counts the domains that have no node yet, which kube-scheduler does not.
        stranded.retain(|pod| {
            let mut rules = pod.shape.constraints.topology_constraints.iter();
            !rules.any(|rule| rule.weight.is_none() && matches!(rule.kind, TopologyConstraintKind::Spread(_)))
        });
        for pod in stranded {
            let rescue = lone_launches(&plan_input, pod)
                .find(|launch| fixture.check(&plan_input, &with_launch(&plan, launch)).is_ok());
            assert!(rescue.is_none(), "{rescue:?} could be added to {}", serde_json::json!(plan));
        }
    });
}

#[test]
fn plans_keep_to_budgets_and_holds() {
    let restrained = |seed| [generator::cluster(seed, true), restraints::objects(seed)].concat();
    for_each_of(restrained, 0..200, |fixture| drop(fixture.plan()));
}

/// Each node that might be launched for the pod alone, without alternatives or chosen labels.
fn lone_launches<'a>(plan_input: &'a PlanInput<'_>, pod: &'a Pod) -> impl Iterator<Item = Launch> + 'a {
    let pool_offerings = plan_input.pool_offerings.iter().filter(|offered| offered.pool.min_values.is_empty());
    let offerings =
        pool_offerings.flat_map(|offered| offered.offerings.iter().map(move |offering| (offered, offering)));
    let roomy = offerings.filter(|(offered, offering)| {
        pod.shape.requests.iter().all(|(name, request)| request <= offered.node_type(offering).allocatable.get(name))
    });
    roomy.map(|(offered, offering)| Launch {
        name: "rescue".into(),
        node_pool: offered.pool.name.clone(),
        launcher: offered.pool.class.launcher,
        instance_type: offered.node_type(offering).instance.name.clone(),
        zone: offered.zone(offering).cloned(),
        capacity_type: offering.capacity_type.as_str().into(),
        price_per_hour: offering.price,
        pods: vec![pod.id.clone()],
        labels: Labels::default(),
        ..Launch::default()
    })
}

fn with_launch(plan: &Plan, launch: &Launch) -> Plan {
    let mut plan = plan.clone();
    plan.unschedulable.retain(|it| !launch.pods.contains(&it.pod));
    plan.cost_per_hour.after += launch.price_per_hour;
    plan.launches.push(launch.clone());
    // Alternatives would use up the limits. Those that `minValues` needs cannot be spared.
    plan.launches.iter_mut().for_each(|launch| launch.alternatives.clear());
    plan
}

#[test]
fn the_plan_is_the_same_for_every_backend_and_run() {
    for_each_cluster(0..30, |fixture| {
        let first = fixture.plan();
        for simd in Simd::available() {
            assert_eq!(fixture.plan_for(&fixture.plan_input(), Options { simd, threads: 3 }), first, "{}", simd.name());
        }
    });
}

#[test]
fn what_is_kept_from_earlier_decisions_changes_no_plan() {
    let mut offering_cache = OfferingCache::default();
    for_each_cluster(0..40, |fixture| {
        let whole = fixture.plan_input();
        let half = |pods: &[_]| pods[pods.len() / 2..].to_vec();
        let fewer_pods = PlanInput { pending: half(&whole.pending), ..whole.clone() };
        let no_nodes = PlanInput { nodes: Vec::new(), bound: Vec::new(), ..whole.clone() };
        let no_daemons = PlanInput { daemons: Vec::new(), ..whole.clone() };
        for plan_input in [&whole, &whole, &fewer_pods, &no_nodes, &no_daemons] {
            assert_eq!(
                fixture.plan_with(&mut offering_cache, plan_input),
                fixture.plan_with(&mut OfferingCache::default(), plan_input)
            );
        }
    });
}
