//! The commands that read a cluster and change nothing.

use std::path::Path;

use serde_json::Value;
use tenon_tests::binary::{Finished, finish, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::*;
use tenon_tests::process::{Server, holds, wait_for};

use tenon_tests::karpenter::install_resources;

use super::karpenter::its_node;

const SECRET: &str = "hunter2";

/// Karpenter's, with a wasteful node, a pending pod, and secrets wherever people put them.
fn karpenters_cluster() -> ControlPlane {
    let plane = ControlPlane::without_controllers();
    install_resources(&plane);
    let leaky = |pod: Manifest| {
        let probe = format!("livenessProbe: {{exec: {{command: [{SECRET}]}}}}");
        let container =
            format!("{{env: [{{name: KEY, value: {SECRET}}}], command: [{SECRET}], args: [{SECRET}], {probe}}}");
        let volumes = format!(
            "volumes: [{{name: a, secret: {{secretName: {SECRET}}}}}, {{name: b, hostPath: {{path: /{SECRET}}}}}]"
        );
        pod.container(&container).spec(&volumes).annotations(&format!("example.com/manifest: {SECRET}"))
    };
    plane.put([
        namespace("shop"),
        object("v1", "ServiceAccount", "trial", "{}"),
        m5_pool().of_karpenter().with("spec.disruption", "consolidateAfter: 0s"),
        class().of_karpenter().with("spec.userData", SECRET),
        its_node("old", "default"),
        leaky(daemon("agent", "100m")),
        leaky(pod("web", "1").namespace("shop").on("old")),
        leaky(pod("big", "7").select(ZONE, B)),
    ]);
    plane
}

fn run(kubeconfig: &Path, arguments: &[&str], input: &str) -> Finished {
    finish(tenon().args(arguments).env("KUBECONFIG", kubeconfig), input)
}

fn plan(kubeconfig: &Path, source: &[&str], input: &str) -> Value {
    let mut plan: Value =
        run(kubeconfig, &[&["plan", "-o", "json"], source].concat(), input).success().parse().unwrap();
    plan["timings"].take();
    plan
}

#[test]
fn a_reader_sees_what_tenon_would_do_and_a_snapshot_replays_it_without_secrets() {
    let plane = karpenters_cluster();
    let reader = plane.kubeconfig_of("default", "trial");
    let refused = run(&reader, &["plan", "--live"], "");
    assert!(refused.status == Some(1) && refused.stderr.contains("you need get, list and watch"), "{refused:?}");
    plane.kubectl(&["create", "clusterrole", "read", "--verb=get,list,watch", "--resource=*.*"]);
    plane.kubectl(&["create", "clusterrolebinding", "read", "--clusterrole=read", "--serviceaccount=default:trial"]);

    let live = plan(&reader, &["--live"], "");
    assert_eq!(live["launches"][0]["instanceType"], "m5.2xlarge");
    assert_eq!((&live["pools"]["default"]["removals"], &live["teams"]["shop"]["moves"]), (&1.into(), &1.into()));
    assert_eq!(
        (&live["teams"]["shop"]["costBefore"], &live["teams"]["shop"]["costAfter"]),
        (&0.192.into(), &0.096.into())
    );

    let snapshot = run(&reader, &["snapshot"], "").success();
    assert!(!snapshot.contains(SECRET), "{snapshot}");
    assert_eq!(plan(&reader, &["-f", "-"], &snapshot), live);
    let dump = plane.kubectl(&["get", "nodes,pods,daemonsets,nodepools,ec2nodeclasses", "-A", "-ojson"]);
    assert_eq!(plan(&reader, &["-f", "-"], &dump), live);

    assert!(run(&reader, &["explain", "node/old"], "").success().contains("replaced by m5.large"));
    let migrated = run(&reader, &["migrate", "--live"], "").success();
    assert!(migrated.contains(SECRET) && !migrated.contains("resourceVersion"), "{migrated}");
    plane.apply(&run(&reader, &["crds"], "").success());
    plane.await_definitions();
    plane.apply(&migrated);
}

#[test]
fn a_dry_run_follows_the_cluster_and_its_policies_and_makes_no_write_though_it_could() {
    let plane = karpenters_cluster();
    plane.apply(&run(&plane.kubeconfig(), &["crds"], "").success());
    plane.await_definitions();
    // Each attempt to load it gives a warning.
    let policy = |file: &str| team_policy("idle", &format!("module: 'file:{file}'"));
    plane.put([namespace("idle"), policy("first.wasm")]);
    plane.kubectl(&[
        "create",
        "clusterrolebinding",
        "all",
        "--clusterrole=cluster-admin",
        "--serviceaccount=default:trial",
    ]);
    let mut command = tenon();
    command.args(["run", "--dry-run"]).env("KUBECONFIG", plane.kubeconfig_of("default", "trial"));
    let operator = Server::start(&mut command, &plane.path("tenon.log"));
    let await_line = |line: &str| wait_for(line, || holds(operator.log().contains(line), operator.log()));
    await_line("pool default: would launch 2 and remove 1 of 1 nodes");
    plane.put([pod("huge", "99")]);
    await_line("pod default/huge would get no node");
    let loads = |file: &str| operator.log().matches(file).count();
    assert_eq!(loads("first.wasm"), 1);
    plane.put([policy("second.wasm")]);
    plane.put([pod("vast", "99")]);
    await_line("pod default/vast would get no node");
    assert_eq!(loads("second.wasm"), 1);

    let verbs = plane.verbs_of_service_accounts();
    assert!(
        verbs.contains("list") && verbs.iter().all(|verb| ["get", "list", "watch"].contains(&&**verb)),
        "{verbs:?}"
    );
}

#[test]
fn a_snapshot_of_tenons_own_cluster_shows_no_drift_and_confines_teams_modules() {
    let cluster = Cluster::start();
    let outside = cluster.write("outside.wasm", tenon_policy::sources::built_in("instance-filter").unwrap());
    let policy = team_policy("shop", &format!("module: 'file:{}'", outside.display()));
    cluster.put([class().with("spec.userData", SECRET), m5_pool(), pods("web", 1, "1"), namespace("shop"), policy]);
    cluster.await_running("web", 1);
    cluster.await_event("Initialized", "");
    cluster.put([pod("cart", "3").namespace("shop")]);

    let live = plan(&cluster.kubeconfig(), &["--live", "--fresh"], "");
    assert_eq!((live["disruptions"].to_string(), live["held"].to_string()), ("[]".into(), "[]".into()));
    assert!(live["unschedulable"][0]["reason"].as_str().unwrap().contains("--policy-dir"), "{live}");
}
