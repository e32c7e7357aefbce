//! Kills, expired watches and objects deleted by hand.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::Duration;

use serde_json::Value;
use tenon_tests::cluster::{Cluster, name};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

#[track_caller]
fn await_pairs(cluster: &Cluster, count: usize) {
    wait_for(&format!("{count} claims, each with its node"), || {
        let claims: BTreeSet<String> = cluster.claims().iter().map(|it| name(it).into()).collect();
        holds(claims.len() == count && claims == cluster.nodes(), (claims, cluster.nodes()))
    });
}

/// These are no writes, or no steps of a launch or a move.
const NO_STEPS: [&str; 8] =
    ["PoolStatus", "SaveHistory", "SaveRollouts", "MarkPod", "Launch", "Terminate", "ListPods", "FindNode"];

/// The operator's log has a line for each command that has ended. It is killed at the first write of each run.
fn kill_after_each_write(cluster: &Cluster, mut is_done: impl FnMut(&Cluster) -> bool) {
    let mut kills = 0;
    let path = cluster.path("tenon.log");
    let log = || std::fs::read_to_string(&path).unwrap_or_default();
    while !is_done(cluster) {
        let start = log().len();
        let writes = || -> Vec<String> {
            let log = log();
            let verbs = log[start..].lines().filter_map(|line| line.split_once("executed verb=")?.1.split(' ').next());
            verbs.filter(|verb| !NO_STEPS.contains(verb)).map(String::from).collect()
        };
        let operator = cluster.replica("tenon", &[]);
        // A look at the cluster takes as long as several writes, so it must not hold up the kill.
        std::thread::scope(|scope| {
            let (_looking, looks) = mpsc::channel::<()>();
            let killer = scope.spawn(move || {
                while writes().is_empty() && looks.recv_timeout(Duration::from_millis(1)) == Err(Timeout) {}
                drop(operator);
            });
            wait_for("a write", || holds(killer.is_finished() || is_done(cluster), log().lines().next_back()));
        });
        kills += 1;
    }
    assert!(kills >= 4, "{kills} kills came too late to fall between its steps");
}

/// The API server is the witness, since a kill can fall between a write and its line in the operator's log.
#[track_caller]
fn assert_requested(cluster: &Cluster, wanted: [&str; 3]) {
    let requests = cluster.requests_of_service_accounts();
    assert!(wanted.iter().all(|it| requests.contains(*it)), "{requests:?}");
}

#[test]
fn a_launch_and_a_replacement_survive_a_kill_after_every_write() {
    let cluster = Cluster::bare();
    let web = pods("web", 2, "500m");
    cluster.put([pool("default", "m5.large"), web, pod_budget("web", "maxUnavailable: 1")]);
    let is_up = |claim: &Value| claim["status"]["conditions"][3]["status"] == "True";
    let mut seen = BTreeSet::new();
    kill_after_each_write(&cluster, |cluster| {
        seen.extend(cluster.claims().iter().map(|it| name(it).to_owned()));
        cluster.homes("web").len() == 2 && cluster.claims().iter().all(is_up)
    });
    assert_requested(&cluster, ["create nodeclaims", "patch nodeclaims/status", "patch nodes"]);
    assert_eq!(seen.len(), 1);

    let old = cluster.nodes();
    cluster.put([pool("default", "m5.large").labels("edition: two")]);
    kill_after_each_write(&cluster, |cluster| {
        let (claims, homes) = (cluster.claims(), cluster.homes("web"));
        seen.extend(claims.iter().map(|it| name(it).to_owned()));
        assert!(!homes.is_empty(), "the budget is broken");
        homes.len() == 2 && claims.iter().all(|it| !old.contains(name(it)))
    });
    assert_requested(&cluster, ["delete nodeclaims", "create pods/eviction", "delete nodes"]);
    assert_eq!(seen.len(), 2);
    await_pairs(&cluster, 1);
}

#[test]
fn what_changed_while_its_watches_expired_is_caught_up_with() {
    let mut cluster = Cluster::start_lifelike();
    let thrifty =
        pool("default", "m5.large").with("spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: '100%'}]}");
    cluster.put([thrifty, pods("old", 1, "1500m")]);
    cluster.await_running("old", 1);
    let old = cluster.nodes();

    cluster.operator().signal("STOP");
    cluster.restart_api_server();
    cluster.kubectl(&["delete", "deployment", "old"]);
    cluster.kubectl(&["delete", "pods", "--all", "--force"]);
    cluster.put([pods("new", 1, "1500m").select(ZONE, C).with("spec.replicas", "2")]);
    // A new API server's history starts with it, so the operator's versions are now too old.
    cluster.restart_api_server();
    cluster.operator().signal("CONT");
    cluster.await_running("new", 2);
    cluster.await_gone(&old);
    await_pairs(&cluster, 2);
    assert!(cluster.operator().log().contains("too old resource version"));
}

#[test]
fn a_claim_a_node_or_a_pool_that_is_deleted_by_hand_loses_no_pod() {
    let cluster = Cluster::start_lifelike();
    cluster.put([pool("default", "m5.large"), pods("web", 1, "1")]);
    cluster.await_running("web", 1);
    for resource in ["nodeclaims.tenon.dev", "nodes"] {
        let old = cluster.nodes();
        cluster.kubectl(&["delete", resource, "--all", "--wait=false"]);
        cluster.await_moved("web", 1, &old);
        await_pairs(&cluster, 1);
    }
    let old = cluster.nodes();
    cluster.kubectl(&["delete", "nodepools.tenon.dev", "default"]);
    cluster.put([pods("more", 1, "1500m")]);
    cluster.await_event("NoNode", "");
    assert_eq!((cluster.nodes(), cluster.homes("web").len()), (old, 1));
    cluster.put([pool("default", "m5.large")]);
    cluster.await_running("more", 1);
    await_pairs(&cluster, 2);
}

#[test]
fn a_status_is_written_only_over_a_version_that_was_read_and_again_if_it_is_overwritten() {
    let cluster = Cluster::start();
    cluster.put([pool("default", "m5.large"), pods("web", 1, "1")]);
    let is_up = |claim: &Value| claim["status"]["conditions"][3]["status"] == "True";
    let claim = cluster.await_any("nodeclaims.tenon.dev", "a node", is_up);

    // As an earlier leader's write would, if it arrived now.
    let stale = r#"{"status": {"conditions": [], "nodeName": null}}"#;
    cluster.kubectl(&[
        "patch",
        "nodeclaims.tenon.dev",
        name(&claim),
        "--subresource=status",
        "--type=merge",
        "-p",
        stale,
    ]);
    let mended = cluster.await_any("nodeclaims.tenon.dev", "the status to be mended", is_up);
    assert_eq!(mended["status"], claim["status"]);
    let audit = std::fs::read_to_string(cluster.path("audit.log")).unwrap();
    let is_conflict = |it: Value| {
        it["objectRef"]["subresource"] == "status"
            && it["objectRef"]["name"] == name(&claim)
            && it["responseStatus"]["code"] == 409
    };
    assert!(audit.lines().filter_map(|line| line.parse().ok()).any(is_conflict));
}
