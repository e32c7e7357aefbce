//! Scores weigh prices within a tier.

use tenon_tests::manifests::*;

use super::support::assert_has;
use super::support::offline::{self, each, member_of_type, replica, rules};

/// Per hour: $0.077, $0.0864 and $0.11592.
const TYPES: &str = "m6g.large, m6a.large, m7a.large";

fn launched(config: &str, pool: Manifest) -> Vec<String> {
    let plan = offline::plan(&[], &[pool, rules(config), pod("a", "1500m").namespace("shop"), pod("b", "1500m")]);
    let of = |pod: &str| plan["launches"].as_array().unwrap().iter().find(|it| it["pods"][0] == pod).unwrap().clone();
    assert_eq!(of("default/b")["instanceType"], "m6g.large", "another team's pod goes by price");
    let own = of("shop/a");
    let types = [own["instanceType"].clone()].into_iter().chain(own["alternatives"].as_array().unwrap().clone());
    types.map(|it| it.as_str().unwrap().into()).collect()
}

#[test]
fn a_type_wins_if_its_score_outweighs_its_price_and_tiers_and_the_pools_premium_still_hold() {
    let pool = || pool("default", TYPES);
    let faster = |by: &str| format!("score: \"instance.family == 'm7a' ? {by} : 1000\"");
    assert_eq!(launched(&faster("1400"), pool()), ["m6g.large", "m7a.large", "m6a.large"]);
    assert_eq!(launched(&faster("1600"), pool()), ["m7a.large", "m6g.large", "m6a.large"]);
    let tiered = format!("{{{}, prefer: [\"instance.generation == 6\"]}}", faster("9000"));
    assert_eq!(launched(&tiered, pool())[0], "m6g.large");
    assert_eq!(launched(&faster("1600"), pool().with("spec.maxPremium", "'10%'"))[0], "m6g.large");
}

#[test]
fn other_pods_share_a_scored_node_and_consolidation_does_not_undo_the_choice() {
    let (pool, policy) = (pool("default", TYPES), rules("score: \"instance.family == 'm7a' ? 2 : 1\""));
    let plan = offline::plan(&[], &[pool.clone(), policy.clone(), pod("a", "1").namespace("shop"), pod("b", "500m")]);
    assert_eq!(each(&plan["launches"], "instanceType"), ["m7a.large"]);

    let running = [
        pool.with("spec.disruption", "{evictionCost: 0, consolidateAfter: 0s}"),
        member_of_type("n", "m7a.large"),
        replica("a", "n"),
    ];
    assert_eq!(offline::plan(&[], &running)["disruptions"][0]["replacements"][0]["instanceType"], "m6g.large");
    assert_eq!(offline::plan(&[], &[&running[..], &[policy]].concat())["disruptions"], serde_json::json!([]));
}

#[test]
fn a_score_that_is_not_above_zero_fails_the_call() {
    let plan = offline::plan(&[], &[m5_pool(), rules("score: instance.gpus"), pod("a", "1").namespace("shop")]);
    assert_has(each(&plan["unschedulable"], "reason")[0], "it gave the score 0; scores are finite and above zero");
}
