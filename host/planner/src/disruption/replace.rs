//! Nodes that must go: unhealthy, expired, drifted or under a deadline.
//!
//! A move buys room for all the pods that may leave, and PodDisruptionBudgets then set the pace of their evictions. Pods
//! that their hours or a closed budget keep stay behind, in a staged drain.

use tenon_model::{BlockerKind, Reason};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::consent::{Refusal, lateness};
use super::pass::Pass;
use super::simulation::all_pods;

/// Nodes that are replaced together pack better, but then all wait for the slowest launch.
const MOST_NODES: usize = 20;
const MOST_PODS: usize = 1_000;

/// A node, and the pods that may leave it now.
struct Drain<'c, 'a> {
    candidate: &'c Candidate<'a>,
    free: Vec<u32>,
}

impl Drain<'_, '_> {
    fn is_whole(&self) -> bool {
        self.free.len() == self.candidate.pods.len()
    }
}

impl<'a> Pass<'_, 'a> {
    pub(super) fn replace(&mut self, candidates: &[&Candidate<'a>]) {
        let mut drains = Vec::new();
        for (&candidate, refusals) in candidates.iter().zip(self.refusals(candidates, None)) {
            match self.free_pods(candidate, refusals) {
                Ok(_) if self.involved.contains(candidate.row) => {}
                Ok(free) => drains.push(Drain { candidate, free }),
                Err(blocked) => self.hold(candidate, candidate.urgency.reason, blocked, None),
            }
        }
        // The overdue first, and those whose move has failed last. Then those that can finish at once, then those that have waited longest.
        drains.sort_by_key(|drain| {
            let Candidate { urgency, managed, pods, .. } = drain.candidate;
            let overdue = self.overrules(drain.candidate, BlockerKind::Policy);
            (
                !overdue,
                managed.move_failed_at,
                !drain.is_whole(),
                !managed.staged,
                !pods.is_empty(),
                lateness(urgency.holds_end),
            )
        });
        let mut group: Vec<&Candidate<'a>> = Vec::new();
        let mut partial = Vec::new();
        for drain in drains {
            let (candidate, reason) = (drain.candidate, drain.candidate.urgency.reason);
            let pods: usize = group.iter().chain([&candidate]).map(|it| it.pods.len()).sum();
            let differs = |first: &&Candidate<'_>| {
                first.urgency.reason != reason || reason == Reason::Unhealthy || first.pods.is_empty()
            };
            if group.len() == MOST_NODES || pods > MOST_PODS || group.first().is_some_and(differs) {
                self.replace_whole(&std::mem::take(&mut group));
            }
            match drain.is_whole() && self.budgets.check(candidate, reason, &group).is_ok() {
                true => group.push(candidate),
                false => partial.push(drain),
            }
        }
        self.replace_whole(&group);
        for Drain { candidate, free } in partial {
            if let Err(blocked) = self.replace_part(candidate, free) {
                self.hold(candidate, candidate.urgency.reason, blocked, None);
            }
        }
    }

    /// The pods that may go now. There is at least one, unless the node is empty.
    fn free_pods(&mut self, candidate: &Candidate<'a>, mut refusals: Vec<Refusal>) -> Result<Vec<u32>, Blocked> {
        if let Some(blocked) = self.node_blocker(candidate) {
            return Err(blocked);
        }
        if !self.overrules(candidate, BlockerKind::Pdb) {
            let refusal = |pod| {
                Some(Refusal {
                    pod: Some(pod),
                    hold: self.pod_budgets.standing_refusal(self.index.pods[pod as usize])?,
                })
            };
            refusals.extend(candidate.pods.clone().filter_map(refusal));
        }
        refusals.sort_by_key(|refusal| lateness(refusal.hold.until));
        self.review_by(refusals.first().and_then(|refusal| refusal.hold.until));
        // A node is not tainted when it could never be finished, or when nothing is gained by starting.
        let is_endless = |it: &Refusal| it.hold.by.kind() == BlockerKind::PodAnnotation && it.hold.until.is_none();
        let blocking = refusals.iter().rfind(|it| it.pod.is_none() || (is_endless(it) && !candidate.managed.staged));
        let is_free = |pod: &u32| refusals.iter().all(|refusal| refusal.pod != Some(*pod));
        let free: Vec<u32> = candidate.pods.clone().filter(is_free).collect();
        blocking.or(refusals.first().filter(|_| free.is_empty())).map_or(Ok(free), |refusal| Err(refusal.hold.clone()))
    }

    fn replace_whole(&mut self, group: &[&Candidate<'a>]) {
        let Some(&first) = group.first() else { return };
        let reason = first.urgency.reason;
        if self.effort <= 0 && reason != Reason::Unhealthy {
            return self.review_by(Some(self.now));
        }
        let simulation = self.simulate(group, all_pods(group));
        let Some(blocked) = self.stranded(&simulation) else { return self.commit(simulation, reason, false) };
        let is_stranded = |candidate: &&Candidate<'a>| self.stranded_pod(&simulation, candidate).is_some();
        let (stranded, others): (Vec<&Candidate<'a>>, Vec<_>) = group.iter().copied().partition(is_stranded);
        self.abandon(simulation);
        if group.len() == 1 {
            if !self.drain_first(first) {
                self.hold(first, reason, blocked, None);
            }
            return;
        }
        self.replace_whole(&others);
        stranded.into_iter().for_each(|candidate| self.replace_whole(&[candidate]));
    }

    /// Commits a move with no replacement, if the pods would have one once the node has freed its slot.
    fn drain_first(&mut self, candidate: &Candidate<'a>) -> bool {
        let offering = self.index.existing.nodes[candidate.row].offering;
        let Some(offering) = offering.filter(|_| candidate.pool.disruption.drains_first) else { return false };
        self.index.offerings.refund(offering, 1);
        let mut simulation = self.simulate(&[candidate], all_pods(&[candidate]));
        if !simulation.outcome.unplaced.is_empty() {
            self.abandon(simulation);
            self.index.offerings.refund(offering, -1);
            return false;
        }
        simulation.outcome.launches.clear();
        self.commit(simulation, candidate.urgency.reason, false);
        true
    }

    /// The staged drain: taints the node, and moves the pods that may go.
    fn replace_part(&mut self, candidate: &Candidate<'a>, free: Vec<u32>) -> Result<(), Blocked> {
        let reason = candidate.urgency.reason;
        self.budgets.check(candidate, reason, &[])?;
        let staged = free.len() < candidate.pods.len();
        if staged {
            self.budgets.check_staging(candidate)?;
        }
        if self.effort <= 0 {
            self.review_by(Some(self.now));
            return Ok(());
        }
        let simulation = self.simulate(&[candidate], free);
        if let Some(blocked) = self.stranded(&simulation) {
            self.abandon(simulation);
            return Err(blocked);
        }
        self.commit(simulation, reason, staged);
        Ok(())
    }
}
