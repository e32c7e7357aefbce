//! What the control plane does about a node that fails.

use tenon_model::{Effect, Taint, keys};
use tenon_sim::{Action, Fault, Mishap, NodeChoice, World};
use tenon_tests::manifests::*;

use super::support::{pods_of, sized_node, wait, world};

const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

/// The pods run on node a. Node b is there for their successors.
fn running_on_a(workloads: &[Manifest]) -> World {
    let mut world = world(&[&[node("a", A), node("b", A).taint("spare", "PreferNoSchedule")], workloads].concat());
    wait(&mut world, 60);
    assert!(world.pods.values().all(|it| it.pod.ready));
    world
}

fn strike(world: &mut World, mishap: Mishap) {
    assert!(world.act(&Action::Strike(NodeChoice::Named("a".into()), mishap)));
}

fn fault(text: &str) -> Mishap {
    Mishap::Fault(text.parse::<Fault>().unwrap())
}

/// Each pod's node, followed by `+` if it is Ready, and by `-` if it is terminating.
fn states(world: &World, app: &str) -> Vec<String> {
    let state = |pod: &tenon_model::Pod| {
        let sign = if pod.terminating {
            "-"
        } else if pod.ready {
            "+"
        } else {
            ""
        };
        format!("{}{sign}", pod.node.as_ref().map_or("", |node| node.as_str()))
    };
    let mut states: Vec<String> = pods_of(world, app).into_iter().map(state).collect();
    states.sort();
    states
}

#[test]
fn a_dead_node_looks_ready_then_is_tainted_and_its_pods_stay_terminating() {
    let hasty =
        format!("tolerations: [{{key: {UNREACHABLE}, operator: Exists, effect: NoExecute, tolerationSeconds: 20}}]");
    let workloads =
        [pods("web", 1, "1"), pods("hasty", 1, "1").spec(&hasty), stateful_set("db", 1, "1"), daemon("agent", "10m")];
    let mut world = running_on_a(&workloads);
    strike(&mut world, fault("Death"));
    wait(&mut world, 39);
    assert!(world.nodes["a"].ready && states(&world, "web") == ["a+"]);

    wait(&mut world, 16);
    let taints = [Effect::NoSchedule, Effect::NoExecute].map(|effect| Taint::new(UNREACHABLE, effect));
    assert!(!world.nodes["a"].ready && world.nodes["a"].taints == taints && world.nodes["a"].unhealthy.is_some());
    wait(&mut world, 240);
    assert_eq!([states(&world, "web"), states(&world, "hasty")], [vec!["a"], vec!["a-", "b+"]]);

    wait(&mut world, 3600);
    assert_eq!([states(&world, "web"), states(&world, "db")], [vec!["a-", "b+"], vec!["a-"]]);
    assert_eq!(states(&world, "agent"), ["a", "b+"]);

    // Only once the instance is gone is the Node deleted, and then its pods.
    strike(&mut world, Mishap::InstanceLost);
    wait(&mut world, 10);
    assert!(!world.nodes.contains_key("a") && states(&world, "db") == ["a-"]);
    wait(&mut world, 70);
    assert_eq!(["web", "db", "agent"].map(|app| states(&world, app)), [["b+"]; 3]);
}

#[test]
fn a_node_that_is_back_in_time_keeps_its_pods() {
    for text in ["LostLink:4m", "Reboot:2m", "NotReady:4m"] {
        let mut world = running_on_a(&[pods("web", 1, "1")]);
        let pod = pods_of(&world, "web")[0].id.clone();
        strike(&mut world, fault(text));
        wait(&mut world, 100);
        assert!(world.nodes["a"].taints.iter().any(|taint| taint.effect == Effect::NoExecute), "{text}");
        wait(&mut world, 900);
        assert!(world.nodes["a"].taints.is_empty() && world.pods[&pod].pod.ready && world.pods.len() == 1, "{text}");
    }
}

#[test]
fn no_pod_is_evicted_while_every_node_is_down() {
    let mut world = running_on_a(&[pods("web", 1, "1")]);
    world.act(&Action::Strike(NodeChoice::Named("b".into()), fault("Death")));
    wait(&mut world, 120);
    strike(&mut world, fault("Death"));
    wait(&mut world, 3600);
    assert_eq!(states(&world, "web"), ["a"]);
}

#[test]
fn pressure_evicts_a_pod_and_closes_the_node_for_a_while() {
    let mut world = running_on_a(&[pods("web", 1, "1")]);
    strike(&mut world, fault("DiskPressure"));
    wait(&mut world, 60);
    assert!(world.nodes["a"].has_taint("node.kubernetes.io/disk-pressure") && states(&world, "web") == ["b+"]);
    wait(&mut world, 300);
    assert_eq!(world.nodes["a"].taints, []);
}

#[test]
fn a_deleted_node_comes_back_when_its_kubelet_restarts() {
    let mut world = running_on_a(&[pods("web", 1, "1")]);
    strike(&mut world, Mishap::NodeDeleted { force: true });
    wait(&mut world, 600);
    assert!(!world.nodes.contains_key("a") && states(&world, "web") == ["b+"]);
    strike(&mut world, fault("KubeletRestart"));
    wait(&mut world, 60);
    assert!(world.nodes["a"].is_up());
}

#[test]
fn a_volume_stays_in_its_zone_and_must_leave_one_node_before_it_serves_on_another() {
    let db = stateful_set("db", 1, "1").with("spec.volumeClaimTemplates", "[{metadata: {name: data}}]");
    let mut world = running_on_a(&[db, sized_node("elsewhere", B, "cpu: 64").taint("spare", "PreferNoSchedule")]);
    assert_eq!(pods_of(&world, "db")[0].shape.labels.get(keys::ZONE), Some(A));
    strike(&mut world, fault("Death"));
    strike(&mut world, Mishap::NodeDeleted { force: true });
    wait(&mut world, 300);
    assert_eq!(states(&world, "db"), ["b"]);
    wait(&mut world, 150);
    assert_eq!(states(&world, "db"), ["b+"]);
    assert_eq!(world.resources.attachments.values().map(|it| it.node.as_str()).collect::<Vec<_>>(), ["b"]);
}
