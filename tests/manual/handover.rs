//! The migration guide's commands for v1alpha5, on a cluster that runs. The test plays Karpenter's part.

use serde_json::Value;
use tenon_tests::cluster::{Cluster, name};
use tenon_tests::karpenter::install_alpha_resources;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use super::{blocks, run};

/// Deleting the Provisioner would delete it, and Karpenter's finalizer keeps it until its instance has ended.
fn its_node(name: &str, provisioner: &Value) -> Manifest {
    let uid = &provisioner["metadata"]["uid"];
    let owner = format!("[{{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, name: default, uid: {uid}}}]");
    node(name, A)
        .labels("{karpenter.sh/provisioner-name: default, team: shop}")
        .with("metadata", &format!("{{finalizers: [karpenter.sh/termination], ownerReferences: {owner}}}"))
        .spec(&format!("providerID: 'sim:///{A}/{name}'"))
        .with("status.conditions", "[{type: Ready, status: 'True'}]")
}

#[track_caller]
fn await_remaining(cluster: &Cluster, count: u32) {
    let what = format!("{count} nodes to remain");
    cluster.await_any("nodepools.tenon.dev", &what, |pool| pool["status"]["rollout"]["remaining"] == count);
}

#[test]
fn following_the_guide_hands_over_a_provisioners_nodes_to_the_last() {
    let mut cluster = Cluster::installed("cloud=sim");
    install_alpha_resources(&cluster);
    let provisioner = "spec: {providerRef: {name: default}, labels: {team: shop}, consolidation: {enabled: true}, \
        ttlSecondsUntilExpired: 2592000, limits: {resources: {cpu: 100}}}";
    let template = "spec: {instanceProfile: node, subnetSelector: {a: b}, securityGroupSelector: {a: b}}";
    cluster.put([
        object("karpenter.sh/v1alpha5", "Provisioner", "default", provisioner),
        object("karpenter.k8s.aws/v1alpha1", "AWSNodeTemplate", "default", template),
    ]);
    let provisioner: Value = cluster.kubectl(&["get", "provisioner/default", "-ojson"]).parse().unwrap();
    let initialized = |name| its_node(name, &provisioner).labels("karpenter.sh/initialized: 'true'");
    // The oldest nodes have no label that says that they have started.
    cluster.put([initialized("old-1"), initialized("old-2"), its_node("old-3", &provisioner)]);
    let budget = pod_budget("web", "{selector: {matchLabels: {app: web}}, maxUnavailable: 1}");
    cluster.put([pods("web", 3, "2500m").select("team", "shop"), budget]);
    cluster.run(&[]);
    cluster.await_running("web", 3);
    let old = cluster.nodes();
    run("tenon plan --live --fresh -o json | grep -c '\"nodes\": 3'", Some(&cluster));

    let steps = blocks("sh v1alpha5");
    let [start @ .., wait, finish] = &steps[..] else { panic!("the guide has too few steps") };
    run(&start.concat(), Some(&cluster));
    await_remaining(&cluster, 3);
    for left in (1..=3).rev() {
        let is_ending = |node: &Value| old.contains(name(node)) && node["metadata"]["deletionTimestamp"].is_string();
        let ending = name(&cluster.await_any("nodes", "a node to be deleted", is_ending)).to_owned();
        assert!(cluster.homes("web").values().all(|node| *node != ending), "{ending} was not drained");
        let is_adopted = |claim: &Value| claim["status"]["nodeName"] == *ending;
        wait_for("Tenon to be done with the node", || holds(!cluster.claims().iter().any(is_adopted), ()));
        await_remaining(&cluster, left);
        cluster.kubectl(&["patch", "node", &ending, "--type=merge", r#"--patch={"metadata": {"finalizers": null}}"#]);
    }
    run(wait, Some(&cluster));
    await_remaining(&cluster, 0);
    run(finish, Some(&cluster));
    cluster.await_moved("web", 3, &old);
    cluster.await_gone(&old);
}
