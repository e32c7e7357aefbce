//! What the cloud says of instances: that it takes one back, and which ones it has.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Ending, Impairment, LaunchToken, NodeClaim, NodeClaimName, NodeClaimStatus, ProviderId, UnavailableOffering,
    UnavailableOfferings, UnhealthyCondition, after, keys, put,
};

use super::{NodeClaimState, NodeClaims};
use crate::command::{Event, Subject};
use crate::effects::Effects;
use crate::state::{Cluster, State};

/// If a node is still there this long before its maintenance, such as under a DisruptionPause, that is an interruption.
const LAST_CALL: SignedDuration = SignedDuration::from_mins(10);
/// A status check that has failed for this long is no passing fault.
const IMPAIRMENT_TOLERATED: SignedDuration = SignedDuration::from_mins(2);
/// A rebalance recommendation is never taken back, so it counts for this long.
const RISK_LASTS: SignedDuration = SignedDuration::from_hours(1);

impl NodeClaims {
    /// The claim that a notice is about, unless the notice changes nothing for it.
    fn concerned_by(&self, id: &str) -> Option<NodeClaimName> {
        let is_it = |it: &ProviderId| it.as_str() == id || it.as_str().rsplit('/').next() == Some(id);
        let found = self.by_instance.iter().filter(|(provider_id, _)| is_it(provider_id)).map(|(_, name)| name).min();
        found.filter(|name| self[name].heeds_notices()).cloned()
    }

    /// Whether a restart would find a part of the claim's status as it is now.
    fn is_saved<T: PartialEq>(&self, name: &NodeClaimName, part: fn(&NodeClaimStatus) -> T) -> bool {
        let NodeClaimState { claim, sync, termination, .. } = &self[name];
        termination.is_force_deleted || sync.saved.as_ref().is_some_and(|saved| part(saved) == part(&claim.status))
    }

    /// See [`Control::interrupt`](crate::Control::interrupt).
    pub fn interrupt(
        &mut self,
        id: &str,
        unavailable: &mut UnavailableOfferings,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let Some(name) = self.concerned_by(id) else { return true };
        if !self[&name].is_interrupted() {
            let NodeClaim { request, status, .. } = &self[&name].claim;
            if let Some(instance) = status.instance.as_ref().filter(|_| &*request.capacity_type == keys::SPOT) {
                unavailable.add(&request.class, UnavailableOffering::of(&instance.instance_type, request), now);
                let zone = request.zone.clone().unwrap_or_default();
                self.reclaimed.push((self[&name].claim.pool.clone(), instance.instance_type.clone(), zone));
            }
            self.give_up_instance(&name, "The cloud is taking the instance back.", effects, now);
        }
        self.is_saved(&name, |status| status.ending)
    }

    pub fn is_instance_starting(&self, id: &str) -> bool {
        self.concerned_by(id).is_some_and(|name| self[&name].is_starting())
    }

    /// See [`Control::note_instance_end`](crate::Control::note_instance_end).
    pub fn note_end(
        &mut self,
        id: &str,
        why: Option<&str>,
        unavailable: &mut UnavailableOfferings,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let Some(name) = self.concerned_by(id) else { return true };
        let it = &self[&name];
        let may_be_reclaimed = why.is_none() && &*it.claim.request.capacity_type == keys::SPOT;
        if it.is_interrupted() || may_be_reclaimed {
            return self.interrupt(id, unavailable, effects, now);
        }
        let why = why.map(|why| format!(": {}", why.trim_end_matches('.'))).unwrap_or_default();
        if it.is_starting() {
            let message = format!("The instance ended before its node had started{why}.");
            self.note_failed_start(&name, &message, now);
            self.edit(&name).claim.status.ending = Some(Ending::Interrupted);
            self.abandon(&name, "InstanceFailed", message, effects, now);
        } else {
            self.give_up_instance(&name, &format!("The instance is stopping or has ended{why}."), effects, now);
        }
        self.is_saved(&name, |status| status.ending)
    }

    /// The node is replaced if its pods have a place outside its Spot capacity pool.
    pub fn recommend_rebalance(&mut self, id: &str, state: &mut State, effects: &mut Effects, now: Timestamp) {
        let Some(name) = self.concerned_by(id) else { return };
        let NodeClaim { pool, request, status, .. } = &self[&name].claim;
        let is_heeded = state.resources.pools.get(pool).is_some_and(|it| it.disruption.interruption_cost > 0.0);
        let mut fate = "The node stays, as its pool's interruptionCost is 0.";
        if let Some(instance) = status.instance.as_ref().filter(|_| is_heeded) {
            let offering = UnavailableOffering::of(&instance.instance_type, request);
            state.offerings.unavailable.add(&request.class, UnavailableOffering { lasts: RISK_LASTS, ..offering }, now);
            self.edit(&name).at_risk_until = Some(after(now, RISK_LASTS));
            effects.timetable.note_edit(now);
            fate = "The node is replaced if another offering holds its pods.";
        }
        let message = format!("EC2 says that this spot instance is likelier to be interrupted. {fate}");
        effects.outbox.raise(Event::normal(Subject::NodeClaim(name), "SpotRebalanceRecommendation", message), now);
    }

    /// See [`Control::note_impairments`](crate::Control::note_impairments).
    pub fn note_impairments(&mut self, impairments: &[Impairment], effects: &mut Effects, now: Timestamp) {
        let own: BTreeMap<NodeClaimName, &Impairment> =
            impairments.iter().filter_map(|it| Some((self.concerned_by(&it.instance)?, it))).collect();
        for (name, state) in &mut self.by_name {
            let found = own.get(name);
            if found.is_some() == state.impairment.is_some() {
                continue;
            }
            state.impairment = found.map(|it| UnhealthyCondition {
                condition: it.check.into(),
                repair_at: after(it.since.unwrap_or(now), IMPAIRMENT_TOLERATED),
            });
            effects.timetable.review_soon(now);
            if let Some(it) = found {
                let message = format!("The instance fails EC2's {} check. If that lasts, it is replaced.", it.check);
                effects
                    .outbox
                    .raise(Event::warning(Subject::NodeClaim(name.clone()), "StatusCheckFailed", message), now);
            }
        }
    }

    pub(super) fn give_up_instance(&mut self, name: &NodeClaimName, why: &str, effects: &mut Effects, now: Timestamp) {
        self.edit(name).claim.status.ending = Some(Ending::Interrupted);
        self.abandon(name, "Interrupted", why.into(), effects, now);
    }

    /// See [`Control::schedule_maintenance`](crate::Control::schedule_maintenance).
    pub fn schedule_maintenance(
        &mut self,
        id: &str,
        event: &str,
        start: Option<Timestamp>,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let Some(name) = self.concerned_by(id) else { return true };
        if put(&mut self.edit(&name).claim.status.maintenance, event.into(), start) {
            effects.touch(&name);
            effects.timetable.note_edit(now);
        }
        self.is_saved(&name, |status| status.maintenance.clone())
    }

    /// Gives up the instances whose maintenance is about to start. Call it before each plan.
    pub fn call_last_for_maintenance(&mut self, effects: &mut Effects, now: Timestamp) {
        let awaiting = self.iter().filter(|it| it.heeds_notices() && !it.is_interrupted());
        let starts = awaiting.filter_map(|it| Some((it.claim.name.clone(), it.claim.status.maintenance_at()?)));
        for (name, start) in starts.collect::<Vec<_>>() {
            match after(start, -LAST_CALL) {
                last_call if now < last_call => effects.timetable.review_by(last_call),
                _ => self.give_up_instance(
                    &name,
                    "The instance's scheduled maintenance is about to start.",
                    effects,
                    now,
                ),
            }
        }
    }

    /// The claims' instances from before `settled` that the cloud does not list, and that have no Ready node.
    pub fn lost_instances(
        &self,
        listed: &[(ProviderId, LaunchToken)],
        settled: Timestamp,
        cluster: &Cluster,
    ) -> Vec<ProviderId> {
        let ids: BTreeSet<&ProviderId> = listed.iter().map(|(id, _)| id).collect();
        let is_alive = |id: &ProviderId| cluster.nodes_of_instance(id).any(|node| node.ready);
        let instances = self.iter().filter(|it| !it.is_terminating()).flat_map(|it| &it.claim.status.instance);
        let unlisted = instances.filter(|it| it.launched_at < settled && !ids.contains(&it.provider_id));
        unlisted.map(|it| it.provider_id.clone()).filter(|id| !is_alive(id)).collect()
    }

    /// The listed instances that no claim has or waits for, and that have no working node.
    pub fn leaked_instances(&self, listed: &[(ProviderId, LaunchToken)], cluster: &Cluster) -> Vec<ProviderId> {
        let is_awaited = |token| self.with_token(token).any(|it| it.claim.status.instance.is_none());
        // A rack's nodes all look dead while its link is down.
        let has_node = |id| cluster.nodes_of_instance(id).any(|it| it.ready || it.labels.get(keys::OUTPOST).is_some());
        let leaked = listed
            .iter()
            .filter(|(id, token)| !self.by_instance.contains_key(id) && !is_awaited(token) && !has_node(id));
        leaked.map(|(id, _)| id.clone()).collect()
    }
}

impl NodeClaimState {
    /// Karpenter heeds those for its own instances, and ending an instance brings a notice too.
    fn heeds_notices(&self) -> bool {
        let is_drained = self.termination.drained_at.is_some() || self.claim.status.node.is_none();
        !(self.claim.adopted || self.is_terminating() && is_drained)
    }
}
