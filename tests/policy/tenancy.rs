//! What a team's policy can see and change, and the platform's say over it.

use serde_json::json;
use tenon_model::NoPolicies;

use super::support::objects::*;
use super::support::scene::{NOW, Scene};
use super::support::{assert_has, cli};

#[test]
fn a_team_sees_and_affects_only_its_own_pods() {
    let scene = Scene::new(&[web("blog"), deployment("shop", "cart"), team("shop", "nosy", unruly("refuse"))]);
    let (workload, pod) = ("sees workload shop Deployment/cart", "sees pod cart-0");
    assert_eq!(scene.plan().type_of("blog/web-0"), CHEAPEST);
    assert_eq!(scene.take_logs(), [workload]);
    assert_eq!(scene.kept(&scene.holds(NOW)), ["shop/cart-0"]);
    assert_eq!(scene.take_logs(), [workload, pod]);
    assert_eq!(scene.kept(&scene.vetoes(2, 1.0)), ["shop/cart-0"]);
    assert_eq!(scene.take_logs(), [workload, pod, "sees 1 evictions"]);
}

#[test]
fn a_team_cannot_select_other_namespaces() {
    let policy = team("shop", "wide", filter(json!({})).with("namespaceSelector", json!({})));
    cli::assert_fails(&cli::plan(&[policy]), 2, "namespaceSelector");
}

#[test]
fn a_team_cannot_widen_the_pool_or_the_platforms_choice() {
    let scene = |allowed: &str| {
        Scene::new(&[
            web("shop"),
            platform("types", filter(json!({ "deny": ["m7g.*"] }))),
            team("shop", "types", filter(json!({ "allow": [allowed] }))),
        ])
    };
    for outside in ["c7g.large", "m7g.large"] {
        assert_has(scene(outside).plan().why_pending("shop/web-0"), "TeamPolicy shop/types refuses every offering");
    }
    let plan = scene("*").plan();
    let launch = plan.launch("shop/web-0");
    assert_eq!(&*launch.instance_type, TYPES[1]);
    assert!(launch.alternatives.iter().all(|other| TYPES[2..].contains(&&**other)), "{launch:?}");
}

#[test]
fn a_team_cannot_reprice() {
    let price = |policy| Scene::new(&[web("shop"), policy]).plan().launch("shop/web-0").price_per_hour;
    assert_eq!(price(platform("cheap", unruly("reprice"))), 0.001);
    assert_eq!(price(team("shop", "cheap", unruly("reprice"))), 0.0816);
    let refused = cli::plan(&[team("shop", "cheap", spec("builtin:pricing", json!({})))]);
    cli::assert_fails(&refused, 2, "use it in a PlatformPolicy");
}

#[track_caller]
fn assert_only_audited(scene: &Scene) {
    let (mut plan, plain) = (scene.plan().0, scene.plan_with(&NoPolicies).0);
    let audits = std::mem::take(&mut plan.audits);
    assert_eq!(plan, plain);
    assert_eq!(Vec::from_iter(audits.iter().map(|audit| &*audit.policy)), ["TeamPolicy shop/strict"]);
    assert_has(&audits[0].finding, "would refuse m7g.large for 1 pods: as it pleases");
    let objections = [scene.holds(NOW), scene.vetoes(1, 1.0)].concat();
    assert_eq!(Vec::from_iter(objections.iter().map(|objection| objection.audit)), [true, true]);
}

#[test]
fn audit_mode_reports_and_changes_nothing() {
    assert_only_audited(&Scene::new(&[web("shop"), team("shop", "strict", unruly("refuse").with("mode", "Audit"))]));
}

#[test]
fn an_audit_covers_the_nodes_that_are_starting_as_its_answer_may_have_come_after_their_launch() {
    let findings = |config, is_ready: bool| {
        let labels = json!({
            "tenon.dev/nodepool": "default",
            "tenon.dev/initialized": is_ready.to_string(),
            "node.kubernetes.io/instance-type": "m5.large",
            "topology.kubernetes.io/zone": "us-east-1a",
        });
        let status = json!({
            "allocatable": { "cpu": "2", "memory": "7Gi", "pods": "29" },
            "conditions": [{ "type": "Ready", "status": if is_ready { "True" } else { "False" } }],
        });
        let node = json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": "new", "labels": labels } });
        let policy = team("shop", "picky", filter(config).with("mode", "Audit"));
        let plan = Scene::new(&[web("shop"), node.with("status", status), policy]).plan().0;
        assert_eq!(plan.placements.len(), 1);
        String::from_iter(plan.audits.iter().map(|audit| &*audit.finding))
    };
    assert_has(&findings(json!({ "deny": ["m5.*"] }), false), "would refuse m5.large for 1 pods");
    assert_has(&findings(json!({ "prefer": ["c6i.*"] }), false), "would prefer other types to m5.large");
    assert_eq!(findings(json!({ "prefer": ["x1.*", "m5.*"] }), false), "");
    assert_eq!(findings(json!({ "deny": ["m5.*"] }), true), "");
}

#[test]
fn the_platform_can_force_a_namespace_to_audit() {
    let forced = namespace("shop", json!({ "tenon.dev/policy-mode": "Audit" }));
    let strict = team("shop", "strict", unruly("refuse").with("mode", "Enforce"));
    assert_only_audited(&Scene::new(&[web("shop"), forced.clone(), strict]));

    let scene = Scene::new(&[web("shop"), forced, platform("types", filter(json!({ "allow": ["m5.*"] })))]);
    assert_eq!(scene.plan().type_of("shop/web-0"), "m5.large", "the label is no way out of the platform's policies");
}

#[test]
fn a_failing_audited_policy_holds_nothing() {
    let broken = unruly("panic").with("mode", "Audit").with("config.inLimits", true);
    let scene = Scene::new(&[web("shop"), team("shop", "broken", broken)]);
    assert_eq!(scene.plan().type_of("shop/web-0"), CHEAPEST);
    let [limits, instances] = &scene.failures()[..] else { panic!("{:?}", scene.failures()) };
    assert!(instances.0.contains("instances hook") && limits.0.contains("limits hook"), "{instances:?} {limits:?}");
    assert_eq!(scene.kept(&scene.holds(NOW)), [""; 0]);
}

#[test]
fn each_team_gets_its_own_answers_however_many_calls_run_at_once() {
    let teams = Vec::from_iter((0..12).map(|index| (format!("team{index}"), TYPES[index % TYPES.len()])));
    let objects =
        teams.iter().flat_map(|(name, kind)| [web(name), team(name, "only", filter(json!({ "allow": [kind] })))]);
    let objects = Vec::from_iter(objects);
    let [alone, together] = [1, 8].map(|threads| Scene::with(&objects, |options| options.threads = threads).plan());
    for (name, kind) in &teams {
        assert_eq!(together.type_of(&format!("{name}/web-0")), *kind);
    }
    assert_eq!(alone.0, together.0);
}
