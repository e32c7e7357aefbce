//! Pods' own hours, which hold with no policy resource.

use std::time::Duration;

use serde_json::{Value, json};
use tenon_policy::{Hours, PolicySet};
use tenon_tests::binary::finish;

use super::support::objects::*;
use super::support::scene::{NOW, Scene};
use super::support::{assert_has, cli};

const OFFICE: &str = "karpenter.sh/do-not-disrupt-during";

fn annotated(workload: Value, annotations: Value) -> Value {
    workload.with("spec.template.metadata.annotations", annotations)
}

fn at(hour: u64) -> jiff::Timestamp {
    NOW + Duration::from_secs((hour - 12) * 3600)
}

#[test]
fn hours_hold_every_replica_in_every_namespace() {
    let scene = Scene::new(&[
        annotated(web("shop").with("spec.replicas", 2), json!({ OFFICE: "08:00 - 18:00" })),
        annotated(web("kube-system"), json!({ "tenon.dev/maintenance": "18:00 – 20:00" })),
        web("blog"),
        namespace("shop", json!({ "tenon.dev/policy-mode": "Audit" })),
    ]);
    let holds = scene.holds(NOW);
    assert_eq!(scene.kept(&holds), ["kube-system/web-0", "shop/web-0", "shop/web-1"]);
    assert!(holds.iter().all(|hold| hold.policy == Hours::id() && hold.until == Some(at(18))), "{holds:?}");
    assert_eq!(scene.holds(at(18)), []);
    assert_eq!(scene.kept(&scene.holds(at(20))), ["kube-system/web-0"]);
}

#[test]
fn hours_and_policies_must_all_allow() {
    let scene = Scene::new(&[
        annotated(web("shop"), json!({ OFFICE: "08:00-18:00" })),
        team("shop", "allows", unruly("none")),
        team("shop", "late", spec("builtin:maintenance-window", json!({ "deny": ["18:00-20:00"] }))),
    ]);
    assert!(scene.holds(NOW).iter().any(|hold| hold.policy == Hours::id()));
    assert_eq!(Vec::from_iter(scene.holds(at(19)).iter().map(|hold| hold.policy.name.to_string())), ["late"]);
    assert_eq!(scene.holds(at(20)), []);
}

#[test]
fn unreadable_hours_hold_and_name_only_their_own_pod() {
    let scene = Scene::new(&[
        annotated(deployment("shop", "typo"), json!({ "tenon.dev/maintenance": "at night" })),
        annotated(web("shop"), json!({ "tenon.dev/maintenance": "11:00-13:00" })),
    ]);
    assert_eq!(scene.kept(&scene.holds(NOW)), ["shop/typo-0"]);
    let [warning] = &scene.take_logs()[..] else { panic!("expected one warning") };
    assert_has(warning, "shop/typo-0: unreadable hours: annotation tenon.dev/maintenance");
}

#[test]
fn pods_with_hours_stay_until_their_hours_can_be_read() {
    let mut scene = Scene::new(&[annotated(web("kube-system"), json!({ OFFICE: "01:00-02:00" })), web("blog")]);
    assert_eq!(scene.holds(NOW), []);
    scene.policies = PolicySet::new([], scene.runner.clone());
    assert_eq!(scene.kept(&scene.holds(NOW)), ["kube-system/web-0"]);
}

/// The plan, and its warnings, for a drifted node with one pod.
fn plan_drift(annotations: &Value, now: &str) -> (Value, String) {
    let labels = json!({
        "tenon.dev/nodepool": "default", "tenon.dev/initialized": "true", "kubernetes.io/arch": "amd64",
        "node.kubernetes.io/instance-type": "m4.large", "topology.kubernetes.io/zone": "us-east-1a",
        "karpenter.sh/capacity-type": "on-demand",
    });
    let node = json!({
        "apiVersion": "v1", "kind": "Node", "metadata": { "name": "old", "labels": labels },
        "status": {
            "allocatable": { "cpu": "1930m", "memory": "7Gi", "pods": "20" },
            "conditions": [{ "type": "Ready", "status": "True" }],
        },
    });
    let owner = json!({ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1", "controller": true });
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": { "name": "web", "namespace": "shop", "annotations": annotations, "ownerReferences": [owner] },
        "spec": web("shop")["spec"]["template"]["spec"].clone().with("nodeName", "old"),
        "status": { "phase": "Running" },
    });
    let finished = finish(cli::tenon().args(["plan", "-f", "-", "-o", "json", "--now", now]), &list(&[node, pod]));
    let warnings = finished.stderr.clone();
    (serde_json::from_str(&finished.success()).unwrap(), warnings)
}

#[test]
fn plan_lets_hours_narrow_do_not_disrupt() {
    let annotations = json!({ "karpenter.sh/do-not-disrupt": "true", OFFICE: "08:00 - 18:00" });
    let (by_day, _) = plan_drift(&annotations, "2026-06-01T12:00:00Z");
    assert_eq!(by_day["disruptions"], json!([]));
    assert_eq!(by_day["held"][0]["until"], "2026-06-01T18:00:00Z");
    assert_has(by_day["held"][0]["by"].as_str().unwrap(), OFFICE);

    let (by_night, _) = plan_drift(&annotations, "2026-06-01T18:00:00Z");
    assert_eq!((&by_night["disruptions"][0]["nodes"], &by_night["held"]), (&json!(["old"]), &json!([])));
}

#[test]
fn plan_warns_once_of_unreadable_hours() {
    let (plan, warnings) = plan_drift(&json!({ OFFICE: "9-5" }), "2026-06-01T23:00:00Z");
    assert_eq!(plan["disruptions"], json!([]));
    assert_eq!(warnings.matches("warning: Pod shop/web: unreadable hours").count(), 1, "{warnings}");
}
