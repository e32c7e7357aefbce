//! The scenarios in `scenes/`, played by the binary with the built-in policies.

use serde_json::Value;
use tenon_tests::binary::{finish, repository, tenon};

fn evictions(scene: &str) -> u64 {
    let path = repository().join(format!("tests/control/scenes/{scene}.yaml"));
    let summary: Value =
        finish(tenon().args(["simulate", "-o", "json", "-f"]).arg(path), "").success().parse().unwrap();
    summary["evictions"].as_u64().unwrap()
}

#[test]
fn running_nodes_keep_their_discount_when_their_type_sells_out() {
    assert!(evictions("discounted-type-sells-out") <= 1);
}

#[test]
fn a_policy_that_refuses_every_type_pins_no_node() {
    assert_eq!(evictions("policy-pins-a-node-past-its-deadline"), 2);
}
