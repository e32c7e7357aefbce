//! Remembers the offerings that launches found unavailable, until they are worth asking for again.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::{ClassRef, LauncherKind, Offering, PoolOfferings, Text, UnavailableOffering, after};

/// `None` stands for all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Extent {
    launcher: LauncherKind,
    class: Option<Text>,
    instance_type: Option<Text>,
    zone: Option<Text>,
    capacity_type: Option<Text>,
}

#[derive(Default)]
pub struct UnavailableOfferings(BTreeMap<Extent, Timestamp>);

impl UnavailableOfferings {
    pub fn add(&mut self, class: &ClassRef, offering: UnavailableOffering, now: Timestamp) {
        let UnavailableOffering { instance_type, zone, capacity_type, is_of_class, lasts } = offering;
        // Two racks can be in one zone.
        let name = Some(class.name.clone()).filter(|_| is_of_class || class.launcher != LauncherKind::Ec2);
        let extent = Extent { launcher: class.launcher, class: name, instance_type, zone, capacity_type };
        self.0.insert(extent, after(now, lasts));
    }

    /// A class that was edited may have been mended.
    pub fn forget(&mut self, class: &ClassRef) {
        self.0.retain(|extent, _| extent.launcher != class.launcher || extent.class.as_ref() != Some(&class.name));
    }

    pub fn next_end(&self) -> Option<Timestamp> {
        self.0.values().min().copied()
    }

    pub fn forget_expired(&mut self, now: Timestamp) {
        self.0.retain(|_, until| now < *until);
    }

    /// What is left to launch.
    pub(crate) fn remove_from(&self, pool_offerings: &[Arc<PoolOfferings>]) -> Vec<Arc<PoolOfferings>> {
        let without = |offered: &Arc<PoolOfferings>| {
            let class = &offered.pool.class;
            let applies = |it: &&Extent| it.launcher == class.launcher && covers(&it.class, &class.name);
            let mut by_type = BTreeMap::<Option<&str>, Vec<&Extent>>::new();
            for extent in self.0.keys().filter(applies) {
                by_type.entry(extent.instance_type.as_deref()).or_default().push(extent);
            }
            if by_type.is_empty() {
                return offered.clone();
            }
            let is_unavailable = |offering: &Offering| {
                let zone = offered.zone(offering).map_or("", |zone| zone);
                let keys = [None, Some(&*offered.node_type(offering).instance.name)];
                let mut extents = keys.iter().filter_map(|key| by_type.get(key)).flatten();
                extents.any(|it| covers(&it.zone, zone) && covers(&it.capacity_type, offering.capacity_type.as_str()))
            };
            Arc::new(offered.repriced(|_, offering| (!is_unavailable(offering)).then_some(offering.price)))
        };
        pool_offerings.iter().map(without).collect()
    }
}

fn covers(stated: &Option<Text>, value: &str) -> bool {
    stated.as_deref().is_none_or(|stated| stated == value)
}
