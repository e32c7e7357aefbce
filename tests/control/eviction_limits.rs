//! A team's limit on evictions, over time.

use jiff::{SignedDuration, Timestamp};
use tenon_tests::manifests::*;

use super::story::{Story, deadline, minute, xlarge_pool};

const UPGRADE: &str = "after: 20m, upgrade: default";

/// Six pods on two nodes, of which two may go in an hour.
fn limited() -> Story<'static> {
    let policy = team_policy("shop", "{module: 'builtin:team-limits', config: {maxEvictionsPerHour: 2}}");
    let apps = [pods("web", 4, "1200m").namespace("shop"), pods("api", 2, "1200m").namespace("shop")];
    Story::new([xlarge_pool(), policy].into_iter().chain(apps)).with("duration: 4h")
}

#[track_caller]
fn assert_paced(evictions: &[Timestamp]) {
    assert_eq!(evictions.len(), 6, "{evictions:?}");
    let is_paced = |three: &[Timestamp]| three[2].duration_since(three[0]) >= SignedDuration::from_hours(1);
    assert!(evictions.windows(3).all(is_paced), "{evictions:?}");
}

#[test]
fn an_upgrade_goes_at_the_limits_pace_and_no_slower() {
    let evictions = limited().event(UPGRADE).play().times("Evict");
    assert_paced(&evictions);
    assert!(evictions[5] < minute(150), "{evictions:?}");
}

#[test]
fn a_restart_forgets_no_eviction() {
    let mut seen = 0;
    let story = limited().event(UPGRADE).crash_after(move |command| {
        seen += usize::from(command.key().verb() == "Evict");
        seen == 2
    });
    assert_paced(&story.play().times("Evict"));
}

#[test]
fn a_deadline_ends_the_wait() {
    let evictions = limited().event(&format!("after: 20m, apply: {}", deadline(minute(40)))).play().times("Evict");
    let early = evictions.iter().filter(|at| **at < minute(40)).count();
    assert!(early == 2 && evictions.len() == 6 && evictions[5] < minute(50), "{evictions:?}");
}
