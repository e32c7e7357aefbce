//! Removes the taint that nodes boot with, once their pods are nominated.
//!
//! Opening a node makes kube-scheduler try every pending pod, and a pod whose own node is still closed then loses its
//! nomination. So the nodes that are ready at about one moment open together. Those that follow form the next group, and
//! never hold this one up.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Node, NodeClaimName, after, keys};

use super::nominate::{nominate_pods, unsettled_shapes};
use super::reservations::Reservations;
use crate::command::{Command, NodeEdit};
use crate::effects::Effects;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::{Cluster, State};

/// Pods that wait for a later group take any room that loses its nomination. So while other nodes have joined and are
/// almost ready, a group waits this long for each next one, and no longer than the second in all.
const GATHERING: [SignedDuration; 2] = [SignedDuration::from_secs(1), SignedDuration::from_secs(2)];
/// A change to any node's taints can clear nominations, so a group must catch the moment at which its own stand.
const LOOK_EVERY: SignedDuration = SignedDuration::from_millis(50);
/// How long a group waits for nominations that were written, but that kube-scheduler keeps clearing.
const SETTLING: SignedDuration = SignedDuration::from_millis(1500);
/// How long it waits for an API server that is slow to take them.
const NOMINATION_TIMEOUT: SignedDuration = SignedDuration::from_secs(60);

#[derive(Default)]
pub(super) struct Opening {
    gathering: Option<Gathering>,
    group: Option<Group>,
    /// Those that have had their turn, until the watch shows them open.
    released: BTreeSet<NodeClaimName>,
    /// Set while a group waits.
    pub next_look: Option<Timestamp>,
}

struct Gathering {
    since: Timestamp,
    nodes: usize,
    grown_at: Timestamp,
}

struct Group {
    claims: BTreeSet<NodeClaimName>,
    since: Timestamp,
    /// When the API server had answered the first round of its nominations.
    written_at: Option<Timestamp>,
}

impl Opening {
    pub fn advance(
        &mut self,
        reservations: &Reservations,
        (claims, closed): (&NodeClaims, &BTreeSet<&NodeClaimName>),
        state: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let cluster = &state.cluster;
        let free = || claims.active().filter(|it| !closed.contains(&it.claim.name));
        let due: Vec<(&NodeClaimName, &Node)> =
            free().filter_map(|it| Some((&it.claim.name, due_node(it, cluster)?))).collect();
        // One that is not up opens for its DaemonSets alone.
        let has_no_turn = |node: &Node| !state.options.nominates || !node.is_up();
        let is_released = |(name, node): &&(&NodeClaimName, &Node)| self.released.contains(*name) || has_no_turn(node);
        self.released = due.iter().filter(is_released).map(|(name, _)| (*name).clone()).collect();

        let waiting: BTreeSet<&NodeClaimName> =
            due.iter().map(|(name, _)| *name).filter(|name| !self.released.contains(*name)).collect();
        self.group.take_if(|group| group.claims.iter().all(|name| !waiting.contains(name)));
        let are_more_close = || free().any(|it| it.is_starting() && !it.may_open && it.node(cluster).is_some());
        if !self.gathers(waiting.len(), are_more_close, now) && !waiting.is_empty() {
            let form = || Group { claims: waiting.iter().copied().cloned().collect(), since: now, written_at: None };
            let group = self.group.get_or_insert_with(form);
            if group.since < now && !effects.outbox.is_nominating() {
                group.written_at.get_or_insert(now);
            }
            // A flood's nominations can take a minute to write, and other teams' nodes do not wait for them.
            let members = due.iter().filter(|(name, _)| group.claims.contains(*name));
            let (for_floods, others): (Vec<_>, Vec<_>) =
                members.partition(|(name, _)| cluster.are_all_of_floods(reservations.on(name).counts.keys()));
            let unsettled = |&(name, node): &(_, _)| unsettled_shapes(reservations.on(name), node, cluster, effects);
            let mut awaited = others.iter().copied().flat_map(unsettled).peekable();
            let is_settled = awaited.peek().is_none() && for_floods.iter().all(|it| unsettled(it).next().is_none());
            if awaited.peek().is_none() || cluster.are_all_of_floods(awaited) {
                self.released.extend(others.iter().map(|(name, _)| (*name).clone()));
            }
            let is_time = is_settled
                || group.written_at.is_some_and(|at| now >= after(at, SETTLING))
                || now >= after(group.since, NOMINATION_TIMEOUT);
            self.released.extend(self.group.take_if(|_| is_time).into_iter().flat_map(|group| group.claims));
        }

        self.next_look = (self.group.is_some() || self.gathering.is_some()).then(|| after(now, LOOK_EVERY));

        if state.options.nominates {
            let has_its_turn =
                |name| self.released.contains(name) || self.group.iter().any(|it| it.claims.contains(name));
            let is_open =
                |it: &NodeClaimState| it.node(cluster).is_some_and(|node| !node.has_taint(keys::UNREGISTERED_TAINT));
            let targets =
                claims.active().filter(|it| !it.is_leaving() && (has_its_turn(&it.claim.name) || is_open(it)));
            nominate_pods(targets, reservations, cluster, effects, now);
        }
        let untaint = NodeEdit { remove_taints: vec![keys::UNREGISTERED_TAINT], ..NodeEdit::default() };
        for (_, node) in due.iter().filter(|(name, _)| self.released.contains(*name)) {
            effects.outbox.send(Command::EditNode(node.name.clone(), untaint.clone()), now);
        }
    }

    pub fn is_under_way(&self) -> bool {
        self.group.is_some() || !self.released.is_empty()
    }

    /// Whether the next group, which has so many nodes by now, waits for more.
    fn gathers(&mut self, nodes: usize, are_more_close: impl Fn() -> bool, now: Timestamp) -> bool {
        let it = self.gathering.get_or_insert(Gathering { since: now, nodes, grown_at: now });
        if std::mem::replace(&mut it.nodes, nodes) < nodes {
            it.grown_at = now;
        }
        let has_time = now < after(it.grown_at, GATHERING[0]) && now < after(it.since, GATHERING[1]);
        if nodes == 0 || self.group.is_some() || !has_time || !are_more_close() {
            self.gathering = None;
        }
        self.gathering.is_some()
    }
}

/// The claim's node, if it is closed and has nothing but its nominations to wait for.
fn due_node<'a>(it: &NodeClaimState, cluster: &'a Cluster) -> Option<&'a Node> {
    let is_due = it.may_open && it.is_starting() && !it.is_terminating();
    is_due.then(|| it.node(cluster))?.filter(|node| node.has_taint(keys::UNREGISTERED_TAINT))
}
