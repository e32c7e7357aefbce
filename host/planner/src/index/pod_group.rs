//! Pods that are planned alike.

use tenon_model::Shape;
use tenon_pack::{Amounts, Kin};

#[derive(Clone)]
pub(crate) struct PodGroup<'a> {
    pub shape: &'a Shape,
    pub need: Amounts,
    pub kin: Kin,
    /// This and `selections` are indices into the `constraint_sets` and `selection_sets` of the `PlanIndex`.
    pub constraint_set: u32,
    pub selections: u32,
    /// Whether no other group has its constraint set.
    pub(super) has_own_set: bool,
}
