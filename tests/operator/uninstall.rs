//! `tenon uninstall`.

use tenon_tests::binary::{Finished, finish, tenon};
use tenon_tests::cluster::{Cluster, NAMESPACE};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

pub fn uninstall(cluster: &Cluster, flags: &[&str]) -> Finished {
    finish(
        tenon().arg("uninstall").args(flags).env("TENON_NAMESPACE", NAMESPACE).env("KUBECONFIG", cluster.kubeconfig()),
        "",
    )
}

#[test]
fn releasing_keeps_nodes_and_pods_and_clears_all_that_waits_for_the_operator() {
    let mut cluster = Cluster::installed("cloud=sim,webhook.instances=true");
    cluster.run(&[]);
    cluster.put([class(), m5_pool(), pods("web", 1, "1").annotations("tenon.dev/do-not-disrupt: 'true'")]);
    let homes = cluster.await_running("web", 1);
    cluster.put([m5_pool().labels("edition: two")]);
    cluster.await_any("nodes", "its taint", |node| node["spec"]["taints"][0]["key"] == "tenon.dev/outdated");

    assert!(uninstall(&cluster, &["--nodes=release"]).success().contains("Add --yes"));
    let misplaced = uninstall(&cluster, &["--nodes=release", "--yes", "--namespace=default"]);
    assert!(misplaced.stderr.contains("give its --namespace"), "{misplaced:?}");
    assert_eq!(cluster.claims().len(), 1);
    // The Deployment that the command scales down has no pods here.
    cluster.operator().signal("TERM");
    uninstall(&cluster, &["--nodes=release", "--yes"]).success();
    let node = cluster.list("nodes").remove(0);
    assert!(node["metadata"]["finalizers"].is_null() && node["spec"]["taints"].is_null(), "{node}");
    assert_eq!((cluster.claims().len(), cluster.homes("web")), (0, homes));
    assert_eq!(cluster.kubectl(&["get", "mutatingwebhookconfigurations", "-oname"]), "");
}

#[test]
fn draining_ends_every_node_and_refuses_to_release_under_a_running_operator() {
    let cluster = Cluster::start();
    cluster.put([m5_pool(), pods("web", 1, "1"), pod_budget("web", "minAvailable: 1")]);
    cluster.await_running("web", 1);
    let blocked = uninstall(&cluster, &["--nodes=drain", "--yes", "--timeout=5s"]);
    assert!(blocked.stderr.contains("is still draining"), "{blocked:?}");
    assert_eq!(cluster.homes("web").len(), 1);

    cluster.kubectl(&["delete", "pdb", "web"]);
    let unfinished = uninstall(&cluster, &["--nodes=drain", "--yes"]);
    assert!(unfinished.stderr.contains("an operator still leads"), "{unfinished:?}");
    wait_for("the nodes to go", || holds(cluster.nodes().is_empty() && cluster.claims().is_empty(), cluster.nodes()));
}
