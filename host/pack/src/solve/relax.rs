//! The linear relaxation of one batch, by column generation: the cheapest mix of node patterns that
//! covers every class, if nodes could be bought in fractions.

use ahash::AHashMap;
use fastrand::Rng;

use super::classes::Batch;
use super::fill::{FillWeights, Filler, in_lanes, resource_prices};
use super::reduced_problem::ReducedProblem;
use super::simplex::Simplex;
use crate::load::{self, Bin, times_fitting};

/// A pattern must beat its price by this share to be worth a pivot.
const LEAST_GAIN: f64 = 1e-4;
const MOST_SWEEPS: usize = 60;
/// A late round is a small part of the bill, so its gain is measured against this share of the whole.
const SHARE_OF_THE_WHOLE: f64 = 0.3;
/// Each hint that enters moves the duals, which may make an earlier one worthwhile.
const HINT_PASSES: usize = 4;
/// How often a fill follows the best blend, and not random weights: for an empty node, and for a pattern in use.
const BLENDING: [f32; 2] = [0.7, 0.5];

pub(super) struct Relaxation {
    /// Bins of classes, each with how many nodes of it the mix has.
    pub patterns: Vec<(Bin, f64)>,
    /// What one pod of each class adds to the cost.
    pub values: Vec<f64>,
    pub cost: f64,
}

/// What one relaxation learns for the next.
pub(super) struct Experience {
    rng: Rng,
    /// For each offering, how much of its price its recent patterns were worth. `None` until it is tried.
    promise: Vec<Option<f64>>,
    /// The cost of the dearest relaxation.
    stake: f64,
}

impl Experience {
    pub fn new(problem: &ReducedProblem) -> Self {
        Self { rng: Rng::with_seed(0), promise: vec![None; problem.prices.len()], stake: 0.0 }
    }

    /// Offerings that have been far from paying off are tried only now and then.
    fn is_worth_trying(&mut self, offering: usize) -> bool {
        match self.promise[offering] {
            None | Some(0.98..) => true,
            Some(0.9..) => self.rng.usize(..4) == 0,
            Some(_) => self.rng.usize(..12) == 0,
        }
    }

    fn note(&mut self, offering: usize, efficiency: f64) {
        let faded = self.promise[offering].map_or(0.0, |promise| 0.5 * (promise + efficiency));
        self.promise[offering] = Some(efficiency.max(faded));
    }
}

pub(super) fn relax(problem: &ReducedProblem, batch: &Batch, hints: &[Bin], experience: &mut Experience) -> Relaxation {
    let mut filler = Filler::new(problem, batch);
    let mut master = Master::new(problem, batch, &filler);
    let hinted = adapt(batch, &filler, hints);
    for hint in hinted.iter().cycle().take(HINT_PASSES * hinted.len()) {
        let efficiency = master.efficiency(hint);
        if efficiency > 1.0 + LEAST_GAIN {
            master.offer(hint.clone(), efficiency);
        }
    }
    for _ in 0..MOST_SWEEPS {
        let before = master.cost();
        sweep(batch, &mut master, &mut filler, experience);
        if before - master.cost() < problem.effort.stall() * master.cost().max(experience.stake * SHARE_OF_THE_WHOLE) {
            break;
        }
    }
    experience.stake = experience.stake.max(master.cost());
    master.finish()
}

/// Looks for better patterns: from nothing on each offering, and from part of each pattern in use.
fn sweep(batch: &Batch, master: &mut Master<'_>, filler: &mut Filler<'_>, experience: &mut Experience) {
    let prices = resource_prices(batch, master.simplex.duals());
    let mut extend = |master: &mut Master<'_>, mut pattern: Bin, blending: f32, rng: &mut Rng| {
        let fill_weights =
            (rng.f32() >= blending).then(|| FillWeights::plain(&prices, filler.room(pattern.offering)).varied(rng));
        let values = in_lanes(master.simplex.duals().iter().copied());
        filler.fill(pattern.offering, &values, fill_weights.as_ref(), &mut pattern.contents);
        let efficiency = master.efficiency(&pattern);
        master.offer(pattern, efficiency);
        efficiency
    };
    for offering in 0..master.problem.prices.len() {
        if experience.is_worth_trying(offering) {
            let efficiency = extend(master, Bin { offering, contents: Vec::new() }, BLENDING[0], &mut experience.rng);
            experience.note(offering, efficiency);
        }
    }
    // A pattern in use is worth exactly its price, so any improvement to it is a gain.
    let rng = &mut experience.rng;
    for (column, _) in master.simplex.solution().collect::<Vec<_>>() {
        let mut pattern = master.used[column].clone();
        let cut = rng.usize(..pattern.contents.len());
        for (index, (_, count)) in pattern.contents.iter_mut().enumerate() {
            if index == cut || rng.u8(..4) == 0 {
                *count -= rng.u32(..=*count);
            }
        }
        pattern.contents.retain(|&(_, count)| count > 0);
        extend(master, pattern, BLENDING[1], rng);
    }
    master.reuse_spares();
}

/// The restricted problem: the patterns found so far.
struct Master<'a> {
    problem: &'a ReducedProblem,
    simplex: Simplex,
    /// Patterns that have entered the basis, by column number.
    used: Vec<Bin>,
    /// Patterns that may become worthwhile as the duals move.
    spare: Vec<Bin>,
}

impl<'a> Master<'a> {
    /// Starts with each class alone on the offering that suits it best.
    fn new(problem: &'a ReducedProblem, batch: &Batch, filler: &Filler<'_>) -> Self {
        let alone = |(row, class): (usize, &super::classes::Class)| {
            let count = |offering| times_fitting(&class.need, filler.room(offering), class.per_node).max(1);
            let options = class.allowed.iter().map(|offering| (offering, count(offering)));
            let per_pod = |&(offering, count): &(usize, u32)| problem.prices[offering] / f64::from(count);
            let (offering, count) =
                options.min_by(|a, b| per_pod(a).total_cmp(&per_pod(b))).expect("a class suits an offering");
            Bin { offering, contents: vec![(row, count)] }
        };
        let used: Vec<Bin> = batch.classes.iter().enumerate().map(alone).collect();
        let demands: Vec<f64> = batch.classes.iter().map(|class| f64::from(class.pods)).collect();
        let covers: Vec<f64> = used.iter().map(|pattern| f64::from(pattern.contents[0].1)).collect();
        let costs: Vec<f64> = used.iter().map(|pattern| problem.prices[pattern.offering]).collect();
        Self { problem, simplex: Simplex::new(problem.room.simd(), &demands, &covers, &costs), used, spare: Vec::new() }
    }

    fn efficiency(&self, pattern: &Bin) -> f64 {
        self.simplex.value(&pattern.contents) / self.problem.prices[pattern.offering]
    }

    fn cost(&self) -> f64 {
        self.simplex.solution().map(|(column, level)| level * self.problem.prices[self.used[column].offering]).sum()
    }

    fn offer(&mut self, pattern: Bin, efficiency: f64) {
        if efficiency > 1.0 + LEAST_GAIN {
            self.simplex.enter(self.used.len(), &pattern.contents, self.problem.prices[pattern.offering]);
            self.used.push(pattern);
        } else if efficiency > 0.99 {
            self.spare.push(pattern);
        }
    }

    /// Offers known patterns again, which is much cheaper than finding new ones.
    fn reuse_spares(&mut self) {
        for pattern in std::mem::take(&mut self.spare) {
            let efficiency = self.efficiency(&pattern);
            self.offer(pattern, efficiency);
        }
    }

    fn finish(self) -> Relaxation {
        let patterns = self.simplex.solution().filter(|&(_, level)| level > 1e-4);
        Relaxation {
            patterns: patterns.map(|(column, level)| (self.used[column].clone(), level)).collect(),
            values: self.simplex.duals().iter().map(|dual| dual.max(0.0)).collect(),
            cost: self.cost(),
        }
    }
}

/// Turns bins of items into patterns of this batch's classes, cut down to what is left and fits.
fn adapt(batch: &Batch, filler: &Filler<'_>, hints: &[Bin]) -> Vec<Bin> {
    if hints.is_empty() {
        return Vec::new();
    }
    let rows = batch.classes.iter().enumerate();
    let row_of: AHashMap<usize, usize> =
        rows.flat_map(|(row, class)| class.members.iter().map(move |&item| (item, row))).collect();
    let adapted = hints.iter().map(|hint| {
        let mut room = filler.room(hint.offering).clone();
        let mut contents: Vec<(usize, u32)> = Vec::new();
        for (row, count) in hint.contents.iter().filter_map(|(item, count)| Some((*row_of.get(item)?, *count))) {
            let class = &batch.classes[row];
            let count = times_fitting(&class.need, &room, count.min(class.per_node));
            if count > 0 && class.allowed.contains(hint.offering) && contents.iter().all(|&(other, _)| other != row) {
                load::add(&mut room, &class.need, -i64::from(count));
                contents.push((row, count));
            }
        }
        Bin { offering: hint.offering, contents }
    });
    adapted.filter(|pattern| !pattern.contents.is_empty()).collect()
}
