//! A pool may require a label of the user's own without fixing its value, as in `team In [a, b]` or
//! `team Exists`. Each launch then picks one. A [`PoolVariant`] is a pool with one such choice made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ahash::{AHashMap, AHashSet, RandomState};
use indexmap::IndexSet;
use tenon_model::{Condition, Labels, PlanInput, PoolOfferings, Requirement, Selector, Shape, Text};

/// How many combinations of the values that pods ask for are tried, so that pods with different wishes can share a node.
const MOST_COMBINATIONS: usize = 64;
/// Each variant repeats its pool's offerings, so beyond those combinations a pool gets this many rows in all.
const MOST_ROWS: usize = 1_500_000;

/// A pool's requirements on each label that it leaves open.
type OpenLabels<'a> = BTreeMap<&'a Text, Vec<&'a Requirement>>;

pub(crate) struct PoolVariant {
    pub offered: Arc<PoolOfferings>,
    pub pool_index: usize,
    pub labels: Labels,
}

pub(super) fn variants(
    input: &PlanInput<'_>,
    pool_offerings: &[Arc<PoolOfferings>],
    examples: &[&Shape],
) -> Vec<PoolVariant> {
    let mut variants = Vec::new();
    for (pool_index, offered) in pool_offerings.iter().enumerate() {
        let open = open_labels(offered);
        let (mut choices, is_complete) = combinations(&open, examples);
        if !is_complete {
            let (combined, most) = (choices.len(), most_variants(offered));
            for labels in in_turns(input, examples).flat_map(|shape| own_choices(&open, shape)) {
                if choices.len() >= most {
                    break;
                }
                choices.insert(labels);
            }
            // In an order that does not depend on the pods', so that the next decision can keep the index.
            let own: BTreeSet<Labels> = choices.split_off(combined).into_iter().collect();
            choices.extend(own);
        }
        variants.extend(choices.into_iter().map(|labels| PoolVariant { offered: offered.clone(), pool_index, labels }));
    }
    variants
}

/// Set if the pool could give the pod the labels that it asks for, had this decision not run out of variants.
pub(crate) fn why_left_out(variants: &[PoolVariant], pool_index: usize, shape: &Shape) -> Option<String> {
    let variants: Vec<&PoolVariant> = variants.iter().filter(|it| it.pool_index == pool_index).collect();
    let offered = &variants.first()?.offered;
    let (most, own) = (most_variants(offered), own_choices(&open_labels(offered), shape));
    let is_left_out = variants.len() >= most && !own.is_empty() && variants.iter().all(|it| !own.contains(&it.labels));
    is_left_out.then(|| {
        format!(
            "pods ask for more than {most} choices of its labels, which is Tenon's limit for one decision, so this one \
             waits until others have their nodes; a pool with fewer instance types has a higher limit"
        )
    })
}

fn most_variants(offered: &PoolOfferings) -> usize {
    (MOST_ROWS / offered.offerings.len().max(1)).max(2 * MOST_COMBINATIONS)
}

fn open_labels(offered: &PoolOfferings) -> OpenLabels<'_> {
    let mut open = OpenLabels::new();
    offered.open_requirements().for_each(|requirement| open.entry(&requirement.key).or_default().push(requirement));
    open
}

/// Also says whether they are all there.
fn combinations(open: &OpenLabels<'_>, examples: &[&Shape]) -> (IndexSet<Labels, RandomState>, bool) {
    let (mut choices, mut is_complete) = (vec![Labels::default()], true);
    for (key, requirements) in open {
        let values = useful_values(key, requirements, examples);
        is_complete &= choices.len() * values.len() <= MOST_COMBINATIONS;
        let extended = choices.iter().flat_map(|labels| values.iter().map(|value| with(labels, key, value.clone())));
        choices = extended.take(MOST_COMBINATIONS).collect();
    }
    (choices.into_iter().collect(), is_complete)
}

fn with(labels: &Labels, key: &Text, value: Option<Text>) -> Labels {
    labels.with(value.map(|value| (key.clone(), value)))
}

/// Pending pods before running ones, and one of each namespace in turn, so that none uses up the variants.
fn in_turns<'a>(input: &PlanInput<'_>, examples: &[&'a Shape]) -> impl Iterator<Item = &'a Shape> + use<'a> {
    let pending: AHashSet<*const Shape> = input.pending.iter().map(|pod| Arc::as_ptr(&pod.shape)).collect();
    let (mut turns, mut ordered) = (AHashMap::<&Text, u32>::new(), examples.to_vec());
    ordered.sort_by_cached_key(|&shape| {
        let turn = turns.entry(&shape.namespace).or_default();
        *turn += 1;
        (!pending.contains(&std::ptr::from_ref(shape)), *turn)
    });
    ordered.into_iter()
}

/// For each term of the pod's required node affinity, one choice that meets it and the pod's node selector.
fn own_choices(open: &OpenLabels<'_>, shape: &Shape) -> Vec<Labels> {
    let constraints = &shape.constraints;
    let choice = |term: &Selector| {
        open.iter().try_fold(Labels::default(), |labels, (&key, of_pool)| {
            let of_pod = constraints.node_selector.0.iter().chain(&term.0).filter(|it| it.key == *key);
            let all = of_pool.iter().copied().chain(of_pod);
            let mut values = [None].into_iter().chain(all.clone().flat_map(|it| witnesses(&it.condition)).map(Some));
            let value = values.find(|value| all.clone().all(|it| it.admits(value.as_deref())))?;
            Some(with(&labels, key, value))
        })
    };
    match &constraints.node_affinity {
        Some(terms) => terms.0.iter().filter_map(choice).collect(),
        None => Vec::from_iter(choice(&Selector::default())),
    }
}

/// The values that pods ask for, and one for the pods that do not care. `None` leaves the label off.
fn useful_values(key: &Text, requirements: &[&Requirement], examples: &[&Shape]) -> Vec<Option<Text>> {
    let mut asked = BTreeSet::new();
    let mut wants_variety = false;
    for constraints in examples.iter().map(|shape| &shape.constraints) {
        for requirement in
            constraints.node_terms().flat_map(|selector| &selector.0).filter(|requirement| requirement.key == *key)
        {
            asked.extend(witnesses(&requirement.condition));
            wants_variety |= !matches!(requirement.condition, Condition::In(_));
        }
        wants_variety |= constraints.topology_constraints.iter().any(|rule| rule.topology_key == *key);
    }
    let admitted = |value: &Option<Text>| requirements.iter().all(|requirement| requirement.admits(value.as_deref()));
    let own = requirements.iter().flat_map(|requirement| witnesses(&requirement.condition)).map(Some);
    let own = [None].into_iter().chain(own).filter(admitted).take(if wants_variety { usize::MAX } else { 1 });
    let mut values: Vec<Option<Text>> = own.collect();
    let asked = asked.into_iter().map(Some).filter(|value| admitted(value) && !values.contains(value));
    let asked: Vec<_> = asked.take(MOST_COMBINATIONS + 1).collect();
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
