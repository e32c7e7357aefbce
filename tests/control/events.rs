//! What the controller tells people.

use tenon_model::Change;
use tenon_tests::manifests::*;

use super::story::{Story, minute, xlarge_pool};

#[test]
fn a_launch_and_a_move_give_their_figures() {
    let pool = pool("default", "m5.large, m5.xlarge").with("spec.disruption", "consolidateAfter: 0s");
    let story = Story::new([pool, pods("web", 1, "1500m"), pods("batch", 1, "2")]);
    let record = story.event("after: 20m, scale: default/batch, replicas: 0").play();
    record.assert_said("Launching", &["on-demand m5.xlarge", "us-east-1", "$0.1920 an hour", "2 pods", "default/web-"]);
    record.assert_said("Nominated", &["m5.xlarge", "is starting"]);
    record.assert_said("Disrupting", &["Underutilized", "saves $0.0960 an hour"]);
}

#[test]
fn a_sold_out_type_is_named_with_the_next_try() {
    let picky = pods("web", 0, "1").select(TYPE, "m5.xlarge").select(ZONE, A);
    let story = Story::new([m5_pool(), picky]).event("after: 1m, sellOut: [m5.xlarge], for: 30m");
    let record = story.event("after: 10m, scale: default/web, replicas: 1").play();
    record.assert_said(
        "NoNode",
        &["no capacity for on-demand m5.xlarge in us-east-1a", "tries again at 2026-01-05T00:13"],
    );
    assert!(record.messages("NoNode").iter().all(|message| !message.contains("selector")));
    assert_eq!(record.summary.total.pending_at_end, 0);
}

#[test]
fn a_deleted_node_says_what_holds_it_and_why_its_pods_go() {
    let delete = |mut change, now| {
        if let Change::Node(name, Some(node)) = &mut change {
            node.deleting |= name.as_str() == "old" && now >= minute(20);
        }
        vec![change]
    };
    let apps = [running("db", "1", "old"), pod_budget("db", "minAvailable: 1"), running("web", "1", "old")];
    // The upgrade taints the node, and from then on the watch shows it as deleted.
    let pool = xlarge_pool().with("spec.disruption", "budgets: [{nodes: '0'}]");
    let story = Story::new([pool, member("old")].into_iter().chain(apps));
    let record = story.event("after: 20m, upgrade: default").relay(delete).play();
    record.assert_said("Evicted", &["from node old (Deleted)"]);
    let (_, claim) = record.claim_versions.iter().rfind(|(_, it)| it.deleted_at.is_some()).unwrap();
    let status = serde_json::json!(tenon_crd::NodeClaimStatus::new(&claim.status, claim.created_at));
    assert_eq!(
        (&status["leaving"], &status["held"]["by"]),
        (&"Deleted".into(), &"PodDisruptionBudget default/db".into())
    );
}
