//! What can stop a node's disruption. The planner's `is_overruled` says when each gives way.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ANSWER_PENDING, NodePoolName, Objection, PodId, PolicyId, Text};

/// Plans, statuses and Events have it as text, which completes "held by".
#[derive(Clone, Debug, PartialEq)]
pub enum Blocker {
    /// A policy objects, or has failed. A pod's own hours count as a policy.
    Policy {
        policy: PolicyId,
        reason: Text,
    },
    /// A policy's answer is on its way.
    AnswerPending(PolicyId),
    /// `do-not-disrupt` on a pod, under one of its names.
    PodAnnotation {
        key: &'static str,
        pod: PodId,
    },
    NodeAnnotation {
        key: &'static str,
    },
    /// A PodDisruptionBudget, by `namespace/name`.
    Pdb(Text),
    /// The Eviction API refuses a pod that two PodDisruptionBudgets select.
    OverlappingPdbs(Text, Text),
    /// One of the pool's `disruption.budgets`.
    NodeBudget {
        pool: NodePoolName,
        index: usize,
    },
    NoDestination {
        pod: PodId,
        why: Text,
    },
    /// A DisruptionPause, by name.
    Pause(Text),
    /// The pace of a NodeDeadline, by name.
    DeadlinePace(Text),
    MaxStaged(NodePoolName),
    /// So much of the pool is unhealthy that the cause is unlikely to be the nodes.
    RepairLimit {
        pool: NodePoolName,
        percent: usize,
    },
    OutpostUnreachable(NodePoolName),
    /// Traffic has been shifted away from this zone.
    ZonalShift(Text),
    Rollout {
        namespace: Text,
        owner: Text,
    },
    /// A pool's rollout waits for its canary, or stands still. The text says which.
    Canary(Text),
    /// A pod of this gang, whose others would stop without it.
    Gang(crate::GangName),
    /// The node has not been surplus for long, and may yet empty or fill by itself.
    Wait,
    /// Any of these, read back from a plan's JSON.
    Told(Text),
}

/// The blockers that give way to the same things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockerKind {
    Policy,
    PodAnnotation,
    NodeAnnotation,
    Pdb,
    NodeBudget,
    NoDestination,
    Pause,
    /// Where one of these applies, it holds.
    Final,
}

impl Blocker {
    /// Whether it means that no node is to be touched, not even closed to new pods.
    pub fn stops_all_disruption(&self) -> bool {
        matches!(
            self,
            Self::Pause(_)
                | Self::Canary(_)
                | Self::OutpostUnreachable(_)
                | Self::ZonalShift(_)
                | Self::RepairLimit { .. }
        )
    }

    /// Whether Tenon waits of its own accord, so that the pod's team could do nothing about it.
    pub fn is_tenons_own(&self) -> bool {
        matches!(self, Self::Wait | Self::AnswerPending(_))
    }

    pub fn kind(&self) -> BlockerKind {
        match self {
            Self::Policy { .. } | Self::AnswerPending(_) => BlockerKind::Policy,
            Self::PodAnnotation { .. } => BlockerKind::PodAnnotation,
            Self::NodeAnnotation { .. } => BlockerKind::NodeAnnotation,
            Self::Pdb(_) | Self::OverlappingPdbs(..) => BlockerKind::Pdb,
            Self::NodeBudget { .. } => BlockerKind::NodeBudget,
            Self::NoDestination { .. } => BlockerKind::NoDestination,
            Self::Pause(_) => BlockerKind::Pause,
            Self::DeadlinePace(_)
            | Self::MaxStaged(_)
            | Self::RepairLimit { .. }
            | Self::OutpostUnreachable(_)
            | Self::ZonalShift(_)
            | Self::Rollout { .. }
            | Self::Canary(_)
            | Self::Gang(_)
            | Self::Wait
            | Self::Told(_) => BlockerKind::Final,
        }
    }
}

impl From<&Objection> for Blocker {
    fn from(objection: &Objection) -> Self {
        let policy = objection.policy.clone();
        if objection.is_pending {
            Self::AnswerPending(policy)
        } else {
            Self::Policy { policy, reason: objection.reason.clone() }
        }
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy { policy, reason } if reason.is_empty() => write!(f, "{policy}"),
            Self::Policy { policy, reason } => write!(f, "{policy}: {reason}"),
            Self::AnswerPending(policy) => write!(f, "{policy}: {ANSWER_PENDING}"),
            Self::PodAnnotation { key, pod } => write!(f, "the annotation {key} on pod {pod}"),
            Self::NodeAnnotation { key } => write!(f, "the annotation {key} on the node"),
            Self::Pdb(id) => write!(f, "PodDisruptionBudget {id}"),
            Self::OverlappingPdbs(first, second) => {
                write!(f, "PodDisruptionBudgets {first} and {second}, which overlap")
            }
            Self::NodeBudget { pool, index } => write!(f, "budgets[{index}] of pool {pool}"),
            Self::NoDestination { pod, why } => write!(f, "pod {pod} having nowhere to go ({why})"),
            Self::Pause(name) => write!(f, "DisruptionPause {name}"),
            Self::DeadlinePace(name) => write!(f, "the pace of NodeDeadline {name}"),
            Self::MaxStaged(pool) => write!(f, "maxStaged of pool {pool}"),
            Self::RepairLimit { pool, percent } => write!(f, "over {percent}% of pool {pool} being unhealthy"),
            Self::OutpostUnreachable(pool) => {
                write!(f, "no node of pool {pool}'s Outpost being Ready, as when its link is down")
            }
            Self::ZonalShift(zone) => write!(f, "the zonal shift away from {zone}"),
            Self::Rollout { namespace, owner } => write!(f, "the rollout of {owner} in {namespace}"),
            Self::Gang(name) => write!(f, "{name}, whose pods only run together"),
            Self::Wait => write!(f, "the wait for it to empty or fill with no eviction"),
            Self::Canary(text) | Self::Told(text) => f.write_str(text),
        }
    }
}

impl Serialize for Blocker {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Blocker {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Text::deserialize(deserializer).map(Self::Told)
    }
}
