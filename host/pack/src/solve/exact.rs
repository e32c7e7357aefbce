//! The cheapest packing of a handful of pods, by trying every way to divide them.

use super::common::{Counts, is_better};
use super::reduced_problem::ReducedProblem;
use crate::load::{Bin, Load};

/// The work grows as three to this power.
pub(super) const MOST_PODS: u64 = 8;

pub(super) fn cheapest_partition(problem: &ReducedProblem, wanted: &Counts) -> Vec<Bin> {
    let pods: Vec<usize> = wanted.iter().flat_map(|&(item, count)| std::iter::repeat_n(item, count as usize)).collect();
    let subsets = 1_usize << pods.len();

    // Each subset as one node, built on the subset without its lowest pod.
    let mut nodes: Vec<Option<(Load, usize)>> = vec![None; subsets];
    for subset in 1..subsets {
        let (pod, rest) = (&problem.items[pods[subset.trailing_zeros() as usize]], subset & (subset - 1));
        let load =
            if rest == 0 { Some(pod.clone()) } else { nodes[rest].as_ref().and_then(|(load, _)| load.joined(pod, 1)) };
        nodes[subset] = load.and_then(|load| problem.cheapest(&load).map(|offering| (load, offering)));
    }

    // For each subset: its cost and node count, and the node that holds its lowest pod.
    let mut best = vec![((0.0, 0), 0); subsets];
    for subset in 1..subsets {
        let lowest = subset & subset.wrapping_neg();
        let mut others = subset ^ lowest;
        best[subset] = ((f64::MAX, 0), 0);
        loop {
            let node = others | lowest;
            if let Some((_, offering)) = &nodes[node] {
                let (cost, count) = best[subset ^ node].0;
                let outcome = (cost + problem.prices[*offering], count + 1);
                if is_better(outcome, best[subset].0) {
                    best[subset] = (outcome, node);
                }
            }
            if others == 0 {
                break;
            }
            others = (others - 1) & (subset ^ lowest);
        }
    }

    let (mut bins, mut rest) = (Vec::new(), subsets - 1);
    while let Some((_, offering)) = &nodes[best[rest].1] {
        let node = best[rest].1;
        let contents = (0..pods.len()).filter(|pod| node >> pod & 1 == 1).map(|pod| (pods[pod], 1)).collect();
        bins.push(Bin { offering: *offering, contents });
        rest ^= node;
    }
    bins
}
