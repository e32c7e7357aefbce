//! Running pods on nodes that their policies refuse.

use tenon_tests::manifests::*;

use super::support::assert_has;
use super::support::offline::{self, NOW, each, moved, replica, rules};

fn pool_of_two() -> Manifest {
    pool("default", "m5.xlarge, m6i.large").with("spec.disruption", "consolidateAfter: Never")
}

fn recent() -> Manifest {
    rules("keep: instance.generation >= 6")
}

fn cluster(more: &[Manifest]) -> Vec<Manifest> {
    [&[pool_of_two(), recent(), member("old"), replica("a", "old"), running("neighbour", "1", "old")], more].concat()
}

#[test]
fn only_the_refused_pod_moves_and_the_node_stays() {
    let plan = offline::plan(&[], &cluster(&[]));
    assert_eq!(moved(&plan), ["shop/a"]);
    let disruption = &plan["disruptions"][0];
    assert_eq!(
        (&disruption["keepsNodes"], each(&disruption["replacements"], "instanceType")),
        (&true.into(), vec!["m6i.large"])
    );
    let explained = offline::run(&["explain", "pod/shop/a", "--now", NOW], &cluster(&[])).success();
    assert_has(
        &explained,
        "TeamPolicy shop/rules refuses its node old: keeps only instance.generation >= 6. It is being moved.",
    );
}

#[test]
fn it_stays_for_its_hours_its_budgets_its_limit_and_its_work_and_says_so() {
    let limit = team_policy("shop", "{module: 'builtin:team-limits', config: {maxEvictionsPerHour: 0}}")
        .with("metadata.name", "limits");
    let holds = [
        (
            replica("a", "old").annotations("tenon.dev/do-not-disrupt-during: '09:00-17:00'"),
            "held by PlatformPolicy builtin:maintenance-window",
        ),
        (pod_budget("a", "maxUnavailable: 0").namespace("shop"), "held by PodDisruptionBudget shop/a"),
        (pool_of_two().with("spec.disruption.budgets", "[{nodes: '0'}]"), "held by budgets[0] of pool default"),
        (limit, "it allows 0 evictions an hour"),
        (replica("a", "old").owned_by("Job"), "no controller would replace it"),
        (rules("keep: instance.generation >= 9"), "it has nowhere to go"),
        (recent().with("spec.mode", "Audit"), "only audited"),
    ];
    for (manifest, why) in holds {
        let plan = offline::plan(&[], &cluster(&[manifest]));
        assert_eq!(moved(&plan), [""; 0], "{why}");
        assert_has(each(&plan["refusedPods"], "staysBecause")[0], why);
    }
    let audited = offline::plan(&[], &cluster(&[recent().with("spec.mode", "Audit")]));
    assert_has(each(&audited["audits"], "finding")[0], "would refuse the nodes of 1 running pods");
}

#[test]
fn the_affinity_of_an_earlier_policy_does_not_bind_the_successor() {
    let held = replica("a", "old").node_term("karpenter.k8s.aws/instance-family", "NotIn", "m6i");
    assert_eq!(moved(&offline::plan(&[], &cluster(std::slice::from_ref(&held)))), [""; 0]);
    let by_the_webhook = held.annotations("tenon.dev/policy-affinity: karpenter.k8s.aws/instance-family");
    assert_eq!(moved(&offline::plan(&[], &cluster(&[by_the_webhook]))), ["shop/a"]);
}

/// The policy refuses one type in one zone, which no affinity of the webhook's can say, and two such nodes have room.
#[test]
fn a_pod_that_kube_scheduler_puts_back_is_not_moved_again() {
    let policy = rules(&format!("keep: \"!(instance.family == 'm5' && offering.zone == '{A}')\""));
    let anchors = pods("anchor", 2, "2").apart(HOST, "anchor").select(TYPE, "m5.xlarge").select(ZONE, A);
    let web = pods("web", 1, "100m").namespace("shop").prefer_node(100, TYPE, "m5.xlarge").select(ZONE, A);
    let events = format!("{{duration: 72h, events: [{{after: 1h, apply: {policy}}}]}}");
    let run = offline::simulate(&[], &[pool_of_two(), anchors, web, scenario(&events)]);
    assert_eq!(run["evictions"], 1, "{run:#}");
}

#[test]
fn after_a_swap_the_pods_follow_and_then_rest() {
    let swap =
        |after, zone| format!("{{after: {after}, apply: {}}}", rules(&format!("keep: offering.zone == '{zone}'")));
    let events = format!("{{duration: 24h, events: [{}, {}]}}", swap("1h", B), swap("90m", C));
    let others = pods("other", 2, "500m").select(ZONE, A);
    let start = rules(&format!("keep: offering.zone == '{A}'"));
    let run = offline::simulate(
        &[],
        &[m5_pool(), start, others, pods("web", 3, "500m").namespace("shop"), scenario(&events)],
    );
    assert_eq!(run["teams"]["shop"]["evictions"], 6, "{run:#}");
}
