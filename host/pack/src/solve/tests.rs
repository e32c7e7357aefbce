//! Problems that are divided into parts.

use std::sync::Arc;

use super::parts::{MOST_GROUPS, unconnected};
use super::{Problem, solve};
use crate::{Bin, Columns, ConflictCounters, Effort, Load, Mask, Simd};

/// Each pool has the same twelve offerings, and `groups` pods of random sizes that only it takes.
fn pack(pools: usize, groups: usize, threads: usize) -> (Vec<Bin>, f64) {
    let (mut room, mut prices) = (Columns::new(Simd::widest(), 2), Vec::new());
    for (size, memory) in [4, 8, 16, 32].into_iter().flat_map(|size| [2, 4, 8].map(|memory| (size, memory))) {
        (0..pools).for_each(|_| room.push(&[size * 1000 - 100, size * memory * 1000 - 500]));
        prices.extend(std::iter::repeat_n((size * (10 + memory)) as f64, pools));
    }
    let of_pool = |pool: usize| {
        let (mut rng, allowed) =
            (fastrand::Rng::with_seed(1), Arc::new(Mask::from_fn(12 * pools, |it| it % pools == pool)));
        let load = move |_| Load {
            need: [rng.i64(100..3000), rng.i64(100..12_000)].into_iter().collect(),
            allowed: allowed.clone(),
            conflicts: ConflictCounters::default(),
        };
        (0..groups).map(load)
    };
    let loads: Vec<Load> = (0..pools).flat_map(of_pool).collect();
    let (open, counts) = (Mask::all(prices.len()), vec![1; loads.len()]);
    let problem =
        Problem { room: &room, prices: &prices, open: &open, loads: &loads, counts: &counts, effort: Effort::Full };
    let bins = solve(problem, threads);
    let mut packed: Vec<usize> = bins.iter().flat_map(|bin| &bin.contents).map(|it| it.0).collect();
    packed.sort_unstable();
    assert!(packed.into_iter().eq(0..loads.len()));
    let cost = bins.iter().map(|bin| prices[bin.offering]).sum();
    (bins, cost)
}

#[test]
fn pools_that_share_no_pod_cost_together_what_they_cost_alone_on_any_number_of_threads() {
    let together = pack(30, 100, 1);
    assert_eq!(together.1, 30.0 * pack(1, 100, 1).1);
    assert_eq!(together, pack(30, 100, 3));
}

#[test]
fn dividing_a_crowd_costs_next_to_nothing() {
    let (whole, divided) = (pack(1, MOST_GROUPS, 2).1, pack(1, MOST_GROUPS + 1, 2).1);
    assert!(divided < whole * 1.002, "{divided} against {whole}");
}

#[test]
fn a_mask_joins_the_sets_that_it_overlaps() {
    let masks = [&[0, 1][..], &[70], &[2], &[], &[1, 2], &[70, 71]].map(|it| Mask::of(80, it.iter().copied()));
    assert_eq!(unconnected(80, &masks), [&[0, 2, 4][..], &[1, 5], &[3]]);
}
