//! The pods that the workloads want. A rollout's surge, and pods that are ending, are not among them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tenon_model::{Pod, PodId, Shape, keys};
use tenon_planner::cost_weight;

use crate::facts::WorkloadId;
use crate::workloads::{Controller, Kind};
use crate::world::World;

#[derive(Default)]
pub(super) struct Demand {
    by_workload: BTreeMap<WorkloadId, (Vec<Replicas>, Size)>,
    pub size: Size,
    /// The load that has come or gone since the run began.
    pub turnover: f64,
}

type Replicas = (Arc<Shape>, u32);

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub pods: u64,
    /// In CPUs, or their equal in memory and GPUs.
    pub load: f64,
    /// Equal for pods that a plan cannot tell apart, such as those of a CronJob's runs.
    pub digest: u64,
}

impl Demand {
    pub fn update(&mut self, id: WorkloadId, world: &World) {
        let mut wanted = world.controllers.by_id.get(&id).map(|it| wanted_by(it, world)).unwrap_or_default();
        wanted.retain(|(_, count)| *count > 0);
        let new = Size::of(&wanted);
        let replaced =
            if wanted.is_empty() { self.by_workload.remove(&id) } else { self.by_workload.insert(id, (wanted, new)) };
        let old = replaced.map(|(_, size)| size).unwrap_or_default();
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
        let all = self.by_workload.values().flat_map(|(wanted, _)| wanted);
        let shapes = all.flat_map(|(shape, count)| std::iter::repeat_n(shape, *count as usize));
        let pod = |(index, shape): (usize, &Arc<Shape>)| {
            Pod::pending(PodId::from(format!("{}/pod-{index}", shape.namespace)), shape.clone())
        };
        shapes.enumerate().map(pod).collect()
    }
}

impl Size {
    fn of(wanted: &[Replicas]) -> Self {
        wanted.iter().fold(Self::default(), |sum, (shape, count)| Self {
            pods: sum.pods + u64::from(*count),
            load: sum.load + cost_weight(shape) * f64::from(*count),
            digest: sum.digest.wrapping_add(digest(shape).wrapping_mul(u64::from(*count))),
        })
    }
}

fn wanted_by(controller: &Controller, world: &World) -> Vec<Replicas> {
    let Controller { name, revision, replicas, .. } = controller;
    match &controller.kind {
        Kind::Deployment(_) => vec![(revision.shape.clone(), *replicas)],
        // Each has volumes of its own, which keep it in their zone.
        Kind::StatefulSet(stateful_set) => {
            let shape = |ordinal| match world.pods.get(&PodId::from(format!("{name}-{ordinal}"))) {
                Some(it) => it.pod.shape.clone(),
                None => Arc::new(stateful_set.future_pod(name, revision, ordinal)),
            };
            stateful_set.ordinals(*replicas).map(|ordinal| (shape(ordinal), 1)).collect()
        }
        Kind::Pod | Kind::Job(_) => {
            // A pod that works for a set time would end sooner if it did not wait, so its wait does not count.
            let counts = |id: &&PodId| {
                let pod = &world.pods[*id].pod;
                !pod.terminating && (pod.node.is_some() || world.run_time(&world.facts[*id]).is_none())
            };
            vec![(revision.shape.clone(), controller.pods.iter().filter(counts).count() as u32)]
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
