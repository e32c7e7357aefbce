//! Nodes that break, and instances that the cloud takes back.

use tenon_tests::manifests::*;

use super::story::{Story, busy_at_night, minute, xlarge_pool};

#[test]
fn a_lost_instance_is_released_at_once_whatever_its_pods_say() {
    let db = stateful_set("db", 1, "1").spec("terminationGracePeriodSeconds: 600");
    let story = Story::new([xlarge_pool(), busy_at_night(db), pod_budget("db", "minAvailable: 1")]);
    let record = story.with("duration: 25m").event("after: 20m, fault: InstanceLost, pool: default").play();
    assert!(record.times("ReleaseClaim").first().is_some_and(|at| *at < minute(22)));
    assert!(
        record.pods.iter().all(|pod| pod.ready && !pod.terminating) && record.nodes.len() == 1,
        "{:?}",
        record.pods
    );
}

#[test]
fn a_deleted_node_that_is_only_cut_off_keeps_its_instance() {
    let story = Story::new([xlarge_pool(), member("old"), busy_at_night(running("db", "1", "old"))]);
    let story = story.event("after: 20m, fault: LostLink, node: old, for: 4m");
    let record = story.event("after: 22m, delete: {kind: Node, name: old}").play();
    assert!(!record.times("FindInstance").is_empty() && record.times("Terminate").is_empty());
}

#[test]
fn repair_gives_pods_their_grace_period_while_the_kubelet_answers() {
    let repair = |fault: &str| {
        let apps = [busy_at_night(pods("db", 2, "1")), pod_budget("db", "minAvailable: 2")];
        let story = Story::new([xlarge_pool()].into_iter().chain(apps)).with("times: {podStop: 25s}");
        story.event(&format!("after: 10m, fault: {fault}, pool: default")).play()
    };
    let alive = repair("StorageNotReady");
    let (deletions, end) = (alive.times("DeletePod"), alive.times("Terminate")[0]);
    assert!(deletions.len() == 2 && end.duration_since(deletions[1]).as_secs() >= 20, "{deletions:?} {end}");
    alive.assert_said("Evicted", &["(Unhealthy)"]);
    let dead = repair("Death");
    assert!(dead.times("DeletePod").is_empty() && dead.times("Terminate")[0] < minute(43));
}

#[test]
fn scheduled_maintenance_waits_for_teams_hours_until_shortly_before_it() {
    let eviction = |notice: &str, others: &[Manifest]| {
        let story = Story::new([xlarge_pool(), busy_at_night(pods("db", 1, "1"))].into_iter().chain(others.to_vec()));
        let story = story
            .with("duration: 12h")
            .event(&format!("after: 1h, fault: ScheduledMaintenance, pool: default, for: {notice}"));
        let record = story.play();
        assert_eq!((record.summary.total.evictions, record.summary.total.lost), (1, 0));
        record.times("Evict")[0]
    };
    assert!((minute(360)..minute(363)).contains(&eviction("10h", &[])));
    assert!((minute(180)..minute(183)).contains(&eviction("3h", &[])));
    let pause = object("tenon.dev/v1", "DisruptionPause", "sale", "spec: {}");
    assert!((minute(230)..minute(233)).contains(&eviction("3h", &[pause])));
}
