//! Lets a new image or template prove itself on a canary before it replaces a pool's nodes, and stops one that fails.
//!
//! `members` tells old nodes from new, `health` judges the new, `progress` changes the phase, and `standing` says what
//! the phase means for the other components.

mod health;
mod members;
mod progress;
mod standing;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    LauncherKind, NodeClaim, NodePoolName, Pool, PoolRollout, Revision, RolloutGate, RolloutPhase, RolloutProgress,
    after,
};

use self::health::NotReady;
use self::members::{Members, is_outdated};
use self::progress::News;
use self::standing::Standing;
use crate::command::{Event, RolloutReport, Subject};
use crate::effects::Effects;
use crate::nodeclaim::{Fallback, NodeClaims};
use crate::state::State;

/// Two classes find a new image some minutes apart. So long, a pool waits for the one before it to begin.
const HEAD_START: SignedDuration = SignedDuration::from_mins(15);
/// Pods restart with no change that would bring a review.
const BETWEEN_LOOKS: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub(crate) struct Rollouts {
    records: tenon_model::Rollouts,
    standings: BTreeMap<NodePoolName, Standing>,
    not_ready: BTreeMap<NodePoolName, NotReady>,
    has_news: bool,
}

/// All that a look at the rollouts needs.
struct Look<'a> {
    state: &'a State,
    claims: &'a NodeClaims,
    /// The claims whose nodes have failed to start since the last look, each with why.
    unstarted: &'a [(NodeClaim, String)],
    now: Timestamp,
}

impl Rollouts {
    pub fn restore(&mut self, records: tenon_model::Rollouts) {
        self.records = records;
    }

    /// What to store for the next run, if that has changed.
    pub fn take_news(&mut self) -> Option<tenon_model::Rollouts> {
        std::mem::take(&mut self.has_news).then(|| self.records.clone())
    }

    pub fn gates(&self) -> BTreeMap<NodePoolName, RolloutGate> {
        self.standings.iter().filter_map(|(pool, it)| Some((pool.clone(), it.gate.clone()?))).collect()
    }

    pub fn fallbacks(&self) -> BTreeMap<NodePoolName, Fallback> {
        self.standings.iter().filter_map(|(pool, it)| Some((pool.clone(), it.fallback.clone()?))).collect()
    }

    pub fn reports(&self) -> BTreeMap<NodePoolName, RolloutReport> {
        self.standings.iter().map(|(pool, it)| (pool.clone(), it.report.clone())).collect()
    }

    /// The cloud has refused to launch the pool's last good revision, as when its image is deregistered.
    pub fn forget_last_good(&mut self, pool: &NodePoolName) {
        self.has_news |= self.records.get_mut(pool).and_then(|it| it.last_good.take()).is_some();
    }

    /// Call it before each plan.
    pub fn follow(&mut self, state: &State, claims: &mut NodeClaims, effects: &mut Effects, now: Timestamp) {
        let (resources, unstarted) = (&state.resources, std::mem::take(&mut claims.unstarted));
        let exists =
            |pool: &NodePoolName| resources.pools.contains_key(pool) || resources.unreadable_pools.contains_key(pool);
        self.has_news |= self.records.extract_if(.., |pool, _| !exists(pool)).count() > 0;
        self.standings.retain(|pool, _| resources.pools.contains_key(pool));
        self.not_ready.retain(|pool, _| self.standings.contains_key(pool));
        for pool in resources.pools.values().filter(|it| it.class.launcher != LauncherKind::Fargate) {
            let class = resources.classes.get(&pool.class).filter(|class| match &class.resolved {
                Some(resolved) => resolved.problem.is_none(),
                None => !state.options.awaits_resolution,
            });
            // Such a pool launches nothing, and what it would launch is not known.
            let Some(class) = class else { continue };
            let before = self.records.get(&pool.name).cloned().unwrap_or_default();
            let look = Look { state, claims, unstarted: &unstarted, now };
            let record = self.advance(pool, Revision::of(pool, class), before.clone(), &look, effects);
            let is_shielded = self.standings.get(&pool.name).is_some_and(|it| it.fallback.is_some());
            if record != before {
                // What the new revision fails to do must not slow the launches from the last good one.
                if is_shielded && progress_of(&record) != progress_of(&before) {
                    claims.failed_starts.forget(&pool.class);
                }
                self.records.insert(pool.name.clone(), record);
                self.has_news = true;
            }
        }
    }

    fn advance(
        &mut self,
        pool: &Pool,
        present: Revision,
        mut record: PoolRollout,
        look: &Look<'_>,
        effects: &mut Effects,
    ) -> PoolRollout {
        let (id, now) = (present.id(), look.now);
        self.standings.remove(&pool.name);
        let is_superseded = |(target, progress): &mut (Revision, RolloutProgress)| {
            target.id() != id || (progress.phase == RolloutPhase::Stopped && progress.attempt != pool.rollout_attempt)
        };
        let superseded = record.current.take_if(is_superseded);
        let has_nodes = || look.claims.iter().any(|it| it.claim.pool == pool.name && it.is_initialized());
        let has_passed = superseded
            .filter(|(_, it)| it.phase == RolloutPhase::Rolling && pool.disruption.canary.nodes > 0 && has_nodes());
        record.last_good = has_passed.map(|(target, _)| target).or(record.last_good);
        if record.current.is_none() && record.last_good.as_ref().is_some_and(|good| good.id() == id) {
            record.has_started = record.has_started || has_nodes();
            return record;
        }
        let members = Members::of(pool, &present.class, look.claims, &look.state.resources);
        let has_old_nodes = members.old.iter().any(|it| it.is_initialized());
        record.has_started |= has_old_nodes;
        let first_phase = match has_old_nodes {
            true => Some(RolloutPhase::Waiting),
            // A pool that grows from nothing has no pods to protect, but its nodes may fail to start.
            false => (!members.new.is_empty() && !members.has_new_nodes()).then_some(RolloutPhase::Rolling),
        };
        let can_go_back = record.last_good.is_some() && record.has_started;
        if let Some(phase) = first_phase.filter(|_| record.current.is_none() && can_go_back) {
            record.current = Some((present.clone(), progress::begin(phase, &pool.rollout_attempt, now)));
            self.not_ready.remove(&pool.name);
        }
        if let Some(current) = &mut record.current {
            self.step(pool, current, &members, look, effects);
            if !is_over(&current.1, &members, look) {
                let standing = Standing::new(pool, current, record.last_good.as_ref(), &members, &look.state.cluster);
                announce(pool, &standing.report, effects, now);
                self.standings.insert(pool.name.clone(), standing);
                return record;
            }
            let message = "No node of an earlier image or template is left.".into();
            effects.outbox.raise(Event::normal(Subject::NodePool(pool.name.clone()), "RolloutFinished", message), now);
        }
        match has_old_nodes || (can_go_back && !members.has_new_nodes()) {
            true => PoolRollout { current: None, ..record },
            false => PoolRollout { last_good: Some(present), has_started: members.has_new_nodes(), current: None },
        }
    }

    /// Judges the new nodes, and takes the rollout to the phase that it should be in.
    fn step(
        &mut self,
        pool: &Pool,
        (target, progress): &mut (Revision, RolloutProgress),
        members: &Members<'_>,
        Look { state, unstarted, now, .. }: &Look<'_>,
        effects: &mut Effects,
    ) {
        let (rules, cluster, now) = (&pool.disruption.canary, &state.cluster, *now);
        let is_new = |it: &NodeClaim| it.pool == pool.name && !is_outdated(it, pool, &target.class, &state.resources);
        let given_up = unstarted.iter().filter(|(claim, _)| is_new(claim)).map(|(claim, why)| (claim, &**why));
        let stalled =
            members.new.iter().filter(|it| it.is_stalled()).map(|it| (&it.claim, "A node has not initialised."));
        let failed: Vec<(&NodeClaim, &str)> = given_up.chain(stalled).collect();
        progress.failed_starts.extend(failed.iter().map(|(claim, _)| (claim.name.clone(), claim.created_at)));
        let last_started = members.new.iter().filter(|it| it.is_initialized()).map(|it| it.claim.created_at).max();
        progress.failed_starts.retain(|_, at| Some(*at) > last_started && progress.phase != RolloutPhase::Stopped);

        let (mut findings, patience) = (health::Findings::default(), (rules.ready_timeout, now));
        if rules.nodes > 0 && progress.phase != RolloutPhase::Waiting {
            health::note_healthy(&mut progress.healthy, &members.old, cluster, patience);
            let not_ready = self.not_ready.entry(pool.name.clone()).or_default();
            findings = health::examine(&members.new, &progress.healthy, not_ready, cluster, patience);
        }
        let news = News {
            members,
            findings: &findings,
            canaries: health::count_canaries(members, &progress.healthy, cluster),
            failed_start: failed.last().map(|(_, why)| *why),
            awaits_other_pool: match has_missed_a_deadline(members, state, now) {
                true => self.has_other_pool_stopped(pool),
                false => self.awaits_other_pool(pool, target, after(progress.since, HEAD_START) <= now, state),
            },
        };
        while let Some(phase) = progress::next_phase(progress, rules, &news, now) {
            if phase == RolloutPhase::Stopped {
                progress::stop(progress, &news);
                progress.attempt = pool.rollout_attempt.clone();
            } else {
                progress.failed_nodes.clear();
            }
            (progress.phase, progress.since) = (phase, now);
            effects.timetable.review_soon(now);
        }
        if progress.phase == RolloutPhase::Stopped {
            progress.failed_nodes.extend(findings.troubles.iter().map(|it| it.claim.clone()));
            progress.failed_nodes.retain(|name| members.new.iter().any(|it| it.claim.name == *name));
        }
        let is_watched = matches!(progress.phase, RolloutPhase::Waiting | RolloutPhase::Soaking)
            || (progress.phase == RolloutPhase::Canary && members.has_new_nodes());
        let soak_end = (progress.phase == RolloutPhase::Soaking).then(|| after(progress.since, rules.soak));
        let moments = [findings.undecided_until, soak_end, is_watched.then(|| after(now, BETWEEN_LOOKS))];
        moments.into_iter().flatten().filter(|at| now < *at).for_each(|at| effects.timetable.review_by(at));
    }

    fn has_other_pool_stopped(&self, pool: &Pool) -> bool {
        let other = pool.disruption.canary.after.as_ref().and_then(|name| self.records.get(name));
        other.and_then(progress_of).is_some_and(|(phase, _)| phase == RolloutPhase::Stopped)
    }

    fn awaits_other_pool(&self, pool: &Pool, target: &Revision, has_had_head_start: bool, state: &State) -> bool {
        let Some(name) = &pool.disruption.canary.after else { return false };
        let other = self.records.get(name).cloned().unwrap_or_default();
        let has_same_images =
            other.last_good.is_some_and(|good| !target.images().is_empty() && good.images() == target.images());
        !state.resources.pools.contains_key(name) || other.current.is_some() || !(has_same_images || has_had_head_start)
    }
}

fn progress_of(record: &PoolRollout) -> Option<(RolloutPhase, usize)> {
    record.current.as_ref().map(|(_, it)| (it.phase, it.failed_starts.len()))
}

fn is_over(progress: &RolloutProgress, members: &Members<'_>, look: &Look<'_>) -> bool {
    // A node that was drained before its replacement could be launched, or that failed to start, leaves only its pods.
    let has_waiting_pods = look.state.cluster.unbound.groups().next().is_some();
    let is_tried_again = !progress.failed_starts.is_empty() && has_waiting_pods;
    members.old.is_empty()
        && match progress.phase {
            RolloutPhase::Waiting => true,
            RolloutPhase::Canary => members.new.is_empty() && !has_waiting_pods,
            RolloutPhase::Rolling => members.has_new_nodes() || (members.new.is_empty() && !is_tried_again),
            RolloutPhase::Soaking | RolloutPhase::Stopped => false,
        }
}

fn has_missed_a_deadline(members: &Members<'_>, state: &State, now: Timestamp) -> bool {
    let mut missed = state.resources.controls.deadlines.values().filter(|it| !it.audit && it.at <= now);
    missed.any(|deadline| members.old.iter().filter_map(|it| it.node(&state.cluster)).any(|it| deadline.selects(it)))
}

/// The outbox drops an Event that it has sent lately.
fn announce(pool: &Pool, report: &RolloutReport, effects: &mut Effects, now: Timestamp) {
    let (subject, message) = (Subject::NodePool(pool.name.clone()), report.message.clone());
    let event = match report.phase {
        RolloutPhase::Stopped => Event::warning(subject, "RolloutStopped", message),
        _ => Event::normal(subject, "Rollout", message),
    };
    effects.outbox.raise(event, now);
}
