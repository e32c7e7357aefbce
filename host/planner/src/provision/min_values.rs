//! A pool's `minValues`: a launch must have candidates with that many distinct values of a label.

use ahash::{AHashMap, AHashSet};
use tenon_model::{LabelValues, Text};
use tenon_pack::Mask;

use crate::world::{Market, MaskId};

pub(super) fn in_use(market: &Market) -> bool {
    market.supplies.iter().any(|supply| !supply.pool.min_values.is_empty())
}

/// The offerings of `within` that could head a launch for `need`, or `within` itself if all could.
pub(super) fn viable(market: &mut Market, within: MaskId, need: &[i64]) -> MaskId {
    if !in_use(market) {
        return within;
    }
    let candidates = market.offerings.room().fits(need, market.rows.mask(within));
    let narrow = narrow_stalls(market, &candidates);
    let viable = market.rows.mask(within).filter(|row| !narrow.contains(&market.rows.table.stall(row)));
    market.rows.intern(viable)
}

/// The stalls in which `candidates` are too few. A label that follows from the instance type is
/// counted within the stall, since a launch's alternatives share its zone and capacity type.
pub(super) fn narrow_stalls(market: &mut Market, candidates: &Mask) -> AHashSet<(usize, u16, tenon_model::Purchase)> {
    let mut narrow = AHashSet::new();
    for (supply_index, supply) in market.supplies.clone().iter().enumerate() {
        for (key, least) in &supply.pool.min_values {
            let (column, by_type) = (market.rows.column(key), follows_type(supply, key));
            let listing = &market.rows.table;
            let rows = || candidates.iter().filter(|&row| listing.lane(row).supply_index == supply_index);
            let scope = |row| by_type.then(|| listing.stall(row));
            let mut values = AHashMap::<_, AHashSet<u32>>::new();
            rows().for_each(|row| {
                values
                    .entry(scope(row))
                    .or_default()
                    .extend(column.values[column.rows[row] as usize].as_ref().map(|_| column.rows[row]))
            });
            // A label that the pool leaves open has its values listed in the pool, not in the market.
            let open = supply.open_requirements().any(|requirement| requirement.key == *key);
            narrow.extend(
                rows().filter(|&row| !open && values[&scope(row)].len() < *least).map(|row| listing.stall(row)),
            );
        }
    }
    narrow
}

pub(super) fn follows_type(supply: &tenon_model::Supply, key: &Text) -> bool {
    tenon_model::is_offering_label(key) && matches!(supply.label_values(key), LabelValues::ByMachine(_))
}
