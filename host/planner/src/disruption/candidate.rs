//! A node that might go.

use std::ops::Range;

use tenon_model::{Membership, Node, Pod, Pool};

use super::urgency::Mandate;

pub(super) struct Candidate<'a> {
    pub node: &'a Node,
    pub membership: &'a Membership,
    pub pool: &'a Pool,
    /// The reason is `Underutilized` for every node that is not due.
    pub mandate: Mandate<'a>,
    /// The pods that would move, among the subjects.
    pub pods: Range<u32>,
    /// The DaemonSet and static pods that have a say in when the node goes.
    pub guards: Vec<&'a Pod>,
    /// It is due, but would also go as `Empty`.
    pub is_idle: bool,
    /// In the fleet.
    pub row: usize,
}
