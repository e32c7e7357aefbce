//! What one run of the planner came to.

use tenon_model::{NodeName, PlanNodeName};
use tenon_planner::Accounts;

use crate::effects::Scope;

/// What one decision came to, for logs and metrics.
#[derive(Clone, Debug)]
pub struct Decision {
    pub scope: Scope,
    pub pending: usize,
    pub launches: usize,
    pub unschedulable: usize,
    pub disruptions: usize,
    pub held: usize,
    pub skipped: Vec<Skipped>,
    pub accounts: Option<Accounts>,
}

/// A part of a plan that the controller has not taken up. A later plan decides again.
#[derive(Clone, Debug, PartialEq)]
pub enum Skipped {
    /// It was sized for pods that now stay, or its pool no longer has its offering.
    Launch(PlanNodeName),
    /// It counted on a move that has just been called off.
    Disruption(Vec<NodeName>),
}
