//! Remembers the offerings that launches found unavailable, until they are worth asking for again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ClassRef, LauncherKind, Offering, PoolOfferings, Text, UnavailableOffering, after};

/// `None` stands for all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
struct Extent {
    launcher: LauncherKind,
    class: Option<Text>,
    instance_type: Option<Text>,
    zone: Option<Text>,
    capacity_type: Option<Text>,
}

#[derive(Clone, Debug, Default)]
pub struct UnavailableOfferings(BTreeMap<Extent, Timestamp>);

impl UnavailableOfferings {
    pub const NONE: Self = Self(BTreeMap::new());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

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

    /// Says until when each of the pool's offerings is unavailable, if it is.
    pub fn in_pool<'a>(&'a self, offered: &'a PoolOfferings) -> impl Fn(&Offering) -> Option<Timestamp> + 'a {
        let class = &offered.pool.class;
        let mut by_type = BTreeMap::<Option<&str>, Vec<(&Extent, Timestamp)>>::new();
        for (extent, until) in &self.0 {
            if extent.launcher == class.launcher && covers(&extent.class, &class.name) {
                by_type.entry(extent.instance_type.as_deref()).or_default().push((extent, *until));
            }
        }
        move |offering| {
            let zone = offered.zone(offering).map_or("", |zone| zone);
            let keys = [None, Some(&*offered.node_type(offering).instance.name)];
            let of_type = keys.iter().filter_map(|key| by_type.get(key)).flatten();
            let covering = of_type
                .filter(|(it, _)| covers(&it.zone, zone) && covers(&it.capacity_type, offering.capacity_type.as_str()));
            covering.map(|(_, until)| *until).max()
        }
    }
}

/// As a list of pairs, since JSON's keys are only text.
impl Serialize for UnavailableOfferings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

impl<'de> Deserialize<'de> for UnavailableOfferings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<(Extent, Timestamp)>::deserialize(deserializer).map(|pairs| Self(pairs.into_iter().collect()))
    }
}

fn covers(stated: &Option<Text>, value: &str) -> bool {
    stated.as_deref().is_none_or(|stated| stated == value)
}
