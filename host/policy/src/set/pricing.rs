//! The pricing hook. While a policy has no answer, its last prices stand in. Without those it is passed over, since list
//! prices are better than no nodes, and the planner is told that it cannot weigh savings.

use std::sync::Arc;

use tenon_model::{Audit, Objection, Offering, PoolOfferings, Priced, Text};

use super::key::key;
use super::runner::Part;
use super::work::Job;
use super::{Entry, PolicySet};
use crate::call::{Answer, Hook, Question};
use crate::version::{Known, Version};
use crate::{wire, wit};

pub(super) fn price(set: &PolicySet, offered: &Arc<PoolOfferings>) -> Priced {
    let mut priced = Priced { offered: offered.clone(), audits: Vec::new(), unpriced: None };
    for entry in set.entries.get(&None).into_iter().flatten().filter(|entry| entry.covers(&offered.pool.name)) {
        let Some(version) = entry.version.as_ref().ok().filter(|version| version.has(Hook::Pricing)) else { continue };
        let listed = priced.offered.clone();
        // Recalling them every time keeps them from being forgotten.
        let last = version.recall(last_key(&listed));
        match (answer(set, version, &listed), entry.spec.audit) {
            (Some(prices), true) => priced.audits.extend(audit(entry, &listed, &prices)),
            (None, true) => {}
            (Some(prices), false) => priced.offered = Arc::new(listed.repriced(|index, _| Some(prices[index].abs()))),
            (None, false) => {
                let mut is_complete = true;
                priced.offered = Arc::new(listed.repriced(|_, offering| {
                    let price = last.as_ref().and_then(|last| last_price(last, &listed, offering));
                    is_complete &= price.is_some();
                    price.or(Some(offering.price))
                }));
                if !is_complete {
                    priced.unpriced.get_or_insert_with(|| lack_of_prices(entry, &listed));
                }
            }
        }
    }
    priced
}

fn last_key(offered: &PoolOfferings) -> u128 {
    key((Hook::Pricing, "last", &offered.pool.name))
}

/// `None` if the call fails or is late.
fn answer(set: &PolicySet, version: &Arc<Version>, offered: &Arc<PoolOfferings>) -> Option<Arc<[f64]>> {
    let key = key((Hook::Pricing, offered.fingerprint()));
    if version.recall(key).is_none() {
        version.tidy(0);
        let (config, extra) = (version.config.to_string(), version.extra());
        let (asked, answered) = (offered.clone(), offered.clone());
        set.run(vec![Job {
            version: version.clone(),
            subject: Text::default(),
            parts: vec![Part { key, workload: None, name: format!("pool {}", offered.pool.name) }],
            question: Box::new(move |_| {
                let (config, extra) = (config.clone(), extra.clone());
                Question::Pricing(wit::PricingRequest { config, catalog: wire::catalog(&asked), extra })
            }),
            file: Box::new(move |_, _, answer| {
                let Answer::Pricing(prices) = answer else { return Vec::new() };
                let prices: Arc<[f64]> = prices.per_hour.into();
                vec![
                    (key, Known::Prices(prices.clone())),
                    (last_key(&answered), Known::LastPrices(answered.clone(), prices)),
                ]
            }),
        }]);
    }
    match version.recall(key)? {
        Known::Prices(prices) => Some(prices),
        _ => None,
    }
}

/// It moves with the list price, or spot prices would stand still for as long as the policy fails.
fn last_price(last: &Known, offered: &PoolOfferings, offering: &Offering) -> Option<f64> {
    let Known::LastPrices(then, prices) = last else { return None };
    let (instance_type, zone) = (&offered.node_type(offering).instance.name, offered.zone(offering));
    let index = then.position(instance_type, zone.map(|zone| &**zone), offering.capacity_type.as_str())?;
    let listed_then = then.offerings[index].price;
    let change = if listed_then > 0.0 { offering.price / listed_then } else { 1.0 };
    Some(prices[index].abs() * change)
}

fn lack_of_prices(entry: &Entry, offered: &PoolOfferings) -> Objection {
    let failure = entry.failure(&Text::default(), None);
    let cause = failure.as_deref().unwrap_or(tenon_model::ANSWER_PENDING);
    Objection {
        policy: entry.spec.id.clone(),
        audit: false,
        reason: format!("it has given no prices for pool {}: {cause}", offered.pool.name).into(),
        is_pending: failure.is_none(),
        until: None,
        pods: Vec::new(),
    }
}

fn audit(entry: &Entry, offered: &PoolOfferings, prices: &[f64]) -> Option<Audit> {
    let changed = offered.offerings.iter().zip(prices).filter(|(offering, price)| offering.price != **price).count();
    let finding = format!("would change the price of {changed} offerings of pool {}", offered.pool.name).into();
    (changed > 0).then(|| Audit { policy: entry.spec.id.to_string().into(), finding })
}
