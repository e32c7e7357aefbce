//! A simulated instance.

use jiff::Timestamp;
use tenon_model::{ClassRef, Node, NodeClaimName, NodePoolName};

#[derive(Clone, Debug)]
pub struct RunningInstance {
    pub claim: NodeClaimName,
    pub pool: NodePoolName,
    /// As it joins.
    pub node: Node,
    pub price: f64,
    pub template: u64,
    /// Since when its pool would launch something else.
    pub outdated_since: Option<Timestamp>,
    /// Whether the cloud has given notice that it takes it back.
    pub is_interrupted: bool,
    pub(crate) class: ClassRef,
    pub(crate) charged_until: Timestamp,
}
