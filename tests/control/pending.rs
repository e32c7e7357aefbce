//! Pods that wait for something other than a launch.

use std::sync::Arc;

use tenon_model::{Change, Selector};
use tenon_tests::manifests::*;

use super::story::{Story, minute, xlarge_pool};

/// Hides every node selector from the controller, so that kube-scheduler has a rule that Tenon lacks.
fn without_selectors(mut change: Change, _: jiff::Timestamp) -> Vec<Change> {
    if let Change::Pod(_, Some(it)) = &mut change {
        Arc::make_mut(&mut Arc::make_mut(&mut it.pod.shape).constraints).node_selector = Selector::default();
    }
    vec![change]
}

#[test]
fn a_pod_that_kube_scheduler_refuses_spare_room_gets_a_node() {
    let others = (0..5).map(|index| node(&format!("other-{index}"), A));
    let picky = pods("picky", 1, "1").select("tenon.dev/nodepool", "default");
    let record = Story::new([xlarge_pool(), picky].into_iter().chain(others)).relay(without_selectors).play();
    assert_eq!((record.summary.launches, record.summary.total.pending_at_end), (1, 0));
    assert!((minute(3)..minute(7)).contains(&record.times("Launch")[0]));
    record.assert_said("NotScheduled", &["room on node other-", "kube-scheduler"]);
}

#[test]
fn nodes_are_not_bought_again_and_again_for_a_pod_that_kube_scheduler_refuses_them() {
    let pool = xlarge_pool().with("spec.disruption", "consolidateAfter: 0s");
    let story = Story::new([pool, pods("hopeless", 1, "1").select("no", "node")]).with("duration: 8h");
    let record = story.relay(without_selectors).play();
    assert!((2..=6).contains(&record.summary.launches), "{}", record.summary.launches);
    assert!(record.summary.total.cost < 0.192, "{} is more than one node's hour", record.summary.total.cost);
    record.assert_said("NoNode", &["kube-scheduler", "tries again at"]);
}

#[test]
fn a_node_is_not_empty_while_a_preempting_pod_waits_for_it() {
    // The victim never ends, and the preemptor is nominated for its node.
    let (mut victim, mut is_told) = (None, false);
    let preempt = |change: Change, now| match change {
        Change::Pod(id, Some(it)) if now < minute(20) => {
            victim = Some(it.clone());
            vec![Change::Pod(id, Some(it))]
        }
        Change::Pod(..) if !std::mem::replace(&mut is_told, true) => {
            let mut victim = victim.take().unwrap();
            let mut urgent = victim.clone();
            (urgent.pod.id, urgent.uid, urgent.unschedulable) = ("default/urgent".into(), "urgent".into(), true);
            (urgent.nominated, urgent.pod.ready) = (urgent.pod.node.take(), false);
            Arc::make_mut(&mut urgent.pod.shape).priority = 1000;
            (victim.pod.terminating, victim.deleted_at) = (true, Some(minute(600)));
            [victim, urgent].map(|it| Change::Pod(it.pod.id.clone(), Some(it))).into()
        }
        Change::Pod(..) => Vec::new(),
        change => vec![change],
    };
    let pool = xlarge_pool().with("spec.disruption", "consolidateAfter: 0s");
    let story = Story::new([pool, pods("web", 1, "3")]).event("after: 20m, scale: default/web, replicas: 0");
    let record = story.relay(preempt).play();
    assert_eq!((record.messages("Disrupting"), record.summary.launches), (Vec::new(), 1));
}
