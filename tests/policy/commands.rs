//! `tenon policy`, apart from what each language and the registry add.

use serde_json::json;
use tenon_tests::binary::{Finished, finish};

use super::support::cli::{self, assert_fails, inspect, policy, tenon, text};
use super::support::objects::*;
use super::support::scene::{NOW, Scene};
use super::support::{assert_has, guests};

const CONFORMANCE: &str = "tests/guests/released/1.0.0.wasm";

fn test_cases(module: &str, cases: &str) -> Finished {
    finish(tenon().args(["policy", "test", module, "--cases", "-"]), cases)
}

#[test]
fn inspect_shows_the_digest_hooks_and_settings() {
    let bytes = tenon_policy::sources::built_in("instance-filter").unwrap();
    let about = inspect("builtin:instance-filter");
    assert_eq!(about["digest"], tenon_policy::digest(bytes));
    assert_eq!((&about["name"], &about["hooks"]), (&json!("instance-filter"), &json!(["instances"])));
    assert_eq!((&about["settings"][0]["name"], &about["settings"][0]["kind"]), (&json!("allow"), &json!("list")));

    let table = policy(&["inspect", "builtin:instance-filter"]).success();
    for part in [&tenon_policy::digest(bytes), "Hooks:  instances", "minGeneration", "The oldest generation"] {
        assert_has(&table, part);
    }
}

#[test]
fn test_shows_answers_logs_and_fuel_that_repeats() {
    let cases = "cases:\n- {name: old, config: {minGeneration: 6}, instances: {instanceTypes: [m5.large, m6i.large]}}";
    let run = || test_cases(CONFORMANCE, cases).success();
    let report = run();
    assert_has(&report, "keeps [m6i.large/on-demand/us-east-1a]: kept 1 of 2 offerings");
    assert_has(&report, "log info: kept 1 of 2 offerings");
    let fuel =
        |report: &str| -> u64 { report.split_once("fuel: ").unwrap().1.split(' ').next().unwrap().parse().unwrap() };
    assert!(fuel(&report) > 100);
    assert_eq!(fuel(&report), fuel(&run()));
}

#[test]
fn test_shows_the_guests_own_error() {
    let module = guests::built("tests/guests/unruly");
    for (misdeed, message) in [("error", "error: failed on request"), ("panic", "panicked on request")] {
        let cases = format!("cases:\n- {{name: it, config: {{misdeed: {misdeed}}}, pricing: {{}}}}");
        let finished = test_cases(text(&module), &cases);
        assert_fails(&finished, 1, "1 of the cases");
        assert_has(&finished.stdout, message);
    }
}

#[test]
fn every_kind_of_expectation_can_fail() {
    let instances = "instances: {instanceTypes: [m5.large, m6i.large]}";
    let maintenance = "maintenance: {now: 2026-06-01T01:00:00Z}";
    let wrong = [
        (instances, "tiers: [[m5.large], [m6i.large]]"),
        (instances, "keeps: [m5.large]"),
        (instances, "refuses: [m6i.large]"),
        (instances, "refuses: [m7g.large]"),
        (instances, "reason: other"),
        (instances, "log: other"),
        (instances, "error: other"),
        (maintenance, "allow: true"),
        (maintenance, "until: never"),
        (maintenance, "until: 2026-06-01T03:00:00Z"),
        ("consolidation: {now: 2026-06-01T01:00:00Z}", "approve: false"),
        ("pricing: {instanceTypes: [m5.large]}", "prices: {m5.large: 0.1}"),
    ];
    let case = |(hook, expect)| format!("- {{name: it, config: {{minGeneration: 6}}, {hook}, expect: {{{expect}}}}}\n");
    let finished = test_cases(CONFORMANCE, &format!("cases:\n{}", wrong.map(case).concat()));
    assert_fails(&finished, 1, "12 of the cases");
    assert_has(&finished.stdout, "0 passed, 12 failed");
}

#[test]
fn a_wrong_case_is_refused_with_its_line_and_field() {
    for (case, message) in [
        ("instances: {instanceTypes: [m5.lrage]}", "cases[0].instances.instanceTypes"),
        ("expcet: {}", "expcet"),
        ("expect: {allow: true}", "cases[0].expect.allow"),
        ("maintenance: {now: tomorrow}", "cases[0].maintenance.now"),
        // Each of these would pass whatever the policy answered.
        ("instances: {workloads: []}", "cases[0].instances.workloads"),
        ("instances: {zones: []}", "cases[0].instances.zones"),
        ("pricing: {capacityTypes: [Spot]}", "cases[0].pricing.capacityTypes"),
        ("maintenance: {now: 2026-06-01T01:00:00Z, reason: drift}", "cases[0].maintenance.reason"),
        ("expect: {until: soon}", "cases[0].expect.until: \"soon\" is no time"),
    ] {
        let finished = test_cases(CONFORMANCE, &format!("cases:\n- name: it\n  {case}\n"));
        assert_fails(&finished, 2, message);
        assert_has(&finished.stderr, ":3");
    }
    let finished =
        test_cases(CONFORMANCE, "cases:\n- {name: it, pricing: {}, expect: {error: x, prices: {m5.large: 1}}}");
    assert_fails(&finished, 2, "cases[0].expect.prices");
}

#[test]
fn recorded_calls_replay() {
    let (records, module) = (tempfile::tempdir().unwrap(), guests::built("tests/guests/unruly"));
    let scene = Scene::with(
        &[web("shop"), web("blog"), team("shop", "fine", unruly("refuse")), team("blog", "broken", unruly("panic"))],
        |options| options.record_dir = Some(records.path().into()),
    );
    scene.plan();
    scene.holds(NOW);
    scene.vetoes(2, 1.0);
    let replay = |name: &str| policy(&["test", text(&module), "--replay", text(&records.path().join(name))]);

    for (hook, answer) in [("instances", "keeps []"), ("maintenance", "holds"), ("consolidation", "vetoes")] {
        let report = replay(&format!("shop/fine.{hook}.json")).success();
        assert_has(&report, &format!("{answer}: as it pleases"));
        assert_has(&report, "sees workload shop Deployment/web");
    }
    let failed = replay("blog/broken.instances.failed.json");
    assert_fails(&failed, 1, "the call failed");
    assert_has(&failed.stdout, "panicked on request");
    assert_fails(&policy(&["test", text(&module), "--replay", "Cargo.toml"]), 2, "no recorded call");
}

#[test]
fn a_wrong_config_is_refused_with_the_field_named() {
    for (config, field, remedy) in [
        (json!({ "minGenration": 6 }), "spec.config.minGenration", "minGeneration"),
        (json!({ "deny": "t*" }), "spec.config.deny", "kind list"),
        (json!({ "minGeneration": -1 }), "spec.config.minGeneration", "0 or more"),
        (json!({ "capacityTypes": ["cheap"] }), "spec.config.capacityTypes", "on-demand"),
        (json!({ "deny": vec!["m5.large"; 10_000] }), "spec.config", "larger than 64 KiB"),
    ] {
        let finished = cli::plan(&[web("shop"), team("shop", "types", filter(config))]);
        assert_fails(&finished, 2, &format!("TeamPolicy shop/types: {field}: "));
        assert_has(&finished.stderr, remedy);
    }
}

#[test]
fn slips_get_a_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let path = text(folder.path());
    assert_fails(&policy(&["test", path]), 2, "run `tenon policy build");
    assert_fails(&policy(&["build", path]), 2, "tenon policy new");
    assert_fails(&policy(&["inspect", "builtin:instance-fitler"]), 2, "instance-filter");
    assert_fails(&policy(&["test", "builtin:pricing"]), 2, "--cases");

    std::fs::write(folder.path().join("go.mod"), "module kept\n").unwrap();
    assert_fails(&policy(&["new", path]), 2, "not empty");
    assert_fails(&finish(tenon().env("PATH", path).args(["policy", "build", path]), ""), 1, "go is not installed");
}
