//! How far a drain has come, why it stands still, and how long its move waits for that to pass.

use jiff::{SignedDuration, Timestamp};
use tenon_model::Blocker;
use tenon_planner::Blocked;

pub(super) enum Draining {
    Finished,
    Moving,
    Stalled(Stall),
}

#[derive(Clone)]
pub(super) struct Stall {
    pub kind: StallKind,
    pub why: String,
    /// What forbids the eviction, and until when. `None` if the drain only waits for something.
    pub blocker: Option<(Blocker, Option<Timestamp>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StallKind {
    /// An annotation, a policy or a pause forbids an eviction.
    Held,
    /// A pod has nowhere to go.
    Stranded,
    /// A budget, a successor or a destination is taking its time.
    Waiting,
}

impl Stall {
    pub fn held(Blocked { by, until, pod }: &Blocked) -> Self {
        let subject = pod.as_ref().map_or("the node".into(), |pod| format!("pod {pod}"));
        Self { kind: StallKind::Held, why: format!("{subject} is held by {by}"), blocker: Some((by.clone(), *until)) }
    }

    pub fn waiting(why: String) -> Self {
        Self { kind: StallKind::Waiting, why, blocker: None }
    }
}

impl StallKind {
    pub fn patience(self) -> SignedDuration {
        match self {
            // Long enough to ride out a policy that was merely slow to answer.
            Self::Held => SignedDuration::from_secs(15),
            Self::Stranded => SignedDuration::from_secs(60),
            Self::Waiting => SignedDuration::from_mins(10),
        }
    }
}
