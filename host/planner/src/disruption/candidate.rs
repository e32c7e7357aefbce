//! A node that might go.

use std::ops::Range;

use tenon_model::{ManagedNode, Node, Pod, Pool};

use super::urgency::Urgency;

pub(super) struct Candidate<'a> {
    pub node: &'a Node,
    pub managed: &'a ManagedNode,
    pub pool: &'a Pool,
    /// The reason is `Underutilized` for every node that could stay.
    pub urgency: Urgency<'a>,
    /// The pods that would move, as a range of `PlanIndex::pods`.
    pub pods: Range<u32>,
    /// The DaemonSet and static pods that have a say in when the node goes.
    pub guards: Vec<&'a Pod>,
    /// It must be replaced, but would also go as `Empty`.
    pub is_idle: bool,
    /// Its row in `ExistingNodes`.
    pub row: usize,
}
