//! The cluster's pods counted by shape and by workload, for the rules that look beyond one node.

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{Blocker, PlanInput, Pod, Shape, after};

use crate::grouping::distinct;

/// A rollout that has started no pod for this long is stuck or staged, and no longer holds nodes.
const ROLLOUT_PATIENCE: SignedDuration = SignedDuration::from_hours(1);
/// A pod that starts this soon after an eviction of its workload is taken to be the successor.
const SUCCESSION: SignedDuration = SignedDuration::from_mins(10);
/// A pod that is younger than this is expected to become ready.
const STARTING: SignedDuration = SignedDuration::from_mins(5);
/// For so long, it hurts more to move a pod again.
pub const MOVED_LATELY: SignedDuration = SignedDuration::from_hours(1);

pub(super) struct WorkloadCounts<'a> {
    pub shapes: Vec<ShapeCount<'a>>,
    /// By namespace and owner.
    workloads: AHashMap<(&'a str, &'a str), Workload<'a>>,
    has_rollouts: bool,
    now: Timestamp,
}

pub(super) struct ShapeCount<'a> {
    pub shape: &'a Shape,
    pub live: u32,
    pub ready: u32,
    /// Whether one of them is not ready yet, and expected to be.
    pub is_starting: bool,
    newest: Timestamp,
}

/// What a pod's workload adds to the hurt of its eviction.
#[derive(Clone, Copy, Default)]
pub(super) struct Replica {
    pub is_alone: bool,
    /// Whether Tenon has lately evicted one of the workload's pods.
    pub may_have_moved: bool,
}

#[derive(Default)]
struct Workload<'a> {
    live: u32,
    revision: Option<&'a str>,
    has_several_revisions: bool,
    /// A StatefulSet makes its next pod only once this one is Ready, so the room beside it may not be spare.
    awaits_starting_pod: bool,
    newest: Option<Timestamp>,
    evictions: Vec<Timestamp>,
}

fn workload_of(shape: &Shape) -> Option<(&str, &str)> {
    Some((&shape.namespace, shape.owner.as_deref()?))
}

impl<'a> WorkloadCounts<'a> {
    pub fn new(input: &PlanInput<'a>, now: Timestamp) -> Self {
        let pods = || input.bound.iter().chain(&input.pending).copied();
        let (shapes, shape_of) = distinct(pods().map(|pod| &*pod.shape), |shape| std::ptr::from_ref(*shape));
        let count = |shape| ShapeCount { shape, live: 0, ready: 0, is_starting: false, newest: Timestamp::MIN };
        let mut shapes: Vec<ShapeCount<'a>> = shapes.into_iter().map(count).collect();
        for (pod, shape) in pods().zip(shape_of).filter(|(pod, _)| !pod.terminating) {
            let count = &mut shapes[shape as usize];
            count.live += 1;
            count.ready += u32::from(pod.ready);
            count.is_starting |= !pod.ready && pod.started_at.is_some_and(|at| now < after(at, STARTING));
            count.newest = count.newest.max(pod.started_at.unwrap_or(now));
        }
        let mut workloads = AHashMap::<_, Workload<'a>>::with_capacity(shapes.len());
        for count in shapes.iter().filter(|count| !count.shape.is_node_owned()) {
            let Some(workload) = workload_of(count.shape).map(|key| workloads.entry(key).or_default()) else {
                continue;
            };
            if let Some(revision) = count.shape.revision().map(|it| &**it) {
                workload.has_several_revisions |= *workload.revision.get_or_insert(revision) != revision;
            }
            workload.awaits_starting_pod |= count.is_starting && count.shape.owner_kind() == Some("StatefulSet");
            workload.live += count.live;
            workload.newest = workload.newest.max(Some(count.newest));
        }
        let evictions = &input.history.recent_evictions;
        for eviction in &evictions[evictions.partition_point(|it| after(it.at, MOVED_LATELY) <= now)..] {
            workloads.entry((&eviction.namespace, &eviction.owner)).or_default().evictions.push(eviction.at);
        }
        let has_rollouts = workloads.values().any(|it| it.has_several_revisions || it.awaits_starting_pod);
        Self { shapes, workloads, has_rollouts, now }
    }

    /// Whether pods of this shape move by starting their successor first, which takes no PDB allowance.
    pub fn surges(&self, shape: &Shape) -> bool {
        shape.wants_surge()
            && workload_of(shape).and_then(|key| self.workloads.get(&key)).is_some_and(|it| it.live == 1)
    }

    /// The rollout, if any, for which consolidation leaves the pod alone.
    pub fn rollout(&self, shape: &Shape) -> Option<Blocker> {
        let (namespace, owner) = workload_of(shape).filter(|_| self.has_rollouts)?;
        let workload = self.workloads.get(&(namespace, owner))?;
        let is_advancing = workload.newest.is_some_and(|at| after(at, ROLLOUT_PATIENCE) > self.now);
        let by = || Blocker::Rollout { namespace: namespace.into(), owner: owner.into() };
        let is_rolling = workload.has_several_revisions && is_advancing;
        (is_rolling || workload.awaits_starting_pod).then(by)
    }

    pub fn replica(&self, shape: &Shape) -> Replica {
        let of_workload =
            |it: &Workload<'_>| Replica { is_alone: it.live == 1, may_have_moved: !it.evictions.is_empty() };
        workload_of(shape).and_then(|key| self.workloads.get(&key)).map(of_workload).unwrap_or_default()
    }

    /// Whether the pod stands in for one that Tenon evicted lately.
    pub fn was_moved(&self, pod: &Pod) -> bool {
        let Some(workload) = workload_of(&pod.shape).and_then(|key| self.workloads.get(&key)) else { return false };
        // Start times are in whole seconds.
        let started_at = after(pod.started_at.unwrap_or(self.now), SignedDuration::from_secs(1));
        let before = &workload.evictions[..workload.evictions.partition_point(|&at| at <= started_at)];
        before.last().is_some_and(|&at| started_at <= after(at, SUCCESSION))
    }
}
