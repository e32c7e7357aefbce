//! Whether a node is still what its pool would launch.

use std::borrow::Cow;

use tenon_model::{INSTANCE_LABELS, Node, Snapshot, Supply, keys, region_of};

pub(super) fn has_drifted(snapshot: &Snapshot<'_>, node: &Node, Supply { pool, class, .. }: &Supply) -> bool {
    let setup = node.membership.as_ref().and_then(|membership| membership.setup.as_ref());
    let launched_from = node.membership.as_ref().and_then(|membership| membership.template);
    launched_from.is_some_and(|template| snapshot.templates.get(&pool.name) != Some(&template))
        || class.findings.as_ref().zip(setup).is_some_and(|(findings, setup)| findings.has_left(setup))
        || pool.labels.iter().any(|(key, value)| node.labels.text(key) != Some(value))
        || pool.requirements.0.iter().any(|it| !it.admits(label(snapshot, node, &it.key).as_deref()))
}

/// A label that the node lacks is worked out where it can be, since its absence is no reason to replace a node.
fn label<'a>(snapshot: &Snapshot<'a>, node: &'a Node, key: &str) -> Option<Cow<'a, str>> {
    let key = keys::canonical(key);
    node.label(key).map(Cow::Borrowed).or_else(|| match key {
        keys::CAPACITY_TYPE => Some(keys::ON_DEMAND.into()),
        keys::OS => Some("linux".into()),
        keys::REGION => node.label(keys::ZONE).map(|zone| region_of(zone).into()),
        _ => {
            let (_, describe) = INSTANCE_LABELS.iter().find(|(known, _)| *known == key)?;
            describe(snapshot.catalog.get(node.label(keys::INSTANCE_TYPE)?)?)
        }
    })
}
