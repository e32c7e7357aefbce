//! What a simulation starts from.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_machine::Fault;
use tenon_model::{Catalog, ClusterResources, History, Node, NodeClaim, Pod, Policies, after};
use tenon_scenario::{Action, Mishap, Scenario, When, Workloads};

pub struct Setup<'a> {
    pub catalog: Arc<Catalog>,
    pub resources: ClusterResources,
    pub nodes: Vec<Node>,
    pub claims: Vec<NodeClaim>,
    pub pods: Vec<Pod>,
    /// What the controller remembers at the start.
    pub history: History,
    pub workloads: Workloads,
    pub scenario: Scenario,
    /// The first, and then one for each swap.
    pub policies: Vec<&'a dyn Policies>,
    pub options: tenon_control::Options,
    pub seed: u64,
    /// Whether to record when each team's pods may not move, which takes many questions.
    pub records_windows: bool,
    /// Whether to compare the bill with fresh plans, which take time.
    pub finds_ideal: bool,
}

/// How long a scenario with no duration runs on after its last single event.
pub(crate) const AFTERMATH: SignedDuration = SignedDuration::from_hours(1);

impl Setup<'_> {
    pub fn end(&self) -> Timestamp {
        after(self.scenario.start, self.scenario.duration.unwrap_or_else(|| length(&self.scenario.events)))
    }
}

/// A recurring event shows its pattern in a week.
pub(crate) fn length(events: &[(When, Action)]) -> SignedDuration {
    let end = |event: &(When, Action)| match event {
        (When::Every(_), _) => SignedDuration::from_hours(7 * 24),
        (
            When::After(wait),
            Action::Arrive(_, _, Some(more))
            | Action::LoseZone(_, more)
            | Action::SellOut(_, more)
            | Action::Strike(_, Mishap::ScheduledMaintenance(more) | Mishap::Fault(Fault { lasts: Some(more), .. })),
        ) => wait.saturating_add(*more).saturating_add(AFTERMATH),
        (When::After(wait), _) => wait.saturating_add(AFTERMATH),
    };
    events.iter().map(end).fold(AFTERMATH, Ord::max)
}
