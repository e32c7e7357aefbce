//! The last prices that AWS gave.

use std::collections::BTreeMap;

use tenon_model::{InstanceType, Text};

/// Dollars per hour, by instance type.
#[derive(Clone, Default)]
pub(crate) struct Prices {
    pub on_demand: BTreeMap<String, f64>,
    pub dedicated: BTreeMap<String, f64>,
    /// And by zone.
    pub spot: BTreeMap<String, BTreeMap<Text, f64>>,
}

impl Prices {
    pub fn spot_of(&self, instance: &InstanceType) -> Vec<(Text, f64)> {
        let prices = self.spot.get(&*instance.name).filter(|_| instance.spot_supported);
        prices.into_iter().flatten().map(|(zone, price)| (zone.clone(), *price)).collect()
    }

    /// An estimate among live prices would win or lose for no reason.
    pub fn may_have_spot(&self, instance_type: &str) -> bool {
        self.spot.is_empty() || self.spot.contains_key(instance_type)
    }
}

/// The nearest region that serves the price list.
pub(crate) fn home(region: &str) -> &'static str {
    match region.split('-').next() {
        Some("cn") => "cn-northwest-1",
        Some("eu") => "eu-central-1",
        Some("ap") => "ap-south-1",
        _ => "us-east-1",
    }
}
