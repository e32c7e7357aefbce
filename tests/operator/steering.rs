//! Deletion costs and soft taints, with Kubernetes' own ReplicaSet controller and admission.

use std::collections::BTreeMap;

use serde_json::Value;
use tenon_model::keys;
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::{Cluster, NAMESPACE, name, text};
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, wait_for};

use super::production::await_metric;
use super::uninstall::uninstall;

/// `{"version":2}`, with gzip.
const LATER_HISTORY: &str = "H4sIAAAAAAAAA6tWKkstKs7Mz1OyMqoFAPDJHVoNAAAA";

/// The deletion cost of each of the app's pods that has one.
fn costs(cluster: &Cluster, app: &str) -> BTreeMap<String, i32> {
    let cost = |pod: &Value| text(&pod["metadata"]["annotations"][keys::DELETION_COST]).parse().ok();
    let pods = cluster.list("pods").into_iter().filter(|pod| pod["metadata"]["labels"]["app"] == app);
    pods.filter_map(|pod| Some((name(&pod).into(), cost(&pod)?))).collect()
}

fn is_surplus(node: &Value) -> bool {
    node["spec"]["taints"].to_string().contains(keys::SURPLUS_TAINT)
}

/// Refuses every edit of a pod in the namespace `strict`.
fn strict_rule() -> [Manifest; 2] {
    let group = "admissionregistration.k8s.io/v1";
    let rule = "{apiGroups: [''], apiVersions: [v1], operations: [UPDATE], resources: [pods]}";
    let check = r#"{expression: "request.namespace != 'strict'", message: pods are frozen}"#;
    let policy = format!("spec: {{matchConstraints: {{resourceRules: [{rule}]}}, validations: [{check}]}}");
    let binding = "spec: {policyName: strict, validationActions: [Deny]}";
    [
        object(group, "ValidatingAdmissionPolicy", "strict", &policy),
        object(group, "ValidatingAdmissionPolicyBinding", "strict", binding),
    ]
}

#[test]
fn a_scale_down_empties_the_marked_node_and_others_costs_and_rules_are_respected() {
    let (mut cluster, [port]) = (Cluster::bare(), free_ports());
    // No node may go, so the pods move only as their controllers decide.
    let pool = pool("default", "m5.xlarge")
        .require(ZONE, "In", A)
        .with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '0'}]}");
    let everywhere = |app| pods(app, 4, "10m").apart(HOST, app);
    let ranked = everywhere("ranked").annotations(&format!("{}: '7'", keys::DELETION_COST));
    cluster.put(strict_rule());
    cluster.put([pool, namespace("strict"), pods("web", 12, "1"), ranked, everywhere("frozen").namespace("strict")]);
    cluster.await_unschedulable(20);
    cluster.run(&[&format!("--listen=127.0.0.1:{port}")]);
    let homes = cluster.await_running("web", 12);

    cluster.await_event("DeletionCostRefused", "pods are frozen");
    await_metric(port, r#"tenon_commands_total{verb="MarkPod",outcome="Refused"}"#);
    let first = wait_for("one node's pods to have the lowest cost", || {
        let costs = costs(&cluster, "web");
        let lowest = costs.iter().filter(|(_, cost)| Some(*cost) == costs.values().min());
        let nodes: Vec<&String> = lowest.map(|(pod, _)| &homes[pod]).collect();
        holds(costs.len() > 3 && nodes.len() == 3 && nodes.iter().all(|it| *it == nodes[0]), &costs).map(|()| nodes[0])
    });
    assert_eq!(Vec::from_iter(costs(&cluster, "ranked").into_values()), [7; 4]);
    assert_eq!(costs(&cluster, "frozen"), BTreeMap::new());

    // Without the costs, each step would take a pod from the most crowded node.
    for replicas in [11, 10, 9] {
        cluster.put([pods("web", replicas, "1")]);
        cluster.await_running("web", replicas as usize);
    }
    assert!(cluster.homes("web").values().all(|node| node != first));

    cluster.kubectl(&["delete", "deployment", "ranked"]);
    cluster.kubectl(&["delete", "deployment", "frozen", "--namespace=strict"]);
    assert_eq!(name(&cluster.await_any("nodes", "a surplus node", is_surplus)), first);

    // The operator's namespace is found without being named.
    wait_for("the history to be in a snapshot", || {
        let snapshot: Value =
            finish(tenon().arg("snapshot").env("KUBECONFIG", cluster.kubeconfig()), "").success().parse().unwrap();
        let spec = &snapshot["items"][0]["spec"];
        holds(spec["history"]["pools"]["default"]["nodes"][first]["isAvoided"] == true, spec)
    });

    let (own, _) = costs(&cluster, "web").pop_first().unwrap();
    cluster.stop();
    cluster.kubectl(&["annotate", "--overwrite", "pod", &own, &format!("{}=9", keys::DELETION_COST)]);
    cluster.kubectl(&[
        "patch",
        "lease/tenon",
        "-n",
        NAMESPACE,
        "--type=merge",
        r#"-p={"spec": {"holderIdentity": null}}"#,
    ]);
    uninstall(&cluster, &["--nodes=release", "--yes"]).success();
    assert_eq!(costs(&cluster, "web"), [(own, 9)].into());
    assert!(
        cluster.list("pods").iter().all(|pod| pod["metadata"]["annotations"][keys::DELETION_COST_WRITTEN].is_null())
    );
    assert!(!cluster.list("nodes").iter().any(is_surplus));
}

#[test]
fn eviction_costs_are_checked_and_a_later_releases_history_is_left_as_it_is() {
    let mut cluster = Cluster::bare();
    let priced = |cost: &str| {
        pool("default", "m5.xlarge").with("spec.disruption", &format!("{{consolidateAfter: 0s, evictionCost: {cost}}}"))
    };
    for wrong in ["-1", "'-0.05'", "5 cents", "''", "true", "[1]", "{dollars: 1}", "1000000"] {
        let refusal = cluster.try_kubectl(&["apply", "-f-"], &priced(wrong).to_string()).stderr;
        assert!(refusal.contains("spec.disruption.evictionCost"), "{wrong}: {refusal}");
    }
    let data = format!("binaryData: {{history.json.gz: '{LATER_HISTORY}'}}");
    cluster.put([
        object("v1", "ConfigMap", "tenon-history", &data).namespace(NAMESPACE),
        priced("0.05"),
        pods("web", 3, "1"),
    ]);
    cluster.run(&[]);
    let homes = cluster.await_running("web", 3);
    wait_for("a mark", || holds(!costs(&cluster, "web").is_empty(), ()));
    for right in ["0", "'0.05'", "2", "'.5'"] {
        cluster.put([priced(right)]);
    }
    cluster.put([priced("1").with("spec.disruption", "steering: false")]);
    wait_for("the marks to go", || holds(costs(&cluster, "web").is_empty(), ()));
    assert_eq!(cluster.homes("web"), homes);
    assert!(cluster.claims().iter().all(|claim| claim["status"]["driftedSince"].is_null()));

    assert!(cluster.operator().log().contains("is from a later release"));
    assert!(cluster.kubectl(&["get", "configmap/tenon-history", "-n", NAMESPACE, "-ojson"]).contains(LATER_HISTORY));
    let plan = finish(tenon().args(["plan", "--live", "--fresh"]).env("KUBECONFIG", cluster.kubeconfig()), "");
    assert!(plan.stderr.contains("history is missing") && plan.stderr.contains("later release"), "{plan:?}");
}
