//! A node stays in its load balancers while it has pods that must serve, and leaves them well before it ends.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use tenon_model::{Change, Node, keys};
use tenon_tests::manifests::*;

use super::story::{Story, busy_at_night, is_closed, minute, xlarge_pool};

const UPGRADE: &str = "after: 20m, upgrade: default";

/// The service controller goes by the label, and the AWS Load Balancer Controller also by the taint.
fn is_excluded(node: &Node) -> bool {
    node.labels.get(keys::NO_LOAD_BALANCERS).is_some() || node.has_taint(keys::DISRUPTED_TAINT)
}

#[test]
fn a_staged_node_stays_in_load_balancers() {
    let story = Story::new([xlarge_pool(), pods("web", 1, "1"), busy_at_night(pods("night", 1, "1"))]);
    let record = story.with("duration: 3h").event(UPGRADE).play();
    assert_eq!(record.left_on_first_node(), ["night".into()]);
    assert!(is_closed(&record.nodes[record.first_node()]));
    assert_eq!(record.first_node_when(is_excluded), None);
}

#[test]
fn a_node_leaves_load_balancers_with_its_last_evictions_and_has_time_to_deregister() {
    let story = Story::new([xlarge_pool(), pods("web", 3, "1"), pod_budget("web", "maxUnavailable: 1")]);
    let record = story.event(UPGRADE).play();
    let labelled = record.first_node_when(|node| node.labels.get(keys::NO_LOAD_BALANCERS).is_some()).unwrap();
    assert_eq!(record.first_node_when(is_excluded), Some(labelled));
    let (evictions, end) = (record.times("Evict"), record.times("Terminate")[0]);
    assert!(
        (0..1000).contains(&labelled.duration_since(*evictions.last().unwrap()).as_millis()),
        "{labelled} {evictions:?}"
    );
    assert!(end.duration_since(labelled) >= SignedDuration::from_secs(20));
}

#[test]
fn a_node_whose_move_is_called_off_returns_to_load_balancers() {
    // The controller learns of the annotation as the last evictions begin.
    let mut is_annotated = false;
    let annotate = |mut change, now| {
        if let Change::Node(_, Some(node)) = &mut change {
            is_annotated |= now > minute(20) && node.labels.get(keys::NO_LOAD_BALANCERS).is_some();
            node.annotations = node.annotations.with(is_annotated.then_some((keys::DO_NOT_DISRUPT[0], "true")));
        }
        vec![change]
    };
    let record = Story::new([xlarge_pool(), pods("web", 3, "1")]).event(UPGRADE).relay(annotate).play();
    assert!(record.first_node_when(is_excluded).is_some());
    let node = &record.nodes[record.first_node()];
    assert!(!is_excluded(node), "{node:?}");
}

#[test]
fn nodes_whose_pods_share_a_budget_leave_load_balancers_one_by_one() {
    let story = Story::new([xlarge_pool(), pods("web", 3, "3"), pod_budget("web", "maxUnavailable: 1")]);
    let record = story.event(UPGRADE).play();
    let mut exclusions = BTreeMap::new();
    for (at, node) in record.node_versions.iter().filter(|(_, node)| is_excluded(node)) {
        exclusions.entry(&node.name).or_insert(*at);
    }
    let mut times: Vec<_> = exclusions.into_values().collect();
    times.sort();
    // A successor takes about ten seconds to become ready.
    assert!(
        times.len() == 3 && times.windows(2).all(|pair| pair[1].duration_since(pair[0]).as_secs() >= 5),
        "{times:?}"
    );
}
