//! What a set of nodes really costs. That is not the sum of their prices, since some capacity is paid for whether or
//! not a node uses it.

mod commitments;
mod coverage;
mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use jiff::Timestamp;
use tenon_model::{
    CapacityReservation, Catalog, Commitment, CommitmentUse, CostPerHour, FARGATE_FAMILY, LauncherKind, Node, NodeName,
    Plan, PoolOfferings, Text, keys,
};

use self::commitments::Commitments;
pub(crate) use self::coverage::{Coverable, Coverage};
pub use self::usage::Usage;
use crate::accounts::dollars;

/// The terms on which nodes are billed.
#[derive(Clone, Debug, Default)]
pub struct Tariff {
    reservations: Vec<Reserved>,
    /// Of one node, by its pool.
    side_costs: AHashMap<Text, f64>,
    commitments: Arc<Commitments>,
    /// When the first of those ends.
    pub ends_at: Option<Timestamp>,
    /// This and the rest are empty if there is no commitment.
    catalog: Catalog,
    /// By name, each with whether its nodes are dedicated.
    pools: AHashMap<Text, (LauncherKind, bool)>,
    /// What the nodes of no pool and the Capacity Reservations use, and what that takes off the former's prices.
    in_any_case: Coverage,
    covered_of_others: f64,
}

/// What one node adds to a bill under one [`Tariff`], before commitments.
#[derive(Clone, Copy, Debug, Default)]
pub struct LineItem {
    price: f64,
    coverable: Option<Coverable>,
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
        let side_costs = pool_offerings.iter().map(|it| (it.pool.name.to_text(), it.class.side_cost())).collect();
        Self { reservations, side_costs, ..Self::default() }
    }

    /// `others` are the cluster's nodes that belong to no pool. They use the commitments first, and are not on the bill.
    #[must_use]
    pub fn with_commitments<'a>(
        self,
        stated: &BTreeMap<Text, Commitment>,
        (catalog, pool_offerings): (&Catalog, &[Arc<PoolOfferings>]),
        others: impl Iterator<Item = &'a Node>,
        now: Timestamp,
    ) -> Self {
        let commitments = Arc::new(Commitments::new(stated, catalog, now));
        if commitments.all.is_empty() {
            return self;
        }
        let pools =
            pool_offerings.iter().map(|it| (it.pool.name.to_text(), (it.pool.class.launcher, it.pool.is_dedicated())));
        let ends_at = stated.values().filter_map(|it| it.until).filter(|until| now < *until).min();
        let mut coverage = Coverage::new(commitments.clone());
        let tariff = Self { commitments, ends_at, catalog: catalog.clone(), pools: pools.collect(), ..self };
        let is_on_demand = |node: &&Node| !node.is_spot() && node.label(keys::OUTPOST).is_none();
        others
            .filter(is_on_demand)
            .for_each(|node| coverage.add(tariff.coverable(Usage::of_node(node, f64::INFINITY)), 1.0));
        let covered_of_others = coverage.covered();
        for Reserved { instance_type, slots, slot_price, .. } in &tariff.reservations {
            // A zonal Reserved Instance does not pay for a reservation.
            let slot = Usage {
                pool: None,
                instance_type,
                zone: None,
                capacity_type: keys::ON_DEMAND,
                price_per_hour: *slot_price,
            };
            coverage.add(tariff.coverable(slot), f64::from(*slots));
        }
        Self { in_any_case: coverage, covered_of_others, ..tariff }
    }

    pub(crate) fn commitments(&self) -> &Commitments {
        &self.commitments
    }

    /// `None` if no commitment could pay for the node.
    pub(crate) fn coverable(&self, node: Usage<'_>) -> Option<Coverable> {
        if self.commitments.all.is_empty() || node.capacity_type != keys::ON_DEMAND {
            return None;
        }
        let (commitments, name) = (&self.commitments, node.instance_type);
        let (line, list_price) = match node.pool.and_then(|pool| self.pools.get(pool)) {
            Some((LauncherKind::Outpost, _)) => return None,
            Some((LauncherKind::Fargate, _)) => (commitments.line_of_family(FARGATE_FAMILY)?, node.price_per_hour),
            Some((_, true)) => (commitments.line_of_dedicated(name)?, self.catalog.get(name)?.price_when_dedicated()?),
            _ => (commitments.line_of_type(name, node.zone)?, self.catalog.get(name)?.on_demand_price),
        };
        Some(Coverable { line, list_price, price: node.price_per_hour.min(list_price) })
    }

    /// While these nodes, and no others, are running.
    pub(crate) fn coverage<'a>(&self, nodes: impl IntoIterator<Item = Usage<'a>>) -> Coverage {
        let mut coverage = self.in_any_case.clone();
        nodes.into_iter().for_each(|node| coverage.add(self.coverable(node), 1.0));
        coverage
    }

    /// The dollars an hour that are paid while these nodes, and no others, are running.
    pub fn bill_per_hour<'a>(&self, nodes: impl IntoIterator<Item = Usage<'a>>) -> f64 {
        self.total_per_hour(nodes.into_iter().map(|node| self.line_item(node)))
    }

    pub fn line_item(&self, node: Usage<'_>) -> LineItem {
        LineItem { price: node.price_per_hour + self.side_cost(node), coverable: self.coverable(node) }
    }

    /// The bill, for a caller that keeps each node's item.
    pub fn total_per_hour(&self, items: impl IntoIterator<Item = LineItem>) -> f64 {
        let prepaid: f64 = self.reservations.iter().map(|it| f64::from(it.slots) * it.slot_price).sum();
        let committed: f64 = self.commitments.all.iter().map(|it| it.dollars_per_hour).sum();
        let (mut prices, mut coverage) = (0.0, self.in_any_case.clone());
        for item in items {
            prices += item.price;
            coverage.add(item.coverable, 1.0);
        }
        prepaid + committed + prices - (coverage.covered() - self.covered_of_others)
    }

    /// The part of the bill that is for this node: its price, its side costs, and its slot if it has one. Commitments
    /// belong to no node.
    pub fn share_per_hour(&self, node: Usage<'_>) -> f64 {
        let holds = |it: &&Reserved| {
            node.capacity_type == keys::RESERVED
                && *it.instance_type == *node.instance_type
                && node.zone == Some(&it.zone)
        };
        let slot = self.reservations.iter().find(holds).map_or(0.0, |it| it.slot_price);
        node.price_per_hour + self.side_cost(node) + slot
    }

    fn side_cost(&self, node: Usage<'_>) -> f64 {
        node.pool.and_then(|pool| self.side_costs.get(pool)).copied().unwrap_or(0.0)
    }

    /// Fills in what the nodes that exist cost, each with its price, and what they will once the plan is carried out.
    pub(crate) fn account_for(&self, nodes: &[(&Node, f64)], plan: &mut Plan) {
        let removed: AHashSet<&NodeName> =
            plan.disruptions.iter().filter(|it| !it.staged).flat_map(|it| &it.nodes).collect();
        let paid_for = || nodes.iter().filter(|(node, _)| node.managed.is_some());
        let before: Vec<Usage<'_>> = paid_for().map(|&(node, price)| Usage::of_node(node, price)).collect();
        let kept = paid_for().zip(&before).filter(|((node, _), _)| !removed.contains(&node.name));
        let after = kept.map(|(_, usage)| *usage).chain(plan.all_launches().map(Usage::of_launch)).collect();
        let fleets = [before, after];

        let per_hour = |measure: &dyn Fn(&[Usage<'_>]) -> f64| CostPerHour {
            before: dollars(measure(&fleets[0])),
            after: dollars(measure(&fleets[1])),
        };
        let cost = per_hour(&|fleet| fleet.iter().map(|node| node.price_per_hour).sum());
        let bill = per_hour(&|fleet| self.bill_per_hour(fleet.iter().copied()));
        let [used_before, used_after] = fleets.map(|fleet| self.coverage(fleet).used_shares());
        let percent = |share: f64| (share * 1e3).round() / 10.0 + 0.0;
        let uses =
            self.commitments.all.iter().zip(used_before).zip(used_after).map(|((it, before), after)| CommitmentUse {
                name: it.name.clone(),
                dollars_per_hour: it.dollars_per_hour,
                used_percent_before: percent(before),
                used_percent_after: percent(after),
                problem: it.problem.clone(),
            });
        (plan.cost_per_hour, plan.bill_per_hour, plan.commitments) = (cost, bill, uses.collect());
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
