//! Prices, weights, limits and alternatives.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

#[test]
fn price_decides_among_pools_of_one_weight_and_weight_before_price() {
    let (cheap, dear) = (pool("z-cheap", "m5.large"), pool("a-dear", "m5.4xlarge"));
    assert_eq!(plan([cheap.clone(), dear.clone(), pod("a", "1")]).pools(), ["z-cheap"]);
    assert_eq!(plan([cheap, dear.weight(10), pod("a", "1")]).pools(), ["a-dear"]);
}

#[test]
fn at_equal_cost_fewer_nodes_win() {
    assert_eq!(plan([m5_pool(), pods("a", 8, "1900m")]).launched(), ["m5.4xlarge"]);
}

#[test]
fn a_limit_counts_running_starting_and_planned_nodes() {
    let limited = || pool("default", "m5.xlarge").limits("cpu: 12");
    let full = [node("n", A).member_of("default"), pod("old", "3900m").on("n"), node("m", A).in_flight_for("default")];
    let plan = plan([limited(), pods("a", 4, "3")].into_iter().chain(full));
    assert_eq!((plan.placements.len(), plan.launches.len(), plan.unplaced().len()), (1, 1, 2));
    assert!(plan.unschedulable[0].reason.contains("limit"), "{:?}", plan.unschedulable);
}

#[test]
fn a_full_pool_spills_to_the_next() {
    let first = pool("first", "m5.large").weight(10).limits("nodes: 1");
    assert_eq!(plan([first, pool("second", "m5.large"), pods("a", 2, "1500m")]).pools(), ["first", "second"]);
}

#[test]
fn priority_goes_first_when_a_limit_binds() {
    let plan = plan([m5_pool().limits("cpu: 2"), pod("big", "1900m"), pod("urgent", "1").priority(10)]);
    assert_eq!(plan.unplaced(), ["big"]);
}

#[test]
fn min_values_splits_a_node_that_too_few_types_could_replace() {
    let picky = || m5_pool().min_values(TYPE, 3);
    assert_eq!(plan([picky(), pods("a", 4, "3800m")]).launched(), ["m5.xlarge"; 4]);
    assert_eq!(plan([picky(), pod("a", "7")]).unplaced(), ["a"]);
}

#[test]
fn min_values_and_limits_hold_together() {
    // Each launch needs an alternative of twice its size, and the limit has room for two such.
    let pool = pool("default", "m5.large, m5.xlarge").min_values(TYPE, 2).limits("cpu: 8");
    assert_eq!(plan([pool, pods("a", 4, "1500m")]).launches.len(), 2);
}

#[test]
fn a_spot_launch_lists_enough_types_and_all_pass_the_policy() {
    let policy = team_policy("default", "{module: 'builtin:instance-filter', config: {deny: ['t*', 'c*']}}");
    let plan =
        plan([open_pool("default").require(CAPACITY, "In", "spot"), policy, pod("a", "3").requests("memory: 4Gi")]);
    let alternatives = &plan.launch_of("a").alternatives;
    assert!(alternatives.len() >= 14 && !alternatives.iter().any(|it| it.starts_with(['t', 'c'])), "{alternatives:?}");
}

#[test]
fn at_equal_cost_pods_with_the_same_hours_share_nodes() {
    let with_hours =
        |name: &str, hours: &str| pod(name, "900m").annotations(&format!("tenon.dev/maintenance: '{hours}'"));
    let pods = [("a", "01:00-02:00"), ("b", "13:00-14:00"), ("c", "01:00-02:00"), ("d", "13:00-14:00")];
    let plan = plan(pods.map(|(name, hours)| with_hours(name, hours)).into_iter().chain([pool("default", "m5.large")]));
    assert_eq!((plan.launches.len(), plan.node_of("a"), plan.node_of("b")), (2, plan.node_of("c"), plan.node_of("d")));
}

#[test]
fn a_gpu_counts_against_the_limit_before_its_node_reports_it() {
    let booting = node("n", A).in_flight_for("default").labels(&format!("{TYPE}: g4dn.xlarge"));
    let gpus = pool("default", "g4dn.xlarge").limits("nvidia.com/gpu: 2");
    let plan = plan([gpus, booting, pods("train", 3, "1").requests("nvidia.com/gpu: 1")]);
    assert_eq!((plan.launches.len(), plan.unschedulable.len()), (1, 1));
}
