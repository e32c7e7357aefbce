//! A policy is asked once for each distinct question.

use std::time::Duration;

use serde_json::json;

use super::support::objects::*;
use super::support::scene::{NOW, Scene};

#[test]
fn replicas_are_one_question_and_a_second_pass_is_none() {
    let scene = Scene::new(&[web("shop").with("spec.replicas", 50), team("shop", "a", unruly("none"))]);
    let first = scene.plan().0;
    assert_eq!(first.launches.len(), 50);
    assert_eq!(scene.take_logs(), ["sees workload shop Deployment/web"]);
    assert_eq!(scene.plan().0, first);
    assert_eq!(scene.take_logs(), [""; 0]);
}

#[test]
fn workloads_differ_only_by_the_fields_that_a_policy_reads() {
    let conformance = tenon_tests::binary::repository().join("tests/guests/released/1.0.0.wasm");
    let policy = team("shop", "a", spec(&format!("file:{}", conformance.display()), json!({ "echo": true })));
    let arm = deployment("shop", "arm").with("spec.template.metadata.labels.arch", "arm64");
    let scene = Scene::new(&[web("shop"), deployment("shop", "cart"), arm, policy]);
    scene.plan();
    let seen = scene.take_logs().into_iter().filter(|line| line.starts_with("workload"));
    let workload = |labels| format!("workload shop [] [{labels}] [] [cpu=1500,memory=1073741824] 0");
    assert_eq!(std::collections::BTreeSet::from_iter(seen), [workload(""), workload("arch=arm64")].into());
}

#[test]
fn a_permission_is_kept_for_half_a_minute() {
    let scene = Scene::new(&[web("shop"), team("shop", "a", unruly("none"))]);
    let asks_after = |seconds| {
        scene.holds(NOW + Duration::from_secs(seconds));
        !scene.take_logs().is_empty()
    };
    assert_eq!([0, 29, 30].map(asks_after), [true, false, true]);
}

#[test]
fn a_permission_is_not_kept_past_the_end_of_its_window() {
    let window = spec("builtin:maintenance-window", json!({ "allow": ["11:00-12:00"] }));
    let scene = Scene::new(&[web("shop"), team("shop", "a", window)]);
    assert_eq!(scene.holds(NOW - Duration::from_secs(1)), []);
    assert_eq!(scene.kept(&scene.holds(NOW)), ["shop/web-0"]);
}

#[test]
fn a_small_question_does_not_evict_the_answers_to_a_large_one() {
    let workloads = (0..1200).map(|index| deployment("shop", &format!("app{index}")));
    let scene = Scene::new(&Vec::from_iter(workloads.chain([team("shop", "a", unruly("none"))])));
    scene.pool_selections();
    assert_eq!(scene.take_logs().len(), 1200);
    scene.vetoes(1, 1.0);
    scene.take_logs();
    scene.pool_selections();
    assert_eq!(scene.take_logs().len(), 0);
}
