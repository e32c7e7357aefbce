//! Why a node was refused, and which changes in the cluster are worth another attempt. These are kube-scheduler's
//! filter plugins, and their queueing hints.

use std::fmt;

use tenon_model::{NamespaceLabels, Node, Shape, TopologyConstraint, TopologyConstraintKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Taint,
    NodeAffinity,
    Ports,
    Resources,
    VolumeLimit,
    Volume,
    Spread,
    PodAffinity,
    PodAntiAffinity,
    Devices,
}

impl Cause {
    pub const ALL: [Self; 10] = [
        Self::Taint,
        Self::NodeAffinity,
        Self::Ports,
        Self::Resources,
        Self::VolumeLimit,
        Self::Volume,
        Self::Spread,
        Self::PodAffinity,
        Self::PodAntiAffinity,
        Self::Devices,
    ];

    fn words(self) -> &'static str {
        match self {
            Self::Taint => "untolerated taints",
            Self::NodeAffinity => "the pod's node affinity or selector",
            Self::Ports => "host ports in use",
            Self::Resources => "insufficient resources",
            Self::VolumeLimit => "the limit on volumes",
            Self::Volume => "the pod's volumes",
            Self::Spread => "the pod's topology spread constraints",
            Self::PodAffinity => "pod affinity",
            Self::PodAntiAffinity => "pod anti-affinity",
            Self::Devices => "the pod's resource claims",
        }
    }

    /// Whether removing pods from the node might help.
    pub fn is_resolvable(self) -> bool {
        !matches!(self, Self::Taint | Self::NodeAffinity | Self::Volume | Self::PodAffinity)
    }
}

/// A node that is new, or has changed.
#[derive(Clone, Copy)]
pub(crate) struct NodeChange<'a> {
    old: Option<&'a Node>,
    new: &'a Node,
    is_relabelled: bool,
    is_retainted: bool,
    is_resized: bool,
}

impl<'a> NodeChange<'a> {
    pub fn new(old: Option<&'a Node>, new: &'a Node) -> Self {
        Self {
            old,
            new,
            is_relabelled: old.is_none_or(|old| old.labels != new.labels),
            is_retainted: old.is_none_or(|old| old.taints != new.taints),
            is_resized: old.is_none_or(|old| old.allocatable != new.allocatable),
        }
    }
}

/// For one attempt, the first cause on each node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Causes(u16);

/// As the pod's condition has it.
impl fmt::Display for Causes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<&str> = Cause::ALL.into_iter().filter(|&cause| self.has(cause)).map(Cause::words).collect();
        let because = if words.is_empty() { "" } else { ", because of " };
        write!(f, "no node is available{because}{}", words.join(", "))
    }
}

impl Causes {
    pub fn add(&mut self, cause: Cause) {
        self.0 |= 1 << cause as u16;
    }

    pub fn join(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has(self, cause: Cause) -> bool {
        self.0 & (1 << cause as u16) != 0
    }

    fn has_any(self, causes: &[Cause]) -> bool {
        causes.iter().any(|&cause| self.has(cause))
    }

    fn has_only(self, causes: &[Cause]) -> bool {
        causes.iter().fold(self.0, |rest, &cause| rest & !(1 << cause as u16)) == 0
    }

    /// Whether the addition or change of a node might help, or with `None` the deletion of one.
    pub fn heed_node(self, shape: &Shape, change: Option<NodeChange<'_>>) -> bool {
        let Some(NodeChange { old, new, is_relabelled, is_retainted, is_resized }) = change else {
            return self.has_any(&[Cause::Spread, Cause::PodAntiAffinity]);
        };
        let constraints = &shape.constraints;
        let begins = |holds: &dyn Fn(&Node) -> bool| holds(new) && !old.is_some_and(holds);
        let has_grown =
            || is_resized && shape.requests.iter().all(|(name, amount)| amount <= new.allocatable.get(name));
        let has_keys = || required(shape).all(|rule| new.label(&rule.topology_key).is_some());

        // A plugin that heeds new nodes and not their taints is woken by every change of a taint, on any node.
        let heeds_any_taint = !self.has_only(&[Cause::Taint, Cause::Spread, Cause::VolumeLimit]);

        // With no cause, there was no node to try.
        self.0 == 0
            || (heeds_any_taint && old.is_some() && is_retainted)
            || (self.has(Cause::Taint) && is_retainted && begins(&|node| tolerates(shape, node)))
            || (self.has(Cause::NodeAffinity)
                && is_relabelled
                && begins(&|node| constraints.selects(|key| node.label(key))))
            || (self.has_any(&[Cause::Ports, Cause::VolumeLimit]) && old.is_none())
            || (self.has(Cause::Resources) && has_grown())
            || (self.has_any(&[Cause::Volume, Cause::PodAffinity, Cause::PodAntiAffinity]) && is_relabelled)
            || (self.has(Cause::Spread) && (is_relabelled || is_retainted) && has_keys())
    }

    /// Whether it might help that another pod has given up its place.
    pub fn heed_departure(self, shape: &Shape, other: &Shape, namespaces: &NamespaceLabels) -> bool {
        self.has_any(&[Cause::Resources, Cause::Ports, Cause::VolumeLimit, Cause::PodAntiAffinity, Cause::Devices])
            || self.heed_arrival(shape, other, namespaces)
    }

    /// Whether it might help that another pod is bound, or has new labels.
    pub fn heed_arrival(self, shape: &Shape, other: &Shape, namespaces: &NamespaceLabels) -> bool {
        let may_help = |rule: &&TopologyConstraint| rule.kind != TopologyConstraintKind::AntiAffinity;
        self.has_any(&[Cause::Spread, Cause::PodAffinity])
            && required(shape).filter(may_help).any(|rule| selects(rule, other, namespaces))
    }

    pub fn heed_devices(self) -> bool {
        self.has_any(&[Cause::Devices, Cause::Resources])
    }

    pub fn heed_storage(self) -> bool {
        self.has_any(&[Cause::Volume, Cause::VolumeLimit])
    }
}

pub(crate) fn tolerates(shape: &Shape, node: &Node) -> bool {
    !node.taints.iter().any(|taint| taint.repels(&shape.constraints.tolerations))
}

pub(super) fn required(shape: &Shape) -> impl Iterator<Item = &TopologyConstraint> {
    shape.constraints.topology_constraints.iter().filter(|rule| rule.weight.is_none())
}

/// Whether the rule counts such a pod.
pub(super) fn selects(rule: &TopologyConstraint, shape: &Shape, namespaces: &NamespaceLabels) -> bool {
    let label = |key: &str| namespaces.get(&shape.namespace, key);
    let is_near = rule.namespaces.names.contains(&shape.namespace)
        || rule.namespaces.selector.as_ref().is_some_and(|selector| selector.matches_by(label));
    is_near && rule.selector.matches(&shape.labels)
}
