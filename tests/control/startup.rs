//! From a node's joining until its pods land.

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_model::{Node, NodeName, keys};
use tenon_tests::manifests::*;

use super::story::{Record, Story, minute, xlarge_pool};

fn is_open(node: &Node) -> bool {
    !node.has_taint(keys::UNREGISTERED_TAINT)
}

fn gpu_pool() -> Manifest {
    pool("default", "g4dn.xlarge")
}

fn gpu_pod() -> Manifest {
    pods("model", 1, "1").requests("nvidia.com/gpu: 1")
}

/// For each node, how long it stayed closed once it looked so. It is negative if the node opened before.
fn waits(record: &Record, looks_so: impl Fn(&Node) -> bool) -> Vec<SignedDuration> {
    let first = |name: &NodeName, holds: &dyn Fn(&Node) -> bool| -> Timestamp {
        record.node_versions.iter().find(|(_, it)| it.name == *name && holds(it)).unwrap().0
    };
    record.nodes.keys().map(|name| first(name, &is_open).duration_since(first(name, &looks_so))).collect()
}

#[test]
fn a_network_plugin_that_tolerates_only_no_schedule_starts() {
    let flannel = daemon("kube-flannel-ds", "100m").spec("tolerations: [{operator: Exists, effect: NoSchedule}]");
    let record = Story::new([xlarge_pool(), flannel, pods("web", 1, "1")]).play();
    assert_eq!((record.summary.launches, record.summary.total.pending_at_end), (1, 0));
}

#[test]
fn a_network_plugin_that_does_not_tolerate_tenons_taint_starts() {
    let tolerations = "tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]";
    let record =
        Story::new([xlarge_pool(), daemon("calico-node", "100m").spec(tolerations), pods("web", 1, "1")]).play();
    assert_eq!((record.summary.launches, record.summary.total.pending_at_end), (1, 0));
}

#[test]
fn nodes_open_once_their_startup_taints_are_gone_and_their_pods_land_as_planned() {
    let pool = xlarge_pool().spec("startupTaints: [{key: agent, effect: NoSchedule}]");
    let record = Story::new([pool, pods("large", 20, "2500m"), pods("small", 40, "700m")]).play();
    let waits = waits(&record, |node| node.is_up() && !node.has_taint("agent"));
    assert!(waits.iter().all(|wait| !wait.is_negative() && wait.as_secs() < 3), "{waits:?}");
    assert!(record.summary.launches <= 21 && record.landed_as_planned >= 54, "{}", record.landed_as_planned);
}

#[test]
fn a_node_waits_for_its_devices_unless_their_plugin_waits_for_it() {
    let has_gpu = |node: &Node| node.allocatable.get(keys::NVIDIA_GPU) > 0;
    let wait = |tolerations: &str| {
        let plugin = daemon("nvidia-device-plugin", "10m").spec(&format!("tolerations: [{tolerations}]"));
        waits(&Story::new([gpu_pool(), gpu_pod(), plugin]).play(), has_gpu)[0].as_secs_f64()
    };
    assert!((0.0..2.0).contains(&wait("{operator: Exists}")));
    assert!(wait("{key: nvidia.com/gpu, operator: Exists}") < -10.0);
}

#[test]
fn a_trickle_of_launches_keeps_no_ready_node_closed() {
    let mut story = Story::new([xlarge_pool(), pods("web", 0, "1200m")]).with("{duration: 10m, instant: true}");
    for step in 1..=60 {
        story = story.event(&format!("after: {}ms, scale: default/web, replicas: {}", 700 * step, 6 * step));
    }
    let record = story.play();
    let longest = waits(&record, Node::is_up).into_iter().max().unwrap();
    assert!(record.nodes.len() == 120 && longest <= SignedDuration::from_secs(3), "{longest:?}");
}

#[test]
fn a_node_whose_devices_never_come_is_drained_and_its_gpu_pod_gets_another() {
    let story = Story::new([gpu_pool(), gpu_pod(), pods("web", 1, "1")]);
    let record = story.with("bootTime: 30s").event("after: 40s, fault: DeviceMissing, pool: default").play();
    record.assert_said("StartupTimedOut", &["reports no nvidia.com/gpu", "through a drain"]);
    assert!(!record.nodes.contains_key(record.first_node()) && record.pods.iter().all(|pod| pod.ready));
    assert!(record.times("Launch")[1] < minute(16) && record.summary.total.evictions == 1);
}

#[test]
fn a_replacement_that_stalls_with_a_pod_on_it_does_not_keep_its_move_for_ever() {
    let pool = gpu_pool().with("spec.disruption", "budgets: [{nodes: '1'}]");
    let story =
        Story::new([pool, gpu_pod(), pods("web", 0, "1")]).with("bootTime: 30s").event("after: 20m, upgrade: default");
    let story = story.event("after: 20m40s, fault: DeviceMissing, pool: default, count: 2");
    let record = story.event("after: 25m, scale: default/web, replicas: 1").play();
    record.assert_said("DisruptionCalledOff", &["its replacement", "failed"]);
    assert!(!record.nodes.contains_key(record.first_node()) && record.pods.iter().all(|pod| pod.ready));
}

#[test]
fn a_class_whose_nodes_never_join_is_tried_one_node_at_a_time_until_one_does() {
    let story = Story::new([xlarge_pool(), pods("web", 0, "3")]).with("duration: 4h");
    let story = story
        .event("after: 1m, upgrade: default, fault: NeverJoins")
        .event("after: 2m, scale: default/web, replicas: 30");
    let record = story.event("after: 3h, upgrade: default").play();
    let created = record.times("CreateClaim");
    let between = |from, to| created.iter().filter(|at| (minute(from)..minute(to)).contains(at)).count();
    assert_eq!(between(0, 17), 30);
    assert!((2..=4).contains(&between(17, 77)), "{created:?}");
    let says_why = |(_, it): &(_, Command)| matches!(it, Command::PoolStatus(_, report) if report.failed_starts.as_ref().is_some_and(|why| why.contains("has not joined")));
    assert!(record.commands.iter().any(says_why));
    assert!(record.pods.len() == 30 && record.pods.iter().all(|pod| pod.ready));
}
