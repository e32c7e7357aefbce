//! The commands that an author runs again and again: `try`, `test` and `test --watch`.

use std::path::Path;

use tenon_tests::binary::finish;
use tenon_tests::manifests::*;
use tenon_tests::process::{Server, holds, wait_for};

use super::support::cli::{assert_fails, policy, tenon, text};
use super::support::offline::{self, NOW, replica};
use super::support::{assert_has, guests};

#[test]
fn try_shows_the_pods_that_a_policy_would_move_and_the_change_in_the_plan() {
    let pool = pool("default", "m5.xlarge, m6i.xlarge").with("spec.disruption", "consolidateAfter: Never");
    let cluster = [pool, member("old"), replica("a", "old"), running("neighbour", "1", "old")];
    let tried = |example: &str| {
        offline::run(&["policy", "try", &format!("examples/policies/{example}.yaml"), "--now", NOW], &cluster).success()
    };
    let report = tried("recent-types-arm-first");
    assert_has(&report, "Running pods: 1.\nWould be moved off a refused node: shop/a (");
    assert_has(&report, "+ move 1 of the pods off old (Drifted), launching on-demand m6i.xlarge");
    assert_has(&report, "$0.1920 an hour as things are, and $0.3840 with the policy");

    let report = tried("incident-freeze");
    assert_has(&report, "Would be held now (Drifted): shop/a (TeamPolicy shop/incident-freeze: there is an incident)");
    assert_has(&report, "The plan is the same.");
    assert_fails(&offline::run(&["policy", "try", "examples/week.yaml"], &cluster), 2, "exactly one TeamPolicy");
}

#[test]
fn test_warns_of_a_field_that_the_policy_does_not_read() {
    let cases = "cases:\n- {name: it, instances: {instanceTypes: [m5.large], workloads: [{labels: {a: b}}]}}";
    let report = finish(tenon().args(["policy", "test", "builtin:instance-filter", "--cases", "-"]), cases).success();
    assert_has(&report, "the case gives labels/a, but the policy gets it only if `reads` lists it");
}

#[test]
fn test_takes_the_rule_and_the_data_of_a_manifest() {
    let now = "maintenance: {now: 2026-01-14T12:00:00Z}";
    let cases = format!(
        "cases:\n- {{name: a, {now}, expect: {{allow: false}}}}\n- {{name: b, data: {{incident: 'false'}}, {now}, expect: {{allow: true}}}}"
    );
    let arguments = ["policy", "test", "examples/policies/incident-freeze.yaml", "--cases", "-"];
    assert_has(&finish(tenon().args(arguments), &cases).success(), "2 passed, 0 failed");
}

#[test]
fn a_rule_that_yaml_would_cut_short_is_refused() {
    let head =
        "apiVersion: tenon.dev/v1\nkind: TeamPolicy\nmetadata: {name: a}\nspec:\n  module: builtin:rules\n  config:\n";
    for rule in [
        "!instance.burstable && instance.generation >= 7",
        "! instance.burstable",
        "!instance.burstable",
        "!(instance.gpus > 0)",
    ] {
        assert_fails(
            &finish(tenon().args(["plan", "-f", "-"]), &format!("{head}    keep: {rule}\n")),
            2,
            "put quotes around",
        );
    }
}

#[test]
fn plan_warns_of_a_key_that_the_data_lacks() {
    let cluster = [
        offline::upgraded_pool(),
        member("old"),
        replica("a", "old"),
        offline::config_map("flags", "Incident: 'true'"),
    ];
    let finished = finish(
        tenon().args(["plan", "-f", "examples/policies/incident-freeze.yaml", "-f", "-"]),
        &Vec::from_iter([class()].iter().chain(&cluster).map(Manifest::to_string)).join("\n"),
    );
    assert_has(&finished.stderr, "data has no key incident, which reads as ''; it has Incident");
}

#[test]
fn a_truncated_module_is_called_that() {
    let (folder, module) = (tempfile::tempdir().unwrap(), tenon_policy::sources::built_in("pricing").unwrap());
    for length in [9, 5000, module.len() - 1] {
        std::fs::write(folder.path().join("cut.wasm"), &module[..length]).unwrap();
        let finished = policy(&["inspect", text(&folder.path().join("cut.wasm"))]);
        assert_fails(&finished, 2, "cut.wasm");
        assert!(!finished.stderr.contains("panic"), "{finished:?}");
    }
}

fn edit(file: &Path, from: &str, to: &str) {
    let source = std::fs::read_to_string(file).unwrap();
    assert_has(&source, from);
    std::fs::write(file, source.replace(from, to)).unwrap();
}

#[test]
fn watch_builds_and_tests_each_edit_and_plain_test_refuses_a_stale_module() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("watched");
    policy(&["new", text(&project), "--lang", "c"]).success();
    let mut command = guests::with_toolchains(tenon());
    let watch = Server::start(command.args(["policy", "test", "--watch"]).arg(&project), &folder.path().join("log"));
    let await_round = |round: usize| {
        let rounds = || Vec::from_iter(watch.log().split("stop with Ctrl-C").map(String::from));
        wait_for("a round", || holds(rounds().len() > round, watch.log()));
        rounds().swap_remove(round - 1)
    };
    assert_has(&await_round(1), " 0 failed");
    let source = project.join("policy.c");
    edit(&source, "#include", "#inklude");
    assert_has(&await_round(2), "inklude");
    edit(&source, "#inklude", "#include");
    assert_has(&await_round(3), " 0 failed");

    drop(watch);
    edit(&source, "#include", "# include");
    for command in [&["test"][..], &["try", "-f", "examples/shop", "--"]] {
        assert_fails(
            &policy(&[command, &[text(&project)]].concat()),
            2,
            "policy.c has changed since policy.wasm was built",
        );
    }
    assert_fails(&policy(&["test", text(&project.join("policy.yaml"))]), 2, "policy.c has changed");
}

#[test]
fn after_a_veto_a_cheaper_node_is_found_in_the_pods_own_zone_whichever_that_is() {
    let rule = offline::rules("{approve: 'move.pods.all(pod, pod.destination.zone == move.removed[0].zone)'}");
    let pool = open_pool("default").require(TYPE, "In", "m5.large, m5.xlarge").require(CAPACITY, "In", "on-demand");
    for zone in [A, B, C] {
        let old = member("old").labels(&format!("{ZONE}: {zone}"));
        let eager = pool.clone().with("spec.disruption", "{evictionCost: 0, consolidateAfter: 0s}");
        let plan = offline::plan(&[], &[eager, old, replica("a", "old"), rule.clone()]);
        assert_eq!(plan["disruptions"][0]["replacements"][0]["zone"], zone, "{plan:#}");
    }
}

#[test]
fn try_warns_of_a_policy_that_governs_no_pod_and_of_data_that_it_does_not_get() {
    let folder = tempfile::tempdir().unwrap();
    let (path, data) = (folder.path().join("policy.yaml"), object("v1", "ConfigMap", "flags", "data: {}"));
    std::fs::write(&path, format!("{}\n{data}", offline::rules("{allow: 'true'}"))).unwrap();
    let said = offline::run(&["policy", "try", text(&path)], &[pool("default", "m5.large"), pod("web", "1")]).stderr;
    assert_has(&said, "TeamPolicy shop/rules governs no pod");
    assert_has(&said, "does not get the ConfigMap flags");
}

#[test]
fn a_cases_pods_go_to_the_only_node_that_it_adds() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("policy.yaml");
    std::fs::write(&path, offline::rules("{approve: \"move.pods[0].destination.zone == 'b'\"}").to_string()).unwrap();
    let question = "{now: 2026-01-14T12:00:00Z, added: [{zone: b}], workloads: [{pods: [{name: a}]}]}";
    let cases = format!("cases:\n- {{name: it, consolidation: {question}}}");
    let report = finish(tenon().args(["policy", "test", text(&path), "--cases", "-"]), &cases).success();
    assert_has(&report, "1 passed, 0 failed");
}
