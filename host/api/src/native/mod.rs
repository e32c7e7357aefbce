//! Kubernetes' own objects, reduced to the fields that decisions need. The rest is never kept.

mod admission;
mod budget;
mod meta;
mod node;
mod placement;
mod pod;
mod selectors;
mod storage;

pub use admission::{Admission, Draft};
pub(crate) use admission::{LimitRange, PriorityClass, RuntimeClass};
pub(crate) use budget::PodBudgetManifest;
pub(crate) use meta::{Interner, Meta};
pub(crate) use node::NodeManifest;
pub(crate) use pod::{PodManifest, PodTemplate};
pub use pod::{PodObject, PodState};
pub(crate) use selectors::equalities;
pub use selectors::{Expression, LabelSelector, TaintSpec};
pub(crate) use storage::{ClaimManifest, ClassManifest, CsiNodeManifest, VolumeManifest};
