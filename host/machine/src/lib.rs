//! A model of a node's life, for the simulator and for `tenon run --cloud sim`. It does no I/O.
//!
//! A [`Machine`] stands for one instance, with its kubelet and its agents. It is told of its pods and of [`Fault`]s,
//! and answers with [`Report`]s, which are what it would write to the API server. What the control plane does in answer,
//! such as tainting a node that is not Ready, is no part of it.

mod fault;
mod machine;
mod pods;
mod report;
mod spec;
mod times;

pub use crate::fault::{Fault, FaultKind};
pub use crate::machine::Machine;
pub use crate::pods::{START_TIME_ANNOTATION, STOP_TIME_ANNOTATION, check_pod_times};
pub use crate::report::{FailingCondition, NodeStatus, Report};
pub use crate::spec::{CLOUD_TAINT, MachineSpec, is_network_plugin};
pub use crate::times::Times;
