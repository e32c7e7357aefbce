//! The cutover. Karpenter's resources and nodes are here, but its controller is not.

use serde_json::Value;
use tenon_tests::cluster::{Cluster, name};
use tenon_tests::karpenter::install_resources;
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, wait_for};

use super::production::await_metric;

/// A node of Karpenter's pool, which the simulated kubelet looks after.
pub fn its_node(name: &str, pool: &str) -> Manifest {
    let labels = format!("{{karpenter.sh/nodepool: {pool}, karpenter.sh/initialized: 'true'}}");
    let spec = format!("providerID: 'sim:///{A}/{name}'");
    node(name, A).labels(&labels).spec(&spec).with("status.conditions", "[{type: Ready, status: 'True'}]")
}

fn taints(cluster: &Cluster, node: &str) -> String {
    cluster.list("nodes").iter().find(|it| name(it) == node).unwrap()["spec"]["taints"].to_string()
}

#[test]
fn pods_that_an_active_pool_of_karpenter_can_serve_are_left_to_it() {
    let mut cluster = Cluster::bare();
    install_resources(&cluster);
    let theirs = || pool("small", "m5.large").of_karpenter();
    cluster.put([theirs(), class().of_karpenter(), m5_pool(), pods("fits", 1, "1500m"), pods("large", 1, "3900m")]);
    cluster.run(&[]);
    cluster.await_running("large", 1);
    cluster.await_event("LeftToKarpenter", "pool small");
    assert_eq!((cluster.claims().len(), cluster.homes("fits").len()), (1, 0));

    cluster.put([theirs().limits("cpu: 0")]);
    cluster.await_running("fits", 1);

    // The way back.
    cluster.put([theirs()]);
    cluster.put([pod("later", "1500m")]);
    cluster.await_any("events", "the pod to be left", |it| {
        it["reason"] == "LeftToKarpenter" && it["involvedObject"]["name"] == "later"
    });
    assert_eq!(cluster.claims().len(), 2);
}

#[test]
fn a_pod_that_karpenter_does_not_serve_in_time_is_counted_warned_of_and_given_a_node() {
    let (mut cluster, [port]) = (Cluster::bare(), free_ports());
    install_resources(&cluster);
    // Its first node has joined, but never becomes Ready.
    let booting = node("booting", A).labels("karpenter.sh/nodepool: default");
    let booting = booting.with("status.conditions", "[{type: Ready, status: 'False'}]");
    cluster.put([m5_pool().of_karpenter(), class().of_karpenter(), m5_pool(), booting, pods("web", 2, "3")]);
    cluster.run(&[&format!("--listen=127.0.0.1:{port}")]);
    await_metric(port, "tenon_pods_left_to_karpenter 2");
    assert!(cluster.claims().is_empty());

    cluster.run(&["--karpenter-timeout=2s"]);
    cluster.await_event("KarpenterTimedOut", "pool default has given it no node in 2s");
    cluster.await_running("web", 2);
}

#[test]
fn a_handover_keeps_to_teams_hours_and_can_be_paused() {
    let mut cluster = Cluster::bare();
    install_resources(&cluster);
    let theirs = || m5_pool().of_karpenter();
    let office = pods("office", 1, "1").annotations("tenon.dev/do-not-disrupt-during: '00:00-24:00'");
    let untouched = its_node("other", "batch").taint("batch", "NoSchedule");
    cluster.put([theirs(), its_node("old", "default"), untouched, pods("web", 1, "1"), office]);
    cluster.run(&[]);
    cluster.await_running("*", 2);
    let old = ["old".to_owned()].into();

    for (from, reason) in [("defualt", "KarpenterPoolUnknown"), ("default", "KarpenterPoolActive")] {
        cluster.put([m5_pool().with("spec.handover.from", from)]);
        cluster.await_any("nodepools.tenon.dev", reason, |it| it["status"]["conditions"][0]["reason"] == reason);
    }
    assert!(cluster.claims().is_empty());
    let remaining = |cluster: &Cluster| cluster.list("nodepools.tenon.dev")[0]["status"]["rollout"]["remaining"].take();
    assert_eq!(remaining(&cluster), 1, "a handover that cannot start is not over");

    cluster.put([theirs().limits("cpu: 0")]);
    cluster.await_moved("web", 1, &old);
    cluster.await_hold("maintenance-window");
    assert!(taints(&cluster, "old").contains("tenon.dev/handover"));

    let ours = |more: &str| m5_pool().with("spec.handover", &format!("{{from: default, {more}}}"));
    cluster.put([ours("paused: true")]);
    let is_borrowed = |claim: &Value| claim["spec"]["borrowed"] == true;
    wait_for("the node to be given back", || holds(!cluster.claims().iter().any(is_borrowed), cluster.claims()));
    assert!(!taints(&cluster, "old").contains("tenon.dev"));
    assert_eq!(cluster.homes("office").into_values().collect::<Vec<_>>(), ["old"]);
    wait_for("the paused handover to count its node", || holds(remaining(&cluster) == 1, remaining(&cluster)));

    cluster.put([ours("")]);
    cluster.await_hold("maintenance-window");
    cluster.run(&[]);
    cluster.kubectl(&["annotate", "pods", "-l", "app=office", "tenon.dev/do-not-disrupt-during-"]);
    cluster.await_moved("*", 2, &old);
    cluster.await_gone(&["old".into(), "karpenter-old".into()].into());
    assert!(!taints(&cluster, "other").contains("tenon.dev"));
}
