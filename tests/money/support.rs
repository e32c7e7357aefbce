//! Plans by the binary.

use serde_json::Value;
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::manifests::*;

pub const NOW: &str = "2026-01-14T12:00:00Z";
/// Dollars an hour for 20 GiB of gp3.
pub const DEFAULT_VOLUME: f64 = 20.0 * 0.08 / 730.0;
/// Owner references.
pub const OF_WEB: &str = "[{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: u, controller: true}]";

/// It adds the usual class, unless the manifests have one.
#[track_caller]
pub fn run(arguments: &[&str], manifests: &[Manifest]) -> Value {
    let default_class = manifests.iter().all(|it| !it.to_string().contains(r#""role":"#)).then(class);
    let documents = Vec::from_iter(default_class.iter().chain(manifests).map(Manifest::to_string));
    let mut command = tenon();
    command.current_dir(repository()).args(arguments).args(["-f", "-", "-o", "json"]);
    finish(&mut command, &documents.join("\n")).success().parse().unwrap()
}

#[track_caller]
pub fn plan(manifests: &[Manifest]) -> Value {
    run(&["plan", "--now", NOW], manifests)
}

#[track_caller]
pub fn scene(name: &str) -> Value {
    run(&["plan", "--now", NOW, "-f", &format!("tests/money/scenes/{name}.yaml")], &[])
}

pub fn sorted<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let mut found = Vec::from_iter(list.as_array().into_iter().flatten().map(|it| it[key].as_str().unwrap()));
    found.sort_unstable();
    found
}

#[track_caller]
pub fn assert_dollars(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-6, "{value}, not {expected}");
}
