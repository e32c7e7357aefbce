//! Tells the simulated machines what the watches show, and turns their reports into writes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use tenon_crd::Reader;
use tenon_machine::{Machine, MachineSpec, Report, Times, is_network_plugin};
use tenon_model::{Change, Node, NodeClaim, PodRecord, PodUid, ResourceSlice, Shape, Text, keys};

use super::instance::{FAULTS, SimInstance, spec_of, strike_off_passing_faults};
use super::writes::{ATTACHER_FINALIZER, Containers, Target, Write};
use crate::decisions::LiveDecisions;
use crate::kind::Kind;

pub(super) const SCHEME: &str = "sim://";

pub(super) struct Fleet {
    times: Times,
    decisions: LiveDecisions,
    reader: Reader,
    /// Those with a simulated instance. A claim, its instance and its Node share a name.
    claims: HashMap<Text, Box<NodeClaim>>,
    network_plugins: HashMap<Text, Arc<Shape>>,
    /// A driver comes with its classes, so while there are none, no node publishes devices.
    device_classes: BTreeSet<Text>,
    instances: HashMap<Text, SimInstance>,
    /// Until the Nodes are listed, a claim with none may only seem to be booting.
    knows_nodes: bool,
    /// The nodes that are not simulated.
    others: BTreeSet<Text>,
    pods: HashMap<Text, BoundPod>,
    /// The pods whose Node has not been seen, by its name.
    early_pods: HashMap<Text, BTreeMap<Text, PodRecord>>,
    /// When to look at each instance next. Some entries are stale.
    wakes: BTreeSet<(Timestamp, Text)>,
    writes: Vec<(Target, Write)>,
}

struct BoundPod {
    node: Text,
    uid: PodUid,
    containers: Containers,
    started_at: Option<Timestamp>,
}

impl Fleet {
    pub fn new(times: Times, decisions: LiveDecisions) -> Self {
        Self {
            times,
            decisions,
            reader: Reader::default(),
            claims: HashMap::new(),
            network_plugins: HashMap::new(),
            device_classes: BTreeSet::new(),
            instances: HashMap::new(),
            knows_nodes: false,
            others: BTreeSet::new(),
            pods: HashMap::new(),
            early_pods: HashMap::new(),
            wakes: BTreeSet::new(),
            writes: Vec::new(),
        }
    }

    /// The value is null for an object that is gone.
    pub fn observe(&mut self, kind: Kind, id: Text, value: Value, now: Timestamp) {
        match kind {
            Kind::NODE_CLAIM => self.observe_claim(id, value),
            Kind::NODE => self.observe_node(id, value, now),
            Kind::POD => self.observe_pod(id, value, now),
            Kind::VOLUME_ATTACHMENT => self.observe_attachment(id, &value, now),
            Kind::DEVICE_CLASS if value.is_null() => drop(self.device_classes.remove(&id)),
            Kind::DEVICE_CLASS => drop(self.device_classes.insert(id)),
            _ => match self.read(value) {
                Some(Change::Daemon(_, Some(shape))) if is_network_plugin(&shape) => {
                    self.network_plugins.insert(id, shape);
                }
                _ => drop(self.network_plugins.remove(&id)),
            },
        }
    }

    pub fn finish_listing_nodes(&mut self) {
        self.knows_nodes = true;
        self.claims.keys().cloned().collect::<Vec<_>>().into_iter().for_each(|name| self.boot(name));
    }

    /// The names and UIDs of the Nodes whose kubelets can be heard.
    pub fn heartbeats(&mut self) -> Vec<(Text, Value)> {
        self.reader.sweep();
        let heard = self.instances.iter().filter(|(_, instance)| !instance.machine.is_silent());
        heard.filter_map(|(name, instance)| Some((name.clone(), instance.node_uid.clone()?))).collect()
    }

    pub fn next_moment(&self) -> Option<Timestamp> {
        self.wakes.first().map(|(at, _)| *at)
    }

    /// Lets all happen that is due, and returns what is to be written.
    pub fn advance(&mut self, now: Timestamp) -> Vec<(Target, Write)> {
        while self.next_moment().is_some_and(|at| at <= now)
            && let Some((_, name)) = self.wakes.pop_first()
        {
            for report in self.tell(&name, |instance| instance.machine.advance(now)).unwrap_or_default() {
                let write = self.write_for(&name, report, now);
                self.writes.extend(write);
            }
        }
        std::mem::take(&mut self.writes)
    }

    fn read(&mut self, value: Value) -> Option<Change> {
        let object = self.reader.read_watched(Some(value).filter(|value| !value.is_null())?).object?;
        self.reader.change(object)
    }

    /// Every call to a machine goes through here, so that none is woken late.
    fn tell<T>(&mut self, name: &Text, call: impl FnOnce(&mut SimInstance) -> T) -> Option<T> {
        let instance = self.instances.get_mut(name)?;
        let answer = call(instance);
        self.wakes.extend(instance.machine.next_moment().map(|at| (at, name.clone())));
        Some(answer)
    }

    fn observe_claim(&mut self, name: Text, value: Value) {
        let is_simulated = |claim: &NodeClaim| {
            claim.status.instance.as_ref().is_some_and(|it| it.provider_id.as_str().starts_with(SCHEME))
        };
        match self.read(value) {
            Some(Change::NodeClaim(_, Some(claim))) if is_simulated(&claim) => {
                drop(self.claims.insert(name.clone(), claim))
            }
            _ => drop(self.claims.remove(&name)),
        }
        self.end_if_released(&name);
        self.boot(name);
    }

    fn spec(&self, name: &Text) -> Option<MachineSpec> {
        let (claim, decisions) = (self.claims.get(name).filter(|claim| !claim.adopted)?, self.decisions.borrow());
        let offered = decisions.pool_offerings().iter().find(|offered| offered.pool.name == claim.pool);
        let mut spec = spec_of(claim, claim.status.instance.as_ref()?, offered.map(|it| &**it));
        let selects = |plugin: &Arc<Shape>| plugin.constraints.selects(|key| spec.node.label(key));
        spec.awaits_network_plugin = self.network_plugins.values().any(selects);
        spec.devices.retain(|_| !self.device_classes.is_empty());
        // A kubelet is told only some of its labels, and Tenon adds the others.
        let is_told = |key: &str| {
            key == keys::INSTANCE_TYPE
                || !tenon_model::is_offering_label(key)
                || (!self.times.is_instant && [keys::ARCH, keys::OS, keys::ZONE, keys::REGION].contains(&key))
        };
        let told = spec.node.labels.iter().filter(|(key, _)| is_told(key));
        spec.node.labels = told.map(|(key, value)| (key.clone(), value.clone())).collect();
        Some(spec)
    }

    fn boot(&mut self, name: Text) {
        let is_booting = |claim: &&NodeClaim| claim.deleted_at.is_none() && claim.status.registered_at.is_none();
        let Some(claim) = self.claims.get(&name).map(|claim| &**claim).filter(is_booting) else { return };
        if !self.knows_nodes || self.instances.contains_key(&name) {
            return;
        }
        let Some((spec, launched)) = self.spec(&name).zip(claim.status.instance.as_ref()) else { return };
        let at = launched.launched_at;
        let mut instance = SimInstance::new(Machine::launch(spec, self.times, fastrand::u64(..), at), true);
        instance.ask_faults(&name, claim.annotations.get(FAULTS).unwrap_or_default(), at);
        self.instances.insert(name.clone(), instance);
        self.tell(&name, |_| ());
    }

    /// An instance lasts as long as its Node, or a claim that wants it. One with neither may yet end a reboot.
    fn end_if_released(&mut self, name: &Text) {
        let Some(instance) = self.instances.get(name).filter(|instance| instance.node_uid.is_none()) else { return };
        let lives_on = match instance.is_claimed {
            true => self.claims.get(name).is_some_and(|claim| claim.deleted_at.is_none()),
            false => instance.machine.next_moment().is_some(),
        };
        if !lives_on {
            self.instances.remove(name);
        }
    }

    fn observe_node(&mut self, name: Text, value: Value, now: Timestamp) {
        if !value["spec"]["providerID"].as_str().is_some_and(|id| id.starts_with(SCHEME)) {
            let _ = if value.is_null() { self.others.remove(&name) } else { self.others.insert(name.clone()) };
            self.early_pods.remove(&name);
            self.tell(&name, |instance| {
                instance.node_uid = None;
                instance.machine.forget_node();
            });
            return self.end_if_released(&name);
        }
        self.others.remove(&name);
        let (uid, version) = (value["metadata"]["uid"].clone(), value["metadata"]["resourceVersion"].clone());
        let mut conditions = value["status"]["conditions"].as_array().into_iter().flatten();
        let is_given_up =
            !self.times.is_instant && conditions.any(|it| it["type"] == "Ready" && it["status"] == "Unknown");
        let Some(Change::Node(_, Some(node))) = self.read(value) else { return };
        if !self.instances.contains_key(&name) {
            self.resume(&name, &node, now);
        }
        // A pool's annotations reach the Node only when Tenon registers it.
        let claim = self.claims.get(&name).filter(|_| node.labels.get(keys::REGISTERED[0]).is_none());
        let annotation = node.annotations.text(FAULTS);
        let faults = annotation.or_else(|| claim?.annotations.text(FAULTS)).cloned().unwrap_or_default();
        let early_pods = self.early_pods.remove(&name).unwrap_or_default();
        self.tell(&name, |instance| {
            instance.node_uid = Some(uid);
            instance.ask_faults(&name, &faults, now);
            early_pods.values().for_each(|pod| instance.machine.observe_pod(pod, now));
            if is_given_up {
                instance.machine.repeat_status(now);
            }
        });
        let write = annotation.and_then(|annotation| strike_off_passing_faults(annotation, &version));
        self.writes.extend(write.map(|write| (Target::Node(name), write)));
    }

    fn resume(&mut self, name: &Text, node: &Node, now: Timestamp) {
        let claimed = self.spec(name);
        let is_claimed = claimed.is_some();
        let spec = claimed.unwrap_or_else(|| MachineSpec { node: node.clone(), ..MachineSpec::default() });
        // An instant node has no boot to finish, so whoever has made it not Ready is left to undo that.
        let node = Node { ready: node.ready || self.times.is_instant, ..node.clone() };
        let machine = Machine::resume(spec, self.times, fastrand::u64(..), &node, now);
        self.instances.insert(name.clone(), SimInstance::new(machine, is_claimed));
    }

    fn observe_pod(&mut self, id: Text, value: Value, now: Timestamp) {
        let uid = PodUid::from(value["metadata"]["uid"].as_str().unwrap_or_default());
        if self.pods.get(&id).is_some_and(|known| known.uid != uid) {
            self.forget_pod(&id);
        }
        let node = value["spec"]["nodeName"].as_str().filter(|node| !self.others.contains(*node));
        let Some(node) = node.map(Text::from) else { return };
        let (deletion, is_known) = (Deletion::of(&value), self.pods.contains_key(&id));
        let is_finished = matches!(value["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
        if is_finished || deletion == Deletion::AwaitsFinalizers {
            let is_left = deletion == Deletion::AwaitsKubelet && self.instances.contains_key(&node);
            self.writes.extend(is_left.then(|| (Target::Pod(id.clone()), Write::Delete { uid })));
            return self.forget_pod(&id);
        }
        if is_known && deletion == Deletion::None {
            return;
        }
        let text = |value: &Value| Text::from(value.as_str().unwrap_or_default());
        let containers = value["spec"]["containers"].as_array().into_iter().flatten();
        let containers = containers.map(|it| (text(&it["name"]), text(&it["image"]))).collect();
        let started_at = value["status"]["startTime"].as_str().and_then(|at| at.parse().ok());
        let Some(Change::Pod(_, Some(record))) = self.read(value) else { return };
        if let Err(error) = tenon_machine::check_pod_times(&record.pod.shape) {
            tracing::warn!(pod = &*id, %error, "a simulated pod takes the usual time");
        }
        self.pods.insert(id.clone(), BoundPod { node: node.clone(), uid, containers, started_at });
        if self.tell(&node, |instance| instance.machine.observe_pod(&record, now)).is_none() {
            self.early_pods.entry(node).or_default().insert(id, record);
        }
    }

    fn forget_pod(&mut self, id: &Text) {
        let Some(BoundPod { node, uid, .. }) = self.pods.remove(id) else { return };
        self.tell(&node, |instance| instance.machine.forget_pod(&uid));
        if self.early_pods.get_mut(&node).is_some_and(|pods| pods.remove(id).is_some() && pods.is_empty()) {
            self.early_pods.remove(&node);
        }
    }

    /// Does what the EBS driver's attacher would.
    fn observe_attachment(&mut self, name: Text, value: &Value, now: Timestamp) {
        let (metadata, node) = (&value["metadata"], Text::from(value["spec"]["nodeName"].as_str().unwrap_or_default()));
        if value["spec"]["attacher"] != keys::EBS_DRIVER || self.others.contains(&node) {
            return;
        }
        let mut finalizers = metadata["finalizers"].as_array().cloned().unwrap_or_default();
        let is_held = finalizers.iter().any(|it| it == ATTACHER_FINALIZER);
        let write = if metadata["deletionTimestamp"].is_string() {
            let is_gone = is_held && self.tell(&node, |instance| instance.machine.detach(name.clone(), now)).is_none();
            is_gone.then_some(Write::Release)
        } else if !self.instances.contains_key(&node) {
            None
        } else if is_held {
            (value["status"]["attached"] != true).then(|| Write::EditStatus(json!({ "status": { "attached": true } })))
        } else {
            finalizers.push(ATTACHER_FINALIZER.into());
            let version = &metadata["resourceVersion"];
            Some(Write::Edit(json!({ "metadata": { "resourceVersion": version, "finalizers": finalizers } })))
        };
        self.writes.extend(write.map(|write| (Target::Attachment(name), write)));
    }

    fn write_for(&mut self, node: &Text, report: Report, now: Timestamp) -> Option<(Target, Write)> {
        let own = Target::Node(node.clone());
        Some(match report {
            Report::Register(node) => (own, Write::register(&node, !self.times.is_instant)),
            Report::Status(status) => (own, Write::node_status(&status)),
            // Heartbeats ask the machine itself.
            Report::Silent | Report::Returned => return None,
            Report::Label(labels) => (own, Write::Edit(json!({ "metadata": { "labels": labels } }))),
            Report::Untaint(key) => (own, Write::Untaint(key)),
            Report::VolumeSlots(volume_slots) => (own, Write::CreateCsiNode { volume_slots }),
            Report::Devices(devices) => (own, Write::Publish(ResourceSlice::of_node(&node.clone().into(), &devices))),
            Report::PodRunning { pod, uid, is_ready } => {
                let bound = self.pods.get_mut(pod.as_str())?;
                let started_at = *bound.started_at.get_or_insert(now);
                (Target::Pod(pod.to_text()), Write::pod_running(&uid, &bound.containers, is_ready, started_at))
            }
            Report::PodFailed { pod, uid, reason } => (Target::Pod(pod.to_text()), Write::pod_failed(&uid, &reason)),
            Report::PodStopped { pod, uid } => (Target::Pod(pod.to_text()), Write::Delete { uid }),
            Report::Detached(attachment) => (Target::Attachment(attachment), Write::Release),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Deletion {
    None,
    AwaitsKubelet,
    AwaitsFinalizers,
}

impl Deletion {
    fn of(pod: &Value) -> Self {
        let metadata = &pod["metadata"];
        // The API server first sets the period to zero. If the request is cut off there, the pod stays.
        if !metadata["deletionTimestamp"].is_string() {
            Self::None
        } else if metadata["deletionGracePeriodSeconds"] == 0 && !metadata["finalizers"][0].is_null() {
            Self::AwaitsFinalizers
        } else {
            Self::AwaitsKubelet
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deletion_that_was_cut_off_is_repeated_unless_a_finalizer_holds_the_pod() {
        let is_ended = |grace: u32, finalizers: &[&str]| {
            let metadata =
                json!({ "deletionTimestamp": "", "deletionGracePeriodSeconds": grace, "finalizers": finalizers });
            Deletion::of(&json!({ "metadata": metadata })) == Deletion::AwaitsKubelet
        };
        assert_eq!([is_ended(30, &["job"]), is_ended(0, &[]), is_ended(0, &["job"])], [true, true, false]);
    }
}
