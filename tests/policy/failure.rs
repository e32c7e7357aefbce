//! What a failing policy means for its pods, and when it is asked again.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tenon_tests::process::{holds, wait_for};

use super::support::assert_has;
use super::support::objects::*;
use super::support::scene::{NOW, PATIENT, Scene};

/// One that fails when asked, and one that never loaded.
fn failing() -> [Value; 2] {
    [unruly("error"), spec("file:missing.wasm", json!({}))]
}

#[test]
fn fail_leaves_the_teams_pods_pending_and_unmoved() {
    for (policy, cause) in failing().into_iter().zip(["failed on request", "cannot read missing.wasm"]) {
        let scene = Scene::new(&[web("shop"), web("tools"), team("shop", "broken", policy)]);
        let plan = scene.plan();
        assert_has(plan.why_pending("shop/web-0"), cause);
        assert_eq!(plan.type_of("tools/web-0"), CHEAPEST);
        assert_eq!(scene.kept(&scene.holds(NOW)), ["shop/web-0"]);
        assert_eq!(scene.kept(&scene.vetoes(2, 1.0)), ["shop/web-0"]);
    }
}

#[test]
fn ignore_skips_only_the_failing_policy() {
    for policy in failing() {
        let scene = Scene::new(&[
            web("shop"),
            team("shop", "broken", policy.with("failurePolicy", "Ignore")),
            team("shop", "types", filter(json!({ "allow": ["m5.*"] }))),
        ]);
        assert_eq!(scene.plan().type_of("shop/web-0"), "m5.large");
        assert_eq!([scene.holds(NOW), scene.vetoes(1, 1.0)].concat(), []);
    }
}

#[test]
fn ignore_does_not_skip_a_refusal() {
    let scene = Scene::new(&[web("shop"), team("shop", "strict", unruly("refuse").with("failurePolicy", "Ignore"))]);
    assert_has(scene.plan().why_pending("shop/web-0"), "refuses every offering that fits: as it pleases");
}

#[test]
fn critical_namespaces_never_wait_for_a_policy() {
    for policy in failing() {
        let scene = Scene::new(&[
            web("kube-system"),
            web("shop"),
            platform("broken", policy.clone()),
            team("kube-system", "broken", policy),
        ]);
        let plan = scene.plan();
        assert_eq!(plan.type_of("kube-system/web-0"), CHEAPEST);
        assert_has(plan.why_pending("shop/web-0"), "PlatformPolicy broken has not answered");
        assert_eq!(scene.kept(&scene.holds(NOW)), ["shop/web-0"]);
        assert_eq!(scene.kept(&scene.vetoes(2, 1.0)), ["shop/web-0"]);
    }
}

#[test]
fn a_policy_that_keeps_failing_rests_twice_as_long_each_time() {
    let scene = Scene::with(&[web("shop"), team("shop", "broken", unruly("error"))], |it| it.patience = PATIENT);
    let started = Instant::now();
    wait_for("three failures", || {
        assert_has(scene.plan().why_pending("shop/web-0"), "failed on request");
        holds(scene.failures().len() == 3, scene.failures())
    });
    assert!(started.elapsed() >= Duration::from_secs(1 + 2), "it was asked while it rested");
    assert_eq!(Vec::from_iter(scene.failures().iter().map(|(_, rest)| rest.as_secs())), [1, 2, 4]);
}

#[test]
fn pods_that_trip_a_platform_policy_hold_up_only_their_own_team() {
    let manifests = [
        deployment("blog", "poison"),
        web("shop"),
        platform("fragile", unruly("error").with("config.owner", "Deployment/poison")),
    ];
    let plan = Scene::new(&manifests).plan();
    assert_has(plan.why_pending("blog/poison-0"), "failed on request");
    assert_eq!(plan.type_of("shop/web-0"), CHEAPEST);
    let scene = Scene::new(&manifests);
    assert_eq!(scene.kept(&scene.holds(NOW)), ["blog/poison-0"]);
}

#[test]
fn a_platform_policy_that_fails_for_everyone_is_not_asked_about_everyone() {
    let teams = (0..10).map(|index| web(&format!("team{index}")));
    let scene =
        Scene::new(&Vec::from_iter(teams.chain([platform("broken", unruly("error").with("config.inLimits", true))])));
    assert_has(scene.plan().why_pending("team9/web-0"), "failing for several namespaces");
    assert_eq!(scene.failures().len(), 3);
}

#[test]
fn several_teams_that_trip_a_platform_policy_only_delay_the_others() {
    let teams = (0..3).map(|index| deployment(&format!("blog{index}"), "poison"));
    let others = [web("shop"), platform("fragile", unruly("error").with("config.owner", "Deployment/poison"))];
    let scene = Scene::with(&Vec::from_iter(teams.chain(others)), |options| options.patience = PATIENT);
    wait_for("the innocent team's node", || {
        let plan = scene.plan().0;
        holds(plan.launches.iter().any(|launch| launch.pods[0].as_str() == "shop/web-0"), plan)
    });
}

#[test]
fn a_failing_pricing_policy_leaves_list_prices() {
    for (misdeed, message) in [("outOfRange", "gave the price NaN"), ("missingAnswer", "give one for each")] {
        let scene = Scene::new(&[web("shop"), platform("prices", unruly(misdeed).with("failurePolicy", "Ignore"))]);
        assert_eq!(scene.plan().launch("shop/web-0").price_per_hour, 0.0816);
        assert_has(&scene.failures()[0].0, message);
    }
}
