//! The rounds of one search: relax, fix some nodes, and repeat.

use super::common::Counts;
use super::reduced_problem::ReducedProblem;
use super::{classes, draw, exact, relax};
use crate::load::Bin;

/// What the rounds of one search share. Bins refer to the reduced problem's offerings and items.
pub(super) struct Search<'a> {
    pub problem: &'a ReducedProblem,
    /// Pods of each item that have no node yet.
    left: Vec<u32>,
    /// What a pod of each item costs, by the first relaxation that priced it.
    pub worth: Vec<f64>,
    /// The last relaxation's patterns, with an item standing for each class, to start the next from.
    hints: Vec<Bin>,
    experience: relax::Experience,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a ReducedProblem) -> Self {
        let items = problem.items.len();
        Self {
            problem,
            left: vec![0; items],
            worth: vec![0.0; items],
            hints: Vec::new(),
            experience: relax::Experience::new(problem),
        }
    }

    /// Relaxes, fixes some nodes, and repeats until every pod has one.
    pub fn dive(&mut self, wanted: Counts) -> Vec<Bin> {
        wanted.iter().for_each(|&(item, count)| self.left[item] += count);
        let mut live: Vec<usize> = wanted.into_iter().map(|(item, _)| item).collect();
        live.sort_unstable();
        live.dedup();
        let mut bins = Vec::new();
        let mut standard = draw::Standard::default();
        while !live.is_empty() {
            let pods = self.pods_left(&live);
            if pods <= exact::MOST_PODS {
                let rest = live.iter().map(|&item| (item, std::mem::take(&mut self.left[item]))).collect();
                bins.extend(exact::cheapest_partition(self.problem, &rest));
                break;
            }
            let hints = std::mem::take(&mut self.hints);
            let mut met_target = true;
            for batch in classes::classify(self.problem, &live, &self.left) {
                let relaxation = relax::relax(self.problem, &batch, &hints, &mut self.experience);
                self.remember(&batch, &relaxation);
                met_target &= draw::draw(self.problem, batch, &relaxation, standard, &mut self.left, &mut bins);
            }
            standard = standard.after_round(met_target);
            live.retain(|&item| self.left[item] > 0);
        }
        bins
    }

    fn pods_left(&self, live: &[usize]) -> u64 {
        live.iter().map(|&item| u64::from(self.left[item])).sum()
    }

    fn remember(&mut self, batch: &classes::Batch, relaxation: &relax::Relaxation) {
        for (class, &value) in batch.classes.iter().zip(&relaxation.values) {
            for &item in &class.members {
                if self.worth[item] == 0.0 {
                    self.worth[item] = class.worth(self.problem, item, value).max(f64::MIN_POSITIVE);
                }
            }
        }
        for (pattern, _) in &relaxation.patterns {
            // The last member is drawn last, so it is the likeliest to be there next round.
            let stand_in = |&(class, count): &(usize, u32)| Some((*batch.classes[class].members.last()?, count));
            self.hints.push(Bin {
                offering: pattern.offering,
                contents: pattern.contents.iter().filter_map(stand_in).collect(),
            });
        }
    }
}
