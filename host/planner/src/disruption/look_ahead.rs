//! Room for the pods that an upgrade will move in the next hours.
//!
//! Budgets and teams' hours let pods go a few at a time, and nodes that fit each batch would be many and small. So the
//! pods that are soon to leave are packed together, and each batch buys nodes of that fleet.

use jiff::SignedDuration;

use super::candidate::Candidate;
use super::pass::Pass;
use super::simulation::Simulation;
use crate::provision::{NewNode, Scope};

/// Room that stands empty for longer costs more than another small node would waste.
pub(super) const HORIZON: SignedDuration = SignedDuration::from_hours(12);
/// The fleet is planned for this many pods at most.
const MOST_PODS: usize = 1_000;

/// The pods that are soon to leave, and their nodes.
#[derive(Default)]
pub(super) struct Upcoming<'c, 'a> {
    nodes: Vec<&'c Candidate<'a>>,
    pods: Vec<u32>,
}

impl<'c, 'a> Upcoming<'c, 'a> {
    pub fn add(&mut self, candidate: &'c Candidate<'a>, pods: Vec<u32>) {
        if !pods.is_empty() && self.pods.len() + pods.len() <= MOST_PODS {
            self.nodes.push(candidate);
            self.pods.extend(pods);
        }
    }

    pub fn len(&self) -> usize {
        self.pods.len()
    }
}

impl<'a> Pass<'_, 'a> {
    /// The nodes that the pods would need if they all left now.
    pub(super) fn fleet_for(&mut self, upcoming: &Upcoming<'_, 'a>) -> Vec<NewNode> {
        let mut simulation = self.simulate(&upcoming.nodes, upcoming.pods.clone());
        let fleet = std::mem::take(&mut simulation.outcome.launches);
        self.abandon(simulation);
        fleet
    }

    pub(super) fn buy_from(&mut self, fleet: &mut Vec<NewNode>, simulation: &mut Simulation<'_, 'a>) {
        simulation.savings_per_hour += simulation.outcome.cost(self.index);
        simulation.stated_savings += simulation.outcome.price(self.index);
        simulation.outcome.buy_from(fleet, self.index);
        simulation.stated_savings -= simulation.outcome.price(self.index);
        simulation.savings_per_hour -= simulation.outcome.cost(self.index);
    }

    /// Keeps consolidation from taking away the room that the pods will need.
    pub(super) fn keep_room_for(&mut self, upcoming: &Upcoming<'_, 'a>) {
        if upcoming.pods.is_empty() {
            return;
        }
        let spare_room = Scope { ceiling: Some(0.0), ..Scope::PENDING };
        let simulation = self.simulate_without(&upcoming.nodes, &[], upcoming.pods.clone(), spare_room);
        simulation.outcome.undo_log.placed().for_each(|(_, row)| self.involved.insert(row));
        self.abandon(simulation);
    }
}
