//! Prefers the offerings that do the most of a workload's work per dollar, by the team's own benchmarks.

use std::collections::BTreeMap;

use serde::Deserialize;
use tenon_sdk::{
    Catalog, Description, Hook, InstanceType, Kind, Offering, Percent, Policy, Result, Selection, Workload,
};

const TIERS: usize = 3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PricePerformance {
    speeds: BTreeMap<String, f64>,
    step_percent: Option<Percent>,
}

impl Policy for PricePerformance {
    fn describe() -> Description {
        Description::new("price-performance", env!("CARGO_PKG_VERSION"), "Prefers the most work per dollar")
            .hook(Hook::Instances)
            .reads("requests")
            .required("speeds", Kind::Object, "A pod's speed by family, such as {m7g: 1.2}; 1 for the others")
            .optional("stepPercent", Kind::Number, "How much dearer each tier may be than the last; 10 by default")
    }

    fn validate(&self) -> Result<()> {
        match self.speeds.iter().find(|(_, speed)| **speed <= 0.0) {
            Some((family, speed)) => Err(format!("speeds.{family}: {speed} is not a speed; write a number above 0")),
            None => Ok(()),
        }
    }

    fn instances(&self, workload: &Workload, catalog: &Catalog) -> Result<Selection> {
        let work = catalog.per_type(|it| pods_per_node(workload, it) * self.speeds.get(it.family()).unwrap_or(&1.0));
        let cost = |offering: &Offering| (work[offering] > 0.0).then(|| offering.price / work[offering]);
        let best = catalog.offerings().filter_map(|offering| cost(&offering)).fold(f64::INFINITY, f64::min);
        let step = 1.0 + self.step_percent.unwrap_or(Percent(10.0)).of(1.0);
        let ceilings: Vec<f64> = (1..TIERS).map(|tier| best * step.powi(tier as i32)).collect();
        let selection = catalog.rank(|offering| cost(offering).map(|cost| ceilings.partition_point(|&it| it < cost)));
        Ok(selection.because("types that fit the pod, ranked by work per dollar"))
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
