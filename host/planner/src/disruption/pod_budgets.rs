//! Which PodDisruptionBudgets keep a drain from starting. The others only set its pace.

use ahash::AHashMap;
use smallvec::SmallVec;
use tenon_model::{Allowance, Blocker, PlanInput, Pod, PodBudget, Shape, Text};

use super::blocker::Blocked;
use super::workload_counts::WorkloadCounts;

pub(super) struct PodBudgets<'a> {
    budgets: Vec<(&'a Text, &'a PodBudget)>,
    /// Whether each allows an eviction, or will once a pod that is starting is ready.
    is_open: Vec<bool>,
    /// Whether each lets the pods go that are not ready.
    frees_unready: Vec<bool>,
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
        let mut counts = vec![[0_u32; 2]; budgets.len()];
        let mut has_starting_pods = vec![false; budgets.len()];
        for count in &workload_counts.shapes {
            let near = by_namespace.get(&*count.shape.namespace).into_iter().flatten();
            for &index in near.filter(|&&index| budgets[index].1.selector.matches(&count.shape.labels)) {
                let [live, ready] = counts[index];
                counts[index] = [live + count.live, ready + count.ready];
                has_starting_pods[index] |= count.is_starting;
                if !workload_counts.surges(count.shape) {
                    covering.entry(std::ptr::from_ref(count.shape)).or_default().push(index);
                }
            }
        }
        let (mut is_open, mut frees_unready) = (Vec::new(), Vec::new());
        for (((_, budget), [live, ready]), is_starting) in budgets.iter().zip(counts).zip(has_starting_pods) {
            let with_desired = |desired: u32| (ready.saturating_sub(desired), desired > 0 && ready >= desired);
            let (allowed, is_met) = match budget.allowance {
                Allowance::Reported(allowed) => (allowed, budget.is_met),
                Allowance::MinAvailable(least) => with_desired(least.of(live as usize) as u32),
                Allowance::MaxUnavailable(most) => with_desired(live.saturating_sub(most.of(live as usize) as u32)),
            };
            is_open.push(allowed > 0 || is_starting);
            frees_unready.push(is_met || budget.spares_only_ready);
        }
        Self { budgets, is_open, frees_unready, covering }
    }

    fn covering(&self, shape: &Shape) -> &[usize] {
        self.covering.get(&std::ptr::from_ref(shape)).map_or(&[], |budgets| budgets)
    }

    /// Whether some pod of the shape could have a [`standing_refusal`](Self::standing_refusal).
    pub fn may_refuse(&self, shape: &Shape) -> bool {
        let covering = self.covering(shape);
        covering.len() > 1 || covering.iter().any(|&index| !self.is_open[index])
    }

    /// What keeps a pod out of a drain that evicts at the budgets' pace.
    pub fn standing_refusal(&self, pod: &Pod) -> Option<Blocked> {
        let by = match *self.covering(&pod.shape) {
            _ if pod.is_initializing => return None,
            [] => return None,
            [index] if (!pod.ready && self.frees_unready[index]) || self.is_open[index] => return None,
            [index] => Blocker::Pdb(self.budgets[index].0.clone()),
            [first, second, ..] => {
                Blocker::OverlappingPdbs(self.budgets[first].0.clone(), self.budgets[second].0.clone())
            }
        };
        Some(Blocked::pod(pod, by, None))
    }
}
