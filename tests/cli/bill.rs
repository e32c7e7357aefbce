//! The bill of a plan and of a simulation, the ideal, and where the difference goes.

use serde_json::Value;
use tenon_tests::manifests::*;

use super::simulate::{number, play, simulate, thrifty};
use super::support::{plan, stream};

/// The list price of an m5.large, which holds one pod of 1500m.
const LARGE: f64 = 0.096;

#[track_caller]
fn assert_near(value: &Value, expected: f64, share: f64) {
    assert!((number(value) - expected).abs() <= share * expected + 1e-9, "{value}, not {expected}");
}

fn pricing(config: &str) -> Manifest {
    let spec = format!("spec: {{module: 'builtin:pricing', config: {config}}}");
    object("tenon.dev/v1", "PlatformPolicy", "prices", &spec)
}

/// A class with three reserved m5.large, and a pool that may use them.
fn reserved() -> [Manifest; 2] {
    let status = format!(
        "{{conditions: [{{type: Ready, status: 'True', reason: Ready, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}}], \
          subnets: [{{id: subnet-1, zone: {A}}}], amis: [{{id: ami-1, architecture: amd64}}], \
          capacityReservations: [{{id: cr-1, instanceType: m5.large, zone: {A}, slots: 3}}]}}"
    );
    let pool = open_pool("default").require(CAPACITY, "In", "reserved, on-demand").require(TYPE, "In", "m5.large");
    [class().with("status", &status).with("spec.rates", "{gibPerMonth: {gp3: 0}}"), pool]
}

/// Runs them, and checks that the parts add up.
#[track_caller]
fn explained(manifests: impl IntoIterator<Item = Manifest>) -> Value {
    let run = play(manifests);
    let parts: f64 = run["aboveIdeal"].as_object().unwrap().values().map(number).sum();
    assert!((number(&run["idealCost"]) + parts - number(&run["bill"])).abs() < 1e-6, "{run}");
    run
}

#[test]
fn a_plans_bill_has_the_discounts_and_follows_its_moves() {
    let half = pricing("{discounts: [{percent: 50}]}");
    let plan = plan(&stream([
        thrifty(M5),
        half,
        member("n"),
        running("a", "1", "n"),
        node("foreign", B).taint("a", "NoSchedule"),
    ]));
    assert_near(&plan["billPerHour"]["before"], LARGE, 0.0);
    assert_eq!(plan["billPerHour"], plan["costPerHour"]);
    let added = super::support::plan(&stream([m5_pool(), member("n"), running("a", "3", "n"), pod("b", "1500m")]));
    assert_near(&added["billPerHour"]["after"], 3.0 * LARGE, 0.0);
}

#[test]
fn reserved_slots_are_billed_used_or_not_and_cost_nothing_more() {
    let with = |replicas, more: &[Manifest]| {
        reserved().into_iter().chain([pods("web", replicas, "1500m")]).chain(more.to_vec()).collect::<Vec<_>>()
    };
    for (replicas, cost, bill) in [(1, 0.0, 3.0), (4, 1.0, 4.0)] {
        let plan = plan(&stream(with(replicas, &[])));
        assert_near(&plan["costPerHour"]["after"], cost * LARGE, 0.0);
        assert_near(&plan["billPerHour"]["before"], 3.0 * LARGE, 0.0);
        assert_near(&plan["billPerHour"]["after"], bill * LARGE, 0.0);
    }
    // An empty slot gets the discount, and pays no fee.
    let terms = pricing("{discounts: [{percent: 25}], feePerNodeHour: 0.01}");
    assert_near(&plan(&stream(with(1, &[terms])))["billPerHour"]["after"], 3.0 * 0.75 * LARGE + 0.01, 0.0);

    let run = explained(with(1, &[scenario("duration: 10h")]));
    assert_near(&run["cost"], 0.0, 0.0);
    assert_near(&run["bill"], 30.0 * LARGE, 0.0);
    assert_near(&run["idealCost"], 30.0 * LARGE, 0.0);
    assert_near(&run["teams"]["default"]["bill"], 10.0 * LARGE, 0.01);
}

#[test]
fn the_bill_follows_a_pricing_policy_when_it_is_swapped_and_the_cost_does_not() {
    let swap =
        format!("{{duration: 10h, events: [{{after: 5h, apply: {}}}]}}", pricing("{discounts: [{percent: 75}]}"));
    let run = explained([
        pool("default", "m5.large"),
        pod("a", "1"),
        pricing("{discounts: [{percent: 25}]}"),
        scenario(&swap),
    ]);
    assert_near(&run["cost"], 10.0 * LARGE, 0.001);
    for billed in [&run["bill"], &run["idealCost"], &run["instanceTypes"]["m5.large"]["on-demand"]["bill"]] {
        assert_near(billed, 5.0 * LARGE, 0.001);
    }
    assert_near(&run["utilization"]["cpu"], 1000.0 / 1930.0, 0.01);
}

#[test]
fn an_outposts_nodes_are_billed_at_their_classs_price() {
    let [class, rack] = outpost("{m5.large: 2}");
    let run = explained([
        class.with("spec.pricePerHour", "0.01"),
        rack,
        pool("default", "m5.large"),
        pods("web", 3, "1500m"),
    ]);
    assert_near(&run["bill"], 0.02 + LARGE, 0.01);
    assert_near(&run["idealCost"], 0.02 + LARGE, 0.0);
}

#[test]
fn the_ideal_follows_a_short_run_to_the_second_and_has_no_surge() {
    let events = "[{after: 100s, scale: default/web, replicas: 5}, {after: 200s, rollout: default/web}, {after: 500s, scale: default/web, replicas: 1}]";
    let run = explained([
        thrifty("m5.large"),
        pods("web", 2, "1500m"),
        scenario(&format!("{{duration: 15m, events: {events}}}")),
    ]);
    assert_near(&run["idealCost"], (2.0 * 100.0 + 5.0 * 400.0 + 400.0) / 3600.0 * LARGE, 1e-6);
}

#[test]
fn the_ideal_pays_for_a_jobs_work_and_a_traced_pods_life() {
    let spec = "{duration: 630m, workloads: {default/report: {runTime: 5m}}}";
    let jobs = explained([thrifty("m5.large"), cron_job("report", "40 * * * *", "1500m"), scenario(spec)]);
    assert_eq!(jobs["jobsSucceeded"], 10);
    // A pod also needs its node while it starts.
    assert_near(&jobs["idealCost"], 50.0 / 60.0 * LARGE, 0.05);
    assert!(number(&jobs["aboveIdeal"]["booting"]) > 10.0 * 40.0 / 3600.0 * LARGE, "{jobs}");

    let trace = tempfile::NamedTempFile::new().unwrap();
    let rows = "name,cpu_milli,memory_mib,creation_time,deletion_time\na,1500,64,100,700\nb,1500,64,400,4000\n";
    std::fs::write(&trace, rows).unwrap();
    let traced = simulate(&["-f", "-", "--trace", trace.path().to_str().unwrap()], &stream([thrifty("m5.large")]));
    assert_near(&traced["idealCost"], 4200.0 / 3600.0 * LARGE, 1e-6);
}

#[test]
fn the_ideal_keeps_to_all_that_binds_a_plan() {
    let large = || pool("default", "m5.large");
    let web = |replicas| pods("web", replicas, "1500m");
    let xlarge_only = team_policy("default", "{module: 'builtin:instance-filter', config: {allow: [m5.xlarge]}}");
    let zonal = [volume("a", A), volume("b", B)].concat();
    let users = [pod("a", "100m").claim("a"), pod("b", "100m").claim("b")];
    let cases: [(&str, Vec<Manifest>, f64); 6] = [
        ("headroom", vec![large().with("spec.headroom", "{replicas: 2, requests: {cpu: 1500m}}"), web(1)], 3.0),
        ("a fixed size", vec![large().with("spec.replicas", "4"), web(1)], 4.0),
        ("a limit", vec![large().limits("cpu: 4"), web(5)], 2.0),
        ("a policy", vec![m5_pool(), xlarge_only, web(1)], 2.0),
        ("volumes", [large()].into_iter().chain(zonal).chain(users).collect(), 2.0),
        ("a node of no pool", vec![large(), node("foreign", A), web(3)], 1.0),
    ];
    for (name, manifests, nodes) in cases {
        let run = explained(manifests);
        assert!((number(&run["idealCost"]) - nodes * LARGE).abs() < 1e-6, "{name}: {run}");
        assert_eq!(run["idealUnplaced"], if name == "a limit" { 3 } else { 0 }, "{name}");
    }
}

#[test]
fn the_ideal_of_a_load_that_changes_too_often_to_plan_each_time_is_near_that_of_every_plan() {
    // Each node holds 15 of these pods.
    let replicas = |minute: u32| 600 + minute * 37 % 300;
    let events =
        (1..120).map(|minute| format!("{{after: {minute}m, scale: default/web, replicas: {}}}", replicas(minute)));
    let spec = format!("{{duration: 2h, events: [{}]}}", events.collect::<Vec<_>>().join(", "));
    let still = pool("default", "m5.4xlarge").with("spec.disruption", "consolidateAfter: Never");
    let run = explained([still, pods("web", replicas(0), "1"), scenario(&spec)]);
    let node_minutes: u32 = (0..120).map(|minute| replicas(minute).div_ceil(15)).sum();
    assert_near(&run["idealCost"], f64::from(node_minutes) / 60.0 * 8.0 * LARGE, 0.01);
}

#[test]
fn a_hold_is_counted_in_dollars_under_its_cause() {
    let app = || running("a", "1", "n").labels("app: a").ready();
    let closed = thrifty(M5).with("spec.disruption.budgets", "[{nodes: '0'}]");
    let hours = team_policy("default", "{module: 'builtin:maintenance-window', config: {allow: ['22:00-23:00']}}");
    let cases = [
        ("pdbs", "PodDisruptionBudget default/a", vec![thrifty(M5), app(), pod_budget("a", "minAvailable: 1")]),
        ("teamsHours", "TeamPolicy default/rules", vec![thrifty(M5), app(), hours]),
        ("nodeBudgets", "budgets[0] of pool default", vec![closed, app()]),
        ("otherHolds", "do-not-disrupt", vec![thrifty(M5), app().annotations("tenon.dev/do-not-disrupt: 'true'")]),
    ];
    for (part, by, manifests) in cases {
        // An m5.xlarge stays where an m5.large would do.
        let run = explained(
            manifests.into_iter().chain([member("n"), scenario("{start: '2026-01-14T00:00:00Z', duration: 10h}")]),
        );
        let hold = &run["holds"][0];
        assert!(hold["part"] == part && hold["by"].as_str().unwrap().contains(by), "{part}: {run}");
        assert_near(&run["aboveIdeal"][part], 10.0 * LARGE, 0.1);
        assert_near(&hold["cost"], number(&run["aboveIdeal"][part]), 1e-6);
    }
}

#[test]
fn an_upgrade_shows_as_booting_and_overlap_and_a_shortage_as_a_shortfall() {
    let web = || [pool("default", "m5.large"), pods("web", 1, "1500m")];
    let upgrade = explained(web().into_iter().chain([scenario("events: [{after: 1h, upgrade: default}]")]));
    let seconds = |run: &Value, part: &str| number(&run["aboveIdeal"][part]) / LARGE * 3600.0;
    assert!((80.0..160.0).contains(&seconds(&upgrade, "booting")) && seconds(&upgrade, "overlap") > 1.0, "{upgrade}");
    assert!(seconds(&upgrade, "idleRoom") < 1.0, "{upgrade}");

    let shortage =
        explained(web().into_iter().chain([scenario("events: [{after: 0s, sellOut: [m5.large], for: 1h}]")]));
    assert!((-4000.0..-3600.0).contains(&seconds(&shortage, "shortfall")), "{shortage}");
}

#[test]
fn the_99th_percentile_is_of_all_waits_that_ended() {
    let p99 = |quick: u32| {
        // One pod waits for a node, and one for ever. The others find room at once.
        let events = format!("events: [{{after: 10m, scale: default/small, replicas: {quick}}}]");
        let apps = [pod("first", "1"), pod("huge", "500"), pods("small", 0, "10m")];
        number(&play(apps.into_iter().chain([pool("default", "m5.4xlarge"), scenario(&events)]))["p99PendingSeconds"])
    };
    assert!((44.0..75.0).contains(&p99(99)) && p99(100) < 1.0);
}

#[test]
fn the_ideal_follows_the_nodes_of_no_pool_as_they_come() {
    let spec = format!("{{duration: 10h, events: [{{after: 10m, apply: {}}}]}}", node("foreign", A));
    let run = explained([pool("default", "m5.large"), pods("web", 2, "1500m"), scenario(&spec)]);
    assert_near(&run["idealCost"], 2.0 / 6.0 * LARGE, 0.01);
}

#[test]
fn a_drain_that_waits_for_a_budget_or_for_hours_counts_under_them() {
    let upgrade = || scenario("{duration: 12h, events: [{after: 1h, upgrade: default}]}");
    let hours = team_policy("night", "{module: 'builtin:maintenance-window', config: {allow: ['11:00-12:00']}}");
    let teams = [pods("a", 1, "100m").namespace("night"), pods("b", 1, "1500m"), hours];
    let staged = explained([pool("default", "m5.large"), upgrade()].into_iter().chain(teams));
    // For the four hours before its last pod may go, the old node runs beside the new one, and is nearly empty.
    assert_near(&staged["aboveIdeal"]["teamsHours"], 0.95 * 4.0 * LARGE, 0.05);
    assert_eq!(staged["holds"][0]["team"], "night");

    let slow = pods("web", 4, "100m").container("readinessProbe: {initialDelaySeconds: 600}");
    let patient = pool("default", "m5.large").with("spec.disruption.canary.readyTimeout", "20m");
    let paced = explained([patient, upgrade(), slow, pod_budget("web", "maxUnavailable: 1")]);
    // Each pod but the first waits for the successor of the one before.
    assert_near(&paced["aboveIdeal"]["pdbs"], 0.5 * LARGE, 0.1);
}
