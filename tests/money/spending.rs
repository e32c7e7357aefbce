//! A team's `maxDollarsPerHour`.

use serde_json::json;
use tenon_tests::manifests::*;

use super::support::{plan, run, scene, sorted};

fn cap(dollars: f64) -> Manifest {
    team_policy("shop", &format!("{{module: 'builtin:team-limits', config: {{maxDollarsPerHour: {dollars}}}}}"))
}

/// Each pod fills an m5.xlarge, at $0.192 an hour.
fn big(name: &str, replicas: u32) -> Manifest {
    pods(name, replicas, "3").namespace("shop")
}

fn waiting(manifests: &[Manifest]) -> String {
    sorted(&plan(&[&[pool("default", "m5.xlarge")], manifests].concat())["unschedulable"], "pod").join(" ")
}

#[test]
fn the_scene_gives_its_answer_and_the_pods_get_the_figures() {
    let plan = scene("team-spend-cap");
    assert_eq!((sorted(&plan["launches"], "name").len(), sorted(&plan["unschedulable"], "pod").len()), (7, 3));
    let figures =
        "allows $1.00 an hour; its pods' share of the nodes is $0.96, and would be $1.54 with those that wait";
    assert_eq!(plan["unschedulable"][0]["reason"], format!("TeamPolicy a/team-limits {figures}"));
}

#[test]
fn running_pods_count_by_their_share_and_the_highest_priority_goes_first() {
    let shared = [member("n"), running("ours", "1", "n").namespace("shop"), running("theirs", "1", "n")];
    let two = [big("low", 1), big("high", 1).priority(10)];
    assert_eq!(waiting(&[&shared[..], &two, &[cap(0.49)]].concat()), "");
    assert_eq!(waiting(&[&shared[..], &two, &[cap(0.47)]].concat()), "shop/low-0");
    // kube-scheduler binds a pod to spare room whatever Tenon thinks.
    assert_eq!(waiting(&[&shared[..], &[cap(0.0), pods("small", 1, "1").namespace("shop")]].concat()), "");
}

#[test]
fn it_holds_only_the_pods_that_it_governs_and_the_platform_can_set_it_for_each_team() {
    let apps = [big("batch", 2), big("web", 2), pods("other", 2, "3")];
    let of_batch = cap(0.2).with("spec.podSelector", "matchLabels: {app: batch}");
    assert_eq!(waiting(&[&apps[..], &[of_batch]].concat()), "shop/batch-1");
    let for_all = object(
        "tenon.dev/v1",
        "PlatformPolicy",
        "caps",
        "spec: {module: 'builtin:team-limits', config: {maxDollarsPerHour: 0.6}}",
    );
    assert_eq!(waiting(&[&apps[..], &[for_all]].concat()).split(' ').count(), 1);

    let audited = plan(&[&apps[..], &[pool("default", "m5.xlarge"), cap(0.2).with("spec.mode", "Audit")]].concat());
    assert_eq!(
        (&audited["unschedulable"], sorted(&audited["audits"], "policy")),
        (&json!([]), vec!["TeamPolicy shop/rules"])
    );
}

#[test]
fn a_team_past_its_limit_loses_no_pod_is_still_upgraded_and_does_not_grow() {
    let later = "{after: 2h, upgrade: default}, {after: 3h, scale: shop/web, replicas: 5}";
    let day = scenario(&format!("{{duration: 6h, events: [{{after: 1h, apply: {}}}, {later}]}}", cap(0.2)));
    let run = run(&["simulate"], &[pool("default", "m5.xlarge"), big("web", 3), day]);
    assert_eq!(
        [&run["evictions"], &run["launches"], &run["pendingAtEnd"], &run["outdatedAtEnd"]],
        [3, 6, 2, 0],
        "{run:#}"
    );
}
