//! Whether a node is still what its pool would launch.

use std::borrow::Cow;
use std::fmt;

use tenon_model::{
    IMAGE_TERMS, INSTANCE_LABELS, Image, ManagedNode, Node, NodeClass, PlanInput, Pool, PoolOfferings, Requirement,
    changed_fields, keys, region_of,
};

/// How a node differs from what its pool would launch.
#[derive(Clone, Debug)]
pub enum Drift<'a> {
    /// The fields, as paths, of its pool or its class.
    Fields {
        of: &'static str,
        paths: Vec<String>,
    },
    /// Its claim has no stamp that would say which field.
    Template,
    Handover,
    LaunchConfig(&'static str),
    Label(&'a str),
    Requirement(&'a Requirement),
}

impl fmt::Display for Drift<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fields { of, paths } => {
                let verb = if paths.len() == 1 { "has" } else { "have" };
                write!(f, "its {of}'s {} {verb} changed since its launch", paths.join(", "))
            }
            Self::Handover => write!(f, "it is Karpenter's, and is being handed over"),
            Self::Template => write!(f, "its pool's template or its class has changed since its launch"),
            Self::LaunchConfig(part) => write!(f, "its class no longer selects its {part}"),
            Self::Label(key) => write!(f, "its label {key} is not its pool's"),
            Self::Requirement(it) => write!(f, "it does not meet its pool's requirement {it}"),
        }
    }
}

impl Drift<'_> {
    /// As policies are told it.
    pub(super) fn cause(&self) -> &'static str {
        match self {
            Self::LaunchConfig("image") => "Image",
            Self::Fields { paths, .. } if *paths == [format!("spec.{IMAGE_TERMS}")] => "Image",
            Self::Fields { of: "class", .. } | Self::LaunchConfig(_) => "NodeClass",
            Self::Fields { .. } | Self::Template | Self::Label(_) => "NodePool",
            Self::Requirement(_) => "Requirements",
            Self::Handover => "Handover",
        }
    }

    /// Whether the replacement is of an image or a template that might not work.
    pub fn needs_canary(&self) -> bool {
        matches!(self, Self::Fields { .. } | Self::Template | Self::LaunchConfig("image" | "security groups"))
    }
}

/// The image that the node's class would launch its type with, if the class no longer selects the node's own.
pub(super) fn new_image<'a>(input: &PlanInput<'_>, node: &Node, offered: &'a PoolOfferings) -> Option<&'a Image> {
    let own = node.managed.as_ref()?.launch_config.as_ref()?.image.as_ref()?;
    let images = &offered.class.resolved.as_ref()?.images;
    let instance = node.label(keys::INSTANCE_TYPE).and_then(|name| input.catalog.get(name));
    let suitable = images.iter().find(|image| instance.is_some_and(|it| image.suits(it)));
    suitable.or(images.first()).filter(|_| images.iter().all(|image| image.id != *own))
}

pub fn drift<'a>(
    input: &PlanInput<'_>,
    node: &Node,
    PoolOfferings { pool, class, .. }: &'a PoolOfferings,
) -> Option<Drift<'a>> {
    let template = input.templates.get(&pool.name).copied();
    let of_template = node.managed.as_ref().and_then(|managed| template_drift(managed, pool, class, template));
    let other_label = || pool.labels.iter().find(|&(key, value)| node.labels.text(key) != Some(value));
    // Nothing can work these out for a node that lacks them.
    let is_unknown = |key: &str| keys::RESOLVED_LABELS.contains(&key) && node.label(key).is_none();
    let is_unmet = |it: &&Requirement| !it.admits(label(input, node, &it.key).as_deref()) && !is_unknown(&it.key);
    let unmet = || pool.requirements.0.iter().find(is_unmet);
    of_template.or_else(|| other_label().map(|(key, _)| Drift::Label(key))).or_else(|| unmet().map(Drift::Requirement))
}

/// How a node differs in what it was launched from. `template` is the digest of the pool and the class.
pub fn template_drift(
    node: &ManagedNode,
    pool: &Pool,
    class: &NodeClass,
    template: Option<u64>,
) -> Option<Drift<'static>> {
    let part = || class.resolved.as_ref()?.outdated_part(node.launch_config.as_ref()?);
    edit_since_launch(node, pool, class, template).or_else(|| part().map(Drift::LaunchConfig))
}

fn edit_since_launch(
    node: &ManagedNode,
    pool: &Pool,
    class: &NodeClass,
    template: Option<u64>,
) -> Option<Drift<'static>> {
    let Some(stamp) = &node.stamp else {
        return match node.template? {
            0 => Some(Drift::Handover),
            own => (template != Some(own)).then_some(Drift::Template),
        };
    };
    // Where the node's image and the class's are known, what counts is whether the class still selects it.
    let is_image_known = class.resolved.is_some() && node.launch_config.as_ref().is_some_and(|it| it.image.is_some());
    let edit = |of, then, now| {
        let fields =
            changed_fields(then, now).into_iter().filter(|field| !(is_image_known && &***field == IMAGE_TERMS));
        let paths: Vec<String> = fields.map(|field| format!("spec.{field}")).collect();
        (!paths.is_empty()).then_some(Drift::Fields { of, paths })
    };
    edit("pool", &stamp.pool, &pool.fields).or_else(|| edit("class", &stamp.class, &class.fields))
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
