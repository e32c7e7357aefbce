//! Simulated nodes boot and fail as real ones do, and the real control plane answers.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tenon_machine::CLOUD_TAINT;
use tenon_tests::binary::{finish, tenon};
use tenon_tests::cluster::{Cluster, name, text};
use tenon_tests::manifests::*;
use tenon_tests::process::{holds, wait_for};

const GPU: &str = "nvidia.com/gpu";
const NOT_READY: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

fn has_taint(node: &Value, key: &str) -> bool {
    node["spec"]["taints"].as_array().into_iter().flatten().any(|taint| taint["key"] == key)
}

fn condition<'a>(object: &'a Value, kind: &str) -> &'a str {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|it| it["type"] == kind).map_or("", |it| text(&it["status"]))
}

/// The resource version of the first state that passes the test. All resources share one etcd, and so one count.
#[track_caller]
fn first(history: &[Value], test: impl Fn(&Value) -> bool) -> u64 {
    version(history.iter().find(|it| test(it)).expect("it has happened"))
}

fn version(object: &Value) -> u64 {
    text(&object["metadata"]["resourceVersion"]).parse().unwrap()
}

/// A resource version from which the history of nodes and pods can be asked for.
fn present(cluster: &Cluster) -> String {
    let list: Value = cluster.kubectl(&["get", "--raw", "/api/v1/nodes"]).parse().unwrap();
    version(&list).to_string()
}

fn inject(cluster: &Cluster, node: &str, faults: &str) {
    cluster.kubectl(&["annotate", "--overwrite", "node", node, &format!("tenon.dev/sim-faults={faults}")]);
}

#[track_caller]
fn await_node(cluster: &Cluster, node: &str, what: &str, test: impl Fn(&Value) -> bool) -> Value {
    cluster.await_any("nodes", what, |it| name(it) == node && test(it))
}

#[track_caller]
fn await_pod(cluster: &Cluster, app: &str, what: &str, test: impl Fn(&Value) -> bool) -> Value {
    cluster.await_any("pods", what, |it| it["metadata"]["labels"]["app"] == app && test(it))
}

fn gpu_pool() -> Manifest {
    pool("default", "g4dn.xlarge").spec("startupTaints: [{key: example.com/agent, effect: NoSchedule}]")
}

fn trainer() -> Manifest {
    pods("trainer", 1, "1").container(&format!("resources: {{limits: {{{GPU}: 1}}}}"))
}

#[test]
fn a_node_boots_step_by_step_and_its_pods_and_volumes_take_time_to_go() {
    let mut cluster = Cluster::bare();
    let start = present(&cluster);
    let [volume, claim] = volume("data", A);
    let storage = "{accessModes: [ReadWriteOnce], storageClassName: ''}";
    cluster.put([
        volume.with("spec", storage).with("spec", "{capacity: {storage: 1Gi}, csi: {volumeHandle: data}}"),
        claim.with("spec", storage).with("spec.resources.requests.storage", "1Gi"),
        gpu_pool(),
        daemon("aws-node", "50m").spec("tolerations: [{operator: Exists}]"),
        trainer().claim("data").annotations("tenon.dev/sim-stop-time: Never").spec("terminationGracePeriodSeconds: 4"),
    ]);
    cluster.run_lifelike("detach=4s", &[]);
    let node = cluster.await_running("trainer", 1).into_values().next().unwrap();

    let (nodes, pods) = (cluster.history("nodes", &start), cluster.history("pods", &start));
    let joined = &nodes[0];
    assert_eq!(condition(joined, "Ready"), "False");
    assert!([NOT_READY, CLOUD_TAINT, "example.com/agent"].iter().all(|key| has_taint(joined, key)), "{joined}");
    assert!(joined["metadata"]["labels"][ZONE].is_null() && joined["status"]["capacity"][GPU].is_null(), "{joined}");
    let ready = first(&nodes, |it| condition(it, "Ready") == "True");
    assert!(first(&pods, |it| name(it).starts_with("aws-node") && it["spec"]["nodeName"].is_string()) < ready);
    assert!(ready < first(&nodes, |it| !has_taint(it, "example.com/agent")));
    assert!(ready < first(&nodes, |it| it["status"]["allocatable"][GPU] == "1"));
    let csi_node = cluster.await_any("csinodes.storage.k8s.io", "the storage driver", |it| name(it) == node);
    assert!(ready < version(&csi_node) && csi_node["spec"]["drivers"][0]["allocatable"]["count"].is_u64());
    let (estimate, reported) = (&cluster.claims()[0]["spec"]["allocatable"], &joined["status"]["allocatable"]);
    assert!(estimate["cpu"] == reported["cpu"] && estimate["memory"] != reported["memory"], "{estimate} {reported}");

    let attachments = "volumeattachments.storage.k8s.io";
    cluster.await_any(attachments, "the volume to attach", |it| it["status"]["attached"] == true);
    let deleted = Timestamp::now();
    cluster.kubectl(&["delete", "deployment", "trainer"]);
    cluster.kubectl(&["delete", "node", &node, "--wait=false"]);
    cluster.await_gone(&[node].into());
    assert!(cluster.list(attachments).is_empty());
    // The grace period, which is stored in whole seconds, and then the shortest detachment.
    assert!(Timestamp::now() >= deleted + SignedDuration::from_secs(3 + 3));
}

#[test]
fn a_node_that_starts_badly_comes_right_fault_by_fault() {
    let mut cluster = Cluster::start_lifelike();
    let faults = "tenon.dev/sim-faults: 'NeverJoins:5s, StartupTaintStays, DeviceMissing, PodsFail'";
    cluster.put([gpu_pool().annotations(faults), trainer()]);
    let is_registered = |it: &Value| it["metadata"]["annotations"]["tenon.dev/sim-faults"].is_string();
    let node = cluster.await_any("nodes", "Ready", |it| is_registered(it) && condition(it, "Ready") == "True");
    let at = |value: &Value| text(value).parse::<Timestamp>().unwrap();
    let boot = at(&node["metadata"]["creationTimestamp"])
        .duration_since(at(&cluster.claims()[0]["metadata"]["creationTimestamp"]));
    assert!(boot >= SignedDuration::from_secs(4), "{boot:#}");

    // The faults are in the annotation, so they outlast the operator. The storage driver is slower than the agents.
    let node = name(&node);
    cluster.stop();
    cluster.try_kubectl(&["delete", "csinode", node], "");
    cluster.run_lifelike("startupTaint=1s,devices=1s,storageDriver=3s", &[]);
    cluster.await_any("csinodes.storage.k8s.io", "the storage driver", |it| name(it) == node);
    let stuck = &cluster.list("nodes")[0];
    assert!(has_taint(stuck, "example.com/agent") && stuck["status"]["allocatable"][GPU].is_null(), "{stuck}");

    inject(&cluster, node, "PodsFail, Gremlins");
    let pod = await_pod(&cluster, "trainer", "the pod to run", |it| it["status"]["phase"] == "Running");
    assert_eq!(condition(&pod, "Ready"), "False");
    assert!(cluster.operator().log().contains("is no fault of a node"));
    inject(&cluster, node, "");
    await_pod(&cluster, "trainer", "the pod to be Ready", |it| condition(it, "Ready") == "True");

    let before = present(&cluster);
    inject(&cluster, node, "KubeletRestart");
    await_node(&cluster, node, "the restart", |it| !is_registered(it));
    wait_for("the GPU to go and come back", || {
        let mut counts: Vec<String> =
            cluster.history("nodes", &before).iter().map(|it| text(&it["status"]["allocatable"][GPU]).into()).collect();
        counts.dedup();
        holds(counts == ["1", "0", "1"], counts)
    });
}

#[test]
fn a_kubelet_refuses_and_evicts_pods_and_reports_what_ails_it() {
    let cluster = Cluster::start_lifelike();
    cluster.put([pool("default", "m5.large"), pods("web", 1, "1")]);
    let node = &cluster.await_running("web", 1).into_values().next().unwrap();
    let await_failure = |app: &str, reason: &str| {
        await_pod(&cluster, app, reason, |it| it["status"]["phase"] == "Failed" && it["status"]["reason"] == reason)
    };

    cluster.put([pod("intruder", "1").on(node)]);
    await_failure("intruder", "OutOfcpu");
    inject(&cluster, node, "OutOfcpu");
    await_node(&cluster, node, "the fault", |it| it["metadata"]["annotations"]["tenon.dev/sim-faults"].is_null());
    cluster.put([pods("small", 1, "100m")]);
    await_failure("small", "OutOfcpu");
    cluster.await_running("small", 1);

    cluster.put([pods("small", 0, "100m")]);
    cluster.await_running("small", 0);
    inject(&cluster, node, "MemoryPressure:1h, KernelNotReady");
    await_failure("web", "Evicted");
    await_node(&cluster, node, "the conditions", |it| {
        has_taint(it, "node.kubernetes.io/memory-pressure") && condition(it, "KernelReady") == "False"
    });
    inject(&cluster, node, "NotReady");
    await_node(&cluster, node, "the taint", |it| has_taint(it, NOT_READY) && condition(it, "KernelReady") == "True");
}

#[test]
fn silent_nodes_become_unreachable_and_some_come_back() {
    let cluster = Cluster::start_lifelike();
    cluster.put([pool("default", "m5.large").require(ZONE, "In", A), pods("web", 3, "1500m")]);
    let homes = cluster.await_running("web", 3);
    // With no node Ready, the control plane would suspect itself, and taint none for eviction.
    let [(stranded, dead), (_, cut_off), _] = Vec::from_iter(&homes)[..] else { panic!("{homes:?}") };
    inject(&cluster, dead, "Death");
    inject(&cluster, cut_off, "LostLink:80s");

    // Nothing ends the instance of a Node that no NodeClaim has, so it is there to register again.
    cluster.put([node("stray", B).with("spec.providerID", "sim:///stray").taint("example.com/boot", "NoSchedule")]);
    inject(&cluster, "stray", "Reboot:15s");
    let old = await_node(&cluster, "stray", "the reboot", |it| {
        it["metadata"]["annotations"]["tenon.dev/sim-faults"].is_null()
    });
    cluster.kubectl(&["delete", "node", "stray"]);
    let new = await_node(&cluster, "stray", "a new Node", |it| it["metadata"]["uid"] != old["metadata"]["uid"]);
    assert!(has_taint(&new, "example.com/boot"), "{new}");

    for node in [dead, cut_off] {
        await_node(&cluster, node, "silence", |it| condition(it, "Ready") == "Unknown" && has_taint(it, UNREACHABLE));
    }
    cluster.kubectl(&["delete", "pod", stranded, "--grace-period=1", "--wait=false"]);
    await_node(&cluster, cut_off, "its return", |it| condition(it, "Ready") == "True" && !has_taint(it, UNREACHABLE));
    await_pod(&cluster, "web", "its pod", |it| it["spec"]["nodeName"] == **cut_off && condition(it, "Ready") == "True");
    let left: BTreeSet<String> = cluster.list("pods").iter().map(|pod| name(pod).into()).collect();
    assert!(left.contains(stranded), "no kubelet could have ended it");
}

#[test]
fn times_that_cannot_be_used_are_refused() {
    for (flags, remedy) in [
        ("--sim-times=podstart=1s", "did you mean podStart?"),
        ("--sim-times=network", "such as podStart=30s"),
        ("--sim-memory-error=NaN", "from -50 to 50"),
        ("--sim-instant --sim-times=network=1s", "cannot be used with"),
    ] {
        let ended = finish(tenon().args(["run", "--cloud=sim"]).args(flags.split(' ')), "");
        assert!(ended.status == Some(2) && ended.stderr.contains(remedy), "{}", ended.stderr);
    }
}
