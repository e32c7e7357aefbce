//! What happens to a simulated cluster, and when.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::{Change, NodePoolName, PolicyId, Recurrence, Shape, Text};

#[derive(Clone, Debug)]
pub struct Scenario {
    pub start: Timestamp,
    /// `None` to run until a while after the last event.
    pub duration: Option<SignedDuration>,
    /// From a launch until its node joins.
    pub boot_time: SignedDuration,
    /// How long a spot instance lasts on average. `None` if it is never taken back.
    pub spot_lifetime: Option<SignedDuration>,
    pub events: Vec<(When, Action)>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            // Monday, 2026-01-05, at midnight UTC.
            start: Timestamp::constant(1_767_571_200, 0),
            duration: None,
            boot_time: SignedDuration::from_secs(45),
            spot_lifetime: Some(SignedDuration::from_hours(20 * 24)),
            events: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum When {
    After(SignedDuration),
    Every(Box<Recurrence>),
}

/// Workloads are named `namespace/name`.
#[derive(Clone, Debug)]
pub enum Action {
    Scale(Text, u32),
    /// Replaces a workload's pods with a new revision.
    Rollout(Text),
    /// A pool's nodes get a new image.
    Upgrade(NodePoolName),
    Apply(Box<Change>),
    /// The next set of policies takes over, in which this one is new or changed.
    SwapPolicy(PolicyId),
    LoseZone(Text, SignedDuration),
    SellOut(Vec<Text>, SignedDuration),
    /// A workload of one pod, which ends after a time if one is given.
    Arrive(Text, Arc<Shape>, Option<SignedDuration>),
}
