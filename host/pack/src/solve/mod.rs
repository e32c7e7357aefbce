//! The search for cheap nodes, with no quotas in sight.
//!
//! `parts` divides a large problem into ones that can be solved side by side. For each:
//!
//! 1. `dominance` drops the offerings that another beats in every way. `reduced_problem` merges equal groups as items.
//! 2. `classes` sorts the items into few enough classes for a small linear programme.
//! 3. `relax` solves it by column generation: how many of which node patterns cover the classes.
//! 4. `draw` turns the surest patterns into nodes with real pods. What is left goes back to step 2.
//! 5. `exact` solves the last few pods outright, and `polish` repacks the least efficient nodes.

mod blend;
mod bound;
mod classes;
mod common;
mod dominance;
mod draw;
mod exact;
mod fill;
mod parts;
mod polish;
mod problem;
mod reduced_problem;
mod relax;
mod search;
mod simplex;
#[cfg(test)]
mod tests;

pub(crate) use self::bound::least_cost;
pub(crate) use self::dominance::frontier;
use self::polish::{polish, waste};
pub(crate) use self::problem::Problem;
use self::reduced_problem::ReducedProblem;
use self::search::Search;
use crate::load::Bin;
use crate::parallel::in_parallel;

/// Leaves out the pods that fit no open offering. The most efficient nodes come first. They are the same on any number
/// of threads.
pub(crate) fn solve(problem: Problem<'_>, threads: usize) -> Vec<Bin> {
    let parts = parts::divide(problem);
    let mut bins: Vec<(f64, Bin)> =
        in_parallel(&parts, threads, |groups| solve_part(problem, groups)).into_iter().flatten().collect();
    if parts.len() > 1 {
        bins.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    bins.into_iter().map(|(_, bin)| bin).collect()
}

/// Each bin comes with what it wastes.
fn solve_part(problem: Problem<'_>, groups: &[usize]) -> Vec<(f64, Bin)> {
    let (problem, wanted) = ReducedProblem::new(problem, groups);
    let mut search = Search::new(&problem);
    let bins = search.dive(wanted);
    let bins = polish(&mut search, bins);
    let wastes: Vec<f64> = bins.iter().map(|bin| waste(&search, bin)).collect();
    wastes.into_iter().zip(problem.in_original_terms(bins)).collect()
}
