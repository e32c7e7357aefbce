//! The changes to a claim that other components ask for, and the writes that bring them to the claim and its Node.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{DisruptionStatus, Hold, NodeClaimName, NodeClaimStatus, Reason, Stage, after};

use super::{NodeClaimState, NodeClaims};
use crate::command::Command;
use crate::effects::Effects;

/// How long the watch may show an earlier status than the one that was written last.
const WATCH_LAG: SignedDuration = SignedDuration::from_secs(10);

impl NodeClaims {
    pub fn begin_disruption(&mut self, name: &NodeClaimName, disruption: DisruptionStatus) {
        let status = &mut self.edit(name).claim.status;
        (status.disruption, status.hold) = (Some(disruption), None);
    }

    pub fn begin_evicting(&mut self, name: &NodeClaimName, now: Timestamp) {
        if let Some(disruption) = &mut self.edit(name).claim.status.disruption {
            (disruption.stage, disruption.since) = (Stage::Evicting, now);
            if disruption.pods.is_none() {
                disruption.draining_since.get_or_insert(now);
            }
        }
    }

    /// The node keeps its taint, and waits until its remaining pods may go. One that need not go takes pods again.
    pub fn stage(&mut self, name: &NodeClaimName, now: Timestamp) {
        self.edit(name).claim.status.disruption.take_if(|it| it.keeps_node);
        if let Some(disruption) = &mut self.edit(name).claim.status.disruption {
            (disruption.stage, disruption.since, disruption.pods) = (Stage::Staged, now, None);
            disruption.replacements.clear();
        }
    }

    pub fn cancel_disruption(&mut self, name: &NodeClaimName) {
        self.edit(name).claim.status.disruption = None;
    }

    pub fn note_drift(&mut self, name: &NodeClaimName, drift: Option<tenon_model::DriftFacts>) {
        self.edit(name).drift = drift;
    }

    /// Starts or stops the node's `maxHold` clock. `reason` is why the node must go, if it must.
    pub fn note_required(
        &mut self,
        name: &NodeClaimName,
        reason: Option<Reason>,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let status = &mut self.edit(name).claim.status;
        let has_changed = match reason {
            Some(Reason::Unhealthy) => false,
            Some(_) => {
                let is_new = status.drifted_since.is_none();
                status.drifted_since.get_or_insert(now);
                is_new
            }
            None => {
                let cancelled = status.disruption.take_if(|it| !it.reason.is_consolidation() && !it.keeps_node);
                status.drifted_since.take().is_some() || cancelled.is_some()
            }
        };
        if has_changed {
            effects.touch(name);
        }
    }

    /// Records what a launched node was made from, if its claim does not say. Any other digest is a drift, and stays one.
    pub fn stamp(&mut self, name: &NodeClaimName, resources: &tenon_model::ClusterResources) {
        let claim = &mut self.edit(name).claim;
        if claim.status.stamp.is_none() && claim.status.instance.is_some() {
            claim.status.stamp = resources.stamp_for(claim);
        }
    }

    pub fn set_hold(&mut self, name: &NodeClaimName, hold: Option<Hold>, effects: &mut Effects) {
        let status = &mut self.edit(name).claim.status;
        if status.hold != hold {
            status.hold = hold;
            effects.touch(name);
        }
    }

    pub fn note_pod_left(&mut self, name: &NodeClaimName, now: Timestamp) {
        self.edit(name).last_pod_event = Some(now);
    }

    pub fn note_created(&mut self, name: &NodeClaimName) {
        if let Some(it) = self.by_name.get_mut(name) {
            it.sync.saved.get_or_insert_default();
        }
    }

    /// Writes the status if the stored one may differ, and says whether it may.
    pub fn save_status(&mut self, name: &NodeClaimName, effects: &mut Effects, now: Timestamp) -> bool {
        let NodeClaimState { claim, sync, termination, .. } = self.edit(name);
        // A write that was given up for lost, or an earlier leader's, may have landed on top of the last one.
        sync.is_in_doubt |= sync.differs_since.take_if(|since| now >= after(*since, WATCH_LAG)).is_some();
        let may_differ = sync.saved.as_ref().is_some_and(|saved| sync.is_in_doubt || *saved != claim.status);
        if termination.is_force_deleted || !may_differ {
            return sync.differs_since.is_some();
        }
        let status = Box::new(claim.status.clone());
        if effects.outbox.send(Command::SaveStatus { claim: name.clone(), status, created_at: claim.created_at }, now) {
            sync.is_in_doubt = true;
            sync.may_be_stored_as_moving |= claim.status.is_moving();
        }
        true
    }

    pub fn note_saved(&mut self, name: &NodeClaimName, status: NodeClaimStatus, effects: &mut Effects, now: Timestamp) {
        let Some(NodeClaimState { sync, .. }) = self.by_name.get_mut(name) else { return };
        // Its place in the budget is free now.
        if sync.may_be_stored_as_moving && !status.is_moving() {
            effects.timetable.review_routinely_by(now);
        }
        sync.may_be_stored_as_moving = status.is_moving();
        (sync.saved, sync.is_in_doubt) = (Some(status), false);
    }
}
