//! What a set of nodes really costs. That is not the sum of their prices, since some capacity is paid for whether or
//! not a node uses it.

use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::AHashSet;
use tenon_model::{CapacityReservation, CostPerHour, Launch, Node, NodeName, Plan, PoolOfferings, Text, keys};

use crate::accounts::dollars;

/// A node, as far as it bears on the bill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage<'a> {
    pub instance_type: &'a str,
    pub zone: Option<&'a str>,
    pub capacity_type: &'a str,
    /// As in a plan: after the pricing policies, and without what is paid in any case.
    pub price_per_hour: f64,
}

impl<'a> Usage<'a> {
    pub fn of_node(node: &'a Node, price_per_hour: f64) -> Self {
        Self {
            instance_type: node.label(keys::INSTANCE_TYPE).unwrap_or_default(),
            zone: node.label(keys::ZONE),
            capacity_type: node.label(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND),
            price_per_hour,
        }
    }

    pub fn of_launch(launch: &'a Launch) -> Self {
        Self {
            instance_type: &launch.instance_type,
            zone: launch.zone.as_deref(),
            capacity_type: &launch.capacity_type,
            price_per_hour: launch.price_per_hour,
        }
    }
}

/// The terms on which nodes are billed.
#[derive(Clone, Debug, Default)]
pub struct Tariff {
    reservations: Vec<Reserved>,
}

/// A Capacity Reservation that some pool can launch into. EC2 bills each slot as an on-demand instance, used or not.
#[derive(Clone, Debug)]
struct Reserved {
    instance_type: Text,
    zone: Text,
    slots: u32,
    slot_price: f64,
}

impl Tariff {
    /// The offerings are those that the pricing policies have returned.
    pub fn new(pool_offerings: &[Arc<PoolOfferings>]) -> Self {
        let (mut reservations, mut seen) = (Vec::new(), BTreeSet::new());
        for offered in pool_offerings {
            for reservation in offered.class.resolved.iter().flat_map(|resolved| &resolved.reservations) {
                let CapacityReservation { id, instance_type, zone, slots, .. } = reservation.clone();
                if let Some(slot_price) = slot_price(offered, reservation).filter(|_| seen.insert(id)) {
                    reservations.push(Reserved { instance_type, zone, slots, slot_price });
                }
            }
        }
        Self { reservations }
    }

    /// The dollars an hour that are paid while these nodes, and no others, are running.
    pub fn bill_per_hour<'a>(&self, nodes: impl IntoIterator<Item = Usage<'a>>) -> f64 {
        let prepaid: f64 = self.reservations.iter().map(|it| f64::from(it.slots) * it.slot_price).sum();
        prepaid + nodes.into_iter().map(|node| node.price_per_hour).sum::<f64>()
    }

    /// What the bill falls by if the nodes `added` take the place of those `removed`.
    pub(crate) fn savings_per_hour<'a>(
        &self,
        removed: impl IntoIterator<Item = Usage<'a>>,
        added: impl IntoIterator<Item = Usage<'a>>,
    ) -> f64 {
        self.bill_per_hour(removed) - self.bill_per_hour(added)
    }

    /// The part of the bill that is for this node: its price, and its slot if it has one.
    pub fn share_per_hour(&self, node: Usage<'_>) -> f64 {
        let holds = |it: &&Reserved| {
            node.capacity_type == keys::RESERVED
                && *it.instance_type == *node.instance_type
                && node.zone == Some(&it.zone)
        };
        node.price_per_hour + self.reservations.iter().find(holds).map_or(0.0, |it| it.slot_price)
    }

    /// The bill of the nodes that exist, each with its price, and the bill once the plan is carried out.
    pub(crate) fn before_and_after(&self, nodes: &[(&Node, f64)], plan: &Plan) -> CostPerHour {
        let removed: AHashSet<&NodeName> =
            plan.disruptions.iter().filter(|it| !it.staged).flat_map(|it| &it.nodes).collect();
        let paid_for = || nodes.iter().filter(|(node, _)| node.managed.is_some());
        let before = paid_for().map(|&(node, price)| Usage::of_node(node, price));
        let kept = paid_for().filter(|(node, _)| !removed.contains(&node.name));
        let after =
            kept.map(|&(node, price)| Usage::of_node(node, price)).chain(plan.all_launches().map(Usage::of_launch));
        CostPerHour { before: dollars(self.bill_per_hour(before)), after: dollars(self.bill_per_hour(after)) }
    }
}

/// `None` if the pool cannot use the reservation.
fn slot_price(offered: &PoolOfferings, reservation: &CapacityReservation) -> Option<f64> {
    let find = |capacity_type| offered.find(&reservation.instance_type, Some(&reservation.zone), capacity_type);
    let reserved = find(keys::RESERVED)?;
    // A policy's fee for each node is in both prices, and an empty slot does not pay it.
    let discounted = find(keys::ON_DEMAND).map(|on_demand| (on_demand.price - reserved.price).max(0.0));
    Some(discounted.unwrap_or(offered.node_type(reserved).instance.on_demand_price))
}
