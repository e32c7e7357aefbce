//! A pool may require a label of the user's own without fixing its value, as in `team In [a, b]` or
//! `team Exists`. Each launch then picks one. A [`PoolVariant`] is a pool with one such choice made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tenon_model::{Condition, Labels, PoolOfferings, Requirement, Shape, Text};

/// Each variant repeats its pool's offerings. Values beyond this wait for a later pass.
const MOST_VARIANTS_PER_POOL: usize = 64;

pub(crate) struct PoolVariant {
    pub offered: Arc<PoolOfferings>,
    pub pool_index: usize,
    pub labels: Labels,
}

pub(super) fn variants(pool_offerings: &[Arc<PoolOfferings>], examples: &[&Shape]) -> Vec<PoolVariant> {
    let mut variants = Vec::new();
    for (pool_index, offered) in pool_offerings.iter().enumerate() {
        let mut by_key = BTreeMap::<&Text, Vec<&Requirement>>::new();
        offered
            .open_requirements()
            .for_each(|requirement| by_key.entry(&requirement.key).or_default().push(requirement));
        let mut choices = vec![Labels::default()];
        for (key, requirements) in by_key {
            let values = useful_values(key, &requirements, examples);
            let extended = choices.iter().flat_map(|labels| {
                values.iter().map(|value| labels.with(value.clone().map(|value| (key.clone(), value))))
            });
            choices = extended.take(MOST_VARIANTS_PER_POOL).collect();
        }
        variants.extend(choices.into_iter().map(|labels| PoolVariant { offered: offered.clone(), pool_index, labels }));
    }
    variants
}

/// The values that pods ask for, and one for the pods that do not care. `None` leaves the label off.
fn useful_values(key: &Text, requirements: &[&Requirement], examples: &[&Shape]) -> Vec<Option<Text>> {
    let mut asked = BTreeSet::new();
    let mut wants_variety = false;
    for constraints in examples.iter().map(|shape| &shape.constraints) {
        let terms = constraints.node_affinity.iter().flat_map(|terms| &terms.0);
        let selectors =
            terms.chain(constraints.node_preferences.iter().map(|(_, term)| term)).chain([&constraints.node_selector]);
        for requirement in selectors.flat_map(|selector| &selector.0).filter(|requirement| requirement.key == *key) {
            asked.extend(witnesses(&requirement.condition));
            wants_variety |= !matches!(requirement.condition, Condition::In(_));
        }
        wants_variety |= constraints.topology_constraints.iter().any(|rule| rule.topology_key == *key);
    }
    let admitted = |value: &Option<Text>| requirements.iter().all(|requirement| requirement.admits(value.as_deref()));
    let own = requirements.iter().flat_map(|requirement| witnesses(&requirement.condition)).map(Some);
    let own = [None].into_iter().chain(own).filter(admitted).take(if wants_variety { usize::MAX } else { 1 });
    let mut values: Vec<Option<Text>> = own.collect();
    let asked: Vec<_> =
        asked.into_iter().map(Some).filter(|value| admitted(value) && !values.contains(value)).collect();
    values.extend(asked);
    values
}

/// Values that meet the condition.
fn witnesses(condition: &Condition) -> Vec<Text> {
    let number = |number: i64| vec![number.to_string().into()];
    match condition {
        Condition::In(values) => values.clone(),
        Condition::Exists => vec!["any".into()],
        Condition::Gt(bound) => number(bound.saturating_add(1)),
        Condition::Lt(bound) => number(bound.saturating_sub(1)),
        Condition::Gte(bound) | Condition::Lte(bound) => number(*bound),
        Condition::NotIn(_) | Condition::DoesNotExist => Vec::new(),
    }
}
