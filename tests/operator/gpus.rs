//! Claims, gangs and ProvisioningRequests on a real control plane.

use serde_json::Value;
use tenon_tests::cluster::{Cluster, name, text};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

const REQUESTS: &str = "provisioningrequests.autoscaling.x-k8s.io";

/// With an add-on's resource, which takes any fields.
fn cluster_with(group: &str, version: &str, kind: &str) -> Cluster {
    let (cluster, plural) = (Cluster::bare(), format!("{}s", kind.to_lowercase()));
    let schema = "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}";
    let versions =
        format!("[{{name: {version}, served: true, storage: true, subresources: {{status: {{}}}}, {schema}}}]");
    let spec = format!(
        "spec: {{group: {group}, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, versions: {versions}}}"
    );
    cluster.put([object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{plural}.{group}"), &spec)]);
    cluster.await_definitions();
    cluster
}

/// Each member needs an m5.large of its own.
fn gang_of_16(cluster: &Cluster) {
    cluster.put([pod_group("train", 16), pods("train", 16, "1500m").in_group("train")]);
    cluster.await_unschedulable(16);
}

#[test]
fn claims_are_allocated_on_nodes_that_were_bought_once_and_follow_an_upgrade() {
    let mut cluster = Cluster::bare();
    let pool = pool("default", "m5.xlarge, g5.xlarge").with("spec.disruption", "budgets: [{nodes: '100%'}]");
    cluster.put([pool.clone(), gpu_class(), claim_template("gpus", &gpus("")), resource_claim("model", &gpus(""))]);
    cluster.put([pods("train", 2, "1").devices_from("gpus"), pods("serve", 2, "1").sharing("model")]);
    cluster.await_unschedulable(4);
    cluster.run_lifelike("", &[]);
    cluster.await_running("*", 4);
    assert_eq!((cluster.claims().len(), Vec::from_iter(cluster.types_of("*"))), (3, vec!["g5.xlarge".into()]));

    let old = cluster.nodes();
    cluster.put([pool.labels("image: new")]);
    cluster.await_moved("*", 4, &old);
    cluster.await_gone(&old);
    assert_eq!(cluster.claims().len(), 3);
}

#[test]
fn a_gang_past_a_limit_launches_nothing_and_starts_whole_once_it_is_raised() {
    let mut cluster = cluster_with("scheduling.x-k8s.io", "v1alpha1", "PodGroup");
    cluster.put([pool("default", "m5.large").limits("cpu: 24")]);
    gang_of_16(&cluster);
    cluster.run(&[]);
    let event = cluster.await_event("NoNode", "PodGroup default/train needs 16 pods at once, and only 12");
    assert!(text(&event["message"]).contains("limit") && cluster.claims().is_empty(), "{event}");

    cluster.put([pool("default", "m5.large").limits("cpu: 32")]);
    cluster.await_running("train", 16);
    assert_eq!(cluster.claims().len(), 16);
}

#[test]
fn when_the_cloud_sells_out_halfway_the_gangs_nodes_are_given_back() {
    let mut cluster = cluster_with("scheduling.x-k8s.io", "v1alpha1", "PodGroup");
    cluster.put([pool("default", "m5.large")]);
    gang_of_16(&cluster);
    cluster.run(&["--sim-sold-out=m5.large:8"]);
    wait_for("half the nodes", || holds(cluster.nodes().len() == 8, cluster.nodes()));
    cluster.await_event("GangIncomplete", "needs 16 pods at once");
    wait_for("them to go", || holds(cluster.nodes().is_empty() && cluster.claims().is_empty(), cluster.nodes()));
    assert!(cluster.list("pods").iter().all(|pod| pod["spec"]["nodeName"].is_null()));
    cluster.await_unschedulable(16);
}

#[test]
fn when_a_type_sells_out_halfway_the_rest_of_the_gang_gets_another() {
    let mut cluster = cluster_with("scheduling.x-k8s.io", "v1alpha1", "PodGroup");
    cluster.put([pool("default", "m5.large").weight(9), pool("spare", "m5n.large")]);
    gang_of_16(&cluster);
    cluster.run(&["--sim-sold-out=m5.large:8"]);
    cluster.await_running("train", 16);
    assert_eq!((cluster.claims().len(), cluster.types_of("train").len()), (16, 2));
}

#[track_caller]
fn await_condition(cluster: &Cluster, request: &str, [kind, status, reason]: [&str; 3]) -> Value {
    let is_it = |it: &Value| it["type"] == kind && it["status"] == status && it["reason"] == reason;
    let has_it = |it: &Value| {
        name(it) == request && it["status"]["conditions"].as_array().is_some_and(|all| all.iter().any(is_it))
    };
    cluster.await_any(REQUESTS, &format!("{request} to be {kind}={status}"), has_it)
}

#[test]
fn a_provisioning_request_is_provisioned_only_when_its_nodes_are_there_and_its_room_is_kept() {
    let mut cluster = cluster_with("autoscaling.x-k8s.io", "v1", "ProvisioningRequest");
    let pool = pool("default", "m5.large").limits("cpu: 8").with("spec.disruption.consolidateAfter", "0s");
    cluster.put([
        pool,
        job_template(),
        provisioning_request("check", CHECK, 1),
        provisioning_request("other", "queued.example.com", 1),
    ]);
    cluster.put([provisioning_request("too-many", ATOMIC, 5).with("spec.parameters", "ValidUntilSeconds: '15'")]);
    cluster.put([provisioning_request("typo", ATOMIC, 1).with("spec.parameters", "ValidUntilSeconds: 30m")]);
    cluster.run_lifelike("", &[]);
    await_condition(&cluster, "typo", ["Provisioned", "False", "InvalidRequest"]);
    await_condition(&cluster, "check", ["Provisioned", "False", "CapacityIsNotFound"]);
    await_condition(&cluster, "check", ["Accepted", "True", "Accepted"]);
    await_condition(&cluster, "too-many", ["Failed", "True", "TimedOut"]);
    assert!(cluster.claims().is_empty());

    cluster.put([provisioning_request("job", ATOMIC, 3)]);
    await_condition(&cluster, "job", ["Provisioned", "True", "CapacityIsProvisioned"]);
    let booked = cluster.nodes();
    assert_eq!(booked.len(), 3);
    let check = await_condition(&cluster, "check", ["Provisioned", "False", "CapacityIsNotFound"]);
    assert!(check["status"].to_string().contains("launches no nodes"), "{check}");

    cluster.put([pods("job", 3, "1500m").annotations("autoscaling.x-k8s.io/consume-provisioning-request: job")]);
    assert!(cluster.await_running("job", 3).values().all(|node| booked.contains(node)));
    await_condition(&cluster, "job", ["BookingExpired", "True", "CapacityIsConsumed"]);
    assert_eq!(cluster.nodes(), booked);
    assert!(cluster.list(REQUESTS).iter().any(|it| name(it) == "other" && it["status"].is_null()));
}

#[test]
fn a_booking_that_no_pod_uses_expires_and_its_nodes_go() {
    let mut cluster = cluster_with("autoscaling.x-k8s.io", "v1", "ProvisioningRequest");
    let template = object("v1", "PodTemplate", "job", "template: {spec: {containers: [{name: app, image: app}]}}");
    let pool = pool("default", "m5.large").with("spec.disruption.consolidateAfter", "0s");
    cluster.put([pool, template, provisioning_request("job", ATOMIC, 2)]);
    cluster.run(&[]);
    await_condition(&cluster, "job", ["Provisioned", "True", "CapacityIsProvisioned"]);
    cluster.put([provisioning_request("check", CHECK, 1)]);
    await_condition(&cluster, "check", ["Provisioned", "True", "CapacityIsProvisioned"]);
    cluster.kubectl(&["delete", REQUESTS, "check"]);

    let nodes = cluster.nodes();
    let long_ago = r#"{"status": {"conditions": [{"type": "Provisioned", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}"#;
    cluster.kubectl(&["patch", REQUESTS, "job", "--subresource=status", "--type=merge", "-p", long_ago]);
    await_condition(&cluster, "job", ["BookingExpired", "True", "CapacityReservationTimeExpired"]);
    cluster.await_gone(&nodes);
}
