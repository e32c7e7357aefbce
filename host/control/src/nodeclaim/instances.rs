//! What the cloud says of instances: that it takes one back, and which ones it has.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tenon_model::{LaunchToken, NodeClaim, ProviderId, UnavailableOffering, UnavailableOfferings, keys};

use super::NodeClaims;
use crate::effects::Effects;
use crate::state::Cluster;

impl NodeClaims {
    /// See [`Control::interrupt`](crate::Control::interrupt).
    pub fn interrupt(
        &mut self,
        id: &str,
        unavailable: &mut UnavailableOfferings,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let is_it = |it: &ProviderId| it.as_str() == id || it.as_str().rsplit('/').next() == Some(id);
        let found = self.by_instance.iter().filter(|(provider_id, _)| is_it(provider_id)).map(|(_, name)| name).min();
        let Some(name) = found.filter(|name| !self[name].claim.adopted).cloned() else { return true };
        let it = self.edit(&name);
        // Ending an instance brings such a notice too.
        let is_expected = it.is_terminating() && (it.termination.drained_at.is_some() || !it.is_initialized());
        let is_news = !std::mem::replace(&mut it.termination.is_interrupted, true);
        if is_news && !is_expected {
            let NodeClaim { request, status, .. } = &it.claim;
            if let Some(instance) = status.instance.as_ref().filter(|_| &*request.capacity_type == keys::SPOT) {
                unavailable.add(&request.class, UnavailableOffering::of(&instance.instance_type, request), now);
            }
            self.abandon(&name, "Interrupted", "The cloud is taking the instance back.".into(), effects, now);
        }
        self[&name].claim.deleted_at.is_some()
    }

    /// The claims' instances from before `settled` that the cloud does not list, and that have no Ready node.
    pub fn lost_instances(
        &self,
        listed: &[(ProviderId, LaunchToken)],
        settled: Timestamp,
        cluster: &Cluster,
    ) -> Vec<ProviderId> {
        let ids: BTreeSet<&ProviderId> = listed.iter().map(|(id, _)| id).collect();
        let is_alive = |id: &ProviderId| cluster.node_of_instance(id).is_some_and(|node| node.ready);
        let instances = self.iter().filter(|it| !it.is_terminating()).flat_map(|it| &it.claim.status.instance);
        let unlisted = instances.filter(|it| it.launched_at < settled && !ids.contains(&it.provider_id));
        unlisted.map(|it| it.provider_id.clone()).filter(|id| !is_alive(id)).collect()
    }

    /// The listed instances that no claim has or waits for, and that have no working node.
    pub fn leaked_instances(&self, listed: &[(ProviderId, LaunchToken)], cluster: &Cluster) -> Vec<ProviderId> {
        let is_awaited = |token| self.with_token(token).any(|it| it.claim.status.instance.is_none());
        // A rack's nodes all look dead while its link is down.
        let has_node =
            |id| cluster.node_of_instance(id).is_some_and(|it| it.ready || it.labels.get(keys::OUTPOST).is_some());
        let leaked = listed
            .iter()
            .filter(|(id, token)| !self.by_instance.contains_key(id) && !is_awaited(token) && !has_node(id));
        leaked.map(|(id, _)| id.clone()).collect()
    }
}
