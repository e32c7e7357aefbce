//! One namespace's objects, and what they cost the others in a running cluster.

use jiff::SignedDuration;
use tenon_control::Command;
use tenon_tests::manifests::*;

use super::story::{Story, minute, xlarge_pool};

#[test]
fn a_daemon_set_that_fits_nowhere_gets_an_event_and_costs_no_node() {
    let record = Story::new([xlarge_pool(), daemon("typo", "500"), pods("web", 2, "1")]).play();
    record.assert_said("FitsNoNode", &["pool default", "cpu 500"]);
    assert_eq!((record.times("Launch").len(), record.left_on_first_node()), (1, vec!["web".into(), "web".into()]));
}

#[test]
fn a_teams_pods_are_planned_for_at_once_while_anothers_keep_coming() {
    let pool = open_pool("default").require(TYPE, "In", "m5.xlarge").require(CAPACITY, "In", "on-demand");
    let crowd = pods("crowd", 1_100, "9999").namespace("flood");
    let grow = |it: u32| format!("after: {}ms, scale: flood/crowd, replicas: {}", 60_000 + 500 * it, 1_101 + it);
    let story = Story::new([pool, crowd, pods("web", 0, "1")]).with("duration: 3m");
    let story = (0..40).fold(story, |story, it| story.event(&grow(it)));
    let record = story.event("after: 62s, scale: default/web, replicas: 10").play();
    let (at, _) = record.commands.iter().find(|(_, it)| matches!(it, Command::CreateNodeClaim(_))).unwrap();
    assert!(*at <= minute(1) + SignedDuration::from_secs(3), "{at}");
}

#[test]
fn a_teams_node_does_not_queue_behind_the_writes_for_a_flood() {
    let pool = |name: &str, size: &str| open_pool(name).require(TYPE, "In", size).require(CAPACITY, "In", "on-demand");
    let crowd = pods("crowd", 1_500, "1").namespace("flood").spec("nodeSelector: {karpenter.sh/nodepool: small}");
    let story = Story::new([pool("small", "m5.large"), pool("large", "m5.4xlarge"), crowd, pods("web", 0, "3")]);
    let story = story.with("duration: 90s").writes_per_second(20);
    let record = story.event("after: 5s, scale: default/web, replicas: 10").play();
    let is_for_web = |it: &Command| matches!(it, Command::Launch(claim) if claim.pool.as_str() == "large");
    let (at, _) = record.commands.iter().find(|(_, it)| is_for_web(it)).unwrap();
    assert!(*at <= minute(0) + SignedDuration::from_secs(10), "{at}");
    assert!(record.times("CreateClaim").len() > 400, "the flood still gets its nodes");
}

#[test]
fn a_pod_takes_a_free_volume_and_the_next_gets_no_node() {
    let volumes = [storage_class("old", "kubernetes.io/no-provisioner"), free_volume("disk", "old", "1Gi", (ZONE, A))];
    let claims = "[{metadata: {name: data}, spec: {storageClassName: old}}]";
    let set = stateful_set("db", 2, "3").with("spec.volumeClaimTemplates", claims);
    let record = Story::new([xlarge_pool(), set].into_iter().chain(volumes)).play();
    assert_eq!((record.times("Launch").len(), record.left_on_first_node()), (1, vec!["db".into()]));
    record.assert_said("NoNode", &["StorageClass old provisions nothing"]);
}
