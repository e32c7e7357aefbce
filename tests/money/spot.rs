//! The risk that EC2 takes spot nodes back.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_tests::binary::{finish, tenon};
use tenon_tests::manifests::*;

use super::support::{NOW, OF_WEB, plan, run, sorted};

fn spot(types: &str, zones: &str) -> Manifest {
    open_pool("default").require(TYPE, "In", types).require(ZONE, "In", zones).require(CAPACITY, "In", "spot")
}

fn ignoring_risk(pool: Manifest) -> Manifest {
    pool.with("spec.disruption.interruptionCost", "0")
}

fn simulate(manifests: &[Manifest], events: &str) -> Value {
    let day = scenario(&format!("{{duration: 12h, spotLifetime: Never, events: [{events}]}}"));
    run(&["simulate"], &[manifests, &[day]].concat())
}

#[test]
fn the_spot_advisor_decides_between_types_of_one_price() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spot-advisor-data.json");
    let cluster = [spot("m5.xlarge, m6i.xlarge", A), pods("web", 1, "3")];
    let write = |region: &str, linux: Value| {
        let data = json!({ "ranges": [], "spot_advisor": { region: { "Linux": linux, "Windows": {} } } });
        std::fs::write(&path, data.to_string()).unwrap();
    };
    let arguments = ["plan", "--now", NOW, "--spot-advisor", path.to_str().unwrap()];
    for (risky, safe) in [("m5.xlarge", "m6i.xlarge"), ("m6i.xlarge", "m5.xlarge")] {
        write("us-east-1", json!({ risky: { "s": 60, "r": 4 }, safe: { "s": 60, "r": 0 } }));
        let plan = run(&arguments, &cluster);
        assert_eq!(sorted(&plan["launches"], "instanceType"), [safe]);
        assert_eq!(plan["costPerHour"]["after"], 0.0768, "the risk is on no bill");
    }
    let refusal = || finish(tenon().args(arguments).args(["-f", "-"]), &class().to_string()).stderr;
    write("eu-west-1", json!({ "m5.xlarge": { "r": 1 } }));
    assert!(refusal().contains("has no Linux figures for us-east-1"), "{}", refusal());
    write("us-east-1", json!({ "m5.xlarge": { "r": 5 } }));
    assert!(refusal().contains("m5.xlarge has the range r: 5"), "{}", refusal());
}

#[test]
fn replicas_are_spread_over_pools_that_cost_nearly_the_same_and_no_others() {
    let running_on_m5 = [
        member("n").labels(&format!("{{{TYPE}: m5.xlarge, {CAPACITY}: spot}}")),
        pod("web-0", "3").on("n").ready().with("metadata.ownerReferences", OF_WEB),
    ];
    let by_type = |pool: Manifest, more: &[Manifest]| {
        let mut counts = BTreeMap::<String, u32>::new();
        let plan = plan(&[&[pool], more].concat());
        sorted(&plan["launches"], "instanceType").into_iter().for_each(|it| *counts.entry(it.into()).or_default() += 1);
        Vec::from_iter(counts.into_values())
    };
    let web = [pods("web", 4, "3")];
    assert_eq!(by_type(spot("m5.xlarge, m6i.xlarge", A), &web), [2, 2]);
    assert_eq!(by_type(ignoring_risk(spot("m5.xlarge, m6i.xlarge", A)), &web), [4]);
    // m6a is a tenth cheaper.
    assert_eq!(by_type(spot("m5.xlarge, m6a.xlarge", A), &web), [4]);

    let second = pod("web-1", "3").with("metadata.ownerReferences", OF_WEB);
    let plan = plan(&[&running_on_m5[..], &[spot("m5.xlarge, m6i.xlarge", A), second]].concat());
    assert_eq!(sorted(&plan["launches"], "instanceType"), ["m6i.xlarge"]);
}

#[test]
fn a_rebalance_recommendation_moves_the_pods_only_where_another_offering_exists() {
    let evictions = |pool: Manifest| {
        let run = simulate(&[pool, pods("web", 2, "1")], "{after: 1h, fault: RebalanceRecommendation, pool: default}");
        [run["evictions"].clone(), run["launches"].clone(), run["pendingAtEnd"].clone()]
    };
    assert_eq!(evictions(spot("m5.xlarge, m6i.xlarge", A)), [2, 2, 0]);
    assert_eq!(evictions(spot("m5.xlarge", A)), [0, 1, 0]);
    assert_eq!(evictions(ignoring_risk(spot("m5.xlarge, m6i.xlarge", A))), [0, 1, 0]);
}

#[test]
fn pods_return_from_on_demand_once_spot_is_back() {
    let pool = open_pool("default").require(TYPE, "In", "m5.4xlarge").require(ZONE, "In", A);
    let pool = pool.require(CAPACITY, "In", "spot, on-demand").with("spec.disruption.consolidateAfter", "0s");
    let run = simulate(&[pool, pods("web", 2, "7")], "{after: 1h, fault: SpotInterruption, pool: default}");
    // The first spot node, one on demand, and spot again.
    assert_eq!(run["launches"], 3, "{run:#}");
    assert!(run["cost"].as_f64().unwrap() < 12.0 * 0.768 * 0.4 * 1.15, "{run:#}");
}

#[test]
fn in_a_market_of_unequal_pools_what_tenon_has_seen_spares_pods() {
    let market = scenario("{duration: 96h, spotLifetime: 24h, spotSpread: 30}");
    let interrupted_pods = |pool: &Manifest| -> u64 {
        let cluster = [pool.clone(), pods("web", 6, "3"), market.clone()];
        let of_seed = |seed: &str| run(&["simulate", "--seed", seed], &cluster)["interrupted"].as_u64().unwrap();
        ["1", "2", "3"].map(of_seed).iter().sum()
    };
    let pool = spot("m5.xlarge, m6i.xlarge", &format!("{A}, {B}, {C}"));
    let (heeding, ignoring) = (interrupted_pods(&pool), interrupted_pods(&ignoring_risk(pool)));
    assert!(heeding < ignoring, "{heeding} against {ignoring}");
}
