//! Which policies govern a pod, and how their answers add up.

use std::time::Duration;

use serde_json::{Value, json};

use super::support::assert_has;
use super::support::objects::*;
use super::support::scene::{NOW, Scene};

fn chosen(policies: &[Value]) -> String {
    Scene::new(&[policies, &[web("shop")]].concat()).plan().type_of("shop/web-0").into()
}

#[test]
fn policies_intersect() {
    let deny = |glob: &str| filter(json!({ "deny": [glob] }));
    let policies = [platform("a", deny("m7g.*")), team("shop", "b", deny("c6i.*")), team("shop", "c", deny("m6a.*"))];
    assert_eq!([1, 2, 3].map(|count| chosen(&policies[..count])), TYPES[1..]);
}

#[test]
fn platform_tiers_come_first_then_the_teams_then_price() {
    let prefer = |globs: &[&str]| filter(json!({ "prefer": globs }));
    let general = platform("general", prefer(&["m{5,6a}.*"]));
    assert_eq!(chosen(std::slice::from_ref(&general)), "m6a.large");
    assert_eq!(chosen(&[team("shop", "a", prefer(&["c6i.*", "m5.*"]))]), "c6i.large");
    assert_eq!(chosen(&[general, team("shop", "a", prefer(&["c6i.*", "m5.*"]))]), "m5.large");
}

#[test]
fn a_tier_with_nothing_that_fits_gives_way_to_the_next() {
    let amd64 = web("shop").with("spec.template.spec.nodeSelector", json!({ "kubernetes.io/arch": "amd64" }));
    let scene = Scene::new(&[amd64, team("shop", "a", filter(json!({ "prefer": ["m7g.*", "m5.*"] })))]);
    assert_eq!(scene.plan().type_of("shop/web-0"), "m5.large");
}

#[test]
fn selectors_choose_the_pods_that_a_policy_governs() {
    let only = |glob: &str| filter(json!({ "allow": [glob] }));
    let scene = Scene::new(&[
        web("shop"),
        deployment("shop", "cart"),
        web("bank"),
        namespace("bank", json!({ "tier": "gold" })),
        team("shop", "cart", only("m5.*").with("podSelector.matchLabels.app", "cart")),
        platform("gold", only("m6a.*").with("namespaceSelector.matchLabels.tier", "gold")),
    ]);
    let plan = scene.plan();
    let types = ["shop/web-0", "shop/cart-0", "bank/web-0"].map(|pod| plan.type_of(pod));
    assert_eq!(types, [CHEAPEST, "m5.large", "m6a.large"]);
}

#[test]
fn a_platform_policy_governs_only_its_pools() {
    let closed = |pools: Value| platform("closed", unruly("refuse").with("nodePools", pools));
    assert_eq!(chosen(&[pool("spare", &["m6i.large"]), closed(json!(["default"]))]), "m6i.large");
    assert_eq!(Scene::new(&[web("shop"), closed(json!(["spare"]))]).holds(NOW), []);
}

#[test]
fn every_policy_must_allow_maintenance() {
    let window =
        |name, hours: &str| team("shop", name, spec("builtin:maintenance-window", json!({ "allow": [hours] })));
    let scene = Scene::new(&[web("shop"), window("day", "08:00-20:00"), window("evening", "18:00-22:00")]);
    let at = |hour: u64| NOW + Duration::from_secs((hour - 12) * 3600);
    let holds = |hour| Vec::from_iter(scene.holds(at(hour)).iter().map(|it| (it.policy.name.to_string(), it.until)));
    assert_eq!(holds(12), [("evening".into(), Some(at(18)))]);
    assert_eq!(holds(19), []);
    assert_eq!(holds(21), [("day".into(), Some(at(24 + 8)))]);
}

#[test]
fn a_permissions_warning_is_reported() {
    let typo = web("shop").with("spec.template.metadata.annotations", json!({ "tenon.dev/maintenance": "at night" }));
    let scene = Scene::new(&[typo, platform("hours", spec("builtin:maintenance-window", json!({})))]);
    scene.holds(NOW);
    let logs = scene.take_logs();
    assert!(logs.iter().any(|line| line.starts_with("annotation tenon.dev/maintenance")), "{logs:?}");
}

#[test]
fn a_veto_names_the_pods_to_spare() {
    let guard = |least: f64| spec("builtin:consolidation-guard", json!({ "minSavingsPerHour": least }));
    let scene = Scene::new(&[web("shop"), web("blog"), team("shop", "a", guard(1.0)), team("blog", "a", guard(0.1))]);
    assert_eq!(scene.kept(&scene.vetoes(2, 0.5)), ["shop/web-0"]);
    assert_eq!(scene.vetoes(2, 2.0), []);
}

fn pricing(config: Value) -> Value {
    spec("builtin:pricing", config)
}

fn half_price_m5() -> Value {
    pricing(json!({ "discounts": [{ "instanceTypes": ["m5.*"], "percent": 50 }] }))
}

#[test]
fn pricing_policies_run_in_order_of_name_and_before_other_hooks() {
    let launch = |discount: &str, fee: &str| {
        let scene = Scene::new(&[
            web("shop"),
            platform(discount, half_price_m5()),
            platform(fee, pricing(json!({ "feePerNodeHour": 0.02 }))),
            team("shop", "thrifty", filter(json!({ "maxPricePerHour": 0.07 }))),
        ]);
        let launch = scene.plan().launch("shop/web-0").clone();
        (launch.instance_type.to_string(), (launch.price_per_hour * 1e3).round())
    };
    assert_eq!(launch("a", "b"), ("m5.large".into(), 68.0));
    assert_eq!(launch("b", "a"), ("m5.large".into(), 58.0));
}

#[test]
fn audited_pricing_is_only_reported() {
    let plan = Scene::new(&[web("shop"), platform("deal", half_price_m5().with("mode", "Audit"))]).plan();
    assert_eq!(plan.type_of("shop/web-0"), CHEAPEST);
    assert_has(&plan.0.audits[0].finding, "would change the price of 5 offerings of pool default");
}
