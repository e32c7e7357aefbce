//! `tenon`'s commands, run from the repository's root.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tenon_tests::binary::{self, Finished, finish, repository};

use super::guests::COMPILE_TIME;
use super::{assert_has, objects};

pub fn tenon() -> Command {
    let mut command = binary::tenon();
    command.current_dir(repository()).env("TENON_COMPILE_TIMEOUT", format!("{}s", COMPILE_TIME.as_secs()));
    // A folder with no config.json, so that the user's credentials stay out of it.
    command.env("DOCKER_CONFIG", repository().join("tests/policy"));
    command
}

pub fn policy(arguments: &[&str]) -> Finished {
    finish(tenon().arg("policy").args(arguments), "")
}

pub fn inspect(target: &str) -> Value {
    serde_json::from_str(&policy(&["inspect", target, "-o", "json"]).success()).unwrap()
}

/// Plans for the objects, in the default pool of these tests.
pub fn plan(manifests: &[Value]) -> Finished {
    finish(tenon().args(["plan", "-f", "-", "-o", "json"]), &objects::list(manifests))
}

/// The type of the one node that a command planned.
#[track_caller]
pub fn launched_type(planned: Finished) -> String {
    let plan: Value = serde_json::from_str(&planned.success()).unwrap();
    assert_eq!(plan["launches"].as_array().unwrap().len(), 1, "{plan:#}");
    plan["launches"][0]["instanceType"].as_str().unwrap().into()
}

/// Requires every case in the file to run and pass.
#[track_caller]
pub fn assert_passes(module: &str, cases: &Path) {
    let count = std::fs::read_to_string(repository().join(cases)).unwrap().matches("\n- name:").count();
    let report = policy(&["test", module, "--cases", text(cases)]).success();
    assert_has(&report, &format!("\n{count} passed, 0 failed\n"));
}

#[track_caller]
pub fn assert_fails(finished: &Finished, status: i32, message: &str) {
    assert_eq!(finished.status, Some(status), "{finished:?}");
    assert_has(&finished.stderr, message);
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}
