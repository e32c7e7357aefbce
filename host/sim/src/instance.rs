//! A simulated instance, and what runs on it.

use jiff::Timestamp;
use tenon_machine::Machine;
use tenon_model::{ClassRef, Node, NodeClaimName, NodePoolName, ProviderId};
use tenon_planner::LineItem;

#[derive(Clone, Debug)]
pub struct RunningInstance {
    pub claim: NodeClaimName,
    pub pool: NodePoolName,
    /// As it is once it has booted, but for its taints.
    pub node: Node,
    /// Dollars an hour, by the catalog.
    pub price: f64,
    /// The same after the pricing policies.
    pub(crate) discounted_price: f64,
    /// Its share of the bill.
    pub(crate) billed_price: f64,
    pub(crate) line_item: LineItem,
    pub template: u64,
    /// Since when its pool would launch something else.
    pub outdated_since: Option<Timestamp>,
    /// Whether the cloud has given notice that it takes it back.
    pub is_interrupted: bool,
    /// When the cloud has said that it will stop it for maintenance.
    pub maintenance_at: Option<Timestamp>,
    pub(crate) class: ClassRef,
    pub(crate) charged_until: Timestamp,
}

/// The cloud's word that it will end an instance.
pub(crate) enum Notice {
    Spot(ProviderId),
    Rebalance(ProviderId),
    /// With when it starts.
    Maintenance(ProviderId, Timestamp),
}

/// Every node has one for as long as its instance runs, also a node of no pool.
pub(crate) struct Kubelet {
    pub machine: Machine,
    pub wake_at: Option<Timestamp>,
}
