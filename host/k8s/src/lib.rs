//! Kubernetes' own objects, reduced to the fields that decisions need. The rest is never kept.

mod admission;
mod budget;
mod constraints;
mod devices;
mod error;
mod gangs;
pub mod limits;
mod meta;
mod node;
mod pod;
mod scalars;
mod selectors;
mod storage;
mod workloads;

pub use admission::{Admission, Draft, LimitRange, PriorityClass, RuntimeClass};
pub use budget::PodBudgetManifest;
pub use devices::{
    ClaimTemplateManifest, DeviceAttribute, DeviceCapacity, DeviceClassManifest, ResourceClaimManifest,
    ResourceSliceManifest, device, slice_manifest,
};
pub use error::{FieldError, typed};
pub use gangs::{GangManifest, ProvisioningRequestManifest};
pub use meta::{Interner, Meta, drop_nulls};
pub use node::{NodeManifest, unhealthy_condition};
pub use pod::{PodManifest, PodObject, PodState, PodTemplate};
pub use scalars::{
    Dollars, Duration, Percent, Portion, Quantity, ResourceList, StringMap, Word, labels, parse_duration, parse_millis,
    parse_percent, resource_list, resources, string_map,
};
pub use selectors::{Expression, LabelSelector, TaintSpec, equalities};
pub use storage::{CapacityManifest, ClaimManifest, ClassManifest, CsiNodeManifest, VolumeManifest};
pub use workloads::{
    IDENTITY_LABELS, MOST_PODS, Workload, WorkloadManifest, is_replicated, missing_pods, with_identity,
};
