//! The examples in `examples/policies`, which the cookbook lists, and the scenes in `scenes/`.

use serde_json::{Value, json};
use tenon_tests::binary::repository;
use tenon_tests::manifests::*;
use tenon_tests::simulation;

use super::support::offline::{self, config_map, each, moved, replica, upgraded_pool};
use super::support::{assert_has, guests};

#[track_caller]
fn plan(example: &str, manifests: &[Manifest]) -> Value {
    offline::plan(&[&format!("examples/policies/{example}.yaml")], manifests)
}

/// For an example that is a project, which is built first.
#[track_caller]
fn plan_built(project: &str, manifests: &[Manifest]) -> Value {
    let (source, folder) = (format!("examples/policies/{project}"), tempfile::tempdir().unwrap());
    std::fs::copy(guests::built(&source), folder.path().join("policy.wasm")).unwrap();
    std::fs::copy(repository().join(source).join("policy.yaml"), folder.path().join("policy.yaml")).unwrap();
    offline::plan(&[folder.path().join("policy.yaml").to_str().unwrap()], manifests)
}

fn waiting(name: &str) -> Manifest {
    pod(name, "1500m").namespace("shop")
}

/// Of the launch for a pod.
#[track_caller]
fn launched<'a>(plan: &'a Value, pod: &str, key: &str) -> &'a str {
    let launch =
        plan["launches"].as_array().unwrap().iter().find(|it| it["pods"].as_array().unwrap().contains(&pod.into()));
    launch.unwrap_or_else(|| panic!("{pod} gets no node: {plan:#}"))[key].as_str().unwrap()
}

#[test]
fn recent_types_and_arm_first() {
    let pool = pool("default", "m5a.large, c6a.large, m7g.large");
    let plan = plan(
        "recent-types-arm-first",
        &[pool, waiting("any"), waiting("x86").select(ARCH, "amd64").requests("memory: 5Gi")],
    );
    assert_eq!(launched(&plan, "shop/any", "instanceType"), "m7g.large");
    assert_has(each(&plan["unschedulable"], "reason")[0], "keeps only instance.generation >= 6");
}

#[test]
fn spot_for_batch_and_on_demand_for_the_rest() {
    let plan = plan("spot-for-batch", &[open_pool("default"), waiting("job").labels("tier: batch"), waiting("web")]);
    assert_eq!(["shop/job", "shop/web"].map(|pod| launched(&plan, pod, "capacityType")), ["spot", "on-demand"]);
}

#[test]
fn the_zone_that_a_config_map_names() {
    assert_eq!(launched(&plan("database-zone", &[m5_pool(), waiting("web")]), "shop/web", "zone"), B);
    let failed_over = [m5_pool(), waiting("web"), config_map("database", &format!("zone: {C}"))];
    assert_eq!(launched(&plan("database-zone", &failed_over), "shop/web", "zone"), C);
}

#[test]
fn nothing_moves_during_an_incident() {
    let cluster = [upgraded_pool(), member("old"), replica("a", "old")];
    assert_has(each(&plan("incident-freeze", &cluster)["held"], "by")[0], "there is an incident");
    let over = [&cluster[..], &[config_map("flags", "incident: 'false'")]].concat();
    assert_eq!(moved(&plan("incident-freeze", &over)), ["shop/a"]);
}

#[test]
fn nothing_moves_while_a_replica_is_not_ready_or_rolls_out() {
    let with = |other: Manifest| {
        moved(&plan("only-when-healthy", &[upgraded_pool(), member("old"), node("own", A), replica("a", "old"), other]))
            .len()
    };
    assert_eq!(with(replica("b", "own")), 1);
    assert_eq!(with(replica("b", "own").with("status.conditions.0.status", "'False'")), 0);
    let of_the_next =
        replica("b", "own").with("metadata.ownerReferences.0.name", "web-2").labels("pod-template-hash: '2'");
    assert_eq!(with(of_the_next), 0);
}

#[test]
fn the_followers_go_and_the_leader_stays() {
    let pods =
        [replica("a", "old").labels("role: leader"), replica("b", "old").labels("role: follower"), replica("c", "old")];
    let plan = plan("hold-the-leader", &[&[upgraded_pool(), member("old")], &pods[..]].concat());
    assert_eq!(moved(&plan), ["shop/b", "shop/c"]);
}

#[test]
fn a_move_must_be_worth_its_pods_and_takes_the_second_best_to_stay_off_spot() {
    let pool = open_pool("default").require(TYPE, "In", "m5.large, m5.4xlarge").require(ZONE, "In", A);
    let pool = pool.with("spec.disruption.consolidateAfter", "0s");
    let large = |name| member(name).labels(&format!("{TYPE}: m5.4xlarge"));
    let lone = [pool.clone(), large("old"), replica("a", "old")];
    let replacement = |plan: Value| plan["disruptions"][0]["replacements"][0]["capacityType"].clone();
    assert_eq!(replacement(offline::plan(&[], &lone)), "spot");
    assert_eq!(replacement(plan("worthwhile-moves", &lone)), "on-demand");

    let roomy = member("spot").labels(&format!("{{{TYPE}: m5.large, {CAPACITY}: spot}}"));
    let beside_spot =
        [&lone[..], &[roomy, running("other", "100m", "spot").annotations("tenon.dev/do-not-disrupt: 'true'")]]
            .concat();
    assert_eq!(offline::plan(&[], &beside_spot)["disruptions"][0]["moves"][0]["node"], "spot");
    assert_eq!(replacement(plan("worthwhile-moves", &beside_spot)), "on-demand");

    // $16 a day is too little for four pods.
    let small = |name| replica(name, "old").requests("cpu: 100m");
    let crowded = plan("worthwhile-moves", &[pool, large("old"), small("a"), small("b"), small("c"), small("d")]);
    assert_has(each(&crowded["held"], "by")[0], "needs move.savingsPerHour * 24 >= 5 * size(move.pods)");
}

#[test]
fn an_upgrade_starts_with_two_evictions() {
    let pods = ["a", "b", "c"].map(|name| [replica(name, "one"), replica(&name.repeat(2), "two")]).concat();
    let plan = plan("two-evictions-an-hour", &[&[upgraded_pool(), member("one"), member("two")], &pods[..]].concat());
    assert_eq!(moved(&plan).len(), 2);
    assert_has(each(&plan["held"], "by")[0], "it allows 2 evictions an hour");
}

#[test]
fn production_waits_until_an_image_is_a_week_old() {
    let at_launch = simulation::read(&tenon_manifests::embedded_catalog(), &[class(), m5_pool()]).cluster();
    let template = *at_launch.plan_input().templates.values().next().unwrap();
    let plan_for = |created_at: &str| {
        let image = format!("[{{id: ami-new, architecture: amd64, createdAt: '{created_at}'}}]");
        let status = format!(
            "{{amis: {image}, subnets: [{{id: subnet-1, zone: {A}}}], conditions: [{{type: Ready, status: 'True', lastTransitionTime: '{created_at}', reason: Ready, message: ''}}]}}"
        );
        let claim = object("tenon.dev/v1", "NodeClaim", "old", include_str!("scenes/claim.yaml"));
        let claim = claim.with("spec.template", &format!("'{template:016x}'"));
        let node = member("old").with("spec.providerID", "aws:///us-east-1a/i-old");
        let pods = [replica("a", "old").labels("env: production"), replica("b", "old").labels("env: staging")];
        plan("week-old-images", &[&[class().with("status", &status), m5_pool(), node, claim], &pods[..]].concat())
    };
    let young = plan_for("2026-01-12T08:00:00Z");
    assert!(!moved(&young).contains(&"shop/a"), "{young:#}");
    assert_eq!(young["held"][0]["until"], "2026-01-19T08:00:00Z", "{young:#}");
    assert_eq!(moved(&plan_for("2026-01-07T08:00:00Z")), ["shop/a", "shop/b"]);
}

#[test]
fn dev_namespaces_get_spot_and_no_gpus() {
    let gpu = waiting("train").container("resources: {limits: {nvidia.com/gpu: 1}}");
    let both = open_pool("default").require(CAPACITY, "In", "on-demand, spot");
    let on_demand = pod("web", "1").select(CAPACITY, "on-demand");
    let plan = plan("dev-on-spot", &[both, namespace("shop").labels("env: dev"), waiting("web"), gpu, on_demand]);
    assert_eq!(["shop/web", "default/web"].map(|pod| launched(&plan, pod, "capacityType")), ["spot", "on-demand"]);
    assert_eq!(each(&plan["unschedulable"], "pod"), ["shop/train"]);
}

#[test]
fn types_are_ranked_by_work_per_dollar() {
    let cluster = [pool("default", "m6g.large, m7g.large, m7a.large"), waiting("web")];
    assert_eq!(launched(&plan_built("price-performance", &cluster), "shop/web", "instanceType"), "m7a.large");
    let remeasured = config_map("benchmarks", "benchmarks.csv: \"family,speed\\nm7a,1.3\\nm7g,1.25\"");
    let plan = plan_built("price-performance", &[&cluster[..], &[remeasured]].concat());
    assert_eq!(launched(&plan, "shop/web", "instanceType"), "m7g.large");
}

#[test]
fn pods_stay_on_a_calendars_days_unless_their_nodes_deadline_is_near() {
    let moves = |day: &str, deadline: &str| {
        let spec = format!(
            "spec: {{nodeSelector: {{}}, pace: 100%, deadline: '{deadline}', createdBefore: '2026-01-14T00:00:00Z'}}"
        );
        let calendar = config_map("holidays", &format!("holidays.txt: '{day}, Sale'"));
        let cluster = [
            m5_pool(),
            member("old"),
            replica("a", "old"),
            calendar,
            object("tenon.dev/v1", "NodeDeadline", "fix", &spec),
        ];
        moved(&plan_built("holiday-calendar", &cluster)).len()
    };
    let (far, near) = ("2026-01-16T12:00:00Z", "2026-01-15T08:00:00Z");
    assert_eq!([moves("2026-01-15", far), moves("2026-01-14", far), moves("2026-01-14", near)], [1, 0, 1]);
}

#[test]
fn the_scenes_give_their_answers() {
    let scene = |name: &str| format!("tests/policy/scenes/{name}.yaml");
    let launches = offline::plan(&[&scene("one-line-rule")], &[])["launches"].take();
    assert_eq!((each(&launches, "instanceType"), each(&launches, "zone")), (vec!["m6i.large"], vec![B]));
    let held = offline::plan(&[&scene("incident-flag-holds-an-upgrade")], &[]);
    assert_eq!((moved(&held).len(), each(&held["held"], "node")), (0, vec!["old"]));
    assert_eq!(offline::simulate(&[&scene("eviction-limit-counts-parallel-moves")], &[])["evictions"], json!(1));
}
