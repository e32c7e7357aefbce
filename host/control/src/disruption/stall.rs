//! Why a drain stands still, and how long its move waits for that to pass.

use jiff::SignedDuration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DrainStall {
    /// An annotation, a policy or a pause forbids an eviction.
    Held,
    /// A pod has nowhere to go.
    Stranded,
    /// A budget, a successor or a destination is taking its time.
    Waiting,
}

impl DrainStall {
    pub fn patience(self) -> SignedDuration {
        match self {
            // Long enough to ride out a policy that was merely slow to answer.
            Self::Held => SignedDuration::from_secs(15),
            Self::Stranded => SignedDuration::from_secs(60),
            Self::Waiting => SignedDuration::from_mins(10),
        }
    }
}
