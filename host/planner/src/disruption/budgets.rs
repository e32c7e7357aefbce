//! How many more nodes may be disrupted, by each pool's budgets or a deadline's pace.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenon_model::{
    Blocker, BlockerKind, Budget, Launch, Node, NodeClass, NodePoolName, PlanInput, Pool, Portion, Reason, RolloutGate,
    Text, WindowState, keys,
};

use super::blocker::{Blocked, Checkpoint, is_overruled};
use super::candidate::Candidate;
use super::urgency::Urgency;

/// Repair stops when more of a pool than this is unhealthy: the cause is then unlikely to be the nodes.
const MOST_UNHEALTHY_PERCENT: usize = 20;

/// For a pool of so many nodes.
pub fn may_repair(unhealthy: usize, nodes: usize) -> bool {
    unhealthy <= (nodes * MOST_UNHEALTHY_PERCENT).div_ceil(100)
}

pub(super) struct Budgets<'a> {
    pools: BTreeMap<&'a NodePoolName, PoolCount<'a>>,
    /// By deadline: how many more of its nodes may start draining.
    paces: BTreeMap<&'a str, usize>,
    now: Timestamp,
}

struct PoolCount<'a> {
    nodes: usize,
    /// Draining, deleting or not ready.
    unavailable: usize,
    staged: usize,
    unhealthy: usize,
    is_cut_off: bool,
    /// With how many more outdated nodes it lets move.
    gate: Option<(&'a RolloutGate, usize)>,
    shifted_zones: &'a [Text],
    /// The budgets that apply now, each with when it ends.
    active: Vec<(usize, &'a Budget, Option<Timestamp>)>,
}

impl<'a> Budgets<'a> {
    /// `launches` are those for the pending pods.
    pub fn new(input: &'a PlanInput<'a>, launches: &[Launch], now: Timestamp) -> Self {
        let count = |(pool, class): (&'a Pool, Option<&'a NodeClass>)| {
            let is_member =
                |node: &&Node| node.managed.as_ref().is_some_and(|it| it.initialized && it.pool == pool.name);
            let count = |holds: fn(&Node) -> bool| input.nodes.iter().filter(is_member).filter(|it| holds(it)).count();
            let active = |(index, budget): (usize, &'a Budget)| match budget.active.as_ref().map(|it| it.state(now)) {
                Some(Some(WindowState { open, until })) => open.then_some((index, budget, Some(until))),
                None | Some(None) => Some((index, budget, None)),
            };
            // The pods of a node that was drained first are down until its replacement is up.
            let is_starting =
                |node: &&Node| node.managed.as_ref().is_some_and(|it| !it.initialized && it.pool == pool.name);
            let starting = || {
                input.nodes.iter().filter(is_starting).count()
                    + launches.iter().filter(|it| it.node_pool == pool.name).count()
            };
            let awaited = if pool.disruption.drains_first { starting() } else { 0 };
            let counted = PoolCount {
                nodes: count(|_| true),
                unavailable: count(|node| node.deleting || !node.ready) + awaited,
                staged: count(|node| node.managed.as_ref().is_some_and(|managed| managed.staged)),
                unhealthy: count(|node| node.unhealthy.is_some()),
                is_cut_off: class.is_some_and(|it| it.site.is_cut_off(input.nodes.iter())),
                gate: input.rollout_gates.get(&pool.name).map(|gate| (gate, gate.moves as usize)),
                shifted_zones: class.and_then(|it| it.resolved.as_ref()).map_or(&[], |it| &it.shifted_zones),
                active: pool.disruption.budgets.iter().enumerate().filter_map(active).collect(),
            };
            (&pool.name, counted)
        };
        let pace = |deadline: &'a tenon_model::Deadline| {
            let selected = || input.nodes.iter().filter(|node| node.managed.is_some() && deadline.selects(node));
            let is_stuck = |node: &Node| node.managed.as_ref().is_some_and(|it| it.is_stuck);
            let draining = selected().filter(|node| node.deleting && !is_stuck(node)).count();
            (&*deadline.name, deadline.pace.of(selected().count()).saturating_sub(draining))
        };
        let live = input.pool_offerings.iter().map(|offered| (&*offered.pool, Some(&*offered.class)));
        let deleted = input.deleted_pools.iter().map(|pool| (pool, None));
        Self {
            pools: live.chain(deleted).map(count).collect(),
            paces: input.controls.deadlines.values().map(pace).collect(),
            now,
        }
    }

    /// Checks that one more node may go, beside those of `group`.
    pub fn check(&self, candidate: &Candidate<'_>, reason: Reason, group: &[&Candidate<'_>]) -> Result<(), Blocked> {
        let (name, urgency) = (&candidate.pool.name, &Urgency { reason, ..candidate.urgency });
        let pool = &self.pools[name];
        let refuse = |by, until| Err(Blocked::node(by, until));
        if pool.is_cut_off {
            return refuse(Blocker::OutpostUnreachable(name.clone()), None);
        }
        if let Some(zone) = candidate.node.labels.text(keys::ZONE).filter(|zone| pool.shifted_zones.contains(zone)) {
            return refuse(Blocker::ZonalShift(zone.clone()), None);
        }
        if let Some((gate, moves)) = pool.gate.filter(|_| candidate.awaits_canary && reason == Reason::Drifted)
            && moves <= group.iter().filter(|other| other.awaits_canary && other.pool.name == *name).count()
        {
            return refuse(Blocker::Canary(gate.why.clone()), gate.until.filter(|until| self.now < *until));
        }
        if reason == Reason::Unhealthy {
            if !may_repair(pool.unhealthy, pool.nodes) {
                return refuse(Blocker::RepairLimit { pool: name.clone(), percent: MOST_UNHEALTHY_PERCENT }, None);
            }
        } else if let Some(deadline) = urgency.missed_deadline(self.now) {
            let beside = group.iter().filter(|other| other.urgency.deadline == Some(deadline)).count();
            if self.paces.get(&*deadline.name).is_some_and(|&pace| pace <= beside) {
                return refuse(Blocker::DeadlinePace(deadline.name.clone()), None);
            }
        }
        if is_overruled(BlockerKind::NodeBudget, urgency, Checkpoint::Plan, self.now) {
            return Ok(());
        }
        let unavailable = pool.unavailable + group.iter().filter(|other| other.pool.name == *name).count();
        let applying = pool.active.iter().filter(|(_, it, _)| it.reasons.is_empty() || it.reasons.contains(&reason));
        let spent = applying.filter(|(_, budget, _)| budget.nodes.of(pool.nodes) <= unavailable);
        let Some(&(index, budget, until)) = spent.min_by_key(|(_, budget, _)| budget.nodes.of(pool.nodes)) else {
            return Ok(());
        };
        let overruled_at = if reason == Reason::Expired { urgency.holds_end } else { urgency.deadline.map(|it| it.at) };
        // A budget above zero frees up when other nodes finish, at no known time.
        let until = until.into_iter().chain(overruled_at).min().filter(|_| budget.nodes.of(pool.nodes) == 0);
        refuse(Blocker::NodeBudget { pool: name.clone(), index }, until)
    }

    pub fn allowed(&self) -> Vec<(NodePoolName, Reason, u32)> {
        let reasons = [Reason::Empty, Reason::Underutilized, Reason::Drifted, Reason::Expired];
        let of_pool = |(name, pool): (&&NodePoolName, &PoolCount<'_>)| {
            reasons.map(|reason| {
                let applying =
                    pool.active.iter().filter(|(_, it, _)| it.reasons.is_empty() || it.reasons.contains(&reason));
                let most = applying.map(|(_, budget, _)| budget.nodes.of(pool.nodes)).fold(pool.nodes, usize::min);
                ((*name).clone(), reason, most.saturating_sub(pool.unavailable) as u32)
            })
        };
        self.pools.iter().flat_map(of_pool).collect()
    }

    /// Whether the node would have to stay even if no other were being disrupted.
    pub fn is_frozen(&self, candidate: &Candidate<'_>) -> bool {
        let pool = &self.pools[&candidate.pool.name];
        let applies = |it: &&Budget| it.reasons.is_empty() || it.reasons.contains(&candidate.urgency.reason);
        let mut budgets = pool.active.iter().map(|&(_, budget, _)| budget).filter(applies);
        pool.is_cut_off || budgets.any(|budget| budget.nodes.of(pool.nodes) == 0)
    }

    /// Checks that the node may be tainted while some of its pods stay, beside those of `group`. `is_timed`
    /// if it is known when each will leave.
    pub fn check_staging(
        &self,
        candidate: &Candidate<'_>,
        is_timed: bool,
        group: &[&Candidate<'_>],
    ) -> Result<(), Blocked> {
        let name = &candidate.pool.name;
        // Most nodes may need the same weekly window, and each that misses it adds a week to the upgrade.
        let most = candidate.pool.disruption.max_staged.or((!is_timed).then_some(Portion::DEFAULT));
        let pool = &self.pools[name];
        let staged = pool.staged + group.iter().filter(|it| it.pool.name == *name && !it.managed.staged).count();
        let is_overdue = candidate.urgency.missed_deadline(self.now).is_some();
        match candidate.managed.staged || is_overdue || most.is_none_or(|most| staged < most.of(pool.nodes)) {
            true => Ok(()),
            false => Err(Blocked::node(Blocker::MaxStaged(name.clone()), None)),
        }
    }

    pub fn spend(&mut self, candidate: &Candidate<'_>, stages: bool) {
        if let Some(pool) = self.pools.get_mut(&candidate.pool.name) {
            pool.unavailable += usize::from(candidate.node.ready);
            pool.gate.iter_mut().for_each(|(_, moves)| *moves = moves.saturating_sub(candidate.awaits_canary.into()));
            pool.staged += usize::from(stages && !candidate.managed.staged);
        }
        if let Some(pace) = candidate.urgency.deadline.and_then(|deadline| self.paces.get_mut(&*deadline.name)) {
            *pace = pace.saturating_sub(1);
        }
    }
}
