//! Whether a consolidation is worth its evictions, to the pools and to the teams.

use tenon_model::Reason;

use super::cost::least_savings;
use super::pass::{EFFORT, Pass};
use super::prospect::{Prospect, candidates};
use super::simulation::{Leeway, Simulation};
use super::vetoes::Vetoes;
use crate::bill::{Coverable, Coverage};

/// A node is left out of a move that keeps this share of its saving without it.
const ENOUGH_OF_THE_SAVING: f64 = 0.9;
/// The packer counts a token price for prepaid nodes.
const PREPAID_ALLOWANCE: f64 = 2e-3;

/// Which nodes a move may launch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purchases {
    None,
    Any,
}

type Group<'g, 'c, 'a> = Vec<&'g Prospect<'c, 'a>>;

impl<'a> Pass<'_, 'a> {
    /// Commits a move of the group, or of the part of it that matters and that no policy vetoes.
    pub(super) fn attempt(&mut self, mut group: Group<'_, '_, 'a>, purchases: Purchases) -> bool {
        group.retain(|prospect| !self.involved.contains(prospect.candidate.row));
        let Some(mut simulation) = self.simulate_saving(&mut group, 0.0, purchases, Leeway::ALL) else { return false };
        let (savings, mut needless) = (simulation.savings_per_hour, 0.0);
        let adds_little = |prospect: &&&Prospect<'_, '_>| {
            needless += prospect.waste - prospect.repayment();
            needless <= savings * (1.0 - ENOUGH_OF_THE_SAVING)
        };
        let kept = group.len() - group[1..].iter().rev().take_while(adds_little).count();
        if kept < group.len() {
            self.abandon(simulation);
            let spared: f64 = group[kept..].iter().map(|it| it.repayment()).sum();
            let mut smaller = group[..kept].to_vec();
            simulation = match self.simulate_saving(
                &mut smaller,
                savings * ENOUGH_OF_THE_SAVING - spared,
                purchases,
                Leeway::ALL,
            ) {
                Some(simulation) => {
                    group = smaller;
                    simulation
                }
                None => match self.simulate_saving(&mut group, 0.0, purchases, Leeway::ALL) {
                    Some(simulation) => simulation,
                    None => return false,
                },
            };
        }
        let vetoes = self.vetoes(&simulation);
        if vetoes.nodes.is_empty() {
            self.keep_cheap_alternatives(&mut simulation, &group);
            self.commit(simulation, Reason::Underutilized, false);
            return true;
        }
        let savings = simulation.savings_per_hour / vetoes.nodes.len() as f64;
        self.abandon(simulation);
        if self.attempt_second_best(&group, &vetoes, purchases) {
            // What is left of the group may have a move of its own.
            self.attempt(group, purchases);
            return true;
        }
        for (candidate, blocked) in vetoes.nodes {
            self.involved.insert(candidate.row);
            self.destinations.insert(candidate.row);
            self.hold(candidate, Reason::Underutilized, blocked, Some(savings));
        }
        self.attempt(group, purchases)
    }

    /// Commits the move to other destinations, or else a smaller one, if there is one that the policies approve.
    fn attempt_second_best(
        &mut self,
        group: &Group<'_, '_, 'a>,
        vetoes: &Vetoes<'_, 'a>,
        purchases: Purchases,
    ) -> bool {
        // No second best mends most vetoes, and they must leave effort for other teams' moves.
        if self.effort <= EFFORT / 2 || vetoes.are_pending() {
            return false;
        }
        let elsewhere = self.other_leeways(vetoes).into_iter().map(|leeway| (group.clone(), Purchases::Any, leeway));
        let halves = std::iter::successors(Some(vetoes.nodes.len() / 2), |count| Some(count / 2));
        let smaller = halves.take_while(|&count| count > 0).map(|count| {
            let stays =
                |it: &&Prospect<'_, 'a>| vetoes.nodes[count..].iter().any(|(node, _)| node.row == it.candidate.row);
            (group.iter().copied().filter(|it| !stays(it)).collect(), purchases, Leeway::ALL)
        });
        for (mut group, purchases, leeway) in elsewhere.chain(smaller) {
            let Some(mut simulation) = self.simulate_saving(&mut group, 0.0, purchases, leeway) else { continue };
            if self.vetoes(&simulation).nodes.is_empty() {
                self.keep_cheap_alternatives(&mut simulation, &group);
                self.commit(simulation, Reason::Underutilized, false);
                return true;
            }
            self.abandon(simulation);
        }
        false
    }

    /// A simulation that places every pod and saves enough, and at least `least`. A node that it would only replace by
    /// its twin leaves the group.
    fn simulate_saving<'c>(
        &mut self,
        group: &mut Group<'_, 'c, 'a>,
        least: f64,
        purchases: Purchases,
        leeway: Leeway,
    ) -> Option<Simulation<'c, 'a>> {
        let nodes = Some(candidates(group)).filter(|nodes| !nodes.is_empty())?;
        let price: f64 = group.iter().map(|prospect| prospect.price).sum();
        let ceiling = match purchases {
            Purchases::None => 0.0,
            Purchases::Any => price * (1.0 + PREPAID_ALLOWANCE) - least.max(least_savings(group, 0.0)),
        };
        let simulation = self.simulate_quickly(&nodes, ceiling, leeway);
        let Simulation { outcome, savings_per_hour, .. } = &simulation;
        let is_possible = outcome.unplaced.is_empty() && (purchases == Purchases::Any || outcome.launches.is_empty());
        let (size, enough) = (group.len(), least.max(least_savings(group, outcome.cost(self.index))));
        if is_possible && *savings_per_hour >= least {
            outcome.launches.iter().for_each(|launch| self.spare_twin(group, launch.offering));
        }
        if group.len() == size && is_possible && *savings_per_hour >= enough - 1e-12 {
            return Some(simulation);
        }
        self.abandon(simulation);
        (group.len() < size).then(|| self.simulate_saving(group, least, purchases, leeway))?
    }

    /// Takes out of the group a node that is what the offering would launch, and of several the one that hurts most.
    fn spare_twin(&self, group: &mut Group<'_, '_, 'a>, offering: usize) {
        let (added, committed) = (self.added(offering), &self.index.committed);
        // A zonal Reserved Instance tells zones apart.
        let line_of = |usage: Option<Coverable>| usage.map(|it| it.line);
        let is_twin = |it: &Prospect<'_, 'a>| {
            let node = self.existing(it.candidate.row);
            (&node.pool, &node.instance_type, &node.capacity_type)
                == (&added.pool, &added.instance_type, &added.capacity_type)
                && self.index.existing.nodes[it.candidate.row].full_price()
                    <= self.index.offerings.full_price(offering) + 1e-12
                && line_of(committed.of_node(&self.index.existing.nodes[it.candidate.row]))
                    == line_of(committed.of_offering(offering))
        };
        let twins = (0..group.len()).filter(|&position| is_twin(group[position]));
        if let Some(position) = twins.max_by(|&a, &b| group[a].hurt.total_cmp(&group[b].hurt)) {
            group.remove(position);
        }
    }

    /// Drops the alternatives that, if launched, could leave the move saving less than it must.
    fn keep_cheap_alternatives(&self, simulation: &mut Simulation<'_, 'a>, group: &[&Prospect<'_, 'a>]) {
        let (listing, committed) = (&self.index.offerings.rows.table, &self.index.committed);
        let slack = simulation.savings_per_hour - least_savings(group, simulation.outcome.cost(self.index));
        let markup = slack / simulation.outcome.cost(self.index).max(f64::MIN_POSITIVE);
        // A pool with `minValues` has said that finding capacity matters more.
        for launch in
            simulation.outcome.launches.iter_mut().filter(|it| listing.pool(it.offering).min_values.is_empty())
        {
            let mut others = committed.coverage.clone();
            others.add(committed.of_offering(launch.offering), -1.0);
            let mut billed = |row| {
                self.index.offerings.full_price(row) - others.gain(committed.of_offering(row), 1.0, Coverage::covered)
            };
            let ceiling = billed(launch.offering) + self.index.offerings.full_price(launch.offering) * markup;
            launch.alternatives.retain(|&row| billed(row) < ceiling);
        }
    }
}
