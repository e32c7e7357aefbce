//! A running policy is stopped at its limit, and other teams get their nodes.

use std::time::Duration;

use serde_json::json;
use tenon_policy::{Report, limits};
use tenon_tests::process::{holds, wait_for};

use super::support::objects::*;
use super::support::scene::{NOW, PATIENT, Scene};
use super::support::{assert_has, cli};

/// `shop` misbehaves, and `tools` has a policy that must still be heard.
fn beside_a_good_team(misdeed: &str) -> Scene {
    Scene::new(&[
        web("shop"),
        web("tools"),
        team("shop", "unruly", unruly(misdeed)),
        team("tools", "types", filter(json!({ "allow": ["m5.*"] }))),
    ])
}

/// Returns the reason that the team is given.
#[track_caller]
fn contained(scene: &Scene) -> String {
    let plan = scene.plan();
    assert_eq!(plan.type_of("tools/web-0"), "m5.large");
    assert_eq!(scene.failures().len(), 1);
    let reason = plan.why_pending("shop/web-0");
    assert_has(reason, "TeamPolicy shop/unruly has not answered");
    reason.into()
}

macro_rules! stopped {
    ($($test:ident: $misdeed:literal => $message:literal,)*) => {
        $(#[test] fn $test() { assert_has(&contained(&beside_a_good_team($misdeed)), $message) })*
    };
}

stopped! {
    a_busy_loop_runs_out_of_fuel: "churn" => "used all of its 1250 million units of fuel",
    a_loop_of_host_calls_runs_out_of_time: "dawdle" => "ran for more than 2s",
    a_sleep_ends_the_call: "sleep" => "tried to sleep",
    a_memory_bomb_is_stopped: "memoryBomb" => "more than 64 MiB of memory",
    deep_recursion_is_stopped: "recursion" => "overflowed its stack of 512 KiB",
    a_huge_answer_is_refused: "hugeAnswer" => "more than 4 MiB",
    an_offering_out_of_range_is_refused: "outOfRange" => "but the catalog has only",
    a_missing_answer_is_refused: "missingAnswer" => "gave 0 answers for 1 workloads",
    too_many_tiers_are_refused: "manyTiers" => "more than 64 tiers",
    a_handle_flood_is_stopped: "handleFlood" => "more than 1024 WASI handles",
    a_panic_keeps_its_message: "panic" => "panicked on request",
}

#[test]
fn a_limits_hook_that_fails_or_states_an_unknown_limit_gets_its_team_no_node() {
    for (misdeed, message) in [("churn", "units of fuel"), ("outOfRange", "reboots-per-hour")] {
        let scene = Scene::new(&[web("shop"), team("shop", "unruly", unruly(misdeed).with("config.inLimits", true))]);
        assert_has(scene.plan().why_pending("shop/web-0"), "TeamPolicy shop/unruly has not");
        let (failure, _) = &scene.failures()[0];
        assert!(failure.contains("limits hook") && failure.contains(message), "{failure}");
    }
}

#[test]
fn an_empty_loop_runs_out_of_fuel_or_time() {
    let reason = contained(&beside_a_good_team("loop"));
    assert!(reason.contains("units of fuel") || reason.contains("ran for more than 2s"), "{reason}");
}

#[test]
fn a_log_flood_is_stopped() {
    let scene = beside_a_good_team("logFlood");
    assert_has(&contained(&scene), "logged more than 64 KiB");
    assert!(scene.take_logs().len() < 2000, "empty lines count too");
}

#[test]
fn a_flood_of_output_is_cut_off() {
    let scene = beside_a_good_team("printFlood");
    assert_has(&contained(&scene), "standard output is closed");
    let printed = scene.take_logs().into_iter().filter(|line| line.starts_with('x'));
    assert_eq!(printed.count(), limits::PRINTED_LINES);
}

#[test]
fn a_reason_is_cut_to_one_short_line() {
    let plan = beside_a_good_team("longReason").plan();
    let reason = plan.why_pending("shop/web-0");
    assert!(reason.contains("long") && reason.ends_with('…'), "{reason}");
    assert!(reason.len() < limits::MESSAGE_BYTES + 200 && !reason.contains(char::is_control), "{reason:?}");
}

#[test]
fn the_disruption_hooks_are_contained_too() {
    for misdeed in ["churn", "sleep", "memoryBomb", "hugeAnswer"] {
        let scene = beside_a_good_team(misdeed);
        assert_eq!(scene.kept(&scene.holds(NOW)), ["shop/web-0"], "{misdeed}");
        assert_has(&scene.failures()[0].0, "its maintenance hook failed");
        let scene = beside_a_good_team(misdeed);
        assert_eq!(scene.kept(&scene.vetoes(2, 1.0)), ["shop/web-0"], "{misdeed}");
        assert_has(&scene.failures()[0].0, "its consolidation hook failed");
    }
    let scene = beside_a_good_team("missingAnswer");
    assert_has(&scene.holds(NOW)[0].reason, "gave 0 answers for 1 workloads");
}

#[test]
fn a_policy_finds_no_files_variables_network_clock_or_chance() {
    let findings = || {
        let scene = beside_a_good_team("pry");
        scene.plan();
        scene.take_logs().split_off(1)
    };
    let found = findings();
    let nothing =
        ["variables: 0", "arguments: 0", "folders: 0", "tcp: false", "udp: false", "names: false", "clocks: 0 1"];
    assert_eq!(found[..7], nothing);
    assert_has(&found[7], "random: ");
    assert_eq!(found, findings());
}

#[test]
fn a_policy_keeps_no_state_between_calls() {
    let scene = beside_a_good_team("remember");
    scene.plan();
    scene.holds(NOW);
    let calls: Vec<String> = scene.take_logs().into_iter().filter(|line| line.starts_with("call")).collect();
    assert_eq!(calls, ["call 1"; 2], "one each for instances and maintenance");
}

#[test]
fn plan_warns_of_a_failing_policy_and_still_plans() {
    let finished = cli::plan(&[web("shop"), web("tools"), team("shop", "unruly", unruly("sleep"))]);
    assert_has(
        &finished.stderr,
        "warning: TeamPolicy shop/unruly: its instances hook failed for Deployment/web in shop: it tried to sleep",
    );
    assert_eq!(cli::launched_type(finished), CHEAPEST);
}

#[test]
fn neither_a_decision_nor_another_team_waits_for_slow_policies() {
    let slow = |name| team("shop", name, unruly("dawdle"));
    let manifests = [web("shop"), web("tools"), slow("a"), slow("b"), team("tools", "fine", unruly("none"))];
    let scene = Scene::with(&manifests, |options| options.patience = Some(Duration::ZERO));
    assert_has(scene.plan().why_pending("shop/web-0"), "still being computed");
    wait_for("the slow policies to fail", || holds(scene.failures().len() == 2, scene.failures()));

    let reports = scene.reports.lock().unwrap();
    let answered = reports.iter().position(|it| matches!(it, Report::Logged { policy, .. } if &*policy.name == "fine"));
    let failed = reports.iter().rposition(|it| matches!(it, Report::Failed { .. }));
    assert!(answered.unwrap() < failed.unwrap(), "{reports:?}");
    drop(reports);
    wait_for("a late answer to be reported", || {
        let reports = scene.reports.lock().unwrap();
        holds(reports.iter().any(|it| matches!(it, Report::AnsweredLate)), &reports)
    });
    // This decision waits for no answer.
    wait_for("the team's limits", || holds(scene.plan().0.launches.len() == 1, scene.plan().0.unschedulable));
    assert_eq!(scene.plan().type_of("tools/web-0"), CHEAPEST);
}

#[test]
fn a_namespace_has_a_limit_on_its_time() {
    let mut manifests = vec![web("shop"), web("tools"), team("tools", "types", filter(json!({ "allow": ["m5.*"] })))];
    manifests.extend((0..12).map(|index| team("shop", &format!("slow-{index}"), unruly("dawdle"))));
    let scene = Scene::with(&manifests, |options| options.patience = PATIENT);
    assert_eq!(scene.plan().type_of("tools/web-0"), "m5.large");
    let failures = scene.failures();
    let denied = failures.iter().filter(|(message, _)| message.contains("used their 10s of this minute")).count();
    // Ten seconds, and the two that it earns meanwhile, are six calls.
    assert!(failures.len() == 12 && (6..12).contains(&denied), "{failures:?}");
}

#[test]
fn a_namespace_has_a_limit_on_its_policies() {
    let scene = |count: usize| {
        let policies = (0..count).map(|index| team("shop", &format!("p{index:02}"), unruly("none")));
        Scene::new(&Vec::from_iter(policies.chain([web("shop"), web("tools")])))
    };
    assert_eq!(scene(16).plan().type_of("shop/web-0"), CHEAPEST);
    let crowded = scene(17);
    let plan = crowded.plan();
    assert_has(
        plan.why_pending("shop/web-0"),
        "TeamPolicy shop/p16 has not answered: a namespace may have 16 policies",
    );
    assert_eq!(plan.type_of("tools/web-0"), CHEAPEST);
    assert_eq!(crowded.take_logs().len(), 16, "the last is never called");
}
