//! A node that might go.

use std::ops::Range;

use jiff::Timestamp;
use tenon_model::{Consolidation, ManagedNode, Node, Pod, Pool};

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
    /// None of its pods minds an eviction.
    pub is_empty: bool,
    /// When a pod last came or left.
    pub quiet_since: Timestamp,
    /// Whether that was `consolidateAfter` ago. Until then the node can only be steered.
    pub is_settled: bool,
    /// Whether it is to go only as its pool's rollout allows.
    pub awaits_canary: bool,
    /// Its row in `ExistingNodes`.
    pub row: usize,
}

impl<'a> Candidate<'a> {
    /// With no pods yet.
    pub fn new(node: &'a Node, managed: &'a ManagedNode, pool: &'a Pool, urgency: Urgency<'a>) -> Self {
        Self {
            node,
            managed,
            pool,
            urgency,
            pods: 0..0,
            guards: Vec::new(),
            is_idle: false,
            is_empty: false,
            quiet_since: Timestamp::MIN,
            is_settled: true,
            awaits_canary: false,
            row: 0,
        }
    }

    /// Whether its pool lets consolidation move its pods now.
    pub fn may_evict(&self) -> bool {
        self.is_settled && !self.is_empty && self.pool.disruption.consolidation != Consolidation::WhenEmpty
    }
}
