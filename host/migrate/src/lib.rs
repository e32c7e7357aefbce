//! From Karpenter's resources of any version to Tenon's. It works on JSON values and does no I/O.
//!
//! Each resource is converted and checked on its own. Then pools are linked to their classes, since
//! older pools hold settings that now belong to the class.

mod auto_mode;
mod capacity_buffer;
mod class;
mod convert;
mod edit;
mod iam;
mod karpenter;
mod link;
mod namesakes;
mod pool;
mod provisioner;
mod remarks;
mod resource;
mod settings;
mod template;

pub use self::capacity_buffer::is_buffer_target;
pub use self::convert::{Fault, Migration, is_relevant, migrate};
pub use self::karpenter::karpenters_pools;
pub use self::pool::MISSING_LABELS;
pub use self::remarks::{Remark, RemarkKind};
pub use self::resource::Resource;
