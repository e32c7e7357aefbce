//! What PodDisruptionBudgets mean to a drain that is under way. The Eviction API has the last word.

use tenon_model::{Allowance, Blocker, DisruptionControls, Pod, PodBudget, Text};

/// The budgets that select the pod, by `namespace/name`.
fn covering<'a>(pod: &'a Pod, controls: &'a DisruptionControls) -> impl Iterator<Item = (&'a Text, &'a PodBudget)> {
    let prefix = Text::from(format!("{}/", pod.shape.namespace));
    let near = controls.pod_budgets.range(prefix.clone()..).take_while(move |(id, _)| id.starts_with(&*prefix));
    near.filter(|(_, budget)| budget.selector.matches(&pod.shape.labels))
}

/// The budget behind a refused eviction.
pub(super) fn blocker(pod: &Pod, controls: &DisruptionControls) -> Option<Blocker> {
    let mut ids = covering(pod, controls).map(|(id, _)| id.clone());
    let first = ids.next()?;
    Some(match ids.next() {
        Some(second) => Blocker::OverlappingPdbs(first, second),
        None => Blocker::Pdb(first),
    })
}

/// The same, but only while the budgets as they stand would refuse it again.
pub(super) fn standing_blocker(pod: &Pod, controls: &DisruptionControls) -> Option<Blocker> {
    let is_closed = |(_, budget): (_, &PodBudget)| budget.allowance == Allowance::Reported(0);
    let stands = |by: &Blocker| matches!(by, Blocker::OverlappingPdbs(..)) || covering(pod, controls).any(is_closed);
    blocker(pod, controls).filter(|by| pod.ready && stands(by))
}
