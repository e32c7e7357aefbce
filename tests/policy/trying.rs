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
    assert_fails(&policy(&["test", text(&project)]), 2, "policy.c has changed since policy.wasm was built");
}
