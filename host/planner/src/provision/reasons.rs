//! Why a pod could not be placed: for each pool, what removed its last offering.

use std::collections::BTreeMap;

use tenon_model::{PodRule, PodRuleKind};

use super::min_values;
use crate::world::{Filter, MaskId, World, filters};

/// A longer list would not be read.
const MOST_CAUSES: usize = 4;

pub(crate) fn why_unplaced(world: &mut World<'_>, kind: u32) -> String {
    let (shape, links) = (world.kinds[kind as usize].shape, world.profile(kind).links.clone());
    let filters = filters(shape, &links, world.snapshot, world.market);
    if let Some((_, filter)) = filters.iter().find(|(_, filter)| matches!(filter, Filter::Impossible(_))) {
        return filter.to_string();
    }
    let mut pools_by_cause = BTreeMap::<(std::cmp::Reverse<usize>, String), Vec<&str>>::new();
    let supplies = world.market.supplies.clone();
    for (index, supply) in supplies.iter().enumerate() {
        let (depth, cause) = cause_in_pool(world, kind, index, &filters);
        pools_by_cause.entry((std::cmp::Reverse(depth), cause)).or_default().push(supply.pool.name.as_str());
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

/// The cause, and how many steps the pool's offerings survived. The pools that came closest are listed first.
fn cause_in_pool(world: &mut World<'_>, kind: u32, supply: usize, filters: &[(MaskId, Filter<'_>)]) -> (usize, String) {
    let World { kinds, verdicts, market, dimensions, .. } = world;
    let (need, verdict) = (&kinds[kind as usize].need, &verdicts[kinds[kind as usize].verdict as usize]);
    let mut left = market.rows.select(|listing, row| listing.lane(row).supply_index == supply);
    if market.rows.mask(left).is_empty() {
        return (0, "its requirements match no available offering".into());
    }
    for (depth, (mask, filter)) in filters.iter().enumerate() {
        left = market.rows.and(left, *mask);
        if market.rows.mask(left).is_empty() {
            return (1 + depth, filter.to_string());
        }
    }
    let depth = filters.len();
    if market.cheapest(left, need).is_none() {
        let most = |dimension| {
            market
                .rows
                .mask(left)
                .iter()
                .map(|row| market.offerings.room().get(row, dimension))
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
                format!("no one offering has room for all of its requests ({})", kinds[kind as usize].shape.requests)
            }
        };
        return (depth + 1, cause);
    }
    for opinion in verdict.enforced() {
        left = market.rows.and(left, opinion.kept);
        if let (None, Some(ruling)) = (market.cheapest(left, need), &opinion.rulings[supply]) {
            let verb = if ruling.tiers.is_some() { "refuses every offering that fits" } else { "has not answered" };
            return (
                depth + 2,
                format!(
                    "{} {verb}{}{}",
                    opinion.policy,
                    if ruling.reason.is_empty() { "" } else { ": " },
                    ruling.reason
                ),
            );
        }
    }
    let fitting = market.offerings.room().fits(need, market.rows.mask(left));
    let affordable = fitting.filter(|row| market.quotas.affords(market.offerings.charges(row), &[]));
    let limit = fitting
        .iter()
        .flat_map(|row| market.offerings.charges(row))
        .find(|charge| charge.amount > market.quotas.0[charge.quota]);
    let limit = limit.map(|charge| format!("a node for it would exceed {}", market.quota_name(charge.quota)));
    if let Some(limit) = limit.clone().filter(|_| affordable.is_empty()) {
        return (depth + 4, limit);
    }
    let affordable = market.rows.intern(affordable);
    let viable = min_values::viable(market, affordable, need);
    if market.rows.mask(viable).is_empty() {
        return (depth + 3, "too few of the offerings that fit it are left for the pool's minValues".into());
    }
    (
        depth + 5,
        pod_rule_cause(world, kind)
            .or(limit)
            .unwrap_or_else(|| "the pool's limits and minValues leave no launch for it".into()),
    )
}

fn pod_rule_cause(world: &World<'_>, kind: u32) -> Option<String> {
    let links = &world.profile(kind).links;
    let required = links.wide_rules.iter().chain(&links.node_affinities).filter(|rule| rule.source.weight.is_none());
    let rules: Vec<String> = required.map(|rule| describe(rule.source)).collect();
    match (rules.is_empty(), links.memberships.is_empty()) {
        (false, _) => Some(format!("no domain with room meets its {}", rules.join(" and its "))),
        (true, false) => Some("other pods' anti-affinity excludes it from every domain that it could use".into()),
        (true, true) => None,
    }
}

fn describe(rule: &PodRule) -> String {
    let kind = match rule.kind {
        PodRuleKind::Affinity => "pod affinity".into(),
        PodRuleKind::AntiAffinity => "pod anti-affinity".into(),
        PodRuleKind::Spread(spread) => format!("topology spread of maxSkew {}", spread.max_skew),
    };
    format!("{kind} on {} ({})", rule.topology_key, rule.selector)
}
