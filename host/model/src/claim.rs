//! A NodeClaim: the durable record of one launch.

use jiff::Timestamp;

use crate::{ClassRef, Labels, Resources, Seats, Taint, Text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub name: Text,
    pub pool: Text,
    pub request: LaunchRequest,
    pub seats: Vec<Seats>,
    /// The extended resources that its pods need, which the node must report to count as initialised.
    pub awaited_resources: Vec<Text>,
    pub startup_taints: Vec<Taint>,
    pub annotations: Labels,
    pub created_at: Timestamp,
    pub deleting: bool,
    pub progress: Progress,
}

/// All that a launcher needs. It never changes, so a repeated call is the same call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchRequest {
    /// A launcher makes at most one instance for a token.
    pub token: Text,
    pub class: ClassRef,
    /// Best first.
    pub instance_types: Vec<Text>,
    pub zone: Option<Text>,
    pub capacity_type: Text,
    /// For the first instance type.
    pub labels: Labels,
    pub taints: Vec<Taint>,
    /// Estimates for the first instance type.
    pub capacity: Resources,
    pub allocatable: Resources,
    pub price_per_hour: f64,
}

/// How far a launch has come. Each step is taken once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    pub instance: Option<Instance>,
    pub node: Option<Text>,
    pub registered_at: Option<Timestamp>,
    pub initialized_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub provider_id: Text,
    pub instance_type: Text,
    pub launched_at: Timestamp,
}
