//! Whether a node is still what its pool would launch.

use std::borrow::Cow;
use std::fmt;

use tenon_model::{INSTANCE_LABELS, Node, PlanInput, PoolOfferings, Requirement, keys, region_of};

/// How a node differs from what its pool would launch.
#[derive(Clone, Copy, Debug)]
pub enum Drift<'a> {
    Template,
    LaunchConfig(&'static str),
    Label(&'a str),
    Requirement(&'a Requirement),
}

impl fmt::Display for Drift<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Template => write!(f, "its pool's template or its class has changed since its launch"),
            Self::LaunchConfig(part) => write!(f, "its class no longer selects its {part}"),
            Self::Label(key) => write!(f, "its label {key} is not its pool's"),
            Self::Requirement(it) => write!(f, "it does not meet its pool's requirement {it}"),
        }
    }
}

pub fn drift<'a>(
    input: &PlanInput<'_>,
    node: &Node,
    PoolOfferings { pool, class, .. }: &'a PoolOfferings,
) -> Option<Drift<'a>> {
    let managed = node.managed.as_ref();
    if managed.and_then(|it| it.template).is_some_and(|it| input.templates.get(&pool.name) != Some(&it)) {
        return Some(Drift::Template);
    }
    let part = || class.resolved.as_ref()?.outdated_part(managed?.launch_config.as_ref()?);
    let other_label = || pool.labels.iter().find(|&(key, value)| node.labels.text(key) != Some(value));
    let unmet = || pool.requirements.0.iter().find(|it| !it.admits(label(input, node, &it.key).as_deref()));
    (part().map(Drift::LaunchConfig))
        .or_else(|| other_label().map(|(key, _)| Drift::Label(key)))
        .or_else(|| unmet().map(Drift::Requirement))
}

/// A label that the node lacks is worked out where it can be, since its absence is no reason to replace a node.
fn label<'a>(input: &PlanInput<'a>, node: &'a Node, key: &str) -> Option<Cow<'a, str>> {
    let key = keys::canonical(key);
    node.label(key).map(Cow::Borrowed).or_else(|| match key {
        keys::CAPACITY_TYPE => Some(keys::ON_DEMAND.into()),
        keys::OS => Some("linux".into()),
        keys::REGION => node.label(keys::ZONE).map(|zone| region_of(zone).into()),
        _ => {
            let (_, describe) = INSTANCE_LABELS.iter().find(|(known, _)| *known == key)?;
            describe(input.catalog.get(node.label(keys::INSTANCE_TYPE)?)?)
        }
    })
}
