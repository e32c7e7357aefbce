//! Nodes that must go: unhealthy, expired, drifted or under a deadline.
//!
//! A move takes the pods that are due to leave, and PodDisruptionBudgets then set the pace of their evictions. The others
//! stay behind, in a staged drain. `departures` says which are due, and `look_ahead` what to buy for them.

use ahash::AHashSet;
use jiff::Timestamp;
use tenon_model::{BlockerKind, Held, PodId, Reason, after};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::consent::{Refusal, lateness};
use super::departures::Departures;
use super::look_ahead::{HORIZON, Upcoming};
use super::pass::Pass;
use crate::provision::{NewNode, Scope, provision};

/// Nodes that are replaced together pack better, but then all wait for the slowest launch.
const MOST_NODES: usize = 20;
const MOST_PODS: usize = 1_000;

/// A node whose pods may start to leave.
#[derive(Clone)]
struct Drain<'c, 'a> {
    candidate: &'c Candidate<'a>,
    /// The pods that are to leave now.
    due: Vec<u32>,
    /// When each pod is to leave, of those for which that is known.
    times: Vec<(u32, Timestamp)>,
    /// Set if it has pods, and none is due.
    waits_for: Option<Blocked>,
}

impl Drain<'_, '_> {
    fn is_whole(&self) -> bool {
        self.due.len() == self.candidate.pods.len()
    }

    fn is_timed(&self) -> bool {
        self.times.len() == self.candidate.pods.len()
    }

    fn may_join(&self, group: &[Self]) -> bool {
        let Some(first) = group.first() else { return true };
        let reason = self.candidate.urgency.reason;
        let pods: usize = group.iter().chain([self]).map(|it| it.due.len()).sum();
        let is_alike = first.candidate.urgency.reason == reason && first.is_whole() == self.is_whole();
        is_alike
            && reason != Reason::Unhealthy
            && !first.due.is_empty()
            && group.len() < MOST_NODES
            && pods <= MOST_PODS
    }
}

fn nodes_of<'d, 'c: 'd, 'a: 'c>(group: impl IntoIterator<Item = &'d Drain<'c, 'a>>) -> Vec<&'c Candidate<'a>> {
    group.into_iter().map(|it| it.candidate).collect()
}

impl<'a> Pass<'_, 'a> {
    pub(super) fn replace(&mut self, candidates: &[&Candidate<'a>]) {
        let mut drains = self.drains(candidates);
        // Those past a deadline first, since they take their place in a budget whether it has one or not. Then the overdue,
        // those that can finish at once, and those that have waited longest. Those whose move has failed come last.
        drains.sort_by_key(|drain| {
            let Candidate { urgency, managed, pods, .. } = drain.candidate;
            let overdue = self.overrules(drain.candidate, BlockerKind::Policy);
            let first_due = drain.times.iter().map(|&(_, at)| at).min();
            (
                urgency.missed_deadline(self.now).is_none(),
                !overdue,
                first_due > Some(self.now),
                managed.move_failed_at,
                !drain.is_whole(),
                !managed.staged,
                !pods.is_empty(),
                lateness(urgency.holds_end),
                first_due,
            )
        });
        // An earlier batch may have bought room for these pods, on a node that is still starting.
        let nodes = &self.index.existing.nodes;
        let starting = (0..nodes.len()).filter(|&row| nodes[row].node.is_in_flight());
        let is_closed = |&row: &usize| {
            !self.destinations.contains(row) && self.plan.required.iter().all(|(name, _)| *name != nodes[row].node.name)
        };
        let starting: Vec<usize> = starting.filter(|_| !drains.is_empty()).filter(is_closed).collect();
        starting.iter().for_each(|&row| self.destinations.insert(row));

        let (mut waiting, mut fleet) = (Vec::from_iter(&drains), None);
        while !waiting.is_empty() {
            for (drain, blocked) in self.start_in_turn(std::mem::take(&mut waiting), &drains, &mut fleet) {
                // The node that had its place in the budget may have found nowhere to go.
                match self.effort > 0 && self.check_start(&self.paced(drain, &[]), &[]).is_ok() {
                    true => waiting.push(drain),
                    false => self.hold(drain.candidate, drain.candidate.urgency.reason, blocked, None),
                }
            }
        }
        self.keep_room_for(&self.upcoming(&drains));
        starting.iter().for_each(|&row| self.destinations.remove(row));
    }

    /// Starts the drains in groups, and returns those that may not start.
    fn start_in_turn<'d, 'c>(
        &mut self,
        drains: Vec<&'d Drain<'c, 'a>>,
        all: &[Drain<'_, 'a>],
        fleet: &mut Option<Vec<NewNode>>,
    ) -> Vec<(&'d Drain<'c, 'a>, Blocked)> {
        let (mut group, mut refused) = (Vec::new(), Vec::new());
        for drain in drains {
            let mut paced = self.paced(drain, &group);
            if !paced.may_join(&group) {
                self.start(&Vec::from_iter(&std::mem::take(&mut group)), all, fleet);
                paced = self.paced(drain, &[]);
            }
            match self.check_start(&paced, &nodes_of(&group)) {
                Ok(()) => group.push(paced),
                Err(blocked) => refused.push((drain, blocked)),
            }
        }
        self.start(&Vec::from_iter(&group), all, fleet);
        refused
    }

    /// The drain with only those pods that their teams' limits let go, beside those of `group`. The others stay behind
    /// for a time that is not known.
    fn paced<'c>(&self, drain: &Drain<'c, 'a>, group: &[Drain<'c, 'a>]) -> Drain<'c, 'a> {
        let (candidate, mut paced) = (drain.candidate, drain.clone());
        if self.eviction_limits.are_none() || self.overrules(candidate, BlockerKind::Policy) {
            return paced;
        }
        let pod_at = |position: u32| self.index.pods[position as usize];
        let mut leaving: Vec<_> = group.iter().flat_map(|it| &it.due).map(|&pod| pod_at(pod)).collect();
        let mut hold = None;
        for &pod in &drain.due {
            match self.eviction_limits.refusal((pod_at(pod), &candidate.pool.name), &leaving) {
                None => leaving.push(pod_at(pod)),
                Some(refusal) => {
                    paced.due.retain(|&other| other != pod);
                    paced.times.retain(|&(other, _)| other != pod);
                    let until = refusal.until.into_iter().chain(candidate.urgency.holds_end).min();
                    hold.get_or_insert(Blocked { until, ..refusal });
                }
            }
        }
        paced.waits_for = paced.waits_for.or(hold.filter(|_| paced.due.is_empty()));
        paced
    }

    /// Holds the candidates that cannot start, and returns the others.
    fn drains<'c>(&mut self, candidates: &[&'c Candidate<'a>]) -> Vec<Drain<'c, 'a>> {
        let refusals = self.refusals(candidates, None);
        let departures = self.departures(candidates, &refusals);
        let mut drains = Vec::new();
        for ((&candidate, refusals), departures) in candidates.iter().zip(refusals).zip(departures) {
            match self.drain(candidate, refusals, departures) {
                Ok(drain) if self.involved.contains(candidate.row) && drain.waits_for.is_none() => {}
                Ok(drain) => drains.push(drain),
                Err(blocked) => self.hold(candidate, candidate.urgency.reason, blocked, None),
            }
        }
        drains
    }

    fn drain<'c>(
        &mut self,
        candidate: &'c Candidate<'a>,
        mut refusals: Vec<Refusal>,
        Departures { mut times, last_hold }: Departures,
    ) -> Result<Drain<'c, 'a>, Blocked> {
        if let Some(blocked) = self.node_blocker(candidate) {
            return Err(blocked);
        }
        if !self.overrules(candidate, BlockerKind::Pdb) {
            for pod in candidate.pods.clone() {
                let Some(hold) = self.pod_budgets.standing_refusal(self.index.pods[pod as usize]) else { continue };
                refusals.push(Refusal { pod: Some(pod), hold });
                times.retain(|&(other, _)| other != pod);
            }
        }
        refusals.sort_by_key(|refusal| lateness(refusal.hold.until));
        self.review_by(refusals.first().and_then(|refusal| refusal.hold.until));
        // A node is not tainted when it could never be finished.
        let is_endless = |it: &Refusal| it.hold.by.kind() == BlockerKind::PodAnnotation && it.hold.until.is_none();
        let blocking = refusals.iter().rfind(|it| it.pod.is_none() || (is_endless(it) && !candidate.managed.staged));
        if let Some(refusal) = blocking {
            return Err(refusal.hold.clone());
        }
        self.review_by(times.iter().map(|&(_, at)| at).filter(|at| *at > self.now).min());
        let is_free = |pod: u32| refusals.iter().all(|refusal| refusal.pod != Some(pod));
        let due: Vec<u32> = times.iter().filter(|&&(pod, at)| at <= self.now && is_free(pod)).map(|it| it.0).collect();
        let first_hold = || refusals.first().map(|refusal| refusal.hold.clone());
        let is_put_off = candidate.pods.clone().any(is_free);
        let waits_for = last_hold.filter(|_| is_put_off).or_else(first_hold).filter(|_| due.is_empty());
        Ok(Drain { candidate, due, times, waits_for })
    }

    /// Checks that the drain may start, beside those of `group`.
    fn check_start(&self, drain: &Drain<'_, 'a>, group: &[&Candidate<'a>]) -> Result<(), Blocked> {
        drain.waits_for.clone().map_or(Ok(()), Err)?;
        self.budgets.check(drain.candidate, drain.candidate.urgency.reason, group)?;
        if drain.is_whole() { Ok(()) } else { self.budgets.check_staging(drain.candidate, drain.is_timed(), group) }
    }

    /// The pods that are soon to leave, apart from those that this plan moves already.
    fn upcoming<'c>(&self, drains: &[Drain<'c, 'a>]) -> Upcoming<'c, 'a> {
        let (mut upcoming, horizon) = (Upcoming::default(), after(self.now, HORIZON));
        for drain @ Drain { candidate, times, .. } in drains {
            let can_start = !self.budgets.is_frozen(candidate)
                && (drain.is_whole() || self.budgets.check_staging(candidate, drain.is_timed(), &[]).is_ok());
            let is_stranded =
                |held: &Held| held.node == candidate.node.name && held.by.kind() == BlockerKind::NoDestination;
            let is_upgraded = candidate.urgency.reason != Reason::Unhealthy && candidate.pool.replicas.is_none();
            if is_upgraded && can_start && !self.plan.held.iter().any(is_stranded) {
                let is_paced = |pod: &u32| !self.eviction_limits.are_none() && !self.departing.contains(pod);
                let has_left =
                    |pod: &u32| self.involved.contains(candidate.row) && drain.due.contains(pod) && !is_paced(pod);
                let soon = times.iter().filter(|(pod, at)| *at <= horizon && !has_left(pod));
                upcoming.add(candidate, soon.map(|&(pod, _)| pod).collect());
            }
        }
        upcoming
    }

    /// Makes one move of the group's drains, which are all whole or all staged. `fleet` is planned when first needed.
    fn start(&mut self, group: &[&Drain<'_, 'a>], all: &[Drain<'_, 'a>], fleet: &mut Option<Vec<NewNode>>) {
        let Some(&first) = group.first() else { return };
        let reason = first.candidate.urgency.reason;
        if self.effort <= 0 && reason != Reason::Unhealthy {
            return self.review_by(Some(self.now));
        }
        let pods: Vec<u32> = group.iter().flat_map(|it| it.due.iter().copied()).collect();
        let looks_ahead = reason != Reason::Unhealthy && !pods.is_empty();
        if looks_ahead && fleet.is_none() {
            let upcoming = self.upcoming(all);
            *fleet = Some(if upcoming.len() > pods.len() { self.fleet_for(&upcoming) } else { Vec::new() });
        }
        let mut simulation = self.simulate(&nodes_of(group.iter().copied()), pods);
        let Some(blocked) = self.stranded(&simulation) else {
            fleet.iter_mut().filter(|_| looks_ahead).for_each(|fleet| self.buy_from(fleet, &mut simulation));
            self.commit(simulation, reason, !first.is_whole());
            return;
        };
        let is_stranded = |drain: &&Drain<'_, 'a>| self.stranded_pod(&simulation, drain.candidate).is_some();
        let (stranded, others): (Vec<_>, Vec<_>) = group.iter().copied().partition(is_stranded);
        self.abandon(simulation);
        if group.len() == 1 {
            if !(first.is_whole() && self.drain_first(first.candidate)) {
                self.hold(first.candidate, reason, blocked, None);
            }
            return;
        }
        self.start(&others, all, fleet);
        stranded.into_iter().for_each(|drain| self.start(&[drain], all, fleet));
    }

    /// Commits a move with no replacement, if the pods would have one once the node has freed its slot.
    fn drain_first(&mut self, candidate: &Candidate<'a>) -> bool {
        let offering = self.index.existing.nodes[candidate.row].offering;
        let Some(offering) = offering.filter(|_| candidate.pool.disruption.drains_first) else { return false };
        self.index.offerings.refund(offering, 1);
        let is_coveted = self.would_launch_for_waiting_pods();
        let mut simulation = self.simulate(&[candidate], candidate.pods.clone().collect());
        if is_coveted || !simulation.outcome.unplaced.is_empty() {
            self.abandon(simulation);
            self.index.offerings.refund(offering, -1);
            return false;
        }
        simulation.outcome.launches.clear();
        self.commit(simulation, candidate.urgency.reason, false);
        true
    }

    /// Whether the pods that got no node would now take one, and so a slot that a drain has freed.
    fn would_launch_for_waiting_pods(&mut self) -> bool {
        let waiting: AHashSet<&PodId> = self.plan.unschedulable.iter().map(|it| &it.pod).collect();
        let pending = 0..self.index.input.pending.len() as u32;
        let pods: Vec<u32> = pending.filter(|&pod| waiting.contains(&self.index.pods[pod as usize].id)).collect();
        let outcome = provision(self.index, &pods, Scope::PENDING);
        let would_launch = !outcome.launches.is_empty();
        outcome.undo(self.index);
        would_launch
    }
}
