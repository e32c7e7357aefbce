//! The names and IDs of things, each with a type of its own, so that one cannot be passed for another.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::Text;

/// Text that orders and hashes as a `str` does. Its first bytes settle most comparisons, with no read of the heap.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(from = "Text", into = "Text")]
struct Id {
    head: [u64; 2],
    text: Text,
}

impl From<Text> for Id {
    fn from(text: Text) -> Self {
        let (mut bytes, length) = ([0; 16], text.len().min(16));
        bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
        let head = u128::from_be_bytes(bytes);
        Self { head: [(head >> 64) as u64, head as u64], text }
    }
}

impl From<Id> for Text {
    fn from(id: Id) -> Self {
        id.text
    }
}

impl Id {
    #[inline]
    fn is_clone_of(&self, other: &Self) -> bool {
        Text::ptr_eq(&self.text, &other.text)
    }
}

impl PartialEq for Id {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.is_clone_of(other) || (self.head == other.head && self.text == other.text)
    }
}

impl Eq for Id {}

impl Ord for Id {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let by_text = || if self.is_clone_of(other) { Ordering::Equal } else { self.text.cmp(&other.text) };
        (self.head[0], self.head[1]).cmp(&(other.head[0], other.head[1])).then_with(by_text)
    }
}

impl PartialOrd for Id {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
        #[serde(transparent)]
        pub struct $name(Id);

        impl $name {
            #[inline]
            pub fn as_str(&self) -> &str {
                &self.0.text
            }

            pub fn to_text(&self) -> Text {
                self.0.text.clone()
            }
        }

        impl From<Text> for $name {
            fn from(text: Text) -> Self {
                Self(text.into())
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Text::from(text).into()
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Text::from(text).into()
            }
        }

        /// So that a label's value can look one up, and a list of them can be joined.
        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                self.as_str()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self.as_str(), f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self.as_str(), f)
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
        self.as_str().split_once('/').map_or("", |(namespace, _)| namespace)
    }

    pub fn name(&self) -> &str {
        self.as_str().split_once('/').map_or(self.as_str(), |(_, name)| name)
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

#[cfg(test)]
mod tests {
    use super::NodeName;

    #[test]
    fn names_compare_as_their_text_does() {
        let texts = ["", "a", "a\0", "a\0b", "ab", "é", "ip-10-0-0-1.ec2.", "ip-10-0-0-1.ec2.a", "ip-10-0-0-1.ec2.b"];
        for (a, b) in texts.iter().flat_map(|a| texts.iter().map(move |b| (*a, *b))) {
            let (first, second) = (NodeName::from(a), NodeName::from(b));
            assert_eq!((first.cmp(&second), first == second), (a.cmp(b), a == b), "{a:?} and {b:?}");
        }
    }
}
