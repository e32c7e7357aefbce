//! The scenarios in `scenes/`, played by the binary with the built-in policies.

use serde_json::Value;
use tenon_tests::binary::{finish, repository, tenon};

fn play(scene: &str) -> Value {
    let path = repository().join(format!("tests/control/scenes/{scene}.yaml"));
    finish(tenon().args(["simulate", "-o", "json", "-f"]).arg(path), "").success().parse().unwrap()
}

fn evictions(scene: &str) -> u64 {
    play(scene)["evictions"].as_u64().unwrap()
}

#[test]
fn running_nodes_keep_their_discount_when_their_type_sells_out() {
    assert!(evictions("discounted-type-sells-out") <= 1);
}

#[test]
fn a_policy_that_refuses_every_type_pins_no_node() {
    assert_eq!(evictions("policy-pins-a-node-past-its-deadline"), 2);
}

#[test]
fn moved_pods_do_not_use_up_the_headroom() {
    let week = play("headroom-and-an-hourly-job");
    let number = |key: &str| week[key].as_f64().unwrap();
    assert!(number("evictions") <= 12.0 && number("cost") < number("idealCost") * 1.2, "{week}");
}

#[test]
fn ordinary_budgets_let_a_cluster_shrink() {
    let cost = play("ordinary-budgets-let-a-cluster-shrink")["cost"].as_f64().unwrap();
    assert!(cost <= 225.0, "{cost}");
}
