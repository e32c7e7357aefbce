//! Dynamic resource allocation, with no I/O.
//!
//! `matcher` says whether a selector matches a device, and `allocator` which devices a claim would get, as kube-scheduler
//! does. `inventory` finds what is free on a node. For a node that is yet to come, `expectations` joins the `prediction`
//! with what nodes have shown.

mod allocator;
mod expectations;
mod inventory;
mod library;
mod matcher;
mod prediction;

pub use crate::allocator::{Allocator, Grant, Stock};
pub use crate::expectations::Expectations;
pub use crate::inventory::{GpuUse, Inventory};
pub use crate::matcher::Matcher;
pub use crate::prediction::simulated_devices;
