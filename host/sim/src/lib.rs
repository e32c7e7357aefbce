//! Runs the real controller against a simulated cluster, on a virtual clock. It does no I/O.
//!
//! [`World`] stands for the API server, kube-scheduler, kube-controller-manager, the kubelets and the cloud. `run`
//! carries its changes to the controller, and the controller's commands back.
//!
//! `scheduler`, `workloads` and `budgets` only decide. The other modules each add one part's methods to [`World`].

mod actions;
mod adoption;
mod agenda;
mod api_server;
mod budgets;
mod clock;
mod cloud;
mod daemons;
mod facts;
mod instance;
mod kubelets;
mod ledger;
mod link;
mod money;
mod node_lifecycle;
mod pods;
mod reconcile;
mod recorder;
mod run;
mod scheduler;
mod setup;
mod spot_market;
mod summary;
mod upgrades;
mod volumes;
mod workloads;
mod world;

pub use tenon_machine::{Fault, FaultKind, Machine, Times};
pub use tenon_scenario::{Action, Mishap, NodeChoice, Scenario, When, Workloads};

pub use crate::instance::RunningInstance;
pub use crate::ledger::{Cause, Sample, Timeline};
pub use crate::link::{Fate, Faultless, Link, Traffic};
pub use crate::run::run;
pub use crate::setup::Setup;
pub use crate::summary::{Account, Comparison, HoldCost, InstanceUse, Part, Rollout, Summary, Veto};
pub use crate::world::World;
