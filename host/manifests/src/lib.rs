//! Reads what users keep in files: manifests, scenarios, traces and catalogs. An error names the file and the line.

mod assume;
mod catalog;
mod cluster;
mod difference;
mod error;
mod files;
mod input;
mod sheet;
mod simulation;
mod spot_advisor;
mod trace;
mod workloads;

pub use crate::cluster::Cluster;
pub use crate::files::{Origin, Source, read_document, read_values};
pub use catalog::{embedded_catalog, read_catalog, write_catalog};
pub use difference::{ChangedField, Difference, differences};
pub use error::InputError;
pub use files::{MigratedFiles, migrate_files, migrate_source};
pub use input::Input;
pub use simulation::Swap;
pub use spot_advisor::read_spot_advisor;
pub use trace::read_trace;
