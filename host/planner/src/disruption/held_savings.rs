//! Makes the held nodes' savings add up. Each was estimated as if that node alone went, but of two nodes that could
//! each be emptied into the other, only one can be.

use ahash::AHashMap;
use tenon_model::{NodeName, Reason};

use super::candidate::Candidate;
use super::estimate::{Shortlists, repacked_price};
use super::pass::Pass;
use super::room::Room;
use crate::accounts::dollars;

impl<'a> Pass<'_, 'a> {
    /// Leaves each hold only the saving that could be had together with those that are larger.
    pub(super) fn reconcile_held_savings(&mut self, candidates: &[&Candidate<'a>]) {
        let mut held = std::mem::take(&mut self.plan.held);
        let mut saving: Vec<_> = held.iter_mut().filter(|it| it.savings_per_hour.is_some()).collect();
        let by_name: AHashMap<&NodeName, &Candidate<'a>> =
            candidates.iter().filter(|_| !saving.is_empty()).map(|&it| (&it.node.name, it)).collect();
        // Empty nodes need no room. Of the rest, the dearest go first, as they would.
        saving.sort_by(|a, b| {
            let price = |node| self.price(by_name[node]);
            (a.reason != Reason::Empty)
                .cmp(&(b.reason != Reason::Empty))
                .then(price(&b.node).total_cmp(&price(&a.node)))
        });
        let (mut staying, mut room, mut shortlists) =
            (self.destinations.clone(), Room::new(self.index), Shortlists::new());
        for hold in saving {
            let candidate = by_name[&hold.node];
            let (price, alone) = (self.price(candidate), hold.savings_per_hour.unwrap_or_default());
            let together = if room.is_destination(candidate.row) {
                0.0
            } else if hold.reason == Reason::Empty {
                alone
            } else if room.take(self.index, candidate, &staying) {
                alone.min(price)
            } else {
                alone.min(price - repacked_price(self.index, candidate, &mut shortlists))
            };
            hold.savings_per_hour = Some(dollars(together)).filter(|&it| it > 0.0 || alone == 0.0);
            if together > 0.0 {
                staying.remove(candidate.row);
            }
        }
        room.give_back(self.index);
        self.plan.held = held;
    }
}
