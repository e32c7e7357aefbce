//! Whether a pod may be evicted, and what takes its place.

use tenon_tests::manifests::*;

use super::consolidation::{thrifty, wasteful};
use super::fixture::{Summary, plan};

const UNSAFE: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'";
const DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'";

/// Its m5.xlarge nodes have drifted.
fn upgraded() -> Manifest {
    thrifty("m5.large, m5.2xlarge")
}

#[test]
fn cluster_autoscalers_annotations_hold_a_scale_down_and_no_upgrade() {
    for (node, pod, key) in [("{}", UNSAFE, "safe-to-evict"), (DISABLED, "{}", "scale-down-disabled")] {
        let with_pool = |pool| plan([pool, member("n").annotations(node), running("a", "1", "n").annotations(pod)]);
        assert!(with_pool(thrifty(M5)).holder("n").contains(key));
        assert_eq!(with_pool(upgraded()).disrupted(), ["n"]);
    }
    assert!(plan([thrifty(M5), member("n").annotations(DISABLED)]).disruptions.is_empty());
}

#[test]
fn safe_to_evict_holds_nothing_if_it_is_true_or_on_a_daemon() {
    assert_eq!(plan(wasteful(|pod| pod.annotations(&UNSAFE.replace("false", "true")))).disrupted(), ["n"]);
    assert_eq!(plan(wasteful(|pod| pod.annotations(UNSAFE).owned_by("DaemonSet"))).disrupted(), ["n"]);
}

#[test]
fn a_successor_has_the_greater_of_each_of_its_templates_requests_and_its_pods() {
    let replacement = |template: Manifest, pod: Manifest| {
        plan([upgraded(), member("n"), template.with("kind", "ReplicaSet"), pod]).replacements().join(", ")
    };
    assert_eq!(replacement(pods("a", 1, "1"), running("a", "1", "n")), "m5.large");
    assert_eq!(replacement(pods("a", 1, "3"), running("a", "1", "n")), "m5.2xlarge");
    assert_eq!(replacement(pods("a", 1, "1500m"), running("a", "1", "n").requests("memory: 10Gi")), "m5.2xlarge");
}

#[test]
fn during_a_rollout_a_pod_is_replaced_from_its_own_replica_set() {
    for (kind, version, label) in [
        ("Deployment", "apps/v1", "pod-template-hash"),
        ("Rollout", "argoproj.io/v1alpha1", "rollouts-pod-template-hash"),
    ] {
        let owner = |kind: &str, name: &str| format!("[{{kind: {kind}, name: {name}, controller: true}}]");
        let newest = pods("web", 1, "3").with("", &format!("{{kind: {kind}, apiVersion: {version}}}"));
        let old =
            pods("web-abc", 1, "1").with("kind", "ReplicaSet").with("metadata.ownerReferences", &owner(kind, "web"));
        let pod = pod("p", "500m")
            .on("n")
            .ready()
            .labels(&format!("{label}: abc"))
            .with("metadata.ownerReferences", &owner("ReplicaSet", "web-abc"));
        let cluster = [upgraded(), member("n"), newest, pod];
        assert_eq!(plan(cluster.iter().chain([&old])).replacements(), ["m5.large"]);
        let plan = plan(cluster);
        assert_eq!((plan.replacements(), plan.launched()), (vec!["m5.2xlarge"], vec![]));
    }
}

#[test]
fn a_budget_with_no_status_lets_an_unready_pod_go_while_it_is_met() {
    let goes = |least: u32| {
        let crashing = pod("bad", "1")
            .on("n")
            .labels("app: web")
            .with("status", "{phase: Running, conditions: [{type: Ready, status: 'False'}]}");
        let good = running("good", "1", "other").labels("app: web");
        let budget = pod_budget("web", &format!("minAvailable: {least}"));
        !plan([upgraded(), member("n"), node("other", A), good, crashing, budget]).disruptions.is_empty()
    };
    assert_eq!([1, 2].map(goes), [true, false]);
}
