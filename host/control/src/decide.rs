//! Runs the planner, and turns its plan into records.

use std::collections::{BTreeMap, BTreeSet};

use ahash::{AHashMap, AHashSet};
use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Assignment, Claim, Launch, LauncherKind, NodeClaimName, NodeName, Plan, PlanNodeName, PodId, Policies, Snapshot,
    after, is_headroom,
};

use crate::record::Record;
use crate::tokens::share_tokens;
use crate::view::View;
use crate::{Accounts, Control, Destination, Notice, Scope, Subject};

/// How long a node is left alone after a plan sends pods to it.
const EXPECTING: SignedDuration = SignedDuration::from_secs(20);
/// How soon a pod that got no node is planned for again, if nothing changes.
const RETRY: SignedDuration = SignedDuration::from_secs(30);

/// What one decision came to, for logs and metrics.
#[derive(Clone, Debug)]
pub struct Decision {
    pub scope: Scope,
    pub pending: usize,
    pub launches: usize,
    pub unschedulable: usize,
    pub disruptions: usize,
    pub held: usize,
    pub skipped: Vec<Skipped>,
    pub accounts: Option<Accounts>,
}

/// A part of a plan that the controller has not taken up. A later plan decides again.
#[derive(Clone, Debug, PartialEq)]
pub enum Skipped {
    /// It was sized for pods that now stay, or its pool no longer has its offering.
    Launch(PlanNodeName),
    /// It counted on a move that has just been called off.
    Disruption(Vec<NodeName>),
}

impl Control {
    pub(crate) fn decide(&mut self, scope: Scope, policies: &dyn Policies, now: Timestamp) -> Decision {
        if scope == Scope::Review {
            self.borrow_nodes(now);
        }
        self.call_off_torn_moves(now);
        self.refresh_holds(policies, now);
        self.review_routes(now);
        self.history.searches_from = Some(self.timetable.searches_from);
        let estimates = self.estimates.take().unwrap_or_else(|| {
            let mut supplies = self.setting.supplies(&self.catalog);
            supplies.retain(|supply| match supply.pool.class.launcher {
                LauncherKind::Fargate => self.options.fargate_timeout.is_some() && supply.class.findings.is_some(),
                _ => !self.options.awaits_findings || supply.class.findings.is_some(),
            });
            supplies
        });
        self.shortages.forget_expired(now);
        let mut futility = std::mem::take(&mut self.futility);
        let (mut markets, mut karpenters) =
            (std::mem::take(&mut self.markets), std::mem::take(&mut self.karpenters_markets));
        let (going, unroutable) = (self.going_pods(), self.routes.unroutable());
        let mut snapshot = self.input(&estimates, &going, now).unroutable(&unroutable).build();
        let ceded = BTreeMap::from_iter(self.karpenters_pods(&mut karpenters, &snapshot, now));
        snapshot.pending.retain(|pod| !ceded.contains_key(&pod.id));
        let mut plan = match scope {
            Scope::Launches => markets.plan_launches(&snapshot, policies, now, self.options.planning),
            Scope::Review => markets.plan(&snapshot, policies, now, self.options.planning),
        };
        let unschedulable = plan.unschedulable.iter().filter(|it| !is_headroom(&it.pod)).count();
        let lacks_headroom = unschedulable < plan.unschedulable.len();
        if self.records.values().all(|record| record.is_initialized() && !record.is_leaving()) {
            futility.restrain(&snapshot, &mut plan);
        }
        let mut decision = Decision {
            scope,
            pending: snapshot.pending.len(),
            launches: plan.launches.len(),
            unschedulable,
            disruptions: plan.disruptions.len(),
            held: plan.held.len(),
            skipped: Vec::new(),
            accounts: (scope == Scope::Review && self.options.keeps_accounts)
                .then(|| tenon_planner::accounts_without_headroom(&snapshot, &plan)),
        };
        let Snapshot { nodes, node_claims, listed_offerings, .. } = snapshot;
        let view = View { nodes, claims: node_claims, going };
        (self.supplies, self.estimates) = (listed_offerings, Some(estimates));
        (self.futility, self.markets, self.karpenters_markets) = (futility, markets, karpenters);
        decision.skipped = self.adopt(&plan, &view, now);
        for (pod, pool) in &ceded {
            let message = format!("Karpenter's pool {pool} can serve it, so Tenon launches nothing.");
            self.outbox.tell(Notice::normal(Subject::Pod(pod.clone()), "LeftToKarpenter", message), now);
        }
        if scope == Scope::Review {
            self.note_due(&plan, &view, now);
            self.note_holds(&plan, &view, now);
            self.note_deadlines(&view, now);
            self.outbox.forget_old(now);
            self.timetable.searched(plan.vain_effort, now);
            let may_change_unasked = plan.is_partial || plan.held.iter().any(|held| held.until.is_none());
            self.timetable.reviewed(may_change_unasked || lacks_headroom, now);
        }
        self.note_pools(&view);
        let retry = (unschedulable + ceded.len() > 0).then(|| after(now, RETRY));
        // A moment that has passed would spin.
        for moment in
            plan.review_at.into_iter().chain(retry).chain(self.shortages.next_end()).filter(|moment| *moment > now)
        {
            self.timetable.review_by(moment);
        }
        decision
    }

    fn adopt(&mut self, plan: &Plan, view: &View, now: Timestamp) -> Vec<Skipped> {
        let mut earlier = AHashMap::new();
        for (name, record) in &mut self.records {
            earlier.extend(record.arrivals.drain(..).map(|pod| (pod, name.clone())));
            record.intents.clear();
        }
        self.turns.forget_waiting();
        self.destinations = view.going.iter().map(|pod| (pod.id.clone(), None)).collect();
        let mut claims: BTreeMap<PlanNodeName, NodeClaimName> =
            view.claims.iter().map(|(node, claim)| (node.into(), claim.clone())).collect();
        let mut assignments = plan.placements.clone();

        let unfundable = self.call_off_costly_moves(plan, view, now);
        // Those launches were sized for pods that now stay. The next plan sizes them again.
        let funded = plan.launches.iter().filter(|launch| !launch.pods.iter().any(|pod| unfundable.contains(pod)));
        let (disruptions, dropped) =
            plan.disruptions.split_at(if unfundable.is_empty() { plan.disruptions.len() } else { 0 });
        let (routed, launches): (Vec<&Launch>, _) = funded
            .chain(disruptions.iter().flat_map(|disruption| &disruption.replacements))
            .partition(|launch| launch.launcher == LauncherKind::Fargate);
        let launched = self.adopt_launches(&launches, &mut assignments, now);
        let is_taken_up = |launch: &&Launch| launched.contains_key(&launch.name) || routed.contains(launch);
        let mut skipped: Vec<Skipped> =
            plan.all_launches().filter(|it| !is_taken_up(it)).map(|it| Skipped::Launch(it.name.clone())).collect();
        skipped.extend(dropped.iter().map(|it| Skipped::Disruption(it.nodes.clone())));
        for disruption in disruptions {
            let mut starting = BTreeSet::from_iter(disruption.moves.iter().filter_map(|it| claims.get(&it.node)));
            starting.retain(|&name| !self.records[name].is_initialized());
            let replacements = disruption.replacements.iter().filter_map(|it| launched.get(&it.name));
            let replacements: Vec<NodeClaimName> = replacements.chain(starting).cloned().collect();
            replacements.iter().for_each(|name| self.record(name).is_queued = true);
            self.destinations.extend(disruption.moves.iter().map(|it| (it.pod.clone(), None)));
            assignments.extend(disruption.moves.iter().cloned());
            self.begin_move(disruption, replacements, view, now);
        }
        claims.extend(launched);
        let mut seen = AHashSet::new();
        assignments.retain(|it| !is_headroom(&it.pod) && seen.insert(it.pod.clone()));
        self.keep_seats(&mut assignments, &claims, &earlier);
        self.note_assignments(&assignments, &claims, now);
        self.adopt_routes(routed.into_iter(), now);

        for it in
            plan.unschedulable.iter().filter(|it| !is_headroom(&it.pod) && !self.destinations.contains_key(&it.pod))
        {
            self.outbox.tell(Notice::warning(Subject::Pod(it.pod.clone()), "NoNode", it.reason.to_string()), now);
        }
        for it in &plan.audits {
            self.outbox.tell(Notice::normal(Subject::Policy(it.policy.clone()), "Audit", it.finding.to_string()), now);
        }
        skipped
    }

    /// Returns each launch's claim.
    fn adopt_launches(
        &mut self,
        launches: &[&Launch],
        assignments: &mut Vec<Assignment>,
        now: Timestamp,
    ) -> BTreeMap<PlanNodeName, NodeClaimName> {
        let (launches, mut claims): (Vec<&Launch>, Vec<Claim>) =
            launches.iter().filter_map(|&launch| Some((launch, self.claim_for(launch, now)?))).unzip();
        share_tokens(&mut claims);
        let mut names = BTreeMap::new();
        for (launch, claim) in launches.into_iter().zip(claims) {
            names.insert(launch.name.clone(), claim.name.clone());
            assignments
                .extend(launch.pods.iter().map(|pod| Assignment { pod: pod.clone(), node: launch.name.clone() }));
            self.add_record(Record { intents: BTreeMap::new(), ..Record::new(claim, false) });
        }
        names
    }

    fn note_assignments(
        &mut self,
        assignments: &[Assignment],
        claims: &BTreeMap<PlanNodeName, NodeClaimName>,
        now: Timestamp,
    ) {
        for Assignment { pod, node } in assignments {
            let (claim, node) = (claims.get(node), &node.to_node_name());
            if let Some(destination) = self.destinations.get_mut(pod) {
                let spare = self.cluster.nodes.contains_key(node).then_some(Destination::Spare);
                *destination = claim.cloned().map(Destination::Claim).or(spare);
            }
            let Some(record) = claim.and_then(|claim| self.records.get_mut(claim)) else { continue };
            record.arrivals.extend(self.destinations.contains_key(pod).then(|| pod.clone()));
            let shape = self.cluster.pods[pod].pod.shape.digest();
            *record.intents.entry(shape).or_insert_with(|| self.cluster.count(node, shape)) += 1;
            record.expecting_until = Some(after(now, EXPECTING));
            self.touched.insert(record.claim.name.clone());
        }
    }

    /// Keeps a node that pods are on their way to from looking unused, and stops once they are there.
    pub(crate) fn await_arrivals(&mut self, name: &NodeClaimName, now: Timestamp) {
        let is_destination = |pod: &PodId| {
            matches!(self.destinations.get(pod), Some(Some(Destination::Claim(claim))) if claim == name)
                && self.cluster.pods.contains_key(pod)
        };
        let record = &self.records[name];
        let Some(node) = record.node(&self.cluster).filter(|_| !record.intents.is_empty()) else { return };
        let is_full = record.intents.iter().all(|(&shape, &count)| self.cluster.count(&node.name, shape) >= count);
        let is_awaited = !is_full && record.arrivals.iter().any(is_destination);
        let record = self.record(name);
        if is_full {
            (record.intents, record.expecting_until) = (BTreeMap::new(), None);
        } else if is_awaited || record.expecting_until.is_none() {
            record.expecting_until = Some(after(now, EXPECTING));
        } else if record.expecting_until.is_some_and(|until| until <= now) {
            record.intents.clear();
            self.timetable.review_by(now);
        }
    }
}
