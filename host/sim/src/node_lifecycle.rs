//! What the control plane does about nodes: the node lifecycle controller, eviction by taints, the collection of
//! orphaned pods, and the cloud controller's deletion of Nodes. The periods are their defaults.

use jiff::{SignedDuration, Timestamp};
use tenon_k8s::unhealthy_condition;
use tenon_machine::NodeStatus;
use tenon_model::{Change, Effect, Node, NodeName, PodId, Taint, after, keys};

use crate::agenda::Happening;
use crate::pods::Ending;
use crate::world::World;

pub(crate) const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";
const PRESSURE_TAINTS: [(&str, &str); 2] =
    [("MemoryPressure", "node.kubernetes.io/memory-pressure"), ("DiskPressure", "node.kubernetes.io/disk-pressure")];

const MONITOR_PERIOD_SECONDS: i64 = 5;
const HEARTBEAT_PERIOD: SignedDuration = SignedDuration::from_secs(10);
const MONITOR_GRACE_PERIOD: SignedDuration = SignedDuration::from_secs(50);
/// The API server lets each pod bear a node that is not Ready or unreachable for this long.
const DEFAULT_TOLERATION: SignedDuration = SignedDuration::from_mins(5);
/// The pod garbage collector looks every 20 s, and then gives the Node 40 s to come back.
const ORPHANS_COLLECTED_AFTER: SignedDuration = SignedDuration::from_secs(50);

fn is_unready_taint(taint: &Taint) -> bool {
    [keys::NOT_READY_TAINT, UNREACHABLE_TAINT].contains(&&*taint.key)
}

/// Makes these the node's `NoSchedule` taints for its conditions.
fn set_condition_taints(node: &mut Node, keys: &[&str]) {
    let is_managed = |taint: &Taint| {
        taint.effect == Effect::NoSchedule
            && (is_unready_taint(taint) || PRESSURE_TAINTS.iter().any(|(_, key)| **key == *taint.key))
    };
    node.taints.retain(|taint| !is_managed(taint) || keys.contains(&&*taint.key));
    for taint in keys.iter().map(|key| Taint::new(key, Effect::NoSchedule)) {
        if !node.taints.contains(&taint) {
            node.taints.push(taint);
        }
    }
}

impl World {
    pub(crate) fn register(&mut self, mut node: Node) {
        let name = node.name.clone();
        if !node.ready && !node.has_taint(UNREACHABLE_TAINT) {
            set_condition_taints(&mut node, &[keys::NOT_READY_TAINT]);
        }
        self.put_node(&name, Some(node));
        self.watch_node(&name);
    }

    pub(crate) fn post_status(&mut self, name: &NodeName, status: &NodeStatus) {
        let pressures = PRESSURE_TAINTS.iter().filter(|(name, _)| status.failing.iter().any(|it| it.name == *name));
        let keys: Vec<&str> =
            pressures.map(|(_, key)| *key).chain((!status.is_ready).then_some(keys::NOT_READY_TAINT)).collect();
        self.edit_node(name, |node| {
            status.apply_to(node);
            set_condition_taints(node, &keys);
        });
        self.watch_node(name);
    }

    pub(crate) fn mark_not_ready(&mut self, name: &NodeName) {
        self.edit_node(name, |node| {
            node.ready = false;
            set_condition_taints(node, &[keys::NOT_READY_TAINT]);
        });
    }

    pub(crate) fn note_silence(&mut self, name: &NodeName) {
        if self.nodes.contains_key(name) {
            let unknown_from = after(self.now, MONITOR_GRACE_PERIOD - HEARTBEAT_PERIOD.mul_f64(self.random.f64()));
            self.monitor.unknown_from.entry(name.clone()).or_insert(unknown_from);
            self.watch_node(name);
        }
    }

    /// Has the monitor look at the node on its next round.
    pub(crate) fn watch_node(&mut self, name: &NodeName) {
        self.monitor.watched.insert(name.clone());
        let round = (self.now.as_second().div_euclid(MONITOR_PERIOD_SECONDS) + 1) * MONITOR_PERIOD_SECONDS;
        let round = Timestamp::from_second(round).unwrap_or(Timestamp::MAX);
        self.agenda.plan_by(&mut self.monitor.wake_at, round, Happening::MonitorNodes);
    }

    pub(crate) fn monitor_nodes(&mut self) {
        self.monitor.wake_at = None;
        let watched = std::mem::take(&mut self.monitor.watched);
        watched.iter().for_each(|name| self.check_heartbeat(name));
        for name in &watched {
            self.taint_for_eviction(name);
            if self.nodes.get(name).is_some_and(|node| !node.ready && !node.deleting) && self.machine(name).is_none() {
                self.delete_node(name);
            }
        }
    }

    fn is_unknown(&self, name: &NodeName) -> bool {
        self.monitor.unknown_from.get(name).is_some_and(|from| *from <= self.now)
    }

    fn check_heartbeat(&mut self, name: &NodeName) {
        if !self.is_unknown(name) {
            if self.monitor.unknown_from.contains_key(name) {
                self.watch_node(name);
            }
            return;
        }
        if self
            .nodes
            .get(name)
            .is_none_or(|node| node.taints.contains(&Taint::new(UNREACHABLE_TAINT, Effect::NoSchedule)))
        {
            return;
        }
        let unknown = unhealthy_condition("Ready", "Unknown", self.now);
        self.edit_node(name, |node| {
            let others = node.unhealthy.take().filter(|it| &*it.condition != "Ready");
            (node.ready, node.unhealthy) = (false, others.into_iter().chain(unknown).min_by_key(|it| it.repair_at));
            set_condition_taints(node, &[UNREACHABLE_TAINT]);
        });
        self.pod_ids_on(name).iter().for_each(|id| self.set_ready(id, false));
    }

    fn taint_for_eviction(&mut self, name: &NodeName) {
        let Some(node) = self.nodes.get(name) else { return };
        let key = if self.is_unknown(name) { UNREACHABLE_TAINT } else { keys::NOT_READY_TAINT };
        let wanted = (!node.ready).then(|| Taint::new(key, Effect::NoExecute));
        let is_its = |taint: &Taint| is_unready_taint(taint) && taint.effect == Effect::NoExecute;
        let present = node.taints.iter().find(|taint| is_its(taint));
        if present == wanted.as_ref() {
            return;
        }
        if present.is_none() {
            let zone = node.labels.text(keys::ZONE).cloned();
            let last = self.monitor.tainted_at.get(&zone).copied().unwrap_or(Timestamp::MIN);
            if self.pause_between_taints(node).is_none_or(|pause| self.now < after(last, pause)) {
                return self.watch_node(name);
            }
            self.monitor.tainted_at.insert(zone, self.now);
        }
        self.edit_node(name, |node| {
            node.taints.retain(|taint| !is_its(taint));
            node.taints.extend(wanted);
        });
    }

    /// The more nodes are down, the more it suspects its own view. `None` if it taints no node of this one's zone.
    fn pause_between_taints(&self, node: &Node) -> Option<SignedDuration> {
        self.nodes.values().find(|node| node.ready)?;
        let zone = self.nodes.values().filter(|other| other.labels.get(keys::ZONE) == node.labels.get(keys::ZONE));
        let (all, down) = (zone.clone().count(), zone.filter(|node| !node.ready).count());
        if down == all || down <= 2 || down * 100 < all * 55 {
            return Some(SignedDuration::from_secs(10));
        }
        (all > 50).then_some(SignedDuration::from_secs(100))
    }

    /// Deletes a pod that cannot bear its node's `NoExecute` taints, or notes when it no longer can.
    pub(crate) fn heed_taints(&mut self, id: &PodId) {
        let (Some(it), Some(facts)) = (self.pods.get(id), self.facts.get(id)) else { return };
        let node = it.pod.node.as_ref().and_then(|node| self.nodes.get(node));
        let Some(node) = node.filter(|_| !it.pod.terminating && it.pod.shape.owner_kind() != Some("Node")) else {
            return;
        };
        let patience = |taint: &Taint| {
            let mut timed = facts.lifecycle.timed_tolerations.iter();
            match timed.find(|(toleration, _)| taint.is_tolerated_by(std::slice::from_ref(toleration))) {
                // The controller takes a moment, and without that the pod's successors would never let time pass.
                Some((_, time)) => Some(SignedDuration::from_secs(1).max(*time)),
                None if taint.is_tolerated_by(&it.pod.shape.constraints.tolerations) => None,
                None if is_unready_taint(taint) => Some(DEFAULT_TOLERATION),
                None => Some(SignedDuration::ZERO),
            }
        };
        let patience = node.taints.iter().filter(|taint| taint.effect == Effect::NoExecute).filter_map(patience).min();
        let until = patience.map(|time| after(self.now, time).min(facts.tolerates_until.unwrap_or(Timestamp::MAX)));
        match until {
            Some(until) if until <= self.now => self.delete_pod(id, None, Ending::Lost),
            _ if until == facts.tolerates_until => {}
            _ => {
                until
                    .into_iter()
                    .for_each(|at| self.agenda.plan(at, Happening::TolerationEnds(id.clone(), it.uid.clone())));
                self.edit_facts(id, |facts| facts.tolerates_until = until);
            }
        }
    }

    /// The Node is gone from the API server.
    pub(crate) fn forget_node(&mut self, name: &NodeName) {
        self.finalized.remove(name);
        self.monitor.unknown_from.remove(name);
        self.put_resource(Change::AttachLimits(name.clone(), None));
        for slice in self.resources.devices.slice_names_on(name).cloned().collect::<Vec<_>>() {
            self.put_resource(Change::ResourceSlice(slice, None));
        }
        self.tend(name, |machine, _| machine.forget_node());
        let wait = if self.times.is_instant { SignedDuration::ZERO } else { ORPHANS_COLLECTED_AFTER };
        self.plan(wait, Happening::CollectPods(name.clone()));
    }

    pub(crate) fn collect_pods(&mut self, node: &NodeName) {
        if !self.nodes.contains_key(node) {
            self.pod_ids_on(node).iter().for_each(|id| self.remove_pod(id, Ending::Lost));
        }
    }
}
