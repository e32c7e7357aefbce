//! Plans and simulations by the binary, of manifests beside a file of the repository.

use serde_json::Value;
use tenon_tests::binary::{Finished, finish};
use tenon_tests::manifests::*;

use super::cli::tenon;

/// Noon on a Wednesday.
pub const NOW: &str = "2026-01-14T12:00:00Z";

pub fn run(arguments: &[&str], manifests: &[Manifest]) -> Finished {
    let documents: Vec<String> = [class()].iter().chain(manifests).map(Manifest::to_string).collect();
    finish(tenon().args(arguments).args(["-f", "-"]), &documents.join("\n"))
}

/// The manifests come last, so they replace what `files` have of the same names.
#[track_caller]
pub fn plan(files: &[&str], manifests: &[Manifest]) -> Value {
    let files = files.iter().flat_map(|file| ["-f", file]);
    run(&Vec::from_iter(["plan", "-o", "json", "--now", NOW].into_iter().chain(files)), manifests)
        .success()
        .parse()
        .unwrap()
}

#[track_caller]
pub fn simulate(files: &[&str], manifests: &[Manifest]) -> Value {
    let files = files.iter().flat_map(|file| ["-f", file]);
    run(&Vec::from_iter(["simulate", "-o", "json"].into_iter().chain(files)), manifests).success().parse().unwrap()
}

pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().into_iter().flatten().map(|it| it[key].as_str().unwrap()).collect()
}

pub fn moved(plan: &Value) -> Vec<&str> {
    plan["disruptions"].as_array().unwrap().iter().flat_map(|it| each(&it["moves"], "pod")).collect()
}

/// It does not offer the type of a `member`, which has therefore drifted.
pub fn upgraded_pool() -> Manifest {
    pool("default", "m6i.large, m6i.xlarge").with("spec.disruption", "budgets: [{nodes: '100%'}]")
}

/// A Ready pod of the Deployment `web` in `shop`.
pub fn replica(name: &str, node: &str) -> Manifest {
    let owner = "[{kind: ReplicaSet, name: web-1, controller: true}]";
    let started = "'2026-01-05T00:00:00Z'";
    let pod = pod(name, "500m").namespace("shop").on(node).ready().with("status.startTime", started);
    pod.with("metadata.ownerReferences", owner).labels("pod-template-hash: '1'")
}

pub fn rules(config: &str) -> Manifest {
    team_policy("shop", "{module: 'builtin:rules'}").with("spec.config", config)
}

pub fn config_map(name: &str, data: &str) -> Manifest {
    object("v1", "ConfigMap", name, "{}").namespace("shop").with("data", data)
}

pub fn member_of_type(name: &str, instance_type: &str) -> Manifest {
    member(name).labels(&format!("{TYPE}: {instance_type}"))
}
