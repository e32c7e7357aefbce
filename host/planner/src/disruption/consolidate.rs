//! Moves that only save money: removing empty nodes, emptying nodes into others, and repacking groups.

use tenon_model::{Reason, keys};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::consent::{Refusal, lateness};
use super::cost::eviction_cost;
use super::estimate::{Shortlists, repacked_price};
use super::pass::Pass;
use super::simulation::{Simulation, all_pods};

const MOST_NODES: usize = 12;
const MOST_PODS: usize = 1_000;
/// A node is left out of a move that keeps this share of its saving without it.
const ENOUGH_OF_THE_SAVING: f64 = 0.9;
/// Rounding in prices is no saving.
const LEAST_DOLLARS: f64 = 1e-6;
/// The packer counts a token price for prepaid nodes.
const PREPAID_ALLOWANCE: f64 = 2e-3;

/// A candidate with the estimates that rank it.
#[derive(Clone, Copy)]
struct Prospect<'c, 'a> {
    candidate: &'c Candidate<'a>,
    price: f64,
    /// What repacking it alone might save.
    waste: f64,
    cost: f64,
}

impl<'a> Pass<'_, 'a> {
    /// Returns the candidates that are not empty.
    pub(super) fn remove_empty<'c>(&mut self, candidates: &[&'c Candidate<'a>]) -> Vec<&'c Candidate<'a>> {
        let known_pods = self.index.pods;
        let is_empty =
            |it: &Candidate<'_>| it.pods.clone().all(|pod| eviction_cost(&known_pods[pod as usize].shape) == 0.0);
        let free = candidates.iter().copied().filter(|candidate| !self.involved.contains(candidate.row));
        let (mut empty, occupied): (Vec<&Candidate<'a>>, _) = free.partition(|candidate| is_empty(candidate));
        empty.sort_by(|a, b| self.price(b).total_cmp(&self.price(a)));
        for (&candidate, refusals) in empty.iter().zip(self.refusals(&empty, Some(Reason::Empty))) {
            let blocked = self.blocker(candidate, &refusals);
            match blocked.or_else(|| self.may_join(candidate, Reason::Empty, &[]).err()) {
                Some(blocked) => self.hold(candidate, Reason::Empty, blocked, Some(self.price(candidate))),
                None if self.involved.contains(candidate.row) => {}
                None => {
                    let simulation = self.simulate(&[candidate], all_pods(&[candidate]));
                    match simulation.outcome.unplaced.is_empty() && simulation.outcome.launches.is_empty() {
                        true => self.commit(simulation, Reason::Empty, false),
                        false => self.abandon(simulation),
                    }
                }
            }
        }
        occupied
    }

    pub(super) fn consolidate(&mut self, candidates: &[&Candidate<'a>]) {
        let mut shortlists = Shortlists::new();
        let (mut prospects, mut barred) = (Vec::new(), Vec::new());
        for (&candidate, refusals) in candidates.iter().zip(self.refusals(candidates, None)) {
            let (price, cost) = (self.price(candidate), self.disruption_cost(candidate.row));
            let waste = (price - repacked_price(self.index, candidate, &mut shortlists)).max(0.0);
            let prospect = Prospect { candidate, price, waste, cost };
            let unpriced = || Some(Blocked::node(self.unpriced.clone()?, None));
            match self.blocker(candidate, &refusals).or_else(unpriced) {
                Some(blocked) => barred.push((prospect, blocked)),
                None => prospects.push(prospect),
            }
        }
        match self.index.input.history.searches_from.filter(|at| self.now < *at) {
            Some(at) => self.review_by(Some(at)),
            None => self.search(&mut prospects),
        }
        for prospect in prospects {
            let blocked = self.may_join(prospect.candidate, Reason::Underutilized, &[]).err();
            barred.extend(blocked.map(|blocked| (prospect, blocked)));
        }
        barred.into_iter().for_each(|(prospect, blocked)| self.hold_if_wanted(prospect, blocked));
    }

    fn search(&mut self, prospects: &mut Vec<Prospect<'_, 'a>>) {
        // Emptying a node into others saves its whole price, so no move saves more for each eviction.
        prospects.sort_by(|a, b| (b.price / b.cost).total_cmp(&(a.price / a.cost)));
        for prospect in prospects.iter() {
            if self.is_available(prospect, &[]) && self.effort > 0 && self.fits_elsewhere(prospect.candidate) {
                self.attempt(vec![*prospect]);
            }
        }
        prospects.retain(|prospect| !self.involved.contains(prospect.candidate.row));
        prospects.sort_by(|a, b| (b.waste / b.cost).total_cmp(&(a.waste / a.cost)));
        self.repack(prospects);
    }

    /// Consolidation only saves money, so it waits until every pod may go.
    fn blocker(&self, candidate: &Candidate<'a>, refusals: &[Refusal]) -> Option<Blocked> {
        self.node_blocker(candidate)
            .or_else(|| {
                refusals.iter().max_by_key(|refusal| lateness(refusal.hold.until)).map(|refusal| refusal.hold.clone())
            })
            .or_else(|| {
                candidate.pods.clone().find_map(|pod| self.workload_counts.unsettled(self.index.pods[pod as usize]))
            })
    }

    fn hold_if_wanted(&mut self, Prospect { candidate, price, waste, .. }: Prospect<'_, 'a>, blocked: Blocked) {
        if self.involved.contains(candidate.row) {
            return;
        }
        self.review_by(blocked.until);
        if waste >= (price * candidate.pool.disruption.min_savings).max(LEAST_DOLLARS) {
            self.hold(candidate, Reason::Underutilized, blocked, Some(waste));
        } else if price >= LEAST_DOLLARS && self.fits_elsewhere(candidate) {
            self.hold(candidate, Reason::Underutilized, blocked, Some(price));
        }
    }

    fn is_available(&self, prospect: &Prospect<'_, 'a>, group: &[Prospect<'_, 'a>]) -> bool {
        !self.involved.contains(prospect.candidate.row)
            && self.may_join(prospect.candidate, Reason::Underutilized, &candidates(group)).is_ok()
    }

    /// Tries groups of nodes, the most wasteful first.
    fn repack(&mut self, ranked: &[Prospect<'_, 'a>]) {
        let mut queue: Vec<Prospect<'_, 'a>> = ranked.iter().rev().copied().collect();
        let mut jump_at = Some(self.effort / 2);
        while self.effort > 0 && !queue.is_empty() {
            // Nodes that only look wasteful must not use up every pass, so the rest of the effort moves with the clock.
            if jump_at.take_if(|effort| self.effort < *effort).is_some() {
                let minute = self.now.as_second().unsigned_abs() / 60;
                let offset = minute.wrapping_mul(2_654_435_761) as usize % queue.len();
                queue.rotate_right(offset);
            }
            let mut group = self.next_group(&mut queue);
            while !group.is_empty() && self.effort > 0 && !self.attempt(group.clone()) {
                let rest = group.split_off(group.len().div_ceil(2));
                if rest.is_empty() {
                    break;
                }
                queue.extend(rest.into_iter().rev().filter(|prospect| prospect.waste >= LEAST_DOLLARS));
            }
        }
    }

    /// Takes the next nodes that may go together from the end of the queue.
    fn next_group<'c>(&self, queue: &mut Vec<Prospect<'c, 'a>>) -> Vec<Prospect<'c, 'a>> {
        let Some(first) = std::iter::from_fn(|| queue.pop()).find(|it| self.is_available(it, &[])) else {
            return Vec::new();
        };
        let zone = |prospect: &Prospect<'_, 'a>| prospect.candidate.node.label(keys::ZONE);
        // Spread keeps most pods in their zone, so nodes of one zone merge best.
        let mut near: Vec<usize> = (0..queue.len()).rev().take(3 * MOST_NODES).collect();
        near.sort_by_key(|&index| zone(&queue[index]) != zone(&first));
        let (mut group, mut taken, mut pods) = (vec![first], Vec::new(), first.candidate.pods.len());
        for index in near {
            let more = queue[index].candidate.pods.len();
            if group.len() < MOST_NODES && pods + more <= MOST_PODS && self.is_available(&queue[index], &group) {
                group.push(queue[index]);
                taken.push(index);
                pods += more;
            }
        }
        taken.sort_unstable();
        taken.into_iter().rev().for_each(|index| _ = queue.remove(index));
        group.sort_by(|a, b| (b.waste / b.cost).total_cmp(&(a.waste / a.cost)));
        group
    }

    /// Commits a move of the group, or of the part of it that matters and that no policy vetoes.
    fn attempt(&mut self, mut group: Vec<Prospect<'_, 'a>>) -> bool {
        group.retain(|prospect| !self.involved.contains(prospect.candidate.row));
        let Some(mut simulation) = self.simulate_saving(&group, 0.0) else { return false };
        let (savings, mut needless) = (simulation.savings_per_hour, 0.0);
        let adds_little = |prospect: &&Prospect<'_, '_>| {
            needless += prospect.waste;
            needless <= savings * (1.0 - ENOUGH_OF_THE_SAVING)
        };
        let kept = group.len() - group[1..].iter().rev().take_while(adds_little).count();
        if kept < group.len() {
            self.abandon(simulation);
            let smaller = self.simulate_saving(&group[..kept], savings * ENOUGH_OF_THE_SAVING);
            let Some(best) = smaller.or_else(|| self.simulate_saving(&group, 0.0)) else { return false };
            simulation = best;
        }
        let vetoed = self.vetoes(&simulation);
        if vetoed.is_empty() {
            self.keep_cheap_alternatives(&mut simulation);
            self.commit(simulation, Reason::Underutilized, false);
            return true;
        }
        let savings = simulation.savings_per_hour / vetoed.len() as f64;
        self.abandon(simulation);
        for (candidate, blocked) in vetoed {
            self.involved.insert(candidate.row);
            self.hold(candidate, Reason::Underutilized, blocked, Some(savings));
        }
        self.attempt(group)
    }

    /// A simulation that places every pod and saves enough, and at least `least`.
    fn simulate_saving<'c>(&mut self, group: &[Prospect<'c, 'a>], least: f64) -> Option<Simulation<'c, 'a>> {
        let nodes = Some(candidates(group)).filter(|nodes| !nodes.is_empty())?;
        let least = least.max(LEAST_DOLLARS).max(self.least_savings(&nodes));
        let price: f64 = group.iter().map(|prospect| prospect.price).sum();
        let effort = self.effort;
        let simulation = self.simulate_quickly(&nodes, price * (1.0 + PREPAID_ALLOWANCE) - least);
        if simulation.outcome.unplaced.is_empty() && simulation.savings_per_hour >= least - 1e-12 {
            return Some(simulation);
        }
        self.plan.vain_effort += (effort - self.effort) as u32;
        self.abandon(simulation);
        None
    }
}

fn candidates<'c, 'a>(group: &[Prospect<'c, 'a>]) -> Vec<&'c Candidate<'a>> {
    group.iter().map(|prospect| prospect.candidate).collect()
}
