//! The released snapshot and its plan. They freeze keys and meanings, and not the choices that a planner makes.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};
use tenon_manifests::{Input, embedded_catalog};
use tenon_model::{Assignment, Blocker, Disruption, Held, Launch, Plan, Reason};
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::text;

use super::{frozen, path};

/// The team `new` has a policy that was compiled for the first release.
fn todays_plan() -> Value {
    let mut command = tenon();
    command.args(["plan", "-ojson", "-f"]).arg(path("snapshot.json")).arg(path("additions.yaml"));
    finish(&mut command, "").success().parse().unwrap()
}

fn released_plan() -> Value {
    frozen("plan.json").parse().unwrap()
}

/// The path of every value, with its type.
fn keys(path: &str, value: &Value) -> BTreeSet<String> {
    let (kind, inner): (_, Vec<_>) = match value {
        Value::Object(fields) => ("map", fields.iter().map(|(key, it)| keys(&format!("{path}.{key}"), it)).collect()),
        Value::Array(items) => ("list", items.iter().map(|it| keys(&format!("{path}[]"), it)).collect()),
        Value::String(_) => ("text", Vec::new()),
        Value::Number(_) => ("number", Vec::new()),
        Value::Bool(_) => ("flag", Vec::new()),
        Value::Null => return BTreeSet::new(),
    };
    inner.into_iter().flatten().chain([format!("{path}: {kind}")]).collect()
}

/// It has an entry in each list that a planner may choose to leave empty.
fn example_plan() -> Plan {
    let assignment = Assignment { pod: "a/b".into(), node: "n".into() };
    let replacement = Launch { zone: Some("z".into()), pods: vec!["a/b".into()], ..Launch::default() };
    let disruption = Disruption {
        keeps_nodes: false,
        stranded: Vec::new(),
        reason: Reason::Drifted,
        nodes: vec!["n".into()],
        replacements: vec![replacement],
        moves: vec![assignment.clone()],
        savings_per_hour: 0.0,
        staged: false,
    };
    let held = Held {
        overdue_since: None,
        node: "n".into(),
        reason: Reason::Empty,
        by: Blocker::Wait,
        until: Some(Timestamp::UNIX_EPOCH),
        pod: Some("a/b".into()),
        savings_per_hour: Some(0.0),
    };
    Plan { placements: vec![assignment], disruptions: vec![disruption], held: vec![held], ..Plan::default() }
}

fn lost_keys(plan: &Value) -> Vec<String> {
    let mut plan = plan.clone();
    let example = json!(example_plan());
    for list in ["placements", "disruptions", "held"] {
        if let Some(entries) = plan[list].as_array_mut() {
            entries.push(example[list][0].clone());
        }
    }
    keys("plan", &released_plan()).difference(&keys("plan", &plan)).cloned().collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn a_plan_keeps_its_keys_and_their_meanings() {
    let (old, new) = (released_plan(), todays_plan());
    assert_eq!(lost_keys(&new), [""; 0]);

    // These follow from the snapshot, whatever is planned.
    let number = |plan: &Value, at: &str| plan.pointer(at).unwrap().as_f64().unwrap();
    let pools = ["default", "rack"].map(|pool| ["nodes", "costBefore"].map(|key| format!("/pools/{pool}/{key}")));
    let teams = ["default", "new"].map(|team| ["pods", "costBefore"].map(|key| format!("/teams/{team}/{key}")));
    for at in pools.iter().chain(&teams).flatten().map(String::as_str).chain(["/costPerHour/before"]) {
        assert!((number(&old, at) - number(&new, at)).abs() < 1e-9, "{at} is now {}", number(&new, at));
    }
    let unschedulable = |plan: &Value| Vec::from_iter(list(&plan["unschedulable"]).iter().map(|it| it["pod"].clone()));
    assert_eq!(unschedulable(&new), unschedulable(&old));

    let sum = |entries: &str, key: &str| list(&new[entries]).iter().map(|it| it[key].as_f64().unwrap()).sum::<f64>();
    let change = sum("launches", "pricePerHour") - sum("disruptions", "savingsPerHour");
    assert!((number(&new, "/costPerHour/before") + change - number(&new, "/costPerHour/after")).abs() < 1e-6);

    // The compiled policy allows one type.
    let launch = list(&new["launches"]).iter().find(|it| list(&it["pods"]).contains(&json!("new/launched"))).unwrap();
    assert_eq!((text(&launch["instanceType"]), &launch["alternatives"]), ("m5.xlarge", &json!([])));

    // A node that has a claim would drift if a digest changed.
    let has_drifted = |it: &&Value| it["reason"] == "Drifted";
    let disrupted = list(&new["disruptions"]).iter().filter(has_drifted).flat_map(|it| list(&it["nodes"]));
    let held = list(&new["held"]).iter().filter(has_drifted).map(|it| &it["node"]);
    assert_eq!(Vec::from_iter(disrupted.chain(held).map(text)), ["outdated"]);
}

#[test]
fn another_choice_is_no_break_but_a_lost_or_retyped_key_is() {
    let mut other = released_plan();
    (other["held"], other["placements"], other["launches"][0]["zone"]) = (json!([]), json!([]), json!("us-east-1c"));
    assert_eq!(lost_keys(&other), [""; 0]);

    for at in ["/held", "/launches/0/nodePool", "/teams/new/savingsHeld", "/timings/solveMs"] {
        for value in [Value::Null, json!(true)] {
            let mut broken = released_plan();
            *broken.pointer_mut(at).unwrap() = value;
            assert_ne!(lost_keys(&broken), [""; 0], "{at}");
        }
    }
}

#[test]
fn the_digests_in_stored_claims_are_those_that_their_pools_and_pods_have_today() {
    let mut input = Input::new(embedded_catalog());
    input.read_paths(&[path("snapshot.json")]).unwrap();
    let cluster = input.cluster();
    for claim in &cluster.node_claims {
        let template = cluster.resources.template_digest(&cluster.resources.pools[&claim.pool]);
        assert_eq!(template, Some(claim.template), "{}", claim.name);
    }
    assert_eq!(cluster.node_claims.len(), 4);

    // This claim's node still runs the one pod that it was launched for.
    let claim = cluster.node_claims.iter().find(|it| it.name.as_str() == "default-jah1r7lj").unwrap();
    let pod = cluster.pods.iter().find(|pod| pod.node == claim.status.node).unwrap();
    assert_eq!(Vec::from_iter(claim.reservations.iter().map(|it| it.shape)), [pod.shape.digest()]);
}
