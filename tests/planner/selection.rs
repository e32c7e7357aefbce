//! Which nodes a pod accepts, and which accept it.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

const CPUS: &str = "karpenter.k8s.aws/instance-cpu";

#[test]
fn every_operator_narrows_pools_and_pods() {
    let gpu = "karpenter.k8s.aws/instance-gpu-name";
    let cases = [
        (CPUS, "In", "'8'", "m5.2xlarge"),
        (CPUS, "NotIn", "'2'", "m5.xlarge"),
        (CPUS, "Gt", "'4'", "m5.2xlarge"),
        (CPUS, "Lt", "'4'", "m5.large"),
        (gpu, "Exists", "", "g4dn.xlarge"),
        (gpu, "DoesNotExist", "", "m5.large"),
    ];
    let offered = || pool("default", &format!("{M5}, g4dn.xlarge"));
    for (key, operator, values, expected) in cases {
        assert_eq!(
            plan([offered().require(key, operator, values), pod("a", "1")]).launched(),
            [expected],
            "{operator}"
        );
        assert_eq!(
            plan([offered(), pod("a", "1").node_term(key, operator, values)]).launched(),
            [expected],
            "{operator}"
        );
    }
    assert_eq!(plan([offered().require(CPUS, "Gte", "'4'"), pod("a", "1")]).launched(), ["m5.xlarge"]);
    assert_eq!(plan([offered().require(CPUS, "Lte", "'2'"), pod("a", "3")]).unplaced(), ["a"]);
}

#[test]
fn the_cheapest_of_the_alternative_terms_wins() {
    let pod = pod("a", "1").node_term(CPUS, "In", "'16'").node_term(ZONE, "In", "mars").node_term(CPUS, "In", "'4'");
    assert_eq!(plan([m5_pool(), pod]).launched(), ["m5.xlarge"]);
}

#[test]
fn deprecated_labels_mean_the_current_ones() {
    let pod = pod("a", "1")
        .select("failure-domain.beta.kubernetes.io/zone", C)
        .select("beta.kubernetes.io/instance-type", "m5.xlarge");
    let plan = plan([m5_pool(), pod]);
    assert_eq!((plan.launched(), plan.zones()), (vec!["m5.xlarge"], vec![C]));
}

#[test]
fn a_label_that_the_pool_leaves_open_is_chosen_for_the_pod() {
    let manifests = [
        m5_pool().require("team", "In", "red, blue"),
        pod("a", "100m").select("team", "red"),
        pod("b", "100m").select("team", "blue"),
    ];
    let plan = plan(manifests);
    assert_eq!([plan.launch_of("a"), plan.launch_of("b")].map(|it| it.labels.get("team")), [Some("red"), Some("blue")]);
}

#[test]
fn taints_repel_by_their_effect() {
    for effect in ["NoSchedule", "NoExecute"] {
        let tolerant = pod("b", "1").spec("tolerations: [{key: reserved, operator: Exists}]");
        let plan = plan([m5_pool().taint("reserved", effect), pod("a", "1"), tolerant]);
        assert_eq!(plan.unplaced(), ["a"]);
        assert!(plan.reason_of("a").contains("reserved"));
    }
    let reluctant = || pool("cheap", "m5.large").taint("reserved", "PreferNoSchedule");
    assert_eq!(plan([reluctant(), pod("a", "1")]).pools(), ["cheap"]);
    assert_eq!(plan([reluctant(), pool("dear", "m5.xlarge"), pod("a", "1")]).pools(), ["dear"]);
}

#[test]
fn a_startup_taint_repels_nobody_from_a_starting_node() {
    let pool = m5_pool().spec("startupTaints: [{key: cni, effect: NoSchedule}]");
    assert_eq!(plan([pool.clone(), pod("a", "1")]).launched(), ["m5.large"]);
    let starting = node("n", A).in_flight_for("default").taint("cni", "NoSchedule");
    assert_eq!(plan([pool, starting, pod("a", "1")]).node_of("a"), "n");
}

#[test]
fn a_node_preference_is_honoured_if_it_can_be() {
    assert_eq!(plan([m5_pool(), pod("a", "1").prefer_node(10, ZONE, A).prefer_node(90, ZONE, C)]).zones(), [C]);
    assert_eq!(plan([m5_pool(), pod("a", "1").prefer_node(10, ZONE, B).prefer_node(90, ZONE, "mars")]).zones(), [B]);
}
