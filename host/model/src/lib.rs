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
mod reason;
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
mod text;
mod unavailable;

pub use blocker::{Blocker, BlockerKind};
pub use catalog::{Catalog, Describe, Devices, INSTANCE_LABELS, InstanceType, OFFLINE_SPOT_SHARE, region_of};
pub use claim::{Claim, Departure, Hold, Instance, LaunchRequest, Progress, Stage};
pub use digest::template_digest;
pub use disruption::{
    Allowance, Budget, Consolidation, Deadline, DisruptionRules, Eviction, History, Pause, PodBudget, Portion,
    Restraints,
};
pub use findings::{Findings, Hardware, Image, Reservation, Setup};
pub use headroom::{headroom_pods, is_headroom};
pub use ids::{
    DisruptionId, LaunchToken, NodeClaimName, NodeName, NodePoolName, PlanNodeName, PodId, PodUid, ProviderId,
    ShapeHash,
};
pub use input::{Snapshot, SnapshotBuilder};
pub use join::LiveClaim;
pub use labels::{Labels, NamespaceLabels};
pub use launcher::{Launched, SHORTAGE_LASTS, Shortage};
pub use machine::{ImageFamily, Machine, Sizing, Threshold};
pub use node::{Ailment, Membership, Node, Seats};
pub use plan::{Assignment, CostPerHour, Disruption, Held, Launch, Plan, Unschedulable};
pub use pod::{
    CLAIMED_BY_FARGATE, HostPort, Namespaces, Placement, Pod, PodRecord, PodRule, PodRuleKind, Shape, Spread, Volume,
};
pub use policy::{
    ANSWER_PENDING, Audit, Disturbed, ModuleSource, NoPolicies, Objection, Policies, PolicyId, PolicySpec, Priced,
    PricedNode, Proposal, Ruling, Rulings,
};
pub use pool::{ClassRef, LauncherKind, NodeClass, Pool, Site};
pub use reason::Reason;
pub use recurrence::{Phase, Recurrence, after};
pub use requirement::{AnyOf, Condition, Requirement, Selector};
pub use resources::{GIB, MIB, Resources, quantity_text};
pub use route::{Origin, Route};
pub use scenario::{Action, Scenario, When};
pub use setting::{Change, Setting, VolumeAttachment, put};
pub use spelling::did_you_mean;
pub use storage::{Attachment, PersistentVolume, Storage, StorageClass, VolumeClaim};
pub use supply::{CAPACITY_TYPES, LabelValues, Offering, Purchase, Supply, is_offering_label};
pub use taint::{Effect, Taint, Toleration};
pub use text::Text;
pub use unavailable::Shortages;
