//! From an instance to a node that takes pods.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Effect, Labels, Node, NodeClaim, NodeClaimName, STARTUP_TIMEOUT, Shape, Taint, Text, after, keys};

use super::NodeClaims;
use crate::command::{Command, Entry, Event, NodeEdit, Subject};
use crate::effects::Effects;
use crate::state::State;

/// How long a Ready node stays closed for its startup taints and devices. What brings them may need it open.
const AGENT_TIMEOUT: SignedDuration = SignedDuration::from_mins(2);

impl NodeClaims {
    /// Gives up a claim whose node is not going to start. Says whether the claim can go no further for now.
    pub(super) fn abandon_failed_start(
        &mut self,
        name: &NodeClaimName,
        State { cluster, resources, .. }: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let (it, node) = (&self[name], self[name].node(cluster));
        let claim = &it.claim;
        let is_missing = node.is_none() && claim.status.registered_at.is_some();
        if is_missing && !it.is_node_gone(cluster, effects, now) {
            return true;
        }
        let is_late = now >= after(claim.created_at, STARTUP_TIMEOUT);
        let lack =
            || node.map_or(Some("it has not joined the cluster".into()), |node| claim.lack(node, &resources.devices));
        let lack = is_late.then(lack).flatten();
        let is_in_use = node.is_some_and(|node| cluster.reschedulable(&node.name).next().is_some());
        if is_missing || node.is_some_and(|node| node.deleting) {
            self.abandon(name, "NodeDeleted", "The node was deleted while it was starting.".into(), effects, now);
        } else if let Some(lack) = lack.as_ref().filter(|_| !is_in_use) {
            let message = format!("The node is given up after {STARTUP_TIMEOUT:#}: {lack}.");
            self.note_failed_start(name, &message, now);
            self.abandon(name, "StartupTimedOut", message, effects, now);
        } else if claim.adopted {
            // A restart came before its status was stored. The node is adopted anew.
            self.request_termination(name);
        } else {
            self.note_stall(name, lack, effects, now);
            return false;
        }
        true
    }

    pub(super) fn note_failed_start(&mut self, name: &NodeClaimName, why: &str, now: Timestamp) {
        self.failed_starts.note_failure(&self.by_name[name].claim, why, now);
        self.unstarted.push((self.by_name[name].claim.clone(), why.into()));
    }

    /// `lack` is what a node with pods still lacks after the timeout. The planner then has it replaced.
    fn note_stall(&mut self, name: &NodeClaimName, lack: Option<String>, effects: &mut Effects, now: Timestamp) {
        let was_stalled = std::mem::replace(&mut self.edit(name).has_timed_out, lack.is_some());
        if let Some(lack) = lack.filter(|_| !was_stalled) {
            let message =
                format!("After {STARTUP_TIMEOUT:#}, {lack}. The node has pods, so it is replaced through a drain.");
            effects.outbox.raise(Event::warning(Subject::NodeClaim(name.clone()), "StartupTimedOut", message), now);
            effects.timetable.review_soon(now);
        }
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
        if self.abandon_failed_start(name, state, effects, now) || !self[name].is_instance_saved() {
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
            if let Some(message) = describe_alternative(&self[name].claim, state) {
                effects
                    .outbox
                    .raise(Event::normal(Subject::NodeClaim(name.clone()), "LaunchedAlternative", message), now);
            }
        }
        self.initialize(name, node, state, effects, now)
    }

    fn initialize(
        &mut self,
        name: &NodeClaimName,
        node: &Node,
        state: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let it = self.edit(name);
        // Steering removes this taint, once the node's pods are nominated.
        if node.has_taint(keys::UNREGISTERED_TAINT) {
            if node.is_up() {
                it.up_since.get_or_insert(now);
            }
            it.may_open |= it.claim.lack(node, &state.resources.devices).is_none()
                || state.resources.daemons.values().any(|daemon| awaits_opening(daemon, node))
                || it.up_since.is_some_and(|since| now >= after(since, AGENT_TIMEOUT));
            return false;
        }
        if it.claim.lack(node, &state.resources.devices).is_some() {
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
        // It may be disrupted from now on. After a restart, no change of its Node need follow.
        effects.timetable.note_churn(now);
        if self.failed_starts.note_success(&self.by_name[name].claim) {
            effects.timetable.review_by(now);
        }
        true
    }
}

/// Gives a Node that has just joined its claim's labels, annotations, taints and finalizer.
fn register(claim: &NodeClaim, node: &Node, is_queued: bool, state: &State) -> Command {
    let labels = labels_as_launched(claim, state);
    let labels = labels.iter().filter(|(key, value)| node.labels.text(key) != Some(value));
    let entry = |(key, value): (&Text, &Text)| (key.clone(), Some(value.clone()));
    let queued = is_queued.then(|| Taint::new(keys::QUEUED_TAINT, Effect::PreferNoSchedule));
    let syncs_taints = node.labels.get(keys::DO_NOT_SYNC_TAINTS) != Some("true");
    // Some network plugins tolerate only `NoSchedule`, and without them the node is never Ready.
    let is_closed = keys::UNREGISTERED_TAINTS.iter().any(|key| node.has_taint(key));
    let closed = is_closed.then(|| Taint::new(keys::UNREGISTERED_TAINT, Effect::NoSchedule));
    let edit = NodeEdit {
        labels: labels.map(entry).chain(marks(keys::REGISTERED)).collect(),
        annotations: claim.annotations.iter().map(entry).collect(),
        // Not the startup taints: their agents may have removed them already.
        add_taints: claim.request.taints.iter().filter(|_| syncs_taints).cloned().chain(queued).chain(closed).collect(),
        remove_taints: keys::UNREGISTERED_TAINTS.into(),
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

/// What was bought beside what was planned, if they differ.
fn describe_alternative(NodeClaim { request, status, pool, .. }: &NodeClaim, state: &State) -> Option<String> {
    let (planned, bought) = (request.instance_types.first()?, &status.instance.as_ref()?.instance_type);
    let offered = state.offerings.of_pool(pool).filter(|_| planned != bought)?;
    let price = offered.find(bought, request.zone.as_deref(), &request.capacity_type)?.price;
    Some(format!(
        "The cloud chose {bought} at ${price:.4} an hour. The plan had {planned} at ${:.4}.",
        request.price_per_hour
    ))
}

fn marks(keys: [&str; 2]) -> Vec<Entry> {
    keys.map(|key| (key.into(), Some("true".into()))).into()
}

/// Whether Tenon's taint alone keeps the DaemonSet's pod off the node. It may be the one that brings the network or the
/// devices, or removes a startup taint.
fn awaits_opening(daemon: &Shape, node: &Node) -> bool {
    let mut repelling = node.taints.iter().filter(|taint| taint.repels(&daemon.constraints.tolerations)).peekable();
    repelling.peek().is_some()
        && repelling.all(|taint| &*taint.key == keys::UNREGISTERED_TAINT)
        && daemon.constraints.selects(|key| node.label(key))
}

impl NodeClaims {
    /// Adds what failed starts keep from being launched now.
    pub fn bar_failing(&self, unavailable: &mut tenon_model::UnavailableOfferings, now: Timestamp) {
        let starting = self.by_name.values().filter(|it| it.is_starting() && !it.is_terminating());
        self.failed_starts.bar(starting.map(|it| &it.claim), unavailable, now);
    }
}
