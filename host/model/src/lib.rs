//! Tenon's plain types, and the trait behind which policies sit.
//! A decision starts from a [`PlanInput`] and ends in a [`Plan`]. Nothing here does I/O or knows of kube, tokio, AWS or
//! wasmtime. Wire formats are converted to these types at the edges.

mod karpenter;
pub mod keys;

mod blocker;
mod catalog;
mod cluster_resources;
mod commitment;
mod device;
mod digest;
mod disruption;
mod dynamic_resources;
mod facts;
mod gang;
mod gangs;
mod gpu_sharing;
mod headroom;
mod history;
mod ids;
mod input;
mod join;
mod labels;
mod launcher;
mod maps;
mod mark;
mod node;
mod node_claim;
mod node_type;
mod offerings;
mod on_demand_floor;
mod openings;
mod overlay;
mod plan;
mod pod;
mod policy;
mod policy_affinity;
mod pool;
mod prerequisites;
mod provisioning_request;
mod reason;
mod recurrence;
mod requirement;
mod resolved_class;
mod resources;
mod rollout;
mod route;
mod side_costs;
mod spot;
mod stamp;
mod storage;
mod taint;
mod templates;
mod text;
mod unavailable;
mod wording;

pub use blocker::{Blocker, BlockerKind};
pub use catalog::{
    Catalog, DEDICATED_PREMIUM, Describe, Devices, INSTANCE_LABELS, InstanceType, OFFLINE_SPOT_SHARE, region_of,
};
pub use cluster_resources::{Change, ClusterResources, VolumeAttachment, combined_digest};
pub use commitment::{Commitment, CommitmentTerms, CommitmentUse, FARGATE_FAMILY};
pub use device::{
    AbsentDriver, Allocation, Attribute, ClaimSpec, Device, DeviceClass, DeviceConstraint, DeviceHistory,
    DeviceRequest, DeviceSelector, DeviceTraits, PodClaim, PublishedDevice, ResourceClaim, ResourceSlice, SeenDevices,
    Subrequest,
};
pub use digest::template_digest;
pub use disruption::{
    Allowance, Budget, CanaryRules, Consolidation, Deadline, DisruptionControls, DisruptionRules, Pause, PodBudget,
    Portion,
};
pub use dynamic_resources::{Claimed, DynamicResources};
pub use facts::{ClusterFacts, DRIFT_CAUSES, DriftFacts, NodeFacts, Replicas};
pub use gang::{Gang, GangKind, GangName};
pub use gangs::{GangPlan, Gangs, StatedGangs};
pub use gpu_sharing::{GpuSharing, MIG_CARDS, MIG_PARTITIONS, gibibytes_in};
pub use headroom::{headroom_pods, is_booked, is_headroom};
pub use history::Correction;
pub use history::{
    Eviction, EvictionLog, History, IntendedEviction, Peak, PoolHistories, PoolHistory, Promises, Standing,
};
pub use ids::{
    DisruptionId, LaunchToken, NodeClaimName, NodeName, NodePoolName, PlanNodeName, PodId, PodUid, ProviderId,
    ShapeHash,
};
pub use input::{Circumstances, PlanInput, PlanInputBuilder};
pub use join::LiveNodeClaim;
pub use karpenter::{PROVISIONER_LABEL, is_started_by_karpenter, karpenters_pool};
pub use labels::{Labels, NamespaceLabels};
pub use launcher::{Impairment, Launched, UNAVAILABLE_FOR, UnavailableOffering};
pub use maps::put;
pub use mark::Mark;
pub use node::{ManagedNode, Node, Reservation, UnhealthyCondition};
pub use node_claim::{
    DisruptionStatus, Ending, Hold, Instance, LaunchRequest, NodeClaim, NodeClaimStatus, STARTUP_TIMEOUT, Stage,
};
pub use node_type::{FARGATE_PRICE_PER_CPU, ImageFamily, NodeType, Sizing, Threshold};
pub use offerings::{CAPACITY_TYPES, CapacityType, LabelValues, Offering, PoolOfferings, is_offering_label};
pub use on_demand_floor::{OnDemandCount, OnDemandCounts, floor_key};
pub use openings::{Forecast, Openings};
pub use overlay::{NodeOverlay, PriceChange};
pub use plan::RefusedPod;
pub use plan::{Assignment, CostPerHour, Disruption, Held, Launch, Plan, Shortfall, UnfitDaemonSet, Unschedulable};
pub use pod::{
    CLAIMED_BY_FARGATE, HAS_SCHEDULING_GATES, HostPort, Namespaces, Pod, PodRecord, SchedulingConstraints, Shape,
    Spread, TopologyConstraint, TopologyConstraintKind, Volume,
};
pub use policy::{
    ANSWER_PENDING, Audit, Disturbed, ModuleSource, NoPolicies, Objection, Policies, PolicyData, PolicyId, PolicySpec,
    PoolSelection, PoolSelections, Priced, PricedNode, Proposal, Score, StatedLimits, TeamLimits,
};
pub use policy_affinity::refused_labels;
pub use pool::{ClassRef, LauncherKind, NodeClass, Pool, Site};
pub use prerequisites::Prerequisites;
pub use provisioning_request::{ProvisioningRequest, ProvisioningRequests, RequestStage, consumed_by};
pub use reason::Reason;
pub use recurrence::{Recurrence, WindowState, after};
pub use requirement::{AnyOf, Condition, Requirement, Selector};
pub use resolved_class::{
    CapacityReservation, Hardware, Image, LaunchConfig, PlacementGroup, ReservationKind, ResolvedNodeClass,
};
pub use resources::{GIB, MIB, Resources, quantity_text};
pub use rollout::{PoolRollout, Revision, RolloutGate, RolloutPhase, RolloutProgress, Rollouts};
pub use route::{Route, WorkloadRevision};
pub use side_costs::{HOURS_PER_MONTH, SideCosts};
pub use spot::{SpotAdvisor, SpotHistory, SpotRecord};
pub use stamp::{FieldDigests, IMAGE_TERMS, Stamp, changed_fields};
pub use storage::{
    Attachment, PersistentVolume, Storage, StorageCapacity, StorageClass, VolumeClaim, VolumeDemand, VolumeSupply,
    VolumeTraits,
};
pub use taint::{Effect, Taint, Toleration};
pub use templates::Templates;
pub use text::{Text, abridged};
pub use unavailable::UnavailableOfferings;
pub use wording::{counted, did_you_mean};
