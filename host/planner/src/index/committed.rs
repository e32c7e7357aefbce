//! The commitments, as they bear on each offering, and how far the planned fleet uses them.

use tenon_model::Node;
use tenon_pack::Mask;

use super::existing::{ExistingNode, ExistingNodes};
use super::offerings::OfferingIndex;
use super::rows::MaskId;
use crate::bill::{Coverable, Coverage, Tariff, Usage};

pub(crate) struct Committed {
    pub tariff: Tariff,
    /// Of the nodes that stay, and of those that are planned so far.
    pub coverage: Coverage,
    /// For each commitment, the offerings that it can cover.
    pub offerings_of: Vec<MaskId>,
    /// By row. Empty if there is no commitment.
    of_offerings: Vec<Option<Coverable>>,
}

/// A node that is on its way out leaves its part of a commitment to its replacement.
fn stays(node: &Node) -> bool {
    !node.deleting && node.managed.as_ref().is_some_and(|it| !it.staged)
}

impl Committed {
    pub fn new(tariff: Tariff, offerings: &mut OfferingIndex, existing: &ExistingNodes<'_>) -> Self {
        let (listing, commitments) = (&offerings.rows.table, &tariff.commitments().all);
        let rows = if commitments.is_empty() { 0 } else { offerings.columns.len() };
        let of_offerings: Vec<_> = (0..rows).map(|row| tariff.coverable(listing.usage(row))).collect();
        let mut offerings_of = Vec::new();
        for commitment in commitments {
            let mut covers = vec![false; tariff.commitments().lines()];
            commitment.rates.iter().for_each(|&(line, _)| covers[line] = true);
            offerings_of.push(
                offerings.rows.intern(Mask::from_fn(rows, |row| of_offerings[row].is_some_and(|it| covers[it.line]))),
            );
        }
        let mut new = Self { coverage: tariff.coverage([]), tariff, offerings_of, of_offerings };
        for node in &existing.nodes {
            new.coverage.add(new.of_node(node), 1.0);
        }
        new
    }

    pub fn are_none(&self) -> bool {
        self.offerings_of.is_empty()
    }

    pub fn of_offering(&self, row: usize) -> Option<Coverable> {
        *self.of_offerings.get(row)?
    }

    /// What an existing node has in the coverage.
    pub fn of_node(&self, it: &ExistingNode<'_>) -> Option<Coverable> {
        (!self.are_none() && stays(it.node)).then(|| self.tariff.coverable(Usage::of_node(it.node, it.price)))?
    }

    /// What the bill would fall by without each node alone, with the price of its risk.
    pub fn marginal_prices(&mut self, existing: &ExistingNodes<'_>) -> Vec<f64> {
        let price = |it: &ExistingNode<'_>| {
            let usage = self.of_node(it);
            (it.full_price() + self.coverage.gain(usage, -1.0, Coverage::covered)).max(0.0)
        };
        existing.nodes.iter().map(price).collect()
    }
}
