//! Nodes that must go: drifted, expired, unhealthy or under a deadline.

use tenon_model::Reason;
use tenon_tests::manifests::*;

use super::fixture::{Fixture, Summary, plan};

/// The test's nodes are m5.xlarge, which this pool no longer offers.
fn changed(rules: &str) -> Manifest {
    pool("default", "m6a.large, m6a.xlarge").with("spec.disruption", rules)
}

fn busy_by_day(pod: Manifest) -> Manifest {
    pod.annotations("tenon.dev/do-not-disrupt-during: '08:00-18:00'")
}

fn three_nodes() -> impl Iterator<Item = Manifest> {
    ["x", "y", "z"].into_iter().flat_map(|name| [member(name), running(name, "3", name)])
}

#[test]
fn a_budget_applies_to_its_reasons_in_its_time_zone() {
    let count = |budget: &str, now: &str| {
        let pool = changed(&format!("budgets: [{{nodes: '100%'}}, {budget}]"));
        Fixture::new(three_nodes().chain([pool])).at(now).plan().disrupted().len()
    };
    let noon = "2026-01-14T12:00:00Z";
    assert_eq!(count("{nodes: '34%'}", noon), 2);
    assert_eq!(count("{nodes: '0', reasons: [Empty]}", noon), 3);
    assert_eq!(count("{nodes: '0', reasons: [Drifted]}", noon), 0);
    let freeze = "{nodes: '0', schedule: '0 9 * * mon-fri', duration: 8h, timeZone: America/New_York}";
    assert_eq!([noon, "2026-01-14T21:59:00Z", "2026-01-17T15:00:00Z"].map(|now| count(freeze, now)), [3, 0, 3]);
}

#[test]
fn a_freeze_on_upgrades_keeps_no_empty_node() {
    let frozen = |after: &str| {
        let rules = format!("{{consolidateAfter: {after}, budgets: [{{nodes: '0', reasons: [Drifted]}}]}}");
        plan([changed(&rules), member("empty"), member("used"), running("a", "1", "used")])
    };
    assert_eq!((frozen("30s").disrupted(), frozen("30s").disruptions[0].reason), (vec!["empty"], Reason::Empty));
    assert!(frozen("Never").disruptions.is_empty() && frozen("720h").disruptions.is_empty());
}

#[test]
fn a_node_that_is_already_going_uses_up_the_budget() {
    let plan = plan(three_nodes().chain([changed("budgets: [{nodes: '2'}]"), member("going").terminating()]));
    assert_eq!((plan.disrupted().len(), plan.held.len()), (1, 2));
}

#[test]
fn expiry_obeys_budgets_and_windows_until_max_hold() {
    // The node is nine and a half days old.
    let expired = |rules: &str, pod: Manifest| {
        plan([m5_pool().spec("expireAfter: 216h").with("spec.disruption", rules), member("n"), pod])
    };
    let pod = || running("a", "1", "n");
    assert_eq!(expired("{}", pod()).disruptions[0].reason, Reason::Expired);
    assert!(expired("budgets: [{nodes: '0'}]", pod()).holder("n").contains("budget"));
    assert_eq!(expired("maxHold: 24h", busy_by_day(pod())).held[0].until, "2026-01-14T18:00:00Z".parse().ok());
    assert_eq!(expired("maxHold: 14h", busy_by_day(pod())).held[0].until, "2026-01-14T14:00:00Z".parse().ok());
    assert_eq!(expired("maxHold: 11h", busy_by_day(pod())).disrupted(), ["n"]);
}

#[test]
fn a_staged_drain_moves_the_free_pods_within_max_staged() {
    let nodes = ["x", "y"].into_iter().flat_map(|name| {
        [
            member(name),
            running(&format!("free-{name}"), "1", name),
            busy_by_day(running(&format!("held-{name}"), "1", name)),
        ]
    });
    let pool = changed("{budgets: [{nodes: '100%'}], maxStaged: '1'}");
    let plan = Fixture::new(nodes.chain([pool])).at("2026-01-14T16:00:00Z").plan();
    let [staged] = &plan.disruptions[..] else { panic!("{:?}", plan.disruptions) };
    assert!(staged.staged && staged.moves.len() == 1 && staged.moves[0].pod.name().contains("free"));
    assert!(plan.held[0].by.to_string().contains("maxStaged"), "{:?}", plan.held);
}

#[test]
fn a_node_whose_pod_has_nowhere_to_go_stays_and_blocks_no_other() {
    let pinned = [member("n"), running("a", "1", "n").select(TYPE, "m5.xlarge"), changed("budgets: [{nodes: '100%'}]")];
    let plan = plan(three_nodes().chain(pinned));
    assert_eq!(plan.disrupted(), ["x", "y", "z"]);
    assert!(plan.holder("n").contains("nowhere to go"));
}

#[test]
fn a_node_whose_pod_has_nowhere_to_go_takes_no_place_in_the_budget() {
    let pinned = ["a", "b"].map(|name| [member(name), running(name, "1", name).select(TYPE, "m5.xlarge")]);
    let plan = plan(three_nodes().chain(pinned.into_iter().flatten()).chain([changed("budgets: [{nodes: '1'}]")]));
    assert_eq!(plan.disrupted(), ["x"]);
    assert!(plan.holder("a").contains("nowhere to go") && plan.holder("y").contains("budgets[0]"));
}

#[test]
fn only_a_grace_period_lets_drift_past_an_annotation() {
    let with = |pool: Manifest| {
        plan([pool, member("n"), running("a", "1", "n").annotations("karpenter.sh/do-not-disrupt: 'true'")])
    };
    assert!(with(changed("maxHold: 1s")).holder("n").contains("do-not-disrupt"));
    assert_eq!(with(changed("{}").spec("terminationGracePeriod: 1h")).disrupted(), ["n"]);
}

#[test]
fn repair_waits_for_the_condition_to_last_and_stops_when_many_nodes_ail() {
    let ailing = |name: &str, since: &str| {
        let condition = format!("[{{type: Ready, status: Unknown, lastTransitionTime: '2026-01-14T{since}:00Z'}}]");
        node(name, A).member_of("default").with("status.conditions", &condition)
    };
    let well = || (0..9).map(|index| member(&format!("well-{index}"))).chain([m5_pool()]);
    assert!(plan(well().chain([ailing("n", "11:45")])).disruptions.is_empty());
    let repaired = plan(well().chain([ailing("n", "11:00"), busy_by_day(running("a", "1", "n"))]));
    assert_eq!((repaired.disrupted(), repaired.disruptions[0].reason), (vec!["n"], Reason::Unhealthy));
    let outage = plan(well().chain(["n", "o", "p", "q"].map(|name| ailing(name, "11:00"))));
    assert_eq!((outage.disruptions.len(), outage.held.len()), (0, 4));
}

#[test]
fn a_deadline_keeps_its_own_pace_and_overrides_hours_once_it_has_passed() {
    let with = |at: &str| {
        let spec = format!("spec: {{nodeSelector: {{}}, deadline: '2026-01-14T{at}:00Z', pace: '2'}}");
        let nodes = ["x", "y", "z"].into_iter().flat_map(|name| [member(name), busy_by_day(running(name, "3", name))]);
        let frozen = m5_pool().with("spec.disruption", "budgets: [{nodes: '0'}]");
        plan(nodes.chain([frozen, object("tenon.dev/v1", "NodeDeadline", "fix", &spec)]))
    };
    assert_eq!(
        with("13:00").held.iter().map(|it| it.until).collect::<Vec<_>>(),
        ["2026-01-14T13:00:00Z".parse().ok(); 3]
    );
    assert_eq!(with("11:00").disrupted().len(), 2);
}

#[test]
fn a_pause_holds_until_it_ends() {
    let paused = |until: &str| {
        let pause =
            object("tenon.dev/v1", "DisruptionPause", "sale", &format!("spec: {{until: '2026-01-14T{until}:00Z'}}"));
        plan([changed("{}"), member("n"), pause])
    };
    assert!(paused("13:00").holder("n").contains("DisruptionPause sale"));
    assert_eq!(paused("11:00").disrupted(), ["n"]);
}

#[test]
fn a_replacement_leaves_room_in_the_limits_for_the_alternatives_of_other_launches() {
    let limited = pool("default", "m6a.large, m6a.xlarge").limits("cpu: 8");
    let plan = plan([limited, member("n"), running("a", "1", "n").select(ZONE, A), pod("b", "1").select(ZONE, B)]);
    assert_eq!(plan.launch_of("b").alternatives.len() + plan.disruptions.len(), 1);
}

#[test]
fn an_ephemeral_volume_does_not_pin_its_pod() {
    let template = "volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: local}}}}]";
    let class = object("storage.k8s.io/v1", "StorageClass", "local", "{provisioner: lvm}")
        .with("volumeBindingMode", "WaitForFirstConsumer");
    let elsewhere = changed("{}").require(ZONE, "In", B);
    let cluster = [elsewhere, class, member("n"), running("a", "1", "n").spec(template)];
    assert_eq!(plan(cluster.into_iter().chain(volume("a-scratch", A))).disrupted(), ["n"]);
}

#[test]
fn a_fixed_pool_gives_up_a_node_whose_annotation_is_false() {
    let annotated = member("a").annotations("karpenter.sh/do-not-disrupt: 'false'");
    let plan = plan([m5_pool().with("spec.replicas", "1"), annotated, member("b"), running("web", "1", "b")]);
    assert_eq!(plan.disrupted(), ["a"]);
}

#[test]
fn a_node_that_never_initialised_is_replaced_through_a_drain() {
    let stuck = node("n", A).in_flight_for("default").with("metadata.creationTimestamp", "'2026-01-14T11:40:00Z'");
    let cluster =
        [m5_pool().spec("startupTaints: [{key: agent, effect: NoSchedule}]"), stuck.taint("agent", "NoSchedule")];
    let with = |pod: Manifest| Fixture::new(cluster.iter().cloned().chain([pod]));
    assert_eq!(with(running("a", "1", "n")).plan().replacements(), ["m5.large"]);
    assert!(with(busy_by_day(running("a", "1", "n"))).plan().disruptions.is_empty());
    assert!(with(running("a", "1", "n")).at("2026-01-14T11:50:00Z").plan().disruptions.is_empty());
}
