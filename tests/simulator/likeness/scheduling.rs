//! When the scheduler tries a pod again, what that does to its nomination, and whom it preempts.

use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::*;

use super::compare;
use super::stage::{Phase, Stage};
use crate::simulator::support::sized_node;

#[test]
fn nominations_and_preemption_go_as_under_kube_scheduler() {
    compare(
        &ControlPlane::without_controllers(),
        &[
            ("a failed attempt clears a nomination", failed_attempt),
            ("a pod that only taints keep out", only_taints),
            ("a nominated node is taken without scoring", nominated_node_first),
            ("preemption", preemption),
        ],
    );
}

fn priority_class(name: &str, rest: &str) -> Manifest {
    object("scheduling.k8s.io/v1", "PriorityClass", name, rest)
}

fn nominees(stage: &mut dyn Stage) -> Vec<String> {
    stage.names(|it| it.nominated.is_some())
}

fn failed_attempt(stage: &mut dyn Stage) {
    let closed = |node: Manifest| node.taint("closed", "NoSchedule");
    stage.begin(&[
        closed(node("a", A)).taint("starting", "NoSchedule"),
        sized_node("tiny", A, "cpu: 100m"),
        priority_class("meek", "{value: 0, preemptionPolicy: Never}"),
        pod("to-closed", "1"),
        pod("to-absent", "1"),
        pod("meek", "1").spec("priorityClassName: meek"),
    ]);
    let nominate = |stage: &mut dyn Stage| {
        stage.pods();
        [("to-closed", "a"), ("to-absent", "absent"), ("meek", "a")]
            .into_iter()
            .for_each(|it| stage.nominate(it.0, it.1));
        assert_eq!(nominees(stage).len(), 3);
    };
    nominate(stage);
    // This node could not help, so no pod is tried. The next is large enough, though it is closed too.
    stage.apply(closed(sized_node("tiny-too", A, "cpu: 100m")));
    assert_eq!(nominees(stage).len(), 3);
    stage.apply(closed(node("b", A)));
    assert_eq!(nominees(stage), ["meek"]);
    // Once a node has been too small, any change of a taint brings on an attempt.
    nominate(stage);
    stage.untaint("a", "starting");
    assert_eq!(nominees(stage), ["meek"]);
}

fn only_taints(stage: &mut dyn Stage) {
    let starting = |name| node(name, A).taint("closed", "NoSchedule").taint("starting", "NoSchedule");
    stage.begin(&[starting("a"), starting("b"), pod("web", "1")]);
    stage.pods();
    stage.nominate("web", "a");
    stage.pods();
    stage.untaint("b", "starting");
    assert_eq!(nominees(stage), ["web"]);
    stage.untaint("b", "closed");
    assert_eq!(stage.names(|it| it.is_on("b")), ["web"]);
}

fn nominated_node_first(stage: &mut dyn Stage) {
    let waiting = |name| pod(name, "1").near(ZONE, "leader");
    stage.begin(&[
        sized_node("small", A, "cpu: 1500m"),
        sized_node("large", A, "cpu: 64"),
        waiting("led"),
        waiting("free"),
    ]);
    stage.pods();
    stage.nominate("led", "small");
    stage.pods();
    stage.apply(pod("leader", "10m").on("large"));
    assert_eq!(stage.names(|it| it.is_on("small")), ["led"]);
}

fn preemption(stage: &mut dyn Stage) {
    let classes = [("low", 1), ("middle", 5), ("high", 9)];
    let classes = classes.map(|(name, value)| priority_class(name, &format!("value: {value}")));
    let ranked = |name, cpu, class: &str| {
        pod(name, cpu).with("status.phase", "Pending").spec(&format!("priorityClassName: {class}"))
    };
    let others = [
        node("a", A),
        node("b", A),
        ranked("a-low", "1", "low").on("a"),
        ranked("a-middle", "2500m", "middle").on("a"),
        ranked("b-small", "400m", "low").on("b"),
        ranked("b-large", "2", "low").on("b"),
        ranked("b-middle", "1400m", "middle").on("b"),
        ranked("urgent", "2", "high"),
    ];
    stage.begin(&[&classes[..], &others].concat());
    assert_eq!(stage.names(|it| it.phase == Phase::Terminating), ["b-large"]);
    assert_eq!(nominees(stage), ["urgent"]);

    // While its victim ends, it keeps its nomination through a failed attempt, and nobody takes the room.
    stage.apply(node("closed", A).taint("closed", "NoSchedule"));
    stage.apply(pod("late", "1500m"));
    assert_eq!(nominees(stage), ["urgent"]);
    stage.stop("b-large");
    assert_eq!(stage.names(|it| it.node.is_none()), ["late"]);
}
