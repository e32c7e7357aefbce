//! Reserved Instances and Savings Plans: the bill, launches, moves, and a running cluster.

use serde_json::{Value, json};
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;

use super::support::{DEFAULT_VOLUME, assert_dollars, plan, run, scene, sorted};

fn reserved(instance_type: &str, count: u32) -> Manifest {
    commitment(
        "ri",
        &format!("type: ReservedInstance, instanceType: {instance_type}, count: {count}, dollarsPerHour: 0.12"),
    )
}

fn compute_plan(dollars: f64) -> Manifest {
    commitment("plan", &format!("type: ComputeSavingsPlan, dollarsPerHour: {dollars}, discountPercent: 25"))
}

/// A node of the pool with one pod of 3 CPUs, or of 1.5 on a large.
fn occupied(name: &str, instance_type: &str, capacity_type: &str) -> [Manifest; 2] {
    let cpu = if instance_type.ends_with(".large") { "1500m" } else { "3" };
    [
        member(name).labels(&format!("{{{TYPE}: {instance_type}, {CAPACITY}: {capacity_type}}}")),
        running(name, cpu, name),
    ]
}

/// Its nodes have no side costs.
fn diskless() -> Manifest {
    class().with("spec.rates.gibPerMonth.gp3", "0")
}

fn either(types: &str) -> Manifest {
    open_pool("default").require(TYPE, "In", types).require(ZONE, "In", &format!("{A}, {B}"))
}

fn thrifty(pool: Manifest) -> Manifest {
    pool.with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '100%'}]}")
}

#[test]
fn the_scenes_give_their_answers() {
    let reserved = scene("reserved-instances-first");
    assert_eq!(sorted(&reserved["launches"], "instanceType"), ["m5.xlarge", "m5.xlarge", "m6a.xlarge"]);
    assert_dollars(&reserved["billPerHour"]["after"], 0.24 + 0.1728 + 3.0 * DEFAULT_VOLUME);
    assert_dollars(&reserved["costPerHour"]["after"], 2.0 * 0.192 + 0.1728);
    assert_eq!(sorted(&scene("savings-plan-before-spot")["launches"], "capacityType"), ["on-demand", "spot", "spot"]);
}

#[test]
fn the_bill_follows_awss_order() {
    let fleet = [("a", "m5.large"), ("b", "m5.2xlarge"), ("c", "c5.xlarge"), ("d", "c5.xlarge")];
    let terms = [reserved("m5.xlarge", 1), compute_plan(0.31).with("spec.familyDiscountPercents", "C5: 30")];
    let bill = |fleet: &[(&str, &str)]| {
        let nodes = fleet.iter().flat_map(|(name, instance_type)| occupied(name, instance_type, "on-demand"));
        plan(&Vec::from_iter(nodes.chain(terms.clone()).chain([open_pool("default"), diskless()])))["billPerHour"]["before"].take()
    };
    assert_dollars(&bill(&fleet), 0.622);
    assert_dollars(&bill(&[&fleet[..], &[("e", "m5.large")]].concat()), 0.622 + 0.096);
    assert_dollars(&bill(&[fleet[0], fleet[2], fleet[3]]), 0.622 - 0.192);
}

#[test]
fn each_kind_covers_only_what_aws_lets_it() {
    let used = |terms: Manifest, node: Manifest| {
        plan(&[open_pool("default"), terms, node])["commitments"][0]["usedPercentBefore"].take()
    };
    let of_type = |name: &str| member("n").labels(&format!("{TYPE}: {name}"));
    let family = commitment("it", "type: InstanceSavingsPlan, family: M5, dollarsPerHour: 0.24, discountPercent: 50");
    let cases = [
        (reserved("m5.xlarge", 1), of_type("m5.large"), 50.0),
        (reserved("m5.24xlarge", 2), of_type("m5.metal"), 50.0),
        (reserved("m5.xlarge", 1), of_type("m5a.xlarge"), 0.0),
        (reserved("m5.xlarge", 1), member("n").labels(&format!("{CAPACITY}: spot")), 0.0),
        (reserved("m5.xlarge", 1).with("spec.zone", A), member("n"), 100.0),
        (reserved("m5.xlarge", 1).with("spec.zone", B), member("n"), 0.0),
        (reserved("m5.xlarge", 1).with("spec.zone", A), of_type("m5.large"), 0.0),
        (reserved("g5.2xlarge", 1), of_type("g5.xlarge"), 0.0),
        (family.clone(), member("n"), 40.0),
        (family, of_type("c5.xlarge"), 0.0),
        (reserved("m5.xlarge", 2), node("of-a-group", A).labels(&format!("{TYPE}: m5.xlarge")), 50.0),
    ];
    for (terms, node, percent) in cases {
        assert_eq!(used(terms.clone(), node.clone()), json!(percent), "{terms}\n{node}");
    }
}

#[test]
fn a_compute_plan_pays_for_fargate_and_not_for_a_rack() {
    let on = |site: [Manifest; 2]| {
        plan(&[&site[..], &[compute_plan(1.0), pods("web", 1, "1")]].concat())["commitments"][0].take()
    };
    assert!(on(fargate("default"))["usedPercentAfter"].as_f64().unwrap() > 3.0);
    assert_eq!(on(outpost("{m5.xlarge: 1}"))["usedPercentAfter"], 0.0);
}

#[test]
fn a_plan_goes_to_the_pods_that_cannot_use_spot_and_a_zonal_reservation_picks_its_zone() {
    let steady = pods("steady", 12, "3").select(CAPACITY, "on-demand");
    let launches =
        plan(&[either("m5.xlarge"), compute_plan(0.144 * 14.0), steady, pods("batch", 20, "3")])["launches"].take();
    assert_eq!(sorted(&launches, "capacityType").iter().filter(|it| **it == "on-demand").count(), 14);

    let zonal = plan(&[either("m5.xlarge"), reserved("m5.xlarge", 3).with("spec.zone", B), pods("web", 20, "3")]);
    assert_eq!(zonal["commitments"][0]["usedPercentAfter"], 100.0);
    assert_dollars(&zonal["billPerHour"]["after"], 0.12 + 17.0 * 0.0768 + 20.0 * DEFAULT_VOLUME);
}

#[test]
fn pods_preferences_and_the_pools_limit_still_hold() {
    let (pool, terms) = (pool("default", "m6a.large, m5.xlarge"), reserved("m5.xlarge", 4));
    let types = |manifests: &[Manifest]| sorted(&plan(manifests)["launches"], "instanceType").join(" ");
    assert_eq!(types(&[pool.clone(), terms.clone(), pods("web", 1, "1")]), "m5.xlarge");
    assert_eq!(types(&[pool.clone().limits("cpu: 2"), terms.clone(), pods("web", 1, "1")]), "m6a.large");
    assert_eq!(types(&[pool, terms, pods("web", 1, "1").prefer_node(1, TYPE, "m6a.large")]), "m6a.large");
}

#[test]
fn a_move_is_judged_by_the_whole_bill() {
    let moves = |more: &[Manifest], capacity_type| {
        let pool = thrifty(either("m5.xlarge, m6a.xlarge"));
        plan(&[&occupied("n", "m5.xlarge", capacity_type)[..], &[pool], more].concat())["disruptions"].take()
    };
    assert_eq!(moves(&[], "on-demand")[0]["replacements"][0]["capacityType"], "spot");
    assert_eq!(moves(&[reserved("m5.xlarge", 1)], "on-demand"), json!([]));
    let onto_the_reservation = moves(&[reserved("m5.xlarge", 1)], "spot")[0].take();
    let replacement = &onto_the_reservation["replacements"][0];
    assert_eq!(
        (&replacement["capacityType"], &replacement["instanceType"]),
        (&json!("on-demand"), &json!("m5.xlarge"))
    );
    // As an m6a.xlarge it would cost more than the spot node did.
    assert_eq!(replacement["alternatives"], json!([]));
    assert_dollars(&onto_the_reservation["savingsPerHour"], 0.0768);
}

#[test]
fn an_upgrade_keeps_using_the_reservation_that_the_old_node_used() {
    let newer = pool("default", "m5.xlarge, m6a.xlarge").labels("version: v2");
    let plan = plan(&[&occupied("n", "m5.xlarge", "on-demand")[..], &[newer, reserved("m5.xlarge", 1)]].concat());
    assert_eq!(sorted(&plan["disruptions"][0]["replacements"], "instanceType"), ["m5.xlarge"]);
}

#[test]
fn when_a_commitment_ends_its_nodes_move_once_and_its_price_stops() {
    let ending = reserved("m5.xlarge", 2).with("spec.until", "'2026-01-05T10:00:00Z'");
    let day = scenario("{start: '2026-01-05T00:00:00Z', duration: 20h, spotLifetime: Never}");
    let run = run(&["simulate"], &[diskless(), thrifty(either("m5.xlarge")), ending, pods("web", 3, "3"), day]);
    let (bill, ideal) = (run["bill"].as_f64().unwrap(), 10.0 * (0.12 + 0.0768) + 10.0 * 3.0 * 0.0768);
    assert!((ideal..ideal * 1.03).contains(&bill) && run["evictions"] == 2, "{run:#}");
    assert!((run["idealCost"].as_f64().unwrap() - ideal).abs() < 0.01, "{run:#}");
}

#[test]
fn a_mistake_is_refused_with_its_field() {
    let mistakes = [
        (reserved("m5.xlagre", 1), "no instance type \"m5.xlagre\""),
        (reserved("m5.xlarge", 1).with("spec.zone", "use1-az1"), "in a zone \"use1-az1\""),
        (
            reserved("m5.xlarge", 1).with("spec.family", "m5"),
            "spec.family: the type ReservedInstance has no such field",
        ),
        (commitment("it", "type: ComputeSavingsPlan, dollarsPerHour: 1"), "needs discountPercent"),
        (compute_plan(-1.0), "spec.dollarsPerHour"),
        (
            compute_plan(1.0).with("spec.familyDiscountPercents", "m55: 120"),
            "familyDiscountPercents.m55: it is out of range",
        ),
    ];
    for (manifest, words) in mistakes {
        let finished = finish(tenon().args(["plan", "-f", "-"]), &manifest.to_string());
        assert!(finished.status == Some(2) && finished.stderr.contains(words), "{finished:?}");
    }
}

#[test]
fn the_operator_moves_onto_a_new_commitment_and_reports_its_use() {
    let cluster = Cluster::start();
    cluster.put([
        thrifty(pool("default", "m5.xlarge, m6a.xlarge")).with("spec.disruption.evictionCost", "0"),
        pods("web", 1, "3"),
    ]);
    let old = cluster.await_running("web", 1).into_values().collect();
    assert_eq!(cluster.types_of("web"), ["m6a.xlarge".into()].into());
    cluster.put([reserved("m5.xlarge", 2), reserved("m5.xlagre", 1).with("metadata.name", "typo")]);
    cluster.await_moved("web", 1, &old);
    assert_eq!(cluster.types_of("web"), ["m5.xlarge".into()].into());
    let await_status =
        |status: Value| cluster.await_any("commitments.tenon.dev", "the status", |it| it["status"] == status);
    await_status(json!({ "usedPercent": 50, "message": "" }));
    await_status(json!({ "usedPercent": 0, "message": "the catalog has no instance type \"m5.xlagre\"" }));
}
