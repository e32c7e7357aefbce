//! One simulated instance: its machine, and the faults that annotations ask of it.

use jiff::Timestamp;
use serde_json::{Value, json};
use tenon_devices::simulated_devices;
use tenon_machine::{Fault, Machine, MachineSpec};
use tenon_model::{Effect, Instance, Node, NodeClaim, PoolOfferings, Taint, Text, keys};

use super::writes::Write;

/// On a Node, or in a pool's template for its new instances: faults, with commas between them.
pub(super) const FAULTS: &str = "tenon.dev/sim-faults";

/// For an instance whose pool has no offerings to ask. Most types have about so many.
const USUAL_VOLUME_SLOTS: i64 = 26;

pub(super) struct SimInstance {
    pub machine: Machine,
    /// Its Node's, if it has one now.
    pub node_uid: Option<Value>,
    /// Whether a NodeClaim launched it. Otherwise someone wrote its Node by hand.
    pub is_claimed: bool,
    /// The annotation as it was last acted on.
    asked: Text,
}

impl SimInstance {
    pub fn new(machine: Machine, is_claimed: bool) -> Self {
        Self { machine, node_uid: None, is_claimed, asked: Text::default() }
    }

    /// Injects the faults that are new in the annotation, and heals the lasting ones that have left it.
    pub fn ask_faults(&mut self, name: &str, annotation: &str, now: Timestamp) {
        if *self.asked == *annotation {
            return;
        }
        let before = std::mem::replace(&mut self.asked, annotation.into());
        let has = |list: &str, entry: &str| entries(list).any(|other| other == entry);
        for entry in entries(&before).filter(|entry| !has(annotation, entry)) {
            if let Some(fault) = entry.parse().ok().filter(|fault: &Fault| fault.is_lasting()) {
                self.machine.heal(fault.kind, now);
            }
        }
        for entry in entries(annotation).filter(|entry| !has(&before, entry)) {
            match entry.parse() {
                Ok(fault) => {
                    tracing::info!(node = name, fault = entry, "a simulated node has a fault");
                    self.machine.inject(fault, now);
                }
                Err(error) => tracing::warn!(node = name, %error, "the annotation {FAULTS} cannot be read"),
            }
        }
    }
}

fn entries(annotation: &str) -> impl Iterator<Item = &str> {
    annotation.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

/// Takes the faults that end by themselves out of a Node's annotation, so that a restart does not repeat them.
pub(super) fn strike_off_passing_faults(annotation: &str, version: &Value) -> Option<Write> {
    let is_passing = |entry: &&str| entry.parse::<Fault>().is_ok_and(|fault| !fault.is_lasting());
    let (passing, kept): (Vec<&str>, Vec<&str>) = entries(annotation).partition(is_passing);
    let left = (!kept.is_empty()).then(|| kept.join(","));
    let patch = || json!({ "metadata": { "resourceVersion": version, "annotations": { FAULTS: left } } });
    (!passing.is_empty()).then(|| Write::Edit(patch()))
}

/// What the claim's instance boots as. It has no network plugin to wait for yet.
pub(super) fn spec_of(claim: &NodeClaim, instance: &Instance, offered: Option<&PoolOfferings>) -> MachineSpec {
    let request = &claim.request;
    let offering =
        offered.and_then(|it| it.find(&instance.instance_type, request.zone.as_deref(), &request.capacity_type));
    let node_type = offered.zip(offering).map(|(offered, offering)| offered.node_type(offering));
    let (capacity, allocatable) =
        node_type.map_or((&request.capacity, &request.allocatable), |it| (&it.capacity, &it.allocatable));
    let labels = offered.zip(offering).map(|(offered, offering)| request.labels_for(&offered.node_labels(offering)));
    let own_labels = [(keys::HOSTNAME, claim.name.to_text()), (keys::INSTANCE_TYPE, instance.instance_type.clone())];
    let node = Node {
        name: claim.name.expected_node(),
        provider_id: Some(instance.provider_id.clone()),
        labels: labels.as_ref().unwrap_or(&request.labels).with(own_labels),
        taints: [&request.taints[..], &[Taint::new(keys::UNREGISTERED_TAINT, Effect::NoExecute)]].concat(),
        capacity: capacity.clone(),
        allocatable: allocatable.clone(),
        ..Node::default()
    };
    MachineSpec {
        node,
        startup_taints: claim.startup_taints.clone(),
        volume_slots: Some(node_type.map_or(USUAL_VOLUME_SLOTS, |it| it.volume_slots)),
        awaits_network_plugin: false,
        devices: offered
            .zip(node_type)
            .map(|(it, node_type)| simulated_devices(node_type, it.class.sizing.gpu_sharing))
            .unwrap_or_default(),
    }
}
