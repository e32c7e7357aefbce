//! Tenon's custom resources, and the conversion of Kubernetes objects to the model.
//!
//! Files and watches both go through [`Reader::read`], so `plan` and the operator see objects alike.

pub mod cloud;
pub mod crd;

mod catalog;
mod error;
mod files;
mod input;
mod migrate;
mod native;
mod object;
mod rivals;
mod scalars;
mod scenario;
mod scrub;
mod sheet;
mod trace;
mod watched;
mod workloads;

pub use catalog::{embedded_catalog, read_catalog, write_catalog};
pub use error::{FieldError, InputError};
pub use files::{MigratedFiles, Origin, Source, migrate_files, migrate_source, read_document};
pub use input::{Cluster, Input};
pub use native::{Admission, Draft, PodObject};
pub use object::{Object, Reader};
pub use rivals::karpenters_pools;
pub use scalars::{Quantity, StringMap, Word, parse_duration, resource_list};
pub use scrub::scrub;
pub use trace::read_trace;
pub use watched::Reading;
