//! What a node costs beside its instance. No commitment or spot price lowers it.

use crate::NodeClass;

/// As AWS's price lists count.
pub const HOURS_PER_MONTH: f64 = 730.0;

/// In dollars an hour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SideCosts {
    pub volumes: f64,
    /// If the node gets one.
    pub public_address: f64,
    /// Whether it does. `None` leaves that to its subnet.
    pub is_public: Option<bool>,
}

impl NodeClass {
    /// The dollars an hour of one node's volumes and address.
    pub fn side_cost(&self) -> f64 {
        let SideCosts { volumes, public_address, is_public } = self.side_costs;
        let by_subnet = || self.resolved.as_ref().is_some_and(|it| it.has_public_subnet);
        volumes + if is_public.unwrap_or_else(by_subnet) { public_address } else { 0.0 }
    }
}
