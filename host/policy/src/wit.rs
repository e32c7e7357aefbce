//! The types of the WIT package, as the host sees them.

pub use crate::sandbox::bindings::exports::tenon::policy::consolidation::{
    ConsolidationRequest, Eviction, Node, Verdict,
};
pub use crate::sandbox::bindings::exports::tenon::policy::instances::{InstancesRequest, Selection};
pub use crate::sandbox::bindings::exports::tenon::policy::limits::{Limit, LimitsRequest};
pub use crate::sandbox::bindings::exports::tenon::policy::maintenance::{MaintenanceRequest, Permission};
pub use crate::sandbox::bindings::exports::tenon::policy::metadata::{Description, Setting};
pub use crate::sandbox::bindings::exports::tenon::policy::pricing::{Prices, PricingRequest};
pub use crate::sandbox::bindings::tenon::policy::types::Pairs;
pub use crate::sandbox::bindings::tenon::policy::types::{Catalog, InstanceType, Pod, Workload};
