//! Whether a node is still what its pool would launch.

use std::borrow::Cow;
use std::fmt;

use tenon_model::{INSTANCE_LABELS, Node, Requirement, Snapshot, Supply, keys, region_of};

/// How a node differs from what its pool would launch.
#[derive(Clone, Copy, Debug)]
pub enum Drift<'a> {
    Template,
    Setup(&'static str),
    Label(&'a str),
    Requirement(&'a Requirement),
}

impl fmt::Display for Drift<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Template => write!(f, "its pool's template or its class has changed since its launch"),
            Self::Setup(part) => write!(f, "its class no longer selects its {part}"),
            Self::Label(key) => write!(f, "its label {key} is not its pool's"),
            Self::Requirement(it) => write!(f, "it does not meet its pool's requirement {it}"),
        }
    }
}

pub fn drift<'a>(snapshot: &Snapshot<'_>, node: &Node, Supply { pool, class, .. }: &'a Supply) -> Option<Drift<'a>> {
    let membership = node.membership.as_ref();
    if membership.and_then(|it| it.template).is_some_and(|it| snapshot.templates.get(&pool.name) != Some(&it)) {
        return Some(Drift::Template);
    }
    let part = || class.findings.as_ref()?.outdated_part(membership?.setup.as_ref()?);
    let other_label = || pool.labels.iter().find(|&(key, value)| node.labels.text(key) != Some(value));
    let unmet = || pool.requirements.0.iter().find(|it| !it.admits(label(snapshot, node, &it.key).as_deref()));
    (part().map(Drift::Setup))
        .or_else(|| other_label().map(|(key, _)| Drift::Label(key)))
        .or_else(|| unmet().map(Drift::Requirement))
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
