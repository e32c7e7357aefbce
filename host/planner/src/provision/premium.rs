//! How much more than the cheapest plan the pools let a plan cost.

use crate::index::PlanIndex;

/// `premium`, or the least `maxPremium` of any pool if that is less.
pub(super) fn allowed_premium(index: &PlanIndex<'_>, premium: f64) -> f64 {
    index.offerings.pool_offerings.iter().filter_map(|offered| offered.pool.max_premium).fold(premium, f64::min)
}
