//! Settles what each packed node is launched as: its zone, its instance type and the alternatives.

use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};
use tenon_model::Purchase;
use tenon_pack::{Load, Packer, Quotas};

use super::min_values;
use super::parcel::Parcel;
use crate::world::{MaskId, World};

/// With the first choice, this is as many types as a fleet request is worth sending.
const MOST_ALTERNATIVES: usize = 59;
/// Spot needs about fifteen types to find capacity, so this many are listed whatever they cost.
const LEAST_ALTERNATIVES: usize = 14;
/// Further ones may cost this multiple of the first choice.
const DEAREST_ALTERNATIVE: f64 = 1.5;

/// A node to launch. Offerings are rows of the market.
pub(crate) struct NewNode {
    pub offering: usize,
    pub alternatives: Vec<usize>,
    pub pods: Vec<u32>,
}

pub(super) struct Settlement {
    /// By bin, without their pods.
    pub nodes: Vec<NewNode>,
    /// The gaps that they fall in.
    pub opened: Vec<(u32, u32)>,
    /// What is left of the limits if every launch comes up as its largest alternative.
    pub slack: Quotas,
    pub meets_min_values: bool,
}

pub(super) fn settle(
    world: &mut World<'_>,
    packer: &mut Packer,
    parcels: &[Parcel],
    gaps: &BTreeSet<(u32, u32)>,
) -> Settlement {
    let in_gap = |world: &World<'_>, row: usize, &(axis, domain): &(u32, u32)| {
        world.topology.axes[axis as usize].of_offering[row] == domain
    };
    let clear = match gaps.is_empty() {
        true => MaskId::ALL,
        false => {
            let mask = tenon_pack::Mask::from_fn(world.market.offerings.len(), |row| {
                !gaps.iter().any(|gap| in_gap(world, row, gap))
            });
            world.market.rows.intern(mask)
        }
    };
    let mut launched_in = AHashMap::<(usize, u16, Purchase), u32>::new();
    let mut settled = Vec::with_capacity(packer.bins().len());
    for bin in 0..packer.bins().len() {
        let (load, plain) = describe(world, packer, parcels, bin);
        let plain_and_clear = world.market.rows.and(plain, clear);
        let offering = best_offering(world, packer, bin, &load, plain_and_clear, &launched_in);
        packer.relaunch(bin, offering);
        *launched_in.entry(world.market.rows.table.stall(offering)).or_default() += 1;
        settled.push((load, plain_and_clear));
    }

    let mut slack = packer.quotas().clone();
    let is_contested = min_values::in_use(world.market) && !slack.0.is_empty();
    let mut lists = Vec::with_capacity(settled.len());
    for (bin, (load, plain)) in packer.bins().iter().zip(&settled) {
        let stall = world.market.stall_of(bin.offering);
        let candidates = world.market.rows.and(*plain, stall);
        // What `minValues` needs of the limits is set aside before any launch gets more than it needs.
        let needed = is_contested.then(|| alternatives(world, bin.offering, load, candidates, &slack, usize::MAX).0);
        let needed = needed.unwrap_or_default();
        set_aside(world, bin.offering, &needed, &mut slack, 1);
        lists.push((bin.offering, load, candidates, needed));
    }
    let (mut nodes, mut meets_min_values) = (Vec::with_capacity(lists.len()), true);
    for (offering, load, candidates, needed) in lists {
        set_aside(world, offering, &needed, &mut slack, -1);
        let launches_left = settled.len() - nodes.len();
        let (alternatives, suffice) = alternatives(world, offering, load, candidates, &slack, launches_left);
        set_aside(world, offering, &alternatives, &mut slack, 1);
        meets_min_values &= suffice;
        nodes.push(NewNode { offering, alternatives, pods: Vec::new() });
    }
    let opened =
        gaps.iter().filter(|gap| nodes.iter().any(|node| in_gap(world, node.offering, gap))).copied().collect();
    Settlement { nodes, opened, slack, meets_min_values }
}

/// Takes from `slack` (1), or gives back (-1), what the largest alternative needs beyond the first choice.
fn set_aside(world: &World<'_>, chosen: usize, alternatives: &[usize], slack: &mut Quotas, sign: i64) {
    for (quota, left) in slack.0.iter_mut().enumerate() {
        let charge = |row: &usize| {
            world.market.offerings.charges(*row).iter().find(|it| it.quota == quota).map_or(0, |it| it.amount)
        };
        *left -= sign * alternatives.iter().map(|row| charge(row) - charge(&chosen)).fold(0, i64::max);
    }
}

/// A bin's load, and the offerings that would do if preferences were set aside.
fn describe(world: &mut World<'_>, packer: &Packer, parcels: &[Parcel], bin: usize) -> (Load, MaskId) {
    let contents = &packer.bins()[bin].contents;
    (packer.load_of(contents), world.market.rows.all_of(contents.iter().map(|&(parcel, _)| parcels[parcel].plain)))
}

/// The cheapest preferred offering, in the zone with the fewest launches among equals, unless the
/// preferences cost more than the pool allows.
fn best_offering(
    world: &mut World<'_>,
    packer: &Packer,
    bin: usize,
    load: &Load,
    plain: MaskId,
    launched_in: &AHashMap<(usize, u16, Purchase), u32>,
) -> usize {
    let narrow = narrow_stalls(world, packer, bin, load, plain);
    let market = &world.market;
    let (listing, price) = (&market.rows.table, |row: usize| market.offerings.price(row));
    let cheapest = |mask: &tenon_pack::Mask| {
        let usable = |&row: &usize| {
            market.rows.mask(plain).contains(row) && packer.affords(bin, row) && !narrow.contains(&listing.stall(row))
        };
        let mut fitting = market.offerings.room().fitting(&load.need, mask, 0).filter(usable).peekable();
        let least = price(*fitting.peek()?);
        fitting.take_while(|&row| price(row) == least).min_by_key(|&row| launched_in.get(&listing.stall(row)))
    };
    let Some(preferred) = cheapest(&load.allowed) else {
        return cheapest(market.rows.mask(plain)).unwrap_or(packer.bins()[bin].offering);
    };
    let overpriced = listing.pool(preferred).max_premium.and_then(|premium| {
        cheapest(market.rows.mask(plain)).filter(|&plain| price(preferred) > price(plain) * (1.0 + premium + 1e-9))
    });
    overpriced.unwrap_or(preferred)
}

fn narrow_stalls(
    world: &mut World<'_>,
    packer: &Packer,
    bin: usize,
    load: &Load,
    plain: MaskId,
) -> AHashSet<(usize, u16, Purchase)> {
    if !min_values::in_use(world.market) {
        return AHashSet::new();
    }
    let candidates = world.market.offerings.room().fits(&load.need, world.market.rows.mask(plain));
    min_values::narrow_stalls(world.market, &candidates.filter(|row| packer.affords(bin, row)))
}

/// Moves a bin to an offering with enough alternatives for its pool's `minValues`, if there is one.
pub(super) fn move_to_a_wide_stall(world: &mut World<'_>, packer: &mut Packer, parcels: &[Parcel], bin: usize) -> bool {
    let (load, plain) = describe(world, packer, parcels, bin);
    let narrow = narrow_stalls(world, packer, bin, &load, plain);
    let wide = |&row: &usize| packer.affords(bin, row) && !narrow.contains(&world.market.rows.table.stall(row));
    let found = world.market.offerings.room().fitting(&load.need, &load.allowed, 0).find(wide);
    found.inspect(|&offering| packer.relaunch(bin, offering)).is_some()
}

/// Preferred types first, then by price. Each launch may use its share of what is left of a limit,
/// so the limits hold whichever alternatives are launched. Also says whether they meet `minValues`.
fn alternatives(
    world: &mut World<'_>,
    chosen: usize,
    load: &Load,
    candidates: MaskId,
    slack: &Quotas,
    launches_left: usize,
) -> (Vec<usize>, bool) {
    let supply = &world.market.rows.table.lane(chosen).supply.clone();
    let wanted = supply.pool.min_values.iter().filter(|(key, _)| min_values::follows_type(supply, key));
    let mut wanted: Vec<_> =
        wanted.map(|(key, least)| (world.market.rows.column(key), *least, AHashSet::new())).collect();
    let (offerings, listing) = (&world.market.offerings, &world.market.rows.table);
    let share = Quotas(slack.0.iter().map(|left| left / i64::try_from(launches_left).unwrap_or(i64::MAX)).collect());
    let (own, special) = (offerings.charges(chosen), listing.machine(chosen).instance.is_special());
    // A spot node that costs more than the first choice would on demand is no bargain.
    let ceiling = if listing.offering(chosen).purchase == Purchase::Spot {
        listing.machine(chosen).instance.on_demand_price
    } else {
        f64::MAX
    };

    let mut listed = Vec::new();
    for row in [chosen]
        .into_iter()
        .chain(offerings.room().fitting(&load.need, world.market.rows.mask(candidates), 0).filter(|&row| row != chosen))
    {
        let needed =
            wanted.iter().any(|(column, least, seen)| seen.len() < *least && !seen.contains(&column.rows[row]));
        let price = offerings.price(row);
        let welcome = listed.len() <= LEAST_ALTERNATIVES
            || (listed.len() <= MOST_ALTERNATIVES && price <= offerings.price(chosen) * DEAREST_ALTERNATIVE);
        if !welcome && wanted.iter().all(|(_, least, seen)| seen.len() >= *least) {
            break;
        }
        let suitable = welcome && price <= ceiling && (special || !listing.machine(row).instance.is_special());
        if row == chosen
            || (suitable && share.affords(offerings.charges(row), own))
            || (needed && slack.affords(offerings.charges(row), own))
        {
            wanted.iter_mut().for_each(|(column, _, seen)| seen.extend([column.rows[row]]));
            listed.push(row);
        }
    }
    listed.remove(0);
    listed.sort_by_key(|&row| !load.allowed.contains(row));
    (listed, wanted.iter().all(|(_, least, seen)| seen.len() >= *least))
}
