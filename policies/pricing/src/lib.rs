//! The built-in `pricing`: turns list prices into what the platform really pays.

use serde::Deserialize;
use tenon_sdk::{Amount, CapacityType, Catalog, Description, Glob, Hook, InstanceType, Kind, Percent, Policy, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Pricing {
    discounts: Vec<Discount>,
    fee_per_node_hour: Amount,
}

/// An empty list matches everything.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a discount like {percent: 20}")]
struct Discount {
    #[serde(default)]
    instance_types: Vec<Glob>,
    #[serde(default)]
    capacity_types: Vec<CapacityType>,
    percent: Percent,
}

impl Discount {
    fn covers_type(&self, instance_type: &InstanceType) -> bool {
        self.instance_types.is_empty() || self.instance_types.iter().any(|glob| glob.matches(&instance_type.name))
    }

    fn covers_capacity(&self, capacity_type: &str) -> bool {
        self.capacity_types.is_empty() || self.capacity_types.iter().any(|it| it.as_str() == capacity_type)
    }
}

impl Policy for Pricing {
    fn describe() -> Description {
        Description::new("pricing", env!("CARGO_PKG_VERSION"), "Applies discounts and a fee per node")
            .hook(Hook::Pricing)
            .optional(
                "discounts",
                Kind::List,
                "Each has instanceTypes, capacityTypes and percent; the first match wins",
            )
            .optional("feePerNodeHour", Kind::Number, "Dollars added to every node's hour, after its discount")
    }

    fn pricing(&self, catalog: &Catalog) -> Result<Vec<f64>> {
        let candidates = catalog
            .per_type(|it| self.discounts.iter().filter(|discount| discount.covers_type(it)).collect::<Vec<_>>());
        let prices = catalog.offerings().map(|offering| {
            let discount = candidates[&offering].iter().find(|it| it.covers_capacity(offering.capacity_type));
            offering.price - discount.map_or(0.0, |it| it.percent.of(offering.price)) + self.fee_per_node_hour.0
        });
        Ok(prices.collect())
    }
}

tenon_sdk::export_policy!(Pricing);
