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

mod backoff;
mod call;
mod hours;
mod sandbox;
mod set;
mod settings;
mod version;

pub use call::{Answer, Call, Hook, LogLine, Question};
pub use hours::Hours;
pub use sandbox::{COMPILE_COMMAND, Module, Sandbox, SandboxOptions, compile_stdin, digest, wrap_go_module};
pub use set::{PolicySet, Report, Runner, RunnerOptions};
pub use settings::Refusal;
pub use version::Version;

/// The types of the WIT package, as the host sees them.
pub mod wit {
    pub use crate::sandbox::bindings::exports::tenon::policy::consolidation::{
        ConsolidationRequest, Eviction, Node, Verdict,
    };
    pub use crate::sandbox::bindings::exports::tenon::policy::instances::{InstancesRequest, Selection};
    pub use crate::sandbox::bindings::exports::tenon::policy::maintenance::{MaintenanceRequest, Permission};
    pub use crate::sandbox::bindings::exports::tenon::policy::metadata::{Description, Setting};
    pub use crate::sandbox::bindings::exports::tenon::policy::pricing::{Prices, PricingRequest};
    pub use crate::sandbox::bindings::tenon::policy::types::{Catalog, InstanceType, Pod, Workload};
}
