//! The controllers of workloads, and the Eviction API.

use jiff::SignedDuration;
use tenon_model::keys;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::*;

use super::compare;
use super::stage::{Phase, Stage, View};
use crate::simulator::support::sized_node;

#[test]
fn workloads_and_evictions_go_as_under_kube_controller_manager() {
    let plane = ControlPlane::without_controllers();
    let _controllers = plane.controller_manager("deployment,replicaset,statefulset,daemonset,disruption");
    compare(
        &plane,
        &[
            ("the order of deletion", order_of_deletion),
            ("one large step down", one_large_step_down),
            ("the youngest go first", youngest_first),
            ("a rolling update", rolling_update),
            ("scaling during a rollout that is stuck", stuck_rollout),
            ("Recreate", recreate),
            ("a pod that leaves its ReplicaSet", detached_pod),
            ("an ordered StatefulSet", ordered_stateful_set),
            ("a parallel StatefulSet", parallel_stateful_set),
            ("DaemonSets on tainted nodes", daemon_sets),
            ("evictions under one budget", evictions),
            ("evictions under odd budgets", odd_evictions),
        ],
    );
}

/// Each takes so many pods, which fixes how they are spread.
fn nodes<const N: usize>(sizes: [(&str, u32); N]) -> Vec<Manifest> {
    sizes.map(|(name, pods)| sized_node(name, A, &format!("pods: {pods}"))).into()
}

fn web(replicas: u32, version: &str) -> Manifest {
    pods("web", replicas, "10m").labels(&format!("version: {version}"))
}

/// The nodes of the pods that are not terminating, as one word.
fn homes(stage: &mut dyn Stage) -> String {
    let live = stage.pods().into_iter().map(|(_, view)| view).filter(|view| view.phase != Phase::Terminating);
    let mut homes: Vec<String> = live.map(|view| view.node.unwrap_or("-".into())).collect();
    homes.sort();
    homes.concat()
}

fn order_of_deletion(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 5), ("b", 3), ("c", 1)]));
    stage.apply(web(10, "v1"));
    let (on_a, on_b) = (stage.names(|it| it.is_on("a")), stage.names(|it| it.is_on("b")));
    stage.annotate(&on_b[0], keys::DELETION_COST, "-5");
    stage.run(&on_b[1], false);
    on_a.iter().chain([&on_b[0], &on_b[2]]).for_each(|pod| stage.run(pod, true));
    assert_eq!(homes(stage), "-aaaaabbbc");
    // The unbound one, the one that has not started, the one that is not Ready, the cheapest, and then the crowded.
    for (replicas, left) in [(9, "aaaaabbbc"), (8, "aaaaabbb"), (7, "aaaaabb"), (6, "aaaaab"), (3, "aab")] {
        stage.apply(web(replicas, "v1"));
        assert_eq!(homes(stage), left);
    }
}

fn one_large_step_down(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 4), ("b", 3)]));
    stage.apply(web(7, "v1"));
    stage.play_kubelets();
    stage.pods();
    stage.apply(web(3, "v1"));
    assert_eq!(homes(stage), "bbb");
}

fn youngest_first(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 9)]));
    stage.apply(web(3, "v1"));
    for (pod, (mark, minutes)) in stage.names(|_| true).iter().zip([("old", 45), ("middle", 14), ("young", 1)]) {
        stage.label(pod, "mark", Some(mark));
        stage.run(pod, true);
        stage.pass(SignedDuration::from_mins(minutes));
    }
    stage.pods();
    stage.apply(web(1, "v1"));
    assert_eq!(stage.count(|it| it.phase == Phase::Ready && it.has("mark", "old")), 1);
}

fn live(stage: &mut dyn Stage, versions: &[&str]) -> Vec<usize> {
    let pods = stage.pods();
    let is_live = |view: &View, version| view.phase != Phase::Terminating && view.has("version", version);
    versions.iter().map(|version| pods.iter().filter(|(_, view)| is_live(view, version)).count()).collect()
}

fn rolling_update(stage: &mut dyn Stage) {
    let web = |version| web(10, version).with("spec.strategy", "rollingUpdate: {maxSurge: 25%, maxUnavailable: 15%}");
    stage.begin(&nodes([("a", 50)]));
    stage.apply(web("v1"));
    stage.play_kubelets();
    stage.pods();
    stage.apply(web("v2"));
    assert_eq!(live(stage, &["v1", "v2"]), [9, 4]);
    let first = stage.names(|it| it.phase == Phase::Pending).remove(0);
    stage.run(&first, true);
    assert_eq!(live(stage, &["v1", "v2"]), [8, 5]);
    while stage.play_kubelets() {}
    assert_eq!(live(stage, &["v1", "v2"]), [0, 10]);
}

fn stuck_rollout(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 90)]));
    stage.apply(web(8, "v1"));
    stage.play_kubelets();
    stage.pods();
    stage.apply(web(8, "v2"));
    assert_eq!(live(stage, &["v1", "v2"]), [6, 4]);
    stage.apply(web(16, "v2"));
    assert_eq!(live(stage, &["v1", "v2"]), [12, 8]);
    stage.names(|it| it.phase == Phase::Pending && it.has("version", "v1")).iter().for_each(|pod| stage.run(pod, true));
    stage.pods();
    stage.apply(web(16, "v3"));
    assert_eq!(live(stage, &["v1", "v2", "v3"]), [12, 0, 8]);
}

fn recreate(stage: &mut dyn Stage) {
    let web = |version| web(2, version).with("spec.strategy", "type: Recreate");
    stage.begin(&nodes([("a", 9)]));
    stage.apply(web("v1"));
    stage.play_kubelets();
    stage.apply(web("v2"));
    for pod in stage.names(|_| true) {
        assert_eq!(live(stage, &["v1", "v2"]), [0, 0]);
        stage.stop(&pod);
    }
    assert_eq!(live(stage, &["v1", "v2"]), [0, 2]);
}

fn detached_pod(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 9)]));
    stage.apply(web(1, "v1"));
    stage.apply(pod_budget("web", "maxUnavailable: 0"));
    stage.play_kubelets();
    let pod = stage.names(|_| true).remove(0);
    stage.annotate(&pod, keys::DETACHED_HASH, "any");
    stage.label(&pod, keys::TEMPLATE_HASH, None);
    assert_eq!(stage.count(|_| true), 2);
    assert!(!stage.evict(&pod));
    stage.play_kubelets();
    stage.pods();
    assert!(stage.evict(&pod));
    assert_eq!(live(stage, &["v1"]), [1]);
}

fn db(replicas: u32, version: &str) -> Manifest {
    stateful_set("db", replicas, "10m").labels(&format!("version: {version}"))
}

fn ordered_stateful_set(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 9)]));
    stage.apply(db(3, "v1"));
    assert_eq!(stage.names(|it| it.has("apps.kubernetes.io/pod-index", "0")), ["db-0"]);
    while stage.play_kubelets() {}
    assert!(stage.evict("db-1"));
    assert_eq!(stage.count(|_| true), 3);
    while stage.play_kubelets() {}
    stage.apply(db(3, "v2").with("spec.updateStrategy", "rollingUpdate: {partition: 1}"));
    assert_eq!(stage.names(|it| it.phase == Phase::Terminating), ["db-2"]);
    while stage.play_kubelets() {}
    assert_eq!(live(stage, &["v1", "v2"]), [1, 2]);
    stage.apply(db(1, "v2").with("spec.updateStrategy", "rollingUpdate: {partition: 1}"));
    while stage.play_kubelets() {}
}

/// No controller makes volumes here, so its pods are only looked at while they have no node.
fn parallel_stateful_set(stage: &mut dyn Stage) {
    let claim =
        "[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]";
    let db = |replicas| {
        let parallel = db(replicas, "v1").with("spec", "{podManagementPolicy: Parallel, ordinals: {start: 5}}");
        parallel.with("spec.volumeClaimTemplates", claim).select("absent", "true")
    };
    stage.begin(&nodes([("a", 9)]));
    stage.apply(db(3));
    assert_eq!(stage.names(|it| it.claims == ["data-db-7"]), ["db-7"]);
    stage.apply(db(1));
    assert_eq!(stage.names(|_| true), ["db-5"]);
}

fn daemon_sets(stage: &mut dyn Stage) {
    let tainted = |name, key: &str, effect| node(name, A).taint(&format!("node.kubernetes.io/{key}"), effect);
    stage.begin(&[
        tainted("booting", "not-ready", "NoSchedule"),
        tainted("cordoned", "unschedulable", "NoSchedule"),
        tainted("pressed", "disk-pressure", "NoSchedule"),
        tainted("unreachable", "unreachable", "NoExecute"),
    ]);
    stage.apply(daemon("plugin", "10m").spec("tolerations: [{operator: Exists}]"));
    stage.apply(daemon("agent", "10m"));
    assert_eq!([stage.count(|it| it.has("app", "plugin")), stage.count(|it| it.has("app", "agent"))], [4, 3]);
    stage.untaint("booting", keys::NOT_READY_TAINT);
    assert_eq!(stage.count(|it| it.is_on("booting")), 2);
}

/// Tries the first pod in that phase.
fn evicts(stage: &mut dyn Stage, app: &str, phase: Phase) -> bool {
    let pod = stage.names(|it| it.has("app", app) && it.phase == phase).remove(0);
    stage.evict(&pod)
}

fn evictions(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 50)]));
    stage.apply(web(5, "v1"));
    stage.apply(pod_budget("web", "maxUnavailable: 30%"));
    stage.play_kubelets();
    let phases = [Phase::Ready, Phase::Ready, Phase::Ready, Phase::Terminating, Phase::Pending];
    assert_eq!(phases.map(|phase| evicts(stage, "web", phase)), [true, true, false, true, true]);

    // One that runs and is not Ready may go only while the budget is met, unless the budget says otherwise.
    stage.names(|it| it.phase == Phase::Pending).iter().for_each(|pod| stage.run(pod, false));
    assert!(evicts(stage, "web", Phase::Running));
    let healthy = stage.names(|it| it.phase == Phase::Ready).remove(0);
    stage.run(&healthy, false);
    assert!(!evicts(stage, "web", Phase::Running));
    stage.apply(pod_budget("web", "{maxUnavailable: 30%, unhealthyPodEvictionPolicy: AlwaysAllow}"));
    assert_eq!([Phase::Running, Phase::Ready].map(|phase| evicts(stage, "web", phase)), [true, false]);
}

fn odd_evictions(stage: &mut dyn Stage) {
    stage.begin(&nodes([("a", 50)]));
    let lone = |name, app: &str| pod(name, "10m").labels(&format!("app: {app}"));
    let pods = [web(2, "v1"), lone("counted-1", "counted"), lone("counted-2", "counted"), lone("unowned", "unowned")];
    pods.into_iter().for_each(|manifest| stage.apply(manifest));
    stage.play_kubelets();
    stage.pods();
    stage.apply(pod_budget("web", "minAvailable: 0"));
    stage.apply(pod_budget("second", "{minAvailable: 0, selector: {matchLabels: {app: web}}}"));
    stage.apply(pod_budget("counted", "minAvailable: 1"));
    stage.apply(pod_budget("unowned", "maxUnavailable: 1"));
    let apps = ["web", "counted", "counted", "unowned"];
    assert_eq!(apps.map(|app| evicts(stage, app, Phase::Ready)), [false, true, false, false]);
}
