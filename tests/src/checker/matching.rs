//! Selectors and tolerations, written again so that a slip in the model's own cannot hide.

use tenon_model::{AnyOf, Condition, Effect, NamespaceLabels, Selector, Shape, Taint, Text, TopologyConstraint, keys};

use super::Host;

pub(super) fn selects<'a>(selector: &Selector, label: impl Fn(&str) -> Option<&'a str>) -> bool {
    selector.0.iter().all(|requirement| {
        let Some(value) = label(&requirement.key) else {
            return matches!(requirement.condition, Condition::NotIn(_) | Condition::DoesNotExist);
        };
        let among = |values: &[Text]| values.iter().any(|listed| &**listed == value);
        match (&requirement.condition, value.parse::<i64>()) {
            (Condition::In(values), _) => among(values),
            (Condition::NotIn(values), _) => !among(values),
            (Condition::Exists, _) => true,
            (Condition::DoesNotExist, _) | (_, Err(_)) => false,
            (Condition::Gt(bound), Ok(number)) => number > *bound,
            (Condition::Gte(bound), Ok(number)) => number >= *bound,
            (Condition::Lt(bound), Ok(number)) => number < *bound,
            (Condition::Lte(bound), Ok(number)) => number <= *bound,
        }
    })
}

pub(super) fn selects_node(selector: &Selector, host: &Host<'_>) -> bool {
    selects(selector, |key| if key == keys::NODE_NAME { Some(host.name.as_str()) } else { host.labels.get(key) })
}

pub(super) fn any_selects_node(terms: &AnyOf, host: &Host<'_>) -> bool {
    terms.0.iter().any(|term| selects_node(term, host))
}

pub(super) fn meets_node_affinity(shape: &Shape, host: &Host<'_>) -> bool {
    let constraints = &shape.constraints;
    selects_node(&constraints.node_selector, host)
        && constraints.node_affinity.iter().all(|terms| any_selects_node(terms, host))
}

/// The first taint that keeps the pod off the node.
pub(super) fn untolerated<'h>(shape: &Shape, host: &'h Host<'_>) -> Option<&'h Taint> {
    host.taints.iter().filter(|taint| taint.effect != Effect::PreferNoSchedule).find(|taint| {
        !shape.constraints.tolerations.iter().any(|toleration| {
            [None, Some(taint.effect)].contains(&toleration.effect)
                && ["", &*taint.key].contains(&&*toleration.key)
                && [None, Some(&*taint.value)].contains(&toleration.value.as_deref())
        })
    })
}

/// Whether a rule is about pods of this shape.
pub(super) fn concerns(rule: &TopologyConstraint, shape: &Shape, namespaces: &NamespaceLabels) -> bool {
    let by_label = |selector| selects(selector, |key| namespaces.get(&shape.namespace, key));
    (rule.namespaces.names.contains(&shape.namespace) || rule.namespaces.selector.iter().any(by_label))
        && selects(&rule.selector, |key| shape.labels.get(key))
}

/// Matches with `*` for any text and `?` for one character.
pub(super) fn fits_pattern(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([], _) => name.is_empty(),
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|skipped| fits_pattern(rest, &name[skipped..])),
        ([symbol, rest @ ..], [letter, tail @ ..]) => (*symbol == b'?' || symbol == letter) && fits_pattern(rest, tail),
        (_, []) => false,
    }
}
