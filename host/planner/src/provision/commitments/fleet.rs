//! Some nodes, and what they leave of the commitments and the limits.

use tenon_pack::{Bin, Load, Quotas};

use crate::bill::Coverage;
use crate::index::PlanIndex;

/// Keeps the packer's prices above zero.
const LEAST_SHARE: f64 = 1e-5;

#[derive(Clone)]
pub(super) struct Fleet<'i, 'a> {
    pub index: &'i PlanIndex<'a>,
    pub bins: Vec<Bin>,
    pub coverage: Coverage,
    pub quotas: Quotas,
    total_price: f64,
}

impl<'i, 'a> Fleet<'i, 'a> {
    /// `quotas` are what the bins leave.
    pub fn new(index: &'i PlanIndex<'a>, bins: &[Bin], quotas: &Quotas) -> Self {
        let mut coverage = index.committed.coverage.clone();
        bins.iter().for_each(|bin| coverage.add(index.committed.of_offering(bin.offering), 1.0));
        let total_price = bins.iter().map(|bin| index.offerings.columns.price(bin.offering)).sum();
        Self { index, bins: bins.to_vec(), coverage, quotas: quotas.clone(), total_price }
    }

    /// The bill, but for a constant.
    pub fn cost(&self) -> f64 {
        self.total_price - self.coverage.worth()
    }

    pub fn price(&self, row: usize) -> f64 {
        self.index.offerings.columns.price(row)
    }

    /// What one more node adds to the cost (1), or what one of the fleet's does (-1).
    pub fn marginal(&mut self, row: usize, sign: f64) -> f64 {
        let gain = self.coverage.gain(self.index.committed.of_offering(row), sign, Coverage::worth);
        (self.price(row) - sign * gain).max(self.price(row) * LEAST_SHARE)
    }

    pub fn affords(&self, row: usize) -> bool {
        self.quotas.affords(self.index.offerings.columns.charges(row), &[])
    }

    pub fn push(&mut self, bin: Bin) {
        self.total_price += self.price(bin.offering);
        self.coverage.add(self.index.committed.of_offering(bin.offering), 1.0);
        self.quotas.exchange(self.index.offerings.columns.charges(bin.offering), &[]);
        self.bins.push(bin);
    }

    /// The last bin takes its place.
    pub fn remove(&mut self, position: usize) -> Bin {
        let bin = self.bins.swap_remove(position);
        self.total_price -= self.price(bin.offering);
        self.coverage.add(self.index.committed.of_offering(bin.offering), -1.0);
        self.quotas.exchange(&[], self.index.offerings.columns.charges(bin.offering));
        bin
    }

    pub fn cheapest_covered(&self, load: &Load, commitment: usize) -> Option<usize> {
        let offerings = &self.index.offerings;
        let covered = offerings.rows.mask(self.index.committed.offerings_of[commitment]);
        offerings.columns.room().first_fit(&load.need, &load.allowed.and(covered))
    }
}
