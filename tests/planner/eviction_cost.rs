//! What a move must repay, and how long it waits.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Blocker, Eviction, History, Plan, PlanInput};
use tenon_planner::Options;
use tenon_tests::manifests::*;

use super::consolidation::{plan_with, thrifty};
use super::fixture::{Fixture, NOW, Summary, plan};

fn minutes(minutes: i64) -> Timestamp {
    NOW + SignedDuration::from_mins(minutes)
}

/// It started ten minutes ago.
fn recent(pod: Manifest) -> Manifest {
    pod.with("status.startTime", &format!("'{}'", minutes(-10)))
}

/// A pod of the ReplicaSet `owner`.
fn replica(owner: &str, name: &str, cpu: &str, node: &str) -> Manifest {
    let owners = format!("[{{kind: ReplicaSet, name: {owner}, controller: true}}]");
    pod(name, cpu).on(node).with("metadata.ownerReferences", &owners).ready()
}

fn replicas(count: usize, cpu: &str, node: &str) -> Vec<Manifest> {
    (0..count).map(|index| replica("web", &format!("{node}-{index}"), cpu, node)).collect()
}

/// A pool with so many nodes that nothing could be saved on.
fn full_pool(nodes: usize) -> Vec<Manifest> {
    let names = (0..nodes).map(|index| format!("full{index}"));
    let nodes =
        names.flat_map(|name| [member(&name), replica("filler", &name, "3900m", &name).requests("memory: 13Gi")]);
    [thrifty(M5)].into_iter().chain(nodes).collect()
}

/// One review after another, each of which knows what those before it have learnt.
#[derive(Default)]
struct Reviews(History);

impl Reviews {
    fn at(&mut self, minute: i64, manifests: &[Manifest]) -> Plan {
        let fixture = Fixture::new(manifests).at(&minutes(minute).to_string());
        let plan = fixture.plan_for(&PlanInput { history: &self.0, ..fixture.plan_input() }, Options::default());
        self.0.pools = plan.history.clone().unwrap();
        plan
    }
}

#[test]
fn a_move_must_repay_its_evictions_and_a_quiet_node_has_longer_to() {
    // An m5.large would save $0.096 an hour.
    let node = |pods: Vec<Manifest>| [vec![thrifty(M5), member("n")], pods].concat();
    let busy = |count| node(replicas(count, "60m", "n").into_iter().map(recent).collect());
    assert_eq!(plan(busy(2)).replacements(), ["m5.large"]);
    assert!(plan(busy(28)).disruptions.is_empty());
    assert!(plan_with("evictionCost: 5", busy(2)).disruptions.is_empty());
    assert_eq!(plan_with("evictionCost: 0", busy(28)).replacements(), ["m5.large"]);
    assert_eq!(plan(node(replicas(28, "60m", "n"))).replacements(), ["m5.large"]);
}

/// Each of the nodes `x` and `y` has room for the other's pod. Says whether the pod `precious` stays, on either of them.
fn is_spared(precious: impl Fn(&str) -> Manifest, history: &History) -> bool {
    [("x", "y"), ("y", "x")].into_iter().all(|(home, other)| {
        let siblings = [replica("web", "web-1", "3900m", "full"), replica("db", "db-1", "10m", "full")];
        let pods = [recent(precious(home)), recent(replica("web", "web-0", "1900m", other))];
        let nodes = [thrifty("m5.xlarge"), member("x"), member("y"), node("full", A)];
        Reviews(history.clone()).at(0, &[&nodes[..], &siblings, &pods].concat()).disrupted() == [other]
    })
}

#[test]
fn it_costs_more_to_evict_a_pod_that_is_important_alone_lately_moved_or_at_work() {
    let (none, of_db) = (&History::default(), |node: &str| replica("db", "precious", "1900m", node));
    assert!(!is_spared(of_db, none));
    assert!(is_spared(|node| of_db(node).priority(1_000_000), none));
    assert!(is_spared(|node| running("precious", "1900m", node), none));
    assert!(is_spared(|node| pod("precious", "1900m").on(node).owned_by("Job").ready(), none));

    let evicted = |minute| {
        let eviction =
            Eviction { namespace: "default".into(), owner: "ReplicaSet/db".into(), at: minutes(minute), shape: None };
        History { recent_evictions: vec![eviction], ..History::default() }
    };
    assert!(is_spared(of_db, &evicted(-11)));
    assert!(!is_spared(of_db, &evicted(-600)));
}

#[test]
fn a_job_is_left_to_finish_if_it_would_lose_more_work_than_the_move_saves() {
    let after = |hours: i64| {
        let job = pod("job", "1").on("n").owned_by("Job").ready();
        let job = job.with("status.startTime", &format!("'{}'", minutes(-60 * hours)));
        plan([thrifty(M5), member("n"), job, recent(replica("web", "web", "10m", "n"))])
    };
    assert_eq!(after(1).disrupted(), ["n"]);
    assert!(after(10).disruptions.is_empty());
}

/// The node `n`, whose pods would fit an m5.large, among so many full ones.
fn among(full_nodes: usize, pod: impl Fn(Manifest) -> Manifest) -> Vec<Manifest> {
    [full_pool(full_nodes), vec![member("n")], replicas(2, "900m", "n").into_iter().map(pod).collect()].concat()
}

#[test]
fn a_node_waits_only_while_its_pool_has_little_surplus() {
    assert_eq!(plan(among(1, recent)).disrupted(), ["n"]);

    let mut reviews = Reviews::default();
    let waiting = reviews.at(0, &among(20, recent));
    let until = waiting.held[0].until.unwrap();
    assert_eq!((waiting.disruptions.len(), &waiting.held[0].by, waiting.review_at), (0, &Blocker::Wait, Some(until)));
    assert!(NOW < until && until <= minutes(60), "{until}");
    assert_eq!(reviews.at(until.duration_since(NOW).as_mins(), &among(20, recent)).disrupted(), ["n"]);
}

#[test]
fn there_is_no_wait_if_evictions_are_free_or_the_node_has_long_been_quiet() {
    assert_eq!(plan_with("evictionCost: 0", among(20, recent)).disrupted(), ["n"]);
    assert_eq!(plan(among(20, |it| it)).disrupted(), ["n"]);
}

#[test]
fn a_saving_counts_for_less_while_the_load_rises() {
    let now = [full_pool(1), vec![member("n")], replicas(4, "450m", "n").into_iter().map(recent).collect()].concat();
    let after = |earlier: &[Manifest]| {
        let mut reviews = Reviews::default();
        reviews.at(-60, earlier);
        (reviews.at(0, &now).disrupted().len(), reviews)
    };
    assert_eq!(after(&full_pool(2)).0, 1);
    let (moved, mut reviews) = after(&full_pool(1));
    assert_eq!((moved, reviews.at(60, &now).disrupted()), (0, vec!["n"]));
}

#[test]
fn moves_that_saved_nothing_raise_the_bar_for_the_next() {
    // The cluster is the same at each review, as if kube-scheduler had undone the move.
    let moves = |pods: usize| {
        let node = replicas(pods, "300m", "n").into_iter().map(recent).collect();
        let (cluster, mut reviews) = ([vec![thrifty(M5), member("n")], node].concat(), Reviews::default());
        [0, 1, 2, 3].map(|minute| reviews.at(minute, &cluster).disruptions.len())
    };
    assert_eq!(moves(6), [1, 0, 0, 0]);
    assert_eq!(moves(2), [1, 1, 0, 0]);
}

#[test]
fn moves_that_saved_nothing_do_not_count_once_the_load_is_far_lower() {
    let moves_after_a_fall_to = |cpu: &str| {
        let cluster = |cpu| {
            let pods = replicas(6, cpu, "n").into_iter().map(recent).collect();
            [vec![thrifty(M5), member("n")], pods].concat()
        };
        let mut reviews = Reviews::default();
        assert_eq!([0, 1].map(|minute| reviews.at(minute, &cluster("300m")).disruptions.len()), [1, 0]);
        reviews.at(2, &cluster(cpu)).disruptions.len()
    };
    assert_eq!((moves_after_a_fall_to("270m"), moves_after_a_fall_to("150m")), (0, 1));
}

#[test]
fn moves_that_saved_nothing_still_count_if_the_load_has_only_gone_to_another_pool() {
    let cluster = |cpu, pods_elsewhere| {
        let other = pool("other", M5).with("spec.disruption", "consolidateAfter: Never");
        let nodes = [thrifty(M5), member("n"), other, node("m", A).member_of("other").taint("closed", "NoSchedule")];
        let pods = [replicas(6, cpu, "n"), replicas(pods_elsewhere, cpu, "m")].concat();
        Vec::from_iter(nodes.into_iter().chain(pods.into_iter().map(recent)))
    };
    let moves_if_the_other_pool_gains = |pods: usize| {
        let mut reviews = Reviews::default();
        assert_eq!([0, 1].map(|minute| reviews.at(minute, &cluster("300m", 0)).disruptions.len()), [1, 0]);
        reviews.at(2, &cluster("150m", pods)).disruptions.len()
    };
    assert_eq!([0, 6].map(moves_if_the_other_pool_gains), [1, 0]);
}

#[test]
fn a_move_that_a_small_surplus_does_not_repay_is_made_once_that_has_lasted() {
    let started = |minute: i64| {
        let pods = replicas(10, "180m", "n").into_iter();
        let pods = pods.map(|pod| pod.with("status.startTime", &format!("'{}'", minutes(minute - 10))));
        [full_pool(20), vec![member("n")], pods.collect()].concat()
    };
    let mut reviews = Reviews::default();
    let moved = [0, 360, 720].map(|minute| reviews.at(minute, &started(minute)).disruptions.len());
    assert_eq!(moved, [0, 0, 1]);
}

#[test]
fn new_pods_avoid_an_idle_node_that_is_a_small_part_of_its_zone() {
    let is_avoided = |full_nodes| {
        let cluster = [full_pool(full_nodes), vec![member("n")], replicas(2, "1200m", "n")].concat();
        let pools = plan(cluster).history.unwrap();
        let avoided = pools["default"].nodes.iter().filter(|(_, it)| it.is_avoided);
        avoided.map(|(node, _)| node.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(is_avoided(5), ["n"]);
    assert!(is_avoided(1).is_empty());
}
