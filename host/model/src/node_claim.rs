//! A NodeClaim: the durable record of one launch.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::{
    ClassRef, Deadline, DisruptionId, Labels, LaunchConfig, LaunchToken, ManagedNode, Node, NodeClaimName, NodeName,
    NodePoolName, PodId, ProviderId, Reason, Reservation, Resources, Taint, Text, is_offering_label, keys,
};

/// How long a node may take from its launch until it is initialised.
pub const STARTUP_TIMEOUT: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeClaim {
    pub name: NodeClaimName,
    pub pool: NodePoolName,
    /// Whether the node is Karpenter's, and only to be drained.
    pub adopted: bool,
    pub request: LaunchRequest,
    pub reservations: Vec<Reservation>,
    /// The extended resources and the drivers that its pods need, which the node must report to count as initialised.
    pub awaited_resources: Vec<Text>,
    pub startup_taints: Vec<Taint>,
    pub annotations: Labels,
    pub created_at: Timestamp,
    /// The digest of the pool's template and class at the launch.
    pub template: u64,
    pub deleted_at: Option<Timestamp>,
    pub status: NodeClaimStatus,
}

impl NodeClaim {
    /// Stands for the node until it has joined.
    pub fn expected_node(&self) -> Node {
        Node {
            name: self.name.expected_node(),
            labels: self.request.labels.with([(keys::HOSTNAME, self.name.to_text())]),
            taints: self.request.taints.clone(),
            capacity: self.request.capacity.clone(),
            allocatable: self.request.allocatable.clone(),
            created_at: Some(self.created_at),
            ..Node::default()
        }
    }

    /// Several Nodes can have its instance's provider ID. The one that ranks lowest is its own.
    pub fn rank_of<'a>(&self, node: &'a NodeName) -> (bool, &'a NodeName) {
        (self.status.node.as_ref() != Some(node), node)
    }

    /// A node is as old as its image, though its Node is created later, and again if that is deleted by force.
    pub fn birth_of(&self, node: &Node) -> Option<Timestamp> {
        node.created_at.map(|at| at.min(self.created_at))
    }

    /// What the stored NodeClaim alone says of its node.
    pub fn managed(&self) -> ManagedNode {
        ManagedNode {
            pool: self.pool.clone(),
            initialized: self.status.initialized_at.is_some(),
            template: Some(self.template),
            stamp: self.status.stamp.clone(),
            launch_config: self.status.instance.as_ref().map(|instance| instance.launch_config.clone()),
            drifted_since: self.status.drifted_since,
            last_pod_event: self.status.initialized_at,
            staged: self.status.disruption.as_ref().is_some_and(|disruption| disruption.stage == Stage::Staged),
            is_kept: self.deleted_at.is_none() && self.status.disruption.as_ref().is_some_and(|it| it.keeps_node),
            maintenance: self.status.maintenance_at().map(|start| Box::new(Deadline::before_maintenance(start))),
            ..ManagedNode::default()
        }
    }

    /// What keeps its node from counting as initialised, apart from the taint that Tenon itself removes.
    pub fn lack(&self, node: &Node, devices: &crate::DynamicResources) -> Option<String> {
        let is_for_startup = |key: &Text| {
            (keys::is_boot_taint(key) && &**key != keys::UNREGISTERED_TAINT)
                || self.startup_taints.iter().any(|taint| taint.key == *key)
        };
        if !node.ready {
            Some("it is not Ready".into())
        } else if let Some(taint) = node.taints.iter().find(|taint| is_for_startup(&taint.key)) {
            Some(format!("it still has the taint {}", taint.key))
        } else {
            let is_missing = |name: &&Text| node.allocatable.get(name) == 0 && !devices.serves(&node.name, name);
            Some(format!("it reports no {}", self.awaited_resources.iter().find(is_missing)?))
        }
    }
}

/// All that a launcher needs. It never changes, so a repeated call is the same call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchRequest {
    /// A launcher makes at most one instance for each NodeClaim that has this token.
    pub token: LaunchToken,
    /// How many other NodeClaims have it.
    pub others: u32,
    pub class: ClassRef,
    /// Best first.
    pub instance_types: Vec<Text>,
    pub zone: Option<Text>,
    pub capacity_type: Text,
    /// For the first instance type.
    pub labels: Labels,
    pub taints: Vec<Taint>,
    /// Estimates for the first instance type.
    pub capacity: Resources,
    pub allocatable: Resources,
    pub price_per_hour: f64,
    /// An earlier revision of the class, to launch in place of the present one. It is not stored.
    pub last_good: Option<Arc<crate::NodeClass>>,
}

impl LaunchRequest {
    /// Its labels, with those that describe the offering taken from `launched`.
    pub fn labels_for(&self, launched: &Labels) -> Labels {
        let own = self.labels.iter().filter(|(key, _)| !is_offering_label(key));
        let labels = own.chain(launched.iter().filter(|(key, _)| is_offering_label(key)));
        labels.map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

/// How far a node has come, from its launch to its disruption.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeClaimStatus {
    pub instance: Option<Instance>,
    pub node: Option<NodeName>,
    pub registered_at: Option<Timestamp>,
    pub initialized_at: Option<Timestamp>,
    pub stamp: Option<crate::Stamp>,
    pub drifted_since: Option<Timestamp>,
    pub hold: Option<Hold>,
    pub disruption: Option<DisruptionStatus>,
    /// When each maintenance that the cloud has scheduled for the instance starts, by the cloud's name for it.
    pub maintenance: BTreeMap<Text, Timestamp>,
    /// Set when the node ends on somebody else's account.
    pub ending: Option<Ending>,
}

impl NodeClaimStatus {
    pub fn maintenance_at(&self) -> Option<Timestamp> {
        self.maintenance.values().min().copied()
    }

    /// Whether it is part of a move that is under way. A staged node only waits.
    pub fn is_moving(&self) -> bool {
        self.disruption.as_ref().is_some_and(|disruption| disruption.stage != Stage::Staged)
    }
}

/// Why a node ends without Tenon having chosen that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Someone has deleted the Node or the NodeClaim.
    Deleted,
    /// The cloud takes the instance back.
    Interrupted,
}

impl Ending {
    pub const ALL: [Self; 2] = [Self::Deleted, Self::Interrupted];

    /// As a NodeClaim's status stores it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Deleted => "Deleted",
            Self::Interrupted => "Interrupted",
        }
    }
}

/// Why a disruption that is wanted has not started, or stands still.
#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub reason: Reason,
    pub by: Text,
    pub until: Option<Timestamp>,
}

/// A node's part in a move.
#[derive(Clone, Debug, PartialEq)]
pub struct DisruptionStatus {
    pub id: DisruptionId,
    pub reason: Reason,
    pub replacements: Vec<NodeClaimName>,
    /// The pods that go now, when others stay. `None` when all go, and the node after them.
    pub pods: Option<Vec<PodId>>,
    /// Whether the node takes pods again once those have gone.
    pub keeps_node: bool,
    pub stage: Stage,
    /// When the stage began.
    pub since: Timestamp,
    /// When the last pods were first free to go. The pool's `terminationGracePeriod` runs from here.
    pub draining_since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The node is tainted, and its pods stay until they have somewhere to go.
    Replacing,
    Evicting,
    /// The node is tainted, and its remaining pods may not go yet.
    Staged,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Replacing, Self::Evicting, Self::Staged];

    /// As a NodeClaim's status stores it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Replacing => "Replacing",
            Self::Evicting => "Evicting",
            Self::Staged => "Staged",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub provider_id: ProviderId,
    pub instance_type: Text,
    pub launched_at: Timestamp,
    pub launch_config: Arc<LaunchConfig>,
}
