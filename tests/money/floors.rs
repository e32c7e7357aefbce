//! A team's `minOnDemandPercent`.

use serde_json::Value;
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use super::support::{OF_WEB, plan, run, sorted};

fn floor(percent: u32) -> Manifest {
    team_policy("shop", &format!("{{module: 'builtin:team-limits', config: {{minOnDemandPercent: {percent}}}}}"))
}

fn either() -> Manifest {
    let pool = open_pool("default").require(TYPE, "In", "m5.xlarge").require(ZONE, "In", &format!("{A}, {B}"));
    let pool = pool.require(CAPACITY, "In", "spot, on-demand");
    pool.with("spec.disruption", "{consolidateAfter: 0s, evictionCost: 0, budgets: [{nodes: '100%'}]}")
}

/// Each of its pods fills a node.
fn web_on(capacity_types: &[&str]) -> Vec<Manifest> {
    let occupied = |(index, capacity_type)| {
        let name = format!("n{index}");
        let pod = pod(&name, "3").on(&name).ready().namespace("shop").with("metadata.ownerReferences", OF_WEB);
        [member(&name).labels(&format!("{{{TYPE}: m5.xlarge, {CAPACITY}: {capacity_type}}}")), pod]
    };
    capacity_types.iter().enumerate().flat_map(occupied).collect()
}

fn replacements(plan: &Value) -> Vec<&str> {
    let moves = plan["disruptions"].as_array().unwrap().iter();
    moves.flat_map(|it| sorted(&it["replacements"], "capacityType")).collect()
}

#[test]
fn each_workload_gets_its_share_rounded_up_and_other_teams_none() {
    let apps = [pods("web", 5, "3").namespace("shop"), pods("lone", 1, "3").namespace("shop"), pods("other", 2, "3")];
    let on_demand = |policy: Manifest| {
        let plan = plan(&[&apps[..], &[either(), policy]].concat());
        let launches = plan["launches"].as_array().unwrap().iter().filter(|it| it["capacityType"] == "on-demand");
        let mut pods = Vec::from_iter(launches.map(|it| it["pods"][0].as_str().unwrap().to_owned()));
        pods.sort();
        pods.join(" ")
    };
    assert_eq!(on_demand(floor(30)), "shop/lone-0 shop/web-0 shop/web-1");
    assert_eq!(on_demand(floor(0)), "");
    assert_eq!(on_demand(floor(30).with("spec.mode", "Audit")), "");

    let only_spot = open_pool("default").require(CAPACITY, "In", "spot");
    let plan = plan(&[only_spot, apps[0].clone(), floor(20)]);
    assert_eq!(sorted(&plan["unschedulable"], "pod"), ["shop/web-0"]);
    assert!(plan["unschedulable"][0]["reason"].as_str().unwrap().contains("on-demand floor"));
}

#[test]
fn consolidation_moves_only_what_is_above_the_floor_and_a_shortfall_is_made_good() {
    let planned = |capacity_types: &[&str]| plan(&[web_on(capacity_types), vec![either(), floor(50)]].concat());
    assert_eq!(replacements(&planned(&["on-demand"; 4])), ["spot", "spot"]);
    assert_eq!(replacements(&planned(&["on-demand", "on-demand", "spot", "spot"])), [""; 0]);

    let short = planned(&["on-demand", "spot", "spot", "spot"]);
    assert_eq!((replacements(&short), sorted(&short["refusedPods"], "pod")), (vec!["on-demand"], vec!["shop/n1"]));
}

#[test]
fn it_holds_through_interruptions_lost_nodes_and_a_rollout() {
    let events = "{after: 1h, fault: InstanceLost, pool: default, count: 4}, {after: 3h, rollout: shop/web}";
    let days = scenario(&format!("{{duration: 48h, spotLifetime: 12h, events: [{events}]}}"));
    let run = run(&["simulate"], &[either(), pods("web", 6, "3").namespace("shop"), floor(50), days]);
    let per_hour = run["cost"].as_f64().unwrap() / 48.0 / (3.0 * 0.192 + 3.0 * 0.0768);
    // One pod more or less on demand would be 14%.
    assert!((0.99..1.05).contains(&per_hour) && run["interruptions"].as_u64() > Some(5), "{per_hour} {run:#}");
}

#[test]
fn the_webhook_keeps_it_where_spot_nodes_have_room_for_every_pod() {
    let mut cluster = Cluster::installed("cloud=sim");
    let roomy = pods("anchor", 1, "100m").select(CAPACITY, "spot");
    cluster.put([
        class(),
        either().with("spec.disruption.consolidateAfter", "Never"),
        namespace("shop"),
        floor(50),
        roomy,
    ]);
    let webhook = cluster.point_webhooks_here();
    cluster.run(&[&webhook]);
    let spot_node = cluster.await_running("anchor", 1).into_values().next().unwrap();
    wait_for("the webhook", || {
        let bare = pod("a", "1").namespace("shop").to_string();
        let admitted = cluster.try_kubectl(&["create", "--dry-run=server", "-ojson", "-f", "-"], &bare).success();
        holds(admitted.contains("capacity-type"), ())
    });
    let on_demand = |count| cluster.await_running("web", count).values().filter(|node| **node != spot_node).count();
    cluster.put([pods("web", 6, "100m").namespace("shop")]);
    assert!(on_demand(6) >= 3);
    let moves = cluster.kubectl(&["get", "events", "-A", "--field-selector=reason=NodeRefused", "-oname"]);
    assert_eq!(moves, "", "the floor was met without moving a pod");
    assert!(cluster.kubectl(&["get", "configmaps", "-A", "-oname"]).contains("tenon-on-demand"));
}

#[test]
fn a_floor_that_cannot_be_met_buys_no_nodes_in_vain_during_an_upgrade() {
    let events = format!("{{after: 1h, apply: {}}}, {{after: 2h, upgrade: default}}", floor(50));
    let hours = scenario(&format!("{{duration: 6h, spotLifetime: Never, events: [{events}]}}"));
    let only_spot = open_pool("default").require(TYPE, "In", "m5.xlarge").require(CAPACITY, "In", "spot");
    let run = run(&["simulate"], &[only_spot, pods("web", 4, "3").namespace("shop"), hours]);
    assert!(run["launches"] == 6 && run["evictions"] == 2 && run["pendingAtEnd"] == 0, "{run:#}");
}

#[test]
fn a_fixed_pool_keeps_its_size_while_pods_are_moved_off_it() {
    let fixed = open_pool("fixed").require(TYPE, "In", "m5.large").require(CAPACITY, "In", "spot");
    let hours = scenario("{duration: 3h, spotLifetime: Never}");
    let apps = pods("web", 4, "300m").namespace("shop");
    let run =
        run(&["simulate"], &[fixed.with("spec.replicas", "2"), pool("default", "m5.large"), apps, floor(50), hours]);
    let spot_hours = run["instanceTypes"]["m5.large"]["spot"]["nodeHours"].as_f64().unwrap();
    assert!((5.9..6.01).contains(&spot_hours) && run["rollouts"] == serde_json::json!([]), "{run:#}");
}
