//! The resources of the group `tenon.dev/v1`, and the reading of any object. Doc comments on a resource's types become
//! `kubectl explain` text.
//!
//! Files and watches both go through [`Reader::read`], so `plan` and the operator see objects alike.

#![expect(clippy::duplicated_attributes, reason = "each printer column states its own type")]

mod claim;
mod class;
mod common;
mod definitions;
mod departure;
mod disruption;
mod findings;
mod headroom;
mod object;
mod policy;
mod pool;
mod restraint;
mod scrub;
mod template;
mod watched;

pub use self::claim::{NodeClaim, NodeClaimSpec, NodeClaimStatus, SeatsSpec};
pub use self::class::{
    AmiFamily, BlockDevice, EC2NodeClass, EC2NodeClassSpec, Ebs, FargateNodeClass, FargateNodeClassSpec, ImageTerm,
    InstanceStorePolicy, Kubelet, MetadataOptions, OutpostNodeClass, OutpostNodeClassSpec, ReservationTerm,
    SelectorTerm,
};
pub use self::common::{GROUP, Moment, StatusCondition};
pub use self::definitions::definitions;
pub use self::departure::{DepartureStatus, HoldStatus};
pub use self::disruption::{BudgetReason, BudgetSpec, ConsolidationPolicy, DisruptionSpec};
pub use self::findings::{
    ImageStatus, ImageVariant, NodeClassStatus, ReservationStatus, SecurityGroupStatus, SubnetStatus,
};
pub use self::headroom::{Headroom, HeadroomSpec, HeadroomToleration, PoolHeadroom};
pub use self::object::{Object, Reader};
pub use self::policy::{
    FailurePolicy, LiveVersion, Mode, PlatformPolicy, PlatformPolicySpec, PolicyStatus, SecretName, TeamPolicy,
    TeamPolicySpec,
};
pub use self::pool::{HandoverSpec, NodePool, NodePoolSpec, NodePoolStatus, RolloutStatus};
pub use self::restraint::{DisruptionPause, DisruptionPauseSpec, NodeDeadline, NodeDeadlineSpec, NodeDeadlineStatus};
pub use self::scrub::scrub;
pub use self::template::{NodeClassKind, NodeClassRef, NodeMetadata, NodeTemplate, NodeTemplateSpec};
pub use self::watched::Reading;
