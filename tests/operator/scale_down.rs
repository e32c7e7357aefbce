//! Nodes that are no longer worth their price go.

use std::collections::BTreeSet;

use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use tenon_tests::cluster::{Cluster, name};

fn thrifty_pool() -> Manifest {
    m5_pool().with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '100%'}]}")
}

#[test]
fn a_shrunken_app_moves_to_a_smaller_node_and_an_empty_node_goes() {
    let cluster = Cluster::start_lifelike();
    let big_pool = pool("big", "m5.4xlarge").with("spec.disruption", "consolidateAfter: 0s");
    cluster.put([big_pool, daemon("agent", "100m"), pods("web", 12, "1")]);
    cluster.await_running("web", 12);
    let big = cluster.nodes();

    cluster.put([thrifty_pool(), pods("web", 1, "1")]);
    cluster.await_moved("web", 1, &big);
    cluster.await_gone(&big);
    assert_eq!(cluster.types_of("web"), ["m5.large".to_owned()].into());
    cluster.await_event("Evicted", "Underutilized");

    let small = cluster.nodes();
    cluster.put([pods("web", 0, "1")]);
    cluster.await_gone(&small);
    assert!(cluster.claims().is_empty());
}

#[test]
fn a_move_whose_replacement_fails_is_undone() {
    let mut cluster = Cluster::bare();
    // At this price the move pays, but not a second try.
    let big_pool = pool("big", "m5.4xlarge").with("spec.disruption", "{consolidateAfter: 0s, evictionCost: 1}");
    cluster.put([big_pool, pods("web", 1, "1")]);
    cluster.run(&[]);
    let before = cluster.await_running("web", 1);

    cluster.run(&["--sim-boot-time", "1h"]);
    cluster.put([thrifty_pool()]);
    let is_closed = |node: &serde_json::Value| node["spec"]["taints"].to_string().contains("tenon.dev/draining");
    cluster.await_any("nodes", "the node to close", is_closed);
    let replacement = cluster.await_any("nodeclaims.tenon.dev", "a replacement", |it| name(it).starts_with("default-"));
    cluster.kubectl(&["delete", "nodeclaims.tenon.dev", name(&replacement)]);

    cluster.await_event("DisruptionCalledOff", name(&replacement));
    cluster.await_any("nodes", "the node to open", |node| !is_closed(node));
    assert_eq!(cluster.homes("web"), before);
}

#[test]
fn a_deleted_node_is_drained_and_waits_for_its_volumes() {
    let cluster = Cluster::start_lifelike();
    cluster.put([m5_pool(), pods("web", 2, "500m")]);
    let old: BTreeSet<String> = cluster.await_running("web", 2).into_values().collect();
    let node = old.first().unwrap();
    let spec = format!("spec: {{attacher: example.com, nodeName: {node}, source: {{persistentVolumeName: data}}}}");
    // The finalizer stands for a driver that is still detaching.
    let attachment = object("storage.k8s.io/v1", "VolumeAttachment", "data", &spec);
    cluster.put([attachment.clone().with("metadata.finalizers", "[example.com/detach]")]);

    cluster.kubectl(&["delete", "node", node, "--wait=false"]);
    cluster.await_moved("web", 2, &old);
    cluster.put([pod("probe", "771")]);
    cluster.await_event("NoNode", "771");
    assert!(cluster.nodes().contains(node));

    cluster.put([attachment]);
    cluster.kubectl(&["delete", "volumeattachment", "data", "--ignore-not-found"]);
    cluster.await_gone(&old);
}

#[test]
fn an_unhealthy_node_is_replaced_whatever_its_pods_say() {
    let cluster = Cluster::start();
    cluster.put([m5_pool(), pods("web", 1, "1").annotations("tenon.dev/do-not-disrupt: 'true'")]);
    cluster.await_running("web", 1);
    wait_for("the node to be initialised", || {
        let claims = cluster.claims();
        holds(claims[0]["status"]["conditions"].as_array().unwrap().iter().all(|it| it["status"] == "True"), claims)
    });
    let old = cluster.nodes();
    let condition = r#"{"type": "KernelReady", "status": "False", "lastTransitionTime": "2020-01-01T00:00:00Z"}"#;
    let patch = format!(r#"{{"status": {{"conditions": [{condition}]}}}}"#);
    cluster.kubectl(&["patch", "node", old.first().unwrap(), "--subresource=status", "-p", &patch]);
    cluster.await_gone(&old);
    cluster.await_moved("web", 1, &old);
}
