//! Upgrades through teams' hours, from the new image until the last old node has gone.

use jiff::Timestamp;
use serde_json::Value;
use tenon_control::Command;
use tenon_tests::binary::{finish, repository, tenon};
use tenon_tests::manifests::*;

use super::story::{Story, minute, xlarge_pool};

#[test]
fn pods_leave_in_their_last_hours_before_the_node_can_end() {
    let app = |name: &str| pods(name, 1, "1");
    let during = |name: &str, hours: &str| app(name).annotations(&format!("tenon.dev/maintenance: '{hours}'"));
    let story =
        Story::new([xlarge_pool(), app("free"), during("daily", "10:00-11:00"), during("weekly", "Thu 02:00-03:00")]);
    let record = story.with("duration: 96h").event("after: 1h, upgrade: default").play();
    let hour = |at: Timestamp| at.duration_since(minute(0)).as_hours();
    let evicted = record.commands.iter().filter_map(|(at, command)| match command {
        Command::Evict { pod, .. } => Some((pod.name().split('-').next()?, hour(*at))),
        _ => None,
    });
    assert_eq!(Vec::from_iter(evicted), [("daily", 2 * 24 + 10), ("free", 2 * 24 + 22), ("weekly", 3 * 24 + 2)]);
    assert_eq!((record.summary.launches, record.summary.rollouts[0].end.map(hour)), (2, Some(3 * 24 + 2)));
}

#[test]
fn an_upgrade_through_thirty_teams_hours_adds_little_to_the_bill() {
    let scene =
        std::fs::read_to_string(repository().join("tests/control/scenes/upgrade-of-thirty-teams.yaml")).unwrap();
    let play = |scene: &str| -> Value {
        finish(tenon().args(["simulate", "-o", "json", "-f", "-"]), scene).success().parse().unwrap()
    };
    // A cluster at rest costs the same on each day, so two days stand for all 20.
    let quiet = scene.split("  events:").next().unwrap().replace("duration: 480h", "duration: 48h");
    let (upgraded, quiet) = (play(&scene), play(&quiet));
    let number = |summary: &Value, key: &str| summary[key].as_f64().unwrap();
    let (cost, without) = (number(&upgraded, "cost"), number(&quiet, "cost") * 10.0);
    assert!(cost <= 8606.0 && cost <= without * 1.12, "{cost} against {without}");
    assert_eq!((&upgraded["pendingAtEnd"], &upgraded["outdatedAtEnd"]), (&0.into(), &0.into()));
    assert!(number(&upgraded, "evictions") <= number(&upgraded, "pods") * 1.15, "{}", upgraded["evictions"]);
    // The last team's first window is from 05:00 to 09:00 on that day.
    let end = upgraded["rollouts"][0]["end"].as_str().unwrap();
    assert!(("2026-01-22T05".."2026-01-22T09").contains(&end), "{end}");
}
