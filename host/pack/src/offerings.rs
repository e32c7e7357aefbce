//! What can be launched, and the limits on launching it.

use crate::columns::Columns;
use crate::load::{Bin, Load};
use crate::mask::Mask;
use crate::memo::Memo;
use crate::solve::Problem;

/// How much of a quota one node uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charge {
    pub quota: usize,
    pub amount: i64,
}

/// Offerings in order of price, so that the first that fits is the cheapest.
#[derive(Debug)]
pub struct Offerings {
    prices: Vec<f64>,
    room: Columns,
    charges: Vec<Charge>,
    /// Where each offering's `charges` begin, and where the last one's end.
    first_charges: Vec<u32>,
    memo: Memo,
}

impl Offerings {
    /// `prices` are above zero. `charges_of` gives each offering's charges.
    ///
    /// # Panics
    /// When `prices` are not in ascending order.
    pub fn new<I: IntoIterator<Item = Charge>>(
        prices: Vec<f64>,
        room: Columns,
        charges_of: impl Fn(usize) -> I,
    ) -> Self {
        assert!(prices.is_sorted(), "offerings are listed cheapest first");
        let mut charges = Vec::new();
        let ends = (0..prices.len()).map(|offering| {
            charges.extend(charges_of(offering));
            charges.len() as u32
        });
        let first_charges = std::iter::once(0).chain(ends).collect();
        Self { prices, room, charges, first_charges, memo: Memo::default() }
    }

    pub fn len(&self) -> usize {
        self.prices.len()
    }

    pub fn is_empty(&self) -> bool {
        self.prices.is_empty()
    }

    #[inline]
    pub fn price(&self, offering: usize) -> f64 {
        self.prices[offering]
    }

    pub(crate) fn prices(&self) -> &[f64] {
        &self.prices
    }

    pub fn room(&self) -> &Columns {
        &self.room
    }

    pub fn charges(&self, offering: usize) -> &[Charge] {
        &self.charges[self.first_charges[offering] as usize..self.first_charges[offering + 1] as usize]
    }

    pub fn cheapest(&self, load: &Load) -> Option<usize> {
        self.room.first_fit(&load.need, &load.allowed)
    }

    /// The cheapest nodes that are found for a problem with these offerings' room and prices.
    pub(crate) fn solve(&self, problem: Problem<'_>, threads: usize) -> Vec<Bin> {
        self.memo.solve(problem, threads)
    }

    pub(crate) fn least_cost(&self, open: &Mask, loads: &[Load], counts: &[u32]) -> f64 {
        self.memo.least_cost(&self.room, &self.prices, open, loads, counts)
    }
}

/// What is left of each limit, such as a pool's CPUs or a rack's slots.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quotas(pub Vec<i64>);

impl Quotas {
    /// Whether a node with the charges `new` can be launched in place of one with the charges `old`.
    pub fn affords(&self, new: &[Charge], old: &[Charge]) -> bool {
        new.iter().all(|charge| {
            let refund: i64 = old.iter().filter(|old| old.quota == charge.quota).map(|old| old.amount).sum();
            charge.amount <= self.0[charge.quota] + refund
        })
    }

    pub fn exchange(&mut self, new: &[Charge], old: &[Charge]) {
        old.iter().for_each(|charge| self.0[charge.quota] += charge.amount);
        new.iter().for_each(|charge| self.0[charge.quota] -= charge.amount);
    }

    /// The offerings of which at least one more can be launched.
    pub fn open(&self, offerings: &Offerings) -> Mask {
        if self.0.is_empty() {
            return Mask::all(offerings.len());
        }
        Mask::from_fn(offerings.len(), |offering| self.affords(offerings.charges(offering), &[]))
    }
}
