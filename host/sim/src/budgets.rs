//! The disruption controller, which counts the pods of each PodDisruptionBudget, and the Eviction API's rule.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use tenon_model::{Allowance, Pod, PodBudget, Portion, Shape, Text};

use crate::facts::WorkloadId;

#[derive(Default)]
pub(crate) struct Budgets {
    /// By `namespace/name`, as their owners wrote them.
    specs: BTreeMap<Text, PodBudget>,
    counts: BTreeMap<Text, Counts>,
    /// Those whose status may be out of date.
    changed: BTreeSet<Text>,
}

#[derive(Default)]
struct Counts {
    pods: i64,
    healthy: i64,
    /// How many of the pods each controller has. `None` stands for all DaemonSets.
    owners: BTreeMap<Option<WorkloadId>, i64>,
}

struct Status {
    allowed: u32,
    is_met: bool,
}

/// A workload's replicas, or `None` if it has no `scale` subresource.
pub(crate) type Scales<'a> = &'a dyn Fn(WorkloadId) -> Option<u32>;

/// The budgets that select a pod.
pub(crate) fn covering<'a>(
    budgets: &'a BTreeMap<Text, PodBudget>,
    shape: &'a Shape,
) -> impl Iterator<Item = (&'a Text, &'a PodBudget)> {
    let prefix = if budgets.is_empty() { String::new() } else { format!("{}/", shape.namespace) };
    let from_here = budgets.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
    from_here
        .take_while(move |(name, _)| name.starts_with(&prefix))
        .filter(|(_, it)| it.selector.matches(&shape.labels))
}

impl Counts {
    fn add(&mut self, pod: &Pod, workload: Option<WorkloadId>, sign: i64) {
        self.pods += sign;
        self.healthy += if pod.ready && !pod.terminating { sign } else { 0 };
        if pod.shape.owner.is_some() && !pod.shape.is_detached() {
            *self.owners.entry(workload).or_default() += sign;
            self.owners.retain(|_, count| *count != 0);
        }
    }
}

impl Budgets {
    pub fn put<'a>(
        &mut self,
        name: &Text,
        spec: Option<PodBudget>,
        pods: impl Iterator<Item = (&'a Pod, Option<WorkloadId>)>,
    ) {
        self.changed.insert(name.clone());
        let Some(spec) = spec else {
            self.specs.remove(name);
            self.counts.remove(name);
            return;
        };
        let (mut counts, namespace) = (Counts::default(), name.split('/').next());
        pods.filter(|(pod, _)| namespace == Some(&pod.shape.namespace) && spec.selector.matches(&pod.shape.labels))
            .for_each(|(pod, workload)| counts.add(pod, workload, 1));
        self.specs.insert(name.clone(), spec);
        self.counts.insert(name.clone(), counts);
    }

    /// Adds a pod with the sign 1, and removes it with -1.
    pub fn count_pod(&mut self, pod: &Pod, workload: Option<WorkloadId>, sign: i64) {
        for (name, _) in covering(&self.specs, &pod.shape) {
            self.counts.entry(name.clone()).or_default().add(pod, workload, sign);
            self.changed.insert(name.clone());
        }
    }

    pub fn note_scale(&mut self, template: &Shape) {
        self.changed.extend(covering(&self.specs, template).map(|(name, _)| name.clone()));
    }

    /// The budgets that may have changed, as a watch shows them.
    pub fn take_reports(&mut self, scales: Scales<'_>) -> Vec<(Text, Option<PodBudget>)> {
        let changed = std::mem::take(&mut self.changed);
        let report = |name: &Text| {
            let spec = self.specs.get(name)?.clone();
            let Status { allowed, is_met } = self.status(name, scales);
            Some(PodBudget { allowance: Allowance::Reported(allowed), is_met, ..spec })
        };
        changed.into_iter().map(|name| (name.clone(), report(&name))).collect()
    }

    fn status(&self, name: &Text, scales: Scales<'_>) -> Status {
        let Counts { pods, healthy, owners } = &self.counts[name];
        // A percentage or a `maxUnavailable` needs every owner's scale. Without, nothing is allowed.
        let scale = || owners.keys().map(|owner| scales((*owner)?).map(i64::from)).sum::<Option<i64>>().unwrap_or(0);
        let of = |portion: Portion, total: i64| portion.of(total as usize) as i64;
        let (expected, desired) = match self.specs[name].allowance {
            Allowance::MinAvailable(Portion::Count(least)) => (*pods, least.into()),
            Allowance::MinAvailable(least) => (scale(), of(least, scale())),
            Allowance::MaxUnavailable(most) => (scale(), (scale() - of(most, scale())).max(0)),
            // With no spec to go by, what it allowed is taken to stand.
            Allowance::Reported(most) => (scale(), (scale() - i64::from(most)).max(0)),
        };
        let allowed = if expected > 0 { (healthy - desired).max(0) as u32 } else { 0 };
        Status { allowed, is_met: desired > 0 && *healthy >= desired }
    }

    /// The budget for whose sake the Eviction API refuses a running pod, and the reason.
    pub fn refusal<'a>(&'a self, pod: &'a Pod, scales: Scales<'_>) -> Option<(&'a Text, &'static str)> {
        let mut budgets = covering(&self.specs, &pod.shape);
        let (name, spec) = budgets.next()?;
        if budgets.next().is_some() {
            return Some((name, "is not the pod's only one, which the Eviction API does not support"));
        }
        let Status { allowed, is_met } = self.status(name, scales);
        let is_spare = !pod.ready && (spec.spares_only_ready || is_met);
        (!is_spare && allowed == 0).then_some((name, "allows no eviction"))
    }
}
