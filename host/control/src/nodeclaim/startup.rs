//! From an instance to a node that takes pods.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Effect, Labels, Node, NodeClaim, NodeClaimName, Taint, Text, after, keys};

use super::NodeClaims;
use crate::command::{Command, Entry, Event, NodeEdit, Subject};
use crate::effects::Effects;
use crate::state::{Cluster, State};

const STARTUP_TIMEOUT: SignedDuration = SignedDuration::from_mins(15);

impl NodeClaims {
    /// Gives up a claim whose node is not going to start, and says whether it did.
    pub(super) fn abandon_failed_start(
        &mut self,
        name: &NodeClaimName,
        cluster: &Cluster,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let (claim, node) = (&self[name].claim, self[name].node(cluster));
        let is_deleted = node.map_or(claim.status.registered_at.is_some(), |node| node.deleting);
        let is_in_use = node.is_some_and(|node| cluster.reschedulable(&node.name).next().is_some());
        let is_late = now >= after(claim.created_at, STARTUP_TIMEOUT) && !is_in_use;
        let lack = || node.map_or(Some("it has not joined the cluster".into()), |node| lack(claim, node));
        if is_deleted {
            self.abandon(name, "NodeDeleted", "The node was deleted while it was starting.".into(), effects, now);
        } else if let Some(lack) = is_late.then(lack).flatten() {
            let message = format!("The node is given up after {STARTUP_TIMEOUT:#}: {lack}.");
            self.abandon(name, "StartupTimedOut", message, effects, now);
        } else if claim.adopted {
            // A restart came before its status was stored. The node is adopted anew.
            self.request_termination(name);
        } else {
            return false;
        }
        true
    }

    /// Takes the claim's node a step further, and says whether that has made it initialised.
    pub fn start_node(
        &mut self,
        name: &NodeClaimName,
        is_queued: bool,
        state: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        // Until the instance is stored, a restart would not know the node for the claim's.
        if self.abandon_failed_start(name, &state.cluster, effects, now) || !self[name].is_instance_saved() {
            return false;
        }
        let Some(node) = self[name].node(&state.cluster) else { return false };
        if node.labels.get(keys::REGISTERED[0]).is_none() {
            effects.outbox.send(register(&self[name].claim, node, is_queued, state), now);
            return false;
        }
        let status = &mut self.edit(name).claim.status;
        if status.registered_at.is_none() {
            (status.node, status.registered_at) = (Some(node.name.clone()), Some(now));
        }
        self.initialize(name, node, effects, now)
    }

    fn initialize(&mut self, name: &NodeClaimName, node: &Node, effects: &mut Effects, now: Timestamp) -> bool {
        let it = self.edit(name);
        // Steering removes this taint, once the node's pods are nominated.
        if node.has_taint(keys::UNREGISTERED_TAINT) {
            if node.is_up() {
                it.ready_since.get_or_insert(now);
            }
            return false;
        }
        if lack(&it.claim, node).is_some() {
            return false;
        }
        if node.labels.get(keys::INITIALIZED[0]).is_none() {
            let edit = NodeEdit { labels: marks(keys::INITIALIZED), ..NodeEdit::default() };
            effects.outbox.send(Command::EditNode(node.name.clone(), edit), now);
            return false;
        }
        let message = format!("Node {} is ready for pods.", node.name);
        effects.outbox.raise(Event::normal(Subject::NodeClaim(name.clone()), "Initialized", message), now);
        it.claim.status.initialized_at = Some(now);
        true
    }
}

/// Gives a Node that has just joined its claim's labels, annotations, taints and finalizer.
fn register(claim: &NodeClaim, node: &Node, is_queued: bool, state: &State) -> Command {
    let labels = labels_as_launched(claim, state);
    let labels = labels.iter().filter(|(key, value)| node.labels.text(key) != Some(value));
    let entry = |(key, value): (&Text, &Text)| (key.clone(), Some(value.clone()));
    let queued = is_queued.then(|| Taint::new(keys::QUEUED_TAINT, Effect::PreferNoSchedule));
    let edit = NodeEdit {
        labels: labels.map(entry).chain(marks(keys::REGISTERED)).collect(),
        annotations: claim.annotations.iter().map(entry).collect(),
        // Not the startup taints: their agents may have removed them already.
        add_taints: claim.request.taints.iter().cloned().chain(queued).collect(),
        remove_taints: Vec::new(),
        finalizer: Some(true),
    };
    Command::EditNode(node.name.clone(), edit)
}

/// The cloud may have taken one of the alternative types.
fn labels_as_launched(NodeClaim { request, status, pool, .. }: &NodeClaim, state: &State) -> Labels {
    let launched = status.instance.as_ref().map(|instance| &instance.instance_type);
    let Some(launched) = launched.filter(|&launched| Some(launched) != request.instance_types.first()) else {
        return request.labels.clone();
    };
    let actual = state.offerings.of_pool(pool).and_then(|offered| {
        Some(offered.node_labels(offered.find(launched, request.zone.as_deref(), &request.capacity_type)?))
    });
    request.labels_for(&actual.unwrap_or_default())
}

fn marks(keys: [&str; 2]) -> Vec<Entry> {
    keys.map(|key| (key.into(), Some("true".into()))).into()
}

/// What keeps a node from counting as initialised.
fn lack(claim: &NodeClaim, node: &Node) -> Option<String> {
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
