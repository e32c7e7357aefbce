//! The edge between Tenon and a cloud.

use std::future::Future;

use jiff::SignedDuration;

use crate::{Claim, Instance, LaunchRequest, ProviderId, Text};

/// How long an offering is avoided after it was found sold out.
pub const SHORTAGE_LASTS: SignedDuration = SignedDuration::from_mins(3);

pub trait Launcher: Send + Sync + 'static {
    /// Starts the instances of the claim's token, or returns those that the token already started.
    /// An error leaves the outcome open, and the same request is repeated.
    fn launch(&self, claim: &Claim) -> impl Future<Output = Result<Launched, String>> + Send;

    /// Ends the claim's instance. If that is unknown, it ends all that the token started, but for the
    /// provider IDs in `spared`. It succeeds once nothing is left.
    fn terminate(&self, claim: &Claim, spared: &[ProviderId]) -> impl Future<Output = Result<(), String>> + Send;
}

/// All that a token will ever start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launched {
    pub instances: Vec<Instance>,
    /// What was found missing on the way, even if an alternative was had.
    pub shortages: Vec<Shortage>,
    /// Why there are fewer instances than were asked for.
    pub why: String,
}

impl Launched {
    pub fn sold_out(request: &LaunchRequest) -> Self {
        Self {
            instances: Vec::new(),
            shortages: request.instance_types.iter().map(|name| Shortage::of(name, request)).collect(),
            why: format!("No capacity for {}.", request.instance_types.join(", ")),
        }
    }
}

/// Offerings that are not to be asked for. `None` stands for all.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortage {
    pub instance_type: Option<Text>,
    pub zone: Option<Text>,
    pub capacity_type: Option<Text>,
    /// Whether the cause lies in the request's class, so that other classes are free of it.
    pub is_of_class: bool,
    pub lasts: SignedDuration,
}

impl Shortage {
    /// One type, in the request's zone and with its capacity type.
    pub fn of(instance_type: &str, request: &LaunchRequest) -> Self {
        Self {
            instance_type: Some(instance_type.into()),
            zone: request.zone.clone(),
            capacity_type: Some(request.capacity_type.clone()),
            is_of_class: false,
            lasts: SHORTAGE_LASTS,
        }
    }

    /// Everything that the request's class offers.
    pub fn of_class(lasts: SignedDuration) -> Self {
        Self { instance_type: None, zone: None, capacity_type: None, is_of_class: true, lasts }
    }
}
