//! What is planned while a pricing policy has no answer.

use std::sync::Arc;

use serde_json::{Value, json};
use tenon_model::{Plan, PlanInput, PoolOfferings};
use tenon_tests::manifests::{self, Manifest};

use super::support::assert_has;
use super::support::objects::*;
use super::support::scene::{NOW, Scene};

/// A pod that an m5.large would hold runs on an m5.xlarge. Another node is empty, and a third is needed.
fn scene(policy: Value) -> Scene {
    let pool = manifests::m5_pool().with("spec.disruption.consolidateAfter", "0s");
    let cluster: [Manifest; 5] = [
        pool.with("spec.disruption.budgets", "[{nodes: 100%}]"),
        manifests::member("roomy"),
        manifests::running("web", "1", "roomy"),
        manifests::member("empty").taint("closed", "NoSchedule").taint("for-good", "NoExecute"),
        manifests::pod("large", "6").select(manifests::ZONE, manifests::B).apart(manifests::HOST, "web"),
    ];
    let objects = cluster.iter().map(|it| it.to_string().parse().unwrap());
    Scene::new(&Vec::from_iter(objects.chain([platform("prices", policy)])))
}

/// With the list prices changed. An absurd one makes the call fail.
fn plan_with_list_prices(scene: &Scene, price: impl Fn(&str, f64) -> f64) -> Plan {
    let input = scene.cluster.plan_input();
    let listed = |offered: &Arc<PoolOfferings>| {
        Arc::new(offered.repriced(|_, it| Some(price(&offered.node_type(it).instance.name, it.price))))
    };
    let input = PlanInput { pool_offerings: input.pool_offerings.iter().map(listed).collect(), ..input.clone() };
    tenon_planner::plan(&input, &scene.policies, NOW, Default::default())
}

fn removed(plan: &Plan) -> Vec<&str> {
    plan.disruptions.iter().flat_map(|it| &it.nodes).map(|node| node.as_str()).collect()
}

#[test]
fn the_last_prices_hold_while_the_policy_has_no_answer_for_a_new_catalog() {
    let discounts = json!([{ "instanceTypes": ["m5.xlarge"], "percent": 75 }, { "percent": 10 }]);
    let scene = scene(spec("builtin:pricing", json!({ "discounts": discounts })));
    assert_eq!(removed(&scene.plan().0), ["empty"]);

    let plan = plan_with_list_prices(&scene, |name, price| match name {
        "m5.4xlarge" => 1e10,
        "m5.2xlarge" => 0.4,
        _ => price,
    });
    assert_eq!(scene.failures().len(), 1);
    assert_eq!((removed(&plan), &plan.held), (vec!["empty"], &Vec::new()));
    assert!((plan.launches[0].price_per_hour - 0.36).abs() < 1e-9, "a new list price keeps its discount: {plan:?}");
}

#[test]
fn without_prices_nodes_are_launched_and_empty_ones_go_but_no_pod_is_moved() {
    let working = scene(spec("builtin:pricing", json!({ "discounts": [{ "percent": 10 }] })));
    assert_eq!(removed(&working.plan().0), ["empty", "roomy"]);

    let plan = scene(unruly("outOfRange").with("failurePolicy", "Ignore")).plan().0;
    assert_eq!((plan.launches.len(), removed(&plan)), (1, vec!["empty"]));
    assert_has(&plan.held[0].by.to_string(), "PlatformPolicy prices: it has given no prices for pool default");

    let audited = scene(unruly("outOfRange").with("mode", "Audit"));
    assert_eq!(removed(&audited.plan().0), ["empty", "roomy"]);
}
