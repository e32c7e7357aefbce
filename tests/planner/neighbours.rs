//! Topology spread, pod affinity and anti-affinity.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

#[test]
fn a_spread_reaches_every_zone_within_its_skew() {
    assert_eq!(plan([m5_pool(), pods("a", 3, "100m").spread(ZONE, "a", "")]).zones(), [A, B, C]);
    assert_eq!(plan([m5_pool(), pods("a", 3, "100m").spread(ZONE, "a", "maxSkew: 3")]).unplaced(), [""; 0]);
    assert_eq!(plan([m5_pool(), pods("a", 4, "100m").spread(HOST, "a", "maxSkew: 2")]).launches.len(), 2);
}

#[test]
fn a_spread_counts_the_pods_that_already_run() {
    let running = |name: &str, zone: &str| [node(name, zone), pod(name, "3900m").labels("app: a").on(name)];
    let manifests = [m5_pool(), pod("a", "1").spread(ZONE, "a", "")];
    assert_eq!(plan(manifests.into_iter().chain(running("x", A)).chain(running("y", C))).zones(), [B]);
}

#[test]
fn min_domains_treats_missing_domains_as_empty() {
    assert_eq!(plan([m5_pool(), pods("a", 5, "100m").spread(ZONE, "a", "minDomains: 4")]).unplaced().len(), 2);
}

#[test]
fn node_inclusion_policies_decide_which_domains_count() {
    let pinned = |changes: &str| pods("a", 3, "100m").select(ZONE, A).spread(ZONE, "a", changes);
    assert_eq!(plan([m5_pool(), node("n", B), pinned("")]).unplaced().len(), 0);
    assert_eq!(plan([m5_pool(), node("n", B), pinned("nodeAffinityPolicy: Ignore")]).unplaced().len(), 2);

    let beside_taint = |changes: &str| {
        let only_a = m5_pool().require(ZONE, "In", A);
        plan([only_a, node("n", B).taint("reserved", "NoSchedule"), pods("a", 3, "100m").spread(ZONE, "a", changes)])
    };
    assert_eq!(beside_taint("").unplaced().len(), 2);
    assert_eq!(beside_taint("nodeTaintsPolicy: Honor").unplaced().len(), 0);
}

#[test]
fn anti_affinity_holds_in_both_directions() {
    assert_eq!(plan([m5_pool(), pods("a", 3, "100m").apart(HOST, "a")]).launches.len(), 3);
    assert_eq!(plan([m5_pool(), pods("a", 4, "100m").apart(ZONE, "a")]).unplaced().len(), 1);
    let plan = plan([m5_pool(), node("n", A), pod("hermit", "100m").apart(ZONE, "a").on("n"), pod("a", "100m")]);
    assert!(plan.placements.is_empty() && plan.zones() != [A]);
}

#[test]
fn affinity_follows_running_and_planned_pods() {
    assert_eq!(
        plan([m5_pool(), node("n", C), pod("db", "3900m").on("n"), pod("a", "1").near(ZONE, "db")]).zones(),
        [C]
    );
    let together = plan([m5_pool(), pod("db", "1500m"), pod("a", "1500m").near(HOST, "db")]);
    assert_eq!(together.node_of("a"), together.node_of("db"));
    assert_eq!(plan([m5_pool(), pod("a", "1").near(ZONE, "absent")]).unplaced(), ["a"]);
}

#[test]
fn the_first_of_a_group_that_wants_its_own_company_may_go_anywhere() {
    let plan = plan([pool("default", "m5.large"), pods("a", 3, "1500m").near(ZONE, "a")]);
    assert!(plan.zones().len() == 3 && plan.zones().iter().all(|zone| *zone == plan.zones()[0]));
}

#[test]
fn a_term_reaches_other_namespaces_only_when_it_names_them() {
    let shares_node = |more: &str| {
        let other = [namespace("blue").labels("colour: blue"), pod("db", "100m").namespace("blue").on("n")];
        let manifests = [m5_pool(), node("n", A), pod("a", "100m").pod_term("podAntiAffinity", HOST, "db", more)];
        plan(manifests.into_iter().chain(other)).launches.is_empty()
    };
    assert!(shares_node(""));
    assert!(!shares_node("namespaces: [blue]"));
    assert!(!shares_node("namespaceSelector: {matchLabels: {colour: blue}}"));
    assert!(shares_node("namespaceSelector: {matchLabels: {colour: red}}"));
}

#[test]
fn a_preference_about_pods_is_honoured_but_strands_nobody() {
    let shy = plan([m5_pool(), pods("a", 4, "100m").prefer_pods("podAntiAffinity", ZONE, "a")]);
    assert_eq!((shy.unplaced().len(), shy.zones()), (0, vec![A, B, C]));
    let loose = pods("a", 5, "100m").select(ZONE, A).spread(
        ZONE,
        "a",
        "whenUnsatisfiable: ScheduleAnyway, nodeAffinityPolicy: Ignore",
    );
    assert_eq!(plan([m5_pool(), node("n", B), loose]).unplaced().len(), 0);
    assert_eq!(plan([m5_pool(), pod("a", "1").prefer_pods("podAffinity", HOST, "absent")]).launched(), ["m5.large"]);
}
