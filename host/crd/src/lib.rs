//! The resources of the group `tenon.dev/v1`, and the reading of any object. Doc comments on a resource's types become
//! `kubectl explain` text.
//!
//! Files and watches both go through [`Reader::read`], so `plan` and the operator see objects alike.

#![expect(clippy::duplicated_attributes, reason = "each printer column states its own type")]

mod class;
mod class_source;
mod class_status;
mod commitment;
mod common;
mod decision;
mod definitions;
mod disruption;
mod disruption_controls;
mod disruption_status;
mod headroom;
mod history;
mod interfaces;
mod node_claim;
mod object;
mod overlay;
mod policy;
mod pool;
mod query;
mod rollouts;
mod scrub;
mod stamp;
mod template;
mod validations;
mod watched;

pub use self::class::{
    AmiFamily, BlockDevice, EC2NodeClass, EC2NodeClassSpec, Ebs, FargateNodeClass, FargateNodeClassSpec, GpuSharing,
    ImageTerm, InstanceStorePolicy, Kubelet, MetadataOptions, OutpostNodeClass, OutpostNodeClassSpec, ReservationTerm,
    SelectorTerm, default_block_devices,
};
pub use self::class_status::{
    ClusterStatus, ImageStatus, ImageVariant, NodeClassStatus, PlacementGroupStatus, ReservationStatus,
    SecurityGroupStatus, SubnetStatus,
};
pub use self::commitment::{Commitment, CommitmentSpec, CommitmentStatus, CommitmentType};
pub use self::common::{GROUP, Moment, StatusCondition};
pub use self::decision::{Decision, DecisionSpec};
pub use self::definitions::definitions;
pub use self::disruption::{BudgetReason, BudgetSpec, ConsolidationPolicy, DisruptionSpec};
pub use self::disruption_controls::{
    DisruptionPause, DisruptionPauseSpec, NodeDeadline, NodeDeadlineSpec, NodeDeadlineStatus,
};
pub use self::disruption_status::{DepartureStatus, HoldStatus};
pub use self::headroom::{Headroom, HeadroomSpec, HeadroomToleration, PoolHeadroom};
pub use self::history::{is_later_history, read_history, write_history};
pub use self::interfaces::{NetworkInterface, check_interfaces};
pub use self::node_claim::{NodeClaim, NodeClaimSpec, NodeClaimStatus, SeatsSpec};
pub use self::object::{Object, Reader};
pub use self::overlay::{NodeOverlay, NodeOverlaySpec};
pub use self::policy::{
    FailurePolicy, LiveVersion, Mode, PlatformPolicy, PlatformPolicySpec, PolicyStatus, SecretName, TeamPolicy,
    TeamPolicySpec,
};
pub use self::pool::{HandoverSpec, NodePool, NodePoolSpec, NodePoolStatus, RolloutStatus};
pub use self::rollouts::{read_rollouts, write_rollouts};
pub use self::scrub::scrub;
pub use self::stamp::StampStatus;
pub use self::template::{NodeClassKind, NodeClassRef, NodeMetadata, NodeTemplate, NodeTemplateSpec};
pub use self::watched::Reading;
pub use policy::PolicyNote;
pub use query::{TeamQuery, TeamQuerySpec, TeamQueryStatus};
