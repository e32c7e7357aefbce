//! Calls that are not answered within a decision.

use std::time::Duration;

use tenon_policy::Report;
use tenon_tests::process::{holds, wait_for};

use super::support::assert_has;
use super::support::objects::*;
use super::support::scene::{NOW, PATIENT, Scene};

#[test]
fn a_busy_namespaces_questions_are_queued_and_equal_ones_are_asked_once() {
    let policy = team("shop", "chatty", unruly("none"));
    // It keeps the namespace's thread for two seconds, so that every question below finds the earlier ones still queued.
    let busy = team("shop", "busy", unruly("dawdle").with("podSelector.matchLabels.app", "other"));
    // Policies are asked in the order of their first workloads.
    let manifests = [deployment("shop", "other"), web("shop"), busy, policy];
    let scene = Scene::with(&manifests, |options| options.patience = Some(Duration::ZERO));
    for _ in 0..3 {
        scene.plan();
        scene.holds(NOW);
    }
    let mut logs = Vec::new();
    // Nothing asks again, so a question that was dropped would never be seen.
    wait_for("both hooks", || {
        logs.extend(scene.take_logs());
        let is_reported = scene.reports.lock().unwrap().iter().any(|it| matches!(it, Report::AnsweredLate));
        holds(is_reported && logs.iter().any(|line| line == "sees pod web-0"), &logs)
    });
    assert_eq!(logs[..2], ["sees workload shop Deployment/other"; 2], "the busy policy was not asked first");
    assert_eq!(logs.iter().filter(|line| *line == "sees workload shop Deployment/web").count(), 2, "{logs:?}");
}

#[test]
fn one_step_has_one_patience_for_all_its_calls() {
    let scene = Scene::with(&[web("shop"), platform("slow", unruly("dawdle"))], |options| options.patience = PATIENT);
    let step = scene.policies.within(Duration::from_millis(1));
    assert_has(scene.plan_with(&step).why_pending("shop/web-0"), "still being computed");
    assert!(step.is_out_of_patience());
}
