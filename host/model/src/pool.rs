//! Node pools and node classes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    DisruptionRules, FieldDigests, IMAGE_TERMS, Labels, Node, NodePoolName, Pod, Prerequisites, ResolvedNodeClass,
    Resources, Selector, Sizing, Taint, Text, keys,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LauncherKind {
    #[default]
    Ec2,
    Outpost,
    Fargate,
}

impl fmt::Display for LauncherKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ec2 => "ec2",
            Self::Outpost => "outpost",
            Self::Fargate => "fargate",
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassRef {
    pub launcher: LauncherKind,
    pub name: Text,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    pub name: NodePoolName,
    pub class: ClassRef,
    pub weight: u32,
    /// For a pool of a fixed size.
    pub replicas: Option<u32>,
    pub headroom: Vec<Pod>,
    pub labels: Labels,
    pub annotations: Labels,
    pub requirements: Selector,
    /// Label keys, each with how many distinct values a launch's candidates must span.
    pub min_values: Vec<(Text, usize)>,
    pub taints: Vec<Taint>,
    pub startup_taints: Vec<Taint>,
    /// On the capacity of all its nodes, and on their number.
    pub limits: Resources,
    /// The share that preferences may add to a node's price; `None` for no limit.
    pub max_premium: Option<f64>,
    pub disruption: DisruptionRules,
    /// Karpenter's pool whose nodes it is taking over now.
    pub handover: Option<NodePoolName>,
    /// The same, also while the handover is paused.
    pub predecessor: Option<NodePoolName>,
    pub is_rollout_paused: bool,
    /// When it changes, a rollout that has stopped is tried again.
    pub rollout_attempt: Text,
    /// The parts of the spec that nodes are made from. When one changes, they drift.
    pub fields: FieldDigests,
    /// Of those parts together. It decides for a node that has no [`Stamp`](crate::Stamp).
    pub digest: u64,
}

impl Pool {
    /// Whether its requirements rule out shared hardware.
    pub fn is_dedicated(&self) -> bool {
        let admits = |value| self.requirements.0.iter().all(|it| &*it.key != keys::TENANCY || it.admits(Some(value)));
        !admits("default") && admits(keys::DEDICATED)
    }

    /// A limit of zero is how a pool is stopped without deleting its nodes.
    pub fn is_active(&self) -> bool {
        [keys::CPU, keys::MEMORY, keys::NODES].iter().all(|resource| self.limits.stated(resource) != Some(0))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeClass {
    pub sizing: Sizing,
    pub prerequisites: Prerequisites,
    pub site: Site,
    pub side_costs: crate::SideCosts,
    /// `None` where no cloud has been asked.
    pub resolved: Option<ResolvedNodeClass>,
    /// The parts of the spec that nodes are made from. When one changes, they drift.
    pub fields: FieldDigests,
    /// Its spec and images as JSON, so that it can still be launched once it has been edited.
    pub source: Text,
    /// Of its spec as it is written. It decides for a node that has no [`Stamp`](crate::Stamp).
    pub digest: u64,
}

impl NodeClass {
    /// As if its spec now selected another image.
    #[must_use]
    pub fn with_new_image(&self) -> Self {
        let digest = self.digest.wrapping_add(1);
        Self { fields: self.fields.with([(IMAGE_TERMS, format!("{digest:016x}"))]), digest, ..self.clone() }
    }
}

/// Where a class launches.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Site {
    #[default]
    Region,
    Outpost {
        id: Text,
        zone: Option<Text>,
        /// Those that the EBS driver gives its nodes.
        volume_labels: Labels,
        /// How many nodes of each type the rack holds.
        slots: Vec<(Text, u32)>,
        price_per_hour: f64,
    },
    Fargate {
        /// Patterns with `*` and `?`.
        namespaces: Vec<Text>,
    },
}

impl Site {
    pub fn covers(&self, namespace: &str) -> bool {
        let Self::Fargate { namespaces } = self else { return true };
        namespaces.iter().any(|pattern| matches_pattern(pattern.as_bytes(), namespace.as_bytes()))
    }

    /// Whether this is a rack of which no node that has been up is Ready. Its link is then likelier at fault than they.
    pub fn is_cut_off<'a>(&self, nodes: impl Iterator<Item = &'a Node>) -> bool {
        let Self::Outpost { id, .. } = self else { return false };
        let is_its = |it: &&Node| it.label(keys::OUTPOST) == Some(id) && !it.is_in_flight() && !it.deleting;
        let mut nodes = nodes.filter(is_its).peekable();
        nodes.peek().is_some() && nodes.all(|node| !node.ready)
    }
}

/// Matches with `*` for any text and `?` for one character, as Fargate profiles do.
fn matches_pattern(pattern: &[u8], name: &[u8]) -> bool {
    let mut reached = vec![false; name.len() + 1];
    reached[0] = true;
    for &symbol in pattern {
        if symbol == b'*' {
            (1..=name.len()).for_each(|end| reached[end] |= reached[end - 1]);
        } else {
            (1..=name.len())
                .rev()
                .for_each(|end| reached[end] = reached[end - 1] && (symbol == b'?' || symbol == name[end - 1]));
            reached[0] = false;
        }
    }
    reached[name.len()]
}

impl NodeClass {
    /// The dollars an hour of one node's volumes and address.
    pub fn side_cost(&self) -> f64 {
        let crate::SideCosts { volumes, public_address, is_public } = self.side_costs;
        let by_subnet = || self.resolved.as_ref().is_some_and(|it| it.has_public_subnet);
        volumes + if is_public.unwrap_or_else(by_subnet) { public_address } else { 0.0 }
    }
}
