//! What the first release's operator had stored in the middle of a launch and of a staged drain, as
//! `tests/bench/upgrade --store` saved it.

use serde_json::{Value, json};
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::cluster::text;
use tenon_tests::manifests::pod;

use super::assert_opens_whole;
use super::release::Release;

const STORED_AT: &str = "2026-12-31T16:54:43Z";
const WINDOW_OPENS: &str = "2026-12-31T22:00:00Z";
const STAGED: &str = "batch-q4yg3ytv";

fn stored() -> Vec<Value> {
    let file = std::fs::read(repository().join("tests/surface/stored/mid-flight.json")).unwrap();
    serde_json::from_value(serde_json::from_slice::<Value>(&file).unwrap()["items"].take()).unwrap()
}

fn plan(objects: Vec<Value>, now: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(Release::V1.path("filter.wasm"), folder.path().join("filter.wasm")).unwrap();
    let file = folder.path().join("cluster.json");
    std::fs::write(&file, json!({ "apiVersion": "v1", "kind": "List", "items": objects }).to_string()).unwrap();
    finish(tenon().args(["plan", "-ojson", "--now", now, "-f"]).arg(file), "").success().parse().unwrap()
}

fn drifted(plan: &Value) -> Vec<&str> {
    let of = |list: &str| plan[list].as_array().unwrap().iter().filter(|it| it["reason"] == "Drifted");
    let moving = of("disruptions").flat_map(|it| it["nodes"].as_array().unwrap());
    moving.chain(of("held").map(|it| &it["node"])).map(text).collect()
}

#[test]
fn its_resources_open_whole() {
    let own: Vec<Value> = stored().into_iter().filter(|it| it["apiVersion"] == "tenon.dev/v1").collect();
    assert_eq!(own.len(), 10);
    own.iter().for_each(assert_opens_whole);
}

#[test]
fn its_launch_is_awaited_and_its_drain_goes_on_when_the_window_opens() {
    let at_once = plan(stored(), STORED_AT);
    assert_eq!((&at_once["launches"], &at_once["disruptions"]), (&json!([]), &json!([])));
    assert_eq!(at_once["placements"][0]["node"], "general-1pq6z2v6");
    assert_eq!((drifted(&at_once), text(&at_once["held"][0]["until"])), (vec![STAGED], WINDOW_OPENS));

    let later = plan(stored(), WINDOW_OPENS);
    let moves = later["disruptions"].as_array().unwrap();
    assert!(moves.iter().any(|it| it["nodes"] == json!([STAGED])), "{later:#}");
}

#[test]
fn its_nodes_drift_only_once_their_pool_is_edited() {
    let mut objects = stored();
    let pool = objects.iter_mut().find(|it| it["kind"] == "NodePool" && it["metadata"]["name"] == "general").unwrap();
    pool["spec"]["template"]["metadata"] = json!({ "labels": { "edition": "two" } });
    assert!(drifted(&plan(objects, STORED_AT)).contains(&"general-s8s8rv0m"));
}

#[test]
fn its_compiled_policy_decides() {
    let mut objects = stored();
    objects.push(pod("new", "3500m").namespace("lab").to_string().parse().unwrap());
    let plan = plan(objects, STORED_AT);
    let launch = &plan["launches"][0];
    assert_eq!((text(&launch["instanceType"]), &launch["alternatives"]), ("r5.xlarge", &json!([])), "{plan:#}");
}
