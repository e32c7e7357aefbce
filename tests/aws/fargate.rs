//! Routing pods to Fargate, through Tenon's webhook and then a stand-in for AWS's.

use std::collections::BTreeSet;

use serde_json::json;
use tenon_tests::cluster::name;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use super::account::{NETWORK, Site, thrifty};

pub fn class(namespaces: &str) -> Manifest {
    let [class, _] = fargate(namespaces);
    class.spec(NETWORK).spec("podExecutionRoleARN: 'arn:aws:iam::123456789012:role/pods'")
}

fn run_operator(site: &mut Site) {
    let listen = site.point_webhooks_here();
    site.run(&[&listen, "--fargate-timeout=10s"]);
}

fn start() -> Site {
    let mut site = Site::bare("ec2,fargate", "webhook.fargate=true");
    run_operator(&mut site);
    let [_, serverless] = fargate("default");
    site.put([class("default"), serverless, thrifty(pool("default", "m5.large"))]);
    site.await_ready("nodepools", "serverless", None);
    site.await_ready("nodepools", "default", None);
    site.await_webhook_certificate();
    site
}

fn on_fargate(site: &Site, app: &str, count: usize) -> usize {
    site.await_running(app, count).values().filter(|node| node.starts_with("fargate-ip")).count()
}

fn profiles(site: &Site) -> BTreeSet<String> {
    site.aws.state()["profiles"].as_object().unwrap().keys().cloned().collect()
}

fn await_collection(site: &Site) {
    let begun = || site.aws.calls("ec2:DescribeLaunchTemplates").len();
    let before = begun();
    wait_for("a collection to begin and end", || holds(begun() >= before + 2, ()));
}

#[test]
fn small_pods_go_to_fargate_if_their_controller_replaces_them_and_their_policy_allows_it() {
    let site = start();
    site.put([pods("small", 2, "100m")]);
    assert_eq!(on_fargate(&site, "small", 2), 2);
    assert!(site.claims().is_empty() && site.aws.instances().is_empty());
    site.await_any("nodepools.tenon.dev", "the pool to count them", |it| {
        name(it) == "serverless" && it["status"]["nodes"] == 2
    });

    // AWS evicts pods to patch them.
    let (evicted, _) = site.homes("small").pop_first().unwrap();
    site.kubectl(&["delete", "pod", &evicted]);
    assert_eq!(on_fargate(&site, "small", 2), 2);

    let old = profiles(&site);
    site.put([class("default, shop")]);
    wait_for("a second profile", || holds(profiles(&site).len() == 2, ()));
    await_collection(&site);
    assert!(profiles(&site).is_superset(&old), "pods still run under it");
    site.put([pods("small", 0, "100m")]);
    wait_for("the old profile to go", || holds(profiles(&site).len() == 1 && profiles(&site) != old, profiles(&site)));
    site.await_tidy(0);

    // Its owner only collects it. The labels of a route, on a pod that took none, use up no pool's limit.
    let uid = site.kubectl(&["get", "deployment", "small", "-ojsonpath={.metadata.uid}"]);
    let owner = format!("[{{apiVersion: apps/v1, kind: Deployment, name: small, uid: {uid}}}]");
    let forged = pod("forged", "100m").labels("{tenon.dev/fargate-profile: a, tenon.dev/fargate-pool: default}");
    site.aws.set(json!({ "fargate_starts": false }));
    site.put([
        thrifty(pool("default", "m5.large")).limits("nodes: 1"),
        forged.spec("schedulerName: fargate-scheduler"),
    ]);
    site.put([pod("bare", "100m").with("metadata.ownerReferences", &owner)]);
    assert_eq!(on_fargate(&site, "bare", 1), 0);
    site.put([pods("choosy", 1, "100m").select("tenon.dev/nodepool", "serverless")]);
    site.await_event("NoNode", "a label that Fargate's nodes lack");
    site.kubectl(&["delete", "pod/bare", "pod/forged", "deployment/choosy"]);
    let firewall =
        object("networking.k8s.io/v1", "NetworkPolicy", "deny", "spec: {podSelector: {matchLabels: {app: guarded}}}");
    site.put([firewall]);
    site.await_tidy(0);
    site.put([pods("guarded", 1, "100m")]);
    assert_eq!(on_fargate(&site, "guarded", 1), 0);
    site.put([pods("guarded", 0, "100m")]);
    site.await_tidy(0);
    site.put([team_policy("default", "{module: 'builtin:instance-filter', config: {launchers: [ec2]}}")]);
    site.await_event("Loaded", "");
    site.put([pods("refusing", 1, "100m")]);
    assert_eq!(on_fargate(&site, "refusing", 1), 0);
}

#[test]
fn a_route_that_does_not_work_falls_back_to_ec2() {
    let site = start();
    let falls_back = |app: &str, words: &str| {
        site.put([pods(app, 1, "100m")]);
        site.await_event("FargateFailed", words);
        assert_eq!(on_fargate(&site, app, 1), 0);
        site.put([pods(app, 0, "100m")]);
        site.await_tidy(0);
    };
    site.aws.set(json!({ "fargate_starts": false }));
    falls_back("stranded", "it got no node in 10s");
    site.aws.set(json!({ "fargate_starts": true, "fargate_claims": false }));
    falls_back("unclaimed", "Fargate did not claim it");
    // It now points at a port that nothing listens on.
    site.point_webhooks_here();
    falls_back("unlabelled", "the webhook did not label its pods");
}

#[test]
fn the_profile_of_a_deleted_class_goes_with_its_last_pod_also_after_a_restart() {
    let mut site = start();
    site.put([pods("small", 1, "100m")]);
    assert_eq!(on_fargate(&site, "small", 1), 1);
    site.stop();
    site.kubectl(&["delete", "nodepools.tenon.dev/serverless", "fargatenodeclasses/serverless"]);
    run_operator(&mut site);
    await_collection(&site);
    assert_eq!(profiles(&site).len(), 1);
    site.put([pods("small", 0, "100m")]);
    wait_for("the profile to go", || holds(profiles(&site).is_empty(), profiles(&site)));
}
