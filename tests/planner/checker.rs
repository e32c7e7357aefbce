//! The checker is only worth running if it can fail.

use serde_json::{Value, json};
use tenon_model::Plan;
use tenon_tests::checker::Rule;
use tenon_tests::manifests::*;
use tenon_tests::restraints;

use super::fixture::Fixture;

/// The rule that a right plan for the manifests breaks after the edit.
#[track_caller]
fn broken_by(manifests: impl IntoIterator<Item = Manifest>, edit: impl FnOnce(&mut Plan)) -> Rule {
    let fixture = Fixture::new(manifests);
    let mut plan = fixture.plan();
    edit(&mut plan);
    fixture.check(&fixture.plan_input(), &plan).expect_err("the edit is noticed").rule
}

/// Sends the pods of every launch to the existing node `n`.
fn onto_n(plan: &mut Plan) {
    let pods = std::mem::take(&mut plan.launches).into_iter().flat_map(|launch| launch.pods);
    plan.placements.extend(pods.map(|pod| tenon_model::Assignment { pod, node: "n".into() }));
    plan.cost_per_hour.after = plan.cost_per_hour.before;
}

#[test]
fn it_notices_a_pod_on_a_node_that_refuses_it() {
    let (n, old, a) = (|| node("n", A), || pod("old", "100m").on("n"), || pod("a", "1"));
    let cases = [
        (Rule::Resources, vec![n(), pod("a", "4")]),
        (Rule::NodeAffinity, vec![n(), a().select(ZONE, B)]),
        (Rule::Taints, vec![n().taint("reserved", "NoSchedule"), a()]),
        (Rule::ClosedNode, vec![n().terminating(), a()]),
        (Rule::HostPorts, vec![n(), old().host_port(80), a().host_port(80)]),
        (Rule::AntiAffinity, vec![n(), old(), a().apart(HOST, "old")]),
        (Rule::AntiAffinity, vec![n(), old().apart(HOST, "a"), a()]),
        (Rule::Affinity, vec![n(), node("m", B), pod("db", "3900m").on("m"), a().near(ZONE, "db")]),
        (
            Rule::Spread,
            vec![n(), node("m", B).taint("x", "NoSchedule"), old().labels("app: a"), a().spread(ZONE, "a", "")],
        ),
        (Rule::Volumes, [vec![n(), a().claim("data")], volume("data", B).into()].concat()),
        (Rule::AttachLimits, [vec![n(), attach_limit("n", 0), a().claim("data")], volume("data", A).into()].concat()),
    ];
    for (rule, manifests) in cases {
        assert_eq!(broken_by(manifests.into_iter().chain([m5_pool()]), onto_n), rule);
    }
}

#[test]
fn it_notices_a_wrong_launch() {
    let simple = |pool: Manifest| [pool, pod("a", "1")];
    assert_eq!(broken_by(simple(m5_pool()), |plan| plan.launches[0].pods.push("default/a".into())), Rule::EachPodOnce);
    assert_eq!(broken_by(simple(m5_pool()), |plan| plan.launches[0].price_per_hour = 0.01), Rule::Cost);
    assert_eq!(
        broken_by(simple(m5_pool()), |plan| plan.launches[0].alternatives.push("c5.large".into())),
        Rule::Offering
    );
    assert_eq!(
        broken_by(simple(m5_pool().min_values(TYPE, 2)), |plan| plan.launches[0].alternatives.clear()),
        Rule::MinValues
    );
    let widen = |plan: &mut Plan| plan.launches[0].alternatives.push("m5.xlarge".into());
    assert_eq!(broken_by(simple(m5_pool().limits("cpu: 2")), widen), Rule::Limits);
}

/// Gives the field another value in each object of the kind that has it.
fn replacing(kind: &'static str, pointer: &'static str, value: Value) -> impl Fn(&mut Vec<Value>) {
    move |objects| {
        let fields = objects.iter_mut().filter(|it| it["kind"] == kind).filter_map(|it| it.pointer_mut(pointer));
        fields.for_each(|field| *field = value.clone());
    }
}

fn without(kind: &'static str) -> impl Fn(&mut Vec<Value>) {
    move |objects| objects.retain(|it| it["kind"] != kind)
}

/// Each bug is a planner that overlooks something: it is shown the cluster without it, and is judged by the whole.
#[test]
fn on_random_clusters_it_notices_each_restraint_that_a_planner_overlooks() {
    const HOURS: &str = "/metadata/annotations/tenon.dev~1do-not-disrupt-during";
    type Bug = Box<dyn Fn(&mut Vec<Value>)>;
    let no_limit = || json!({ "nodes": "100%" });
    let bugs: [(Rule, &str, Bug); 12] = [
        (Rule::NodeBudget, "first", Box::new(replacing("NodePool", "/spec/disruption/budgets/0", no_limit()))),
        (Rule::NodeBudget, "last", Box::new(replacing("NodePool", "/spec/disruption/budgets/2", no_limit()))),
        (Rule::MaxStaged, "", Box::new(replacing("NodePool", "/spec/disruption/maxStaged", json!("100%")))),
        (Rule::Pace, "", Box::new(replacing("NodeDeadline", "/spec/pace", json!("100%")))),
        (Rule::PodBudget, "all", Box::new(without("PodDisruptionBudget"))),
        (Rule::PodBudget, "least", Box::new(replacing("PodDisruptionBudget", "/spec/minAvailable", json!(0)))),
        (Rule::Pause, "", Box::new(without("DisruptionPause"))),
        (Rule::Annotation, "node", Box::new(replacing("Node", "/metadata/annotations", json!({})))),
        (
            Rule::Annotation,
            "pod",
            Box::new(replacing("Pod", "/metadata/annotations/karpenter.sh~1do-not-disrupt", json!(""))),
        ),
        (
            Rule::Annotation,
            "span",
            Box::new(replacing("Pod", "/metadata/annotations/tenon.dev~1do-not-disrupt", json!("1h"))),
        ),
        (Rule::Hours, "", Box::new(replacing("Pod", HOURS, json!("20:00-23:00")))),
        (Rule::Destination, "", Box::new(replacing("NodeDeadline", "/spec/deadline", json!("2026-01-14T11:00:00Z")))),
    ];
    for (rule, variant, overlook) in bugs {
        let is_noticed = |seed| {
            let (objects, mut seen) = (restraints::objects(seed), restraints::objects(seed));
            overlook(&mut seen);
            seen != objects && {
                let whole = Fixture::new(&objects);
                whole.check(&whole.plan_input(), &Fixture::new(&seen).plan()).is_err_and(|it| it.rule == rule)
            }
        };
        assert!((0..2000).any(is_noticed), "no cluster shows {rule:?} {variant}");
    }
}
