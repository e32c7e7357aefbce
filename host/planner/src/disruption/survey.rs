//! Finds the nodes that might go, and why.

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{Consolidation, Node, NodeName, NodePoolName, Pod, Pool, Reason, Snapshot, Supply, after};

use super::candidate::Candidate;
use super::consent::has_a_say;
use super::cost::eviction_cost;
use super::drift::drift;
use super::urgency::{Mandate, expiry};
use crate::grouping::by_node;

pub(crate) struct Survey<'a> {
    /// The pending pods, and then the candidates' pods.
    pub subjects: Vec<&'a Pod>,
    pub(super) candidates: Vec<Candidate<'a>>,
    pub due: Vec<(NodeName, Reason)>,
    pub(super) unsettled: Vec<(NodeName, Timestamp)>,
    pub(super) review_at: Option<Timestamp>,
}

impl<'a> Survey<'a> {
    /// For a plan that only provisions.
    pub fn of_none(snapshot: &Snapshot<'a>) -> Self {
        Self {
            subjects: snapshot.pending.clone(),
            candidates: Vec::new(),
            due: Vec::new(),
            unsettled: Vec::new(),
            review_at: None,
        }
    }

    pub fn new(snapshot: &'a Snapshot<'a>, now: Timestamp) -> Self {
        let mut survey = Self::of_none(snapshot);
        let supplies: AHashMap<&NodePoolName, &Supply> =
            snapshot.supplies.iter().map(|it| (&it.pool.name, &**it)).collect();
        let member = |node: &'a Node| {
            let membership = node.membership.as_ref().filter(|it| it.initialized)?;
            Some((node, membership, *supplies.get(&membership.pool)?))
        };
        let members: Vec<_> = snapshot.nodes.iter().filter_map(member).collect();
        let mut reasons = AHashMap::<&NodeName, Reason>::new();
        for &(node, _, supply) in &members {
            reasons.extend(survey.why_due(snapshot, node, supply, now).map(|reason| (&node.name, reason)));
        }
        for supply in &snapshot.supplies {
            let surplus = crate::fixed::surplus(snapshot, &supply.pool, |node| reasons.contains_key(&node.name));
            reasons.extend(surplus.into_iter().map(|node| (&node.name, Reason::Drifted)));
        }
        let mut found = Vec::new();
        for (node, membership, Supply { pool, .. }) in members {
            let due = reasons.get(&node.name).copied();
            survey.due.extend(due.map(|reason| (node.name.clone(), reason)));
            let reason = due.or(consolidates(pool).then_some(Reason::Underutilized));
            let available = |reason: &Reason| !node.deleting && (node.ready || *reason == Reason::Unhealthy);
            if let Some(reason) = reason.filter(available) {
                let mandate = Mandate::new(reason, node, &pool.disruption, snapshot.restraints, now);
                found.push(Candidate {
                    node,
                    membership,
                    pool,
                    mandate,
                    pods: 0..0,
                    guards: Vec::new(),
                    is_idle: false,
                    row: 0,
                });
            }
        }
        if !found.is_empty() {
            found.sort_by_key(|candidate| &candidate.node.name);
            let residents = residents(snapshot, &found);
            found.into_iter().zip(residents).for_each(|(candidate, pods)| survey.admit(candidate, pods, now));
        }
        survey
    }

    /// Whether `moment` has come. If not, the survey is to be repeated when it does.
    fn has_come(&mut self, moment: Timestamp, now: Timestamp) -> bool {
        if moment > now {
            self.review_at = Some(self.review_at.map_or(moment, |earliest| earliest.min(moment)));
        }
        moment <= now
    }

    fn why_due(&mut self, snapshot: &Snapshot<'_>, node: &Node, supply: &Supply, now: Timestamp) -> Option<Reason> {
        let mut deadlines = snapshot.restraints.deadlines.values();
        if node.ailment.as_ref().is_some_and(|ailment| self.has_come(ailment.repair_at, now)) {
            Some(Reason::Unhealthy)
        } else if expiry(node, &supply.pool.disruption).is_some_and(|expiry| self.has_come(expiry, now)) {
            Some(Reason::Expired)
        } else {
            let ordered = deadlines.any(|deadline| !deadline.audit && deadline.selects(node));
            (ordered || drift(snapshot, node, supply).is_some()).then_some(Reason::Drifted)
        }
    }

    fn admit(&mut self, mut candidate: Candidate<'a>, residents: Vec<&'a Pod>, now: Timestamp) {
        let (tied, movable): (Vec<&Pod>, Vec<&Pod>) = residents.iter().partition(|pod| pod.shape.is_tied_to_node());
        let (rules, membership) = (&candidate.pool.disruption, candidate.membership);
        let settled_at = || {
            let arrivals = movable.iter().filter_map(|pod| pod.started_at);
            let stirred_at = arrivals.chain(membership.stirred_at).chain(candidate.node.created_at).max();
            let wait = rules.consolidate_after.filter(|wait| wait.is_positive());
            stirred_at.zip(wait).map(|(at, wait)| after(at, wait)).max(membership.expecting_until)
        };
        if candidate.mandate.reason.is_optional() {
            let in_use = movable.iter().any(|pod| eviction_cost(&pod.shape) > 0.0);
            if (rules.consolidation == Consolidation::WhenEmpty && in_use) || membership.staged {
                return;
            }
            if let Some(at) = settled_at().filter(|&at| !self.has_come(at, now)) {
                return self.unsettled.push((candidate.node.name.clone(), at));
            }
        } else if movable.is_empty() && consolidates(candidate.pool) && candidate.mandate.reason != Reason::Unhealthy {
            candidate.is_idle = settled_at().is_none_or(|at| self.has_come(at, now));
        }
        let first = self.subjects.len() as u32;
        self.subjects.extend(movable);
        candidate.pods = first..self.subjects.len() as u32;
        candidate.guards = tied.into_iter().filter(|pod| has_a_say(pod, now)).collect();
        self.candidates.push(candidate);
    }
}

fn consolidates(pool: &Pool) -> bool {
    pool.disruption.consolidate_after.is_some() && pool.replicas.is_none()
}

/// The live pods on each candidate.
fn residents<'a>(snapshot: &Snapshot<'a>, candidates: &[Candidate<'a>]) -> Vec<Vec<&'a Pod>> {
    let mut residents = vec![Vec::new(); candidates.len()];
    for (at, pods) in by_node(&snapshot.bound, candidates.iter().map(|it| &it.node.name)) {
        at.into_iter().for_each(|at| residents[at].extend(pods.iter().filter(|pod| !pod.terminating)));
    }
    residents
}
