//! Each release's snapshot and its plan. They freeze keys and meanings, and not the choices that a planner makes.

use jiff::Timestamp;
use serde_json::{Value, json};
use tenon_manifests::{Cluster, Input, embedded_catalog};
use tenon_model::{Assignment, Blocker, Disruption, Held, Launch, Plan, Reason};
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::text;

use super::keys::keys;
use super::losses;
use super::release::{Release, test_each_release};

test_each_release!(
    a_plan_keeps_its_keys_and_their_meanings,
    another_choice_is_no_break_but_a_lost_or_retyped_key_is,
    the_digests_in_stored_claims_are_those_that_their_pools_and_pods_have_today,
    the_compiled_policy_decides,
);

/// The additions have a policy that was compiled for that release.
fn todays_plan(release: Release) -> Value {
    let mut command = tenon();
    command.args(["plan", "-ojson", "-f"]).arg(release.path("snapshot.json")).arg(release.path("additions.yaml"));
    finish(&mut command, "").success().parse().unwrap()
}

fn released_plan(release: Release) -> Value {
    release.frozen("plan.json").parse().unwrap()
}

/// It has an entry in each list that a planner may choose to leave empty.
fn example_plan() -> Plan {
    let assignment = Assignment { pod: "a/b".into(), node: "n".into() };
    let replacement = Launch {
        zone: Some("z".into()),
        alternatives: vec!["t".into()],
        pods: vec!["a/b".into()],
        ..Launch::default()
    };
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

fn lost_keys(release: Release, plan: &Value) -> Vec<String> {
    let mut plan = plan.clone();
    let example = json!(example_plan());
    for list in ["placements", "disruptions", "held"] {
        if let Some(entries) = plan[list].as_array_mut() {
            entries.push(example[list][0].clone());
        }
    }
    keys("plan", &released_plan(release)).difference(&keys("plan", &plan)).cloned().collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn a_plan_keeps_its_keys_and_their_meanings(release: Release) {
    let (old, new) = (released_plan(release), todays_plan(release));
    assert_eq!(lost_keys(release, &new), [""; 0]);

    // These follow from the snapshot, whatever is planned.
    let number = |plan: &Value, at: &str| plan.pointer(at).unwrap().as_f64().unwrap();
    let pools = ["default", "rack"].map(|pool| ["nodes", "costBefore"].map(|key| format!("/pools/{pool}/{key}")));
    let teams = ["default", "new"].map(|team| ["pods", "costBefore"].map(|key| format!("/teams/{team}/{key}")));
    // The first release had no bill.
    let totals = ["/costPerHour/before", "/billPerHour/before"].into_iter().filter(|at| old.pointer(at).is_some());
    for at in pools.iter().chain(&teams).flatten().map(String::as_str).chain(totals) {
        assert!((number(&old, at) - number(&new, at)).abs() < 1e-9, "{at} is now {}", number(&new, at));
    }
    let unschedulable = |plan: &Value| Vec::from_iter(list(&plan["unschedulable"]).iter().map(|it| it["pod"].clone()));
    assert_eq!(unschedulable(&new), unschedulable(&old));

    let after = number(&new, "/costPerHour/after");
    let of_pools = new["pools"].as_object().unwrap().values().map(|it| number(it, "/costAfter"));
    assert!((of_pools.sum::<f64>() - after).abs() < 1e-6);
    // Under a commitment, a move does not save the difference of the nodes' prices.
    if old["commitments"].is_null() {
        let sum = |entries: &str, key: &str| list(&new[entries]).iter().map(|it| number(it, key)).sum::<f64>();
        let change = sum("launches", "/pricePerHour") - sum("disruptions", "/savingsPerHour");
        assert!((number(&new, "/costPerHour/before") + change - after).abs() < 1e-6);
    }

    // A node that has a claim would drift if a digest changed.
    let has_drifted = |it: &&Value| it["reason"] == "Drifted";
    let disrupted = list(&new["disruptions"]).iter().filter(has_drifted).flat_map(|it| list(&it["nodes"]));
    let held = list(&new["held"]).iter().filter(has_drifted).map(|it| &it["node"]);
    assert_eq!(Vec::from_iter(disrupted.chain(held).map(text)), ["outdated"]);
}

fn the_compiled_policy_decides(release: Release) {
    let plan = todays_plan(release);
    match release {
        // It allows one type.
        Release::V1 => {
            let is_its = |it: &&Value| list(&it["pods"]).contains(&json!("new/launched"));
            let launch = list(&plan["launches"]).iter().find(is_its).unwrap();
            assert_eq!((text(&launch["instanceType"]), &launch["alternatives"]), ("m5.xlarge", &json!([])));
        }
        // Its `limits` hook allows less than any node costs. A policy that failed would not have named the amount.
        Release::V1_1 => {
            let pod = list(&plan["unschedulable"]).iter().find(|it| it["pod"] == "capped/too-dear").unwrap();
            assert!(["capped/compiled", "$0.03"].iter().all(|it| text(&pod["reason"]).contains(it)), "{pod}");
        }
    }
}

fn another_choice_is_no_break_but_a_lost_or_retyped_key_is(release: Release) {
    let mut other = released_plan(release);
    (other["held"], other["placements"], other["launches"][0]["zone"]) = (json!([]), json!([]), json!("us-east-1c"));
    assert_eq!(lost_keys(release, &other), [""; 0]);

    for at in ["/held", "/launches/0/nodePool", "/teams/new/savingsHeld", "/timings/solveMs"] {
        for value in [Value::Null, json!(true)] {
            let mut broken = released_plan(release);
            *broken.pointer_mut(at).unwrap() = value;
            assert_ne!(lost_keys(release, &broken), [""; 0], "{at}");
        }
    }
}

fn snapshot(release: Release) -> Cluster {
    let mut input = Input::new(embedded_catalog());
    input.read_paths(&[release.path("snapshot.json")]).unwrap();
    input.cluster()
}

fn the_digests_in_stored_claims_are_those_that_their_pools_and_pods_have_today(release: Release) {
    let cluster = snapshot(release);
    for claim in &cluster.node_claims {
        let template = cluster.resources.template_digest(&cluster.resources.pools[&claim.pool]);
        assert_eq!(template, Some(claim.template), "{}", claim.name);
    }
    assert_eq!(cluster.node_claims.len(), 4);

    // This claim's node still runs the one pod that it was launched for.
    let name = match release {
        Release::V1 => "default-jah1r7lj",
        Release::V1_1 => "default-yz9nhm37",
    };
    let claim = cluster.node_claims.iter().find(|it| it.name.as_str() == name).unwrap();
    let pod = cluster.pods.iter().find(|pod| pod.node == claim.status.node).unwrap();
    assert_eq!(Vec::from_iter(claim.reservations.iter().map(|it| it.shape)), [pod.shape.digest()]);
}

/// The first release's snapshots had none.
#[test]
fn a_snapshots_history_opens_whole() {
    let file: Value = Release::V1_1.frozen("snapshot.json").parse().unwrap();
    let history = snapshot(Release::V1_1).history;
    let evictions = Vec::from_iter(history.recent_evictions.iter().map(|it| json!([it.namespace, it.owner, it.at])));
    let read = json!({ "version": 1, "pools": history.pools, "evictions": evictions });
    assert_eq!(losses("history", &file["items"][0]["spec"]["history"], &read), [""; 0]);
}
