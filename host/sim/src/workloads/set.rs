//! What every workload's controller works with: its template, its pods, and the orders that it gives.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Mark, Pod, PodId, Shape, Text, after};
use tenon_scenario::Lifecycle;

use crate::facts::Facts;

/// One version of a workload's template.
#[derive(Clone)]
pub(crate) struct Revision {
    pub number: u32,
    pub shape: Arc<Shape>,
    pub lifecycle: Arc<Lifecycle>,
}

/// A workload at one moment.
pub(crate) struct Set<'a> {
    pub name: &'a Text,
    pub revision: &'a Revision,
    pub replicas: u32,
    /// With those that terminate, and without those that have left it. A steady StatefulSet needs none.
    pub members: Vec<Member<'a>>,
    pub now: Timestamp,
}

#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub pod: &'a Pod,
    pub mark: Mark,
    pub facts: &'a Facts,
}

pub(crate) enum Order {
    /// With no name, it gets a random one.
    Create(Option<PodId>, Revision),
    Delete(PodId),
    /// A PersistentVolumeClaim, by `namespace/name` and class, unless it exists.
    Claim(Text, Option<Text>),
    WakeAt(Timestamp),
    /// This many of the pods that it creates replace none.
    Arrivals(u32),
    /// The Job has succeeded or failed, and all its pods go.
    Finish {
        has_succeeded: bool,
    },
    /// For the run that was scheduled then.
    StartJob(Timestamp),
    StopJobs,
}

impl Member<'_> {
    /// When it counts as available, if it is Ready.
    fn available_at(&self, min_ready: SignedDuration) -> Option<Timestamp> {
        self.facts.ready_since.filter(|_| !self.pod.terminating).map(|since| after(since, min_ready))
    }
}

impl Set<'_> {
    pub fn is_available(&self, member: &Member<'_>, min_ready: SignedDuration) -> bool {
        member.available_at(min_ready).is_some_and(|at| at <= self.now)
    }

    /// Wakes the controller when the next pod becomes available.
    pub fn await_availability(&self, min_ready: SignedDuration) -> Option<Order> {
        let times = self.members.iter().filter_map(|member| member.available_at(min_ready));
        times.filter(|at| *at > self.now).min().map(Order::WakeAt)
    }
}
