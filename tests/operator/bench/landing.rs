//! What a workload costs once kube-scheduler has bound it, beside what its plan costs.

use serde_json::{Value, json};
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::{Cluster, text};
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::namespace;
use tenon_tests::process::{holds, wait_for};

/// kube-scheduler's default, and the mode that fills nodes up.
fn profile(mode: &str) -> Value {
    let strategy = if mode == "packing" { "MostAllocated" } else { "LeastAllocated" };
    json!({ "pluginConfig": [{ "name": "NodeResourcesFit", "args": { "scoringStrategy": { "type": strategy } } }] })
}

pub fn run(workload: &str, runs: &[(&str, &str)]) {
    let plan: Value = finish(tenon().args(["plan", "-o", "json", "-f", workload]), "").success().parse().unwrap();
    let planned = plan["costPerHour"]["after"].as_f64().unwrap();
    let count: usize = plan["launches"].as_array().unwrap().iter().map(|it| it["pods"].as_array().unwrap().len()).sum();
    let mut list: Value = std::fs::read_to_string(workload).unwrap().parse().unwrap();
    list["items"].as_array_mut().unwrap().retain(|it| !text(&it["apiVersion"]).starts_with("karpenter"));
    let pools = finish(tenon().args(["migrate", "-f", workload]), "").success();
    let namespaces: std::collections::BTreeSet<&str> =
        list["items"].as_array().unwrap().iter().map(|it| text(&it["metadata"]["namespace"])).collect();

    println!("{count} pods, planned at ${planned:.2} an hour\n");
    println!("| Scheduler | Nominations | Nodes | $/hour | Above the plan |\n|---|---|---|---|---|");
    for (mode, nominations) in runs {
        let mut cluster = Cluster::on(ControlPlane::with_scheduler(&profile(mode)), "cloud=sim");
        cluster.put(namespaces.iter().map(|name| namespace(name)));
        cluster.apply(&pools);
        cluster.kubectl(&["patch", "nodepools.tenon.dev", "default", "--type=merge", "-p", NO_CONSOLIDATION]);
        cluster.apply(&list.to_string());
        let own = |cluster: &Cluster, test: fn(&Value) -> bool| {
            let pods = cluster.list("pods");
            let found = pods
                .iter()
                .filter(|it| it["metadata"]["ownerReferences"][0]["kind"] != "DaemonSet" && test(it))
                .count();
            holds(found == count, found)
        };
        // So that the operator's one batch is the plan's.
        wait_for("every pod to be tried", || {
            own(&cluster, |it| it["status"]["conditions"][0]["reason"] == "Unschedulable")
        });
        cluster.run(&["--sim-boot-time=5s", "--nominations", nominations]);
        wait_for("every pod to be bound", || own(&cluster, |it| it["spec"]["nodeName"].is_string()));
        let claims = cluster.claims();
        let price = |claim: &Value| claim["spec"]["pricePerHour"].to_string().trim_matches('"').parse::<f64>().unwrap();
        let cost: f64 = claims.iter().map(price).sum();
        println!("| {mode} | {nominations} | {} | {cost:.2} | {:.1}% |", claims.len(), 100.0 * (cost / planned - 1.0));
    }
}

const NO_CONSOLIDATION: &str = r#"{"spec": {"disruption": {"consolidateAfter": "Never"}}}"#;
