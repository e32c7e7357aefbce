//! The operator under load: one pod, a burst, and a large cluster at rest.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::{Cluster, name, text};
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::*;
use tenon_tests::process::{Server, holds, http, wait_for};

/// They fill an m5.xlarge, so consolidation is on and finds nothing.
const PODS_PER_NODE: usize = 25;

fn wide_pool() -> Manifest {
    open_pool("default").require(CAPACITY, "In", "on-demand").require(
        "karpenter.k8s.aws/instance-category",
        "In",
        "c, m, r",
    )
}

/// kubectl would take an hour, so they are posted through its proxy. Returns when the first was sent.
///
/// A NodeClaim's status takes a write of its own.
fn create_all(cluster: &Cluster, path: &str, objects: &[String]) -> Timestamp {
    let port = cluster.proxy_port();
    let started = Timestamp::now();
    std::thread::scope(|scope| {
        for share in objects.chunks(objects.len().div_ceil(6)) {
            scope.spawn(move || {
                for object in share {
                    let reply = http(port, &format!("POST {path}"), object);
                    assert!(reply.contains(" 201 "), "{reply}");
                    if path.ends_with("nodeclaims") {
                        let mut stored: Value = reply.split_once("\r\n\r\n").unwrap().1.parse().unwrap();
                        stored["status"] = object.parse::<Value>().unwrap()["status"].take();
                        let request = format!("PUT {path}/{}/status", name(&stored));
                        assert!(http(port, &request, &stored.to_string()).contains(" 200 "));
                    }
                }
            });
        }
    });
    started
}

/// From just before the request that creates a pod, so kube-scheduler's own attempt is included.
pub fn latency() {
    let cluster = Cluster::start();
    cluster.put([wide_pool()]);
    let mut times = Vec::new();
    for index in 0..21 {
        std::thread::sleep(Duration::from_secs(3));
        let lone = pod(&format!("lone-{index}"), "1").labels("app: lone").apart(HOST, "lone");
        let logged = cluster.operator().log().len();
        let sent = create_all(&cluster, "/api/v1/namespaces/default/pods", &[lone.to_string()]);
        let line = wait_for("the claim", || {
            let log = cluster.operator().log();
            log[logged..].lines().find(|line| line.contains("verb=CreateClaim")).map(String::from).ok_or(String::new())
        });
        times.push(time_of(&line).duration_since(sent).as_millis());
    }
    times.sort_unstable();
    println!(
        "From a pod's creation until its NodeClaim is stored: median {} ms, slowest {} ms, of 21",
        times[10], times[20]
    );
}

/// From the answer that a launch found no capacity until the NodeClaim that replaces it is stored.
pub fn shortage() {
    let mut cluster = Cluster::bare();
    cluster.put([pool("scarce", "m5.large").weight(10), pool("default", "c5.large")]);
    let mut times = Vec::new();
    for index in 0..7 {
        // A restart forgets the shortage.
        cluster.run(&["--sim-sold-out=m5.large"]);
        let logged = cluster.operator().log().len();
        cluster.put([pods(&format!("lone-{index}"), 1, "1500m")]);
        cluster.await_running(&format!("lone-{index}"), 1);
        let log = cluster.operator().log();
        let mut lines = log[logged..].lines();
        let [refused, replaced] =
            ["verb=Launch", "verb=CreateClaim"].map(|verb| time_of(lines.find(|line| line.contains(verb)).unwrap()));
        times.push(replaced.duration_since(refused).as_millis());
    }
    times.sort_unstable();
    println!(
        "From no capacity until another NodeClaim is stored: median {} ms, slowest {} ms, of 7",
        times[3], times[6]
    );
}

pub fn time_of(line: &str) -> Timestamp {
    line.split(' ').next().unwrap().parse().unwrap()
}

pub fn burst() {
    let cluster = Cluster::start();
    let sizes = [("100m", "256Mi"), ("250m", "1Gi"), ("500m", "512Mi"), ("1", "4Gi"), ("2", "3Gi")];
    let workload =
        |(index, (cpu, memory))| pods(&format!("app-{index}"), 1000, cpu).requests(&format!("memory: {memory}"));
    let workloads: Vec<Manifest> = sizes.into_iter().enumerate().map(workload).collect();
    let input: Vec<String> = workloads.iter().chain([&wide_pool()]).map(ToString::to_string).collect();
    let plan: Value =
        finish(tenon().args(["plan", "-f-", "-ojson"]), &input.join("\n---\n")).success().parse().unwrap();
    cluster.put([wide_pool()]);
    std::thread::sleep(Duration::from_secs(3));
    let started = Instant::now();
    cluster.put(workloads);
    wait_for("every pod to be bound", || {
        // Listing the pods would take the processor from the control plane.
        std::thread::sleep(Duration::from_secs(2));
        let list: Value = cluster.kubectl(&["get", "deployments", "-ojson"]).parse().unwrap();
        let deployments = list["items"].as_array().unwrap();
        let bound: u64 = deployments.iter().filter_map(|it| it["status"]["readyReplicas"].as_u64()).sum();
        holds(bound == 5000, bound)
    });
    let cost: f64 = cluster.claims().iter().map(|claim| claim["spec"]["pricePerHour"].as_f64().unwrap()).sum();
    let (log, planned) = (cluster.operator().log(), plan["costPerHour"]["after"].as_f64().unwrap());
    let batches = log.lines().filter(|line| line.contains("decided") && line.contains(" launches=")).count();
    println!(
        "5,000 pods running in {:.0?}, after {batches} batches: ${cost:.2} an hour, {:.1}% above one plan for them all",
        started.elapsed(),
        100.0 * (cost / planned - 1.0)
    );
}

/// Each pod has 4 KB of environment and a 2 KB annotation, and a short annotation that is its alone.
fn heavy_pod(index: usize) -> String {
    let (app, filler) = (format!("app-{}", index % 1000), "x".repeat(100));
    let environment: Vec<Value> =
        (0..36).map(|it| json!({ "name": format!("SETTING_{it}"), "value": filler })).collect();
    let owner = json!({ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": true });
    let annotations = json!({ "example.com/config": filler.repeat(20), "example.com/address": format!("pod-{index}") });
    let resources = json!({ "requests": { "cpu": "150m", "memory": "512Mi" } });
    json!({
        "metadata": { "name": format!("{app}-{index}"), "labels": { "app": app }, "annotations": annotations, "ownerReferences": [owner] },
        "spec": {
            "nodeName": format!("node-{}", index / PODS_PER_NODE),
            "containers": [{ "name": "app", "image": "app", "env": environment, "resources": resources }],
        },
    })
    .to_string()
}

fn cpu_seconds(server: &Server) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", server.id())).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

/// A Node and its NodeClaim as the operator makes them, with `@` for the name and the token.
fn member(cluster: &mut Cluster) -> [String; 2] {
    cluster.put([class(), pool("default", "m5.xlarge").with("spec.replicas", "1")]);
    cluster.run(&[]);
    let claim = wait_for("a node", || {
        let claim = cluster.claims().pop().unwrap_or_default();
        holds(claim["status"]["conditions"].to_string().contains(r#""status":"True","type":"Initialized""#), &claim)
            .map(|()| claim)
    });
    cluster.stop();
    cluster.kubectl(&[
        "patch",
        "nodepools.tenon.dev",
        "default",
        "--type=merge",
        "-p",
        r#"{"spec": {"replicas": null}}"#,
    ]);
    [cluster.list("nodes").remove(0), claim.clone()].map(|mut it| {
        (it["metadata"]["uid"], it["metadata"]["resourceVersion"]) = (Value::Null, Value::Null);
        it.to_string()
            .replace(name(&claim), "@")
            .replace(text(&claim["spec"]["token"]), "@")
            .replace("sim://", "aws://")
    })
}

pub fn memory() {
    let mut cluster = Cluster::on(ControlPlane::without_controllers(), "cloud=sim");
    let member = member(&mut cluster);
    println!("| Nodes | Pods | Resident MiB | Peak MiB | CPU when idle |\n|---|---|---|---|---|");
    let mut made = 0;
    for nodes in [400, 2000] {
        for (path, object) in ["/api/v1/nodes", "/apis/tenon.dev/v1/nodeclaims"].into_iter().zip(&member) {
            let new: Vec<String> = (made..nodes).map(|index| object.replace('@', &format!("node-{index}"))).collect();
            create_all(&cluster, path, &new);
        }
        let new: Vec<String> = (made * PODS_PER_NODE..nodes * PODS_PER_NODE).map(heavy_pod).collect();
        create_all(&cluster, "/api/v1/namespaces/default/pods", &new);
        made = nodes;
        let operator = cluster.replica("tenon", &["--listen=127.0.0.1:0"]);
        let logged = operator.log().len();
        wait_for("the first review", || holds(operator.log()[logged..].contains("decided"), ()));
        std::thread::sleep(Duration::from_secs(15));
        let before = cpu_seconds(&operator);
        std::thread::sleep(Duration::from_secs(20));
        let share = (cpu_seconds(&operator) - before) / 20.0;
        assert!(cluster.claims().len() >= nodes, "the operator removed nodes, so it was not at rest");
        let status = std::fs::read_to_string(format!("/proc/{}/status", operator.id())).unwrap();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
        println!(
            "| {nodes} | {} | {} | {} | {:.2}% |",
            nodes * PODS_PER_NODE,
            operator.resident_mib(),
            peak.unwrap() / 1024,
            share * 100.0
        );
    }
}
