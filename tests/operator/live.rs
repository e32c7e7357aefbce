//! `explain` and `plan --live` beside an operator.

use std::path::Path;

use serde_json::Value;
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::{Cluster, NAMESPACE};
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, wait_for};

use super::production::await_metric;

const LAST: &str = "the operator's last decision, made ";
const BLIND: &str = "cannot see what only a running operator knows: sold-out instance types, failed moves";

fn output(kubeconfig: &Path, arguments: &[&str]) -> String {
    finish(tenon().args(arguments).env("KUBECONFIG", kubeconfig), "").success()
}

#[track_caller]
fn await_output(kubeconfig: &Path, arguments: &[&str], parts: &[&str]) -> String {
    wait_for(&format!("{arguments:?} to say {parts:?}"), || {
        let text = output(kubeconfig, arguments);
        holds(parts.iter().all(|part| text.contains(part)), &text).map(|()| text)
    })
}

#[test]
fn pending_pods_get_the_operators_answers_if_one_runs_and_the_user_may_read_them() {
    let mut cluster = Cluster::bare();
    cluster.put([m5_pool(), pod("picky", "1").select(TYPE, "m5.large").select(ZONE, A), pod("large", "7")]);
    let (admin, explain_picky) = (cluster.kubeconfig(), ["explain", "pod/default/picky"]);
    await_output(&admin, &explain_picky, &["goes to a new", "No operator has a decision to show", BLIND]);

    cluster.run(&["--sim-sold-out=m5.large", "--sim-boot-time=1h"]);
    let text = await_output(&admin, &explain_picky, &["gets no node", "lack of capacity", LAST]);
    assert!(!text.contains("goes to") && !text.contains(BLIND), "{text}");
    await_output(&admin, &["explain", "pod/default/large"], &["waits for", "m5.2xlarge", "still starting"]);
    await_output(&admin, &["plan", "--live"], &["UNSCHEDULABLE", "default/picky", LAST]);
    await_output(&admin, &["plan", "--live", "--fresh"], &["0 unschedulable", BLIND]);

    let json =
        |more: &[&str]| output(&admin, &[&["plan", "--live", "-ojson"], more].concat()).parse::<Value>().unwrap();
    let (operators, fresh) = (json(&[]), json(&["--fresh"]));
    assert!(operators["decision"]["ageSeconds"].is_u64() && fresh["decision"].is_null(), "{operators}");
    let lost = fresh.as_object().unwrap().keys().find(|key| operators[key].is_null());
    assert_eq!(lost, None, "{operators}");

    // Whoever could read all that a plan needs, and the operator's ConfigMaps too, learns nothing new.
    let core = "pods,nodes,namespaces,limitranges,pv,pvc,configmaps,daemonsets,pdb,sc,csinodes,volumeattachments,pc";
    let tenons = cluster.kubectl(&["api-resources", "--api-group=tenon.dev", "--categories=tenon", "-oname"]);
    let resources = format!("--resource={core},runtimeclasses,{}", tenons.trim().replace('\n', ","));
    cluster.put([object("v1", "ServiceAccount", "reader", "{}").namespace(NAMESPACE)]);
    cluster.kubectl(&["create", "clusterrole", "reader", "--verb=get,list,watch", &resources]);
    cluster.kubectl(&[
        "create",
        "clusterrolebinding",
        "reader",
        "--clusterrole=reader",
        "--serviceaccount=tenon:reader",
    ]);
    let reader = cluster.kubeconfig_of(NAMESPACE, "reader");
    await_output(&reader, &explain_picky, &["You may not get decisions.tenon.dev", BLIND]);
    let warnings = finish(tenon().arg("snapshot").env("KUBECONFIG", &reader), "").stderr;
    assert!(warnings.contains("you may not list CSIDriver, CSIStorageCapacity, ReplicaSet"), "{warnings}");

    // One that is killed leaves its decision behind, and one that is stopped does not.
    cluster.stop();
    let run_out = r#"--patch={"spec": {"validUntil": "2026-01-01T00:00:20Z"}}"#;
    cluster.kubectl(&["patch", "decisions.tenon.dev/last", "--type=merge", run_out]);
    await_output(&admin, &explain_picky, &["No operator has run since about 2026-01-01T00:00:00Z", BLIND]);
    cluster.run(&[]);
    await_output(&admin, &explain_picky, &[LAST]);
    cluster.operator().signal("TERM");
    await_output(&admin, &explain_picky, &["No operator has a decision to show", BLIND]);
}

#[test]
fn a_node_that_waits_to_empty_is_shown_as_held_and_no_team_is_charged_for_it() {
    let (mut cluster, [port]) = (Cluster::bare(), free_ports());
    let only = |types| pool("default", types).with("spec.disruption", "consolidateAfter: 0s");
    // Beside the full nodes, the room that `web` wastes is too little to hurry for.
    cluster.put([only("m5.4xlarge, m5.xlarge"), pods("full", 4, "15"), pods("web", 1, "1")]);
    cluster.run(&[&format!("--listen=127.0.0.1:{port}")]);
    cluster.await_running("full", 4);
    cluster.await_running("web", 1);
    cluster.put([only(M5)]);
    cluster.await_hold("the wait");

    let home = cluster.kubectl(&["get", "pods", "--selector=app=web", "--output=jsonpath={.items[0].spec.nodeName}"]);
    let (admin, node) = (cluster.kubeconfig(), format!("node/{home}"));
    await_output(&admin, &["explain", &node], &["is held until", "the wait for it to empty", LAST]);
    let text = await_output(&admin, &["plan", "--live"], &["HELD", "the wait"]);
    assert!(!text.contains("DISRUPT "), "{text}");
    await_metric(port, "tenon_nodes_held 1");
    await_metric(port, "tenon_team_held_dollars_per_hour{team=\"default\"} 0.0\n");
}
