//! From a planned launch to a NodeClaim.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    Claim, Launch, LaunchRequest, NodeClaimName, NodePoolName, Progress, Resources, Seats, ShapeHash, Supply, keys,
};

use crate::{Control, Notice, Subject};

/// With the suffix, a name is short enough to be a label's value.
const LONGEST_PREFIX: usize = 54;

impl Control {
    pub(crate) fn supply(&self, pool: &NodePoolName) -> Option<&Arc<Supply>> {
        self.supplies.iter().find(|supply| supply.pool.name == *pool)
    }

    pub(crate) fn random_word(&mut self, length: usize, radix: u32) -> String {
        (0..length).map(|_| self.random.digit(radix)).collect()
    }

    pub(crate) fn claim_for(&mut self, launch: &Launch, now: Timestamp) -> Option<Claim> {
        let (suffix, token) = (self.random_word(8, 36), self.random_word(32, 16));
        let supply = self.supply(&launch.node_pool)?;
        let offering = supply.find(&launch.instance_type, launch.zone.as_deref(), &launch.capacity_type)?;
        let (pool, machine) = (&supply.pool, supply.machine(offering));

        let mut seats: BTreeMap<ShapeHash, u32> = BTreeMap::new();
        let mut requested = Resources::default();
        for shape in launch.real_pods().map(|pod| &self.cluster.pods[pod].pod.shape) {
            *seats.entry(shape.digest()).or_default() += 1;
            requested.raise_to(&shape.requests);
        }
        let is_from_a_plugin = |name: &str| name.contains('/') && !name.starts_with(keys::ATTACHMENTS_PREFIX);
        let awaited = requested.iter().filter(|(name, amount)| *amount > 0 && is_from_a_plugin(name));

        let labels = supply.node_labels(offering).with(launch.labels.iter().map(|(k, v)| (k.clone(), v.clone())));
        let is_earned = |key: &str| keys::REGISTERED.contains(&key) || keys::INITIALIZED.contains(&key);
        let prefix: String = pool.name.as_str().chars().take(LONGEST_PREFIX).collect();
        Some(Claim {
            name: format!("{}-{suffix}", prefix.trim_end_matches('.')).into(),
            pool: pool.name.clone(),
            borrowed: false,
            request: LaunchRequest {
                token: token.into(),
                others: 0,
                class: pool.class.clone(),
                instance_types: [&launch.instance_type].into_iter().chain(&launch.alternatives).cloned().collect(),
                zone: launch.zone.clone(),
                capacity_type: launch.capacity_type.clone(),
                labels: labels.iter().filter(|(key, _)| !is_earned(key)).map(|(k, v)| (k.clone(), v.clone())).collect(),
                taints: pool.taints.clone(),
                capacity: machine.capacity.clone(),
                allocatable: machine.allocatable.clone(),
                price_per_hour: launch.price_per_hour,
            },
            seats: seats.into_iter().map(|(shape, count)| Seats { shape, count }).collect(),
            awaited_resources: awaited.map(|(name, _)| name.clone()).collect(),
            startup_taints: pool.startup_taints.clone(),
            annotations: pool.annotations.clone(),
            created_at: now,
            template: self.setting.template_digest(pool)?,
            deleted_at: None,
            progress: Progress::default(),
        })
    }

    /// Gives up on a claim that will bring no node, and plans again for its pods.
    pub(crate) fn abandon(&mut self, name: &NodeClaimName, reason: &'static str, message: String, now: Timestamp) {
        self.record(name).termination.is_requested = true;
        self.outbox.tell(Notice::warning(Subject::Claim(name.clone()), reason, message), now);
        self.timetable.add_demand(now);
        self.touched.insert(name.clone());
    }
}
