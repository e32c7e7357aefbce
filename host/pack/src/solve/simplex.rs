//! A revised simplex for `minimise c·x subject to A x ≥ b, x ≥ 0`, fed one column at a time.
//!
//! Column generation needs the duals after every pivot and a basis that stays warm, which the
//! pure-Rust solvers do not offer. Rounding error here can cost money but never validity.

use crate::simd::Simd;

const PIVOT_TOLERANCE: f64 = 1e-7;

pub(super) struct Simplex {
    simd: Simd,
    rows: usize,
    /// The basis inverse, column by column, each padded to whole vectors.
    inverse: Vec<[f64; 8]>,
    /// The column at each place in the basis; `None` for a surplus.
    basis: Vec<Option<usize>>,
    /// The unit of each row's surplus. It suits the row's figures, since the pivot tolerance is absolute.
    units: Vec<f64>,
    levels: Vec<f64>,
    duals: Vec<f64>,
    /// This and `factors` are a pivot's working space.
    direction: Vec<[f64; 8]>,
    factors: Vec<(usize, f64)>,
}

impl Simplex {
    /// Starts from columns `0..rows`, where column `i` costs `costs[i]` and covers `covers[i]` of row `i` alone.
    pub fn new(simd: Simd, demands: &[f64], covers: &[f64], costs: &[f64]) -> Self {
        let rows = demands.len();
        let stride = rows.div_ceil(8);
        let mut inverse = vec![[0.0; 8]; rows * stride];
        (0..rows).for_each(|row| inverse[row * stride + row / 8][row % 8] = 1.0 / covers[row]);
        // Slightly uneven demands keep ties, and so cycling, out of the ratio test.
        let levels = (0..rows).map(|row| (demands[row] + 1e-7 * (1 + row * 7 % 31) as f64) / covers[row]).collect();
        let duals = (0..rows).map(|row| costs[row] / covers[row]).collect();
        Self {
            simd,
            rows,
            inverse,
            basis: (0..rows).map(Some).collect(),
            units: covers.to_vec(),
            levels,
            duals,
            direction: vec![[0.0; 8]; stride],
            factors: vec![(0, 0.0); rows],
        }
    }

    pub fn duals(&self) -> &[f64] {
        &self.duals
    }

    pub fn value(&self, entries: &[(usize, u32)]) -> f64 {
        entries.iter().map(|&(row, count)| self.duals[row] * f64::from(count)).sum()
    }

    /// The columns in use, with how much of each.
    pub fn solution(&self) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.basis.iter().zip(&self.levels).filter_map(|(column, &level)| Some(((*column)?, level)))
    }

    /// Brings in a column whose [`value`](Self::value) is above its cost.
    pub fn enter(&mut self, column: usize, entries: &[(usize, u32)], cost: f64) {
        let reduced_cost = cost - self.value(entries);
        self.pivot(Some(column), entries.iter().map(|&(row, count)| (row, f64::from(count))), reduced_cost);
        // A negative dual means that covering its row more than needed is cheaper.
        for _ in 0..self.rows {
            let reduced_cost = |row: usize| self.duals[row] * self.units[row];
            let Some(row) = (0..self.rows).find(|&row| reduced_cost(row) < -cost * 1e-9) else { break };
            if !self.pivot(None, [(row, -self.units[row])].into_iter(), reduced_cost(row)) {
                break;
            }
        }
    }

    fn pivot(&mut self, column: Option<usize>, entries: impl Iterator<Item = (usize, f64)>, reduced_cost: f64) -> bool {
        let stride = self.direction.len();
        self.direction.fill([0.0; 8]);
        for (row, coefficient) in entries {
            self.simd.subtract_scaled(&mut self.direction, &self.inverse[row * stride..][..stride], -coefficient);
        }
        let direction = self.direction.as_flattened();
        let (mut leaving, mut step) = (None, f64::INFINITY);
        for (place, (&rate, &level)) in direction.iter().zip(&self.levels).enumerate() {
            // The first test seldom holds, which a processor can predict.
            if level < step * rate && rate > PIVOT_TOLERANCE {
                (leaving, step) = (Some(place), level / rate);
            }
        }
        let Some(leaving) = leaving else { return false };

        self.levels.iter_mut().zip(direction).for_each(|(level, rate)| *level = (*level - step * rate).max(0.0));
        self.levels[leaving] = step;
        self.basis[leaving] = column;
        let scale = 1.0 / direction[leaving];
        let (run, lane) = (leaving / 8, leaving % 8);
        // Listed without a branch, since zeros are common and follow no pattern.
        let mut count = 0;
        for row in 0..self.rows {
            let factor = self.inverse[row * stride + run][lane] * scale;
            self.factors[count] = (row, factor);
            count += usize::from(factor.abs() > 1e-13);
        }
        for &(row, factor) in &self.factors[..count] {
            let inverse = &mut self.inverse[row * stride..][..stride];
            self.simd.subtract_scaled(inverse, &self.direction, factor);
            inverse[run][lane] = factor;
            self.duals[row] += reduced_cost * factor;
        }
        true
    }
}
