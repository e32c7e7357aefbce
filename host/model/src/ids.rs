//! The names and IDs of things, each with a type of its own, so that one cannot be passed for another.

use std::borrow::Borrow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Text;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
        #[serde(transparent)]
        pub struct $name(Text);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }

            pub fn to_text(&self) -> Text {
                self.0.clone()
            }
        }

        impl From<Text> for $name {
            fn from(text: Text) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        /// So that a label's value can look one up, and a list of them can be joined.
        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }
    )*};
}

ids! {
    /// A pod's `namespace/name`.
    PodId;
    /// Tells a pod from an earlier one of the same name.
    PodUid;
    NodeName;
    NodeClaimName;
    NodePoolName;
    /// The cloud's name for an instance, as a Node's `spec.providerID` has it.
    ProviderId;
    /// Makes a launch idempotent: the cloud answers a repeated call with the instances that the first one started.
    LaunchToken;
    /// The same for all nodes of one disruption.
    DisruptionId;
    /// A node in a plan: one that exists, or one of the plan's launches.
    PlanNodeName;
}

impl PodId {
    pub fn new(namespace: &str, name: &str) -> Self {
        [namespace, "/", name].concat().into()
    }

    pub fn namespace(&self) -> &str {
        self.0.split_once('/').map_or("", |(namespace, _)| namespace)
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(_, name)| name)
    }
}

impl NodeClaimName {
    /// What its node is called in plans until the node has joined the cluster.
    pub fn expected_node(&self) -> NodeName {
        NodeName(self.0.clone())
    }
}

impl From<&NodeName> for PlanNodeName {
    fn from(node: &NodeName) -> Self {
        Self(node.0.clone())
    }
}

impl PlanNodeName {
    /// The name to look for among the existing nodes. No launch has the name of one.
    pub fn to_node_name(&self) -> NodeName {
        NodeName(self.0.clone())
    }
}

/// A [`Shape`](crate::Shape)'s [`digest`](crate::Shape::digest).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeHash(pub u64);
