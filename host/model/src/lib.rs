//! Tenon's plain types, and the trait behind which policies sit.
//!
//! Nothing here does I/O or knows of kube, tokio, AWS or wasmtime. Wire formats are converted to
//! these types at the edges.

pub mod keys;

mod blocker;
mod catalog;
mod claim;
mod digest;
mod disruption;
mod findings;
mod headroom;
mod ids;
mod input;
mod join;
mod labels;
mod launcher;
mod machine;
mod node;
mod plan;
mod pod;
mod policy;
mod pool;
mod recurrence;
mod requirement;
mod resources;
mod route;
mod scenario;
mod setting;
mod spelling;
mod storage;
mod supply;
mod taint;
mod unavailable;

pub use blocker::*;
pub use catalog::*;
pub use claim::*;
pub use digest::*;
pub use disruption::*;
pub use findings::*;
pub use headroom::*;
pub use ids::*;
pub use input::*;
pub use join::*;
pub use labels::*;
pub use launcher::*;
pub use machine::*;
pub use node::*;
pub use plan::*;
pub use pod::*;
pub use policy::*;
pub use pool::*;
pub use recurrence::*;
pub use requirement::*;
pub use resources::*;
pub use route::*;
pub use scenario::*;
pub use setting::*;
pub use spelling::*;
pub use storage::*;
pub use supply::*;
pub use taint::*;
pub use unavailable::*;

/// A string that is cheap to clone.
pub type Text = std::sync::Arc<str>;
