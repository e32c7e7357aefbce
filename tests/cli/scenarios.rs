//! What a scenario can describe, and what the results say of it.

use serde_json::{Value, json};
use tenon_tests::binary::repository;
use tenon_tests::manifests::*;

use super::simulate::{number, play, simulate, thrifty};
use super::support::{assert_has, run, stream};

/// The paid hours of an m5.large.
fn hours(summary: &Value) -> f64 {
    (number(&summary["cost"]) / 0.096).round()
}

fn table(manifests: impl IntoIterator<Item = Manifest>) -> String {
    run(&["simulate", "-f", "-"], &stream(manifests)).success()
}

fn sundays_only(team: &str) -> Manifest {
    team_policy(team, "{module: 'builtin:maintenance-window', config: {allow: ['Sun 02:00-05:00']}}")
}

#[test]
fn a_job_ends_when_it_is_done_or_at_its_deadline_and_its_node_goes() {
    let day =
        |job: Manifest, spec: &str| play([thrifty("m5.large"), job, scenario(&format!("{{duration: 24h, {spec}}}"))]);
    let done = day(job("etl", "1").with("spec.completions", "3"), "workloads: {default/etl: {runTime: 2h}}");
    assert_eq!((hours(&done), &done["jobsSucceeded"], &done["pods"]), (6.0, &json!(1), &json!(3)));
    let late = day(job("etl", "1").with("spec.activeDeadlineSeconds", "7200"), "");
    assert_eq!((hours(&late), &late["jobsFailed"]), (2.0, &json!(1)));
    let events = "[{after: 1h, scale: default/etl, replicas: 0}, {after: 20h, scale: default/etl, replicas: 1}]";
    assert_eq!(hours(&day(job("etl", "1"), &format!("events: {events}"))), 5.0);
}

#[test]
fn an_evicted_job_loses_its_work() {
    let spec = "{duration: 12h, workloads: {default/etl: {runTime: 4h}}, events: [{after: 3h, upgrade: default}]}";
    let summary = play([thrifty("m5.large"), job("etl", "1"), scenario(spec)]);
    assert_eq!((hours(&summary), (number(&summary["lostWorkSeconds"]) / 3600.0).round()), (7.0, 3.0));
}

#[test]
fn a_cron_job_runs_only_if_it_has_a_run_time() {
    let day = |spec: &str| {
        let manifests = [thrifty("m5.large"), cron_job("report", "0 */6 * * *", "1"), scenario(spec)];
        run(&["simulate", "-f", "-"], &stream(manifests))
    };
    assert_has(&day("{duration: 24h, workloads: {default/report: {runTime: 1h}}}").success(), &["4 Jobs succeeded"]);
    assert_has(&day("duration: 24h").stderr, &["default/report: a CronJob with no run time is not started"]);
}

#[test]
fn an_autoscaler_bounds_what_is_asked_for() {
    let most = |spec: &str| play([m5_pool(), pods("web", 2, "100m"), autoscaler("web", 2, 7), scenario(spec)]);
    assert_eq!(most("events: [{after: 1h, scale: default/web, replicas: 50}]")["pods"], 7);
    assert_eq!(most("{duration: 2h, workloads: {default/web: {load: {0h: 2, 1h: 50}}}}")["pods"], 7);
}

#[test]
fn a_database_waits_for_the_zone_of_its_volume() {
    let db = stateful_set("db", 1, "1").with("spec.volumeClaimTemplates", "[{metadata: {name: data}}]");
    let longest_wait = |zone: &str| {
        let outage = scenario(&format!("events: [{{after: 1h, loseZone: {zone}, for: 2h}}]"));
        let summary = play([thrifty("m5.large"), db.clone(), outage]);
        assert_eq!(summary["pendingAtEnd"], 0);
        (number(&summary["longestPendingSeconds"]) / 3600.0).round()
    };
    assert_eq!([A, B, C].map(longest_wait).iter().sum::<f64>(), 2.0);
}

#[test]
fn any_object_can_be_applied_and_deleted() {
    let web = |replicas, image: &str| pods("web", replicas, "1500m").container(&format!("image: {image}"));
    let service = object("v1", "Service", "web", "{}");
    let events = [
        format!("{{after: 1h, apply: {}}}", web(1, "one")),
        format!("{{after: 1h, apply: {service}}}"),
        "{after: 2h, scale: default/web, replicas: 2}".into(),
        format!("{{after: 3h, apply: {}}}", web(2, "one")),
        format!("{{after: 4h, apply: {}}}", web(2, "two")),
        "{after: 5h, delete: {kind: Deployment, name: web}}".into(),
        "{after: 6h, rollout: default/web}".into(),
    ];
    let input = stream([thrifty("m5.large"), scenario(&format!("{{duration: 9h, events: [{}]}}", events.join(", ")))]);
    let summary = simulate(&["-f", "-"], &input);
    assert_eq!((hours(&summary), &summary["pods"], &summary["missedEvents"]), (7.0, &json!(4), &json!(1)));
    assert_has(&run(&["simulate", "-f", "-"], &input).stderr, &["events[1].apply: this has no effect"]);
}

#[test]
fn the_table_names_each_object_that_an_event_applies_or_deletes() {
    let budget = pod_budget("web", "maxUnavailable: 0");
    let applied = format!("{{after: 1h, apply: {budget}}}");
    let events = format!("events: [{applied}, {{after: 2h, delete: {{kind: PodDisruptionBudget, name: web}}}}]");
    let text = table([m5_pool(), pods("web", 1, "1"), scenario(&events)]);
    let name = "PodDisruptionBudget default/web";
    assert_has(&text, &[&format!("{name} is applied"), &format!("{name} is deleted"), "1 node launched"]);
}

#[test]
fn a_policy_that_is_deleted_holds_nothing() {
    let events = "[{after: 1h, upgrade: default}, {after: 3h, delete: {kind: TeamPolicy, name: rules}}]";
    let summary =
        play([m5_pool(), pods("web", 1, "1"), sundays_only("default"), scenario(&format!("events: {events}"))]);
    assert_eq!((number(&summary["rolloutSeconds"]) / 3600.0).floor(), 2.0);
}

#[test]
fn a_scenario_sets_the_times_of_a_nodes_life() {
    let wait = |more: &[&str], spec: &str| {
        let input = stream([m5_pool(), pods("web", 1, "1"), scenario(spec)]);
        number(&simulate(&[&["-f", "-"], more].concat(), &input)["longestPendingSeconds"])
    };
    assert!((400.0..620.0).contains(&wait(&[], "times: {boot: 0s, network: 500s}")));
    assert!((100.0..103.0).contains(&wait(&[], "{instant: true, bootTime: 100s}")));
    assert_eq!(wait(&["--sim-instant"], "bootTime: 100s"), wait(&[], "{instant: true, bootTime: 100s}"));
}

#[test]
fn an_image_whose_nodes_never_join_evicts_nothing_and_the_next_image_is_sound() {
    let events = "[{after: 1h, upgrade: default, fault: NeverJoins}, {after: 3h, upgrade: default}]";
    let input = stream([m5_pool(), pods("web", 2, "1"), scenario(&format!("events: {events}"))]);
    let [broken, mended] = ["3h", "9h"].map(|time| simulate(&["-f", "-", "--for", time], &input));
    assert!(broken["evictions"] == 0 && broken["outdatedAtEnd"] == 2 && number(&broken["launches"]) > 1.0, "{broken}");
    assert!(mended["evictions"] == 2 && mended["rollouts"][0]["end"].is_string(), "{mended}");
}

#[test]
fn a_fault_strikes_the_nodes_that_it_names() {
    let strike = |event: &str| {
        let apps = ["web", "api"].map(|team| pods("app", 2, "1500m").namespace(team));
        let summary = play(
            [pool("default", "m5.large"), scenario(&format!("events: [{{after: 1h, {event}}}]"))]
                .into_iter()
                .chain(apps),
        );
        assert_eq!(summary["pendingAtEnd"], 0, "{event}");
        (number(&summary["lost"]) + number(&summary["evictions"]), summary["teams"]["api"]["lost"].clone())
    };
    assert_eq!(strike("fault: InstanceLost, hosting: api/app, count: 5"), (2.0, json!(2)));
    assert_eq!(strike("fault: Death, hosting: api/app"), (1.0, json!(1)));
    assert_eq!(strike("fault: SpotInterruption, pool: default, count: 3"), (3.0, json!(0)));
    assert_eq!(strike("fault: ScheduledMaintenance, pool: default, for: 2h"), (1.0, json!(0)));
    assert_eq!(strike("fault: LostLink, pool: default, for: 2m"), (0.0, json!(0)));
}

/// The first release's snapshot, without what holds its nodes.
fn snapshot(edit: impl Fn(&mut Value)) -> String {
    let text = std::fs::read_to_string(repository().join("tests/surface/v1/snapshot.json")).unwrap();
    let mut snapshot: Value = text.parse().unwrap();
    let items = snapshot["items"].as_array_mut().unwrap();
    items.retain(|it| !["TeamPolicy", "DisruptionPause", "NodeDeadline"].iter().any(|kind| it["kind"] == *kind));
    for item in items {
        if item["kind"] == "NodePool" {
            item["spec"]["disruption"] = json!({ "consolidateAfter": "Never" });
        }
        edit(item);
    }
    snapshot.to_string()
}

#[test]
fn a_snapshot_keeps_its_drift_and_can_be_upgraded() {
    let upgrades = |input: &str| {
        let summary = simulate(&["-f", "-", "--for", "3h"], input);
        let ended = summary["rollouts"].as_array().unwrap().iter().map(|it| it["end"].is_string());
        (ended.collect::<Vec<_>>(), number(&summary["evictions"]) > 0.0)
    };
    assert_eq!(upgrades(&snapshot(|_| ())), (vec![], false));
    let with_new_images = |item: &mut Value| {
        let images = item.pointer_mut("/status/amis").and_then(Value::as_array_mut).into_iter().flatten();
        images.for_each(|image| image["id"] = format!("{}-next", image["id"].as_str().unwrap()).into());
    };
    let drifted = snapshot(with_new_images);
    assert_eq!(upgrades(&drifted), (vec![true, true], true), "the region's pool and the Outpost's");
    let upgraded = stream([snapshot(|_| ()), scenario("events: [{after: 1h, upgrade: default}]").to_string()]);
    assert_eq!(upgrades(&upgraded), (vec![true], true));
}

#[test]
fn a_node_that_is_broken_in_the_input_stays_so_until_it_is_repaired() {
    let day = |condition: &str| {
        let since = "lastTransitionTime: '2026-01-04T23:50:00Z'";
        let node = member("n").with("status.conditions", &format!("[{{type: {condition}, status: 'False', {since}}}]"));
        let input = stream([m5_pool(), node, member("m"), member("o"), running("a", "1", "n")]);
        let gone = |summary: Value| number(&summary["evictions"]) + number(&summary["lost"]);
        ["4m", "1h"].map(|time| gone(simulate(&["-f", "-", "--for", time], &input)))
    };
    assert_eq!([day("Ready"), day("KernelReady")], [[0.0, 1.0]; 2]);
}

#[test]
fn the_mean_wait_counts_successors_and_the_team_that_holds_an_upgrade_shows_it() {
    let strike = |hours| format!("{{after: {hours}h, fault: InstanceLost, pool: default}}");
    let events = format!("{{instant: true, bootTime: 50s, events: [{}, {}]}}", strike(1), strike(2));
    let text = table([m5_pool(), pods("web", 1, "1"), scenario(&events)]);
    let row: Vec<&str> = text.lines().find(|line| line.starts_with("default")).unwrap().split_whitespace().collect();
    let [mean, longest] = [row[3], row[4]].map(|cell| cell.trim_end_matches('s').parse::<u32>().unwrap());
    assert!((50..=longest).contains(&mean), "{text}");

    let upgrade = scenario("{duration: 25h, events: [{after: 1h, upgrade: default}]}");
    assert_has(&table([m5_pool(), pods("web", 1, "1"), sundays_only("default"), upgrade]), &["over 1d 0h"]);
}

#[test]
fn a_spot_interruption_during_a_staged_drain_is_drawn_as_one() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report.html");
    let events = "[{after: 1h, upgrade: default}, {after: 3h, fault: SpotInterruption, hosting: db/app}]";
    let manifests = [
        open_pool("default").require(CAPACITY, "In", "spot").require(TYPE, "In", "m5.large"),
        pods("app", 1, "500m").namespace("db").annotations("tenon.dev/maintenance: '04:30-05:30'"),
        pods("app", 1, "500m").namespace("web"),
        scenario(&format!("{{spotLifetime: Never, events: {events}}}")),
    ];
    let text = run(&["simulate", "-f", "-", "--report", report.to_str().unwrap()], &stream(manifests)).success();
    let page = std::fs::read_to_string(report).unwrap();
    let strokes: Vec<&str> =
        page.split("class=\"eviction ").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert_eq!(strokes, ["interruption", "upgrade"]);
    [text, page].iter().for_each(|output| assert_has(output, &["whose prices are estimates"]));
}

#[test]
fn a_plan_gives_a_stateful_sets_pods_their_own_labels() {
    let leader =
        "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {apps.kubernetes.io/pod-index: '0'}}}";
    let near = format!("affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{leader}]}}}}");
    let plan =
        super::support::plan(&stream([m5_pool(), stateful_set("db", 2, "100m"), pod("sidekick", "100m").spec(&near)]));
    assert_eq!(plan["unschedulable"], json!([]));
}

#[test]
fn what_a_node_has_shown_of_its_memory_stays_known_when_it_is_gone() {
    let events = "[{after: 1h, scale: default/small, replicas: 0}, {after: 2h, scale: default/large, replicas: 1}]";
    let pending = |error: &str| {
        let large = pods("large", 0, "1").requests("memory: 15Gi");
        let spec = format!("{{memoryError: {error}, events: {events}}}");
        play([thrifty("m5.xlarge"), pods("small", 1, "1"), large, scenario(&spec)])["pendingAtEnd"].clone()
    };
    assert_eq!(["0%", "10%"].map(pending), [1, 0]);
}
