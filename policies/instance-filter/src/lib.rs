//! The built-in `instance-filter`: narrows and orders the offerings, alike for every workload.

use serde::Deserialize;
use tenon_sdk::{
    Amount, CapacityType, Catalog, Count, Description, Glob, Hook, InstanceType, Kind, Launcher, Offering, Policy,
    Result, Selection, Workload,
};

/// Discounts leave prices a rounding error above the figure that people see.
const PRICE_TOLERANCE: f64 = 1e-9;

/// An empty list restricts nothing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct InstanceFilter {
    allow: Vec<Glob>,
    deny: Vec<Glob>,
    prefer: Vec<Glob>,
    min_generation: Option<Count>,
    capacity_types: Vec<CapacityType>,
    launchers: Vec<Launcher>,
    max_price_per_hour: Option<Amount>,
}

impl Policy for InstanceFilter {
    fn describe() -> Description {
        Description::new("instance-filter", env!("CARGO_PKG_VERSION"), "Allows, denies and prefers instance types")
            .hook(Hook::Instances)
            .optional("allow", Kind::List, "Globs of the only instance types to launch")
            .optional("deny", Kind::List, "Globs of instance types never to launch; wins over allow")
            .optional("prefer", Kind::List, "Globs, the most preferred first; other types come last")
            .optional("minGeneration", Kind::Integer, "The oldest generation to launch, such as 6")
            .optional("capacityTypes", Kind::List, "Any of on-demand, spot and reserved")
            .optional("launchers", Kind::List, "Any of ec2, outpost and fargate")
            .optional("maxPricePerHour", Kind::Number, "The most that one node may cost, in dollars")
    }

    fn instances(&self, _: &Workload, catalog: &Catalog) -> Result<Selection> {
        if !self.launchers.is_empty() && !self.launchers.iter().any(|it| it.as_str() == catalog.launcher) {
            let allowed = join(self.launchers.iter().map(|it| it.as_str()));
            let reason = format!("pool {} launches on {}, and launchers is {allowed}", catalog.pool, catalog.launcher);
            return Ok(Selection::new(Vec::new()).because(reason));
        }
        let tiers = catalog.per_type(|instance_type| self.tier(instance_type));
        Ok(catalog.rank(|offering| tiers[offering].filter(|_| self.accepts(offering))).because(self.restrictions()))
    }
}

impl InstanceFilter {
    fn tier(&self, instance_type: &InstanceType) -> Option<usize> {
        let matches = |glob: &Glob| glob.matches(&instance_type.name);
        let kept = self.min_generation.is_none_or(|Count(min)| instance_type.generation >= min)
            && (self.allow.is_empty() || self.allow.iter().any(matches))
            && !self.deny.iter().any(matches);
        kept.then(|| self.prefer.iter().position(matches).unwrap_or(self.prefer.len()))
    }

    fn accepts(&self, offering: &Offering) -> bool {
        self.max_price_per_hour.is_none_or(|Amount(max)| offering.price <= max + PRICE_TOLERANCE)
            && (self.capacity_types.is_empty()
                || self.capacity_types.iter().any(|it| it.as_str() == offering.capacity_type))
    }

    /// The settings that can refuse an offering, so that a team with a pending pod sees what to loosen.
    fn restrictions(&self) -> String {
        let settings = [
            ("allow", join(self.allow.iter().map(Glob::as_str))),
            ("deny", join(self.deny.iter().map(Glob::as_str))),
            ("minGeneration", self.min_generation.map(|Count(min)| min.to_string()).unwrap_or_default()),
            ("capacityTypes", join(self.capacity_types.iter().map(|it| it.as_str()))),
            ("maxPricePerHour", self.max_price_per_hour.map(|Amount(max)| max.to_string()).unwrap_or_default()),
        ];
        let set = settings.iter().filter(|(_, value)| !value.is_empty());
        let set: Vec<_> = set.map(|(name, value)| format!("{name}: {value}")).collect();
        if set.is_empty() { "refuses nothing".into() } else { set.join("; ") }
    }
}

fn join<'a>(items: impl Iterator<Item = &'a str>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

tenon_sdk::export_policy!(InstanceFilter);
