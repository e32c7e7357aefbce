//! A pool's change rolls through its nodes, as fast as each team allows.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

use tenon_tests::cluster::{Cluster, name, text};

fn pool_at(version: u32) -> Manifest {
    let pool = pool("default", "m5.xlarge").labels(&format!("version: v{version}"));
    pool.with("spec.disruption", "{budgets: [{nodes: '100%'}], maxStaged: '100%'}")
}

/// Starts the pods on one node of version 1, and returns its name.
fn on_one_node(cluster: &mut Cluster, count: usize, manifests: impl IntoIterator<Item = Manifest>) -> BTreeSet<String> {
    cluster.put([pool_at(1)].into_iter().chain(manifests));
    cluster.run_lifelike("", &[]);
    cluster.await_running("*", count);
    assert_eq!(cluster.nodes().len(), 1);
    cluster.nodes()
}

fn plus(moment: Timestamp, seconds: i64) -> Timestamp {
    moment + SignedDuration::from_secs(seconds)
}

/// The first whole minute that is at least this far off.
fn minute_after(seconds: i64) -> Timestamp {
    Timestamp::from_second((Timestamp::now().as_second() + seconds) / 60 * 60 + 60).unwrap()
}

fn hours(key: &str, from: Timestamp, to: Timestamp) -> String {
    format!("tenon.dev/{key}: '{}-{}'", from.strftime("%H:%M"), to.strftime("%H:%M"))
}

/// When an app's only pod was made, which is when the one before it went.
fn born(cluster: &Cluster, app: &str) -> Timestamp {
    let pods = cluster.list("pods");
    let made = pods.iter().filter(|pod| pod["metadata"]["labels"]["app"] == app);
    made.map(|pod| text(&pod["metadata"]["creationTimestamp"]).parse().unwrap()).max().unwrap()
}

#[test]
fn ordinary_pods_move_at_once_and_the_others_each_in_their_own_hours() {
    let mut cluster = Cluster::bare();
    let first = minute_after(45);
    let second = plus(first, 60);
    let old = on_one_node(
        &mut cluster,
        5,
        [
            pods("plain", 2, "500m"),
            pods("office", 1, "500m").annotations(&hours("do-not-disrupt-during", plus(first, -3600), first)),
            pods("early", 1, "500m").annotations(&hours("maintenance", first, second)),
            pods("late", 1, "500m").annotations(&hours("maintenance", second, plus(second, 3600))),
        ],
    );
    cluster.put([pool_at(2)]);

    cluster.await_moved("plain", 2, &old);
    let held = cluster.await_hold("maintenance-window");
    assert!(held["status"]["held"]["until"].is_string(), "{held}");
    cluster.await_event("DisruptionHeld", "is held until");
    cluster.await_any("nodepools.tenon.dev", "progress", |pool| pool["status"]["rollout"]["staged"] == 1);
    cluster.run(&[]);

    cluster.await_gone(&old);
    cluster.await_moved("*", 5, &old);
    assert!(born(&cluster, "plain") < first);
    assert!(born(&cluster, "office") >= first);
    assert!((first..=second).contains(&born(&cluster, "early")), "{}", born(&cluster, "early"));
    assert!(born(&cluster, "late") >= second);
    cluster.await_any("nodepools.tenon.dev", "the end", |pool| pool["status"]["rollout"]["remaining"] == 0);
}

#[test]
fn a_pod_budget_holds_a_node_and_then_paces_its_drain() {
    let mut cluster = Cluster::bare();
    let old = on_one_node(&mut cluster, 3, [pods("web", 3, "500m"), pod_budget("web", "minAvailable: 3")]);
    let before = cluster.homes("web");
    cluster.put([pool_at(2)]);
    cluster.await_hold("PodDisruptionBudget");
    assert_eq!(cluster.homes("web"), before);

    cluster.put([pod_budget("web", "minAvailable: 2")]);
    wait_for("the pods to move", || {
        let homes = cluster.homes("web");
        assert!(homes.len() >= 2, "{homes:?}");
        holds(homes.len() == 3 && homes.values().all(|node| !old.contains(node)), homes)
    });
    cluster.await_gone(&old);
}

#[test]
fn a_team_that_always_says_no_is_overruled_at_max_hold() {
    let mut cluster = Cluster::bare();
    let never = team_policy("default", "{module: 'builtin:maintenance-window', config: {deny: ['00:00-24:00']}}");
    let old = on_one_node(&mut cluster, 1, [pods("web", 1, "1"), never]);
    cluster.put([pool_at(2).with("spec.disruption", "maxHold: 20s")]);
    let claim = cluster.await_hold("TeamPolicy default/rules");
    let since: Timestamp = text(&claim["status"]["driftedSince"]).parse().unwrap();

    // The clock is on the claim, so a restart does not reset it.
    cluster.run(&[]);
    cluster.await_moved("web", 1, &old);
    assert!(born(&cluster, "web") >= plus(since, 19));
}

#[test]
fn a_pause_stops_a_rollout_and_a_restart_resumes_its_move() {
    let mut cluster = Cluster::bare();
    let old = on_one_node(&mut cluster, 1, [pods("web", 1, "1")]);
    cluster.run(&["--sim-boot-time", "1h"]);
    cluster.put([object("tenon.dev/v1", "DisruptionPause", "freeze", "spec: {}")]);
    cluster.put([pool_at(2)]);
    cluster.await_hold("DisruptionPause freeze");
    assert_eq!(cluster.claims().len(), 1);

    cluster.kubectl(&["delete", "disruptionpause", "freeze"]);
    let moving = cluster.await_any("nodeclaims.tenon.dev", "a move", |it| it["status"]["departure"].is_object());
    let replacement = text(&moving["status"]["departure"]["replacements"][0]);
    cluster.await_any("nodeclaims.tenon.dev", "a launch", |it| name(it) == replacement);
    assert!(cluster.homes("web").values().all(|node| old.contains(node)));

    cluster.run(&[]);
    cluster.await_gone(&old);
    assert_eq!(cluster.await_running("web", 1).into_values().collect::<Vec<_>>(), [replacement]);
    assert_eq!(cluster.claims().len(), 1);
}

#[test]
fn a_window_that_closes_during_a_move_keeps_the_pod() {
    let mut cluster = Cluster::bare();
    let old = on_one_node(&mut cluster, 1, [pods("web", 1, "1")]);
    let before = cluster.homes("web");
    cluster.run(&["--sim-boot-time", "1h"]);
    cluster.put([pool_at(2)]);
    cluster.await_any("nodeclaims.tenon.dev", "a move", |it| it["status"]["departure"].is_object());
    cluster.kubectl(&["annotate", "pods", "--all", "tenon.dev/do-not-disrupt-during=00:00-24:00"]);

    cluster.run(&[]);
    cluster.await_event("DisruptionCalledOff", "is held by");
    assert_eq!(cluster.homes("web"), before);
    assert!(cluster.nodes().is_superset(&old));
}

#[test]
fn a_lone_pod_that_asks_for_it_stays_until_its_successor_is_ready() {
    let mut cluster = Cluster::bare();
    let web = pods("web", 1, "1").annotations("tenon.dev/surge: 'true'");
    let old = on_one_node(&mut cluster, 1, [web]);
    let first = cluster.homes("web").into_keys().next().unwrap();
    // Each change of the pods, as the API server saw it, from here on.
    let version = text(&cluster.list("pods")[0]["metadata"]["resourceVersion"]).to_owned();
    cluster.put([pool_at(2)]);
    cluster.await_gone(&old);
    cluster.await_moved("web", 1, &old);

    let pods = cluster.history("pods", &version);
    let successor_ready = pods.iter().position(|pod| name(pod) != first && pod["status"]["phase"] == "Running");
    let evicted = pods.iter().position(|pod| name(pod) == first && pod["metadata"]["deletionTimestamp"].is_string());
    assert!(successor_ready.unwrap() < evicted.unwrap());
}

#[test]
fn a_deadline_is_previewed_and_then_overrides_annotations_but_pod_budgets_only_by_choice() {
    let mut cluster = Cluster::bare();
    let web = pods("web", 1, "1").annotations("tenon.dev/do-not-disrupt: 'true'");
    let old = on_one_node(&mut cluster, 1, [web, pod_budget("web", "minAvailable: 1")]);
    let spec = "spec: {nodeSelector: {matchLabels: {version: v1}}, deadline: '2020-01-01T00:00:00Z', pace: '1', message: A kernel fix.}";
    let deadline = object("tenon.dev/v1", "NodeDeadline", "kernel", spec);

    cluster.put([deadline.clone().with("spec.mode", "Audit")]);
    let preview = cluster.await_any("nodedeadlines.tenon.dev", "a preview", |it| it["status"]["pods"] == 1);
    assert_eq!(preview["status"]["namespaces"][0], "default");
    assert!(cluster.claims()[0]["status"]["driftedSince"].is_null());

    cluster.put([deadline.clone()]);
    cluster.await_event("NodeDeadline", "A kernel fix.");
    cluster.await_hold("PodDisruptionBudget");

    cluster.put([deadline.with("spec.overridePodDisruptionBudgets", "true")]);
    cluster.await_moved("web", 1, &old);
    cluster.await_gone(&old);
}

#[test]
fn the_termination_grace_period_ends_an_annotation() {
    let mut cluster = Cluster::bare();
    let web =
        pods("web", 1, "1").annotations("tenon.dev/do-not-disrupt: 'true'").spec("terminationGracePeriodSeconds: 1");
    let old = on_one_node(&mut cluster, 1, [web]);
    cluster.put([pool_at(2)]);
    cluster.await_hold("do-not-disrupt");

    let changed = Timestamp::now();
    cluster.put([pool_at(2).spec("terminationGracePeriod: 15s")]);
    cluster.await_moved("web", 1, &old);
    assert!(born(&cluster, "web") >= plus(changed, 13));
}
