//! Which instances are outdated. The world knows that of a scenario's upgrades, and takes Tenon's word for other drift.

use jiff::Timestamp;
use tenon_machine::Fault;
use tenon_model::{Change, NodeClaim, NodeName, NodePoolName, ProviderId, Text, put};

use crate::world::World;

impl World {
    pub(crate) fn upgrade(&mut self, pool: &NodePoolName, fault: Option<Fault>) -> Option<()> {
        let name = self.resources.pools.get(pool)?.class.clone();
        let mut class = self.resources.classes.get(&name)?.with_new_image();
        // A snapshot's nodes have known images, and drift only once their class no longer selects those.
        for image in class.resolved.iter_mut().flat_map(|resolved| &mut resolved.images) {
            image.id = format!("{}-next", image.id).into();
        }
        let pools = self.resources.pools.values().filter(|pool| pool.class == name);
        self.cloud.retired_templates.extend(pools.filter_map(|pool| self.resources.template_digest(pool)));
        let members = self.running.iter().filter(|(_, instance)| instance.class == name);
        members.map(|(id, _)| id.clone()).collect::<Vec<_>>().iter().for_each(|id| self.mark_outdated(id, self.now));
        put(&mut self.cloud.faulty_images, (name.clone(), class.digest), fault);
        self.put_resource(Change::Class(name, Some(class)));
        Some(())
    }

    /// The namespace of each pod that would have to leave the node.
    pub fn teams_on(&self, node: &NodeName) -> impl Iterator<Item = Text> {
        let pods = self.bound_pods.get(node).into_iter().flatten().map(|id| &self.pods[id].pod);
        pods.filter(|pod| !pod.terminating && !pod.shape.is_node_owned()).map(|pod| pod.shape.namespace.clone())
    }

    /// The claim's status was written. `before` is since when it had drifted until then.
    pub(crate) fn heed_drift(&mut self, before: Option<Timestamp>, claim: &NodeClaim) {
        let Some(instance) = &claim.status.instance else { return };
        let is_retired = self.cloud.retired_templates.contains(&claim.template);
        match claim.status.drifted_since {
            Some(since) => self.mark_outdated(&instance.provider_id, since.max(self.ledger.summary.start)),
            None if before.is_some() && !is_retired => self.mark_current(&instance.provider_id),
            None => {}
        }
    }

    pub(crate) fn mark_outdated(&mut self, id: &ProviderId, since: Timestamp) {
        if let Some(instance) = self.running.get_mut(id).filter(|instance| instance.outdated_since.is_none()) {
            instance.outdated_since = Some(since);
            self.ledger.begin_rollout(&instance.pool, since);
        }
    }

    /// The instance is gone, or what outdated it was taken back.
    pub(crate) fn mark_current(&mut self, id: &ProviderId) {
        let Some(instance) = self.running.get_mut(id).filter(|it| it.outdated_since.is_some()) else { return };
        instance.outdated_since = None;
        let pool = instance.pool.clone();
        if !self.running.values().any(|it| it.pool == pool && it.outdated_since.is_some()) {
            self.ledger.end_rollout(&pool, self.now);
        }
    }
}
