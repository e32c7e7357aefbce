//! Write a Tenon policy: derive `Deserialize` for its config, implement [`Policy`] for it, and call
//! [`export_policy!`]. Build it as a `cdylib` for `wasm32-unknown-unknown`.
//!
//! ```
//! use tenon_sdk::{Catalog, Description, Hook, Kind, Policy, Result, Selection, Workload};
//!
//! #[derive(serde::Deserialize)]
//! #[serde(rename_all = "camelCase")]
//! struct Modern {
//!     min_generation: u32,
//! }
//!
//! impl Policy for Modern {
//!     fn describe() -> Description {
//!         Description::new("modern", "1.0.0", "Refuses old instance types")
//!             .hook(Hook::Instances)
//!             .required("minGeneration", Kind::Integer, "The oldest generation to launch")
//!     }
//!
//!     fn instances(&self, _: &Workload, catalog: &Catalog) -> Result<Selection> {
//!         Ok(catalog.keep_types(|it| it.generation >= self.min_generation).because("no old generations"))
//!     }
//! }
//!
//! tenon_sdk::export_policy!(Modern);
//! # fn main() {}
//! ```

mod answer;
mod catalog;
mod config;
mod data;
mod description;
mod export;
mod facts;
mod glob;
pub mod log;
mod question;
pub mod time;

/// The raw bindings of `wit/policy.wit`.
#[doc(hidden)]
#[allow(unsafe_code, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        world: "configured-policy",
        path: "wit",
        additional_derives: [PartialEq],
        pub_export_macro: true,
        runtime_path: "::tenon_sdk::wit_bindgen::rt",
    });
}

// The generated code runs both here and in the policy's crate, and must find its runtime by one path.
extern crate self as tenon_sdk;
#[doc(hidden)]
pub use {export::Exports, wit_bindgen};

pub use bindings::exports::tenon::policy::consolidation::{
    ConsolidationRequest as Consolidation, Eviction, Node, Verdict,
};
pub use bindings::exports::tenon::policy::instances::Selection;
pub use bindings::exports::tenon::policy::limits::Limit;
pub use bindings::exports::tenon::policy::maintenance::Permission;
pub use bindings::exports::tenon::policy::metadata::Description;
pub use bindings::tenon::policy::types::{Catalog, InstanceType, Pod, Workload};
pub use catalog::{CapacityType, Launcher, Offering, PerType};
pub use config::{Amount, Count, Percent, parse_config};
pub use data::Data;
pub use description::{Hook, Kind};
pub use facts::{Drift, Image, Replicas};
pub use glob::Glob;
pub use question::Maintenance;

/// An error is the message that the policy's owner will read.
pub type Result<T, E = String> = std::result::Result<T, E>;

/// A policy is its config: each call deserializes the resource's `spec.config` into `Self`.
///
/// Implement the hooks that [`describe`](Self::describe) lists. The others are never called.
pub trait Policy: serde::de::DeserializeOwned {
    /// Declares the policy's name, hooks and settings, and the workload fields that it reads.
    fn describe() -> Description;

    /// Checks what the config's types cannot, before any hook. Name the field and the remedy.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// For a policy whose hooks or reads depend on its config: the ones that this config needs.
    fn describe_configured(&self) -> Description {
        Self::describe()
    }

    /// Takes in the policy's `dataFrom` ConfigMaps, before any hook.
    fn read_data(&mut self, _data: &Data) -> Result<()> {
        Ok(())
    }

    /// Which offerings may be launched for a workload, and which are preferred.
    fn instances(&self, _workload: &Workload, _catalog: &Catalog) -> Result<Selection> {
        Err(Hook::Instances.missing())
    }

    /// Whether a workload's pods may be disturbed now.
    fn maintenance(&self, _question: &Maintenance) -> Result<Permission> {
        Err(Hook::Maintenance.missing())
    }

    /// Whether a saving is worth moving the team's pods.
    fn consolidation(&self, _question: &Consolidation) -> Result<Verdict> {
        Err(Hook::Consolidation.missing())
    }

    /// The dollars per hour to plan with, for every offering in order.
    fn pricing(&self, _catalog: &Catalog) -> Result<Vec<f64>> {
        Err(Hook::Pricing.missing())
    }

    /// The limits that Tenon is to keep for the governed pods of a namespace.
    fn limits(&self, _namespace: &str) -> Result<Vec<Limit>> {
        Err(Hook::Limits.missing())
    }
}

/// Makes a [`Policy`] the crate's WebAssembly exports. Call it once.
#[macro_export]
macro_rules! export_policy {
    ($policy:ty) => {
        const _: () = {
            type TenonExports = $crate::Exports<$policy>;
    $crate::bindings::export!(TenonExports with_types_in $crate::bindings);
        };
    };
}
