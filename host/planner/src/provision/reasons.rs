//! Why a pod could not be placed: for each pool, what removed its last offering.

use std::collections::BTreeMap;

use tenon_model::{PlanInput, TopologyConstraint, TopologyConstraintKind, abridged};
use tenon_pack::Mask;

use super::choice::free_volumes;
use super::min_values;
use crate::index::{Filter, MaskId, OfferingIndex, PlanIndex, why_left_out};

/// A longer list would not be read.
const MOST_CAUSES: usize = 4;
const MOST_OFFERINGS: usize = 3;

/// The search had only the offerings of `domain`, if its gang must stay in one.
pub(crate) fn why_unplaced(index: &mut PlanIndex<'_>, group: u32, domain: MaskId) -> String {
    let mut filters = index.filters(group);
    filters.push((domain, Filter::GangDomain));
    if let Some((_, filter)) = filters.iter().find(|(_, filter)| matches!(filter, Filter::Impossible(_))) {
        return filter.to_string();
    }
    let mut pools_by_cause = BTreeMap::<(std::cmp::Reverse<usize>, String), Vec<&str>>::new();
    let pool_offerings = index.offerings.pool_offerings.clone();
    for (pool_index, offered) in pool_offerings.iter().enumerate() {
        let (depth, cause) = cause_in_pool(index, group, pool_index, &filters);
        pools_by_cause.entry((std::cmp::Reverse(depth), cause)).or_default().push(offered.pool.name.as_str());
    }
    if pools_by_cause.is_empty() {
        return "no NodePool is ready; create one, or check that its node class exists".into();
    }
    let more = pools_by_cause.values().skip(MOST_CAUSES).map(Vec::len).sum::<usize>();
    let described = pools_by_cause
        .into_iter()
        .take(MOST_CAUSES)
        .map(|((_, cause), pools)| format!("pool {}: {cause}", pools.join(", ")));
    described.chain((more > 0).then(|| format!("and {more} more pools"))).collect::<Vec<_>>().join("; ")
}

pub(crate) fn why_not_in_pool(index: &mut PlanIndex<'_>, group: u32, pool_index: usize) -> String {
    let filters = index.filters(group);
    cause_in_pool(index, group, pool_index, &filters).1
}

/// The cause, and how many steps the pool's offerings survived. The pools that came closest are listed first.
fn cause_in_pool(
    index: &mut PlanIndex<'_>,
    group: u32,
    pool_index: usize,
    filters: &[(MaskId, Filter<'_>)],
) -> (usize, String) {
    let PlanIndex { groups, selection_sets, offerings, dimensions, available, input, .. } = index;
    let (need, selections) =
        (&groups[group as usize].need, &selection_sets[groups[group as usize].selections as usize]);
    let mut left = offerings.rows.select(|listing, row| listing.variant(row).pool_index == pool_index);
    if offerings.rows.mask(left).is_empty() {
        return (0, "its requirements match no offering".into());
    }
    for (depth, (mask, filter)) in filters.iter().enumerate() {
        left = offerings.rows.and(left, *mask);
        if offerings.rows.mask(left).is_empty() {
            let is_by_label = matches!(filter, Filter::NodeSelector(_) | Filter::NodeAffinity(_));
            let left_out = || why_left_out(&offerings.rows.table.variants, pool_index, groups[group as usize].shape);
            return (1 + depth, is_by_label.then(left_out).flatten().unwrap_or_else(|| filter.to_string()));
        }
    }
    let depth = filters.len();
    if offerings.cheapest(left, need).is_none() {
        let most = |dimension| {
            offerings
                .rows
                .mask(left)
                .iter()
                .map(|row| offerings.columns.room().get(row, dimension))
                .max()
                .unwrap_or(0)
                .max(0)
        };
        let cause = match (0..need.len()).find(|&dimension| need[dimension] > most(dimension)) {
            Some(short) => format!(
                "it needs {}, and the most that an offering has free is {}",
                dimensions.describe(short, need[short]),
                dimensions.describe(short, most(short))
            ),
            None => {
                format!("no one offering has room for all of its requests ({})", groups[group as usize].shape.requests)
            }
        };
        return (depth + 1, cause);
    }
    for enforced in selections.enforced() {
        left = offerings.rows.and(left, enforced.kept);
        if let (None, Some(selection)) = (offerings.cheapest(left, need), &enforced.pool_selections[pool_index]) {
            let verb = if selection.tiers.is_some() { "refuses every offering that fits" } else { "has not answered" };
            return (
                depth + 2,
                format!(
                    "{} {verb}{}{}",
                    enforced.policy,
                    if selection.reason.is_empty() { "" } else { ": " },
                    selection.reason
                ),
            );
        }
    }
    let sold_out = offerings.rows.not(*available);
    let sold_out = offerings.rows.and(left, sold_out);
    let shortage = shortage(offerings, offerings.columns.room().fits(need, offerings.rows.mask(sold_out)), input);
    left = offerings.rows.and(left, *available);
    if let Some(shortage) = shortage.clone().filter(|_| offerings.cheapest(left, need).is_none()) {
        return (depth + 5, shortage);
    }
    let fitting = offerings.columns.room().fits(need, offerings.rows.mask(left));
    let affordable = fitting.filter(|row| offerings.quotas.affords(offerings.columns.charges(row), &[]));
    let limit = fitting
        .iter()
        .flat_map(|row| offerings.columns.charges(row))
        .find(|charge| charge.amount > offerings.quotas.0[charge.quota]);
    let limit = limit.map(|charge| format!("a node for it would exceed {}", offerings.quota_name(charge.quota)));
    if let Some(limit) = limit.clone().filter(|_| affordable.is_empty()) {
        return (depth + 4, limit);
    }
    let affordable = offerings.rows.intern(affordable);
    let viable = min_values::viable(offerings, affordable, need);
    let with_shortage = |cause: String| shortage.iter().fold(cause, |cause, it| format!("{cause}, while {it}"));
    if offerings.rows.mask(viable).is_empty() {
        return (
            depth + 3,
            with_shortage("too few of the offerings that fit it are left for the pool's minValues".into()),
        );
    }
    let otherwise = || "the pool's limits and minValues leave no launch for it".into();
    let lacks_volumes =
        free_volumes(index, group).is_none().then(|| "too few free volumes are left for its claims".into());
    (
        depth + 5,
        with_shortage(lacks_volumes.or_else(|| topology_cause(index, group)).or(limit).unwrap_or_else(otherwise)),
    )
}

/// Names the cheapest of some offerings that are sold out. `None` if there are none.
fn shortage(offerings: &OfferingIndex, sold_out: Mask, input: &PlanInput<'_>) -> Option<String> {
    let listing = &offerings.rows.table;
    let until = input.unavailable.in_pool(&listing.variant(sold_out.iter().next()?).offered);
    let next_try = sold_out.iter().filter_map(|row| until(listing.offering(row))).min()?;
    let name = |row| {
        let (offering, instance_type) = (listing.offering(row), &listing.node_type(row).instance.name);
        let zone = listing.variant(row).offered.zone(offering).map(|zone| format!(" in {zone}"));
        format!("{} {instance_type}{}", offering.capacity_type.as_str(), zone.unwrap_or_default())
    };
    let mut names: Vec<String> = sold_out.iter().take(MOST_OFFERINGS).map(name).collect();
    let more = sold_out.iter().count() - names.len();
    names.extend((more > 0).then(|| format!("and {more} more")));
    Some(format!("the cloud has no capacity for {} (Tenon tries again at {next_try:.0})", names.join(", ")))
}

fn topology_cause(index: &PlanIndex<'_>, group: u32) -> Option<String> {
    let terms = &index.constraint_set(group).terms;
    let required = terms.wide_rules.iter().chain(&terms.node_affinities).filter(|rule| rule.source.weight.is_none());
    let rules: Vec<String> = required.map(|rule| describe(rule.source)).collect();
    match (rules.is_empty(), terms.memberships.is_empty()) {
        (false, _) => Some(format!("no domain with room meets its {}", abridged(rules.join(" and its ")))),
        (true, false) => Some("other pods' anti-affinity excludes it from every domain that it could use".into()),
        (true, true) => None,
    }
}

fn describe(rule: &TopologyConstraint) -> String {
    let what = match rule.kind {
        TopologyConstraintKind::Affinity => "pod affinity".into(),
        TopologyConstraintKind::AntiAffinity => "pod anti-affinity".into(),
        TopologyConstraintKind::Spread(spread) => format!("topology spread of maxSkew {}", spread.max_skew),
    };
    format!("{what} on {} ({})", rule.topology_key, rule.selector)
}
