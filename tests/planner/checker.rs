//! The checker is only worth running if it can fail.

use tenon_model::Plan;
use tenon_tests::checker::Rule;
use tenon_tests::manifests::*;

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
