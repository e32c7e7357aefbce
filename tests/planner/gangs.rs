//! A gang gets all its places or none.

use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

/// Each member needs an m5.large of its own, and so two CPUs of a limit.
fn gang(name: &str, replicas: u32, members: u32) -> [Manifest; 2] {
    [pods(name, replicas, "1500m").in_group(name), pod_group(name, members)]
}

fn limited(nodes: u32) -> Manifest {
    pool("default", "m5.large").limits(&format!("cpu: {}", 2 * nodes))
}

#[test]
fn a_gang_past_a_limit_gets_nothing_and_leaves_the_room_to_others() {
    let under = |nodes| plan(gang("train", 16, 16).into_iter().chain([limited(nodes), pod("web", "1500m")]));
    let refused = under(12);
    assert_eq!((refused.launches.len(), refused.unschedulable.len()), (1, 16));
    let reason = refused.reason_of("train-0");
    assert!(reason.contains("PodGroup default/train needs 16 pods at once") && reason.contains("limit"), "{reason}");
    assert_eq!(under(17).launches.len(), 17);
}

#[test]
fn pods_past_the_least_count_are_optional_and_too_few_get_nothing() {
    assert_eq!(plan(gang("train", 6, 4).into_iter().chain([limited(5)])).launches.len(), 5);
    let early = plan(gang("train", 3, 4).into_iter().chain([limited(5)]));
    assert!(early.launches.is_empty() && early.reason_of("train-0").contains("only 3 exist"));
}

#[test]
fn of_two_gangs_that_do_not_both_fit_the_higher_priority_starts_whole() {
    let [urgent, group] = gang("urgent", 4, 4);
    let plan = plan(gang("a", 4, 4).into_iter().chain([urgent.priority(9), group, limited(6)]));
    assert_eq!((plan.launches.len(), plan.unplaced()), (4, vec!["a-0", "a-1", "a-2", "a-3"]));
}

#[test]
fn a_teams_cap_holds_back_the_whole_gang() {
    let under = |dollars: f64| {
        let cap = format!("{{module: 'builtin:team-limits', config: {{maxDollarsPerHour: {dollars}}}}}");
        plan(gang("train", 4, 4).into_iter().chain([limited(9), team_policy("default", &cap)]))
    };
    let refused = under(0.3);
    let reason = refused.reason_of("train-0");
    assert!(
        refused.launches.is_empty() && reason.contains("4 pods at once") && reason.contains("is $0.00"),
        "{reason}"
    );
    assert_eq!(under(0.5).launches.len(), 4);
}

#[test]
fn kubernetes_own_forms_are_gangs_too() {
    let groups = "spec: {podGroups: [{name: workers, policy: {gang: {minCount: 4}}}]}";
    let workload = object("scheduling.k8s.io/v1alpha1", "Workload", "job", groups);
    let group =
        object("scheduling.k8s.io/v1alpha2", "PodGroup", "job", "spec: {schedulingPolicy: {gang: {minCount: 4}}}");
    for (object, reference) in
        [(workload, "workloadRef: {name: job, podGroup: workers}"), (group, "schedulingGroup: {podGroupName: job}")]
    {
        let under = |nodes| plan([limited(nodes), object.clone(), pods("train", 4, "1500m").spec(reference)]);
        assert_eq!([under(3).launches.len(), under(4).launches.len()], [0, 4], "{reference}");
    }
}

#[test]
fn a_gang_that_asks_for_one_zone_gets_one_that_has_room_for_all() {
    let in_zone = |name: &str, zone: &str, nodes: u32| {
        pool(name, "m5.large").require(ZONE, "In", zone).limits(&format!("cpu: {}", 2 * nodes))
    };
    let [pods, group] = gang("train", 4, 4);
    let group = group.annotations(&format!("tenon.dev/topology: {ZONE}"));
    let with = |most: u32| plan([in_zone("a", A, 3), in_zone("b", B, most), pods.clone(), group.clone()]);
    assert_eq!(with(4).zones(), [B; 4]);
    assert!(with(3).launches.is_empty());
}

#[test]
fn consolidation_leaves_a_gangs_members_where_they_are() {
    let pool = m5_pool().with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '100%'}]}");
    let members = [("a", "one"), ("b", "two")].map(|(name, node)| running(name, "100m", node).in_group("train"));
    let cluster = Vec::from_iter([pool, member("one"), member("two")].into_iter().chain(members));
    assert!(!plan(&cluster).disrupted().is_empty());
    let tied = plan(cluster.into_iter().chain([pod_group("train", 2)]));
    assert!(tied.disrupted().is_empty() && tied.holder("one").contains("PodGroup default/train"));
}

#[test]
fn a_check_of_capacity_does_not_take_the_nodes_that_start_for_another_request() {
    let requests = [provisioning_request("check", CHECK, 2), provisioning_request("job", ATOMIC, 2)];
    let starting = node("new", A).in_flight_for("default");
    let plan = plan(requests.into_iter().chain([m5_pool(), job_template(), starting]));
    assert_eq!((plan.launches.len(), plan.placements.len()), (0, 2));
}
