//! Capacity that no pod asks for: fixed-size pools and headroom.

use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

fn thrifty(types: &str) -> Manifest {
    pool("default", types).with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '1'}]}")
}

#[track_caller]
fn await_nodes(cluster: &Cluster, count: usize) {
    wait_for(&format!("{count} nodes"), || {
        holds([cluster.nodes().len(), cluster.claims().len()] == [count; 2], cluster.nodes())
    });
}

#[test]
fn a_fixed_size_pool_keeps_its_size_through_an_upgrade_and_sheds_its_empty_nodes_first() {
    let cluster = Cluster::start();
    let fixed = || thrifty("m5.large").with("spec.replicas", "2");
    cluster.put([fixed()]);
    await_nodes(&cluster, 2);
    cluster.put([pods("web", 3, "1500m")]);
    cluster.await_event("NoNode", "its 2 replicas");
    cluster.put([pods("web", 1, "1500m")]);
    let old = cluster.nodes();
    cluster.put([fixed().labels("edition: two")]);
    cluster.await_gone(&old);
    await_nodes(&cluster, 2);

    let homes = cluster.await_running("web", 1);
    cluster.kubectl(&["scale", "nodepools.tenon.dev", "default", "--replicas=1"]);
    await_nodes(&cluster, 1);
    assert_eq!(cluster.homes("web"), homes);
}

#[test]
fn headroom_is_kept_free_without_pods_restored_when_taken_and_no_bar_to_an_upgrade() {
    let cluster = Cluster::start();
    let spare = object("tenon.dev/v1", "Headroom", "spare", "spec: {replicas: 1, requests: {cpu: 1500m}}");
    cluster.put([thrifty("m5.large"), spare]);
    await_nodes(&cluster, 1);
    assert!(cluster.list("pods").is_empty());
    let first = cluster.nodes();
    cluster.put([pods("web", 1, "1500m")]);
    assert!(cluster.await_running("web", 1).values().eq(&first));
    await_nodes(&cluster, 2);

    let old = cluster.nodes();
    cluster.put([thrifty("m5.large").labels("edition: two")]);
    cluster.await_gone(&old);
    await_nodes(&cluster, 2);
    cluster.kubectl(&["delete", "headrooms", "spare"]);
    await_nodes(&cluster, 1);
}
