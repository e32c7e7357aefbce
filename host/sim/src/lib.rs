//! Runs the real controller against a simulated cluster, on a virtual clock. It does no I/O.
//!
//! [`World`] stands for the API server, kube-scheduler, the workloads' controllers, the kubelets and
//! the cloud. `run` carries its changes to the controller, and the controller's commands back.

mod api_server;
mod cloud;
mod controllers;
mod instance;
mod ledger;
mod link;
mod recorder;
mod run;
mod scheduler;
mod scheduler_cache;
mod setup;
mod workload;
mod world;

pub use crate::instance::RunningInstance;
pub use crate::ledger::{Account, Rollout, Sample, Summary, Timeline, Veto};
pub use crate::link::{Fate, Link};
pub use crate::run::run;
pub use crate::setup::Setup;
pub use crate::world::World;
