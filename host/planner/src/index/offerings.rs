//! Every offering of every pool, cheapest first, with the room that DaemonSets leave and the limits
//! that launching it draws on.

use std::cmp::Reverse;
use std::sync::Arc;

use ahash::AHashMap;
use tenon_model::{
    CapacityType, LauncherKind, NodeType, Offering, Pool, PoolOfferings, Shape, Taint, Text, UnavailableOfferings, keys,
};
use tenon_pack::{Amounts, Charge, Columns, Mask, Offerings, Quotas, Simd};

use super::daemons;
use super::dimensions::{Dimensions, UNLIMITED};
use super::limits::Limits;
use super::rows::{Column, ColumnBuilder, Labelled, MaskId, Rows};
use super::surcharges::Surcharges;
use super::variants::PoolVariant;
use crate::bill::Usage;

/// Prepaid capacity is planned at this share of its list price, so the smallest slot that fits wins.
const PREPAID_SHARE: f64 = 1e-4;

pub(crate) struct OfferingIndex {
    pub pool_offerings: Arc<[Arc<PoolOfferings>]>,
    pub surcharges: Surcharges,
    pub rows: Rows<Listing>,
    /// Their prices with the surcharges, room and charges, as the packer takes them.
    pub columns: Arc<Offerings>,
    pub quotas: Quotas,
    limits: Limits,
    /// The offerings of each pool weight, highest first.
    pub weights: Vec<MaskId>,
    /// The offerings on which each of the input's daemons runs.
    pub daemons: Vec<MaskId>,
    /// The daemons that a pool is planned without, as positions of the daemon and of the pool.
    pub unfit_daemons: Vec<(usize, usize)>,
    pub fargate: MaskId,
    /// The offerings of each of `pool_offerings`.
    pools: Vec<MaskId>,
    /// The offerings of each [`Listing::substitute_key`] that has been asked for.
    substitutes: AHashMap<(usize, u16, CapacityType), MaskId>,
}

/// The offerings' labels and taints.
pub(crate) struct Listing {
    pub variants: Vec<PoolVariant>,
    /// For each row: the index of its variant, and its own index among that pool's offerings.
    entries: Vec<(u32, u32)>,
}

impl Listing {
    pub fn variant(&self, row: usize) -> &PoolVariant {
        &self.variants[self.variant_index(row)]
    }

    pub fn variant_index(&self, row: usize) -> usize {
        self.entries[row].0 as usize
    }

    pub fn index_in_pool(&self, row: usize) -> usize {
        self.entries[row].1 as usize
    }

    pub fn pool(&self, row: usize) -> &Pool {
        &self.variant(row).offered.pool
    }

    pub fn offering(&self, row: usize) -> &Offering {
        &self.variant(row).offered.offerings[self.index_in_pool(row)]
    }

    pub fn node_type(&self, row: usize) -> &NodeType {
        self.variant(row).offered.node_type(self.offering(row))
    }

    pub fn usage(&self, row: usize) -> Usage<'_> {
        let (offered, offering) = (&self.variant(row).offered, self.offering(row));
        Usage {
            pool: Some(offered.pool.name.as_str()),
            instance_type: &offered.node_type(offering).instance.name,
            zone: offered.zone(offering).map(|zone| &**zone),
            capacity_type: offering.capacity_type.as_str(),
            price_per_hour: offering.price,
        }
    }

    /// Equal for offerings that differ only in instance type, and so can stand in for each other.
    pub fn substitute_key(&self, row: usize) -> (usize, u16, CapacityType) {
        (self.variant_index(row), self.offering(row).zone, self.offering(row).capacity_type)
    }
}

impl Labelled for Listing {
    fn len(&self) -> usize {
        self.entries.len()
    }

    fn column(&self, key: &str) -> Column {
        let mut builder = ColumnBuilder::default();
        let by_variant: Vec<_> = self
            .variants
            .iter()
            .map(|variant| {
                let values = match key {
                    // A new node's name is one that nothing can have asked for.
                    keys::HOSTNAME | keys::NODE_NAME => tenon_model::LabelValues::Fixed(Some("(a new node)")),
                    _ => variant.labels.get(key).map_or_else(
                        || variant.offered.label_values(key),
                        |value| tenon_model::LabelValues::Fixed(Some(value)),
                    ),
                };
                let ids: Vec<u32> =
                    values.all().into_iter().map(|value| builder.value(value.map(Text::from))).collect();
                (values, ids)
            })
            .collect();
        let value = |row| {
            let (values, ids) = &by_variant[self.variant_index(row)];
            ids[values.position(self.offering(row))]
        };
        builder.finish((0..self.len()).map(value))
    }

    fn taints(&self, row: usize) -> &[Taint] {
        &self.pool(row).taints
    }
}

impl OfferingIndex {
    pub(super) fn new(
        (pool_offerings, surcharges): (&[Arc<PoolOfferings>], Surcharges),
        variants: Vec<PoolVariant>,
        daemon_shapes: &[&Shape],
        limits: Limits,
        dimensions: &Dimensions,
        simd: Simd,
    ) -> Self {
        let mut priced: Vec<(u64, u32, u32)> = Vec::new();
        for (variant, PoolVariant { offered, .. }) in variants.iter().enumerate() {
            let price = |offering| planning_price(offered, offering) + surcharges.of(offered, offering);
            let entry = |(index, offering)| (price(offering).to_bits(), variant as u32, index as u32);
            priced.extend(offered.offerings.iter().enumerate().map(entry));
        }
        // Positive floats order as their bits do.
        priced.sort_unstable();
        let entry = |(price, variant, index)| (f64::from_bits(price), (variant, index));
        let (prices, entries) = priced.into_iter().map(entry).unzip();
        let mut rows = Rows::new(Listing { variants, entries });

        let fargate = rows.select(|listing, row| listing.pool(row).class.launcher == LauncherKind::Fargate);
        let nodes = rows.not(fargate);
        let selected_by = |daemon: &&Shape| {
            let open = rows.open_to(&daemon.constraints);
            rows.and(open, nodes)
        };
        let selected: Vec<MaskId> = daemon_shapes.iter().map(selected_by).collect();

        let listing = &rows.table;
        let mut members = vec![Vec::new(); pool_offerings.len()];
        (0..listing.len()).for_each(|row| members[listing.variant(row).pool_index].push(row as u32));
        let pools: Vec<Mask> = members.into_iter().map(|rows| Mask::sparse(listing.len(), rows)).collect();

        let needs: Vec<Amounts> = daemon_shapes.iter().map(|daemon| dimensions.amounts(&daemon.requests)).collect();
        let mut runs_on: Vec<Mask> = selected.iter().map(|mask| Mask::clone(rows.mask(*mask))).collect();
        let mut room = Columns::empty_rows(simd, dimensions.len(), listing.len());
        let mut unfit_daemons = Vec::new();
        for (pool_index, pool) in pools.iter().enumerate() {
            let sizes = whole_rooms(&pool_offerings[pool_index], pool_index, dimensions);
            let whole = |row: usize| &sizes[listing.offering(row).node_type as usize][..];
            pool.iter().for_each(|row| room.set(row, whole(row)));
            for daemon in daemons::in_order_of_claim(daemon_shapes, &needs) {
                let in_pool = runs_on[daemon].and(pool);
                if !in_pool.is_empty() && !daemons::make_room(&needs[daemon], &in_pool, whole, &mut room) {
                    runs_on[daemon].subtract(pool);
                    unfit_daemons.push((daemon, pool_index));
                }
            }
        }

        let charges = |row: usize| {
            let (offered, offering) = (&listing.variant(row).offered, listing.offering(row));
            limits
                .charges(offered, offered.node_type(offering))
                .into_iter()
                .chain(limits.zonal_charges(offered, offering))
        };
        let columns = Arc::new(Offerings::new(prices, room, charges));
        let daemons = runs_on.into_iter().map(|mask| rows.intern(mask)).collect();
        let pools = pools.into_iter().map(|mask| rows.intern(mask)).collect();

        let mut weights: Vec<Reverse<u32>> =
            pool_offerings.iter().map(|offered| Reverse(offered.pool.weight)).collect();
        weights.sort();
        weights.dedup();
        let weights = weights
            .into_iter()
            .map(|weight| rows.select(|listing, row| listing.pool(row).weight == weight.0))
            .collect();
        let mut offerings = Self {
            pool_offerings: pool_offerings.into(),
            surcharges,
            rows,
            columns,
            quotas: Quotas::default(),
            limits: Limits::default(),
            weights,
            daemons,
            unfit_daemons,
            fargate,
            pools,
            substitutes: AHashMap::new(),
        };
        offerings.restock(limits);
        offerings
    }

    /// The limits must be those of the same pools and offerings.
    pub(super) fn restock(&mut self, mut limits: Limits) {
        (self.quotas, self.limits) = (Quotas(std::mem::take(&mut limits.left)), limits);
    }

    pub(super) fn available(&mut self, unavailable: &UnavailableOfferings) -> MaskId {
        if unavailable.is_empty() {
            return MaskId::ALL;
        }
        let until: Vec<_> = self.pool_offerings.iter().map(|offered| unavailable.in_pool(offered)).collect();
        self.rows.select(|listing, row| until[listing.variant(row).pool_index](listing.offering(row)).is_none())
    }

    /// Such as `its limit on cpu`.
    pub fn quota_name(&self, quota: usize) -> &str {
        &self.limits.names[quota]
    }

    /// The offerings that can stand in for the one in `row`.
    pub fn substitutes_of(&mut self, row: usize) -> MaskId {
        let key = self.rows.table.substitute_key(row);
        *self.substitutes.entry(key).or_insert_with(|| {
            let (listing, pool) = (&self.rows.table, self.pools[self.rows.table.variant(row).pool_index]);
            self.rows.intern(self.rows.mask(pool).filter(|other| listing.substitute_key(other) == key))
        })
    }

    fn charges(&self, pool_index: usize, offering: &Offering) -> impl Iterator<Item = Charge> + Clone + use<> {
        let offered = &self.pool_offerings[pool_index];
        self.limits
            .charges(offered, offered.node_type(offering))
            .into_iter()
            .chain(self.limits.zonal_charges(offered, offering))
    }

    /// Gives the limits what a node has taken from them (1), or takes that again (-1).
    pub fn refund(&mut self, (pool_index, offering): (usize, usize), sign: i64) {
        let charges = self.charges(pool_index, &self.pool_offerings[pool_index].offerings[offering]);
        charges.for_each(|it| self.quotas.0[it.quota] += sign * it.amount);
    }

    /// The offering's price with its surcharges.
    pub fn full_price(&self, row: usize) -> f64 {
        let (offered, offering) = (&self.rows.table.variant(row).offered, self.rows.table.offering(row));
        offering.price + self.surcharges.of(offered, offering)
    }

    pub fn cheapest(&self, mask: MaskId, need: &[i64]) -> Option<usize> {
        self.columns.room().first_fit(need, self.rows.mask(mask))
    }
}

/// For each of the pool's node types, its room before any DaemonSet.
fn whole_rooms(offered: &PoolOfferings, pool_index: usize, dimensions: &Dimensions) -> Vec<Amounts> {
    let room = |(type_index, node_type): (usize, &Arc<NodeType>)| {
        let slots = |driver: &str| if driver == keys::EBS_DRIVER { node_type.volume_slots } else { UNLIMITED };
        let mut room = dimensions.room(&node_type.allocatable, slots);
        dimensions.count_devices(&mut room, dimensions.devices_of((pool_index, type_index)));
        room
    };
    offered.node_types.iter().enumerate().map(room).collect()
}

fn planning_price(offered: &PoolOfferings, offering: &Offering) -> f64 {
    offering.price.max(offered.node_type(offering).instance.on_demand_price * PREPAID_SHARE).max(1e-9)
}
