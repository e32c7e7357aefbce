//! The search for cheap nodes, with no quotas in sight.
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
mod polish;
mod reduced_problem;
mod relax;
mod search;
mod simplex;

pub(crate) use self::bound::least_cost;
pub(crate) use self::dominance::frontier;
use self::polish::polish;
use self::reduced_problem::ReducedProblem;
use self::search::Search;
use crate::columns::Columns;
use crate::effort::Effort;
use crate::load::{Bin, Load};
use crate::mask::Mask;

/// Packs `counts[group]` pods of each of `loads`, leaving out those that fit no `open` offering.
/// The most efficient nodes come first.
pub(crate) fn solve(
    room: &Columns,
    prices: &[f64],
    open: &Mask,
    loads: &[Load],
    counts: &[u32],
    effort: Effort,
) -> Vec<Bin> {
    let (problem, wanted) = ReducedProblem::new(room, prices, open, loads, counts, effort);
    let mut search = Search::new(&problem);
    let bins = search.dive(wanted);
    let bins = polish(&mut search, bins);
    problem.in_original_terms(bins)
}
