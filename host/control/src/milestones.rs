//! The moments in pods' and nodes' lives that the metrics count and time.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeClaim, NodePoolName, PodRecord, Text};

use crate::nodeclaim::NodeClaimState;

#[derive(Clone, Debug, PartialEq)]
pub enum Milestone {
    /// A pod has become `Bound` or `Ready`, so long after its creation.
    Pod(&'static str, SignedDuration),
    NodeCreated {
        pool: NodePoolName,
        reason: &'static str,
        capacity_type: Text,
    },
    NodeTerminated {
        pool: NodePoolName,
        reason: &'static str,
    },
    /// A node has spent so long in a phase.
    NodePhase(&'static str, SignedDuration),
}

/// Only the operator has a use for them, so a simulation keeps none.
pub(crate) struct Milestones {
    reached: Option<Vec<Milestone>>,
    /// The pods that were seen without a node, and have not been Ready since.
    starting: ahash::AHashSet<tenon_model::PodUid>,
}

impl Milestones {
    pub fn new(are_kept: bool) -> Self {
        Self { reached: are_kept.then(Vec::new), starting: Default::default() }
    }

    pub fn take(&mut self) -> Vec<Milestone> {
        self.reached.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn note_pod(&mut self, old: Option<&PodRecord>, new: Option<&PodRecord>, now: Timestamp) {
        let Some(reached) = &mut self.reached else { return };
        if let Some(gone) = old.filter(|old| new.is_none_or(|new| new.uid != old.uid)) {
            self.starting.remove(&gone.uid);
        }
        let Some((new, created_at)) = new.and_then(|it| Some((it, it.created_at?))) else { return };
        let age = now.duration_since(created_at);
        if new.pod.node.is_none() {
            self.starting.insert(new.uid.clone());
        } else if self.starting.contains(&new.uid) {
            reached.extend(old.is_some_and(|it| it.pod.node.is_none()).then_some(Milestone::Pod("Bound", age)));
            reached.extend((new.pod.ready && self.starting.remove(&new.uid)).then_some(Milestone::Pod("Ready", age)));
        }
    }

    pub fn note_launch(&mut self, claim: &NodeClaim, reason: &'static str) {
        let Some(reached) = &mut self.reached else { return };
        let (pool, capacity_type) = (claim.pool.clone(), claim.request.capacity_type.clone());
        reached.push(Milestone::NodeCreated { pool, reason, capacity_type });
    }

    pub fn note_initialized(&mut self, NodeClaim { created_at, status, .. }: &NodeClaim) {
        let launched_at = status.instance.as_ref().map(|it| it.launched_at);
        let moments = [Some(*created_at), launched_at, status.registered_at, status.initialized_at];
        let phases = ["Launching", "Registering", "Initializing"].into_iter().zip(moments.windows(2));
        let spans =
            phases.filter_map(|(phase, ends)| Some(Milestone::NodePhase(phase, ends[1]?.duration_since(ends[0]?))));
        self.reached.iter_mut().for_each(|it| it.extend(spans.clone()));
    }

    /// For a claim that is about to be forgotten.
    pub fn note_end(&mut self, it: &NodeClaimState, now: Timestamp) {
        let Some(reached) = &mut self.reached else { return };
        let (claim, deleted_at) = (&it.claim, it.claim.deleted_at.unwrap_or(now));
        let reason = if it.is_initialized() || it.is_interrupted() { it.why_leaving() } else { "NeverStarted" };
        reached.push(Milestone::NodeTerminated { pool: claim.pool.clone(), reason });
        if let Some(initialized_at) = claim.status.initialized_at {
            reached.push(Milestone::NodePhase("Running", deleted_at.duration_since(initialized_at)));
            reached.push(Milestone::NodePhase("Terminating", now.duration_since(deleted_at)));
        }
    }
}
