//! Pods, reduced to what decisions need. Pods made from one template share a [`Shape`].

use std::borrow::Cow;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::{
    AnyOf, Condition, Labels, Mark, NodeName, PodId, PodUid, Requirement, Resources, Selector, Text, Toleration, keys,
};

pub const CLAIMED_BY_FARGATE: &str = "Fargate's scheduler has claimed it";
pub const HAS_SCHEDULING_GATES: &str = "it has scheduling gates; it gets a node once they are removed";

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub id: PodId,
    pub shape: Arc<Shape>,
    /// `None` while it is pending.
    pub node: Option<NodeName>,
    pub started_at: Option<Timestamp>,
    pub ready: bool,
    pub terminating: bool,
    /// It has a node, and is still in the phase `Pending`. No PodDisruptionBudget protects such a pod.
    pub is_initializing: bool,
}

impl Pod {
    pub fn pending(id: PodId, shape: Arc<Shape>) -> Self {
        Self { id, shape, node: None, started_at: None, ready: false, terminating: false, is_initializing: false }
    }

    /// A controller replaces a pod as soon as it leaves, or starts to end. A StatefulSet waits until it has ended.
    pub fn has_successor(&self) -> bool {
        (self.terminating && self.shape.owner_kind() != Some("StatefulSet")) || self.shape.is_detached()
    }

    /// Whether kube-scheduler is ending pods for it, among `others` on the node that it is nominated for.
    pub fn is_preempting<'a>(&self, mut others: impl Iterator<Item = &'a Self>) -> bool {
        self.node.is_none() && others.any(|other| other.terminating && other.shape.priority < self.shape.priority)
    }
}

/// A pod as a watch reports it.
#[derive(Clone, Debug, PartialEq)]
pub struct PodRecord {
    pub pod: Pod,
    pub uid: PodUid,
    /// The resource version, as a precondition for writes.
    pub version: Text,
    /// Whether kube-scheduler has tried it and found no node.
    pub unschedulable: bool,
    /// Why, in kube-scheduler's words.
    pub scheduler_message: Text,
    pub nominated: Option<NodeName>,
    pub grace_period: SignedDuration,
    /// When a terminating pod's grace period ends.
    pub deleted_at: Option<Timestamp>,
    pub mark: Mark,
    /// Of the container that has restarted most.
    pub restarts: u32,
    pub created_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub namespace: Text,
    /// The controller, as `KIND/NAME`. A ReplicaSet that a Deployment or a Rollout made gives that.
    pub owner: Option<Text>,
    pub labels: Labels,
    pub annotations: Labels,
    /// The effective requests, including one of `pods`.
    pub requests: Resources,
    pub priority: i32,
    pub constraints: Arc<SchedulingConstraints>,
}

impl Shape {
    #[inline]
    pub fn owner_kind(&self) -> Option<&str> {
        self.owner.as_deref().map(|owner| &owner[..owner.bytes().take_while(|&it| it != b'/').count()])
    }

    /// Its controller as `namespace/name`, if that would replace it.
    pub fn workload(&self) -> Option<Text> {
        let (_, name) = self.owner.as_deref().filter(|_| !self.is_node_owned())?.split_once('/')?;
        Some([&*self.namespace, "/", name].concat().into())
    }

    /// Whether the pod belongs to its node, and goes when the node does.
    #[inline]
    pub fn is_node_owned(&self) -> bool {
        self.owner.as_deref().is_some_and(|owner| owner.starts_with("DaemonSet/") || owner.starts_with("Node/"))
    }

    /// Whether its controller replaces it at no cost. A Job would count its deletion as a failure.
    pub fn is_replicated(&self) -> bool {
        self.is_in_a_replica_set() || matches!(self.owner_kind(), Some("StatefulSet" | "ReplicationController"))
    }

    pub fn is_in_a_replica_set(&self) -> bool {
        matches!(self.owner_kind(), Some("Deployment" | "Rollout" | "ReplicaSet"))
    }

    /// The hash that tells its workload's revisions apart.
    pub fn revision(&self) -> Option<&Text> {
        [keys::TEMPLATE_HASH, keys::REVISION_HASH, keys::ROLLOUT_HASH].iter().find_map(|key| self.labels.text(key))
    }

    /// Whether it keeps its node from a scale-down, as it would under Cluster Autoscaler.
    pub fn is_unsafe_to_evict(&self) -> bool {
        let (key, value) = keys::SAFE_TO_EVICT;
        self.annotations.get(key) == Some(value) && !self.is_node_owned()
    }

    /// Whether it needs devices through dynamic resource allocation.
    pub fn has_claims(&self) -> bool {
        !self.constraints.resource_claims.is_empty()
            || self.requests.iter().any(|(name, _)| name.starts_with(keys::DEVICE_CLASS_PREFIX))
    }

    pub fn is_on_fargate(&self) -> bool {
        self.constraints.unsupported == Some(CLAIMED_BY_FARGATE)
    }

    /// Whether the pod states its own hours for being disturbed.
    pub fn has_hours(&self) -> bool {
        !self.annotations.is_empty() && keys::HOURS.iter().any(|key| self.annotations.get(key).is_some())
    }

    /// Whether the pod asks for its successor to be ready before it goes.
    pub fn wants_surge(&self) -> bool {
        self.owner_kind() == Some("Deployment") && self.annotations.get(keys::SURGE) == Some("true")
    }

    /// Whether the pod has left its ReplicaSet to wait for a successor.
    pub fn is_detached(&self) -> bool {
        self.annotations.get(keys::DETACHED_HASH).is_some()
    }
}

/// Where a pod may run, and where it would like to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SchedulingConstraints {
    pub node_selector: Selector,
    pub node_affinity: Option<AnyOf>,
    /// The labels for which Tenon's webhook has added a `NotIn` to each of its terms. Only a pending pod has any.
    pub policy_labels: Vec<Text>,
    /// Preferred node affinity terms with their weights, heaviest first.
    pub node_preferences: Vec<(u32, Selector)>,
    pub tolerations: Vec<Toleration>,
    pub topology_constraints: Vec<TopologyConstraint>,
    pub host_ports: Vec<HostPort>,
    pub volumes: Vec<Volume>,
    pub resource_claims: Vec<crate::PodClaim>,
    pub gang: Option<crate::GangName>,
    /// Something in the spec that Fargate refuses, such as a privileged container.
    pub unfit_for_fargate: Option<&'static str>,
    /// Something that would not work there, such as Pod Identity.
    pub breaks_on_fargate: Option<&'static str>,
    /// Why no new node can be planned for the pod, such as a scheduling gate.
    pub unsupported: Option<&'static str>,
}

impl SchedulingConstraints {
    /// The node affinity as the pod's owner wrote it, and as its successor will start with.
    pub fn own_node_affinity(&self) -> Cow<'_, Option<AnyOf>> {
        if self.policy_labels.is_empty() {
            return Cow::Borrowed(&self.node_affinity);
        }
        let mut affinity = self.node_affinity.clone();
        for term in affinity.iter_mut().flat_map(|terms| &mut terms.0) {
            for key in &self.policy_labels {
                let is_added = |it: &Requirement| it.key == *key && matches!(it.condition, Condition::NotIn(_));
                if let Some(position) = term.0.iter().rposition(is_added) {
                    term.0.remove(position);
                }
            }
        }
        Cow::Owned(affinity.filter(|terms| terms.0.iter().any(|term| !term.0.is_empty())))
    }

    pub fn has_preferences(&self) -> bool {
        !self.node_preferences.is_empty() || self.topology_constraints.iter().any(|rule| rule.weight.is_some())
    }

    /// Its node selector, and each term of its node affinity, required or preferred.
    pub fn node_terms(&self) -> impl Iterator<Item = &Selector> + Clone {
        let required = self.node_affinity.iter().flat_map(|terms| &terms.0);
        required.chain(self.node_preferences.iter().map(|(_, term)| term)).chain([&self.node_selector])
    }

    /// Whether the node selector and the required node affinity hold for these labels.
    pub fn selects<'a>(&self, label: impl Fn(&str) -> Option<&'a str> + Copy) -> bool {
        self.node_selector.matches_by(label)
            && self.node_affinity.as_ref().is_none_or(|terms| terms.0.iter().any(|term| term.matches_by(label)))
    }
}

/// A constraint on a pod's position relative to other pods.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TopologyConstraint {
    pub kind: TopologyConstraintKind,
    pub topology_key: Text,
    /// The pods that count, with any `matchLabelKeys` already applied.
    pub selector: Selector,
    pub namespaces: Namespaces,
    /// `None` when the rule is required.
    pub weight: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TopologyConstraintKind {
    Affinity,
    AntiAffinity,
    Spread(Spread),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub max_skew: u32,
    pub min_domains: u32,
    /// Whether nodes that the pod's node affinity refuses are left out of the count.
    pub honours_affinity: bool,
    /// Whether nodes with taints that the pod does not tolerate are left out of the count.
    pub honours_taints: bool,
}

/// The namespaces that are named, and those that the selector matches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Namespaces {
    pub names: Vec<Text>,
    pub selector: Option<Selector>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    /// `None` for every address.
    pub address: Option<Text>,
    pub protocol: Text,
    pub port: u16,
}

impl HostPort {
    pub fn clashes_with(&self, other: &Self) -> bool {
        let overlap = self.address.is_none() || other.address.is_none() || self.address == other.address;
        self.port == other.port && self.protocol == other.protocol && overlap
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Volume {
    /// A PersistentVolumeClaim in the pod's namespace.
    Claim(Text),
    /// A claim made from a template for this pod alone. If the one named `claim` exists, it is used.
    Template { claim: Option<Text>, class: Option<Text>, bytes: i64 },
}

impl Volume {
    /// Whether it is an ephemeral volume that exists. It ends with its pod, and a successor gets a new one.
    pub fn ends_with_its_pod(&self) -> bool {
        matches!(self, Self::Template { claim: Some(_), .. })
    }

    pub fn of_successor(&self) -> Self {
        match self {
            Self::Claim(_) => self.clone(),
            Self::Template { class, bytes, .. } => Self::Template { claim: None, class: class.clone(), bytes: *bytes },
        }
    }
}
