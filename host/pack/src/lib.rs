//! The packing core: groups of interchangeable pods in, the cheapest nodes that hold them out.
//!
//! It knows nothing of Kubernetes. A resource is a position in a vector, a scheduling constraint is
//! a [`Mask`] over offerings, and a rule about sharing a node is a [`ConflictCounter`]. The same input always
//! gives the same output, on any processor: effort is counted in steps.

mod cohort;
mod columns;
mod effort;
mod load;
mod mask;
mod memo;
mod offerings;
mod packer;
mod parallel;
mod simd;
mod solve;
mod split;
mod spread;

pub use crate::load::Bin;
pub use cohort::Cohort;
pub use columns::Columns;
pub use effort::Effort;
pub use load::{Amounts, ConflictCounter, ConflictCounters, Load};
pub use mask::Mask;
pub use offerings::{Charge, Offerings, Quotas};
pub use packer::Packer;
pub use simd::Simd;
pub use split::SizeLimit;
pub use spread::Kin;
