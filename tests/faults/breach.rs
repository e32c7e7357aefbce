//! The ways in which a run can go wrong.

use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Limit,
    Budget,
    PodBudget,
    Window,
    TwoInstances,
    KilledPod,
    PodPending,
    Outdated,
    MissedDeadline,
    BrokenNode,
    IdleNode,
    Leak,
    Churn,
    MarkRate,
    HeldPodMarked,
    ForeignPodMarked,
}

/// The first breach of each kind.
#[derive(Default)]
pub struct Findings(pub Vec<(Breach, String)>);

impl Findings {
    pub fn require(&mut self, now: Timestamp, holds: bool, breach: Breach, what: impl FnOnce() -> String) {
        if !holds && self.0.iter().all(|(known, _)| *known != breach) {
            self.0.push((breach, format!("{}: {}", now.strftime("%T%.1f"), what())));
        }
    }
}
