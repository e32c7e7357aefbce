//! How much of a fleet's price its commitments pay.

use std::sync::Arc;

use smallvec::SmallVec;

use super::commitments::{Applied, Commitments};

/// A node that a zonal Reserved Instance pays for still counts at this share of its price, so that none is wasted. Each
/// more flexible kind of commitment counts three times as much, and so is spared for what only it can cover.
const TOKEN_SHARE: f64 = 1e-4;
/// Less of a commitment than this is rounding.
const LEAST_IDLE: f64 = 1e-6;

/// One node's on-demand usage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Coverable {
    pub line: usize,
    pub list_price: f64,
    /// What falls away if it is covered: its price after discounts, without fees.
    pub price: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sums {
    instances: f64,
    list_price: f64,
    price: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    commitments: Arc<Commitments>,
    lines: Vec<Sums>,
}

impl Coverage {
    pub fn new(commitments: Arc<Commitments>) -> Self {
        Self { lines: vec![Sums::default(); commitments.lines()], commitments }
    }

    /// Counts so many such nodes in, or if that is negative out.
    pub fn add(&mut self, usage: Option<Coverable>, count: f64) {
        let Some(Coverable { line, list_price, price }) = usage else { return };
        let sums = &mut self.lines[line];
        *sums = match sums.instances + count {
            ..0.5 => Sums::default(),
            instances => {
                Sums { instances, list_price: sums.list_price + count * list_price, price: sums.price + count * price }
            }
        };
    }

    /// Tells `note` of each commitment in turn, with the share of it that is used and the dollars that it pays.
    fn apply(&self, mut note: impl FnMut(&Applied, f64, f64)) {
        let mut uncovered = SmallVec::<[f64; 128]>::from_elem(1.0, self.lines.len());
        for commitment in &self.commitments.all {
            let (mut left, mut paid) = (commitment.capacity, 0.0);
            for &(line, rate) in &commitment.rates {
                let sums = &self.lines[line];
                let whole = rate * if commitment.is_plan() { sums.list_price } else { sums.instances };
                if whole > 0.0 && left > 0.0 {
                    let share = uncovered[line].min(left / whole);
                    (left, paid) = (left - share * whole, paid + share * sums.price);
                    uncovered[line] -= share;
                }
            }
            let used = if commitment.capacity > 0.0 { 1.0 - left.max(0.0) / commitment.capacity } else { 0.0 };
            note(commitment, used, paid);
        }
    }

    /// The dollars an hour of the nodes' prices that commitments pay.
    pub fn covered(&self) -> f64 {
        let mut covered = 0.0;
        self.apply(|_, _, paid| covered += paid);
        covered
    }

    /// The same, less a token for what it uses up. Searches compare this.
    pub fn worth(&self) -> f64 {
        let mut worth = 0.0;
        self.apply(|commitment, _, paid| worth += paid * (1.0 - TOKEN_SHARE * 3_f64.powi(commitment.flexibility)));
        worth
    }

    /// What `measure` gains if so many such nodes are counted in.
    pub fn gain(&mut self, usage: Option<Coverable>, count: f64, measure: fn(&Self) -> f64) -> f64 {
        let Some(Coverable { line, .. }) = usage else { return 0.0 };
        let (sums, before) = (self.lines[line], measure(self));
        self.add(usage, count);
        let after = measure(self);
        self.lines[line] = sums;
        after - before
    }

    /// For each commitment, the share of it that is used.
    pub fn used_shares(&self) -> Vec<f64> {
        let mut shares = Vec::new();
        self.apply(|_, used, _| shares.push(used));
        shares
    }

    /// The position of each commitment that could cover more, with how much more at list prices.
    pub fn idle(&self) -> SmallVec<[(usize, f64); 4]> {
        let (mut idle, mut position) = (SmallVec::new(), 0);
        self.apply(|commitment, used, _| {
            let value = (1.0 - used) * commitment.list_value;
            idle.extend((value > LEAST_IDLE).then_some((position, value)));
            position += 1;
        });
        idle
    }
}
