//! Runs the planner, and hands each part of its plan to the component that carries it out.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Assignment, BlockerKind, ClusterResources, Disruption, Launch, LauncherKind, Node, NodeClaimName, NodeName,
    NodePoolName, Plan, PlanInput, Pod, PodId, Policies, UnavailableOfferings, after, is_headroom,
};
use tenon_planner::Accounts;

use crate::command::Command;
use crate::control::Control;
use crate::decision::{Decision, Skipped};
use crate::disruption::Disruptions;
use crate::effects::Scope;
use crate::steering::Assignments;
use crate::{fargate, plan_input, provisioning_requests, report};

/// How soon a pod that got no node is planned for again, if nothing changes.
const RETRY: SignedDuration = SignedDuration::from_secs(30);

/// A plan, with what is still needed of its input.
struct Planned {
    plan: Plan,
    accounts: Option<Accounts>,
    unavailable: UnavailableOfferings,
    pending: usize,
    nodes: Vec<Node>,
    node_claims: BTreeMap<NodeName, NodeClaimName>,
    /// The pods that a drain is about to evict.
    displaced: Vec<Pod>,
    /// The pending pods that are left to Karpenter, each with its pool.
    deferred: BTreeMap<PodId, NodePoolName>,
}

impl Control {
    pub(crate) fn decide(&mut self, scope: Scope, policies: &dyn Policies, now: Timestamp) -> Decision {
        self.prepare(scope, policies, now);
        let planned = self.plan(scope, policies, now);
        let skipped = self.take_up(&planned, policies, now);
        self.keep_history(&planned);
        self.report(&planned, scope, now);
        self.schedule_next(&planned, scope, now);
        let Planned { plan, accounts, pending, deferred, unavailable, .. } = planned;
        let pool_offerings = self.state.offerings.listed().to_vec();
        let refused = self.steering.refusals.count();
        let failures = |class| self.claims.failed_starts.of_class(class).map_or(0, |it| it.count);
        let failed_starts = self.state.resources.classes.keys().map(|class| (class.clone(), failures(class))).collect();
        Decision {
            unavailable,
            failed_starts,
            rollouts: self.rollouts.reports(),
            plan,
            at: now,
            scope,
            pending,
            deferred,
            refused,
            skipped,
            accounts,
            pool_offerings,
        }
    }

    /// Brings up to date all that the plan's input is made from.
    fn prepare(&mut self, scope: Scope, policies: &dyn Policies, now: Timestamp) {
        if scope == Scope::Review {
            self.karpenter.adopt_nodes(&mut self.claims, &self.state, &mut self.effects, now);
        }
        self.disruptions.note_interruptions(std::mem::take(&mut self.claims.reclaimed));
        self.claims.call_last_for_maintenance(&mut self.effects, now);
        self.claims.follow_reservations(&self.state, &mut self.effects, now);
        self.rollouts.follow(&self.state, &mut self.claims, &mut self.effects, now);
        self.steering.refusals.notice(&self.state.cluster, &mut self.effects, now);
        let (disruptions, mut cx) = self.disrupting(policies, now);
        disruptions.call_off_torn_moves(&mut cx);
        disruptions.refresh_holds(&cx);
        self.routes.ban_failed(&self.state.cluster, &mut self.effects, now);
        self.state.offerings.unavailable.forget_expired(now);
    }

    fn plan(&mut self, scope: Scope, policies: &dyn Policies, now: Timestamp) -> Planned {
        let state = &mut self.state;
        let estimates = state.offerings.estimates(&state.resources, &state.options);
        let history = self.disruptions.history(&state.cluster, self.effects.timetable.edited_at, now);
        let mut unavailable = state.offerings.unavailable.clone();
        self.claims.bar_failing(&mut unavailable, now);
        let unroutable = self.routes.unroutable();
        let displaced = plan_input::displaced_pods(&self.claims, &self.disruptions, &state.cluster);
        let (preempting, refusals) = (plan_input::preempting_pods(&state.cluster), &self.steering.refusals);
        let (mut bound, mut pending) = plan_input::pods(state, &displaced);
        bound.extend(&preempting);
        pending.retain(|pod| !refusals.is_resting(&pod.id, now));
        let mut input = PlanInput::builder(&state.resources, state.offerings.catalog())
            .nodes(fargate::with_stand_ins(&state.cluster, &estimates))
            .node_claims(plan_input::node_claims(&self.claims, &self.steering, &self.disruptions, now))
            .pods(bound, pending)
            .estimates(estimates)
            .unavailable(&unavailable)
            .history(&history)
            .unroutable(&unroutable)
            .build();
        input.leaving = plan_input::leaving_pods(&self.claims, &self.disruptions, &state.cluster);
        input.resting_gangs = self.gangs.resting(now);
        input.rollout_gates = self.rollouts.gates();
        input.circumstances.extend(refusals.circumstances());
        let of_displaced = plan_input::circumstances(&displaced, &self.claims, &self.disruptions, state);
        input.circumstances.extend(of_displaced);
        let deferred = self.karpenter.pods_left_to_it(&input, state, &mut self.effects, now);
        input.pending.retain(|pod| !deferred.contains_key(&pod.id));

        let mut plan = match scope {
            Scope::Launches => self.offering_cache.plan_launches(&input, policies, now, state.options.planning),
            Scope::Review => self.offering_cache.plan(&input, policies, now, state.options.planning),
        };
        plan.unschedulable.extend(refusals.resting(&state.cluster, now));
        let keeps_accounts = scope == Scope::Review && state.options.keeps_accounts;
        let accounts = keeps_accounts.then(|| tenon_planner::accounts_without_headroom(&input, &plan));

        let PlanInput { nodes, node_claims, pending, pool_offerings, .. } = input;
        let pending = pending.len();
        state.offerings.set_listed(pool_offerings);
        Planned { plan, accounts, unavailable, pending, nodes, node_claims, displaced, deferred }
    }

    /// Starts the plan's launches and disruptions, and returns those that it leaves.
    fn take_up(&mut self, planned: &Planned, policies: &dyn Policies, now: Timestamp) -> Vec<Skipped> {
        let Planned { plan, node_claims, displaced, .. } = planned;
        let mut assignments = self.steering.begin_plan(node_claims, displaced);
        plan.placements.iter().for_each(|it| assignments.add(&it.pod, &it.node));

        let (disruptions, mut cx) = self.disrupting(policies, now);
        let staying = disruptions.call_off_costly_moves(plan, displaced, node_claims, &mut cx);
        let mut wanted: Vec<&Launch> =
            plan.launches.iter().filter(|launch| !launch.pods.iter().any(|pod| staying.contains(pod))).collect();
        // What was planned around pods that now stay is planned again next time.
        let moves = if staying.is_empty() { &plan.disruptions[..] } else { &[] };
        let (moves, skipped_moves) = plan.disruptions.split_at(self.try_failing_classes_once(&mut wanted, moves, now));
        let (routed, launches): (Vec<&Launch>, Vec<&Launch>) = (wanted.into_iter())
            .chain(moves.iter().flat_map(|it| &it.replacements))
            .partition(|launch| launch.launcher == LauncherKind::Fargate);

        for (launch, claim) in
            self.claims.add_launches(&launches, self.rollouts.fallbacks(), &self.state, &mut self.effects, now)
        {
            let replaced = moves.iter().find(|it| it.replacements.iter().any(|it| it.name == launch.name));
            self.effects
                .milestones
                .note_launch(&self.claims[&claim].claim, replaced.map_or("Provisioned", |it| it.reason.as_str()));
            assignments.add_launch(launch, claim);
        }
        for disruption in moves {
            let replacements = self.steer_move(disruption, &mut assignments);
            let (disruptions, mut cx) = self.disrupting(policies, now);
            disruptions.begin_move(disruption, &replacements, node_claims, &mut cx);
        }
        Disruptions::close_overdue(&plan.held, node_claims, &mut self.disrupting(policies, now).1);
        let is_skipped =
            |it: &&Launch| assignments.claim_of(&it.name).is_none() && routed.iter().all(|other| other.name != it.name);
        let mut skipped: Vec<Skipped> =
            plan.all_launches().filter(is_skipped).map(|it| Skipped::Launch(it.name.clone())).collect();
        skipped.extend(skipped_moves.iter().map(|it| Skipped::Disruption(it.nodes.clone())));

        self.gangs.note_plan(plan, &assignments, &mut self.claims, &self.state.cluster, &mut self.effects, now);
        self.steering.end_plan(assignments, &self.claims, &self.state.cluster, &mut self.effects, now);
        self.steering.refusals.note_plan(plan, &self.claims, &self.state.cluster, &mut self.effects, now);
        self.routes.open(&routed, &mut self.steering, &self.state, &mut self.effects, now);
        skipped
    }

    /// A class whose nodes do not start gets one launch, or one move. Returns how many of the moves may begin.
    fn try_failing_classes_once(&mut self, launches: &mut Vec<&Launch>, moves: &[Disruption], now: Timestamp) -> usize {
        let failing_class = |launch: &Launch| {
            let class = &self.state.resources.pools.get(&launch.node_pool)?.class;
            self.claims.failed_starts.of_class(class).map(|_| class)
        };
        let (mut tried, planned) = (BTreeSet::new(), launches.len());
        launches.retain(|launch| failing_class(launch).is_none_or(|class| tried.insert(class)));
        if launches.len() < planned {
            // Other pools may serve the rest.
            self.effects.timetable.add_demand(now);
            return 0;
        }
        let is_first_try = |it: &&Disruption| {
            let classes: BTreeSet<_> = it.replacements.iter().filter_map(failing_class).collect();
            classes.into_iter().all(|class| tried.insert(class))
        };
        moves.iter().take_while(is_first_try).count()
    }

    /// Returns the claims that must be initialised before the move's pods are evicted: its new nodes, and any other
    /// destination that is still starting.
    fn steer_move(&mut self, disruption: &Disruption, assignments: &mut Assignments) -> Vec<NodeClaimName> {
        let new: Vec<&NodeClaimName> =
            disruption.replacements.iter().filter_map(|it| assignments.claim_of(&it.name)).collect();
        let destinations = disruption.moves.iter().filter_map(|it| assignments.claim_of(&it.node));
        let starting: BTreeSet<&NodeClaimName> =
            destinations.filter(|name| !new.contains(name) && self.claims[name].is_starting()).collect();
        let replacements: Vec<NodeClaimName> = new.into_iter().chain(starting).cloned().collect();
        for name in &replacements {
            self.steering.reservations.set_queued(name, true);
        }
        for Assignment { pod, node } in &disruption.moves {
            self.steering.reservations.set_destination(pod, None);
            assignments.add(pod, node);
        }
        replacements
    }

    /// Keeps what a review has learnt, and brings the nodes' taints and the pods' marks into line with it.
    fn keep_history(&mut self, Planned { plan, node_claims, .. }: &Planned) {
        let Some(pools) = &plan.history else { return };
        for node in self.disruptions.keep_pools(pools) {
            self.effects.touched.extend(node_claims.get(&node).cloned());
        }
        self.marks.note_review();
    }

    fn report(&mut self, Planned { plan, nodes, node_claims, deferred, .. }: &Planned, scope: Scope, now: Timestamp) {
        let Self { state, claims, effects, reports, .. } = self;
        report::raise_plan_events(plan, deferred, &self.steering, effects, now);
        if scope == Scope::Review {
            report::note_required(plan, node_claims, claims, state, effects, now);
            report::note_refused_pods(plan, effects, now);
            report::note_holds(plan, node_claims, claims, effects, now);
            reports.note_deadlines(nodes, state, effects, now);
            reports.note_commitments(plan, state);
            effects.outbox.forget_old(now);
        }
        for (id, report) in provisioning_requests::reports(plan, nodes, state, effects, now) {
            reports.want(Command::RequestStatus(id, report));
        }
        reports.note_floors(plan);
        reports.note_pools(plan, (nodes, node_claims), claims, self.rollouts.reports(), &self.karpenter, state);
    }

    fn schedule_next(&mut self, planned: &Planned, scope: Scope, now: Timestamp) {
        let Planned { plan, nodes, deferred, unavailable, .. } = planned;
        let timetable = &mut self.effects.timetable;
        let lacks_headroom = plan.unschedulable.iter().any(|it| is_headroom(&it.pod));
        if scope == Scope::Review {
            let may_change_unasked = plan.is_partial || plan.held.iter().any(|held| held.until.is_none());
            timetable.reviewed(may_change_unasked || lacks_headroom || !plan.shortfalls.is_empty(), now);
            if !has_duties(plan, nodes, &self.state.resources) {
                timetable.begin_lull(self.state.cluster.pods.len(), now);
            }
        }
        let is_a_gang_refused = plan.gangs.iter().any(|it| it.refusal.is_some());
        let are_pods_waiting =
            !deferred.is_empty() || is_a_gang_refused || plan.unschedulable.iter().any(|it| !is_headroom(&it.pod));
        let retry = are_pods_waiting.then(|| after(now, RETRY));
        let moments = [retry, self.karpenter.next_timeout(now), unavailable.next_end()];
        // A moment that has passed would spin.
        for moment in moments.into_iter().flatten().filter(|moment| *moment > now) {
            timetable.review_by(moment);
        }
        plan.review_at.filter(|moment| *moment > now).into_iter().for_each(|it| timetable.review_routinely_by(it));
    }
}

/// Whether the next review may have more to do than to save a little money.
fn has_duties(plan: &Plan, nodes: &[Node], resources: &ClusterResources) -> bool {
    let must_move_pods = !plan.required.is_empty()
        || !plan.refused_pods.is_empty()
        || !plan.on_demand_counts.is_empty()
        || nodes.iter().any(|it| it.unhealthy.is_some());
    let has_backlog = plan.is_partial || plan.held.iter().any(|it| it.by.kind() == BlockerKind::NodeBudget);
    let keeps_room = !resources.headroom.is_empty()
        || !resources.gangs.requests.all().is_empty()
        || resources.pools.values().any(|it| it.replicas.is_some() || !it.headroom.is_empty());
    must_move_pods || has_backlog || keeps_room
}
