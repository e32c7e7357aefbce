//! Pools' limits and sizes, and the slots of racks, reservations and spread placement groups, less what existing and in-flight nodes use.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use tenon_model::{
    CapacityReservation, CapacityType, Node, NodeName, NodePoolName, NodeType, Offering, PlacementGroup, PlanInput,
    PoolOfferings, Reason, Site, Text, keys,
};
use tenon_pack::Charge;

/// No resource has this name.
const REPLICAS: &str = ".replicas";

#[derive(Default)]
pub(super) struct Limits {
    /// By pool and resource, by Outpost and instance type, by zone and reserved instance type, or by placement
    /// group and zone.
    index: BTreeMap<Text, BTreeMap<Text, usize>>,
    pub left: Vec<i64>,
    pub names: Vec<String>,
}

impl Limits {
    pub fn new(input: &PlanInput<'_>, pool_offerings: &[Arc<PoolOfferings>], required: &[(NodeName, Reason)]) -> Self {
        let mut limits = Self::default();
        for offered in pool_offerings {
            let pool = &offered.pool;
            let members =
                || input.nodes.iter().filter(|node| node.managed.as_ref().is_some_and(|it| it.pool == pool.name));
            for (resource, limit) in pool.limits.iter() {
                let used: i64 = members()
                    .map(|node| if &**resource == keys::NODES { 1 } else { capacity(node, resource, offered) })
                    .fold(0, i64::saturating_add);
                let name = format!("its limit of {} {resource}", tenon_model::quantity_text(resource, limit));
                limits.add((pool.name.as_str(), resource), limit.saturating_sub(used), name);
            }
            if let Some(replicas) = pool.replicas {
                // A node that must go does not count, as its replacement is launched first.
                let stays = |node: &&Node| !required.iter().any(|(name, _)| *name == node.name);
                let staying = input.live_nodes(pool).into_iter().filter(stays).count() as i64;
                limits.add(
                    (pool.name.as_str(), REPLICAS),
                    i64::from(replicas) - staying,
                    format!("its {replicas} replicas"),
                );
            }
            if let Some(group) = offered.placement_group().filter(|it| &*it.strategy == PlacementGroup::SPREAD) {
                for zone in &offered.zones {
                    let is_in_it = |node: &&Node| {
                        node.label(keys::PLACEMENT_GROUP) == Some(&group.id) && node.label(keys::ZONE) == Some(zone)
                    };
                    let (most, used) =
                        (PlacementGroup::MOST_SPREAD_INSTANCES, input.nodes.iter().filter(is_in_it).count());
                    let name = format!("the {most} instances that placement group {} may have in {zone}", group.id);
                    limits.add((&group.id, zone), most - used as i64, name);
                }
            }
            let reservations = || offered.reservations();
            for CapacityReservation { instance_type, zone, .. } in reservations() {
                let alike = reservations().filter(|it| (&it.instance_type, &it.zone) == (instance_type, zone));
                let slots: i64 = alike.map(|it| i64::from(it.slots)).sum();
                let labels =
                    [(keys::CAPACITY_TYPE, keys::RESERVED), (keys::INSTANCE_TYPE, instance_type), (keys::ZONE, zone)];
                let is_in_it =
                    |node: &&Node| node.managed.is_some() && labels.iter().all(|(key, it)| node.label(key) == Some(it));
                let used = input.nodes.iter().filter(is_in_it).count() as i64;
                limits.add(
                    (zone, instance_type),
                    slots - used,
                    format!("the {slots} reserved {instance_type} in {zone}"),
                );
            }
            if let Site::Outpost { id, slots, .. } = &offered.class.site {
                let on_rack = |node: &Node| {
                    let same_class = |pool: &NodePoolName| {
                        pool_offerings
                            .iter()
                            .any(|other| other.pool.name == *pool && other.pool.class == offered.pool.class)
                    };
                    node.label(keys::OUTPOST) == Some(id)
                        || node.managed.as_ref().is_some_and(|it| same_class(&it.pool))
                };
                for (instance_type, count) in slots {
                    let used = input
                        .nodes
                        .iter()
                        .filter(|node| node.label(keys::INSTANCE_TYPE) == Some(instance_type) && on_rack(node))
                        .count();
                    limits.add(
                        (id, instance_type),
                        i64::from(*count) - used as i64,
                        format!("the {count} {instance_type} slots of {id}"),
                    );
                }
            }
        }
        limits
    }

    fn find(&self, (holder, thing): (&str, &str)) -> Option<usize> {
        self.index.get(holder)?.get(thing).copied()
    }

    fn add(&mut self, (holder, thing): (&str, &str), left: i64, name: String) {
        self.index.entry(holder.into()).or_default().entry(thing.into()).or_insert_with(|| {
            self.left.push(left.max(0));
            self.names.push(name);
            self.left.len() - 1
        });
    }

    pub fn charges(&self, offered: &PoolOfferings, node_type: &NodeType) -> SmallVec<[Charge; 1]> {
        let amount = |resource: &str| if resource == keys::NODES { 1 } else { node_type.capacity.get(resource) };
        let of_pool = offered
            .pool
            .limits
            .iter()
            .map(|(resource, _)| ((offered.pool.name.as_str(), &**resource), amount(resource)));
        let of_rack = match &offered.class.site {
            Site::Outpost { id, .. } => Some(((&**id, &*node_type.instance.name), 1)),
            _ => None,
        };
        let charge = |(key, amount)| self.find(key).filter(|_| amount > 0).map(|quota| Charge { quota, amount });
        let of_size = offered.pool.replicas.map(|_| ((offered.pool.name.as_str(), REPLICAS), 1));
        of_pool.chain(of_rack).chain(of_size).filter_map(charge).collect()
    }

    /// Those that depend on the zone.
    pub fn zonal_charges(&self, offered: &PoolOfferings, offering: &Offering) -> SmallVec<[Charge; 1]> {
        let Some(zone) = offered.zone(offering) else { return SmallVec::new() };
        let of_reservation = (offering.capacity_type == CapacityType::Reserved)
            .then(|| (&**zone, &*offered.node_type(offering).instance.name));
        let of_group = offered.placement_group().map(|group| (&*group.id, &**zone));
        let quotas = of_reservation.into_iter().chain(of_group).filter_map(|key| self.find(key));
        quotas.map(|quota| Charge { quota, amount: 1 }).collect()
    }
}

/// A device counts from the launch on, also while its plugin does not report it.
fn capacity(node: &Node, resource: &str, offered: &PoolOfferings) -> i64 {
    match node.capacity.get(resource) {
        0 => offered.type_of(node).map_or(0, |it| it.capacity.get(resource)),
        reported => reported,
    }
}
