//! What the cloud says of instances: that it takes one back, and which ones it has.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tenon_model::{LaunchToken, ProviderId, Shortage, keys};

use crate::Control;

impl Control {
    /// The cloud has given notice that it takes an instance back. `id` is its provider ID, or the last part of that.
    /// Says whether a restart would now lose nothing.
    pub fn interrupt(&mut self, id: &str, now: Timestamp) -> bool {
        let is_it = |it: &ProviderId| it.as_str() == id || it.as_str().rsplit('/').next() == Some(id);
        let found =
            self.instances.iter().filter(|(provider_id, _)| is_it(provider_id)).map(|(_, name)| name).min().cloned();
        let Some(name) = found.filter(|name| !self.records[name].claim.borrowed) else { return true };
        let record = self.record(&name);
        // Ending an instance brings such a notice too.
        let is_expected = record.is_ending() && (record.termination.drained_at.is_some() || !record.is_initialized());
        let (claim, is_news) = (record.claim.clone(), !std::mem::replace(&mut record.termination.is_interrupted, true));
        if is_news && !is_expected {
            let instance = claim.progress.instance.filter(|_| &*claim.request.capacity_type == keys::SPOT);
            if let Some(instance) = instance {
                self.shortages.add(&claim.request.class, Shortage::of(&instance.instance_type, &claim.request), now);
            }
            self.abandon(&name, "Interrupted", "The cloud is taking the instance back.".into(), now);
        }
        claim.deleted_at.is_some()
    }

    /// `listed` has the provider ID and the token of each instance of this cluster. Gives up the claims whose
    /// instances are gone, and returns the instances that nothing needs. Instances launched since `settled` may be
    /// missing from the list.
    pub fn compare_instances(
        &mut self,
        listed: &[(ProviderId, LaunchToken)],
        settled: Timestamp,
        now: Timestamp,
    ) -> Vec<ProviderId> {
        let ids: BTreeSet<&ProviderId> = listed.iter().map(|(id, _)| id).collect();
        let is_alive = |id: &ProviderId| self.cluster.node_of_instance(id).is_some_and(|node| node.ready);
        let instances = self.records.values().filter(|it| !it.is_ending()).flat_map(|it| &it.claim.progress.instance);
        let lost = instances.filter(|it| it.launched_at < settled && !ids.contains(&it.provider_id));
        let lost: Vec<ProviderId> = lost.map(|it| it.provider_id.clone()).filter(|id| !is_alive(id)).collect();

        let is_awaited = |token: &LaunchToken| {
            self.tokens.get(token).into_iter().flatten().any(|it| self.records[it].claim.progress.instance.is_none())
        };
        // A rack's nodes all look dead while its link is down.
        let has_node = |id: &ProviderId| {
            self.cluster.node_of_instance(id).is_some_and(|it| it.ready || it.labels.get(keys::OUTPOST).is_some())
        };
        let leaked =
            listed.iter().filter(|(id, token)| !self.instances.contains_key(id) && !is_awaited(token) && !has_node(id));
        let leaked = leaked.map(|(id, _)| id.clone()).collect();
        lost.iter().for_each(|id| _ = self.interrupt(id.as_str(), now));
        leaked
    }
}
