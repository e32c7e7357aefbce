//! `tenon simulate`.

use serde_json::Value;
use tenon_tests::manifests::*;

use super::support::{assert_has, run, stream};

#[track_caller]
pub fn simulate(arguments: &[&str], input: &str) -> Value {
    let mut summary: Value = run(&[&["simulate", "-o", "json"], arguments].concat(), input).success().parse().unwrap();
    assert!(summary["timings"].take()["totalMs"].is_number());
    summary
}

#[track_caller]
pub fn play(manifests: impl IntoIterator<Item = Manifest>) -> Value {
    simulate(&["-f", "-"], &stream(manifests))
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub fn thrifty(types: &str) -> Manifest {
    pool("default", types).with("spec.disruption", "consolidateAfter: 0s")
}

#[test]
fn the_readmes_week_upgrades_each_team_in_its_hours_and_is_the_same_each_time() {
    let arguments = ["-f", "examples/shop", "examples/week.yaml", "--for", "48h"];
    let week = simulate(&arguments, "");
    assert!(week["rollouts"][0]["end"].is_string() && week["pendingAtEnd"] == 0, "{week}");
    // The upgrade starts at 10:00 UTC. Analytics opens at 13:00, and payments at 17:00.
    let hours = |team: &str| (number(&week["teams"][team]["rolloutSeconds"]) / 3600.0).floor();
    assert_eq!([hours("analytics"), hours("payments")], [3.0, 7.0]);
    assert_eq!(simulate(&arguments, ""), week);
    assert_ne!(simulate(&[&arguments[..], &["--seed", "2"]].concat(), ""), week);
}

#[test]
fn a_node_is_paid_for_from_its_launch_and_shared_by_requests() {
    let day = play([
        pool("default", "m5.large"),
        pod("a", "1200m"),
        pod("b", "600m").namespace("blue"),
        scenario("duration: 10h"),
    ]);
    assert!((number(&day["cost"]) - 0.96).abs() < 0.001, "{day}");
    assert!((number(&day["teams"]["blue"]["cost"]) - 0.32).abs() < 0.001, "{day}");
    // The boot, the network, and the control plane's next look at the node.
    assert!((44.0..75.0).contains(&number(&day["longestPendingSeconds"])), "{day}");
}

#[test]
fn load_follows_its_schedule_in_its_time_zone() {
    let events = "[{schedule: '0 9 * * *', scale: default/web, replicas: 1}, {schedule: '0 11 * * *', scale: default/web, replicas: 0}]";
    let with_zone = |zone: &str| {
        play([
            thrifty("m5.large"),
            pods("web", 0, "1"),
            scenario(&format!("{{duration: 34h, timeZone: {zone}, events: {events}}}")),
        ])
    };
    let hours = |summary: Value| (number(&summary["cost"]) / 0.096).round();
    assert_eq!([with_zone("UTC"), with_zone("Europe/Paris")].map(hours), [3.0, 4.0]);
}

#[test]
fn a_lost_zone_a_shortage_and_spot_interruptions_are_survived() {
    let events = format!("[{{after: 1h, loseZone: {A}, for: 1h}}, {{after: 1h, sellOut: [m5.large], for: 1h}}]");
    let app = pods("web", 3, "1500m").spread(ZONE, "web", "");
    let outage = play([thrifty(M5), app, scenario(&format!("events: {events}"))]);
    assert_eq!((&outage["lost"], &outage["pendingAtEnd"]), (&1.into(), &0.into()));
    assert!(number(&outage["failedLaunches"]) > 0.0);

    let pool = open_pool("default").require(CAPACITY, "In", "spot").require(TYPE, "In", M5);
    let office = pods("web", 1, "1").annotations("tenon.dev/do-not-disrupt-during: '00:00-24:00'");
    let spot = play([pool, office, scenario("{duration: 24h, spotLifetime: 2h}")]);
    assert!(
        number(&spot["interruptions"]) > 3.0 && spot["evictions"] == spot["interruptions"] && spot["lost"] == 0,
        "{spot}"
    );
}

#[test]
fn an_outpost_is_filled_before_the_region() {
    let manifests = outpost("{m5.large: 2}").into_iter().chain([pool("default", "m5.large"), pods("web", 3, "1500m")]);
    let hour = play(manifests);
    assert!(hour["launches"] == 3 && (number(&hour["cost"]) - 0.096).abs() < 0.001, "{hour}");
}

#[test]
fn a_rollout_replaces_every_pod_without_evicting_any() {
    let summary = play([m5_pool(), pods("web", 8, "200m"), scenario("events: [{after: 1h, rollout: default/web}]")]);
    assert_eq!([&summary["pods"], &summary["evictions"]], [16, 0]);
}

#[test]
fn running_nodes_are_taken_over_and_a_swapped_policy_takes_effect() {
    let allow = |types: &str| {
        team_policy("default", &format!("{{module: 'builtin:instance-filter', config: {{allow: [{types}]}}}}"))
    };
    let swap = scenario(&format!(
        "{{start: '2026-01-14T00:00:00Z', duration: 10h, events: [{{after: 5h, apply: {}}}]}}",
        allow("m5.large")
    ));
    let summary = play([thrifty(M5), member("n"), running("a", "1", "n"), allow("m5.xlarge"), swap]);
    assert!(
        summary["evictions"] == 1
            && summary["pods"] == 1
            && (number(&summary["cost"]) - 5.0 * (0.192 + 0.096)).abs() < 0.01,
        "{summary}"
    );
    assert_eq!(summary["vetoes"][0]["policy"], "TeamPolicy default/rules");
}

#[test]
fn consolidation_settles_near_a_fresh_plan_although_the_scheduler_spreads() {
    let apps = |replicas: u32| {
        let app = move |index: u32| {
            let memory = format!("memory: {}Mi", 256 << (index * 3 % 7));
            pods(&format!("app{index}"), replicas, &format!("{}m", 250 << (index % 5))).requests(&memory)
        };
        (0..35).map(app).chain([thrifty(&[M5, &M5.replace('m', "c"), &M5.replace('m', "r")].join(", "))])
    };
    let shrink = |index| format!("{{after: 10m, scale: default/app{index}, replicas: 10}}");
    let events = format!("events: [{}]", (0..35).map(shrink).collect::<Vec<_>>().join(", "));
    let shrunk = stream(apps(20).chain([scenario(&events)]));
    let [early, late] = ["5h", "6h"].map(|hours| simulate(&["-f", "-", "--for", hours], &shrunk));
    let fresh: Value = run(&["plan", "-f", "-", "-o", "json"], &stream(apps(10))).success().parse().unwrap();

    let excess = (number(&late["cost"]) - number(&early["cost"])) / number(&fresh["costPerHour"]["after"]);
    assert!(excess < 1.12, "{excess}");
    assert!(
        early["evictions"] == late["evictions"] && number(&late["evictions"]) < 2.0 * 350.0,
        "{}",
        late["evictions"]
    );
}

#[test]
fn an_upgrade_fills_each_replacement_as_planned_and_so_needs_no_more_nodes_than_it_had() {
    let launches = |events: &str| {
        let all_at_once = "{consolidateAfter: Never, budgets: [{nodes: '100%'}]}";
        let sizes = [(12, "250m"), (8, "700m"), (6, "1300m"), (4, "3")];
        let apps = sizes.into_iter().map(|(replicas, cpu)| pods(&format!("app{replicas}"), replicas, cpu));
        let others = [pool("default", "m5.xlarge").with("spec.disruption", all_at_once), scenario(events)];
        number(&play(apps.chain(others))["launches"])
    };
    assert_eq!(launches("events: [{after: 20m, upgrade: default}]"), 2.0 * launches("duration: 1h"));
}

#[test]
fn a_trace_runs_to_its_end_and_two_set_ups_are_compared() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let trace = file(
        "t.csv",
        "name,cpu_milli,memory_mib,num_gpu,qos,creation_time,deletion_time\na,1000,64,0,LS,0,36000\nb,1,1,0,BE,72000,72000\n",
    );
    let (small, large) =
        (file("small.yaml", &thrifty("m5.large").to_string()), file("large.yaml", &thrifty("m5.xlarge").to_string()));
    let arguments = ["-f", &small, "--trace", &trace, "--compare", &large];
    let summary = simulate(&arguments, "");
    assert_eq!((&summary["pods"], &summary["end"]), (&2.into(), &"2026-01-05T21:00:00Z".into()));
    assert_eq!([&summary, &summary["compared"]].map(|it| (number(&it["cost"]) * 10.0).round()), [10.0, 19.0]);
    assert_has(&run(&[&["simulate"], &arguments[..]].concat(), "").success(), &["$0.96 -> $1.92"]);
}

#[test]
fn a_wrong_scenario_or_trace_is_placed() {
    let refused = |arguments: &[&str], input: &str, parts: &[&str]| {
        let ended = run(&[&["simulate"], arguments].concat(), input);
        assert_eq!(ended.status, Some(2), "{ended:?}");
        assert_has(&ended.stderr, parts);
    };
    for (event, words) in [
        ("{after: 1h, scale: default/wbe, replicas: 1}", "did you mean default/web"),
        ("{scale: default/web, replicas: 1}", "say when"),
        ("{after: 1h}", "give one of"),
        ("{schedule: tuesday, upgrade: default}", "not cron"),
        ("{after: 1h, loseZone: us-east-1a}", "say how long"),
        ("{after: 1h, fault: Deth, pool: default}", "did you mean Death"),
        ("{after: 1h, fault: SpotInteruption, pool: default}", "did you mean SpotInterruption"),
        ("{after: 1h, fault: Death}", "say which nodes"),
        ("{after: 1h, fault: Death, node: n}", "use pool or hosting"),
        ("{after: 1h, fault: NeverJoins, pool: default}", "with upgrade"),
        ("{after: 1h, fault: ScheduledMaintenance, pool: default}", "say how long"),
        ("{after: 1h, rollout: default/web, pool: default}", "remove it"),
        ("{after: 1h, delete: {kind: Deploymnet, name: web}}", "did you mean Deployment"),
        ("{after: 1h, delete: {kind: TeamPolicy, name: rules}}", "there is no TeamPolicy default/rules"),
        ("{after: 1h, apply: {kind: Namespace, metadata: {name: a}}}", "give it an apiVersion"),
    ] {
        refused(
            &["-f", "-"],
            &stream([m5_pool(), pods("web", 1, "1"), scenario(&format!("events: [{event}]"))]),
            &["events[0]", words],
        );
    }
    for (spec, words) in [
        ("times: {podStrat: 1s}", "did you mean podStart"),
        ("memoryError: 90%", "from -50% to 50%"),
        ("workloads: {default/wbe: {podStart: 1m}}", "did you mean default/web"),
        ("workloads: {default/web: {runTime: 1m}}", "only the pods of a Job"),
        ("workloads: {default/web: {load: {1h: 3}}}", "no HorizontalPodAutoscaler"),
        ("workloads: {default/web: {load: {noon: 3}}}", "this is no time"),
        ("workloads: {default/web: {load: {'09:00': 3, 1h: 3}}}", "different forms"),
        ("workloads: {default/web: {load: {'09:00': 3e9}}}", "from 0 to"),
    ] {
        refused(&["-f", "-"], &stream([m5_pool(), pods("web", 1, "1"), scenario(spec)]), &[":6:", words]);
    }
    let hourly = stream([cron_job("report", "hourly", "1")]);
    refused(&["-f", "-"], &hourly, &[":2:", "CronJob report: spec.schedule"]);
    refused(
        &["--trace", "-"],
        "name,cpu_milli,memory_mib,creation_time\na,1.000E+03,1,0\nTotal,1,1,0\n",
        &[":3:", "row of sums"],
    );
    refused(&["--trace", "-"], "name,cpu_milli,memory_mib,creation_time\na,1,1,1.25E+07\n", &[":2:", "in full"]);
    refused(
        &["--trace", "-"],
        "name,cpu_milli,memory_mib,creation_time,deletion_time\na,1,1,9,3\n",
        &[":2:", "before creation_time"],
    );
}
