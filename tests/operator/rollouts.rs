//! A bad template on a real control plane, and the commands for rollouts.

use tenon_tests::binary::{Finished, finish, tenon};
use tenon_tests::cluster::Cluster;
use tenon_tests::manifests::*;
use tenon_tests::process::{free_ports, holds, wait_for};

use super::production::await_metric;

pub fn run_on(cluster: &Cluster, arguments: &[&str]) -> Finished {
    finish(tenon().args(arguments).env("KUBECONFIG", cluster.kubeconfig()), "")
}

#[track_caller]
fn await_phase(cluster: &Cluster, phase: &str) {
    cluster
        .await_any("nodepools.tenon.dev", phase, |it| it["status"]["rollout"]["phase"].as_str().unwrap_or("") == phase);
}

#[track_caller]
fn await_ready(cluster: &Cluster, count: usize) {
    wait_for("Ready pods", || {
        let ready =
            cluster.kubectl(&["get", "deployment/web", "-ojsonpath={.status.readyReplicas}/{.status.replicas}"]);
        holds(ready == format!("{count}/{count}"), &ready)
    });
}

#[test]
fn a_bad_template_stops_at_the_canary_through_a_restart_and_a_corrected_one_finishes() {
    let (mut cluster, [port]) = (Cluster::bare(), free_ports());
    let listen = format!("--listen=127.0.0.1:{port}");
    cluster.run_lifelike("", &[&listen]);
    let good = pool("default", "m5.large")
        .with("spec.disruption", "{canary: {soak: 5s, readyTimeout: 15s}, budgets: [{nodes: '100%'}]}");
    let edited = |annotations| good.clone().with("spec.template.metadata.annotations", annotations);
    cluster.put([class(), good.clone(), pods("web", 3, "1500m")]);
    await_ready(&cluster, 3);
    wait_for("the last good template", || {
        holds(cluster.kubectl(&["get", "secrets", "-A", "-oname"]).contains("tenon-rollouts"), ())
    });
    let forecast = run_on(&cluster, &["rollout", "status", "--upgrade", "default"]).success();
    assert!(forecast.contains("It should end at") && forecast.contains("Evictions: 3."), "{forecast}");
    assert!(run_on(&cluster, &["rollout", "retry", "default"]).stderr.contains("no rollout that has stopped"));
    assert!(run_on(&cluster, &["rollout", "pause", "defualt"]).stderr.contains("did you mean"));

    let first = cluster.nodes();
    cluster.put([edited("{tenon.dev/sim-faults: PodsFail}")]);
    await_phase(&cluster, "Stopped");
    cluster.run(&[&listen]);
    cluster.put([pods("web", 5, "1500m")]);
    await_ready(&cluster, 5);
    await_metric(port, "tenon_rollout_stopped{pool=\"default\"} 1");
    await_metric(port, "tenon_rollout_old_nodes{pool=\"default\"} 5");
    assert_eq!(cluster.nodes().intersection(&first).count(), 2, "only the canary's node was replaced");
    let status = run_on(&cluster, &["rollout", "status"]).success();
    assert!(status.contains("Stopped. The rollout has stopped: pod default/web-"), "{status}");
    wait_for("the overview", || {
        let status = run_on(&cluster, &["status"]).stdout;
        holds(status.contains("Problem: Pool default: The rollout has stopped"), status)
    });

    run_on(&cluster, &["rollout", "retry", "default"]).success();
    cluster.await_event("Rollout", "The canary must stay healthy");
    run_on(&cluster, &["rollout", "pause", "default"]).success();
    cluster.put([edited("{release: '2'}")]);
    await_phase(&cluster, "Paused");
    let old = cluster.nodes();
    run_on(&cluster, &["rollout", "resume", "default"]).success();
    cluster.await_gone(&old);
    await_ready(&cluster, 5);
    await_phase(&cluster, "");
    await_metric(port, "tenon_nodes_terminated_total{pool=\"default\",reason=\"Drifted\"}");
}
