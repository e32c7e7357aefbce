//! The markets of recent decisions. Pools change far more rarely than pods, and in a small cluster building the market
//! would be most of a decision.

use std::sync::Arc;

use tenon_model::{NodeName, Reason, Shape, Snapshot, Supply};
use tenon_pack::Simd;

use super::lanes::lanes;
use super::limits::Limits;
use super::{Dimensions, Market};

/// Decisions differ in the resources that their pods ask for.
const MOST_MARKETS: usize = 4;
/// A market keeps every set that was ever selected from it, so one with more is built anew.
const MOST_SETS: usize = 2_000;

/// What one decision keeps for the next. It saves time, and never changes a plan.
#[derive(Default)]
pub struct Markets(Vec<Kept>);

struct Kept {
    market: Market,
    dimensions: Dimensions,
    daemons: Vec<Shape>,
}

impl Markets {
    pub(super) fn open(
        &mut self,
        snapshot: &Snapshot<'_>,
        supplies: &[Arc<Supply>],
        examples: &[&Shape],
        due: &[(NodeName, Reason)],
        dimensions: &Dimensions,
        simd: Simd,
    ) -> &mut Market {
        let is_current = |market: &Market| {
            market.supplies.len() == supplies.len()
                && market.supplies.iter().zip(supplies).all(|(kept, new)| Arc::ptr_eq(kept, new) || kept == new)
        };
        self.0.retain(|it| {
            it.market.rows.sets() <= MOST_SETS
                && it.daemons.iter().eq(snapshot.daemons.iter().copied())
                && is_current(&it.market)
        });
        // With no pod to place, only the pools are of interest.
        let lanes = if examples.is_empty() { Vec::new() } else { lanes(supplies, examples) };
        let suits = |it: &Kept| {
            let kept = &it.market.rows.table.lanes;
            it.dimensions == *dimensions
                && kept.len() == lanes.len()
                && kept.iter().zip(&lanes).all(|(a, b)| (a.supply_index, &a.labels) == (b.supply_index, &b.labels))
        };
        let limits = Limits::new(snapshot, supplies, due);
        let kept = match self.0.iter().position(suits).map(|index| self.0.remove(index)) {
            Some(mut kept) => {
                kept.market.restock(limits);
                kept
            }
            None => Kept {
                market: Market::new(supplies, lanes, &snapshot.daemons, limits, dimensions, simd),
                dimensions: dimensions.clone(),
                daemons: snapshot.daemons.iter().copied().cloned().collect(),
            },
        };
        self.0.truncate(MOST_MARKETS - 1);
        self.0.insert(0, kept);
        &mut self.0[0].market
    }
}
