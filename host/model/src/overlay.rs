//! NodeOverlays: what the user says of some offerings' prices, and of the resources that their nodes bring.

use crate::{Resources, Selector};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeOverlay {
    pub weight: u32,
    pub requirements: Selector,
    pub price: Option<PriceChange>,
    /// Extended resources and huge pages.
    pub capacity: Resources,
    /// Those that drivers will publish in ResourceSlices.
    pub devices: Vec<crate::Device>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PriceChange {
    To(f64),
    ByDollars(f64),
    ByPercent(f64),
}

impl PriceChange {
    pub fn applied_to(self, price: f64) -> f64 {
        let changed = match self {
            Self::To(dollars) => dollars,
            Self::ByDollars(dollars) => price + dollars,
            Self::ByPercent(percent) => price * (1.0 + percent / 100.0),
        };
        (changed.max(0.0) * 1e8).round() / 1e8
    }
}
