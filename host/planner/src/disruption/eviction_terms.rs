//! How much the eviction of one pod hurts, and what might stand in its way.

use tenon_model::{PlanInput, Policies, Shape, keys};

use super::pod_budgets::PodBudgets;
use super::workload_counts::WorkloadCounts;
use crate::accounts::weight_with_claims;

/// Its eviction counts as so many of an ordinary replica.
const LONE_REPLICA: f64 = 2.0;
/// A priority with this many more digits adds one eviction.
const DIGITS_OF_PRIORITY: f64 = 6.0;

/// Karpenter's measure of how much an eviction hurts: 1, shifted by deletion cost and priority.
pub(super) fn eviction_cost(shape: &Shape) -> f64 {
    let stated = shape.annotations.get(keys::DELETION_COST).and_then(|cost| cost.parse::<i32>().ok()).unwrap_or(0);
    (1.0 + f64::from(stated) / f64::from(1 << 27) + f64::from(shape.priority) / f64::from(1 << 25)).clamp(0.0, 10.0)
}

/// Whether the pod starts from nothing if it is evicted.
fn loses_its_work(shape: &Shape) -> bool {
    matches!(shape.owner_kind(), None | Some("Job"))
}

/// What an eviction of any pod of one group comes to. A review would otherwise work it out for each pod, several times.
pub(super) struct EvictionTerms {
    /// With that of an ordinary replica as one, unless the pod was moved lately.
    pub hurt: f64,
    pub may_have_moved: bool,
    pub weight: f64,
    pub loses_work: bool,
    /// Whether its annotations or a policy may protect it.
    pub may_be_held: bool,
    /// Whether its gang, its rollout or a PodDisruptionBudget may keep it from being consolidated.
    pub may_be_tied: bool,
}

impl EvictionTerms {
    pub fn new(
        shape: &Shape,
        input: &PlanInput<'_>,
        policies: &dyn Policies,
        (workload_counts, pod_budgets): (&WorkloadCounts<'_>, &PodBudgets<'_>),
    ) -> Self {
        let (replica, cost, loses_work) = (workload_counts.replica(shape), eviction_cost(shape), loses_its_work(shape));
        let digits = if shape.priority > 1 { f64::from(shape.priority).log10() } else { 0.0 };
        let lone = if replica.is_alone && !loses_work { LONE_REPLICA } else { 1.0 };
        Self {
            hurt: cost * (1.0 + digits / DIGITS_OF_PRIORITY) * lone,
            may_have_moved: replica.may_have_moved,
            weight: weight_with_claims(shape, input.devices),
            loses_work: loses_work && cost > 0.0,
            may_be_held: !shape.annotations.is_empty() || policies.may_hold(shape),
            may_be_tied: pod_budgets.may_refuse(shape)
                || workload_counts.rollout(shape).is_some()
                || input.gangs.tying(shape).is_some(),
        }
    }
}
