//! What one pool can launch: its offerings, and the labels that each would give a node.

mod overlaid;
mod runnable;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{
    CapacityReservation, Catalog, Condition, Describe, INSTANCE_LABELS, ImageFamily, InstanceType, Labels, Node,
    NodeClass, NodeType, PlacementGroup, Pool, Requirement, Site, Text, keys, region_of,
};

/// In the order of [`CapacityType`].
pub const CAPACITY_TYPES: [&str; 3] = [keys::ON_DEMAND, keys::SPOT, keys::RESERVED];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CapacityType {
    OnDemand,
    Spot,
    /// Paid for whether or not it is used, so an instance in it costs nothing more.
    Reserved,
}

impl CapacityType {
    /// As the label `karpenter.sh/capacity-type` has it.
    pub fn as_str(self) -> &'static str {
        CAPACITY_TYPES[self as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PoolOfferings {
    pub pool: Arc<Pool>,
    pub class: Arc<NodeClass>,
    /// In order of name. Pools [share](Self::share_node_types) equal ones.
    pub node_types: Vec<Arc<NodeType>>,
    /// Fargate has one zone, with an empty name.
    pub zones: Vec<Text>,
    /// In order of node type.
    pub offerings: Vec<Offering>,
    /// The labels that all its nodes share.
    labels: Labels,
    fingerprint: u64,
}

/// An instance type in a zone with a capacity type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offering {
    /// This and `zone` are indices into the lists of the [`PoolOfferings`].
    pub node_type: u32,
    pub zone: u16,
    pub capacity_type: CapacityType,
    /// Dollars per hour.
    pub price: f64,
}

/// The values that one label takes, by what decides it.
pub enum LabelValues<'a> {
    Fixed(Option<&'a str>),
    ByNodeType(Vec<Option<Cow<'a, str>>>),
    ByZone(Vec<Option<Cow<'a, str>>>),
    ByCapacityType,
    /// The first value is that of the unreserved offerings. The others are those of these node types and zones.
    ByReservation(Vec<Option<&'a str>>, Vec<(u32, u16)>),
}

impl LabelValues<'_> {
    /// The possible values, which [`position`](Self::position) indexes.
    pub fn all(&self) -> Vec<Option<&str>> {
        match self {
            Self::Fixed(value) => vec![*value],
            Self::ByNodeType(values) | Self::ByZone(values) => values.iter().map(Option::as_deref).collect(),
            Self::ByCapacityType => CAPACITY_TYPES.map(Some).to_vec(),
            Self::ByReservation(values, _) => values.clone(),
        }
    }

    pub fn position(&self, offering: &Offering) -> usize {
        match self {
            Self::Fixed(_) => 0,
            Self::ByNodeType(_) => offering.node_type as usize,
            Self::ByZone(_) => usize::from(offering.zone),
            Self::ByCapacityType => offering.capacity_type as usize,
            Self::ByReservation(..) if offering.capacity_type != CapacityType::Reserved => 0,
            Self::ByReservation(_, places) => {
                places.iter().position(|it| *it == (offering.node_type, offering.zone)).map_or(0, |index| index + 1)
            }
        }
    }
}

impl PoolOfferings {
    /// The offerings of `catalog` that the class can run and the pool's requirements admit.
    pub fn new(pool: Arc<Pool>, class: Arc<NodeClass>, catalog: &Catalog) -> Self {
        let labels = shared_labels(&pool, &class);
        let mut offered = Self {
            pool,
            class,
            node_types: Vec::new(),
            zones: Vec::new(),
            offerings: Vec::new(),
            labels,
            fingerprint: 0,
        };
        let (pool, class) = (offered.pool.clone(), offered.class.clone());
        let describing = |requirement: &&Requirement| {
            type_label(&requirement.key).is_some() && offered.labels.get(&requirement.key).is_none()
        };
        let (by_type, others): (Vec<&Requirement>, Vec<&Requirement>) =
            pool.requirements.0.iter().partition(describing);
        let by_type: Vec<_> =
            by_type.into_iter().filter_map(|requirement| Some((requirement, type_label(&requirement.key)?))).collect();
        let is_on_fargate = matches!(class.site, Site::Fargate { .. });
        let wanted = |instance: &InstanceType| {
            by_type.iter().all(|(requirement, read)| requirement.admits(read(instance).as_deref()))
                && class.resolved.as_ref().is_none_or(|it| it.problem.is_none())
                && (is_on_fargate || class.runs_on(instance))
                && (!instance.has_fractional_gpu || is_named(instance, &pool))
        };

        let sized = |instance: &Arc<InstanceType>| Arc::new(NodeType::new(instance.clone(), &class.sizing));
        offered.node_types = match &class.site {
            Site::Region => catalog.types.iter().filter(|it| wanted(it)).map(sized).collect(),
            Site::Outpost { slots, .. } => {
                slots.iter().filter_map(|(name, _)| catalog.get(name)).filter(|it| wanted(it)).map(sized).collect()
            }
            Site::Fargate { .. } => NodeType::fargate_sizes()
                .into_iter()
                .filter(|node_type| wanted(&node_type.instance))
                .map(Arc::new)
                .collect(),
        };
        offered.node_types.sort_by(|a, b| a.instance.name.cmp(&b.instance.name));
        offered.list_offerings();
        for requirement in others {
            // Where no cloud has been asked, nothing is known to rule an offering out.
            let is_unknown = class.resolved.is_none() && keys::RESOLVED_LABELS.contains(&&*requirement.key);
            if !is_unknown && !offered.is_open(&requirement.key) {
                let mut admitted = offered.admitted_by(requirement).into_iter();
                offered.offerings.retain(|_| admitted.next() == Some(true));
            }
        }
        offered.keep_to_the_groups_zone();
        offered.refreshed()
    }

    /// Takes each of its node types from `known` if an equal one is there, and otherwise adds it.
    pub(crate) fn share_node_types(&mut self, known: &mut BTreeMap<Text, Vec<Arc<NodeType>>>) {
        for node_type in &mut self.node_types {
            let namesakes = known.entry(node_type.instance.name.clone()).or_default();
            match namesakes.iter().find(|it| **it == *node_type) {
                Some(equal) => *node_type = equal.clone(),
                None => namesakes.push(node_type.clone()),
            }
        }
        self.offerings.shrink_to_fit();
    }

    /// For each offering, whether it meets the requirement.
    fn admitted_by(&self, requirement: &Requirement) -> Vec<bool> {
        let values = self.label_values(&requirement.key);
        let admitted: Vec<bool> = values.all().into_iter().map(|value| requirement.admits(value)).collect();
        self.offerings.iter().map(|offering| admitted[values.position(offering)]).collect()
    }

    /// A cluster placement group has one zone. While it is empty, that is the zone with the most offerings.
    fn keep_to_the_groups_zone(&mut self) {
        let Some(group) = self.placement_group().filter(|it| &*it.strategy == PlacementGroup::CLUSTER) else { return };
        let worth = |&zone: &usize| {
            let there = || self.offerings.iter().filter(move |it| usize::from(it.zone) == zone);
            (there().any(|it| it.capacity_type == CapacityType::Reserved), there().count())
        };
        let zone = match &group.zone {
            Some(zone) => self.zones.iter().position(|it| it == zone),
            None => (0..self.zones.len()).rev().max_by_key(worth),
        };
        self.offerings.retain(|it| Some(usize::from(it.zone)) == zone);
    }

    pub fn placement_group(&self) -> Option<&PlacementGroup> {
        self.class.resolved.as_ref()?.placement_group.as_ref()
    }

    /// Those of the class that the pool's nodes may use.
    pub fn reservations(&self) -> impl Iterator<Item = &CapacityReservation> + Clone {
        let is_admitted = |it: &&CapacityReservation| {
            let mut own = self.pool.requirements.0.iter().filter(|it| keys::RESERVATION_LABELS.contains(&&*it.key));
            it.is_dedicated == self.pool.is_dedicated() && own.all(|rule| rule.admits(it.label(&rule.key)))
        };
        self.class.resolved.iter().flat_map(|it| &it.reservations).filter(is_admitted)
    }

    /// The one that a launch of this type in this zone would go into.
    fn reservation_for(&self, instance_type: &Text, zone: &Text) -> Option<&CapacityReservation> {
        let alike = self.reservations().filter(|it| it.instance_type == *instance_type && it.zone == *zone);
        alike.max_by_key(|it| it.available)
    }

    fn reservation_of(&self, offering: &Offering) -> Option<&CapacityReservation> {
        let zone = self.zone(offering).filter(|_| offering.capacity_type == CapacityType::Reserved)?;
        self.reservation_for(&self.node_type(offering).instance.name, zone)
    }

    fn zone_id(&self, zone: &str) -> Option<&str> {
        self.class.resolved.as_ref()?.zone_id(zone)
    }

    fn list_offerings(&mut self) {
        let (sole_zone, sole_price) = match &self.class.site {
            Site::Region => (None, None),
            Site::Outpost { zone, price_per_hour, .. } => {
                (Some(zone.clone().unwrap_or_default()), Some(*price_per_hour))
            }
            Site::Fargate { .. } => (Some(Text::default()), None),
        };
        let resolved = self.class.resolved.as_ref().filter(|_| sole_zone.is_none());
        let is_dedicated = self.pool.is_dedicated();
        for (node_type, instance) in self.node_types.iter().map(|it| &it.instance).enumerate() {
            let zones = sole_zone.as_ref().map_or(&instance.zones[..], std::slice::from_ref);
            for name in zones.iter().filter(|zone| resolved.is_none_or(|it| it.has_zone(zone))) {
                let zone = self.zones.iter().position(|zone| zone == name).unwrap_or_else(|| {
                    self.zones.push(name.clone());
                    self.zones.len() - 1
                });
                let is_reserved = self.reservation_for(&instance.name, name).is_some();
                let on_demand =
                    if is_dedicated { instance.price_when_dedicated() } else { Some(instance.on_demand_price) };
                let prices = [
                    (CapacityType::OnDemand, sole_price.or(on_demand.filter(|_| !instance.is_unpriced))),
                    (CapacityType::Spot, instance.spot_price(name).filter(|_| sole_zone.is_none() && !is_dedicated)),
                    (CapacityType::Reserved, is_reserved.then_some(0.0)),
                ];
                self.offerings.extend(prices.into_iter().filter_map(|(capacity_type, price)| {
                    Some(Offering { node_type: node_type as u32, zone: zone as u16, capacity_type, price: price? })
                }));
            }
        }
    }

    /// Replaces the estimate of each type's memory with the least that one of `nodes` reports.
    pub fn calibrated<'a>(self: &Arc<Self>, nodes: impl Iterator<Item = &'a Node>) -> Arc<Self> {
        let mut seen = ahash::AHashMap::<&str, i64>::new();
        for node in nodes {
            if let (Some(name), memory @ 1..) = (node.label(keys::INSTANCE_TYPE), node.capacity.get(keys::MEMORY)) {
                seen.entry(name).and_modify(|least| *least = memory.min(*least)).or_insert(memory);
            }
        }
        let mut offered = self.clone();
        for (name, memory) in seen {
            let Some(index) = self.type_index(name) else {
                continue;
            };
            let error = memory - self.node_types[index].capacity.get(keys::MEMORY);
            if error != 0 {
                let node_type = Arc::make_mut(&mut Arc::make_mut(&mut offered).node_types[index]);
                node_type.capacity.set(keys::MEMORY, memory);
                node_type.allocatable.set(keys::MEMORY, (node_type.allocatable.get(keys::MEMORY) + error).max(0));
            }
        }
        offered
    }

    /// Where the class shares its GPUs, replaces each type's count of them with the most that one of `nodes` reports.
    pub(crate) fn with_reported_gpus<'a>(mut self: Arc<Self>, nodes: impl Iterator<Item = &'a Node>) -> Arc<Self> {
        if self.class.sizing.gpu_sharing == crate::GpuSharing::default() {
            return self;
        }
        let mut reported: Vec<(i64, usize)> =
            nodes.filter_map(|node| Some((node.capacity.get(keys::NVIDIA_GPU), self.type_index_of(node)?))).collect();
        reported.sort_unstable();
        for (count, index) in reported.into_iter().filter(|(count, _)| *count > 0) {
            if self.node_types[index].capacity.get(keys::NVIDIA_GPU) != count {
                let node_type = Arc::make_mut(&mut Arc::make_mut(&mut self).node_types[index]);
                node_type.capacity.set(keys::NVIDIA_GPU, count);
                node_type.allocatable.set(keys::NVIDIA_GPU, count);
            }
        }
        self
    }

    /// The position of the node's instance type in `node_types`.
    pub fn type_index_of(&self, node: &Node) -> Option<usize> {
        self.type_index(node.label(keys::INSTANCE_TYPE)?)
    }

    fn type_index(&self, instance_type: &str) -> Option<usize> {
        self.node_types.binary_search_by(|it| (*it.instance.name).cmp(instance_type)).ok()
    }

    pub fn type_of(&self, node: &Node) -> Option<&NodeType> {
        self.type_index_of(node).map(|index| &*self.node_types[index])
    }

    /// A copy with new prices. An offering for which `price` gives `None` is left out.
    #[must_use]
    pub fn repriced(&self, mut price: impl FnMut(usize, &Offering) -> Option<f64>) -> Self {
        let offerings = self.offerings.iter().enumerate();
        let offerings =
            offerings.filter_map(|(index, offering)| Some(Offering { price: price(index, offering)?, ..*offering }));
        Self { offerings: offerings.collect(), ..self.clone() }.refreshed()
    }

    fn refreshed(mut self) -> Self {
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        (&self.pool.name, self.pool.class.launcher, &self.zones).hash(&mut hasher);
        self.node_types.iter().for_each(|node_type| node_type.instance.name.hash(&mut hasher));
        self.offerings.iter().for_each(|it| {
            [u64::from(it.node_type) << 32 | u64::from(it.zone) << 2 | it.capacity_type as u64, it.price.to_bits()]
                .hash(&mut hasher)
        });
        self.fingerprint = hasher.finish();
        self
    }

    /// Equal when the offerings look the same to a policy.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn node_type(&self, offering: &Offering) -> &NodeType {
        &self.node_types[offering.node_type as usize]
    }

    pub fn zone(&self, offering: &Offering) -> Option<&Text> {
        Some(&self.zones[usize::from(offering.zone)]).filter(|zone| !zone.is_empty())
    }

    pub fn find(&self, instance_type: &str, zone: Option<&str>, capacity_type: &str) -> Option<&Offering> {
        self.position(instance_type, zone, capacity_type).map(|index| &self.offerings[index])
    }

    pub fn position(&self, instance_type: &str, zone: Option<&str>, capacity_type: &str) -> Option<usize> {
        let node_type = self.type_index(instance_type)? as u32;
        let first = self.offerings.partition_point(|it| it.node_type < node_type);
        let matches = |it: &Offering| {
            it.capacity_type.as_str() == capacity_type && self.zone(it).is_none_or(|name| Some(&**name) == zone)
        };
        self.offerings[first..]
            .iter()
            .take_while(|it| it.node_type == node_type)
            .position(matches)
            .map(|index| first + index)
    }

    /// The pool's requirements on labels of the user's own, whose values a launch chooses.
    pub fn open_requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.pool.requirements.0.iter().filter(|requirement| self.is_open(&requirement.key))
    }

    fn is_open(&self, key: &str) -> bool {
        !is_offering_label(key) && !keys::is_set_by_aws(key) && self.labels.get(keys::canonical(key)).is_none()
    }

    pub fn label_values(&self, key: &str) -> LabelValues<'_> {
        let key = keys::canonical(key);
        let by_zone = |read: fn(&str) -> &str| {
            LabelValues::ByZone(self.zones.iter().map(|zone| (!zone.is_empty()).then(|| read(zone).into())).collect())
        };
        match (key, self.labels.get(key), type_label(key)) {
            (_, Some(value), _) => LabelValues::Fixed(Some(value)),
            (keys::ZONE, ..) => by_zone(|zone| zone),
            (keys::REGION, ..) => by_zone(region_of),
            (keys::ZONE_ID, ..) => {
                LabelValues::ByZone(self.zones.iter().map(|zone| self.zone_id(zone).map(Cow::from)).collect())
            }
            (keys::CAPACITY_TYPE, ..) => LabelValues::ByCapacityType,
            _ if keys::RESERVATION_LABELS.contains(&key) => {
                let reserved = || self.offerings.iter().filter(|it| it.capacity_type == CapacityType::Reserved);
                let values = reserved().map(|it| self.reservation_of(it)?.label(key));
                let places = reserved().map(|it| (it.node_type, it.zone));
                LabelValues::ByReservation([None].into_iter().chain(values).collect(), places.collect())
            }
            (.., Some(read)) => {
                LabelValues::ByNodeType(self.node_types.iter().map(|node_type| read(&node_type.instance)).collect())
            }
            _ => LabelValues::Fixed(None),
        }
    }

    /// The labels that a node of this offering has once it is initialised, apart from its hostname.
    pub fn node_labels(&self, offering: &Offering) -> Labels {
        let instance = &self.node_type(offering).instance;
        let described = INSTANCE_LABELS.iter().filter_map(|(key, read)| Some((*key, Text::from(read(instance)?))));
        let placed = self
            .zone(offering)
            .into_iter()
            .flat_map(|zone| [(keys::ZONE, zone.clone()), (keys::REGION, region_of(zone).into())]);
        let zone_id = self.zone(offering).and_then(|zone| Some((keys::ZONE_ID, self.zone_id(zone)?.into())));
        let reservation = self.reservation_of(offering);
        let reserved =
            keys::RESERVATION_LABELS.into_iter().filter_map(|key| Some((key, reservation?.label(key)?.into())));
        let labels: Labels = described
            .chain(placed)
            .chain(zone_id)
            .chain(reserved)
            .chain([(keys::CAPACITY_TYPE, offering.capacity_type.as_str().into())])
            .collect();
        let labels = labels.with(self.labels.iter().map(|(key, value)| (key.clone(), value.clone())));
        labels.with(keys::ALIASES.iter().filter_map(|(alias, key)| Some((*alias, labels.text(key)?.clone()))))
    }
}

fn type_label(key: &str) -> Option<Describe> {
    INSTANCE_LABELS.iter().find(|(known, _)| *known == keys::canonical(key)).map(|(_, read)| *read)
}

/// Whether the label's value comes from the offering rather than from the pool.
pub fn is_offering_label(key: &str) -> bool {
    type_label(key).is_some()
        || [keys::ZONE, keys::REGION, keys::CAPACITY_TYPE].contains(&keys::canonical(key))
        || keys::RESOLVED_LABELS.contains(&key)
}

/// Whether the pool asks for the type by its name or by its family's.
fn is_named(instance: &InstanceType, pool: &Pool) -> bool {
    pool.requirements.0.iter().any(|it| match (keys::canonical(&it.key), &it.condition) {
        (keys::INSTANCE_TYPE, Condition::In(names)) => names.contains(&instance.name),
        (keys::INSTANCE_FAMILY, Condition::In(names)) => names.iter().any(|name| &**name == instance.family()),
        _ => false,
    })
}

fn shared_labels(pool: &Pool, class: &NodeClass) -> Labels {
    let os = if class.sizing.image_family == ImageFamily::Windows { "windows" } else { "linux" };
    let mut labels = vec![(keys::OS, os), (keys::POOL, pool.name.as_str()), (keys::KARPENTER_POOL, pool.name.as_str())];
    labels.extend(keys::REGISTERED.into_iter().chain(keys::INITIALIZED).map(|key| (key, "true")));
    match &class.site {
        Site::Region => {}
        Site::Outpost { id, volume_labels, .. } => {
            labels.push((keys::OUTPOST, id));
            labels.extend(volume_labels.iter().map(|(key, value)| (&**key, &**value)));
        }
        Site::Fargate { .. } => labels.push((keys::COMPUTE_TYPE, "fargate")),
    }
    labels.extend(pool.is_dedicated().then_some((keys::TENANCY, keys::DEDICATED)));
    let group = class.resolved.as_ref().and_then(|it| it.placement_group.as_ref());
    labels.extend(group.map(|group| (keys::PLACEMENT_GROUP, &*group.id)));
    // Bottlerocket's plugin is set up by the user data. Elsewhere it is a DaemonSet, and a pool may name its own settings.
    let has_daemon_set = class.sizing.image_family != ImageFamily::Bottlerocket;
    let of_sharing =
        class.sizing.gpu_sharing.labels().filter(|(key, _)| has_daemon_set && pool.labels.get(key).is_none());
    pool.labels.with(labels).with(of_sharing)
}
