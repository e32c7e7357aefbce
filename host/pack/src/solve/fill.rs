//! Fills one offering with the classes that are worth most: a greedy multi-dimensional knapsack.

use smallvec::SmallVec;

use super::blend::Blend;
use super::classes::Batch;
use super::common::Counts;
use super::reduced_problem::ReducedProblem;
use crate::load::{self, Amounts};
use crate::simd::{Contest, LANES, Lanes, Simd};

pub(super) type Figures = SmallVec<[f32; 8]>;

/// How a fill weighs its candidates. Varying it finds different patterns.
pub(super) struct FillWeights {
    /// How much each resource matters; they sum to about one.
    pub shares: Figures,
    /// Near zero it favours value per size; larger, value alone, and so large pods.
    pub bias: f32,
}

/// A batch's needs, laid out for the vector kernel.
pub(super) struct Filler<'a> {
    simd: Simd,
    batch: &'a Batch,
    needs: Vec<Lanes>,
    /// For each offering, 1 for the classes that it suits and 0 for the rest.
    suits: Vec<Lanes>,
    rooms: Vec<Amounts>,
    values: Vec<Lanes>,
    taken: Vec<u32>,
    blend: Blend,
    /// The room and the weights of a [`Contest`], kept to save making them for each.
    figures: [Vec<f32>; 2],
}

impl<'a> Filler<'a> {
    pub fn new(problem: &ReducedProblem, batch: &'a Batch) -> Self {
        let dimensions = problem.room.dimensions() + batch.rule_caps.len();
        let runs = batch.classes.len().div_ceil(LANES);
        let mut needs = vec![[0.0; LANES]; runs * dimensions];
        let mut suits = vec![[0.0; LANES]; runs * problem.prices.len()];
        for (row, class) in batch.classes.iter().enumerate() {
            let (run, lane) = (row / LANES, row % LANES);
            class.need.iter().enumerate().for_each(|(d, &amount)| needs[run * dimensions + d][lane] = amount as f32);
            class.allowed.iter().for_each(|offering| suits[offering * runs + run][lane] = 1.0);
        }
        let room = |offering| problem.room.row(offering).into_iter().chain(batch.rule_caps.iter().copied()).collect();
        let rooms = (0..problem.prices.len()).map(room).collect();
        let (values, taken) = (vec![[0.0; LANES]; runs], vec![0; batch.classes.len()]);
        let (blend, figures) = (Blend::new(dimensions), std::array::from_fn(|_| vec![0.0; dimensions]));
        Self { simd: problem.room.simd(), batch, needs, suits, rooms, values, taken, blend, figures }
    }

    pub fn room(&self, offering: usize) -> &Amounts {
        &self.rooms[offering]
    }

    /// Adds classes to `contents`, which fit the offering, until nothing more does. Without `fill_weights`, it
    /// follows the best fractional blend.
    pub fn fill(
        &mut self,
        offering: usize,
        values: &[Lanes],
        fill_weights: Option<&FillWeights>,
        contents: &mut Counts,
    ) {
        let mut room = self.rooms[offering].clone();
        self.open(offering, values);
        for (row, count) in std::mem::take(contents) {
            self.take(row, count, &mut room, contents);
        }
        match fill_weights {
            Some(fill_weights) => {
                while let Some(row) = self.densest(&room, fill_weights) {
                    // Taking half leaves room to balance the resources with another class.
                    let half = load::times_fitting(&self.batch.classes[row].need, &room, u32::MAX).div_ceil(2);
                    self.take(row, half, &mut room, contents);
                }
            }
            None => while self.take_from_blend(&mut room, contents) {},
        }
        contents.iter_mut().for_each(|(row, count)| *count = std::mem::take(&mut self.taken[*row]));
    }

    /// Takes up to `wanted` of a class, and closes it if it can give no more.
    fn take(&mut self, row: usize, wanted: u32, room: &mut Amounts, contents: &mut Counts) {
        let class = &self.batch.classes[row];
        let count = load::times_fitting(&class.need, room, wanted.min(class.per_node - self.taken[row]));
        if count > 0 && self.taken[row] == 0 {
            contents.push((row, 0));
        }
        self.taken[row] += count;
        load::add(room, &class.need, -i64::from(count));
        if count == 0 || self.taken[row] == class.per_node {
            self.close(row);
        }
    }

    fn take_from_blend(&mut self, room: &mut Amounts, contents: &mut Counts) -> bool {
        let (batch, [rounded, weights]) = (self.batch, &mut self.figures);
        rounded.iter_mut().zip(&*room).for_each(|(rounded, &amount)| *rounded = amount as f32);
        self.blend.solve(room, |prices| {
            weights.iter_mut().zip(prices).for_each(|(weight, &price)| *weight = price as f32);
            let contest = Contest { values: &self.values, needs: &self.needs, room: rounded, weights, bias: 1e-12 };
            let row = self.simd.densest(&contest)?;
            Some((row, f64::from(self.values[row / LANES][row % LANES]), &batch.classes[row].need[..]))
        });
        let blend: SmallVec<[(usize, f64); 8]> = self.blend.parts().collect();
        let Some(&(most_wanted, _)) = blend.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else { return false };
        let short = |filler: &Self, row: usize, level: f64| {
            level >= f64::from(batch.classes[row].per_node - filler.taken[row] + 1)
        };
        // A class with too few pods changes the blend, so it is taken alone.
        let any_short = blend.iter().any(|&(row, level)| short(self, row, level));
        let mut took = false;
        for &(row, level) in &blend {
            if level >= 1.0 && (!any_short || short(self, row, level)) {
                self.take(row, level as u32, room, contents);
                took = true;
            }
        }
        if !took {
            self.take(most_wanted, 1, room, contents);
        }
        true
    }

    /// Makes every class that suits the offering a candidate.
    pub fn open(&mut self, offering: usize, values: &[Lanes]) {
        let suits = &self.suits[offering * self.values.len()..][..self.values.len()];
        let candidates = self.values.as_flattened_mut().iter_mut();
        for ((candidate, value), suits) in candidates.zip(values.as_flattened()).zip(suits.as_flattened()) {
            *candidate = value * suits;
        }
    }

    pub fn close(&mut self, row: usize) {
        self.values[row / LANES][row % LANES] = 0.0;
    }

    /// The best candidate for `room`. A resource weighs more as it runs out.
    pub fn densest(&mut self, room: &[i64], FillWeights { shares, bias }: &FillWeights) -> Option<usize> {
        let [rounded, weights] = &mut self.figures;
        for (((rounded, weight), &amount), share) in rounded.iter_mut().zip(&mut *weights).zip(room).zip(shares) {
            *rounded = amount as f32;
            *weight = share / rounded.max(1.0);
        }
        self.simd.densest(&Contest { values: &self.values, needs: &self.needs, room: rounded, weights, bias: *bias })
    }
}

pub(super) fn in_lanes(values: impl ExactSizeIterator<Item = f64>) -> Vec<Lanes> {
    let mut lanes = vec![[0.0; LANES]; values.len().div_ceil(LANES)];
    lanes.as_flattened_mut().iter_mut().zip(values).for_each(|(lane, value)| *lane = value as f32);
    lanes
}

/// Prices per resource that best explain the classes' values: a non-negative least-squares fit.
pub(super) fn resource_prices(batch: &Batch, values: &[f64]) -> Vec<f64> {
    let dimensions = batch.classes[0].need.len();
    let (mut gram, mut moments) = (vec![0.0; dimensions * dimensions], vec![0.0; dimensions]);
    for (class, &value) in batch.classes.iter().zip(values).filter(|(_, value)| **value > 0.0) {
        // Errors count relative to a class's value, and by its share of the bill.
        let weight = f64::from(class.pods) / value;
        for (a, &need) in class.need.iter().enumerate() {
            moments[a] += weight * need as f64 * value;
            class
                .need
                .iter()
                .enumerate()
                .for_each(|(b, &other)| gram[a * dimensions + b] += weight * need as f64 * other as f64);
        }
    }
    let mut prices = vec![0.0; dimensions];
    for _ in 0..24 {
        for (a, row) in gram.chunks(dimensions).enumerate().filter(|(a, row)| row[*a] > 0.0) {
            let explained: f64 = row.iter().zip(&prices).map(|(entry, price)| entry * price).sum();
            prices[a] = (prices[a] + (moments[a] - explained) / row[a]).max(0.0);
        }
    }
    prices
}

impl FillWeights {
    /// Weighs each resource by what the offering's room in it is worth.
    pub fn plain(resource_prices: &[f64], room: &[i64]) -> Self {
        let worth = || resource_prices.iter().zip(room).map(|(price, &amount)| price * amount as f64);
        let total = worth().sum::<f64>().max(f64::MIN_POSITIVE);
        // Even a free resource must not be squandered.
        Self { shares: worth().map(|worth| (worth / total) as f32 + 0.02).collect(), bias: 1e-6 }
    }

    pub fn varied(mut self, rng: &mut fastrand::Rng) -> Self {
        self.shares.iter_mut().for_each(|share| *share *= 0.5 + rng.f32());
        self.bias = [1e-6, 1e-6, 0.01, 0.05, 0.3][rng.usize(..5)];
        self
    }
}
