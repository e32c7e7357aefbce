//! What a simulation starts from.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Action, Catalog, ClusterResources, Node, Pod, Policies, Scenario, Shape, When, after};

pub struct Setup<'a> {
    pub catalog: Arc<Catalog>,
    pub resources: ClusterResources,
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    /// The pods of the workloads that may have none at the start.
    pub templates: Vec<Arc<Shape>>,
    pub scenario: Scenario,
    /// The first, and then one for each swap.
    pub policies: Vec<&'a dyn Policies>,
    pub options: tenon_control::Options,
    pub seed: u64,
    /// Whether to record when each team's pods may not move, which takes many questions.
    pub records_windows: bool,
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
            Action::Arrive(_, _, Some(more)) | Action::LoseZone(_, more) | Action::SellOut(_, more),
        ) => wait.saturating_add(*more).saturating_add(AFTERMATH),
        (When::After(wait), _) => wait.saturating_add(AFTERMATH),
    };
    events.iter().map(end).fold(AFTERMATH, Ord::max)
}
