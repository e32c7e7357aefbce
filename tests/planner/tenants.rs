//! Whatever one namespace writes costs that namespace alone.

use fastrand::Rng;
use serde_json::{Value, json};
use tenon_model::{NoPolicies, Plan};
use tenon_planner::Options;
use tenon_tests::generator;
use tenon_tests::manifests::*;

use super::fixture::{Fixture, NOW, Summary, plan};

const TEAM: &str = "example.com/team";

fn unfit(plan: &Plan) -> Vec<String> {
    plan.unfit_daemon_sets.iter().map(|it| format!("{} in {}", it.daemon_set, it.node_pool)).collect()
}

/// `count` items of a YAML list or map.
fn many(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_pool_is_planned_without_a_daemon_set_that_fits_none_of_its_types() {
    let small = pool("small", "m5.large").labels("size: small");
    let web = |name: &str| pod(name, "1500m").select("size", name);
    let large = pool("large", "m5.xlarge, m5.2xlarge").labels("size: large");
    let plan = plan([small, large, daemon("logs", "4"), web("small"), web("large")]);
    assert_eq!(plan.launched(), ["m5.2xlarge", "m5.large"]);
    assert_eq!(unfit(&plan), ["default/logs in small"]);
    assert!(plan.unfit_daemon_sets[0].reason.contains("cpu 4"));
}

#[test]
fn such_a_daemon_set_leaves_the_room_of_running_and_starting_nodes_alone() {
    for node in [member("n"), node("n", A), node("n", A).in_flight_for("default")] {
        assert_eq!(plan([m5_pool(), node, daemon("typo", "500"), pod("web", "3")]).node_of("web"), "n");
    }
}

#[test]
fn of_daemon_sets_that_fit_only_apart_the_larger_is_left_out() {
    let fixture =
        Fixture::new([pool("default", "m5.large"), daemon("a", "1500m"), daemon("b", "600m"), pod("web", "1")]);
    let plan = tenon_planner::plan(&fixture.plan_input(), &NoPolicies, NOW, Options::default());
    assert_eq!((plan.launched(), unfit(&plan)), (vec!["m5.large"], vec!["default/a in default".into()]));
}

#[test]
fn a_daemon_set_that_wants_a_gpu_everywhere_stops_no_node_that_has_none() {
    let gpu = |it: Manifest| it.requests("nvidia.com/gpu: 1");
    let types = "m5.large, g4dn.xlarge, g4dn.12xlarge";
    let web = pod("web", "1").select(TYPE, "m5.large");
    let plan = plan([pool("default", types), gpu(daemon("probe", "100m")), gpu(pod("train", "1")), web]);
    assert_eq!(plan.launched(), ["g4dn.12xlarge", "m5.large"]);
}

#[test]
fn hundreds_of_teams_each_get_their_values_of_two_labels() {
    let open = m5_pool().require(TEAM, "Exists", "").require("stage", "Exists", "");
    let greedy = pod("greedy", "1").node_term(TEAM, "In", &many(5_000, |it| format!("a{it}")));
    let team = |it: usize| {
        pod(&format!("p{it}"), "1").select(TEAM, &format!("t{it}")).select("stage", &format!("s{}", it % 7))
    };
    let plan = plan([open, greedy].into_iter().chain((0..300).map(team)));
    assert_eq!((plan.unplaced(), plan.launches.len()), (vec![], 301));
    assert_eq!(plan.launch_of("p299").labels.get(TEAM), Some("t299"));
}

#[test]
fn past_the_limit_on_values_namespaces_take_turns_and_the_reason_is_true() {
    let hog = |it: usize| pod(&format!("p{it}"), "1").namespace("hog").select(TEAM, &format!("a{it}"));
    let modest = pod("modest", "1").select(TEAM, "z");
    let manifests = [open_pool("default").require(TEAM, "Exists", "")].into_iter().chain((0..200).map(hog));
    let fixture = Fixture::new(manifests.chain([modest]));
    let plan = tenon_planner::plan(&fixture.plan_input(), &NoPolicies, NOW, Options::default());
    assert_eq!(plan.launch_of("modest").labels.get(TEAM), Some("z"));
    assert!(!plan.unschedulable.is_empty());
    assert!(
        plan.unschedulable.iter().all(|it| it.reason.contains("Tenon's limit for one decision")),
        "{:?}",
        plan.unschedulable
    );
}

/// Each with words of the limit that it passes, if it does.
fn odd_specs(odd: Manifest) -> Vec<(Manifest, Option<&'static str>)> {
    let resources = |count| format!("{{{}}}", many(count, |it| format!("example.com/r{it}: 1")));
    let spreads = |count| {
        let rule =
            |it| format!("{{topologyKey: k{it}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {{}}}}");
        format!("topologySpreadConstraints: [{}]", many(count, rule))
    };
    let it = || odd.clone();
    let list = |field: &str, count, item: fn(usize) -> String| format!("{field}: [{}]", many(count, item));
    vec![
        (it().requests(&resources(60)), None),
        (it().requests(&resources(600)), Some("64 resources")),
        (it().spec(&spreads(64)), None),
        (it().spec(&spreads(600)), Some("64 spread constraints")),
        (it().node_term(ZONE, "In", &many(9_000, |it| format!("zone-{it}"))), None),
        (it().node_term(ZONE, "In", &many(10_001, |it| format!("z{it}"))), Some("10,000 values")),
        (it().spec(&format!("nodeSelector: {{{}}}", many(300, |it| format!("k{it}: v")))), Some("256 expressions")),
        (it().spec(&list("tolerations", 1_001, |it| format!("{{key: k{it}}}"))), Some("1,000 tolerations")),
        (it().container(&list("ports", 4_097, |it| format!("{{hostPort: {}}}", it + 1_000))), Some("4,096 host ports")),
        (
            it().spec(&list("volumes", 257, |it| format!("{{persistentVolumeClaim: {{claimName: c{it}}}}}"))),
            Some("256 claims"),
        ),
        (it().requests("{cpu: 9Ei, memory: 1e99}"), None),
    ]
}

#[test]
fn an_odd_pod_gets_a_short_reason_that_names_any_limit() {
    for (odd, limit) in odd_specs(pod("odd", "1")) {
        let plan = plan([m5_pool(), odd, pod("web", "1")]);
        let reason = plan.reason_of("odd");
        assert!(reason.len() < 1_200 && limit.is_none_or(|words| reason.contains(words)), "{reason}");
        assert_eq!((reason.contains("Tenon's limit"), plan.unplaced()), (limit.is_some(), vec!["odd"]));
    }
}

#[test]
fn a_running_pod_past_a_limit_keeps_its_room() {
    for (odd, _) in odd_specs(running("odd", "3", "n")).into_iter().filter(|(_, limit)| limit.is_some()) {
        assert_eq!(plan([m5_pool(), member("n"), odd, pod("web", "1")]).launched(), ["m5.large"]);
    }
}

/// Objects that a namespace's user can get stored, and some that no API server would take.
fn hostile_objects() -> Vec<Value> {
    // A DaemonSet that fits takes a pod's place on each node, as it may.
    let sized = [pod("odd", "1"), daemon("odd", "500")].into_iter().flat_map(odd_specs).map(|(it, _)| it);
    let selector = format!("matchExpressions: [{}]", many(300, |it| expression(&format!("k{it}"), "NotIn", "v")));
    let defaults = format!("[{{type: Container, default: {{{}}}}}]", many(5_000, |it| format!("example.com/r{it}: 1")));
    let broken = [
        daemon("typo", "500").spec("tolerations: [{operator: Exists}]"),
        daemon("disk", "0").requests("ephemeral-storage: 100Ti"),
        daemon("gpus", "0").requests("nvidia.com/gpu: 99").select(TYPE, "g4dn.xlarge"),
        daemon("words", "a lot"),
        pod("words", "a lot"),
        pod("lost", "1").claim("none"),
        pod("shape", "1").with("spec.affinity", "[1]"),
        pod("skew", "1").spread(ZONE, "web", "maxSkew: 0"),
        pod_budget("wide", "minAvailable: 1").with("spec.selector", &selector),
        pod_budget("both", "{minAvailable: 1, maxUnavailable: 1}"),
        object("v1", "LimitRange", "many", "{}").with("spec.limits", &defaults),
        unbound_claim("size", "late", "huge"),
        pods("crowd", 3_000_000, "1"),
    ];
    sized.chain(broken).map(|it| it.namespace("hostile").to_string().parse().unwrap()).collect()
}

#[test]
fn one_hostile_object_leaves_other_namespaces_pods_planned() {
    let hostile = hostile_objects();
    let header = json!({ "apiVersion": "tenon.dev/v1", "kind": "Snapshot", "spec": { "takenAt": NOW } });
    let mut compared = 0;
    for seed in generator::seeds(0..3 * hostile.len() as u64) {
        let cluster = generator::cluster(seed, true);
        let odd = &hostile
            [if seed < hostile.len() as u64 { seed as usize } else { Rng::with_seed(seed).usize(..hostile.len()) }];
        let unplanned = |more: &[&Value]| -> Vec<String> {
            let items: Vec<&Value> = [&header].into_iter().chain(&cluster).chain(more.iter().copied()).collect();
            let fixture = Fixture::new([json!({ "apiVersion": "v1", "kind": "List", "items": items })]);
            let plan = tenon_planner::plan(&fixture.plan_input(), &NoPolicies, NOW, Options::default());
            let others = plan.unschedulable.iter().filter(|it| it.pod.namespace() != "hostile");
            others.map(|it| it.pod.to_string()).collect()
        };
        let before = unplanned(&[]);
        compared += usize::from(before.is_empty());
        assert_eq!(unplanned(&[odd]), before, "TENON_SEEDS={seed}, with {:.300}", odd.to_string());
    }
    assert!(compared > 0);
}
