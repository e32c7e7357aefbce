//! Every offering of every pool, cheapest first, with the room that DaemonSets leave and the limits
//! that launching it draws on.

use std::cmp::Reverse;
use std::sync::Arc;

use ahash::AHashMap;
use tenon_model::{LauncherKind, Machine, Offering, Pool, Purchase, Shape, Supply, Taint, Text, keys};
use tenon_pack::{Amounts, Charge, Offerings, Quotas, Simd};

use super::dimensions::{Dimensions, UNLIMITED};
use super::lanes::Lane;
use super::limits::Limits;
use super::rows::{Column, ColumnBuilder, Labelled, MaskId, Rows};

/// Prepaid capacity is planned at this share of its list price, so the smallest slot that fits wins.
const PREPAID_SHARE: f64 = 1e-4;

pub(crate) struct Market {
    pub supplies: Arc<[Arc<Supply>]>,
    pub rows: Rows<Listing>,
    pub offerings: Arc<Offerings>,
    pub quotas: Quotas,
    limits: Limits,
    /// The offerings of each pool weight, highest first.
    pub weights: Vec<MaskId>,
    /// The offerings on which each of the snapshot's daemons runs.
    pub daemons: Vec<MaskId>,
    pub fargate: MaskId,
    stalls: AHashMap<(usize, u16, Purchase), MaskId>,
}

/// The offerings' labels and taints.
pub(crate) struct Listing {
    pub lanes: Vec<Lane>,
    /// For each row: its lane, and its index in the lane's supply.
    entries: Vec<(u32, u32)>,
}

impl Listing {
    pub fn lane(&self, row: usize) -> &Lane {
        &self.lanes[self.lane_index(row)]
    }

    pub fn lane_index(&self, row: usize) -> usize {
        self.entries[row].0 as usize
    }

    pub fn index_in_supply(&self, row: usize) -> usize {
        self.entries[row].1 as usize
    }

    pub fn pool(&self, row: usize) -> &Pool {
        &self.lane(row).supply.pool
    }

    pub fn offering(&self, row: usize) -> &Offering {
        &self.lane(row).supply.offerings[self.index_in_supply(row)]
    }

    pub fn machine(&self, row: usize) -> &Machine {
        self.lane(row).supply.machine(self.offering(row))
    }

    /// Equal for offerings that differ only in instance type, and so can stand in for each other.
    pub fn stall(&self, row: usize) -> (usize, u16, Purchase) {
        (self.lane_index(row), self.offering(row).zone, self.offering(row).purchase)
    }
}

impl Labelled for Listing {
    fn len(&self) -> usize {
        self.entries.len()
    }

    fn column(&self, key: &str) -> Column {
        let mut builder = ColumnBuilder::default();
        let by_lane: Vec<_> = self
            .lanes
            .iter()
            .map(|lane| {
                let values = match key {
                    // A new node's name is one that nothing can have asked for.
                    keys::HOSTNAME | keys::NODE_NAME => tenon_model::LabelValues::Fixed(Some("(a new node)")),
                    _ => lane.labels.get(key).map_or_else(
                        || lane.supply.label_values(key),
                        |value| tenon_model::LabelValues::Fixed(Some(value)),
                    ),
                };
                let ids: Vec<u32> =
                    values.all().into_iter().map(|value| builder.value(value.map(Text::from))).collect();
                (values, ids)
            })
            .collect();
        let value = |row| {
            let (values, ids) = &by_lane[self.lane_index(row)];
            ids[values.position(self.offering(row))]
        };
        builder.finish((0..self.len()).map(value).collect())
    }

    fn taints(&self, row: usize) -> &[Taint] {
        &self.pool(row).taints
    }
}

impl Market {
    pub(super) fn new(
        supplies: &[Arc<Supply>],
        lanes: Vec<Lane>,
        daemon_shapes: &[&Shape],
        limits: Limits,
        dimensions: &Dimensions,
        simd: Simd,
    ) -> Self {
        let mut priced: Vec<(u64, u32, u32)> = Vec::new();
        for (lane, Lane { supply, .. }) in lanes.iter().enumerate() {
            let entry = |(index, offering)| (planning_price(supply, offering).to_bits(), lane as u32, index as u32);
            priced.extend(supply.offerings.iter().enumerate().map(entry));
        }
        // Positive floats order as their bits do.
        priced.sort_unstable();
        let mut rows =
            Rows::new(Listing { lanes, entries: priced.iter().map(|&(_, lane, index)| (lane, index)).collect() });

        let fargate = rows.select(|listing, row| listing.pool(row).class.launcher == LauncherKind::Fargate);
        let nodes = rows.not(fargate);
        let runs_on = |daemon: &&Shape| {
            let open = rows.open_to(&daemon.placement);
            rows.and(open, nodes)
        };
        let daemons: Vec<MaskId> = daemon_shapes.iter().map(runs_on).collect();
        let daemon_needs: Vec<Amounts> =
            daemon_shapes.iter().map(|daemon| dimensions.amounts(&daemon.requests)).collect();

        let sized = |supply: &Arc<Supply>| -> Vec<_> {
            let slots = |machine: &Machine, driver: &str| {
                if driver == keys::EBS_DRIVER { machine.volume_slots } else { UNLIMITED }
            };
            let size = |machine: &Machine| {
                (
                    dimensions.room(&machine.allocatable, |driver| slots(machine, driver)),
                    limits.charges(supply, machine),
                )
            };
            supply.machines.iter().map(size).collect()
        };
        let machines: Vec<Vec<_>> = supplies.iter().map(sized).collect();
        let offering = |(row, &(price, ..)): (usize, &(u64, u32, u32))| {
            let (mut room, mut charges) =
                machines[rows.table.lane(row).supply_index][rows.table.offering(row).machine as usize].clone();
            charges.extend(limits.reservation(&rows.table.lane(row).supply, rows.table.offering(row)));
            for (_, need) in daemons.iter().zip(&daemon_needs).filter(|(mask, _)| rows.mask(**mask).contains(row)) {
                room.iter_mut().zip(need).for_each(|(room, need)| *room = room.saturating_sub(*need));
            }
            tenon_pack::Offering { price: f64::from_bits(price), room, charges }
        };
        let offerings = Arc::new(Offerings::new(simd, dimensions.len(), priced.iter().enumerate().map(offering)));

        let mut weights: Vec<Reverse<u32>> = supplies.iter().map(|supply| Reverse(supply.pool.weight)).collect();
        weights.sort();
        weights.dedup();
        let weights = weights
            .into_iter()
            .map(|weight| rows.select(|listing, row| listing.pool(row).weight == weight.0))
            .collect();
        let mut market = Self {
            supplies: supplies.into(),
            rows,
            offerings,
            quotas: Quotas::default(),
            limits: Limits::default(),
            weights,
            daemons,
            fargate,
            stalls: AHashMap::new(),
        };
        market.restock(limits);
        market
    }

    /// The limits must be those of the same supplies.
    pub(super) fn restock(&mut self, mut limits: Limits) {
        (self.quotas, self.limits) = (Quotas(std::mem::take(&mut limits.left)), limits);
    }

    /// Such as `its limit on cpu`.
    pub fn quota_name(&self, quota: usize) -> &str {
        &self.limits.names[quota]
    }

    /// The offerings that can stand in for the one in `row`.
    pub fn stall_of(&mut self, row: usize) -> MaskId {
        let stall = self.rows.table.stall(row);
        *self.stalls.entry(stall).or_insert_with(|| self.rows.select(|listing, row| listing.stall(row) == stall))
    }

    fn charges(&self, supply: usize, offering: &Offering) -> impl Iterator<Item = Charge> + Clone + use<> {
        let supply = &self.supplies[supply];
        self.limits
            .charges(supply, supply.machine(offering))
            .into_iter()
            .chain(self.limits.reservation(supply, offering))
    }

    /// Takes what a launch needs from the limits, if they have it.
    pub fn draw(&mut self, supply: usize, offering: &Offering) -> bool {
        let affords = self.charges(supply, offering).all(|it| self.quotas.0[it.quota] >= it.amount);
        self.charges(supply, offering).filter(|_| affords).for_each(|it| self.quotas.0[it.quota] -= it.amount);
        affords
    }

    /// Gives the limits what a node has taken from them (1), or takes that again (-1).
    pub fn refund(&mut self, (supply, offering): (usize, usize), sign: i64) {
        let charges = self.charges(supply, &self.supplies[supply].offerings[offering]);
        charges.for_each(|it| self.quotas.0[it.quota] += sign * it.amount);
    }

    pub fn cheapest(&self, mask: MaskId, need: &[i64]) -> Option<usize> {
        self.offerings.room().first_fit(need, self.rows.mask(mask))
    }
}

fn planning_price(supply: &Supply, offering: &Offering) -> f64 {
    offering.price.max(supply.machine(offering).instance.on_demand_price * PREPAID_SHARE).max(1e-9)
}
