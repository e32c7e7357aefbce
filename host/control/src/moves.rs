//! A move, from closing its nodes to their end, and how it is called off.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Departure, Disruption, DisruptionId, Effect, LauncherKind, NodeClaimName, Plan, PodId, Policies, Reason, Stage,
    Taint, after, keys,
};

use crate::drain::Draining;
use crate::futility::Futility;
use crate::record::{Drain, Obstruction, Record};
use crate::view::View;
use crate::{Command, Control, NodeEdit, Notice, Subject};

/// How long a node is left alone after its move failed.
const REST: SignedDuration = SignedDuration::from_mins(5);

impl Obstruction {
    fn patience(self) -> SignedDuration {
        match self {
            // Long enough to ride out a policy that was merely slow to answer.
            Self::Held => SignedDuration::from_secs(15),
            Self::Stranded => SignedDuration::from_secs(60),
            Self::Waiting => SignedDuration::from_mins(10),
        }
    }
}

impl Control {
    pub(crate) fn begin_move(
        &mut self,
        it: &Disruption,
        replacements: Vec<NodeClaimName>,
        view: &View,
        now: Timestamp,
    ) {
        let id: DisruptionId = self.random_word(8, 36).into();
        for (node, name) in it.nodes.iter().filter_map(|node| Some((node, view.claims.get(node)?))) {
            let tenants: BTreeSet<PodId> = self.cluster.tenants(node).map(|it| it.pod.id.clone()).collect();
            let moved = it.moves.iter().map(|it| it.pod.clone()).filter(|pod| tenants.contains(pod));
            let record = self.record(name);
            let departure = Departure {
                id: id.clone(),
                reason: it.reason,
                replacements: replacements.clone(),
                pods: it.staged.then(|| moved.collect()),
                stage: Stage::Replacing,
                since: now,
                draining_since: record.departure().and_then(|earlier| earlier.draining_since),
            };
            record.drain = Drain { shed: record.departure().is_some(), expected: Some(tenants), ..Drain::default() };
            (record.claim.progress.departure, record.claim.progress.hold) = (Some(departure), None);
            let extent = if it.staged { "Some of the node's pods are moving" } else { "The node is being removed" };
            let message = match replacements.as_slice() {
                [] => format!("{extent} ({}).", it.reason),
                names => format!("{extent} ({}), once there is room on {}.", it.reason, names.join(", ")),
            };
            self.outbox.tell(Notice::normal(Subject::Node(node.clone()), "Disrupting", message), now);
            self.touched.insert(name.clone());
        }
    }

    /// A move that is only meant to save money may not buy further nodes. Returns the pods that now stay.
    pub(crate) fn call_off_costly_moves(&mut self, plan: &Plan, view: &View, now: Timestamp) -> BTreeSet<PodId> {
        let is_optional =
            |record: &Record| !record.is_ending() && record.departure().is_some_and(|it| it.reason.is_optional());
        let home = |pod: &PodId| view.claims.get(self.cluster.pods.get(pod)?.pod.node.as_ref()?);
        let launched = plan.launches.iter().filter(|it| it.launcher != LauncherKind::Fargate).flat_map(|it| &it.pods);
        let costly: BTreeSet<&NodeClaimName> =
            launched.filter_map(home).filter(|it| is_optional(&self.records[*it])).collect();
        let going: Vec<_> = view.going.iter().filter_map(|pod| Some((&pod.id, home(&pod.id)?))).collect();
        if !costly.is_empty() && !std::mem::replace(&mut self.history.is_room_contested, true) {
            self.futility = Futility::default();
        }
        for name in costly {
            self.give_up(name, "the room that its pods were to move to is taken", true, now);
        }
        going.into_iter().filter(|(_, name)| !self.records[*name].is_leaving()).map(|(pod, _)| pod.clone()).collect()
    }

    /// A crash can store a move without its replacement's claim. A plan would buy room for its pods a second time.
    pub(crate) fn call_off_torn_moves(&mut self, now: Timestamp) {
        let is_torn = |record: &&Record| {
            let is_resumed = record.stage() == Some(Stage::Replacing) && record.drain.expected.is_none();
            let mut replacements = record.departure().into_iter().flat_map(|it| &it.replacements);
            is_resumed && !record.is_ending() && replacements.any(|name| !self.records.contains_key(name))
        };
        for name in Vec::from_iter(self.records.values().filter(is_torn).map(|it| it.claim.name.clone())) {
            self.give_up(&name, "a restart has lost its replacement", false, now);
        }
    }

    /// Looks after an initialised node.
    pub(crate) fn tend(&mut self, name: &NodeClaimName, policies: &dyn Policies, now: Timestamp) {
        if self.records[name].node(&self.cluster).is_none_or(|node| node.deleting) {
            self.record(name).termination.is_requested = true;
            self.timetable.add_demand(now);
            return self.terminate(name, policies, now);
        }
        self.await_arrivals(name, now);
        let record = self.record(name);
        record.is_queued &= !record.intents.is_empty() && !record.arrivals.is_empty();
        let record = &self.records[name];
        let Some(departure) = record.departure().filter(|_| record.is_leaving()).cloned() else { return };
        if let Some(pod) = self.intruder(record, &departure) {
            self.give_up(name, &format!("pod {pod} has arrived on it"), false, now);
        } else if departure.stage == Stage::Replacing {
            self.await_replacements(name, &departure, now);
        } else if record.is_departure_saved() {
            self.evict(name, &departure, policies, now);
        }
    }

    /// A pod that came after the node was judged not worth keeping.
    fn intruder(&self, record: &Record, departure: &Departure) -> Option<PodId> {
        let node = record.node(&self.cluster).filter(|_| departure.reason.is_optional())?;
        let is_expected = |pod: &PodId| match &record.drain.expected {
            Some(expected) => expected.contains(pod),
            None => departure.reason != Reason::Empty,
        };
        self.cluster.tenants(&node.name).map(|it| it.pod.id.clone()).find(|pod| !is_expected(pod))
    }

    fn members<'a>(&'a self, id: &'a DisruptionId) -> impl Iterator<Item = &'a Record> {
        let records = self.active.union(&self.touched).filter_map(|name| self.records.get(name));
        records.filter(move |record| record.departure().is_some_and(|departure| departure.id == *id))
    }

    fn await_replacements(&mut self, name: &NodeClaimName, departure: &Departure, now: Timestamp) {
        let replacement = |name: &NodeClaimName| self.records.get(name).filter(|record| !record.is_ending());
        if let Some(lost) = departure.replacements.iter().find(|name| replacement(name).is_none()) {
            // The next plan avoids what was sold out, so there is no need to rest.
            let rests = self.records.get(lost).is_none_or(|it| it.claim.progress.instance.is_some());
            return self.give_up(name, &format!("its replacement {lost} failed"), rests, now);
        }
        let is_closed = |record: &Record| {
            let is_tainted = record.node(&self.cluster).is_none_or(|node| node.has_taint(record.closing_taint()));
            record.is_ending() || (record.is_departure_saved() && is_tainted)
        };
        let are_ready = departure.replacements.iter().filter_map(replacement).all(Record::is_initialized);
        if !are_ready || !is_closed(&self.records[name]) || !self.members(&departure.id).all(is_closed) {
            return;
        }
        let draining_since = departure.draining_since.or(departure.pods.is_none().then_some(now));
        let evicting = Departure { stage: Stage::Evicting, since: now, draining_since, ..departure.clone() };
        self.record(name).claim.progress.departure = Some(evicting);
        // The cluster has moved on since the plan, so each pod's destination is found again.
        for it in self.records[name].node(&self.cluster).iter().flat_map(|node| self.cluster.tenants(&node.name)) {
            self.destinations.remove(&it.pod.id);
        }
    }

    fn evict(&mut self, name: &NodeClaimName, departure: &Departure, policies: &dyn Policies, now: Timestamp) {
        match self.drain(name, policies, now) {
            Draining::Finished if departure.pods.is_some() => self.stage(name, now),
            Draining::Finished if self.records[name].claim.borrowed => {
                let node = self.records[name].claim.progress.node.clone().unwrap_or_default();
                self.outbox.send(Command::DeleteNode(node), now);
            }
            Draining::Finished => {
                self.record(name).termination.is_requested = true;
                self.terminate(name, policies, now);
            }
            Draining::Moving => self.record(name).drain.obstructed_since = None,
            Draining::Obstructed(kind, why) => {
                let drain = &mut self.record(name).drain;
                let since = drain.obstructed_since.filter(|(known, _)| *known == kind).map_or(now, |(_, since)| since);
                drain.obstructed_since = Some((kind, since));
                if now >= after(since, kind.patience()) {
                    self.give_up(name, &why, kind != Obstruction::Held, now);
                }
            }
        }
    }

    fn stage(&mut self, name: &NodeClaimName, now: Timestamp) {
        if let Some(departure) = &mut self.record(name).claim.progress.departure {
            (departure.stage, departure.since, departure.pods) = (Stage::Staged, now, None);
            departure.replacements.clear();
        }
    }

    /// A node that must go and has shed pods stays closed. Any other opens again.
    fn give_up(&mut self, name: &NodeClaimName, why: &str, rests: bool, now: Timestamp) {
        let Some(departure) = self.records[name].departure().cloned() else { return };
        let mut names = BTreeSet::from([name.clone()]);
        let is_waiting = |record: &&Record| !record.is_ending() && record.stage() == Some(Stage::Replacing);
        names.extend(self.members(&departure.id).filter(is_waiting).map(|record| record.claim.name.clone()));
        let is_unstarted = self
            .members(&departure.id)
            .all(|it| names.contains(&it.claim.name) && it.stage() == Some(Stage::Replacing));
        for name in &names {
            let record = self.record(name);
            record.resting_until = rests.then(|| after(now, REST));
            if std::mem::take(&mut record.drain).shed && !departure.reason.is_optional() {
                self.stage(name, now);
            } else {
                self.record(name).claim.progress.departure = None;
            }
            let node = self.records[name].claim.progress.node.clone().unwrap_or_else(|| name.expected_node());
            let message = format!("The move ({}) is called off: {why}.", departure.reason);
            self.outbox.tell(Notice::warning(Subject::Node(node), "DisruptionCalledOff", message), now);
            self.touched.insert(name.clone());
        }
        for name in departure.replacements.iter().filter(|_| is_unstarted) {
            // One that has been opened may have pods that the watch has yet to show. If not, it goes as Empty.
            let is_unused = |record: &Record| {
                let is_closed = record.node(&self.cluster).is_none_or(|it| it.has_taint(keys::UNREGISTERED_TAINT));
                !record.is_ending() && record.ready_since.is_none() && is_closed
            };
            if self.records.get(name).is_some_and(is_unused) {
                self.abandon(name, "NotNeeded", "The move that it was launched for is called off.".into(), now);
            }
        }
        self.timetable.add_demand(now);
        self.timetable.review_soon(now);
    }

    /// Gives an initialised node the taints that its claim calls for, and says whether any are amiss.
    pub(crate) fn dress(&mut self, name: &NodeClaimName, now: Timestamp) -> bool {
        let record = &self.records[name];
        let Some(node) = record.node(&self.cluster).filter(|_| record.is_initialized()) else { return false };
        let wanted = [
            (record.closing_taint(), Effect::NoSchedule, record.departure().is_some()),
            (keys::OUTDATED_TAINT, Effect::PreferNoSchedule, record.claim.progress.drifted_since.is_some()),
            (keys::QUEUED_TAINT, Effect::PreferNoSchedule, record.is_queued),
        ];
        let mut edit = NodeEdit::default();
        for (key, effect, is_wanted) in wanted {
            match (is_wanted, node.has_taint(key)) {
                (true, false) => edit.add_taints.push(Taint::new(key, effect)),
                (false, true) => edit.remove_taints.push(key),
                _ => {}
            }
        }
        let is_amiss = edit != NodeEdit::default();
        if is_amiss {
            self.outbox.send(Command::EditNode(node.name.clone(), edit), now);
        }
        is_amiss
    }
}
