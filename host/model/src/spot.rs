//! How often EC2 takes spot instances back: by AWS's Spot Advisor, and by what a pool has seen.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Catalog, HOURS_PER_MONTH, InstanceType, Text, region_of};

/// What was seen this many hours ago counts half.
const HALF_LIFE: f64 = 48.0;
/// A record that has faded to less than this in both of its figures is dropped.
const FADED: f64 = 0.05;

/// By region and instance type: the share of instances that are interrupted in a month.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpotAdvisor(pub BTreeMap<Text, BTreeMap<Text, f64>>);

impl SpotAdvisor {
    /// A type that the Advisor does not list gets the median of those that it does.
    pub fn apply(&self, mut catalog: Catalog) -> Result<Catalog, String> {
        let region = catalog.types.iter().find_map(|it| it.zones.first()).map_or("", |zone| region_of(zone));
        let shares = self
            .0
            .get(region)
            .filter(|shares| !shares.is_empty())
            .ok_or_else(|| format!("the Spot Advisor file has no Linux figures for {region}; give one that has"))?;
        let mut sorted: Vec<f64> = shares.values().copied().collect();
        sorted.sort_by(f64::total_cmp);
        for instance in &mut catalog.types {
            let share = shares.get(&instance.name).unwrap_or(&sorted[sorted.len() / 2]);
            *instance =
                Arc::new(InstanceType { interruptions_per_hour: share / HOURS_PER_MONTH, ..(**instance).clone() });
        }
        Ok(catalog)
    }
}

/// What a NodePool has seen of each Spot capacity pool. The figures fade with time.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SpotHistory {
    pub checked_at: Option<Timestamp>,
    /// By instance type, and then by zone.
    pub pools: BTreeMap<Text, BTreeMap<Text, SpotRecord>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SpotRecord {
    pub node_hours: f64,
    pub interruptions: f64,
}

impl SpotHistory {
    pub fn is_empty(&self) -> bool {
        self.pools.is_empty()
    }

    pub fn record(&mut self, instance_type: &Text, zone: &Text) -> &mut SpotRecord {
        self.pools.entry(instance_type.clone()).or_default().entry(zone.clone()).or_default()
    }

    /// `running` has the instance type, the zone and the launch of each spot node.
    pub fn advance<'a>(&mut self, running: impl Iterator<Item = (&'a Text, &'a Text, Timestamp)>, now: Timestamp) {
        let checked_at = self.checked_at.unwrap_or(now);
        let hours_since = |at: Timestamp| (now.duration_since(at).as_secs_f64() / 3600.0).max(0.0);
        let kept = 0.5_f64.powf(hours_since(checked_at) / HALF_LIFE);
        for it in self.pools.values_mut().flat_map(BTreeMap::values_mut) {
            (it.node_hours, it.interruptions) = (it.node_hours * kept, it.interruptions * kept);
        }
        for (instance_type, zone, launched_at) in running {
            let record = self.record(instance_type, zone);
            record.node_hours = FADED.max(record.node_hours + hours_since(launched_at.max(checked_at)));
        }
        self.pools.retain(|_, zones| {
            zones.retain(|_, it| it.node_hours.max(it.interruptions) >= FADED);
            !zones.is_empty()
        });
        self.checked_at = (!self.is_empty()).then_some(now);
    }
}
