//! The node classes as they were last resolved, which launches go by.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tenon_crd::{ClusterStatus, EC2NodeClassSpec, NodeClassStatus};
use tenon_model::{ClassRef, InstanceType, Sizing, Text, UNAVAILABLE_FOR};

use crate::class::support::Family;
use crate::common::lock;

/// How long a launch that EC2 refused keeps its class from being ready, unless the class is edited.
pub(crate) const REFUSAL_LASTS: Duration = Duration::from_secs(300);

/// A class of instances that is ready.
pub(crate) struct Resolved {
    pub spec: EC2NodeClassSpec,
    pub family: Family,
    pub sizing: Sizing,
    pub cluster_name: String,
    pub cluster: ClusterStatus,
    pub is_on_outpost: bool,
    pub status: NodeClassStatus,
}

impl Resolved {
    pub fn image_for(&self, instance: &InstanceType) -> Option<Text> {
        self.status.amis.iter().map(|status| status.image()).find(|image| image.suits(instance)).map(|image| image.id)
    }
}

#[derive(Default)]
pub(crate) struct Classes {
    pub states: Mutex<BTreeMap<ClassRef, State>>,
    /// By subnet: the addresses left, less one for each launch since it was looked up.
    pub room: Mutex<BTreeMap<String, i32>>,
    /// The subnets that a launch found full, with when.
    pub full: Mutex<BTreeMap<String, Instant>>,
    pub doubted: tokio::sync::Notify,
}

#[derive(Default)]
pub(crate) struct State {
    pub spec: Value,
    pub resolved: Option<Arc<Resolved>>,
    /// The Fargate profile that its spec calls for.
    pub profile: Option<String>,
    /// Whether EC2 has said that it would launch this spec.
    pub has_passed_dry_run: bool,
    pub refusal: Option<(String, Instant)>,
    /// Since when launches have not found its instance profile.
    pub profile_missed_since: Option<Instant>,
}

impl Classes {
    pub fn with<T>(&self, class: &ClassRef, visit: impl FnOnce(&mut State) -> T) -> T {
        visit(lock(&self.states).entry(class.clone()).or_default())
    }

    pub fn any_selects_reservations(&self) -> bool {
        let states = lock(&self.states);
        states.values().flat_map(|it| &it.resolved).any(|it| !it.spec.capacity_reservation_selector_terms.is_empty())
    }

    pub fn keep_only(&self, classes: &BTreeSet<ClassRef>) {
        lock(&self.states).retain(|class, _| classes.contains(class));
    }

    pub fn refuse(&self, class: &ClassRef, why: String) {
        self.with(class, |state| state.refusal = Some((why, Instant::now())));
        self.doubted.notify_one();
    }

    pub fn note_room(&self, id: &str, room: i32) {
        lock(&self.room).insert(id.into(), room);
    }

    pub fn note_full(&self, subnet: &str) {
        lock(&self.full).insert(subnet.into(), Instant::now());
    }

    /// Takes `count` from the subnet that has the most room.
    pub fn take_room<'a>(&self, ids: impl Iterator<Item = &'a str>, count: i32) -> Option<&'a str> {
        let (mut room, mut full) = (lock(&self.room), lock(&self.full));
        full.retain(|_, since| since.elapsed() < UNAVAILABLE_FOR.unsigned_abs());
        let best = ids.filter(|id| !full.contains_key(*id)).max_by_key(|id| room.get(*id).copied())?;
        room.entry(best.into()).and_modify(|room| *room = room.saturating_sub(count));
        Some(best)
    }
}
