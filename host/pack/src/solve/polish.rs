//! Improves a finished packing: repacks its worst nodes, and joins nodes where that costs nothing.

use super::common::is_better;
use super::reduced_problem::ReducedProblem;
use super::search::Search;
use crate::load::{Bin, Load};

/// How many recent nodes each one tries to join.
const JOIN_WINDOW: usize = 24;

/// Returns the bins with the most efficient first.
pub(super) fn polish(search: &mut Search<'_>, mut bins: Vec<Bin>) -> Vec<Bin> {
    let pods: u64 = bins.iter().flat_map(|bin| &bin.contents).map(|&(_, count)| u64::from(count)).sum();
    if pods <= super::exact::MOST_PODS {
        return bins;
    }
    for round in 0..search.problem.effort.polishes() {
        bins = by_waste(search, bins);
        let waste: f64 = bins.iter().rev().take(8).map(|bin| waste(search, bin)).sum();
        if waste < search.problem.cost(&bins) * 1e-3 {
            break;
        }
        let worst = bins.split_off(bins.len().saturating_sub(2 + 2 * round));
        let repacked = search.dive(worst.iter().flat_map(|bin| bin.contents.iter().copied()).collect());
        let outcome = |bins: &[Bin]| (search.problem.cost(bins), bins.len());
        bins.extend(if is_better(outcome(&repacked), outcome(&worst)) { repacked } else { worst });
    }
    let bins = by_waste(search, bins);
    join(search.problem, bins)
}

/// What a node costs beyond what its pods are worth.
pub(super) fn waste(search: &Search<'_>, bin: &Bin) -> f64 {
    let worth: f64 = bin.contents.iter().map(|&(item, count)| search.worth[item] * f64::from(count)).sum();
    search.problem.prices[bin.offering] - worth
}

fn by_waste(search: &Search<'_>, bins: Vec<Bin>) -> Vec<Bin> {
    let mut ranked: Vec<(f64, Bin)> = bins.into_iter().map(|bin| (waste(search, &bin), bin)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().map(|(_, bin)| bin).collect()
}

fn join(problem: &ReducedProblem, bins: Vec<Bin>) -> Vec<Bin> {
    let mut joined: Vec<(Bin, Load)> = Vec::with_capacity(bins.len());
    for mut bin in bins {
        let mut load = problem.load_of(&bin.contents);
        loop {
            let recent = joined.iter().enumerate().rev().take(JOIN_WINDOW);
            let mut partners = recent.filter_map(|(index, (other, other_load))| {
                let apart = problem.prices[bin.offering] + problem.prices[other.offering];
                if load.conflicts.admits(&other_load.conflicts) == 0 {
                    return None;
                }
                let mut need = load.need.clone();
                crate::load::add(&mut need, &other_load.need, 1);
                let offering =
                    problem.room.fitting(&need, &load.allowed, 0).find(|&o| other_load.allowed.contains(o))?;
                is_better((problem.prices[offering], 1), (apart, 2)).then_some((index, offering))
            });
            let Some((index, offering)) = partners.next() else { break };
            let (other, other_load) = joined.remove(index);
            load.add(&other_load, 1);
            bin.offering = offering;
            bin.contents.extend(other.contents);
        }
        joined.push((bin, load));
    }
    joined.into_iter().map(|(bin, _)| bin).collect()
}
