//! A new image proves itself on a canary, and a rollout that fails stops itself.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde_json::Value;
use tenon_control::Command;
use tenon_model::{Change, RolloutPhase};
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::manifests::*;

use super::story::{Record, Story, busy_at_night, deadline, minute, xlarge_pool};

fn guarded(pool: Manifest) -> Manifest {
    pool.with("spec.disruption.canary.soak", "10m")
}

/// Six nodes of two pods each, which get a new image after half an hour.
fn upgrade<'a>(pool: Manifest, fault: &str) -> Story<'a> {
    let story = Story::new([pool, pods("web", 12, "1500m")]).with("duration: 6h");
    story.event(&format!("after: 30m, upgrade: default{fault}"))
}

fn bad_upgrade<'a>() -> Story<'a> {
    upgrade(guarded(xlarge_pool()), ", fault: PodsFail")
}

fn are_all_ready(record: &Record) -> bool {
    record.pods.iter().all(|pod| pod.ready)
}

fn has_ended(record: &Record) -> bool {
    record.summary.rollouts.iter().all(|it| it.end.is_some())
}

fn simulate(scene: &str, more: &[&str]) -> Value {
    let path = repository().join(format!("tests/control/scenes/{scene}.yaml"));
    finish(tenon().args(more).args(["-o", "json", "-f"]).arg(path), "").success().parse().unwrap()
}

#[test]
fn the_scene_gives_its_answer() {
    let day = simulate("image-that-breaks-pods-stops-itself", &["simulate"]);
    assert!(day["evictions"] == 6 && day["pendingAtEnd"] == 0, "{day:#}");
}

#[test]
fn a_good_image_is_later_by_the_soak_alone() {
    let length = |canary: &str| {
        let pool = guarded(pool("default", "m5.xlarge")).with("spec.disruption.canary", canary);
        let record = upgrade(pool, "").play();
        assert_eq!((record.summary.total.evictions, record.summary.launches), (12, 12));
        record.summary.rollouts[0].end.unwrap().duration_since(minute(30))
    };
    let delay = length("nodes: 1") - length("nodes: 0");
    assert!((SignedDuration::from_mins(9)..SignedDuration::from_mins(11)).contains(&delay), "{delay:#}");
}

#[test]
fn an_image_whose_nodes_never_join_evicts_no_pod_and_costs_little() {
    let day = |fault: &str| {
        let story = upgrade(guarded(xlarge_pool()).with("spec.disruption.consolidateAfter", "0s"), fault);
        story.with("duration: 24h").event("after: 40m, scale: default/web, replicas: 16").play()
    };
    let (bad, good) = (day(", fault: NeverJoins"), day(""));
    bad.assert_said(
        "RolloutStopped",
        &["2 new nodes in a row did not start", "has not joined", "tenon rollout retry default"],
    );
    assert!(bad.summary.total.evictions == 0 && are_all_ready(&bad) && bad.pods.len() == 16);
    assert!(bad.summary.total.longest_pending_seconds < 120.0, "the scale-up waited for the canary");
    assert!(bad.summary.total.cost < good.summary.total.cost * 1.03);
}

#[test]
fn failing_pods_stop_it_and_go_back_while_scaling_goes_on_from_the_last_good_image() {
    let story = upgrade(guarded(xlarge_pool()).with("spec.disruption.consolidateAfter", "0s"), ", fault: PodsFail");
    let story = story
        .event("after: 35m, scale: default/web, replicas: 16")
        .event("after: 2h, scale: default/web, replicas: 20");
    let record = story.event("after: 3h, scale: default/web, replicas: 4").play();
    record.assert_said("RolloutStopped", &["pod default/web-", "has not been Ready for 10m", "last good image"]);
    assert!(are_all_ready(&record) && !has_ended(&record));
    assert_eq!(record.nodes.len(), 2, "a stopped pool is still consolidated");
}

#[test]
fn the_stop_and_the_last_good_image_survive_a_restart() {
    let is_stop = |command: &Command| {
        let Command::SaveRollouts(rollouts) = command else { return false };
        rollouts.values().flat_map(|it| &it.current).any(|(_, it)| it.phase == RolloutPhase::Stopped)
    };
    let is_eviction = |command: &Command| matches!(command, Command::Evict { .. });
    for story in [bad_upgrade().crash_after(is_stop), bad_upgrade().crash_after(is_eviction)] {
        let record = story.event("after: 3h, scale: default/web, replicas: 16").play();
        assert!(record.summary.total.evictions == 4 && are_all_ready(&record), "{:?}", record.summary.total);
    }
}

#[test]
fn a_corrected_class_finishes_it_and_a_retry_tries_one_more_canary() {
    let corrected = bad_upgrade().event("after: 2h, upgrade: default").play();
    assert!(has_ended(&corrected) && are_all_ready(&corrected));
    assert_eq!((corrected.summary.total.evictions, corrected.messages("RolloutFinished").len()), (4 + 12, 1));

    let retry = guarded(xlarge_pool()).with("metadata.annotations", "{tenon.dev/rollout-retry: again}");
    let retried = bad_upgrade().event(&format!("after: 2h, apply: {retry}")).play();
    assert!(retried.summary.total.evictions == 4 + 4 && are_all_ready(&retried));
}

#[test]
fn an_edit_in_the_moment_after_the_first_nodes_have_started_is_guarded_too() {
    let pool = guarded(xlarge_pool());
    let started = Story::new([pool.clone(), pods("web", 12, "1500m")]).play();
    let last_start = started.events.iter().rfind(|(_, it)| it.reason == "Initialized").unwrap().0;
    let wait = last_start.duration_since(minute(0)).as_secs() + 1;
    let edit = format!("after: {wait}s, upgrade: default, fault: NeverJoins");
    Story::new([pool, pods("web", 12, "1500m")]).event(&edit).play().assert_said("RolloutStopped", &[]);
}

#[test]
fn a_workload_that_was_failing_already_does_not_count() {
    let breaks = |mut change: Change, _| {
        if let Change::Pod(id, Some(it)) = &mut change {
            it.pod.ready &= !id.name().starts_with("broken");
            it.restarts = if id.name().starts_with("flaky") { 20 } else { 0 };
        }
        vec![change]
    };
    let story = Story::new([guarded(xlarge_pool()), pods("broken", 3, "1800m"), pods("flaky", 3, "1800m")]);
    let record = story.event("after: 30m, upgrade: default").relay(breaks).play();
    assert!(record.messages("RolloutStopped").is_empty() && has_ended(&record));
}

#[test]
fn restarts_of_a_daemon_stop_it_and_so_does_trouble_after_the_canary_has_passed() {
    let stop = |from: i64, prefix: &'static str| {
        let restarts = move |mut change: Change, _| {
            if let Change::Pod(id, Some(it)) = &mut change {
                it.restarts = 5 * u32::from(id.name().starts_with(prefix) && it.created_at >= Some(minute(from)));
            }
            vec![change]
        };
        let pool = guarded(pool("default", "m5.xlarge"));
        let story = Story::new([pool, pods("web", 24, "1500m"), daemon("agent", "100m")]);
        let record = story.event("after: 30m, upgrade: default").relay(restarts).play();
        record.assert_said("RolloutStopped", &[&format!("pod default/{prefix}"), "has restarted 5 times"]);
        assert!(!has_ended(&record));
    };
    stop(30, "agent");
    stop(39, "web");
}

#[test]
fn the_canary_is_a_node_whose_pods_may_move_now() {
    let apps = [busy_at_night(pods("night", 4, "3")), pods("any", 1, "3")];
    let story = Story::new([guarded(xlarge_pool())].into_iter().chain(apps)).with("duration: 8h");
    let record = story.event("after: 30m, upgrade: default").play();
    let evictions = record.times("Evict");
    assert!(evictions[0] < minute(35) && evictions[1..].iter().all(|at| (minute(360)..minute(365)).contains(at)));
}

#[test]
fn a_deadline_waits_for_a_stopped_rollout_and_says_that_it_is_overdue() {
    let record = bad_upgrade().event(&format!("after: 1h, apply: {}", deadline(minute(120)))).play();
    record.assert_said("Overdue", &["the stop of pool default's rollout"]);
    assert!(record.summary.total.evictions == 4 && are_all_ready(&record));
}

#[test]
fn a_pause_holds_it_until_it_is_resumed() {
    let paused = guarded(xlarge_pool()).with("metadata.annotations", "{tenon.dev/rollout-paused: 'true'}");
    let record = upgrade(paused, "").event(&format!("after: 3h, apply: {}", guarded(xlarge_pool()))).play();
    assert!(record.times("Evict")[0] >= minute(180) && has_ended(&record));
}

#[test]
fn a_pool_follows_another_and_is_spared_if_that_one_stops() {
    let evicted = |fault: &str| {
        let staging = guarded(pool("staging", "m5.xlarge"));
        let production = guarded(xlarge_pool()).with("spec.disruption.canary.after", "staging");
        let on = |name: &str, pool: &str| pods(name, 4, "1500m").select("tenon.dev/nodepool", pool);
        let story = Story::new([staging, production, on("test", "staging"), on("live", "default")]);
        let record = story.event(&format!("after: 30m, upgrade: default{fault}")).play();
        let apps = record.commands.into_iter().filter_map(|(_, command)| match command {
            Command::Evict { pod, .. } => Some(pod.name()[..4].to_owned()),
            _ => None,
        });
        apps.collect::<Vec<_>>()
    };
    assert_eq!(evicted(""), [["test"; 4], ["live"; 4]].concat());
    assert_eq!(BTreeSet::from_iter(evicted(", fault: PodsFail")), ["test".to_owned()].into());
}

#[test]
fn the_forecast_for_thirty_teams_is_within_a_tenth_of_the_simulated_end() {
    let (scene, now) = ("upgrade-of-thirty-teams", "2026-01-15T10:00:00Z");
    let hours = |end: &Value| {
        let [end, now] = [end.as_str().unwrap(), now].map(|it| it.parse::<jiff::Timestamp>().unwrap());
        end.duration_since(now).as_secs_f64() / 3600.0
    };
    let simulated = hours(&simulate(scene, &["simulate", "--seed", "2"])["rollouts"][0]["end"]);
    let status = simulate(scene, &["rollout", "status", "--upgrade", "default", "--now", now]);
    let forecast = &status["forecast"]["pools"]["default"];
    println!("{simulated} hours, and {status:#}");
    assert!((hours(&forecast["end"]) / simulated - 1.0).abs() < 0.1);
    assert!(forecast["lastTeams"][0].is_string() && status["forecast"]["overlapCost"].as_f64() > Some(0.0));
}

#[test]
fn a_full_rack_is_drained_one_node_at_a_time_and_not_for_another_pools_pods() {
    let on_rack = |more: &[Manifest]| {
        let [class, pool] = outpost("{m5.xlarge: 3}");
        let pool = pool.with("spec.disruption", "{drainWhenFull: true, budgets: [{nodes: '1'}], canary: {nodes: 0}}");
        let story = Story::new([&[class, pool, pods("web", 3, "3")], more].concat());
        story.with("bootTime: 5m").event("after: 30m, upgrade: rack").play()
    };
    let evictions = on_rack(&[]).times("Evict");
    let is_paced = |pair: &[jiff::Timestamp]| pair[1].duration_since(pair[0]) > SignedDuration::from_mins(4);
    assert!(evictions.len() == 3 && evictions.windows(2).all(is_paced), "{evictions:?}");
    assert_eq!(on_rack(&[pods("waiting", 1, "3")]).times("Evict"), []);
}

#[test]
fn a_canary_that_only_stands_for_headroom_or_a_spare_node_proves_nothing() {
    let with_headroom = guarded(xlarge_pool()).with("spec.headroom", "{replicas: 1, requests: {cpu: '3'}}");
    let with_a_spare = guarded(xlarge_pool()).with("spec.replicas", "7");
    for pool in [with_headroom, with_a_spare] {
        let record = upgrade(pool, ", fault: PodsFail").play();
        record.assert_said("RolloutStopped", &["has not been Ready"]);
        assert!(record.summary.total.evictions <= 4 && are_all_ready(&record), "{:?}", record.summary.total);
        assert!(record.summary.rollouts.last().unwrap().halt.as_ref().unwrap().contains("has stopped"));
    }
}

#[test]
fn a_pool_that_grows_from_nothing_takes_the_new_image_and_goes_back_if_that_does_not_start() {
    let regrown = |fault: &str| {
        let story = upgrade(guarded(xlarge_pool()).with("spec.disruption.consolidateAfter", "0s"), fault);
        let story = story.event("after: 10m, scale: default/web, replicas: 0");
        story.event("after: 1h, scale: default/web, replicas: 4").play()
    };
    let (bad, good) = (regrown(", fault: NeverJoins"), regrown(""));
    bad.assert_said("RolloutStopped", &["did not start"]);
    assert!(bad.pods.len() == 4 && are_all_ready(&bad));
    assert_eq!((good.summary.launches, good.summary.total.evictions), (8, 0));
}

#[test]
fn a_missed_deadline_does_not_wait_for_a_pool_that_never_finishes() {
    let pool = guarded(xlarge_pool()).with("spec.disruption.canary.after", "missing");
    let record = upgrade(pool, "").event(&format!("after: 40m, apply: {}", deadline(minute(120)))).play();
    assert!(has_ended(&record) && record.times("Evict")[0] >= minute(120), "{:?}", record.summary.rollouts);
}
