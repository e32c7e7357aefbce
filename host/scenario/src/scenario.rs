//! What happens to a simulated cluster, and when.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use tenon_machine::Times;
use tenon_model::{Recurrence, Text};

use crate::action::Action;
use crate::load::LoadCurve;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub start: Timestamp,
    /// The zone in which its times are written and shown.
    pub time_zone: TimeZone,
    /// `None` to run until a while after the last event.
    pub duration: Option<SignedDuration>,
    pub times: Times,
    /// How long a spot instance lasts on average. `None` if it is never taken back.
    pub spot_lifetime: Option<SignedDuration>,
    /// Each Spot capacity pool's own average is up to so many times longer or shorter.
    pub spot_spread: f64,
    /// By the workload's `namespace/name`.
    pub profiles: BTreeMap<Text, Profile>,
    pub events: Vec<(When, Action)>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            // Monday, 2026-01-05, at midnight UTC.
            start: Timestamp::constant(1_767_571_200, 0),
            time_zone: TimeZone::UTC,
            duration: None,
            times: Times::default(),
            spot_lifetime: Some(SignedDuration::from_hours(20 * 24)),
            spot_spread: 1.0,
            profiles: BTreeMap::new(),
            events: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum When {
    After(SignedDuration),
    Every(Box<Recurrence>),
}

/// What a workload's manifest cannot say of it.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// How long a Job's pod works before it succeeds.
    pub run_time: Option<SignedDuration>,
    /// This and the next take the place of the scenario's times.
    pub pod_start: Option<SignedDuration>,
    pub pod_stop: Option<SignedDuration>,
    /// What its HorizontalPodAutoscaler follows.
    pub load: Option<LoadCurve>,
}
