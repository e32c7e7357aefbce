//! The model of a node, by itself. `operator::node_life` shows it to a real control plane.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_machine::{Fault, FaultKind, Machine, MachineSpec, Report, Times};
use tenon_model::{Effect, Node, Pod, PodRecord, Resources, Shape, Taint, keys};

use super::clusters::START;

fn second(seconds: i64) -> Timestamp {
    START + SignedDuration::from_secs(seconds)
}

fn spec() -> MachineSpec {
    let resources: Resources = [(keys::CPU, 2000), (keys::NVIDIA_GPU, 1)].into_iter().collect();
    MachineSpec {
        node: Node { capacity: resources.clone(), allocatable: resources, ..Node::default() },
        startup_taints: ["a", "b"].map(|key| Taint::new(key, Effect::NoSchedule)).into(),
        volume_slots: Some(20),
        awaits_network_plugin: false,
        devices: Vec::new(),
    }
}

fn pod(name: &str, owner: &str, requests: (&str, i64)) -> PodRecord {
    let shape = Shape { owner: Some(owner.into()), requests: [requests].into_iter().collect(), ..Shape::default() };
    let pod = Pod::pending(name.into(), Arc::new(shape));
    PodRecord {
        restarts: 0,
        created_at: None,
        pod,
        uid: name.into(),
        version: "".into(),
        unschedulable: false,
        scheduler_message: Default::default(),
        nominated: None,
        grace_period: SignedDuration::from_secs(30),
        deleted_at: None,
        mark: Default::default(),
    }
}

fn web(name: &str) -> PodRecord {
    pod(name, "Deployment/web", (keys::CPU, 1000))
}

/// The reports until then, each in a few words.
fn until(machine: &mut Machine, seconds: i64) -> Vec<String> {
    let in_short = |report| match report {
        Report::Register(node) => format!("register ready={} taints={}", node.ready, node.taints.len()),
        Report::Status(it) => format!("ready={} gpus={:?}", it.is_ready, it.allocatable.stated(keys::NVIDIA_GPU)),
        Report::PodRunning { pod, is_ready, .. } => format!("{pod} ready={is_ready}"),
        Report::PodFailed { pod, reason, .. } => format!("{pod} {reason}"),
        Report::PodStopped { pod, .. } => format!("{pod} stopped"),
        other => format!("{other:?}"),
    };
    machine.advance(second(seconds)).into_iter().map(in_short).collect()
}

/// It has booted, and runs the pod `one`, by the 200th second.
fn running() -> Machine {
    let mut machine = Machine::launch(spec(), Times::default(), 1, START);
    until(&mut machine, 100);
    machine.observe_pod(&web("one"), second(100));
    assert_eq!(until(&mut machine, 200), ["one ready=true"]);
    assert_eq!(machine.next_moment(), None);
    machine
}

#[test]
fn an_instant_machine_only_registers() {
    let mut machine = Machine::launch(spec(), Times::instant(SignedDuration::from_secs(5)), 1, START);
    assert_eq!(machine.next_moment(), Some(second(5)));
    assert_eq!(until(&mut machine, 5), ["register ready=true taints=0"]);
    ["one", "two", "three"].into_iter().for_each(|name| machine.observe_pod(&web(name), second(5)));
    assert_eq!(until(&mut machine, 5), ["one ready=true", "two ready=true", "three ready=true"]);
    assert_eq!(machine.next_moment(), None);
}

#[test]
fn startup_taints_go_in_no_fixed_order() {
    let first_to_go = |seed| {
        let reports = until(&mut Machine::launch(spec(), Times::default(), seed, START), 100);
        reports.into_iter().find(|report| report.starts_with("Untaint") && !report.contains("cloudprovider"))
    };
    assert_eq!((0..20).filter_map(first_to_go).collect::<BTreeSet<_>>().len(), 2);
}

#[test]
fn nothing_starts_before_the_network_plugin() {
    let mut machine =
        Machine::launch(MachineSpec { awaits_network_plugin: true, ..spec() }, Times::default(), 1, START);
    until(&mut machine, 100);
    machine.observe_pod(&web("one"), second(100));
    assert_eq!(until(&mut machine, 9000), [""; 0]);
    machine.observe_pod(&pod("flannel", "DaemonSet/kube-flannel-ds", (keys::CPU, 100)), second(9000));
    let reports = until(&mut machine, 9100);
    assert_eq!(reports[..2], ["ready=true gpus=None", "flannel ready=true"]);
    assert!(reports.contains(&"one ready=true".into()), "{reports:?}");
}

#[test]
fn a_terminating_pod_holds_its_room() {
    let (mut machine, mut leaving) = (running(), web("one"));
    leaving.pod.terminating = true;
    machine.observe_pod(&leaving, second(200));
    machine.observe_pod(&pod("large", "Job/large", (keys::CPU, 2000)), second(200));
    assert_eq!(until(&mut machine, 210), ["large OutOfcpu", "one stopped"]);
}

#[test]
fn a_pod_that_needs_a_device_is_refused_just_after_a_restart() {
    let mut machine = running();
    machine.inject(FaultKind::KubeletRestart.into(), second(200));
    machine.observe_pod(&pod("trainer", "Job/trainer", (keys::NVIDIA_GPU, 1)), second(201));
    assert_eq!(
        until(&mut machine, 300),
        ["ready=true gpus=Some(0)", "trainer OutOfnvidia.com/gpu", "ready=true gpus=Some(1)"]
    );
}

#[test]
fn a_reboot_starts_everything_again_and_a_lost_link_nothing() {
    let after = |kind: FaultKind| {
        let mut machine = running();
        machine.inject(kind.into(), second(200));
        until(&mut machine, 1000).join(", ")
    };
    assert_eq!(after(FaultKind::Death), "Silent");
    assert_eq!(after(FaultKind::LostLink), "Silent, Returned, ready=true gpus=Some(1), one ready=true");
    let restart =
        "ready=false gpus=Some(0), one ready=false, ready=true gpus=Some(0), one ready=true, ready=true gpus=Some(1)";
    assert_eq!(after(FaultKind::Reboot), format!("Silent, Returned, {restart}"));
}

#[test]
fn only_a_kubelet_that_starts_again_registers_a_deleted_node() {
    for (kind, registers) in
        [(FaultKind::LostLink, false), (FaultKind::KubeletRestart, true), (FaultKind::Reboot, true)]
    {
        let mut machine = running();
        machine.forget_node();
        machine.inject(kind.into(), second(200));
        let has_boot_taints = |report: &String| report.starts_with("register") && report.ends_with("taints=3");
        assert_eq!(until(&mut machine, 1000).iter().any(has_boot_taints), registers, "{kind:?}");
    }
}

#[test]
fn a_fault_reads_as_it_is_written() {
    for &kind in FaultKind::ALL {
        for fault in [kind.into(), Fault::lasting(kind, SignedDuration::from_millis(1500))] {
            assert_eq!(fault.to_string().parse(), Ok(fault));
        }
    }
    assert!("Rebot".parse::<Fault>().unwrap_err().contains("did you mean Reboot?"));
    assert!("Reboot:soon".parse::<Fault>().is_err());
}
