//! Nodes that exist or are on their way.

use jiff::Timestamp;

use crate::{Labels, Resources, Taint, Text, keys};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: Text,
    pub provider_id: Option<Text>,
    pub labels: Labels,
    pub annotations: Labels,
    /// A cordon appears here as its taint.
    pub taints: Vec<Taint>,
    pub capacity: Resources,
    pub allocatable: Resources,
    pub ready: bool,
    pub deleting: bool,
    pub created_at: Option<Timestamp>,
    /// `None` for a node that only offers its spare room.
    pub membership: Option<Membership>,
}

/// What is known of a node because it belongs to a pool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Membership {
    pub pool: Text,
    /// False while the node is in flight.
    pub initialized: bool,
    /// The pods that it was launched for.
    pub seats: Vec<Seats>,
}

/// Room that a plan set aside for pods of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seats {
    /// The shape's [`digest`](crate::Shape::digest).
    pub shape: u64,
    pub count: u32,
}

impl Node {
    /// A label, or the node's name for [`keys::NODE_NAME`].
    pub fn label(&self, key: &str) -> Option<&str> {
        if key == keys::NODE_NAME { Some(&self.name) } else { self.labels.get(key) }
    }

    pub fn is_in_flight(&self) -> bool {
        self.membership.as_ref().is_some_and(|membership| !membership.initialized)
    }
}
