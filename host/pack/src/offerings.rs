//! What can be launched, and the limits on launching it.

use smallvec::SmallVec;

use crate::columns::Columns;
use crate::effort::Effort;
use crate::load::{Amounts, Bin, Load};
use crate::mask::Mask;
use crate::memo::Memo;
use crate::simd::Simd;

/// How much of a quota one node uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charge {
    pub quota: usize,
    pub amount: i64,
}

#[derive(Clone, Debug)]
pub struct Offering {
    /// Above zero.
    pub price: f64,
    pub room: Amounts,
    pub charges: SmallVec<[Charge; 1]>,
}

/// Offerings in order of price, so that the first that fits is the cheapest.
#[derive(Debug)]
pub struct Offerings {
    prices: Vec<f64>,
    room: Columns,
    charges: Vec<SmallVec<[Charge; 1]>>,
    memo: Memo,
}

impl Offerings {
    /// # Panics
    /// When `offerings` are not in ascending order of price.
    pub fn new(simd: Simd, dimensions: usize, offerings: impl IntoIterator<Item = Offering>) -> Self {
        let mut all = Self {
            prices: Vec::new(),
            room: Columns::new(simd, dimensions),
            charges: Vec::new(),
            memo: Memo::default(),
        };
        for offering in offerings {
            all.prices.push(offering.price);
            all.room.push(&offering.room);
            all.charges.push(offering.charges);
        }
        assert!(all.prices.is_sorted(), "offerings are listed cheapest first");
        all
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
        &self.charges[offering]
    }

    pub fn cheapest(&self, load: &Load) -> Option<usize> {
        self.room.first_fit(&load.need, &load.allowed)
    }

    /// The cheapest nodes that are found for `counts[group]` pods of each of `loads`.
    pub(crate) fn solve(&self, open: &Mask, loads: &[Load], counts: &[u32], effort: Effort) -> Vec<Bin> {
        self.memo.solve(&self.room, &self.prices, open, loads, counts, effort)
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
