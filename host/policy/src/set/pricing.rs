//! The pricing hook. A policy with no answer is passed over: list prices are better than no nodes.

use std::sync::Arc;

use tenon_model::{Audit, PoolOfferings, Priced, Text};

use super::runner::Job;
use super::{PolicySet, key};
use crate::call::{Answer, Hook, Question};
use crate::version::Known;
use crate::{wire, wit};

pub(super) fn price(set: &PolicySet, offered: &Arc<PoolOfferings>) -> Priced {
    let mut priced = Priced { offered: offered.clone(), audits: Vec::new() };
    for entry in set.entries.get(&None).into_iter().flatten().filter(|entry| entry.covers(&offered.pool.name)) {
        let Some(version) = entry.version.as_ref().ok().filter(|version| version.has(Hook::Pricing)) else { continue };
        let key = key((Hook::Pricing, priced.offered.fingerprint()));
        if version.recall(key).is_none() {
            version.tidy(0);
            let (config, offered) = (version.config.to_string(), priced.offered.clone());
            set.runner.run(vec![Job {
                version: version.clone(),
                subject: Text::default(),
                question: Box::new(move || {
                    Question::Pricing(wit::PricingRequest {
                        config,
                        catalog: wire::catalog(&offered),
                        extra: Vec::new(),
                    })
                }),
                file: Box::new(move |answer| match answer {
                    Answer::Pricing(prices) => vec![(key, Known::Prices(prices.per_hour.into()))],
                    _ => Vec::new(),
                }),
            }]);
        }
        let Some(Known::Prices(prices)) = version.recall(key) else { continue };
        if !entry.spec.audit {
            priced.offered = Arc::new(priced.offered.repriced(|index, _| Some(prices[index].abs())));
            continue;
        }
        let changed = priced
            .offered
            .offerings
            .iter()
            .zip(prices.iter())
            .filter(|(offering, price)| offering.price != **price)
            .count();
        let finding = format!("would change the price of {changed} offerings of pool {}", offered.pool.name).into();
        priced.audits.extend((changed > 0).then(|| Audit { policy: entry.spec.id.to_string().into(), finding }));
    }
    priced
}
