//! Which edits drift a node, also one whose claim was stored without a stamp.

use std::collections::BTreeSet;

use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::{Cluster, name, text};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

fn class_of(pool: &str) -> Manifest {
    class().with("metadata.name", pool)
}

#[track_caller]
fn await_drift_of(cluster: &Cluster, pools: &[&str]) {
    wait_for("the drift", || {
        let claims = cluster.claims();
        let drifted = claims.iter().filter(|it| it["status"]["driftedSince"].is_string());
        let drifted: BTreeSet<&str> = drifted.map(|it| text(&it["spec"]["nodePool"])).collect();
        holds(drifted.iter().eq(pools), &drifted)
    });
}

#[test]
fn stamping_old_claims_neither_starts_nor_forgets_a_drift_and_later_only_real_edits_count() {
    let mut cluster = Cluster::bare();
    for it in ["early", "late", "steady"] {
        let frozen = pool(it, M5).with("spec.disruption.budgets", "[{nodes: '0'}]");
        let pool = frozen.spec(&format!("nodeClassRef: {{name: {it}}}"));
        cluster.put([class_of(it), pool, pods(it, 1, "1").select("tenon.dev/nodepool", it)]);
    }
    cluster.run(&[]);
    cluster.await_running("*", 3);
    wait_for("the nodes to settle", || {
        holds(cluster.claims().iter().all(|it| it["status"]["conditions"][3]["status"] == "True"), ())
    });
    cluster.stop();
    for claim in cluster.claims() {
        let unstamp = r#"--patch={"status": {"stamp": null}}"#;
        cluster.kubectl(&["patch", "tnc", name(&claim), "--subresource=status", "--type=merge", unstamp]);
    }
    // Nothing has seen this edit yet, so only the old digest can tell of it.
    cluster.put([class_of("early").with("spec.userData", "patched")]);
    cluster.run(&[]);
    await_drift_of(&cluster, &["early"]);

    let spelt_out = "{metadataOptions: {httpTokens: required}, subnetSelectorTerms: [{id: subnet-2}]}";
    cluster.put([class_of("steady").with("spec", spelt_out)]);
    cluster.put([class_of("late").with("spec.kubelet.maxPods", "20")]);
    await_drift_of(&cluster, &["early", "late"]);

    // The stamps are stored, and outlive the operator.
    cluster.run(&[]);
    cluster.put([class_of("early")]);
    await_drift_of(&cluster, &["late"]);
    let node = format!("node/{}", cluster.homes("late").into_values().next().unwrap());
    let told = finish(tenon().args(["explain", &node]).env("KUBECONFIG", cluster.kubeconfig()), "").success();
    assert!(told.contains("its class's spec.kubelet.maxPods has changed"), "{told}");
}
