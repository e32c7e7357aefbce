//! What a cloud answers when it is asked to launch.

use jiff::{SignedDuration, Timestamp};

use crate::{Instance, LaunchRequest, Text};

/// How long an offering is avoided after it was found sold out.
pub const UNAVAILABLE_FOR: SignedDuration = SignedDuration::from_mins(3);

/// All that a token will ever start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launched {
    pub instances: Vec<Instance>,
    /// The offerings that were unavailable, even if an alternative was launched.
    pub unavailable: Vec<UnavailableOffering>,
    /// Why there are fewer instances than were asked for.
    pub why: String,
    /// Whether the cloud will not launch the request's class, however often it is asked.
    pub is_rejected: bool,
}

impl Launched {
    pub fn sold_out(request: &LaunchRequest) -> Self {
        Self {
            instances: Vec::new(),
            unavailable: request.instance_types.iter().map(|name| UnavailableOffering::of(name, request)).collect(),
            why: format!("No capacity for {}.", request.instance_types.join(", ")),
            is_rejected: false,
        }
    }
}

/// Offerings that are not to be asked for. `None` stands for all.
#[derive(Clone, Debug, PartialEq)]
pub struct UnavailableOffering {
    pub instance_type: Option<Text>,
    pub zone: Option<Text>,
    pub capacity_type: Option<Text>,
    /// Whether the cause lies in the request's class, so that other classes are free of it.
    pub is_of_class: bool,
    pub lasts: SignedDuration,
}

impl UnavailableOffering {
    /// One type, in the request's zone and with its capacity type.
    pub fn of(instance_type: &str, request: &LaunchRequest) -> Self {
        Self {
            instance_type: Some(instance_type.into()),
            zone: request.zone.clone(),
            capacity_type: Some(request.capacity_type.clone()),
            is_of_class: false,
            lasts: UNAVAILABLE_FOR,
        }
    }

    /// Everything that the request's class offers.
    pub fn of_class(lasts: SignedDuration) -> Self {
        Self { instance_type: None, zone: None, capacity_type: None, is_of_class: true, lasts }
    }
}

/// An instance that fails one of the cloud's status checks.
#[derive(Clone, Debug, PartialEq)]
pub struct Impairment {
    /// Its ID.
    pub instance: String,
    pub check: &'static str,
    pub since: Option<Timestamp>,
}
