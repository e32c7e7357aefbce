//! An owner's replicas are spread over the new nodes, where that is free.

use tenon_model::Plan;
use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

/// How many of the app's pods each launch has, in ascending order.
fn replicas(plan: &Plan, app: &str) -> Vec<usize> {
    let count = |launch: &tenon_model::Launch| launch.pods.iter().filter(|pod| pod.name().starts_with(app)).count();
    let mut counts: Vec<usize> = plan.launches.iter().map(count).collect();
    counts.sort_unstable();
    counts
}

#[test]
fn replicas_change_places_with_pods_of_their_size() {
    let plan = plan([pool("default", "m5.xlarge"), pods("web", 4, "900m"), stateful_set("db", 4, "900m")]);
    assert_eq!((replicas(&plan, "web"), replicas(&plan, "db")), (vec![2, 2], vec![2, 2]));
}

#[test]
fn small_replicas_change_places_with_a_large_pod() {
    let plan = plan([pool("default", "m5.xlarge"), pods("web", 8, "950m"), pods("big", 4, "1900m")]);
    assert_eq!((replicas(&plan, "web"), replicas(&plan, "big")), (vec![2; 4], vec![1; 4]));
}

#[test]
fn replicas_move_into_spare_room_but_make_no_node_larger() {
    assert_eq!(replicas(&plan([pool("default", "m5.xlarge"), pods("web", 6, "700m")]), "web"), [3, 3]);
    let tight = plan([pool("default", "m5.large, m5.xlarge"), pods("web", 7, "700m")]);
    assert_eq!((tight.launched(), replicas(&tight, "web")), (vec!["m5.large", "m5.xlarge"], vec![2, 5]));
}

#[test]
fn spreading_breaks_no_rule_about_sharing_a_node() {
    let plan = plan([pool("default", "m5.xlarge"), pods("web", 4, "900m").apart(HOST, "db"), pods("db", 4, "900m")]);
    assert_eq!(replicas(&plan, "web"), [0, 4]);
}

#[test]
fn a_fleet_is_bought_as_nodes_that_can_be_emptied_one_by_one_if_that_costs_nearly_the_same() {
    // An m5a.24xlarge holds 191 of these pods and an m5a.8xlarge 63, for a third of the price.
    let launched = |count: u32, consolidate_after: &str| {
        let types = pool("default", "m5a.8xlarge, m5a.24xlarge");
        let pool = types.with("spec.disruption.consolidateAfter", consolidate_after);
        let plan = plan([pool, pods("web", count, "500m")]);
        ["m5a.8xlarge", "m5a.24xlarge"].map(|name| plan.launched().iter().filter(|it| **it == name).count())
    };
    assert_eq!(launched(3820, "Never"), [0, 20]);
    assert_eq!(launched(3820, "0s"), [61, 0]);
    // A fourth node would cost a third more.
    assert_eq!(launched(191, "0s"), [0, 1]);
}
