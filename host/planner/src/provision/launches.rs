//! Settles what each packed node is launched as: its zone, its instance type and the alternatives.

use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};
use tenon_model::CapacityType;
use tenon_pack::{Load, Packer, Quotas};

use super::pack_item::PackItem;
use super::{min_values, spot_pools};
use crate::bill::Coverage;
use crate::index::{MaskId, PlanIndex};

/// With the first choice, this is as many types as an EC2 Fleet request is worth sending.
const MOST_ALTERNATIVES: usize = 59;
/// EC2 takes an on-demand alternative only if all before it are sold out, so this many are listed whatever they cost.
const LEAST_ALTERNATIVES: usize = 14;
/// Further ones, and all for spot, may cost this multiple of the first choice.
const DEAREST_ALTERNATIVE: f64 = 1.5;

/// A node to launch. Offerings are rows of the `OfferingIndex`.
pub(crate) struct NewNode {
    pub offering: usize,
    pub alternatives: Vec<usize>,
    pub pods: Vec<u32>,
    pub(super) load: Load,
    /// The offerings that would do if preferences were set aside.
    pub(super) plain: MaskId,
}

pub(super) struct Settlement {
    /// By bin, without their pods.
    pub nodes: Vec<NewNode>,
    /// The gaps that they fall in.
    pub opened: Vec<(u32, u32)>,
    /// What is left of the limits if every launch comes up as its largest alternative.
    pub slack: Quotas,
    /// With these nodes.
    pub coverage: Coverage,
    pub meets_min_values: bool,
}

pub(super) fn settle(
    index: &mut PlanIndex<'_>,
    packer: &mut Packer,
    items: &[PackItem],
    gaps: &BTreeSet<(u32, u32)>,
) -> Settlement {
    let in_gap = |index: &PlanIndex<'_>, row: usize, &(key, domain): &(u32, u32)| {
        index.topology.topology_keys[key as usize].offerings.domain_of(row) == domain
    };
    let clear = match gaps.is_empty() || packer.bins().is_empty() {
        true => MaskId::ALL,
        false => {
            let mask = tenon_pack::Mask::from_fn(index.offerings.columns.len(), |row| {
                !gaps.iter().any(|gap| in_gap(index, row, gap))
            });
            index.offerings.rows.intern(mask)
        }
    };
    let mut launched_in = AHashMap::<(usize, u16, CapacityType), u32>::new();
    let mut coverage = index.committed.coverage.clone();
    packer.bins().iter().for_each(|bin| coverage.add(index.committed.of_offering(bin.offering), 1.0));
    for bin in 0..packer.bins().len() {
        let (load, plain) = describe(index, packer, items, bin);
        let plain_and_clear = index.offerings.rows.and(plain, clear);
        coverage.add(index.committed.of_offering(packer.bins()[bin].offering), -1.0);
        let offering = least_billed(index, packer, bin, (&load, plain_and_clear), &launched_in, &mut coverage);
        coverage.add(index.committed.of_offering(offering), 1.0);
        packer.relaunch(bin, offering);
        *launched_in.entry(index.offerings.rows.table.substitute_key(offering)).or_default() += 1;
    }
    // Other loads could leave a node too few alternatives.
    packer.spread(min_values::in_use(index.offerings));
    let mut settled = Vec::with_capacity(packer.bins().len());
    for bin in 0..packer.bins().len() {
        let (load, plain) = describe(index, packer, items, bin);
        settled.push((load, index.offerings.rows.and(plain, clear)));
    }
    spot_pools::diversify(index, packer, items, &settled);

    let mut slack = packer.quotas().clone();
    let is_contested = min_values::in_use(index.offerings) && !slack.0.is_empty();
    let mut lists = Vec::with_capacity(settled.len());
    for (bin, (load, plain)) in packer.bins().iter().zip(&settled) {
        let substitutes = index.offerings.substitutes_of(bin.offering);
        let candidates = index.offerings.rows.and(*plain, substitutes);
        // What `minValues` needs of the limits is set aside before any launch gets more than it needs.
        let needed = is_contested.then(|| alternatives(index, bin.offering, load, candidates, &slack, usize::MAX).0);
        let needed = needed.unwrap_or_default();
        set_aside(index, bin.offering, &needed, &mut slack, 1);
        lists.push((bin.offering, load, *plain, candidates, needed));
    }
    let (mut nodes, mut meets_min_values) = (Vec::with_capacity(lists.len()), true);
    for (offering, load, plain, candidates, needed) in lists {
        set_aside(index, offering, &needed, &mut slack, -1);
        let launches_left = settled.len() - nodes.len();
        let (mut alternatives, suffice) = alternatives(index, offering, load, candidates, &slack, launches_left);
        if let Some(weighted) = packer.weighted_prices(&packer.bins()[nodes.len()]) {
            alternatives.sort_by_key(|&row| (!load.allowed.contains(row), weighted[row].to_bits()));
        }
        set_aside(index, offering, &alternatives, &mut slack, 1);
        meets_min_values &= suffice;
        nodes.push(NewNode { offering, alternatives, pods: Vec::new(), load: load.clone(), plain });
    }
    let opened =
        gaps.iter().filter(|gap| nodes.iter().any(|node| in_gap(index, node.offering, gap))).copied().collect();
    Settlement { nodes, opened, slack, coverage, meets_min_values }
}

/// Takes from `slack` (1), or gives back (-1), what the largest alternative needs beyond the first choice.
fn set_aside(index: &PlanIndex<'_>, chosen: usize, alternatives: &[usize], slack: &mut Quotas, sign: i64) {
    for (quota, left) in slack.0.iter_mut().enumerate() {
        let charge = |row: &usize| {
            index.offerings.columns.charges(*row).iter().find(|it| it.quota == quota).map_or(0, |it| it.amount)
        };
        *left -= sign * alternatives.iter().map(|row| charge(row) - charge(&chosen)).fold(0, i64::max);
    }
}

/// A bin's load, and the offerings that would do if preferences were set aside.
fn describe(index: &mut PlanIndex<'_>, packer: &Packer, items: &[PackItem], bin: usize) -> (Load, MaskId) {
    let contents = &packer.bins()[bin].contents;
    (packer.load_of(contents), index.offerings.rows.all_of(contents.iter().map(|&(item, _)| items[item].plain)))
}

/// The best offering by price, or the best that an idle commitment covers if that adds less to the bill.
fn least_billed(
    index: &mut PlanIndex<'_>,
    packer: &Packer,
    bin: usize,
    (load, plain): (&Load, MaskId),
    launched_in: &AHashMap<(usize, u16, CapacityType), u32>,
    coverage: &mut Coverage,
) -> usize {
    let by_price = best_offering(index, packer, bin, load, plain, launched_in).unwrap_or(packer.bins()[bin].offering);
    let mut choices = vec![by_price];
    for (commitment, _) in coverage.idle() {
        let covered = index.offerings.rows.and(plain, index.committed.offerings_of[commitment]);
        choices.extend(
            best_offering(index, packer, bin, load, covered, launched_in).filter(|&row| load.allowed.contains(row)),
        );
    }
    let (columns, weighted) = (&index.offerings.columns, packer.weighted_prices(&packer.bins()[bin]));
    let mut billed = |row: usize| {
        let marginal = columns.price(row) - coverage.gain(index.committed.of_offering(row), 1.0, Coverage::worth);
        marginal * weighted.map_or(1.0, |weighted| weighted[row] / columns.price(row))
    };
    let priced = choices.into_iter().map(|row| (billed(row), row));
    priced.reduce(|best, it| if it.0 < best.0 - 1e-12 { it } else { best }).map_or(by_price, |(_, row)| row)
}

/// The cheapest preferred offering, in the zone with the fewest launches among equals, unless the
/// preferences cost more than the pool allows.
fn best_offering(
    index: &mut PlanIndex<'_>,
    packer: &Packer,
    bin: usize,
    load: &Load,
    plain: MaskId,
    launched_in: &AHashMap<(usize, u16, CapacityType), u32>,
) -> Option<usize> {
    let too_few = with_few_substitutes(index, packer, bin, load, plain);
    let offerings = &index.offerings;
    let (listing, price) = (&offerings.rows.table, |row: usize| offerings.columns.price(row));
    let usable = |&row: &usize| {
        offerings.rows.mask(plain).contains(row)
            && packer.affords(bin, row)
            && !too_few.contains(&listing.substitute_key(row))
    };
    let best_scored = |weighted: &[f64]| {
        let fitting = offerings.columns.room().fitting(&load.need, &load.allowed, 0).filter(usable);
        fitting.min_by_key(|&row| (weighted[row].to_bits(), launched_in.get(&listing.substitute_key(row))))
    };
    let cheapest = |mask: &tenon_pack::Mask| {
        let mut fitting = offerings.columns.room().fitting(&load.need, mask, 0).filter(usable).peekable();
        let least = price(*fitting.peek()?);
        fitting.take_while(|&row| price(row) == least).min_by_key(|&row| launched_in.get(&listing.substitute_key(row)))
    };
    let Some(preferred) =
        packer.weighted_prices(&packer.bins()[bin]).map_or_else(|| cheapest(&load.allowed), best_scored)
    else {
        return cheapest(offerings.rows.mask(plain));
    };
    let overpriced = listing.pool(preferred).max_premium.and_then(|premium| {
        cheapest(offerings.rows.mask(plain)).filter(|&plain| price(preferred) > price(plain) * (1.0 + premium + 1e-9))
    });
    overpriced.or(Some(preferred))
}

fn with_few_substitutes(
    index: &mut PlanIndex<'_>,
    packer: &Packer,
    bin: usize,
    load: &Load,
    plain: MaskId,
) -> AHashSet<(usize, u16, CapacityType)> {
    if !min_values::in_use(index.offerings) {
        return AHashSet::new();
    }
    let candidates = index.offerings.columns.room().fits(&load.need, index.offerings.rows.mask(plain));
    min_values::with_few_substitutes(index.offerings, &candidates.filter(|row| packer.affords(bin, row)))
}

/// Moves a bin to an offering with enough alternatives for its pool's `minValues`, if there is one.
pub(super) fn move_to_enough_substitutes(
    index: &mut PlanIndex<'_>,
    packer: &mut Packer,
    items: &[PackItem],
    bin: usize,
) -> bool {
    let (load, plain) = describe(index, packer, items, bin);
    let too_few = with_few_substitutes(index, packer, bin, &load, plain);
    let has_enough =
        |&row: &usize| packer.affords(bin, row) && !too_few.contains(&index.offerings.rows.table.substitute_key(row));
    let found = index.offerings.columns.room().fitting(&load.need, &load.allowed, 0).find(has_enough);
    found.inspect(|&offering| packer.relaunch(bin, offering)).is_some()
}

/// Preferred types first, then by price. Each launch may use its share of what is left of a limit,
/// so the limits hold whichever alternatives are launched. Also says whether they meet `minValues`.
fn alternatives(
    index: &mut PlanIndex<'_>,
    chosen: usize,
    load: &Load,
    candidates: MaskId,
    slack: &Quotas,
    launches_left: usize,
) -> (Vec<usize>, bool) {
    let offered = &index.offerings.rows.table.variant(chosen).offered.clone();
    let wanted = offered.pool.min_values.iter().filter(|(key, _)| min_values::follows_type(offered, key));
    let mut wanted: Vec<_> =
        wanted.map(|(key, least)| (index.offerings.rows.column(key), *least, AHashSet::new())).collect();
    let (columns, listing) = (&index.offerings.columns, &index.offerings.rows.table);
    let share = Quotas(slack.0.iter().map(|left| left / i64::try_from(launches_left).unwrap_or(i64::MAX)).collect());
    let (own, special) = (columns.charges(chosen), listing.node_type(chosen).instance.is_special());
    // For spot, EC2 may take any that is listed.
    let ceiling = if listing.offering(chosen).capacity_type == CapacityType::Spot {
        let on_demand = listing.node_type(chosen).instance.on_demand_price + offered.class.side_cost();
        on_demand.min(columns.price(chosen) * DEAREST_ALTERNATIVE)
    } else {
        f64::MAX
    };

    let mut listed = Vec::new();
    for row in [chosen].into_iter().chain(
        columns.room().fitting(&load.need, index.offerings.rows.mask(candidates), 0).filter(|&row| row != chosen),
    ) {
        let needed =
            wanted.iter().any(|(column, least, seen)| seen.len() < *least && !seen.contains(&column.value_of(row)));
        let price = columns.price(row);
        let welcome = listed.len() <= LEAST_ALTERNATIVES
            || (listed.len() <= MOST_ALTERNATIVES && price <= columns.price(chosen) * DEAREST_ALTERNATIVE);
        if !welcome && wanted.iter().all(|(_, least, seen)| seen.len() >= *least) {
            break;
        }
        let suitable = welcome && price <= ceiling && (special || !listing.node_type(row).instance.is_special());
        if row == chosen
            || (suitable && share.affords(columns.charges(row), own))
            || (needed && slack.affords(columns.charges(row), own))
        {
            wanted.iter_mut().for_each(|(column, _, seen)| seen.extend([column.value_of(row)]));
            listed.push(row);
        }
    }
    listed.remove(0);
    listed.sort_by_key(|&row| !load.allowed.contains(row));
    (listed, wanted.iter().all(|(_, least, seen)| seen.len() >= *least))
}
