//! What only `tenon simulate` reads: the Scenario, and the settings by which workloads make and end their pods.

pub(crate) mod autoscaler;
mod controllers;
mod events;
mod inference;
mod lifecycle;
mod load;
mod objects;
mod scenario;
mod size;
mod workloads;

pub(crate) use self::lifecycle::PodSettings;
pub(crate) use self::objects::Library;
pub use self::objects::Swap;
pub(crate) use self::objects::entries_of;
pub(crate) use self::scenario::{read as read_scenario, settle_run_times};
pub(crate) use self::size::{check_size, check_stated_size};
pub(crate) use self::workloads::{Kept, id_of};
