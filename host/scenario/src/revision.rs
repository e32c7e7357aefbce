//! The label that tells a workload's revisions apart.

use std::sync::Arc;

use tenon_model::{Condition, Requirement, Shape, keys};

pub fn revision_key(shape: &Shape) -> &'static str {
    let own = keys::REPLICA_SET_OWNERS.into_iter().find(|(kind, _)| shape.owner_kind() == Some(kind));
    own.map_or(keys::REVISION_HASH, |(_, label)| label)
}

/// The shape with another revision's label. Its rules follow, where `matchLabelKeys` has put the label in them.
pub fn with_hash(shape: &Shape, hash: &str) -> Shape {
    let key = revision_key(shape);
    let mut revised = Shape { labels: shape.labels.with([(key, hash)]), ..shape.clone() };
    let Some(old) = shape.labels.get(key) else { return revised };
    let names_old = |it: &Requirement| {
        &*it.key == key
            && matches!(&it.condition, Condition::In(values) | Condition::NotIn(values) if values[..] == [old.into()])
    };
    if shape.constraints.topology_constraints.iter().any(|rule| rule.selector.0.iter().any(names_old)) {
        let rules = &mut Arc::make_mut(&mut revised.constraints).topology_constraints;
        for requirement in rules.iter_mut().flat_map(|rule| &mut rule.selector.0).filter(|it| names_old(it)) {
            if let Condition::In(values) | Condition::NotIn(values) = &mut requirement.condition {
                *values = vec![hash.into()];
            }
        }
    }
    revised
}
