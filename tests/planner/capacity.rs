//! Capacity that no pod asks for: fixed-size pools and headroom.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

fn fixed(replicas: u32) -> Manifest {
    pool("default", "m5.large, m5.xlarge").with("spec.replicas", &replicas.to_string())
}

#[test]
fn a_fixed_pool_sizes_a_missing_node_for_pending_pods_and_takes_the_cheapest_for_the_rest() {
    let plan = plan([fixed(3), running("a", "3", "n"), member("n"), pod("b", "3")]);
    assert_eq!(plan.launched(), ["m5.large", "m5.xlarge"]);
}

#[test]
fn a_fixed_pool_does_not_grow_for_pods_or_shrink_to_save_money() {
    assert!(plan([fixed(1), member("n"), running("a", "3", "n"), pod("b", "3")]).reason_of("b").contains("1 replicas"));
    assert!(plan([fixed(2), member("x"), member("y")]).disruptions.is_empty());
    assert_eq!(plan([fixed(1), member("x"), member("y"), running("a", "1", "x")]).disrupted(), ["y"]);
}

#[test]
fn headroom_keeps_an_empty_node_and_yields_its_room_to_a_pod() {
    let cluster = || [m5_pool().with("spec.headroom", "{replicas: 1, requests: {cpu: 3}}"), member("n")];
    let idle = plan(cluster());
    assert!(idle.disruptions.is_empty() && idle.launches.is_empty());
    let busy = plan(cluster().into_iter().chain([pod("a", "3")]));
    assert_eq!((busy.node_of("a"), busy.launched()), ("n", vec!["m5.xlarge"]));
}

#[test]
fn a_fixed_pool_buys_nodes_that_hold_its_daemons_and_meet_min_values() {
    let fixed = |pool: Manifest, cpu: &str| plan([pool.with("spec.replicas", "2"), daemon("agent", cpu)]);
    assert_eq!(fixed(m5_pool(), "3").launched(), ["m5.xlarge"; 2]);
    let varied = fixed(m5_pool().min_values(TYPE, 3), "100m");
    assert!(varied.launches.len() == 2 && varied.launches.iter().all(|it| it.alternatives.len() >= 2));
    let impossible = serde_json::json!(fixed(m5_pool().min_values(TYPE, 4), "3"));
    assert_eq!((&impossible["launches"], &impossible["shortfalls"][0]["nodes"]), (&serde_json::json!([]), &2.into()));
}
