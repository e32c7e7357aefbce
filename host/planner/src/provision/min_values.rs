//! A pool's `minValues`: a launch must have candidates with that many distinct values of a label.

use ahash::{AHashMap, AHashSet};
use tenon_model::{LabelValues, Text};
use tenon_pack::Mask;

use crate::index::{MaskId, OfferingIndex};

pub(super) fn in_use(offerings: &OfferingIndex) -> bool {
    offerings.pool_offerings.iter().any(|offered| !offered.pool.min_values.is_empty())
}

/// The offerings of `within` that could head a launch for `need`, or `within` itself if all could.
pub(super) fn viable(offerings: &mut OfferingIndex, within: MaskId, need: &[i64]) -> MaskId {
    if !in_use(offerings) {
        return within;
    }
    let candidates = offerings.columns.room().fits(need, offerings.rows.mask(within));
    let too_few = with_few_substitutes(offerings, &candidates);
    let viable = offerings.rows.mask(within).filter(|row| !too_few.contains(&offerings.rows.table.substitute_key(row)));
    offerings.rows.intern(viable)
}

/// The substitute keys that too few of `candidates` have. A label that follows from the instance type is counted among
/// substitutes only, since a launch's alternatives share its zone and capacity type.
pub(super) fn with_few_substitutes(
    offerings: &mut OfferingIndex,
    candidates: &Mask,
) -> AHashSet<(usize, u16, tenon_model::CapacityType)> {
    let mut too_few = AHashSet::new();
    for (pool_index, offered) in offerings.pool_offerings.clone().iter().enumerate() {
        for (key, least) in &offered.pool.min_values {
            let (column, by_type) = (offerings.rows.column(key), follows_type(offered, key));
            let listing = &offerings.rows.table;
            let rows = || candidates.iter().filter(|&row| listing.variant(row).pool_index == pool_index);
            let scope = |row| by_type.then(|| listing.substitute_key(row));
            let mut values = AHashMap::<_, AHashSet<u32>>::new();
            rows().for_each(|row| {
                values
                    .entry(scope(row))
                    .or_default()
                    .extend(column.values[column.value_of(row) as usize].as_ref().map(|_| column.value_of(row)))
            });
            // A label that the pool leaves open has its values listed in the pool, not in the offerings.
            let open = offered.open_requirements().any(|requirement| requirement.key == *key);
            too_few.extend(
                rows()
                    .filter(|&row| !open && values[&scope(row)].len() < *least)
                    .map(|row| listing.substitute_key(row)),
            );
        }
    }
    too_few
}

pub(super) fn follows_type(offered: &tenon_model::PoolOfferings, key: &Text) -> bool {
    tenon_model::is_offering_label(key) && matches!(offered.label_values(key), LabelValues::ByNodeType(_))
}
