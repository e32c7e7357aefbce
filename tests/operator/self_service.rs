//! What a team can do and see with the role `edit` in its namespace.

use std::collections::BTreeSet;

use tenon_tests::cluster::{Cluster, text};
use tenon_tests::editor::Editor;
use tenon_tests::guests;
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

/// In each name of the other team's.
const OTHER: &str = "classified";

fn pool_of(version: u8) -> Manifest {
    let pool = pool("default", "m5.large, m6i.large").labels(&format!("version: v{version}"));
    pool.with("spec.disruption", "budgets: [{nodes: '100%'}]")
}

#[track_caller]
fn assert_discreet(text: &str) {
    assert!(!text.contains(OTHER), "{text}");
}

#[test]
fn an_incident_flag_holds_an_upgrade_until_the_team_lowers_it() {
    let cluster = Cluster::start();
    let shop = Editor::of(&cluster, "shop");
    cluster.put([pool_of(1)]);
    shop.apply_example("incident-freeze");
    shop.put(&pods("web", 2, "500m").namespace("shop"));
    let (before, old) = (cluster.await_running("web", 2), cluster.nodes());
    cluster.put([pool_of(2)]);
    let pod = format!("pod/shop/{}", before.keys().next().unwrap());
    shop.await_told(&["explain", &pod], "TeamPolicy shop/incident-freeze: there is an incident");
    shop.await_told(&["policy", "logs", "incident-freeze"], "for Deployment/web");
    assert_eq!(cluster.homes("web"), before);

    shop.kubectl(&["patch", "configmap", "flags", "-p", r#"{"data": {"incident": "false"}}"#], "").success();
    cluster.await_moved("web", 2, &old);
}

#[test]
fn a_teams_limit_paces_an_upgrade_and_a_deletion_and_outlives_the_operator() {
    let mut cluster = Cluster::start();
    cluster.put([pool_of(1)]);
    Editor::of(&cluster, "shop").apply_example("two-evictions-an-hour");
    cluster.put([pods("web", 4, "700m").namespace("shop"), pods("api", 2, "700m").namespace("shop")]);
    let before = BTreeSet::from_iter(cluster.await_running("*", 6).into_keys());
    let evicted = |cluster: &Cluster| 6 - cluster.homes("*").keys().filter(|pod| before.contains(*pod)).count();
    cluster.put([pool_of(2)]);
    wait_for("two evictions", || holds(evicted(&cluster) >= 2, evicted(&cluster)));
    cluster.await_hold("it allows 2 evictions an hour");

    let (_, node) = cluster.homes("*").into_iter().find(|(pod, _)| before.contains(pod)).unwrap();
    cluster.delete(&format!("/api/v1/nodes/{node}"));
    cluster.await_event("DrainBlocked", "it allows 2 evictions an hour");

    // Another team's upgrade shows that the new operator is at work.
    cluster.run(&[]);
    cluster.put([pods("other", 1, "1500m")]);
    let old = cluster.await_running("other", 1).into_values().collect();
    cluster.put([pool_of(3)]);
    cluster.await_moved("other", 1, &old);
    assert_eq!(evicted(&cluster), 2);
}

#[test]
fn a_team_asks_why_and_previews_a_change_and_learns_nothing_of_another() {
    let cluster = Cluster::start();
    let shop = Editor::of(&cluster, "shop");
    let theirs = pods(OTHER, 1, "500m").namespace(OTHER).annotations("tenon.dev/do-not-disrupt: 'true'");
    cluster.put([pool_of(1), namespace(OTHER), theirs.select(TYPE, "m5.large")]);
    cluster.await_running(OTHER, 1);
    shop.put(&pod("web", "500m").namespace("shop"));
    shop.put(&pod("huge", "50").namespace("shop"));
    cluster.await_running("web", 1);
    cluster.put([pool_of(2)]);
    cluster.await_hold("do-not-disrupt");
    assert_discreet(&shop.await_told(&["explain", "pod/shop/huge"], "Pod shop/huge gets no node"));

    shop.put(
        &pod("late", "500m").namespace("shop").annotations("tenon.dev/do-not-disrupt: 'true'").select(TYPE, "m5.large"),
    );
    cluster.await_running("late", 1);
    assert_discreet(&shop.await_told(&["explain", "pod/shop/late"], "of type m5.large"));
    let proposed =
        team_policy("shop", "{module: 'builtin:rules', config: {keep: instance.generation >= 6, allow: 'false'}}");
    let file = cluster.write("proposed.yaml", proposed.to_string());
    let preview = shop.tenon(&["policy", "try", file.to_str().unwrap()]).success();
    for part in ["Would be moved off a refused node: shop/late", "Would be held now (Drifted): shop/late", "an hour"] {
        assert!(preview.contains(part), "{preview}");
    }
    assert_discreet(&preview);
    assert!(cluster.list("teampolicies.tenon.dev").is_empty() && cluster.list("teamqueries.tenon.dev").is_empty());

    let prying = shop.tenon(&["explain", &format!("pod/{OTHER}/any")]);
    assert!(prying.status == Some(1) && prying.stderr.contains("you need the role edit there"), "{prying:?}");
}

#[test]
fn one_workload_fails_alone_and_its_team_reads_the_log_and_replays_the_call() {
    let (mut cluster, unruly) = (Cluster::bare(), guests::built("tests/guests/unruly"));
    cluster.write("modules/shop/unruly.wasm", std::fs::read(&unruly).unwrap());
    cluster.run(&[&format!("--policy-dir={}", cluster.path("modules").display())]);
    let shop = Editor::of(&cluster, "shop");
    shop.put(&team_policy("shop", "{module: 'file:unruly.wasm', config: {misdeed: error, owner: Deployment/poison}}"));
    cluster.put([pods("poison", 1, "1500m").namespace("shop"), pods("web", 1, "1500m").namespace("shop")]);
    cluster.await_unschedulable(2);
    cluster.put([pool_of(1)]);
    cluster.await_running("web", 1);
    assert_eq!((cluster.homes("poison").len(), cluster.claims().len()), (0, 1));
    cluster.await_any("teampolicies.tenon.dev", "the condition", |it| {
        let answering = &it["status"]["conditions"][2];
        answering["status"] == "False" && text(&answering["message"]).contains("Deployment/poison")
    });

    let logs = shop.await_told(&["policy", "logs", "rules"], "sees workload shop Deployment/web");
    assert!(logs.contains("Failures:\n") && logs.contains("failed on request"), "{logs}");
    let call = cluster.write("call.json", shop.tenon(&["policy", "logs", "rules", "--failed-call"]).success());
    let replayed = shop.tenon(&["policy", "test", unruly.to_str().unwrap(), "--replay", call.to_str().unwrap()]);
    assert!(replayed.stdout.contains("the recorded answer is the same"), "{replayed:?}");
}
