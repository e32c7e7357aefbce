//! Moves that only save money.

use tenon_model::Reason;
use tenon_tests::manifests::*;

use super::fixture::{Summary, plan};

pub fn thrifty(types: &str) -> Manifest {
    pool("default", types).with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '100%'}]}")
}

/// An m5.xlarge whose one pod would fit an m5.large.
pub fn wasteful(pod: impl FnOnce(Manifest) -> Manifest) -> Vec<Manifest> {
    vec![thrifty(M5), member("n"), pod(running("a", "1", "n"))]
}

pub fn plan_with(rules: &str, mut manifests: Vec<Manifest>) -> tenon_model::Plan {
    manifests[0] = manifests[0].clone().with("spec.disruption", rules);
    plan(manifests)
}

#[test]
fn a_node_with_only_daemons_is_empty() {
    let plan = plan([thrifty(M5), member("n"), running("agent", "100m", "n").owned_by("DaemonSet")]);
    assert_eq!(
        (plan.disrupted(), plan.disruptions[0].reason, plan.cost_per_hour.after),
        (vec!["n"], Reason::Empty, 0.0)
    );
}

#[test]
fn the_policy_and_the_quiet_period_decide_whether_a_node_is_looked_at() {
    assert_eq!(plan(wasteful(|it| it)).replacements(), ["m5.large"]);
    assert_eq!(plan_with("consolidationPolicy: Balanced", wasteful(|it| it)).replacements(), ["m5.large"]);
    assert!(plan_with("consolidationPolicy: WhenEmpty", wasteful(|it| it)).disruptions.is_empty());
    assert!(plan_with("consolidateAfter: Never", wasteful(|it| it)).disruptions.is_empty());

    let recent = || wasteful(|it| it.with("status.startTime", "'2026-01-14T11:50:00Z'"));
    assert_eq!(plan_with("consolidateAfter: 5m", recent()).disrupted(), ["n"]);
    let waiting = plan_with("consolidateAfter: 15m", recent());
    assert_eq!((waiting.disruptions.len(), waiting.review_at), (0, "2026-01-14T12:05:00Z".parse().ok()));
}

#[test]
fn several_nodes_merge_into_another_pool() {
    let nodes = ["x", "y", "z"].into_iter().flat_map(|name| [member(name), running(name, "2500m", name)]);
    let plan = plan([thrifty("m5.xlarge"), pool("large", "m5.2xlarge")].into_iter().chain(nodes));
    assert_eq!((plan.disrupted(), plan.replacements()), (vec!["x", "y", "z"], vec!["m5.2xlarge"]));
}

#[test]
fn spot_is_replaced_by_cheaper_spot() {
    let pool = open_pool("default").require(CAPACITY, "In", "spot").with("spec.disruption", "consolidateAfter: 0s");
    let plan = plan([pool, member("n").labels(&format!("{CAPACITY}: spot")), running("a", "1", "n")]);
    assert_eq!(&*plan.disruptions[0].replacements[0].capacity_type, "spot");
}

#[test]
fn a_small_saving_is_left_unless_damping_is_off() {
    // An m6a.xlarge costs 10% less than an m5.xlarge, and an m7i-flex.xlarge a quarter of a percent.
    let with = |other: &str| {
        vec![thrifty(&format!("m5.xlarge, {other}")), member("n"), running("a", "3", "n").requests("memory: 9Gi")]
    };
    assert_eq!(plan(with("m6a.xlarge")).replacements(), ["m6a.xlarge"]);
    assert!(plan(with("m7i-flex.xlarge")).disruptions.is_empty());
    assert!(plan_with("evictionCost: 0", with("m7i-flex.xlarge")).disruptions.is_empty());
    let undamped = plan_with("{minSavings: '0%', evictionCost: 0}", with("m7i-flex.xlarge"));
    assert_eq!(undamped.replacements(), ["m7i-flex.xlarge"]);
}

#[test]
fn a_tight_budget_goes_to_the_node_with_the_fewest_evictions() {
    let crowd = (0..5).map(|index| running(&format!("b{index}"), "300m", "crowded"));
    let pool = m5_pool().with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '1'}]}");
    let plan =
        plan([pool, member("crowded"), member("quiet"), running("a", "1500m", "quiet")].into_iter().chain(crowd));
    assert_eq!(plan.disrupted(), ["quiet"]);
}

#[test]
fn a_pod_is_never_moved_to_a_type_that_its_team_refuses() {
    let allow = |types: &str| {
        team_policy("default", &format!("{{module: 'builtin:instance-filter', config: {{allow: [{types}]}}}}"))
    };
    assert!(plan([wasteful(|it| it), vec![allow("m5.xlarge")]].concat()).disruptions.is_empty());
    let spare = node("spare", A).labels(&format!("{TYPE}: c5.xlarge"));
    assert_eq!(plan([wasteful(|it| it), vec![spare.clone()]].concat()).disrupted(), ["n"]);
    assert!(plan([wasteful(|it| it), vec![spare, allow("m5.xlarge")]].concat()).disruptions.is_empty());
}

#[test]
fn a_team_can_veto_a_move() {
    let guard = team_policy("default", "{module: 'builtin:consolidation-guard', config: {minSavingsPerHour: 1}}");
    assert!(plan([wasteful(|it| it), vec![guard]].concat()).holder("n").contains("TeamPolicy default/rules"));
}

#[test]
fn do_not_disrupt_holds_for_ever_or_for_its_duration() {
    let annotated = |value: &str| {
        plan(wasteful(|it| {
            it.annotations(&format!("karpenter.sh/do-not-disrupt: '{value}'"))
                .with("status.startTime", "'2026-01-14T11:00:00Z'")
        }))
    };
    assert!(annotated("true").holder("n").contains("do-not-disrupt"));
    assert_eq!(annotated("2h").held[0].until, "2026-01-14T13:00:00Z".parse().ok());
    assert_eq!(annotated("30m").disrupted(), ["n"]);
    let node = member("n").annotations("karpenter.sh/do-not-disrupt: 'true'");
    assert!(plan([thrifty(M5), node]).holder("n").contains("on the node"));
}

#[test]
fn a_pod_budget_holds_a_node_only_if_it_allows_no_eviction() {
    let with = |allowance: &str| {
        let nodes =
            ["x", "y", "z"].into_iter().flat_map(|name| [member(name), running(name, "1", name).labels("app: web")]);
        plan([thrifty(M5), pod_budget("web", allowance)].into_iter().chain(nodes))
    };
    assert_eq!(with("maxUnavailable: 1").disrupted().len(), 2);
    let closed = with("maxUnavailable: 0");
    assert!(closed.disruptions.is_empty() && closed.holder("x").contains("PodDisruptionBudget"));
}

#[test]
fn one_plan_merges_half_empty_nodes_of_lone_replicas_that_have_long_been_quiet() {
    let node = |index: usize| {
        let name = format!("n{index}");
        let pods: Vec<_> = (0..19).map(|pod| running(&format!("{name}-{pod}"), "100m", &name)).collect();
        [member(&name)].into_iter().chain(pods)
    };
    let cost = plan([thrifty(M5)].into_iter().chain((0..60).flat_map(node))).cost_per_hour;
    assert!(cost.after <= cost.before * 0.55, "{cost:?}");
}

#[test]
fn nothing_moves_during_a_rollout() {
    let revision = |name: &str, hash: &str, node: &str| {
        let owner = format!("[{{kind: ReplicaSet, name: web-{hash}, controller: true}}]");
        pod(name, "1")
            .on(node)
            .labels(&format!("pod-template-hash: {hash}"))
            .with("metadata.ownerReferences", &owner)
            .ready()
    };
    let with = |hash: &str| {
        plan([thrifty(M5), member("n"), revision("a", "old", "n"), node("m", A), revision("b", hash, "m")])
    };
    assert_eq!(with("old").disrupted(), ["n"]);
    assert!(with("new").holder("n").contains("rollout"));
}
