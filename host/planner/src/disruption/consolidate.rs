//! Moves that only save money. Empty nodes go first. Then the nodes to keep are chosen for the whole cluster, and the
//! surplus ones are emptied into them. `repack` buys replacements for what remains.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenon_model::{Blocker, NodePoolName, Pod, Reason};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::consent::{Refusal, lateness};
use super::estimate::{Shortlists, repacked_price};
use super::pass::Pass;
use super::prospect::{LEAST_DOLLARS, Prospect};
use super::room::Room;
use super::simulation::all_pods;
use super::worth::Purchases;

/// The hurt of a node with nothing to evict. It keeps the order by price.
const LEAST_HURT: f64 = 1e-3;

impl<'a> Pass<'_, 'a> {
    pub(super) fn remove_empty(&mut self, candidates: &[&Candidate<'a>]) {
        let may_go = |it: &&Candidate<'a>| it.is_empty && it.is_settled && !self.involved.contains(it.row);
        let mut empty: Vec<&Candidate<'a>> = candidates.iter().copied().filter(may_go).collect();
        empty.sort_by(|a, b| self.price(b).total_cmp(&self.price(a)));
        for (&candidate, refusals) in empty.iter().zip(self.refusals(&empty, Some(Reason::Empty))) {
            let blocked = self.blocker(candidate, &refusals);
            match blocked.or_else(|| self.check_pace(candidate, Reason::Empty, &[]).err()) {
                Some(blocked) => self.hold(candidate, Reason::Empty, blocked, Some(self.price(candidate))),
                None if self.involved.contains(candidate.row) => {}
                None => {
                    let simulation = self.simulate(&[candidate], all_pods(&[candidate]));
                    match simulation.outcome.unplaced.is_empty() && simulation.outcome.launches.is_empty() {
                        true => _ = self.commit(simulation, Reason::Empty, false),
                        false => self.abandon(simulation),
                    }
                }
            }
        }
    }

    /// Returns the nodes that the plan had not taken away before, with the most dollars for each eviction first.
    pub(super) fn consolidate<'c>(&mut self, candidates: &[&'c Candidate<'a>]) -> Vec<Prospect<'c, 'a>> {
        let mut prospects = self.appraise(candidates);
        prospects.sort_by(|a, b| b.price_per_eviction().total_cmp(&a.price_per_eviction()));
        let open = self.destinations.clone();
        // Other nodes' pods would only keep such a node alive, and then have to move again.
        for it in prospects.iter().filter(|it| it.is_wasteful() && it.blocked.is_none()) {
            if self.has_idle_accelerators(it.candidate) {
                self.destinations.remove(it.candidate.row);
            }
        }
        self.choose_surplus(&mut prospects);
        self.note_surplus(&mut prospects);
        self.empty_surplus(&mut prospects);

        // The surplus nodes that stay for now keep their claim to the spare room.
        let mut room = Room::new(self.index);
        for it in prospects.iter().filter(|it| it.is_surplus && !self.involved.contains(it.candidate.row)) {
            room.take(self.index, it.candidate, &self.destinations);
        }
        self.repack(&prospects);
        room.give_back(self.index);

        let staying = prospects.iter().filter(|it| it.is_surplus && !self.involved.contains(it.candidate.row));
        staying
            .map(|it| it.candidate.row)
            .filter(|&row| open.contains(row))
            .for_each(|row| self.destinations.insert(row));
        self.report_holds(&prospects);
        prospects
    }

    fn appraise<'c>(&mut self, candidates: &[&'c Candidate<'a>]) -> Vec<Prospect<'c, 'a>> {
        let stays = |it: &&Candidate<'a>| self.destinations.contains(it.row);
        let candidates: Vec<&'c Candidate<'a>> = candidates.iter().copied().filter(stays).collect();
        let (refusals, mut shortlists) = (self.refusals(&candidates, None), Shortlists::new());
        let prospect = |(candidate, refusals): (&'c Candidate<'a>, Vec<Refusal>)| {
            let (price, hurt) = (self.price(candidate), self.hurt(candidate));
            let worth = repacked_price(self.index, candidate, &mut shortlists).min(price);
            let (lost_work, eviction_cost) =
                (self.lost_work(candidate, worth), candidate.pool.disruption.eviction_cost);
            let work_as_evictions = if eviction_cost > 0.0 { lost_work / eviction_cost } else { 0.0 };
            let unpriced = || Some(Blocked::node(self.unpriced.clone()?, None));
            Prospect {
                candidate,
                price,
                waste: price - worth,
                idle_share: self.unused_share(candidate).max((price - worth) / price.max(LEAST_DOLLARS)),
                hurt: (hurt + work_as_evictions).max(LEAST_HURT),
                cost: hurt * eviction_cost + lost_work,
                lasting_hours: f64::MIN_POSITIVE,
                floor: self.floor(candidate),
                blocked: self.blocker(candidate, &refusals).or_else(unpriced),
                is_surplus: false,
                surplus_since: None,
            }
        };
        candidates.into_iter().zip(refusals).map(prospect).collect()
    }

    /// Consolidation only saves money, so it waits until every pod may go. PodDisruptionBudgets then set the pace.
    fn blocker(&self, candidate: &Candidate<'a>, refusals: &[Refusal]) -> Option<Blocked> {
        let pods = || candidate.pods.clone().map(|pod| self.index.pods[pod as usize]);
        let tied = || self.evictions(candidate).filter(|(_, terms)| terms.may_be_tied).map(|(pod, _)| pod);
        let in_a_rollout = |pod: &Pod| Some(Blocked::pod(pod, self.workload_counts.rollout(&pod.shape)?, None));
        let latest = || refusals.iter().max_by_key(|refusal| lateness(refusal.hold.until));
        let of_a_gang =
            |pod: &Pod| Some(Blocked::pod(pod, Blocker::Gang(self.index.input.gangs.tying(&pod.shape)?), None));
        self.node_blocker(candidate)
            .or_else(|| latest().map(|refusal| refusal.hold.clone()))
            .or_else(|| tied().find_map(of_a_gang))
            .or_else(|| tied().find_map(in_a_rollout))
            .or_else(|| tied().find_map(|pod| self.pod_budgets.standing_refusal(pod)))
            .or_else(|| {
                let limited = pods().filter(|_| !self.eviction_limits.are_none());
                self.eviction_limits.lasting_refusal(&Vec::from_iter(limited.map(|pod| (pod, &candidate.pool.name))))
            })
    }

    /// Takes each node out of the destinations in turn, if the others have room for its pods.
    fn choose_surplus(&mut self, prospects: &mut [Prospect<'_, 'a>]) {
        let mut room = Room::new(self.index);
        // A rollout soon ends, and meanwhile its pods should leave the node.
        let may_go =
            |it: &Prospect<'_, 'a>| it.blocked.as_ref().is_none_or(|it| matches!(it.by, Blocker::Rollout { .. }));
        let mut order: Vec<&mut Prospect<'_, 'a>> = prospects.iter_mut().collect();
        order.sort_by(|a, b| b.idle_price_per_eviction().total_cmp(&a.idle_price_per_eviction()));
        for it in order {
            let is_free = may_go(it) && it.price >= LEAST_DOLLARS && !self.involved.contains(it.candidate.row);
            it.is_surplus = is_free && room.take(self.index, it.candidate, &self.destinations);
            if it.is_surplus {
                self.destinations.remove(it.candidate.row);
            }
        }
        room.give_back(self.index);
    }

    /// Notes since when each node has been surplus or wasteful, each pool's surplus, and so how long savings will last.
    fn note_surplus(&mut self, prospects: &mut [Prospect<'_, 'a>]) {
        let mut surplus = BTreeMap::<&NodePoolName, [f64; 2]>::new();
        for it in prospects.iter_mut().filter(|it| it.is_surplus || it.is_wasteful()) {
            let first_seen = if self.outlook(it.candidate).is_new { it.candidate.quiet_since } else { self.now };
            it.surplus_since = self.standing(it.candidate).surplus_since.or(Some(first_seen));
            let [prices, waste] = surplus.entry(&it.candidate.pool.name).or_default();
            *prices += if it.is_surplus { it.price } else { 0.0 };
            *waste += if it.blocked.is_none() { it.waste } else { 0.0 };
        }
        for (pool, outlook) in &mut self.outlooks.0 {
            // The surplus nodes would fill the room that the others waste, so the two do not add up.
            let [prices, waste] = surplus.get(pool).copied().unwrap_or_default();
            outlook.note_surplus(prices.max(waste));
        }
        for it in prospects {
            let unchanged_since = it.surplus_since.unwrap_or(self.now).min(it.candidate.quiet_since);
            it.lasting_hours = self.outlook(it.candidate).lasting_hours(self.now.duration_since(unchanged_since));
        }
    }

    fn empty_surplus(&mut self, prospects: &mut [Prospect<'_, 'a>]) {
        for it in prospects.iter_mut().filter(|it| it.is_surplus && it.price >= it.least_savings()) {
            if self.may_start(it, &[]) && self.effort > 0 && !self.attempt(vec![it], Purchases::None) {
                // A rule between pods is in the way, which one small replacement may be enough for.
                (it.is_surplus, it.waste) = (false, it.waste.max(it.price / 2.0));
                if !self.involved.contains(it.candidate.row) {
                    self.destinations.insert(it.candidate.row);
                }
            }
        }
    }

    fn due_at(&self, it: &Prospect<'_, 'a>) -> Timestamp {
        it.due_at(self.outlook(it.candidate).wait())
    }

    /// Whether nothing but its wait and the budgets keeps the node's pods from being moved.
    pub(super) fn is_free(&self, it: &Prospect<'_, 'a>) -> bool {
        it.candidate.may_evict() && it.blocked.is_none() && !self.involved.contains(it.candidate.row)
    }

    /// Whether a move of the node may start now, beside those of `group`.
    pub(super) fn may_start(&self, it: &Prospect<'_, 'a>, group: &[&Candidate<'a>]) -> bool {
        self.is_free(it)
            && self.due_at(it) <= self.now
            && self.check_pace(it.candidate, Reason::Underutilized, group).is_ok()
    }

    /// Says why each node stays whose move would pay.
    fn report_holds(&mut self, prospects: &[Prospect<'_, 'a>]) {
        let mut room = Room::new(self.index);
        for it in prospects.iter().filter(|it| it.candidate.may_evict()) {
            if self.involved.contains(it.candidate.row) {
                continue;
            }
            let wait =
                Some(self.due_at(it)).filter(|at| self.now < *at).map(|at| Blocked::node(Blocker::Wait, Some(at)));
            let budget = || self.check_pace(it.candidate, Reason::Underutilized, &[]).err();
            let Some(blocked) = it.blocked.clone().or(wait).or_else(budget) else { continue };
            let could_be_emptied = it.price >= it.least_savings()
                && (it.is_surplus
                    || (it.blocked.is_some() && room.has_place_for(self.index, it.candidate, &self.destinations)));
            let savings = if could_be_emptied { it.price } else { it.waste };
            if savings >= it.least_savings() {
                self.hold(it.candidate, Reason::Underutilized, blocked, Some(savings));
            } else if blocked.by != Blocker::Wait {
                self.review_by(blocked.until);
            }
        }
        room.give_back(self.index);
    }
}
