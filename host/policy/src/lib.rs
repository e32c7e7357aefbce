//! Runs policies: the sandbox, where modules come from, and the set of live versions that answers
//! the planner.
//!
//! Bytes from a source become a [`Module`] in the [`Sandbox`]. With a config that it accepts, a module
//! is a [`Version`]. A [`PolicySet`] holds one version for each policy and never changes, so swapping
//! a policy is making a new set between two decisions. [`Hours`] adds the policy that reads pods' own
//! annotations.

pub mod limits;
pub mod sources;
pub mod wire;
pub mod wit;

mod activity;
mod backoff;
mod call;
mod hours;
mod lock;
mod sandbox;
mod scores;
mod set;
mod settings;
mod trial;
mod version;

pub use crate::sandbox::SandboxOptions;
pub use crate::set::Hours;
pub use activity::{Activity, Note};
pub use call::{Answer, Call, Hook, LogLine, Question, Recording};
pub use sandbox::{COMPILE_COMMAND, Module, Sandbox, compile_stdin, digest, wrap_go_module};
pub use scores::scores;
pub use set::{PolicySet, Report, Runner, RunnerOptions};
pub use settings::Refusal;
pub use trial::Trial;
pub use version::{NotLoaded, Version};
