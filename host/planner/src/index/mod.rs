//! A [`PlanInput`] in the form that planning needs. Strings are compared here, once, and never again.
//!
//! Pods of one shape form a [`PodGroup`], and groups that differ only in size share a [`ConstraintSet`]. They can go to
//! new nodes (`offerings`) or to `existing` ones. `rows` selects from both by label and taint.

mod cache;
mod constraint_set;
mod dimensions;
mod existing;
mod hours;
mod limits;
mod offerings;
mod placeable;
mod rows;
mod selections;
mod topology;
mod variants;

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{Circumstances, NodeName, PlanInput, Pod, Policies, PoolOfferings, Reason, Shape};
use tenon_pack::{Amounts, Kin};

pub use self::cache::OfferingCache;
pub(crate) use self::constraint_set::{ConstraintSet, Filter};
pub(crate) use self::dimensions::Dimensions;
pub(crate) use self::existing::ExistingNodes;
pub(crate) use self::hours::openings;
pub(crate) use self::offerings::OfferingIndex;
pub(crate) use self::placeable::Placeable;
pub(crate) use self::rows::MaskId;
pub(crate) use self::selections::Selections;
pub(crate) use self::topology::{CellCache, Cells, Domains, Rule, Topology, TopologyTerms};
use crate::grouping::distinct;
use crate::options::Options;

pub(crate) struct PlanIndex<'a> {
    pub input: &'a PlanInput<'a>,
    /// Those of the [`Placeable`]. Elsewhere a `u32` pod is a position here.
    pub pods: &'a [&'a Pod],
    /// For each of `pods`, its index in `groups`.
    pub group_of: Vec<u32>,
    pub groups: Vec<PodGroup<'a>>,
    pub constraint_sets: Vec<ConstraintSet<'a>>,
    /// The policies' distinct answers. Groups with equal answers share one.
    pub selection_sets: Vec<Selections>,
    pub dimensions: Dimensions,
    pub offerings: &'a mut OfferingIndex,
    /// The offerings that are not sold out.
    pub available: MaskId,
    pub existing: ExistingNodes<'a>,
    pub topology: Topology<'a>,
    pub cells: CellCache,
}

pub(crate) struct PodGroup<'a> {
    pub shape: &'a Shape,
    pub need: Amounts,
    pub kin: Kin,
    /// This and `selections` are indices into the `constraint_sets` and `selection_sets` of the [`PlanIndex`].
    pub constraint_set: u32,
    pub selections: u32,
}

impl<'a> PlanIndex<'a> {
    pub fn new(
        input: &'a PlanInput<'a>,
        pool_offerings: &[Arc<PoolOfferings>],
        placeable: &'a Placeable<'a>,
        required: &[(NodeName, Reason)],
        policies: &dyn Policies,
        offering_cache: &'a mut OfferingCache,
        options: Options,
    ) -> Self {
        let pods = &placeable.pods[..];
        let kinds = pods.iter().enumerate().map(|(position, pod)| (&*pod.shape, placeable.circumstances(position)));
        let (kinds, group_of) = distinct(kinds, |&(shape, circumstances)| (std::ptr::from_ref(shape), circumstances));
        let (set_kinds, constraint_set_of) = distinct(kinds.iter().copied(), |&(shape, circumstances)| {
            (constraint_set::identity(shape), input.why_unroutable(shape), circumstances)
        });
        let shapes_of =
            |kinds: &[(&'a Shape, _)]| -> Vec<&'a Shape> { kinds.iter().map(|(shape, _)| *shape).collect() };
        let (shapes, examples) = (shapes_of(&kinds), shapes_of(&set_kinds));

        let dimensions = Dimensions::new(&shapes, &examples, input.storage);
        let offerings = offering_cache.open(input, pool_offerings, &examples, required, &dimensions, options.simd);
        let mut existing = ExistingNodes::new(input, offerings, &dimensions, options.simd);
        let (topology, terms) = Topology::new(input, &examples, offerings, &mut existing);
        let available = offerings.available(input.unavailable);
        let constraint_set = |((shape, circumstances), terms): ((_, Option<&Circumstances>), _)| {
            let circumstances = circumstances.copied().unwrap_or_default();
            let mut set = ConstraintSet::new(shape, circumstances, terms, input, &dimensions, offerings, &mut existing);
            set.offerings = offerings.rows.and(set.offerings, available);
            set
        };
        let constraint_sets: Vec<ConstraintSet<'a>> = set_kinds.into_iter().zip(terms).map(constraint_set).collect();

        let pool_selections = policies.select_instances(pool_offerings, &shapes, input.namespaces).unwrap_or_default();
        let (answers, selections_of) = distinct(pool_selections.iter(), |it| Arc::as_ptr(it).cast::<()>());
        let mut selection_sets: Vec<Selections> =
            answers.iter().map(|answer| Selections::new(answer, offerings)).collect();
        if selection_sets.is_empty() {
            selection_sets.push(Selections::new(&[], offerings));
        }

        let group = |(position, (shape, constraint_set)): (usize, (&'a Shape, u32))| {
            let mut need = dimensions.amounts(&shape.requests);
            constraint_sets[constraint_set as usize].attachments.iter().for_each(|&dimension| need[dimension] += 1);
            let selections = selections_of.get(position).copied().unwrap_or(0);
            PodGroup { shape, need, kin: Kin::default(), constraint_set, selections }
        };
        let groups = shapes.into_iter().zip(constraint_set_of).enumerate().map(group).collect();
        Self {
            input,
            pods,
            group_of,
            groups,
            constraint_sets,
            selection_sets,
            dimensions,
            offerings,
            available,
            existing,
            topology,
            cells: CellCache::default(),
        }
    }

    /// Finds which groups belong on the same nodes, and which are replicas of each other.
    pub fn find_kin(&mut self, policies: &dyn Policies, now: Timestamp) {
        let (examples, _) = distinct(self.pods.iter().zip(&self.group_of), |&(_, group)| *group);
        let cohorts = hours::cohorts(examples.iter().map(|(pod, _)| **pod), policies, self.input.namespaces, now);
        let (_, owners) = distinct(self.groups.iter().map(|it| it.shape), |shape| (&shape.namespace, &shape.owner));
        for ((group, cohort), owner) in self.groups.iter_mut().zip(cohorts).zip(owners) {
            group.kin = Kin { cohort, owner: group.shape.is_replicated().then_some(owner) };
        }
    }

    pub fn constraint_set(&self, group: u32) -> &ConstraintSet<'a> {
        &self.constraint_sets[self.groups[group as usize].constraint_set as usize]
    }

    /// Each hard constraint of the group, with the offerings that pass it.
    pub fn filters(&mut self, group: u32) -> Vec<(MaskId, Filter<'a>)> {
        let PodGroup { shape, constraint_set, .. } = self.groups[group as usize];
        let ConstraintSet { terms, circumstances, .. } = &self.constraint_sets[constraint_set as usize];
        constraint_set::filters(shape, *circumstances, terms, self.input, self.offerings)
    }

    /// Leaves an overdue group to the platform's policies alone, and says whether that changes anything.
    pub fn overrule_team(&mut self, group: u32) -> bool {
        let is_overruled = self.constraint_set(group).circumstances.is_overdue && self.selections(group).has_a_teams();
        if is_overruled {
            let selections = &mut self.groups[group as usize].selections;
            let platforms = self.selection_sets[*selections as usize].of_the_platform(self.offerings);
            *selections = self.selection_sets.len() as u32;
            self.selection_sets.push(platforms);
        }
        is_overruled
    }

    pub fn selections(&self, group: u32) -> &Selections {
        &self.selection_sets[self.groups[group as usize].selections as usize]
    }
}
