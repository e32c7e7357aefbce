//! Nodes that must go, and what may keep them.

use tenon_model::{Change, keys};
use tenon_tests::manifests::*;

use super::story::{Story, busy_at_night, deadline, is_closed, minute, xlarge_pool};

const UPGRADE: &str = "after: 20m, upgrade: default";

/// A pod whose PodDisruptionBudget never lets it go.
fn immovable() -> [Manifest; 2] {
    [pods("db", 1, "250m"), pod_budget("db", "minAvailable: 1")]
}

#[test]
fn a_budget_paces_one_drain_whose_replacement_is_bought_once() {
    let apps = [pods("web", 6, "1200m"), pod_budget("web", "maxUnavailable: 1")];
    let record = Story::new([pool("default", "m5.large, m5.2xlarge")].into_iter().chain(apps)).event(UPGRADE).play();
    assert_eq!(record.messages("Disrupting").len(), 1, "{:#?}", record.messages("Disrupting"));
    assert_eq!((record.summary.launches, record.summary.total.evictions, record.nodes.len()), (2, 6, 1));
    assert!(!record.nodes.contains_key(record.first_node()));
}

#[test]
fn a_budget_that_allows_nothing_stages_the_drain() {
    let record =
        Story::new([xlarge_pool(), pods("web", 11, "250m")].into_iter().chain(immovable())).event(UPGRADE).play();
    assert_eq!((record.summary.total.evictions, record.left_on_first_node()), (11, vec!["db".into()]));
    assert!(is_closed(&record.nodes[record.first_node()]));
}

#[test]
fn past_its_deadline_a_node_is_closed_and_called_overdue_whatever_max_staged_says() {
    for others in [0, 11] {
        let pool = xlarge_pool().with("spec.disruption", "maxStaged: '0'");
        let story = Story::new([pool, pods("web", others, "250m")].into_iter().chain(immovable()));
        let record = story.event(&format!("after: 20m, apply: {}", deadline(minute(60)))).play();
        assert_eq!((record.summary.total.evictions, record.left_on_first_node()), (others.into(), vec!["db".into()]));
        let closed = record.first_node_when(|node| node.labels.get(keys::INITIALIZED[0]).is_some() && is_closed(node));
        assert!(closed.is_some_and(|at| (minute(60)..minute(61)).contains(&at)), "{closed:?}");
        record.assert_said("Overdue", &["2026-01-05T01:00:00Z", "PodDisruptionBudget default/db"]);
    }
}

#[test]
fn a_teams_filter_narrows_destinations_until_max_hold_and_is_preferred_after_it() {
    let filter = |allow: &str| {
        let policy =
            team_policy("default", &format!("{{module: 'builtin:instance-filter', config: {{allow: [{allow}]}}}}"));
        let pool = pool("default", M5).with("spec.disruption", "maxHold: 30m");
        let pod = busy_at_night(running("app", "1", "old"));
        Story::new([pool, member("old"), pod, policy]).event(UPGRADE).play()
    };
    let types = |record: &super::story::Record| -> Vec<String> {
        record.nodes.values().map(|node| node.labels.get(TYPE).unwrap().to_owned()).collect()
    };
    let (impossible, possible) = (filter("nothing.*"), filter("m5.2xlarge"));
    assert_eq!((types(&impossible), types(&possible)), (vec!["m5.large".into()], vec!["m5.2xlarge".into()]));
    assert!(impossible.times("Launch")[0] >= minute(50));
    assert_eq!((impossible.summary.launches, impossible.summary.total.pending_at_end), (1, 0));
}

#[test]
fn only_a_deadline_evicts_a_pod_that_has_nowhere_to_go() {
    let pool = xlarge_pool().with("spec.disruption", "maxHold: 10m");
    let pinned = running("app", "1", "old").select(HOST, "old");
    let story =
        Story::new([pool, member("old"), pinned]).event(&format!("after: 20m, apply: {}", deadline(minute(60))));
    let record = story.play();
    assert!((minute(60)..minute(61)).contains(&record.times("Evict")[0]) && record.nodes.is_empty());
    record.assert_said("NoDestination", &["node selector"]);
}

#[test]
fn a_pod_that_tenon_cannot_plan_is_evicted_with_the_others() {
    let claiming = running("gpu", "1", "old").spec("resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]");
    let record = Story::new([xlarge_pool(), member("old"), claiming, running("web", "1", "old")]).event(UPGRADE).play();
    assert_eq!((record.summary.total.evictions, record.nodes.contains_key("old")), (2, false));
    record.assert_said("NoDestination", &["resourceClaims"]);
}

#[test]
fn annotating_a_node_stops_a_replacement_that_is_under_way() {
    let annotate = |mut change, now| {
        if let Change::Node(_, Some(node)) = &mut change
            && now > minute(20)
        {
            node.annotations = node.annotations.with([(keys::DO_NOT_DISRUPT[1], "true")]);
        }
        vec![change]
    };
    let record = Story::new([xlarge_pool(), pods("web", 3, "1")]).event(UPGRADE).relay(annotate).play();
    assert_eq!((record.messages("Disrupting").len(), record.summary.total.evictions), (1, 0));
    record.assert_said("DisruptionCalledOff", &["annotation karpenter.sh/do-not-disrupt"]);
}

#[test]
fn a_renamed_pools_nodes_go_within_teams_hours_and_a_default_budget() {
    let renamed = |change| match change {
        Change::Class(..) => vec![Change::Pool("old".into(), None)],
        change => vec![change],
    };
    let old = open_pool("old").require(TYPE, "In", "m5.xlarge").weight(10);
    let story = Story::new([old, xlarge_pool(), pods("web", 3, "3"), busy_at_night(pods("night", 1, "3"))]);
    let story = story.with("duration: 8h").event("after: 20m, upgrade: old");
    let record = story.relay(|change, now| if now < minute(20) { vec![change] } else { renamed(change) }).play();
    assert!(
        record.nodes.values().all(|node| node.labels.get(keys::POOL) == Some("default")),
        "{:?}",
        record.nodes.keys()
    );
    let evictions = record.times("Evict");
    assert!(evictions.len() == 4 && evictions[2] < minute(40) && evictions[3] >= minute(360), "{evictions:?}");
    let ends = record.times("Terminate");
    assert!((0..3).all(|node| ends[node] < evictions[node + 1]), "one node at a time: {evictions:?} {ends:?}");
    record.assert_said("Drifted", &["NodePool old is deleted"]);
}

#[test]
fn a_deleted_pools_node_keeps_to_teams_hours_however_old_it_is() {
    let old = node("old", A).member_of("gone").with("metadata.creationTimestamp", "'2025-01-01T00:00:00Z'");
    let pod = running("app", "1", "old").annotations("tenon.dev/do-not-disrupt-during: '00:20-06:00'");
    // The window closes while the replacement boots.
    let story = Story::new([open_pool("gone"), xlarge_pool(), old, pod]);
    let record = story.event("after: 19m50s, delete: {kind: NodePool, name: gone}").play();
    assert_eq!((record.messages("Disrupting").is_empty(), record.summary.total.evictions), (false, 0));
}

#[test]
fn a_consolidation_evicts_a_stateful_sets_pod_first_so_that_no_other_successor_takes_its_room() {
    let apps = [pods("web", 1, "500m"), stateful_set("db", 1, "500m"), pods("big", 1, "5")];
    let story = Story::new(
        [pool("default", "m5.large, m5.2xlarge").with("spec.disruption", "{evictionCost: 0, consolidateAfter: 0s}")]
            .into_iter()
            .chain(apps),
    );
    let record = story.event("after: 20m, scale: default/big, replicas: 0").play();
    let evicted = record.commands.iter().filter(|(_, it)| it.key().verb() == "Evict");
    let [(first_at, first), (second_at, _)] = evicted.collect::<Vec<_>>()[..] else { panic!("{:?}", record.summary) };
    assert!(format!("{:?}", first.key()).contains("db-0") && first_at < second_at, "{first:?}");
}

#[test]
fn the_node_of_a_stateful_set_that_comes_back_pod_by_pod_is_not_taken_for_half_empty() {
    let eager = "{evictionCost: 0, consolidateAfter: 0s, budgets: [{nodes: '100%'}]}";
    let pool = pool("default", "m5.large, m5.2xlarge").with("spec.disruption", eager);
    let story = Story::new([pool, stateful_set("db", 5, "1200m")]).with("duration: 3h").with("times: {podStart: 100s}");
    let record = story.play();
    assert_eq!(record.times("Evict").len(), 5, "five small nodes become one large one, once");
}

#[test]
fn a_simulated_deadline_spares_the_nodes_that_came_after_it() {
    let spec = format!("spec: {{nodeSelector: {{}}, pace: 100%, deadline: '{}'}}", minute(30));
    let fix = object("tenon.dev/v1", "NodeDeadline", "fix", &spec);
    let record = Story::new([xlarge_pool(), pods("web", 2, "3")]).event(&format!("after: 20m, apply: {fix}")).play();
    assert_eq!(record.summary.total.evictions, 2);
}
