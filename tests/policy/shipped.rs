//! The built-ins, the examples, and the guests of released versions.

use std::path::Path;
use std::process::Command;

use tenon_policy::sources::BUILT_INS;
use tenon_tests::binary::{finish, repository};

use super::support::cli::{assert_passes, inspect, text};
use super::support::guests::built;

#[test]
fn built_ins_are_not_stale() {
    finish(Command::new(repository().join("policies/build")).arg("--check"), "").success();
}

#[test]
fn built_ins_pass_their_cases() {
    for (name, _) in BUILT_INS {
        assert_passes(&format!("builtin:{name}"), &Path::new("policies").join(name).join("cases.yaml"));
    }
}

#[test]
fn example_policies_build_and_pass_their_cases() {
    let folders = repository().join("examples/policies").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let projects: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(projects.len() >= 3, "{projects:?}");
    for project in projects {
        assert_passes(text(&built(text(&project))), &project.join("cases.yaml"));
    }
}

#[test]
fn the_c_example_builds_and_exports_only_its_hook() {
    let module = built("examples/c");
    assert_passes(text(&module), Path::new("examples/c/cases.yaml"));
    assert_eq!(inspect(text(&module))["hooks"], serde_json::json!(["instances"]));
}

#[test]
fn a_guest_of_the_first_release_still_runs() {
    let module = "tests/guests/released/1.0.0.wasm";
    assert_eq!(
        inspect(module)["digest"],
        "sha256:6a7ec9db017a74f4193354a1b878c6228fb5f1feba6384b16d9aaca4f66dcb1f",
        "a released guest is never rebuilt"
    );
    assert_passes(module, Path::new("tests/conformance/cases.yaml"));
}
