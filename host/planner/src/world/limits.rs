//! Pools' limits and sizes, and racks' and reservations' slots, less what existing and in-flight nodes use.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use tenon_model::{
    Machine, Node, NodeName, NodePoolName, Offering, Purchase, Reason, Reservation, Site, Snapshot, Supply, Text, keys,
};
use tenon_pack::Charge;

/// No resource has this name.
const REPLICAS: &str = ".replicas";

#[derive(Default)]
pub(super) struct Limits {
    /// By pool and resource, by Outpost and instance type, or by zone and reserved instance type.
    index: BTreeMap<Text, BTreeMap<Text, usize>>,
    pub left: Vec<i64>,
    pub names: Vec<String>,
}

impl Limits {
    pub fn new(snapshot: &Snapshot<'_>, supplies: &[Arc<Supply>], due: &[(NodeName, Reason)]) -> Self {
        let mut limits = Self::default();
        for supply in supplies {
            let pool = &supply.pool;
            let members =
                || snapshot.nodes.iter().filter(|node| node.membership.as_ref().is_some_and(|it| it.pool == pool.name));
            for (resource, limit) in pool.limits.iter() {
                let used: i64 = members()
                    .map(|node| if &**resource == keys::NODES { 1 } else { node.capacity.get(resource) })
                    .fold(0, i64::saturating_add);
                let name = format!("its limit of {} {resource}", tenon_model::quantity_text(resource, limit));
                limits.add((pool.name.as_str(), resource), limit.saturating_sub(used), name);
            }
            if let Some(replicas) = pool.replicas {
                // A node that is due is replaced before it goes.
                let stays = |node: &&Node| !due.iter().any(|(name, _)| *name == node.name);
                let staying = snapshot.live_nodes(pool).into_iter().filter(stays).count() as i64;
                limits.add(
                    (pool.name.as_str(), REPLICAS),
                    i64::from(replicas) - staying,
                    format!("its {replicas} replicas"),
                );
            }
            let reservations = || supply.class.findings.iter().flat_map(|findings| &findings.reservations);
            for Reservation { instance_type, zone, .. } in reservations() {
                let alike = reservations().filter(|it| (&it.instance_type, &it.zone) == (instance_type, zone));
                let slots: i64 = alike.map(|it| i64::from(it.slots)).sum();
                let labels =
                    [(keys::CAPACITY_TYPE, keys::RESERVED), (keys::INSTANCE_TYPE, instance_type), (keys::ZONE, zone)];
                let is_in_it = |node: &&Node| {
                    node.membership.is_some() && labels.iter().all(|(key, it)| node.label(key) == Some(it))
                };
                let used = snapshot.nodes.iter().filter(is_in_it).count() as i64;
                limits.add(
                    (zone, instance_type),
                    slots - used,
                    format!("the {slots} reserved {instance_type} in {zone}"),
                );
            }
            if let Site::Outpost { id, slots, .. } = &supply.class.site {
                let on_rack = |node: &Node| {
                    let same_class = |pool: &NodePoolName| {
                        supplies.iter().any(|other| other.pool.name == *pool && other.pool.class == supply.pool.class)
                    };
                    node.label(keys::OUTPOST) == Some(id)
                        || node.membership.as_ref().is_some_and(|it| same_class(&it.pool))
                };
                for (instance_type, count) in slots {
                    let used = snapshot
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

    pub fn charges(&self, supply: &Supply, machine: &Machine) -> SmallVec<[Charge; 1]> {
        let amount = |resource: &str| if resource == keys::NODES { 1 } else { machine.capacity.get(resource) };
        let of_pool =
            supply.pool.limits.iter().map(|(resource, _)| ((supply.pool.name.as_str(), &**resource), amount(resource)));
        let of_rack = match &supply.class.site {
            Site::Outpost { id, .. } => Some(((&**id, &*machine.instance.name), 1)),
            _ => None,
        };
        let charge = |(key, amount)| self.find(key).filter(|_| amount > 0).map(|quota| Charge { quota, amount });
        let of_size = supply.pool.replicas.map(|_| ((supply.pool.name.as_str(), REPLICAS), 1));
        of_pool.chain(of_rack).chain(of_size).filter_map(charge).collect()
    }

    pub fn reservation(&self, supply: &Supply, offering: &Offering) -> Option<Charge> {
        let zone = supply.zone(offering).filter(|_| offering.purchase == Purchase::Reserved)?;
        Some(Charge { quota: self.find((zone, &supply.machine(offering).instance.name))?, amount: 1 })
    }
}
