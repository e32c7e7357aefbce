//! The cost of one four-minute scenario in the simulator, and on the real control plane.

use std::time::{Duration, Instant};

use serde_json::Value;
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;

const SECONDS: u64 = 240;
const SCALINGS: [(u64, u32); 2] = [(60, 40), (150, 6)];

pub fn run() {
    let pool = m5_pool().with("spec.disruption", "{consolidateAfter: 15s, budgets: [{nodes: '100%'}]}");
    let web = |replicas| pods("web", replicas, "700m");
    let manifests = [pool, daemon("agent", "100m"), web(10), pods("db", 3, "1500m").apart(HOST, "db")];

    let events = SCALINGS.map(|(at, replicas)| format!("{{after: {at}s, scale: default/web, replicas: {replicas}}}"));
    let spec = format!("spec: {{duration: {SECONDS}s, bootTime: 10s, events: [{}]}}", events.join(","));
    let scenario = object("tenon.dev/v1", "Scenario", "likeness", &spec);
    let input: String = manifests.iter().chain([&class(), &scenario]).map(|it| format!("{it}\n")).collect();
    // `Cluster::run` gives the operator that flag too.
    let arguments = ["simulate", "--sim-instant", "-o", "json", "-f", "-"];
    let summary: Value = finish(tenon().args(arguments), &input).success().parse().unwrap();
    let simulated = summary["cost"].as_f64().unwrap();

    let mut cluster = Cluster::bare();
    cluster.run(&["--sim-boot-time=10s"]);
    cluster.put([manifests[0].clone()]);
    cluster.await_any("nodepools.tenon.dev", "the operator", |pool| pool["status"].is_object());
    cluster.put(manifests);
    let (started, mut scalings, mut real) = (Instant::now(), SCALINGS.into_iter().peekable(), 0.0);
    for second in 0..SECONDS {
        if let Some((_, replicas)) = scalings.next_if(|(at, _)| *at == second) {
            cluster.put([web(replicas)]);
        }
        std::thread::sleep(
            (Duration::from_secs(second) + Duration::from_millis(500)).saturating_sub(started.elapsed()),
        );
        let launched = cluster.claims().into_iter().filter(|claim| claim["status"]["providerID"].is_string());
        real += launched.filter_map(|claim| claim["spec"]["pricePerHour"].as_f64()).sum::<f64>() / 3600.0;
    }
    println!("| Simulated | Real control plane | Difference |\n|---|---|---|");
    println!("| ${simulated:.4} | ${real:.4} | {:+.1}% |", 100.0 * (simulated / real - 1.0));
}
