//! The controller as a pure state machine: changes and outcomes go in, commands come out.
//!
//! It has no clock and does no I/O. Every step is level-triggered: it compares what is with what should be, so a lost
//! command or a restart only costs time.
//!
//! [`Control`] only calls its components in turn: `observe` takes in changes, `decide` runs the planner and takes up
//! its plan, and `reconcile` takes each NodeClaim a step further. A component keeps its own fields, reads `state`, and
//! asks for things through `effects`. Each uses only those before it in this list:
//!
//! 1. `nodeclaim`: a claim's life, from its launch to its termination. Nothing else changes a claim.
//! 2. `steering`: gets pods onto the nodes that were planned for them.
//! 3. `disruption`: moves, and the drain of each node.
//! 4. `rollout`, `fargate`, `karpenter`, `marks`, `archive`, `report` and `overview`.

mod archive;
mod command;
mod control;
mod decide;
mod decision;
mod disruption;
mod effects;
mod excerpt;
mod facts;
mod fargate;
mod flood;
mod gangs;
mod karpenter;
mod marks;
mod milestones;
mod nodeclaim;
mod observe;
mod options;
mod overview;
mod plan_input;
mod provisioning_requests;
mod reconcile;
mod report;
mod rollout;
mod state;
mod steering;

pub use tenon_planner::Accounts;

pub use crate::command::{
    Command, CommitmentReport, DeadlineReport, Entry, Event, Key, NodeEdit, Outcome, PoolReport, Problem,
    RequestReport, RolloutReport, Subject,
};
pub use crate::control::{Control, Step};
pub use crate::decision::{Decision, Skipped};
pub use crate::effects::Scope;
pub use crate::excerpt::Excerpt;
pub use crate::milestones::Milestone;
pub use crate::options::Options;
pub use crate::overview::{EventRow, IdealCost, NodeRow, NodeState, Overview, Trouble};
pub use crate::steering::Nominations;
