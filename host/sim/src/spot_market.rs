//! How long spot instances last. That differs between Spot capacity pools, by the seed.

use jiff::SignedDuration;
use tenon_model::{Node, keys, template_digest};
use tenon_scenario::Scenario;

pub(crate) struct SpotMarket {
    lifetime: Option<SignedDuration>,
    spread: f64,
    seed: u64,
}

impl SpotMarket {
    pub fn new(scenario: &Scenario, seed: u64) -> Self {
        Self { lifetime: scenario.spot_lifetime, spread: scenario.spot_spread, seed }
    }

    /// Of the node's instance type in its zone. It does not depend on what was launched before.
    pub fn mean_lifetime(&self, node: &Node) -> Option<SignedDuration> {
        let pool = [keys::INSTANCE_TYPE, keys::ZONE].map(|key| node.label(key).unwrap_or_default()).join("/");
        let draw = fastrand::Rng::with_seed(self.seed ^ template_digest(&pool)).f64();
        Some(self.lifetime?.mul_f64(self.spread.powf(2.0 * draw - 1.0)))
    }
}
