//! Keeps the [`OfferingIndex`] between decisions. Pools change far more rarely than pods, and in a small cluster
//! building that index would be most of a decision.

use std::sync::Arc;

use tenon_model::{NodeName, PlanInput, PoolOfferings, Reason, Shape};
use tenon_pack::Simd;

use super::limits::Limits;
use super::surcharges::Surcharges;
use super::variants::variants;
use super::{Dimensions, OfferingIndex};

/// Decisions differ in the resources that their pods ask for.
const MOST_KEPT: usize = 4;
/// An `OfferingIndex` keeps every set that was ever selected from it, so one with more is built anew.
const MOST_SETS: usize = 2_000;

/// What one decision keeps for the next. It saves time, and never changes a plan.
#[derive(Default)]
pub struct OfferingCache {
    pub(super) kept: KeptIndexes,
    pub(super) matcher: tenon_devices::Matcher,
}

#[derive(Default)]
pub(super) struct KeptIndexes(Vec<Kept>);

struct Kept {
    offerings: OfferingIndex,
    dimensions: Dimensions,
    daemons: Vec<Shape>,
}

impl KeptIndexes {
    pub(super) fn open(
        &mut self,
        input: &PlanInput<'_>,
        pool_offerings: &[Arc<PoolOfferings>],
        examples: &[&Shape],
        required: &[(NodeName, Reason)],
        dimensions: &Dimensions,
        simd: Simd,
    ) -> &mut OfferingIndex {
        let is_current = |offerings: &OfferingIndex| {
            offerings.pool_offerings.len() == pool_offerings.len()
                && offerings
                    .pool_offerings
                    .iter()
                    .zip(pool_offerings)
                    .all(|(kept, new)| Arc::ptr_eq(kept, new) || kept == new)
        };
        let surcharges = Surcharges::new(input.history);
        self.0.retain(|it| {
            it.offerings.rows.sets() <= MOST_SETS
                && it.daemons.iter().eq(input.daemons.iter().copied())
                && it.offerings.surcharges == surcharges
                && is_current(&it.offerings)
        });
        // With no pod to place, only the pools are of interest.
        let variants = if examples.is_empty() { Vec::new() } else { variants(input, pool_offerings, examples) };
        let suits = |it: &Kept| {
            let kept = &it.offerings.rows.table.variants;
            it.dimensions == *dimensions
                && kept.len() == variants.len()
                && kept.iter().zip(&variants).all(|(a, b)| (a.pool_index, &a.labels) == (b.pool_index, &b.labels))
        };
        let limits = Limits::new(input, pool_offerings, required);
        let kept = match self.0.iter().position(suits).map(|index| self.0.remove(index)) {
            Some(mut kept) => {
                kept.offerings.restock(limits);
                kept
            }
            None => Kept {
                offerings: OfferingIndex::new(
                    (pool_offerings, surcharges),
                    variants,
                    &input.daemons,
                    limits,
                    dimensions,
                    simd,
                ),
                dimensions: dimensions.clone(),
                daemons: input.daemons.iter().copied().cloned().collect(),
            },
        };
        self.0.truncate(MOST_KEPT - 1);
        self.0.insert(0, kept);
        &mut self.0[0].offerings
    }
}
