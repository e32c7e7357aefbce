//! What the controller must not lose, when it restarts or its watches mislead it.

use tenon_control::Command;
use tenon_crd::{Object, Reader};
use tenon_model::{Change, Node, NodeClaimStatus};
use tenon_tests::manifests::*;

use super::story::{Story, busy_at_night, minute, xlarge_pool};

/// Gives the relay a change to work with, and does no harm.
const NUDGE: &str = "after: 20m, scale: default/web, replicas: 3";

#[test]
fn deleting_a_second_node_with_the_same_provider_id_ends_no_instance() {
    let mut own = None;
    let twin = |change: Change, now| {
        if let Change::Node(_, Some(node)) = &change {
            own = Some(node.clone());
        }
        let twin = own.take_if(|_| now >= minute(20)).map(|node| Node { name: "twin".into(), ..node });
        let both = twin.map(|twin| [Change::Node(twin.name.clone(), Some(twin)), Change::Node("twin".into(), None)]);
        [change].into_iter().chain(both.into_iter().flatten()).collect()
    };
    let record = Story::new([xlarge_pool(), pods("web", 2, "1")]).event(NUDGE).relay(twin).play();
    assert_eq!((record.times("Terminate"), record.summary.launches), (Vec::new(), 1));
}

#[test]
fn a_node_that_only_the_watch_lacks_keeps_its_instance() {
    let mut own = None;
    let lose = |change: Change, now| {
        if let Change::Node(name, Some(_)) = &change {
            own.get_or_insert(name.clone());
        }
        let lost = own.take_if(|_| now == minute(20)).map(|name| Change::Node(name, None));
        [change].into_iter().chain(lost).collect()
    };
    let record = Story::new([xlarge_pool(), pods("web", 2, "1")]).event(NUDGE).relay(lose).play();
    assert_eq!((record.times("Terminate"), record.times("DeleteClaim")), (Vec::new(), Vec::new()));
}

#[test]
fn an_interruption_outlives_a_restart() {
    let spot = open_pool("default").require(TYPE, "In", M5).require(CAPACITY, "In", "spot");
    let story = Story::new([spot, busy_at_night(pods("web", 2, "500m"))]).with("{spotLifetime: 1h, duration: 5h}");
    let record = story.crash_after(|command| matches!(command, Command::DeleteNodeClaim(_))).play();
    assert!(record.summary.interruptions > 0);
    assert_eq!(record.summary.total.lost, 0);
}

#[test]
fn a_crash_just_after_an_eviction_keeps_its_record() {
    let story = Story::new([xlarge_pool(), pods("web", 1, "1")]).event("after: 20m, upgrade: default");
    let record = story.crash_after(|command| matches!(command, Command::Evict { .. })).play();
    let stored = record.commands.iter().rev().find_map(|(_, command)| match command {
        Command::SaveEvictions(log) => Some(log),
        _ => None,
    });
    assert_eq!((record.summary.total.evictions, stored.unwrap().made.len()), (1, 1));
}

#[test]
fn a_status_that_a_late_write_has_overwritten_is_written_again() {
    let mut claim = None;
    let overwrite = |change: Change, now| {
        if let Change::NodeClaim(_, Some(it)) = &change {
            claim = Some(it.clone());
        }
        let stale = claim.take_if(|_| now == minute(20) && matches!(change, Change::Pod(..))).map(|mut claim| {
            claim.status = NodeClaimStatus { initialized_at: None, ..claim.status };
            Change::NodeClaim(claim.name.clone(), Some(claim))
        });
        [change].into_iter().chain(stale).collect()
    };
    let record = Story::new([xlarge_pool(), pods("web", 2, "1")]).event(NUDGE).relay(overwrite).play();
    let late: Vec<_> = record.times("SaveProgress").into_iter().filter(|at| *at >= minute(20)).collect();
    assert!(late.len() == 1 && late[0] < minute(21), "{late:?}");
}

#[test]
fn an_unreadable_node_keeps_its_instance_offers_no_room_and_is_left_alone() {
    for (path, nonsense) in [("status.capacity.cpu", "lots"), ("spec.taints", "[{key: a, effect: Sometimes}]")] {
        let manifest = member("odd").with("spec.providerID", "'aws:///i-1'").with(path, nonsense);
        let reading = Reader::default().read_watched(manifest.to_string().parse().unwrap());
        let Some(Object::Plain(Change::Node(_, Some(node)))) = reading.object else { panic!("{path}: no Node") };
        assert!(reading.fault.is_some() && node.do_not_disrupt(tenon_model::Reason::Drifted).is_some(), "{path}");
        assert_eq!((node.provider_id, node.allocatable.get("cpu")), (Some("aws:///i-1".into()), 0));
    }
}
