//! What weighs in a choice of nodes beside their prices: their side costs, and what their interruptions would cost.

use std::collections::BTreeMap;

use tenon_model::{CapacityType, History, Offering, PoolOfferings, SpotRecord, Text};

/// The Spot Advisor's figure, or else zero, counts as much as this many hours of a node that was watched.
const HOURS_OF_TRUST: f64 = 50.0;
/// A pool with fewer interruptions than this left on its record goes by the Advisor again.
const FORGIVEN: f64 = 0.25;
/// The packer prices a node before it knows its pods.
const PODS_PER_CPU: f64 = 1.0;

/// The records of the Spot capacity pools that have had interruptions, by instance type and zone.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Surcharges(BTreeMap<Text, BTreeMap<Text, SpotRecord>>);

impl Surcharges {
    pub fn new(history: &History) -> Self {
        let mut sums = BTreeMap::<(&Text, &Text), SpotRecord>::new();
        for (instance_type, zones) in history.pools.values().flat_map(|pool| &pool.spot.pools) {
            for (zone, record) in zones {
                let sum = sums.entry((instance_type, zone)).or_default();
                sum.node_hours += record.node_hours;
                sum.interruptions += record.interruptions;
            }
        }
        let mut new = Self::default();
        for ((instance_type, zone), sum) in sums.into_iter().filter(|(_, sum)| sum.interruptions >= FORGIVEN) {
            // Rounded, since the offerings are sorted anew whenever a figure changes.
            let [node_hours, interruptions] = [sum.node_hours + HOURS_OF_TRUST, sum.interruptions]
                .map(|it| (it.log2() * 2.0).round() / 2.0)
                .map(f64::exp2);
            let record = SpotRecord { node_hours, interruptions };
            new.0.entry(instance_type.clone()).or_default().insert(zone.clone(), record);
        }
        new
    }

    /// In dollars an hour.
    pub fn of(&self, offered: &PoolOfferings, offering: &Offering) -> f64 {
        offered.class.side_cost() + self.risk(offered, offering)
    }

    /// What the offering's interruptions can be expected to cost an hour.
    pub(super) fn risk(&self, offered: &PoolOfferings, offering: &Offering) -> f64 {
        if offering.capacity_type != CapacityType::Spot {
            return 0.0;
        }
        let instance = &offered.node_type(offering).instance;
        let record = offered.zone(offering).and_then(|zone| self.0.get(&instance.name)?.get(zone));
        let advised = instance.interruptions_per_hour;
        let per_hour = record.map_or(advised, |it| (it.interruptions + advised * HOURS_OF_TRUST) / it.node_hours);
        let pods = f64::from(instance.cpu_millis) / 1000.0 * PODS_PER_CPU;
        per_hour * pods * offered.pool.disruption.interruption_cost
    }
}
