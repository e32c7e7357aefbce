//! Prefers the offerings that do the most work per dollar, by the team's own benchmarks.
//!
//! The packer divides each price by its score, so the score is the speed alone.

mod benchmarks;

use serde::Deserialize;
use tenon_sdk::{
    Catalog, Data, Description, Hook, InstanceType, Kind, Offering, Percent, Policy, Result, Selection, Workload,
};

use crate::benchmarks::Speeds;

const TIERS: usize = 3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PricePerformance {
    speeds: Option<Speeds>,
    step_percent: Option<Percent>,
    #[serde(skip)]
    benchmarks: Speeds,
}

impl Policy for PricePerformance {
    fn describe() -> Description {
        Description::new("price-performance", env!("CARGO_PKG_VERSION"), "Prefers the most work per dollar")
            .hook(Hook::Instances)
            .reads("requests")
            .optional("speeds", Kind::Object, "A pod's speed by family, such as {m7g: 1.2}, where dataFrom has none")
            .optional(
                "stepPercent",
                Kind::Number,
                "Makes strict tiers, each this much dearer for the work than the last",
            )
    }

    fn validate(&self) -> Result<()> {
        match self.speeds.iter().flatten().find(|(_, speed)| **speed <= 0.0) {
            Some((family, speed)) => Err(format!("speeds.{family}: {speed} is not a speed; write a number above 0")),
            None => Ok(()),
        }
    }

    fn read_data(&mut self, data: &Data) -> Result<()> {
        if data.is_empty() && self.speeds.is_none() {
            return Err("there are no benchmarks; name their ConfigMap in dataFrom, or set speeds".into());
        }
        data.iter().try_for_each(|(file, text)| benchmarks::read(file, text, &mut self.benchmarks))
    }

    fn instances(&self, workload: &Workload, catalog: &Catalog) -> Result<Selection> {
        let selection = match self.step_percent {
            Some(step) => self.tiers(step, workload, catalog),
            None => catalog.keep_types(|it| pods_per_node(workload, it) > 0.0),
        };
        let speeds = catalog.instance_types.iter().map(|it| self.speed(it));
        Ok(selection.with_type_scores(speeds).because("types that fit the pod, ranked by work per dollar"))
    }
}

impl PricePerformance {
    /// A type's own entry comes before its family's. A type with neither has the speed 1.
    fn speed(&self, instance_type: &InstanceType) -> f64 {
        let find = |name: &str| self.benchmarks.get(name).or_else(|| self.speeds.as_ref()?.get(name));
        find(&instance_type.name).or_else(|| find(instance_type.family())).copied().unwrap_or(1.0)
    }

    fn tiers(&self, step: Percent, workload: &Workload, catalog: &Catalog) -> Selection {
        let work = catalog.per_type(|it| pods_per_node(workload, it) * self.speed(it));
        let cost = |offering: &Offering| (work[offering] > 0.0).then(|| offering.price / work[offering]);
        let best = catalog.offerings().filter_map(|offering| cost(&offering)).fold(f64::INFINITY, f64::min);
        let ceilings: Vec<f64> = (1..TIERS).map(|tier| best * (1.0 + step.of(1.0)).powi(tier as i32)).collect();
        catalog.rank(|offering| cost(offering).map(|cost| ceilings.partition_point(|&it| it < cost)))
    }
}

/// A pod that requests no CPU counts as using one core.
fn pods_per_node(workload: &Workload, instance_type: &InstanceType) -> f64 {
    let cpu_millis = Some(workload.request("cpu")).filter(|&millis| millis > 0).unwrap_or(1000);
    let by_cpu = u64::from(instance_type.cpu_millis) / cpu_millis;
    let by_memory = (u64::from(instance_type.memory_mib) << 20).checked_div(workload.request("memory"));
    by_cpu.min(by_memory.unwrap_or(u64::MAX)) as f64
}

tenon_sdk::export_policy!(PricePerformance);
