//! The controller's components, and the order in which a step calls them.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{Catalog, EvictionLog, Policies, PoolHistories, Text};
use tenon_planner::OfferingCache;

use crate::archive::Archive;
use crate::command::{Command, Event};
use crate::decision::Decision;
use crate::disruption::Disruptions;
use crate::effects::{Effects, Scope};
use crate::fargate::Routes;
use crate::gangs::Gangs;
use crate::karpenter::Karpenter;
use crate::marks::{Grounds, Marks};
use crate::nodeclaim::NodeClaims;
use crate::options::Options;
use crate::report::Reports;
use crate::rollout::Rollouts;
use crate::state::State;
use crate::steering::{Nominations, Steering};

pub struct Control {
    pub(crate) state: State,
    pub(crate) effects: Effects,
    pub(crate) claims: NodeClaims,
    pub(crate) steering: Steering,
    pub(crate) disruptions: Disruptions,
    pub(crate) rollouts: Rollouts,
    pub(crate) gangs: Gangs,
    pub(crate) marks: Marks,
    archive: Archive,
    pub(crate) routes: Routes,
    pub(crate) karpenter: Karpenter,
    pub(crate) reports: Reports,
    /// What the planner keeps between decisions.
    pub(crate) offering_cache: OfferingCache,
}

#[derive(Debug)]
pub struct Step {
    pub commands: Vec<Command>,
    pub events: Vec<Event>,
    pub decision: Option<Arc<Decision>>,
    pub nominations: Nominations,
    pub milestones: Vec<crate::Milestone>,
    /// When to step again if nothing happens.
    pub wake_at: Timestamp,
}

impl Control {
    /// `seed` must differ between runs. `evictions` and `pools` are what [`Command::SaveEvictions`] and
    /// [`Command::SaveHistory`] last stored. `pools` is `None` if a later release stored them, and they then stay as they are.
    pub fn new(
        catalog: Arc<Catalog>,
        options: Options,
        seed: u64,
        evictions: EvictionLog,
        pools: Option<PoolHistories>,
    ) -> Self {
        let mut disruptions = Disruptions::new(evictions);
        if let Some(pools) = &pools {
            disruptions.keep_pools(pools);
        }
        Self {
            state: State::new(catalog, options),
            effects: Effects::new(seed, options.keeps_accounts),
            claims: NodeClaims::new(),
            steering: Steering::default(),
            disruptions,
            rollouts: Rollouts::default(),
            gangs: Gangs::default(),
            marks: Marks::new(),
            archive: Archive::new(pools),
            routes: Routes::default(),
            karpenter: Karpenter::default(),
            reports: Reports::default(),
            offering_cache: OfferingCache::default(),
        }
    }

    /// With what [`Command::SaveRollouts`] last stored.
    #[must_use]
    pub fn with_rollouts(mut self, rollouts: tenon_model::Rollouts) -> Self {
        self.rollouts.restore(rollouts);
        self
    }

    /// Call it only once every existing object has been observed.
    pub fn step(&mut self, policies: &dyn Policies, now: Timestamp) -> Step {
        let scope = self.effects.timetable.take_due(self.state.cluster.pods.len(), now);
        let decision = scope.map(|scope| Arc::new(self.decide(scope, policies, now)));
        self.store_history(scope, now);
        let is_tick = self.claims.tick(&self.state.cluster, &mut self.effects, now);
        self.reconcile_touched(policies, now);
        if self.steering.take_turns(&self.claims, &self.state.cluster, &mut self.effects, now) {
            self.reconcile_touched(policies, now);
        }
        if is_tick || decision.is_some() || self.steering.next_look() <= now {
            let closed = self.gangs.closed(&self.claims);
            self.steering.open_nodes(&self.claims, &closed, &self.state, &mut self.effects, now);
        }
        if is_tick || decision.is_some() {
            let Self { state, effects, claims, .. } = self;
            self.steering.announce_nodes(claims, &state.cluster, effects, now);
            crate::disruption::reattach_stayers(claims, &state.cluster, effects, now);
            self.routes.reconcile(state, effects, now);
            self.reports.send(self.disruptions.take_evictions_to_store(now), effects, now);
        }
        let grounds =
            Grounds { pools: self.disruptions.pools(), state: &self.state, claims: &self.claims, policies, now };
        self.marks.advance(&grounds, self.disruptions.is_evicting(), &mut self.effects);
        let next_tick = if self.is_busy() { self.claims.next_tick() } else { Timestamp::MAX };
        let looks = [next_tick, self.steering.next_look(), self.marks.next_look(), self.archive.due_at];
        Step {
            commands: self.take_commands(decision.is_some()),
            events: std::mem::take(&mut self.effects.outbox.events),
            decision,
            nominations: self.steering.take_nominations(),
            milestones: self.effects.milestones.take(),
            wake_at: looks.into_iter().fold(self.effects.timetable.next(), Timestamp::min),
        }
    }

    fn store_history(&mut self, decided: Option<Scope>, now: Timestamp) {
        self.rollouts.take_news().into_iter().for_each(|it| self.reports.want(Command::SaveRollouts(it)));
        let pools = self.disruptions.pools();
        if decided == Some(Scope::Review) {
            self.archive.note_review(pools);
        }
        if let Some(pools) = self.archive.take_due(pools, now) {
            self.reports.want(Command::SaveHistory(pools));
        }
    }

    /// Whether anything needs the next tick.
    fn is_busy(&self) -> bool {
        self.claims.active().next().is_some()
            || !self.effects.touched.is_empty()
            || !self.state.cluster.detached.is_empty()
            || self.disruptions.has_evictions_to_store()
            || self.routes.are_busy()
            || self.reports.are_pending()
    }

    /// The Fargate profiles whose deletion would stop pods.
    pub fn profiles_in_use(&self) -> BTreeSet<Text> {
        self.routes.profiles_in_use(&self.state.cluster)
    }
}
