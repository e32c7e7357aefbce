//! Where a NodeClaim is in its life. The words under a phase are what ends it.
//!
//! ```text
//! Creating ─► Launching ─► Registering ─► Initializing ─► Ready ─► Disrupting(Replacing ─► Evicting)
//!  stored      instance     Node labelled  taints gone,     ▲        │ called off  ▲          │ some pods stay
//!              known                       devices there    └────────┘             └─ Staged ◄┘
//!
//! any phase (drained, deleted, interrupted, timed out)
//!     ─► Terminating(Deleting ─► Draining ─► EndingInstance ─► Releasing)
//! ```

use tenon_model::Stage;

use super::state::NodeClaimState;

/// It is worked out from the claim's status whenever it is needed, and is never stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Creating,
    Launching,
    Registering,
    Initializing,
    Ready,
    Disrupting(Stage),
    Terminating(TerminationStep),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TerminationStep {
    /// The deletion is stored first, so that a restart carries on with it.
    Deleting,
    Draining,
    EndingInstance,
    /// The Node goes, and then the claim's finalizer.
    Releasing,
}

impl NodeClaimState {
    pub fn phase(&self) -> Phase {
        let status = &self.claim.status;
        if self.is_terminating() {
            Phase::Terminating(self.termination_step())
        } else if self.sync.saved.is_none() {
            Phase::Creating
        } else if let Some(stage) = self.stage() {
            Phase::Disrupting(stage)
        } else if self.is_initialized() {
            Phase::Ready
        } else if status.instance.is_none() {
            Phase::Launching
        } else if status.registered_at.is_none() {
            Phase::Registering
        } else {
            Phase::Initializing
        }
    }

    fn termination_step(&self) -> TerminationStep {
        if self.claim.deleted_at.is_none() {
            TerminationStep::Deleting
        } else if self.claim.adopted || self.termination.is_instance_ended {
            TerminationStep::Releasing
        } else if self.termination.drained_at.is_none() {
            TerminationStep::Draining
        } else {
            TerminationStep::EndingInstance
        }
    }
}
