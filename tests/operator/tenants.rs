//! Teams' slips and shrunken pods, in a running cluster.

use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;

#[test]
fn neither_a_typo_in_hours_nor_one_in_a_daemon_set_stops_a_scale_up() {
    let cluster = Cluster::start();
    let hours = team_policy("default", "{module: 'builtin:maintenance-window', config: {allow: ['Mon-Fri 9-5']}}");
    cluster.put([m5_pool(), hours, daemon("typo", "500")]);
    cluster.await_event("NotLoaded", "spec.config");
    cluster.put([pods("web", 2, "1")]);
    cluster.await_running("web", 2);
    assert_eq!(cluster.await_event("FitsNoNode", "cpu 500")["involvedObject"]["name"], "typo");
}

#[test]
fn a_replacement_has_room_for_the_template_also_in_a_snapshot() {
    let cluster = Cluster::start();
    let set = |cpu| pods("jvm", 1, cpu).with("kind", "ReplicaSet");
    cluster.put([m5_pool(), set("500m")]);
    cluster.await_running("jvm", 1);
    let old = cluster.nodes();
    // A ReplicaSet leaves its pods as they are, so this one is now smaller than its template.
    cluster.put([set("3")]);

    let snapshot = finish(tenon().env("KUBECONFIG", cluster.kubeconfig()).arg("snapshot"), "").success();
    let snapshot = cluster.write("snapshot.json", snapshot);
    let upgraded = m5_pool().labels("edition: two");
    let plan = finish(tenon().args(["plan", "-o", "json", "-f"]).arg(snapshot).arg("-"), &upgraded.to_string());
    let plan: serde_json::Value = plan.success().parse().unwrap();
    assert_eq!(plan["disruptions"][0]["replacements"][0]["instanceType"], "m5.xlarge", "{plan}");

    cluster.put([upgraded]);
    cluster.await_moved("jvm", 1, &old);
    let launches = cluster.list("events").into_iter().filter(|it| it["reason"] == "Launching");
    assert_eq!(launches.count(), 2);
}
