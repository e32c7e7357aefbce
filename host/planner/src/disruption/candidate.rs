//! A node that might go.

use std::ops::Range;

use tenon_model::{ManagedNode, Node, Pod, Pool};

use super::urgency::Urgency;

pub(super) struct Candidate<'a> {
    pub node: &'a Node,
    pub managed: &'a ManagedNode,
    pub pool: &'a Pool,
    /// The reason is `Underutilized` for every node that is not due.
    pub urgency: Urgency<'a>,
    /// The pods that would move, among the subjects.
    pub pods: Range<u32>,
    /// The DaemonSet and static pods that have a say in when the node goes.
    pub guards: Vec<&'a Pod>,
    /// It is due, but would also go as `Empty`.
    pub is_idle: bool,
    /// In the fleet.
    pub row: usize,
}
