//! The pods that the workloads want. A rollout's surge, and pods that are ending, are not among them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tenon_model::{Pod, PodId, Shape, keys};
use tenon_planner::cost_weight;

use crate::workloads::{Controller, Kind, WorkloadPart};
use crate::world::World;

#[derive(Default)]
pub(super) struct Demand {
    /// Each pod of a StatefulSet has an entry, and any other workload has one in all.
    parts: BTreeMap<WorkloadPart, (Arc<Shape>, Size)>,
    pub size: Size,
    /// The load that has come or gone since the run began.
    pub turnover: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub pods: u64,
    /// In CPUs, or their equal in memory and GPUs.
    pub load: f64,
    /// Equal for pods that a plan cannot tell apart, such as those of a CronJob's runs.
    pub digest: u64,
}

/// So many pods of a shape, with the ordinal if they are one of a StatefulSet.
type Replicas = (Option<u32>, Arc<Shape>, u32);

impl Demand {
    pub fn update(&mut self, (id, ordinal): WorkloadPart, world: &World) {
        let outdated = (id, ordinal)..=(id, ordinal.or(Some(u32::MAX)));
        let removed = self.parts.extract_if(outdated, |_, _| true);
        let old = removed.fold(Size::default(), |sum, (_, (_, size))| sum.plus(size));
        let wanted = world.controllers.by_id.get(&id).map(|it| wanted_by(it, ordinal, world)).unwrap_or_default();
        let mut new = Size::default();
        for (ordinal, shape, count) in wanted.into_iter().filter(|(.., count)| *count > 0) {
            let size = Size::of(&shape, count);
            new = new.plus(size);
            self.parts.insert((id, ordinal), (shape, size));
        }
        self.turnover += (new.load - old.load).abs();
        let pods = self.size.pods + new.pods - old.pods;
        self.size = Size {
            pods,
            load: if pods == 0 { 0.0 } else { self.size.load + (new.load - old.load) },
            digest: self.size.digest.wrapping_add(new.digest).wrapping_sub(old.digest),
        };
    }

    /// All of them, as if they had just been created.
    pub fn pods(&self) -> Vec<Pod> {
        let shapes = self.parts.values().flat_map(|(shape, size)| std::iter::repeat_n(shape, size.pods as usize));
        let pod = |(index, shape): (usize, &Arc<Shape>)| {
            Pod::pending(PodId::from(format!("{}/pod-{index}", shape.namespace)), shape.clone())
        };
        shapes.enumerate().map(pod).collect()
    }
}

impl Size {
    fn of(shape: &Shape, count: u32) -> Self {
        let pods = u64::from(count);
        Self { pods, load: cost_weight(shape) * f64::from(count), digest: digest(shape).wrapping_mul(pods) }
    }

    fn plus(self, other: Self) -> Self {
        let digest = self.digest.wrapping_add(other.digest);
        Self { pods: self.pods + other.pods, load: self.load + other.load, digest }
    }
}

/// `only` narrows a StatefulSet to one ordinal.
fn wanted_by(controller: &Controller, only: Option<u32>, world: &World) -> Vec<Replicas> {
    let Controller { name, revision, replicas, .. } = controller;
    match &controller.kind {
        Kind::Deployment(_) => vec![(None, revision.shape.clone(), *replicas)],
        // Each has volumes of its own, which keep it in their zone.
        Kind::StatefulSet(stateful_set) => {
            let replica = |ordinal| match world.pods.get(&PodId::from(format!("{name}-{ordinal}"))) {
                Some(it) => (Some(ordinal), it.pod.shape.clone(), 1),
                None => (Some(ordinal), Arc::new(stateful_set.future_pod(name, revision, ordinal)), 1),
            };
            let ordinals = stateful_set.ordinals(*replicas);
            match only {
                Some(ordinal) => Vec::from_iter(ordinals.contains(&ordinal).then(|| replica(ordinal))),
                None => ordinals.map(replica).collect(),
            }
        }
        Kind::Pod | Kind::Job(_) => {
            // A pod that works for a set time would end sooner if it did not wait, so its wait does not count.
            let counts = |id: &&PodId| {
                let pod = &world.pods[*id].pod;
                !pod.terminating && (pod.node.is_some() || world.run_time(&world.facts[*id]).is_none())
            };
            vec![(None, revision.shape.clone(), controller.pods.iter().filter(counts).count() as u32)]
        }
        Kind::CronJob(_) | Kind::Ended => Vec::new(),
    }
}

fn digest(shape: &Shape) -> u64 {
    const INCIDENTAL: [&str; 5] =
        [keys::TEMPLATE_HASH, keys::ROLLOUT_HASH, keys::REVISION_HASH, keys::ZONE, keys::REGION];
    let mut hasher = DefaultHasher::new();
    (&shape.namespace, &shape.annotations, &shape.requests, shape.priority, &shape.constraints).hash(&mut hasher);
    shape.labels.iter().filter(|(key, _)| !INCIDENTAL.contains(&&***key)).for_each(|label| label.hash(&mut hasher));
    hasher.finish()
}
