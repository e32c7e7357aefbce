//! All that a component can ask for: commands and Events, a decision, another look at a NodeClaim, and random names.

mod backlog;
mod outbox;
mod timetable;

use std::collections::BTreeSet;

use tenon_model::NodeClaimName;

use self::backlog::Backlog;
use self::outbox::Outbox;
pub use self::timetable::Scope;
use self::timetable::Timetable;
use crate::milestones::Milestones;

pub(crate) struct Effects {
    pub outbox: Outbox,
    pub backlog: Backlog,
    pub timetable: Timetable,
    /// The claims to reconcile in the next step.
    pub touched: BTreeSet<NodeClaimName>,
    pub milestones: Milestones,
    random: fastrand::Rng,
}

impl Effects {
    pub fn new(seed: u64, keeps_milestones: bool) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self {
            outbox: Outbox::default(),
            backlog: Backlog::default(),
            timetable: Timetable::new(),
            touched: BTreeSet::new(),
            milestones: Milestones::new(keeps_milestones),
            random,
        }
    }

    pub fn touch(&mut self, claim: &NodeClaimName) {
        self.touched.insert(claim.clone());
    }

    pub fn random_word(&mut self, length: usize, radix: u32) -> String {
        (0..length).map(|_| self.random.digit(radix)).collect()
    }
}
