//! A move, from tainting its nodes until they are drained, and how it is called off.

use std::collections::{BTreeMap, BTreeSet};

use tenon_model::{
    Disruption, DisruptionId, DisruptionStatus, Held, LauncherKind, Node, NodeClaimName, NodeName, Plan, Pod, PodId,
    Reason, Stage, after, counted, keys,
};

use super::stall::{Draining, Stall, StallKind};
use super::{Context, Disruptions, Drain};
use crate::command::{Command, Event, Subject};
use crate::nodeclaim::NodeClaimState;
use crate::state::Cluster;

/// When the nodes of a move that is called off are tried again.
#[derive(Clone, Copy, PartialEq)]
enum Retry {
    AtOnce,
    AfterOthers,
}

impl Disruptions {
    /// `claims` has the claim of each of the disruption's nodes.
    pub fn begin_move(
        &mut self,
        disruption: &Disruption,
        replacements: &[NodeClaimName],
        claims: &BTreeMap<NodeName, NodeClaimName>,
        cx: &mut Context<'_>,
    ) {
        let Disruption { reason, nodes, moves, stranded, staged, keeps_nodes, .. } = disruption;
        let id = DisruptionId::from(cx.effects.random_word(8, 36));
        for (node, name) in nodes.iter().filter_map(|node| Some((node, claims.get(node)?))) {
            let expected: BTreeSet<PodId> = cx.state.cluster.reschedulable(node).map(|it| it.pod.id.clone()).collect();
            let leaving = moves.iter().map(|it| &it.pod).chain(stranded.iter().map(|it| &it.pod));
            let leaving: Vec<PodId> = leaving.filter(|pod| expected.contains(*pod)).cloned().collect();
            // Stored while the replacements start, so that no eviction waits for it.
            leaving.iter().for_each(|pod| self.history.intend_eviction(&cx.state.cluster.pods[pod], cx.now));
            // A staged node is in the middle of an earlier disruption.
            let earlier = cx.claims[name].disruption();
            let status = DisruptionStatus {
                id: id.clone(),
                reason: *reason,
                replacements: replacements.to_vec(),
                pods: staged.then_some(leaving),
                keeps_node: *keeps_nodes,
                stage: Stage::Replacing,
                since: cx.now,
                draining_since: earlier.and_then(|earlier| earlier.draining_since),
            };
            *self.drain_of(name) =
                Drain { has_evicted: earlier.is_some(), expected: Some(expected), ..Drain::default() };
            cx.steering.fill_order.forget_called(name);
            cx.claims.begin_disruption(name, status);
            let event = Event::normal(Subject::Node(node.clone()), "Disrupting", describe(disruption, replacements));
            cx.effects.outbox.raise(event, cx.now);
            cx.effects.touch(name);
        }
        for it in stranded {
            let message = format!("Its node must go ({reason}), and Tenon has no other for it: {}.", it.reason);
            cx.effects.outbox.raise(Event::warning(Subject::Pod(it.pod.clone()), "NoDestination", message), cx.now);
        }
    }

    /// Stages the nodes that are held past their deadline, so that they take no new pods.
    pub fn close_overdue(held: &[Held], claims: &BTreeMap<NodeName, NodeClaimName>, cx: &mut Context<'_>) {
        for it in held.iter().filter(|it| it.overdue_since.is_some() && !it.by.stops_all_disruption()) {
            let is_untouched = |name: &&NodeClaimName| cx.claims[name].disruption().is_none();
            let Some(name) = claims.get(&it.node).filter(is_untouched) else { continue };
            let status = DisruptionStatus {
                id: cx.effects.random_word(8, 36).into(),
                reason: it.reason,
                replacements: Vec::new(),
                pods: None,
                keeps_node: false,
                stage: Stage::Staged,
                since: cx.now,
                draining_since: None,
            };
            cx.claims.begin_disruption(name, status);
            cx.effects.touch(name);
        }
    }

    /// Takes the claim's move a step further, and says whether the node is drained and may be terminated.
    pub fn advance_move(&mut self, name: &NodeClaimName, node: &Node, cx: &mut Context<'_>) -> bool {
        let it = &cx.claims[name];
        let Some(disruption) = it.disruption().filter(|_| it.is_leaving()).cloned() else { return false };
        if let Some(pod) = self.intruder(name, node, &disruption, &cx.state.cluster) {
            self.call_off(name, &format!("pod {pod} has arrived on it"), Retry::AtOnce, cx);
        } else if disruption.stage == Stage::Replacing {
            self.await_replacements(name, node, &disruption, cx);
        } else if it.is_disruption_saved() {
            return self.evict(name, node, &disruption, cx);
        }
        false
    }

    fn expected_pods(&self, name: &NodeClaimName) -> Option<&BTreeSet<PodId>> {
        self.drains.get(name)?.expected.as_ref()
    }

    /// A pod that came after the node was judged not worth keeping.
    fn intruder(
        &self,
        name: &NodeClaimName,
        node: &Node,
        disruption: &DisruptionStatus,
        cluster: &Cluster,
    ) -> Option<PodId> {
        if !disruption.reason.is_consolidation() {
            return None;
        }
        let expected = self.expected_pods(name);
        let is_expected = |pod: &PodId| expected.map_or(disruption.reason != Reason::Empty, |pods| pods.contains(pod));
        cluster.reschedulable(&node.name).map(|it| &it.pod.id).find(|pod| !is_expected(pod)).cloned()
    }

    /// Eviction begins once the replacements are initialised, and every node of the move is tainted.
    fn await_replacements(
        &mut self,
        name: &NodeClaimName,
        node: &Node,
        disruption: &DisruptionStatus,
        cx: &mut Context<'_>,
    ) {
        let (claims, cluster) = (&*cx.claims, &cx.state.cluster);
        let replacement = |name: &NodeClaimName| claims.get(name).filter(|it| !it.is_terminating() && !it.is_stalled());
        if let Some(lost) = disruption.replacements.iter().find(|name| replacement(name).is_none()) {
            // The next plan avoids what was sold out, so the next try may work.
            let was_sold_out = claims.get(lost).is_some_and(|it| it.claim.status.instance.is_none());
            let retry = if was_sold_out { Retry::AtOnce } else { Retry::AfterOthers };
            return self.call_off(name, &format!("its replacement {lost} failed"), retry, cx);
        }
        let is_tainted = |it: &NodeClaimState| {
            let has_taint = it.node(cluster).is_none_or(|node| it.is_closed(node));
            // One that has begun to evict was ready a moment ago, though its next stage may not be stored yet.
            it.is_terminating() || it.stage() == Some(Stage::Evicting) || (it.is_disruption_saved() && has_taint)
        };
        let are_ready = disruption.replacements.iter().filter_map(replacement).all(NodeClaimState::is_initialized);
        if !are_ready || !is_tainted(&claims[name]) || !claims.of_disruption(&disruption.id, cx.effects).all(is_tainted)
        {
            return;
        }
        cx.claims.begin_evicting(name, cx.now);
        // The cluster has moved on since the plan, so each pod's destination is found again.
        for it in cluster.reschedulable(&node.name) {
            cx.steering.reservations.forget_destination(&it.pod.id);
        }
    }

    /// Says whether the node is drained and may be terminated.
    fn evict(
        &mut self,
        name: &NodeClaimName,
        node: &Node,
        disruption: &DisruptionStatus,
        cx: &mut Context<'_>,
    ) -> bool {
        match self.drain(name, node, cx) {
            Draining::Finished if disruption.pods.is_some() => cx.claims.stage(name, cx.now),
            // Karpenter ends the instance when its Node is deleted.
            Draining::Finished if cx.claims[name].claim.adopted => {
                let node = cx.claims[name].claim.status.node.clone().unwrap_or_default();
                cx.effects.outbox.send(Command::DeleteNode(node), cx.now);
            }
            Draining::Finished => return true,
            Draining::Moving => {}
            Draining::Stalled(Stall { kind, why, .. }) => {
                let drain = self.drain_of(name);
                // With an end in sight, waiting is no reason to call the move off.
                let is_bounded = kind == StallKind::Waiting && drain.forced_at.is_some();
                if !is_bounded && drain.stalled_since.is_some_and(|(_, since)| cx.now >= after(since, kind.patience()))
                {
                    let retry = if kind == StallKind::Held { Retry::AtOnce } else { Retry::AfterOthers };
                    self.call_off(name, &why, retry, cx);
                }
            }
        }
        false
    }

    /// A consolidation may not buy further nodes, so those for which the plan would are called off, and the next
    /// review weighs what is left of them. Returns the pods among `displaced` that now stay.
    pub fn call_off_costly_moves(
        &mut self,
        plan: &Plan,
        displaced: &[Pod],
        claims: &BTreeMap<NodeName, NodeClaimName>,
        cx: &mut Context<'_>,
    ) -> BTreeSet<PodId> {
        let cluster = &cx.state.cluster;
        let home = |pod: &PodId| claims.get(cluster.pods.get(pod)?.pod.node.as_ref()?);
        let is_consolidating = |it: &NodeClaimState| {
            !it.is_terminating() && it.disruption().is_some_and(|it| it.reason.is_consolidation())
        };
        let launched = plan.launches.iter().filter(|it| it.launcher != LauncherKind::Fargate).flat_map(|it| &it.pods);
        let costly: BTreeSet<&NodeClaimName> =
            launched.filter_map(home).filter(|name| is_consolidating(&cx.claims[name])).collect();
        for name in costly {
            self.call_off(name, "the room that its pods were to move to is taken", Retry::AtOnce, cx);
        }
        let stays = |pod: &&PodId| home(pod).is_some_and(|name| !cx.claims[name].is_leaving());
        displaced.iter().map(|pod| &pod.id).filter(stays).cloned().collect()
    }

    /// A crash can store a move without its replacement's claim. A plan would buy room for its pods a second time.
    pub fn call_off_torn_moves(&mut self, cx: &mut Context<'_>) {
        let is_torn = |it: &&NodeClaimState| {
            let is_resumed = it.stage() == Some(Stage::Replacing) && self.expected_pods(&it.claim.name).is_none();
            let mut replacements = it.disruption().into_iter().flat_map(|it| &it.replacements);
            is_resumed && !it.is_terminating() && replacements.any(|name| cx.claims.get(name).is_none())
        };
        let torn: Vec<NodeClaimName> = cx.claims.iter().filter(is_torn).map(|it| it.claim.name.clone()).collect();
        for name in torn {
            self.call_off(&name, "a restart has lost its replacement", Retry::AtOnce, cx);
        }
    }

    /// Ends the move for this node, and for the others of it that have not begun to evict.
    fn call_off(&mut self, name: &NodeClaimName, why: &str, retry: Retry, cx: &mut Context<'_>) {
        let Some(disruption) = cx.claims[name].disruption().cloned() else { return };
        let members = || cx.claims.of_disruption(&disruption.id, cx.effects);
        let is_replacing = |it: &NodeClaimState| it.stage() == Some(Stage::Replacing);
        let mut names = BTreeSet::from([name.clone()]);
        names.extend(members().filter(|it| !it.is_terminating() && is_replacing(it)).map(|it| it.claim.name.clone()));
        let is_unstarted = members().all(|it| names.contains(&it.claim.name) && is_replacing(it));
        for name in &names {
            self.stop_drain(name, disruption.reason, retry, cx);
            let node = cx.claims[name].claim.status.node.clone().unwrap_or_else(|| name.expected_node());
            let message = format!("The move ({}) is called off: {why}.", disruption.reason);
            cx.effects.outbox.raise(Event::warning(Subject::Node(node), "DisruptionCalledOff", message), cx.now);
        }
        if is_unstarted {
            abandon_unused(&disruption.replacements, cx);
        }
        cx.effects.timetable.add_demand(cx.now);
        cx.effects.timetable.review_soon(cx.now);
    }

    /// A node that must go and has evicted pods keeps its taint. Any other takes pods again.
    fn stop_drain(&mut self, name: &NodeClaimName, reason: Reason, retry: Retry, cx: &mut Context<'_>) {
        match retry {
            Retry::AtOnce => self.failures.remove(name),
            Retry::AfterOthers => self.failures.insert(name.clone(), cx.now),
        };
        cx.steering.fill_order.forget_called(name);
        if std::mem::take(self.drain_of(name)).has_evicted && !reason.is_consolidation() {
            cx.claims.stage(name, cx.now);
        } else {
            cx.claims.cancel_disruption(name);
        }
        cx.effects.touch(name);
    }
}

fn describe(disruption: &Disruption, replacements: &[NodeClaimName]) -> String {
    let Disruption { reason, nodes, moves, stranded, savings_per_hour, staged, .. } = disruption;
    let extent = match (disruption.keeps_nodes, staged) {
        (true, _) => "The pods whose policies refuse the node are moving",
        (_, true) => "Some of the node's pods are moving",
        _ => "The node is being removed",
    };
    let condition = match replacements {
        [] => String::new(),
        names => format!(", once there is room on {}", names.join(", ")),
    };
    let (nodes, pods) = (counted(nodes.len(), "node"), counted(moves.len() + stranded.len(), "pod"));
    let (verb, dollars) = (if *savings_per_hour < 0.0 { "adds" } else { "saves" }, savings_per_hour.abs());
    format!("{extent} ({reason}){condition}. The move evicts {pods} from {nodes}, and {verb} ${dollars:.4} an hour.")
}

/// A replacement that has lost its first taint may have pods that the watch has yet to show, so it stays. If it has
/// none, it goes as Empty.
fn abandon_unused(replacements: &[NodeClaimName], cx: &mut Context<'_>) {
    let cluster = &cx.state.cluster;
    let is_unused = |it: &NodeClaimState| {
        let is_tainted = it.node(cluster).is_none_or(|node| node.has_taint(keys::UNREGISTERED_TAINT));
        !it.is_terminating() && !it.may_open && is_tainted
    };
    for name in replacements {
        if cx.claims.get(name).is_some_and(is_unused) {
            let message = "The move that it was launched for is called off.".into();
            cx.claims.abandon(name, "NotNeeded", message, cx.effects, cx.now);
        }
    }
}
