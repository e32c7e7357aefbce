//! From a plan's launches to NodeClaims.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{
    Launch, LaunchRequest, NodeClaim, NodeClaimName, NodeClaimStatus, NodePoolName, NodeType, PodId, Reservation,
    Resources, Shape, ShapeHash, is_booked, keys,
};

use super::tokens::share_tokens;
use super::{Fallback, NodeClaims};
use crate::command::{Event, Subject};
use crate::effects::Effects;
use crate::state::State;

/// With the suffix, a name is short enough to be a label's value.
const LONGEST_PREFIX: usize = 54;
const MOST_PODS_NAMED: usize = 5;

impl NodeClaims {
    /// Returns the claim of each launch that got one.
    pub fn add_launches<'a>(
        &mut self,
        launches: &[&'a Launch],
        mut fallbacks: BTreeMap<NodePoolName, Fallback>,
        state: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) -> Vec<(&'a Launch, NodeClaimName)> {
        let stand_ins = state.resources.gangs.requests.all_stand_ins().filter(|_| !launches.is_empty());
        let booked = stand_ins.map(|pod| (&pod.id, &*pod.shape)).collect();
        let with_claim = |&launch: &&'a Launch| {
            Some((launch, claim_for(launch, &booked, fallbacks.get_mut(&launch.node_pool), state, effects, now)?))
        };
        let (launches, mut claims): (Vec<&Launch>, Vec<NodeClaim>) = launches.iter().filter_map(with_claim).unzip();
        share_tokens(&mut claims);
        for (launch, claim) in launches.iter().zip(&claims) {
            effects
                .outbox
                .raise(Event::normal(Subject::NodeClaim(claim.name.clone()), "Launching", describe(launch)), now);
        }
        let added = launches.into_iter().zip(claims.iter().map(|claim| claim.name.clone())).collect();
        claims.into_iter().for_each(|claim| self.add(claim, effects));
        added
    }
}

fn describe(launch: &Launch) -> String {
    let Launch { capacity_type, instance_type, node_pool, price_per_hour, .. } = launch;
    let zone = launch.zone.as_ref().map(|zone| format!(" in {zone}")).unwrap_or_default();
    let named = launch.real_pods().take(MOST_PODS_NAMED).map(PodId::as_str).collect::<Vec<_>>().join(", ");
    let purpose = match launch.real_pods().count() {
        0 if launch.pods.iter().any(is_booked) => "for a ProvisioningRequest".into(),
        0 => "as spare capacity".into(),
        1 => format!("for pod {named}"),
        count @ ..=MOST_PODS_NAMED => format!("for {count} pods: {named}"),
        count => format!("for {count} pods: {named} and others"),
    };
    format!(
        "Pool {node_pool} launches one {capacity_type} {instance_type}{zone} at ${price_per_hour:.4} an hour, {purpose}."
    )
}

/// `None` if the pool no longer has the launch's offering.
fn claim_for(
    launch: &Launch,
    booked: &AHashMap<&PodId, &Shape>,
    fallback: Option<&mut Fallback>,
    state: &State,
    effects: &mut Effects,
    now: Timestamp,
) -> Option<NodeClaim> {
    let (suffix, token) = (effects.random_word(8, 36), effects.random_word(32, 16));
    let offered = state.offerings.of_pool(&launch.node_pool)?;
    let offering = offered.find(&launch.instance_type, launch.zone.as_deref(), &launch.capacity_type)?;
    let (pool, node_type) = (&offered.pool, offered.node_type(offering));

    let mut reservations: BTreeMap<ShapeHash, u32> = BTreeMap::new();
    let mut requested = Resources::default();
    let shape_of = |pod: &PodId| state.cluster.pods.get(pod).map(|it| &*it.pod.shape).or(booked.get(pod).copied());
    for shape in launch.pods.iter().filter_map(shape_of) {
        *reservations.entry(shape.digest()).or_default() += 1;
        requested.raise_to(&shape.requests);
    }
    let is_from_a_plugin = |name: &str| {
        name.contains('/')
            && ![keys::ATTACHMENTS_PREFIX, keys::DEVICE_CLASS_PREFIX].iter().any(|prefix| name.starts_with(prefix))
    };
    let is_in_doubt = |name: &str| is_from_a_plugin(name) || name.starts_with(keys::HUGE_PAGES_PREFIX);
    let awaited = requested.iter().filter(|(name, amount)| *amount > 0 && is_in_doubt(name));

    let labels = offered.node_labels(offering).with(launch.labels.iter().map(|(k, v)| (k.clone(), v.clone())));
    let is_earned = |key: &str| keys::REGISTERED.contains(&key) || keys::INITIALIZED.contains(&key);
    let prefix: String = pool.name.as_str().chars().take(LONGEST_PREFIX).collect();
    let mut claim = NodeClaim {
        name: format!("{}-{suffix}", prefix.trim_end_matches('.')).into(),
        pool: pool.name.clone(),
        adopted: false,
        request: LaunchRequest {
            token: token.into(),
            others: 0,
            class: pool.class.clone(),
            instance_types: [&launch.instance_type].into_iter().chain(&launch.alternatives).cloned().collect(),
            zone: launch.zone.clone(),
            capacity_type: launch.capacity_type.clone(),
            labels: labels.iter().filter(|(key, _)| !is_earned(key)).map(|(k, v)| (k.clone(), v.clone())).collect(),
            taints: pool.taints.clone(),
            capacity: node_type.capacity.clone(),
            allocatable: node_type.allocatable.clone(),
            price_per_hour: launch.price_per_hour,
            last_good: None,
        },
        reservations: reservations.into_iter().map(|(shape, count)| Reservation { shape, count }).collect(),
        awaited_resources: awaited.map(|(name, _)| name).chain(&launch.drivers).cloned().collect(),
        startup_taints: pool.startup_taints.clone(),
        annotations: pool.annotations.clone(),
        created_at: now,
        template: state.resources.template_digest(pool)?,
        deleted_at: None,
        status: NodeClaimStatus::default(),
    };
    if let Some(fallback) = fallback {
        state.resources.daemons.values().for_each(|daemon| requested.add(&daemon.requests));
        let plain = NodeType::new(node_type.instance.clone(), &offered.class.sizing);
        fallback.apply(&mut claim, pool, (node_type, &plain), &requested);
    }
    Some(claim)
}
