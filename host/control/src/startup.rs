//! From a NodeClaim to a node that takes pods.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Claim, Effect, Labels, Node, NodeClaimName, Taint, Text, after, keys};

use crate::landing::is_up;
use crate::{Command, Control, Entry, NodeEdit, Notice, Subject};

const STARTUP_TIMEOUT: SignedDuration = SignedDuration::from_mins(15);

impl Control {
    pub(crate) fn start(&mut self, name: &NodeClaimName, now: Timestamp) {
        let record = &self.records[name];
        let (claim, node) = (&record.claim, record.node(&self.cluster));
        if node.map_or(claim.progress.registered_at.is_some(), |node| node.deleting) {
            return self.abandon(name, "NodeDeleted", "The node was deleted while it was starting.".into(), now);
        }
        let is_in_use = node.is_some_and(|node| self.cluster.tenants(&node.name).next().is_some());
        if now >= after(claim.created_at, STARTUP_TIMEOUT) && !is_in_use {
            let lack = node.map_or(Some("it has not joined the cluster".into()), |node| lack(claim, node));
            if let Some(lack) = lack {
                let message = format!("The node is given up after {STARTUP_TIMEOUT:#}: {lack}.");
                return self.abandon(name, "StartupTimedOut", message, now);
            }
        }
        if claim.borrowed {
            // A restart came before its progress was stored. The node is borrowed anew.
            self.record(name).termination.is_requested = true;
        } else if claim.progress.instance.is_none() {
            self.launch(name, now);
        } else if record.sync.saved.as_ref().is_none_or(|saved| saved.instance.is_none()) {
            // Until the instance is stored, a restart would not know the node for the claim's.
        } else if let Some(node) = node.cloned() {
            self.admit(name, &node, now);
        }
    }

    fn admit(&mut self, name: &NodeClaimName, node: &Node, now: Timestamp) {
        let record = &self.records[name];
        let mut edit = NodeEdit::default();
        if node.labels.get(keys::REGISTERED[0]).is_none() {
            edit = self.registration(&record.claim, node);
            edit.add_taints.extend(record.is_queued.then(|| Taint::new(keys::QUEUED_TAINT, Effect::PreferNoSchedule)));
        } else if record.claim.progress.registered_at.is_none() {
            let progress = &mut self.record(name).claim.progress;
            (progress.node, progress.registered_at) = (Some(node.name.clone()), Some(now));
            return self.admit(name, node, now);
        } else if node.has_taint(keys::UNREGISTERED_TAINT) {
            if is_up(node) {
                self.record(name).ready_since.get_or_insert(now);
            }
            return;
        } else if lack(&record.claim, node).is_some() {
            return;
        } else if node.labels.get(keys::INITIALIZED[0]).is_none() {
            edit.labels = marks(keys::INITIALIZED);
        } else {
            let message = format!("Node {} is ready for pods.", node.name);
            self.outbox.tell(Notice::normal(Subject::Claim(name.clone()), "Initialized", message), now);
            let record = self.record(name);
            (record.claim.progress.initialized_at, record.expecting_until) = (Some(now), None);
            return self.await_arrivals(name, now);
        }
        self.outbox.send(Command::EditNode(node.name.clone(), edit), now);
    }

    fn registration(&self, claim: &Claim, node: &Node) -> NodeEdit {
        let labels = self.labels_as_launched(claim);
        let labels = labels.iter().filter(|(key, value)| node.labels.text(key) != Some(value));
        let entry = |(key, value): (&Text, &Text)| (key.clone(), Some(value.clone()));
        NodeEdit {
            labels: labels.map(entry).chain(marks(keys::REGISTERED)).collect(),
            annotations: claim.annotations.iter().map(entry).collect(),
            // Not the startup taints: their agents may have removed them already.
            add_taints: claim.request.taints.clone(),
            remove_taints: Vec::new(),
            finalizer: Some(true),
        }
    }

    /// The cloud may have taken one of the alternative types.
    fn labels_as_launched(&self, Claim { request, progress, pool, .. }: &Claim) -> Labels {
        let launched = progress.instance.as_ref().map(|instance| &instance.instance_type);
        let Some(launched) = launched.filter(|&launched| Some(launched) != request.instance_types.first()) else {
            return request.labels.clone();
        };
        let actual = self.supply(pool).and_then(|supply| {
            Some(supply.node_labels(supply.find(launched, request.zone.as_deref(), &request.capacity_type)?))
        });
        request.labels_for(&actual.unwrap_or_default())
    }
}

fn marks(keys: [&str; 2]) -> Vec<Entry> {
    keys.map(|key| (key.into(), Some("true".into()))).into()
}

/// What keeps a node from counting as initialised.
fn lack(claim: &Claim, node: &Node) -> Option<String> {
    let is_for_startup = |key: &Text| {
        (keys::is_boot_taint(key) && &**key != keys::UNREGISTERED_TAINT)
            || claim.startup_taints.iter().any(|taint| taint.key == *key)
    };
    if !node.ready {
        Some("it is not Ready".into())
    } else if let Some(taint) = node.taints.iter().find(|taint| is_for_startup(&taint.key)) {
        Some(format!("it still has the taint {}", taint.key))
    } else {
        let missing = claim.awaited_resources.iter().find(|name| node.allocatable.get(name) == 0)?;
        Some(format!("it reports no {missing}"))
    }
}
