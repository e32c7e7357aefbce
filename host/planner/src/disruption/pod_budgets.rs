//! PodDisruptionBudgets, counted over everything that a plan evicts.

use ahash::AHashMap;
use smallvec::SmallVec;
use tenon_model::{Allowance, Blocker, PlanInput, Pod, PodBudget, Shape, Text};

use super::blocker::Blocked;
use super::workload_counts::WorkloadCounts;

pub(super) struct PodBudgets<'a> {
    budgets: Vec<(&'a Text, &'a PodBudget)>,
    left: Vec<u32>,
    covering: AHashMap<*const Shape, SmallVec<[usize; 1]>>,
}

impl<'a> PodBudgets<'a> {
    pub fn new(input: &PlanInput<'a>, workload_counts: &WorkloadCounts<'_>) -> Self {
        let budgets: Vec<_> = input.controls.pod_budgets.iter().collect();
        let mut by_namespace = AHashMap::<&str, Vec<usize>>::new();
        for (index, (id, _)) in budgets.iter().enumerate() {
            by_namespace.entry(id.split('/').next().unwrap_or_default()).or_default().push(index);
        }
        let mut covering = AHashMap::<_, SmallVec<_>>::new();
        let mut counts = vec![[0_u32; 3]; budgets.len()];
        for count in &workload_counts.shapes {
            let near = by_namespace.get(&*count.shape.namespace).into_iter().flatten();
            for &index in near.filter(|&&index| budgets[index].1.selector.matches(&count.shape.labels)) {
                let [live, ready, displaced] = counts[index];
                counts[index] = [live + count.live, ready + count.ready, displaced + count.displaced];
                if !workload_counts.surges(count.shape) {
                    covering.entry(std::ptr::from_ref(count.shape)).or_default().push(index);
                }
            }
        }
        let left = |((_, budget), [live, ready, displaced]): (&(_, &PodBudget), [u32; 3])| {
            let allowed = match budget.allowance {
                Allowance::Reported(allowed) => allowed,
                Allowance::MinAvailable(least) => ready.saturating_sub(least.of(live as usize) as u32),
                Allowance::MaxUnavailable(most) => (most.of(live as usize) as u32).saturating_sub(live - ready),
            };
            allowed.saturating_sub(displaced)
        };
        Self { left: budgets.iter().zip(counts).map(left).collect(), budgets, covering }
    }

    fn covering(&self, pod: &Pod) -> &[usize] {
        self.covering.get(&std::sync::Arc::as_ptr(&pod.shape)).map_or(&[], |budgets| budgets)
    }

    /// The pods that the Eviction API would refuse if `pods` were evicted in order, by position.
    pub fn refused<'s>(
        &'s self,
        pods: impl Iterator<Item = &'s Pod> + 's,
    ) -> impl Iterator<Item = (usize, Blocked)> + 's {
        let mut taken = AHashMap::<usize, u32>::new();
        pods.enumerate().take_while(|_| !self.covering.is_empty()).filter_map(move |(position, pod)| {
            let by = match *self.covering(pod) {
                [] => return None,
                [index] => {
                    let ((id, budget), taken) = (self.budgets[index], taken.entry(index).or_default());
                    if *taken < self.left[index] || (!pod.ready && budget.spares_only_ready) {
                        *taken += u32::from(pod.ready);
                        return None;
                    }
                    Blocker::Pdb(id.clone())
                }
                [first, second, ..] => {
                    Blocker::OverlappingPdbs(self.budgets[first].0.clone(), self.budgets[second].0.clone())
                }
            };
            Some((position, Blocked::pod(pod, by, None)))
        })
    }

    pub fn spend(&mut self, pod: &Pod) {
        if let ([index], true) = (self.covering(pod), pod.ready) {
            let index = *index;
            self.left[index] = self.left[index].saturating_sub(1);
        }
    }
}
