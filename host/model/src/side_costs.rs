//! What a node costs beside its instance. No commitment or spot price lowers it.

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
