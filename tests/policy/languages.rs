//! Every language gives the same answers, and a new project in it works as it is made.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenon_model::{Objection, Policies, PolicyId, PoolSelection, Score, Text};
use tenon_tests::binary::{finish, repository};

use super::support::cli::{assert_fails, assert_passes, inspect, launched_type, policy, tenon, text};
use super::support::objects::*;
use super::support::scene::{NOW, Scene};
use super::support::{assert_has, guests};

/// A [`PoolSelection`] without its revision, which tells modules apart.
type Selection = (PolicyId, Text, Option<Vec<u16>>, Option<Vec<Score>>);

#[derive(PartialEq)]
struct Answers {
    pool_selections: Vec<Vec<Selection>>,
    prices: Vec<f64>,
    objections: Vec<Objection>,
}

/// What the planner hears from a conformance policy about the whole catalog.
fn answers(module: &Path) -> Answers {
    let config = json!({ "deny": ["t", "c6"], "minGeneration": 5, "minSavings": 0.5, "fees": { "spot": 0.25 } });
    let scene = Scene::new(&[
        pool("default", &[]),
        web("shop"),
        web("blog").with("spec.template.metadata.labels.arch", "arm64"),
        platform("conformance", spec(&format!("file:{}", module.display()), config)),
    ]);
    let priced = scene.policies.price(&scene.cluster.plan_input().pool_offerings[0]).offered;
    let answer = |it: &PoolSelection| (it.policy.clone(), it.reason.clone(), it.tiers.clone(), it.scores.clone());
    let answers = Answers {
        pool_selections: scene
            .pool_selections()
            .iter()
            .map(|all| all.iter().map(|it| answer(&it.1)).collect())
            .collect(),
        prices: priced.offerings.iter().map(|offering| offering.price).collect(),
        objections: [scene.holds(NOW), scene.vetoes(2, 0.25), scene.vetoes(2, 1.0)].concat(),
    };
    assert_eq!(scene.failures(), []);
    assert!(
        answers
            .pool_selections
            .iter()
            .all(|pool_selections| pool_selections[0].2.as_ref().is_some_and(|tiers| tiers.len() > 5000))
    );
    assert_eq!(answers.objections.len(), 4, "{:?}", answers.objections);
    answers
}

fn description(module: &Path) -> Value {
    inspect(text(module)).with("digest", "").with("bytes", 0)
}

fn conforms(language: &str) {
    let module = guests::built(&format!("tests/conformance/{language}"));
    assert_passes(text(&module), Path::new("tests/conformance/cases.yaml"));
    assert_passes(text(&module), Path::new("tests/conformance/cases-1.1.yaml"));
    if language == "python" {
        assert_passes(text(&module), &slips("python.yaml"));
    }

    let reference = repository().join("tests/guests/released/1.0.0.wasm");
    let mut described = description(&reference);
    for (list, added) in [("hooks", "limits"), ("reads", "replicas"), ("reads", "deadline"), ("reads", "drift")] {
        described[list].as_array_mut().unwrap().push(added.into());
    }
    assert_eq!(description(&module), described);
    let (given, expected) = (answers(&module), answers(&reference));
    assert_eq!(given.objections, expected.objections);
    assert!(given == expected, "the selections or the prices differ from the released guest's");
}

fn slips(file: &str) -> PathBuf {
    repository().join("tests/conformance/slips").join(file)
}

fn new_project(outside: &Path, language: &str) -> PathBuf {
    let project = outside.join("My Policy");
    policy(&["new", text(&project), "--lang", language]).success();
    project
}

fn new_project_works(language: &str) {
    let outside = tempfile::tempdir().unwrap();
    let project = new_project(outside.path(), language);
    if language == "rust" {
        // The same versions as the other Rust guests, whose compiled dependencies it then shares.
        fs::copy(repository().join("policies/Cargo.lock"), project.join("Cargo.lock")).unwrap();
    }
    guests::build(&project);
    assert_has(&policy(&["test", text(&project)]).success(), "4 passed, 0 failed");
    assert_eq!(inspect(text(&project))["name"], "my-policy");

    let manifests = list(&[pool("default", &["t3.large", "m6i.large"]), web("default")]);
    let planned = finish(tenon().args(["plan", "-o", "json", "-f", "-"]).arg(project.join("policy.yaml")), &manifests);
    assert_eq!(launched_type(planned), "m6i.large", "t3 is cheaper, but too old for the project's policy");
}

#[test]
fn typescript_takes_packages_and_a_console_and_explains_slips() {
    let outside = tempfile::tempdir().unwrap();
    let project = new_project(outside.path(), "js");
    fs::remove_file(project.join("policy.js")).unwrap();
    fs::copy(slips("policy.ts"), project.join("policy.ts")).unwrap();
    fs::create_dir_all(project.join("node_modules/greeter")).unwrap();
    fs::copy(slips("greeter.js"), project.join("node_modules/greeter/index.js")).unwrap();
    assert_passes(text(&guests::build(&project)), &slips("js.yaml"));
    assert_wit_is_intact(&project);
}

#[test]
fn javascript_that_needs_the_system_does_not_build() {
    let outside = tempfile::tempdir().unwrap();
    let project = new_project(outside.path(), "js");
    fs::write(project.join("policy.js"), "export { readFileSync } from 'node:fs';").unwrap();
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let folders = [repository().join(".tools/bin")].into_iter().chain(std::env::split_paths(&inherited));
    let path = std::env::join_paths(folders).unwrap();
    let built = finish(tenon().env("PATH", path).args(["policy", "build"]).arg(&project), "");
    assert_fails(&built, 1, "which a policy cannot have");
    assert_wit_is_intact(&project);
}

fn assert_wit_is_intact(project: &Path) {
    let read = |root: &Path| fs::read_to_string(root.join("wit/policy.wit")).unwrap();
    assert_eq!(read(project), read(repository()));
    assert_eq!(project.join("wit").read_dir().unwrap().count(), 1);
}

#[test]
fn printf_and_assert_reach_the_log_in_c() {
    let outside = tempfile::tempdir().unwrap();
    let project = new_project(outside.path(), "c");
    let (source, place) = (project.join("policy.c"), "host_civil_time_t local;");
    let added = format!(r#"printf("zone %.*s\n", TEXT(zone)); assert(zone.len == 0); {place}"#);
    fs::write(&source, fs::read_to_string(&source).unwrap().replace(place, &added)).unwrap();
    assert_passes(text(&guests::build(&project)), &slips("c.yaml"));
}

macro_rules! for_languages {
    ($check:ident: $($language:ident)*) => {
        mod $check {
            $(#[test] fn $language() { super::$check(stringify!($language)) })*
        }
    };
}

for_languages!(conforms: rust python js go c);
for_languages!(new_project_works: rust python js go c);
