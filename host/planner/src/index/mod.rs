//! A [`PlanInput`] in the form that planning needs. Strings are compared here, once, and never again.
//!
//! Pods of one shape form a [`PodGroup`], and groups that differ only in size share a [`ConstraintSet`]. They can go to
//! new nodes (`offerings`) or to `existing` ones. `rows` selects from both by label and taint.

mod cache;
mod claims;
mod committed;
mod constraint_set;
mod daemons;
mod dimensions;
mod existing;
mod hours;
mod limits;
mod offerings;
mod placeable;
mod pod_group;
mod rows;
mod selections;
mod surcharges;
mod topology;
mod variants;
mod volumes;

use std::borrow::Cow;
use std::sync::Arc;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_devices::{Expectations, Inventory};
use tenon_model::{
    Circumstances, ClusterFacts, NodeName, PlanInput, Pod, Policies, PoolOfferings, Reason, Resources, Shape,
    UnfitDaemonSet,
};
use tenon_pack::Kin;

pub use self::cache::OfferingCache;
use self::claims::{Claims, Demands, Regrouping, Survey};
use self::committed::Committed;
use self::constraint_set::Kind;
pub(crate) use self::constraint_set::{ConstraintSet, Filter};
pub(crate) use self::dimensions::Dimensions;
pub(crate) use self::existing::{ExistingNodes, offering_of};
pub(crate) use self::hours::openings;
pub(crate) use self::offerings::OfferingIndex;
pub(crate) use self::placeable::Placeable;
pub(crate) use self::pod_group::PodGroup;
pub(crate) use self::rows::{Column, MaskId};
pub(crate) use self::selections::Selections;
pub(crate) use self::topology::{CellCache, Cells, Domains, Rule, Topology, TopologyTerms};
pub(crate) use self::variants::why_left_out;
use self::volumes::Places;
pub(crate) use self::volumes::{FreeVolumes, Picks, Reach};
use crate::bill::Tariff;
use crate::grouping::distinct;
use crate::options::Options;

pub(crate) struct PlanIndex<'a> {
    pub input: &'a PlanInput<'a>,
    pub facts: &'a dyn ClusterFacts,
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
    pub committed: Committed,
    pub volumes: FreeVolumes<'a>,
    pub topology: Topology<'a>,
    pub cells: CellCache,
    pub claims: Claims,
    pub expectations: Expectations,
    pub threads: usize,
}

impl<'a> PlanIndex<'a> {
    pub fn new(
        (input, facts): (&'a PlanInput<'a>, &'a dyn ClusterFacts),
        pool_offerings: &[Arc<PoolOfferings>],
        placeable: &'a Placeable<'a>,
        required: &[(NodeName, Reason)],
        policies: &dyn Policies,
        offering_cache: &'a mut OfferingCache,
        (now, options): (Timestamp, Options),
    ) -> Self {
        let pods = &placeable.pods[..];
        let (kinds, group_of) = placeable.kinds();
        let shapes: Vec<&'a Shape> = kinds.iter().map(|(shape, _)| *shape).collect();
        let requests_of = |&(shape, circumstances): &(&'a Shape, &Circumstances)| {
            let grown = circumstances.grows.then(|| input.pod_templates.of_successor(shape)).flatten();
            grown.map_or(Cow::Borrowed(&shape.requests), Cow::Owned)
        };
        let requests: Vec<Cow<'a, Resources>> = kinds.iter().map(requests_of).collect();

        let (OfferingCache { kept, matcher }, expectations) = (offering_cache, Expectations::new(input, now));
        let may_need_devices = |shape: &&Shape| {
            shape.has_claims()
                || (!input.devices.classes.is_empty() && shape.requests.iter().any(|(name, _)| name.contains('/')))
        };
        let survey = shapes
            .iter()
            .any(may_need_devices)
            .then(|| Survey::new(input, &expectations, Inventory::new(input.devices, matcher)));
        let demands = survey.as_ref().map(|survey| Demands::new(input, pods, &group_of, survey));
        let needs = requests.iter().map(AsRef::as_ref).chain(demands.iter().flat_map(Demands::needs));
        let dimensions = Dimensions::new(needs, &shapes, input, pool_offerings, survey.as_ref());

        let set_kinds = kinds.iter().zip(&requests).map(|(&(shape, circumstances), requests)| Kind {
            shape,
            circumstances: *circumstances,
            lacking: dimensions.lacking(requests),
        });
        let (set_kinds, constraint_set_of) = distinct(set_kinds, |it| {
            (constraint_set::identity(it.shape), input.why_unroutable(it.shape), it.circumstances, it.lacking.clone())
        });
        let examples: Vec<&'a Shape> = set_kinds.iter().map(|it| it.shape).collect();

        let offerings = kept.open(input, pool_offerings, &examples, required, &dimensions, options.simd);
        let mut existing = ExistingNodes::new(input, offerings, &dimensions, survey.as_ref(), options.simd);
        let (topology, terms) = Topology::new(input, &examples, offerings, &mut existing);
        let available = offerings.available(input.unavailable);
        let others = input.nodes.iter().filter(|node| node.managed.is_none());
        let tariff = Tariff::new(pool_offerings).with_commitments(
            input.commitments,
            (input.catalog, pool_offerings),
            others,
            now,
        );
        let committed = Committed::new(tariff, offerings, &existing);
        let mut volumes = FreeVolumes::default();
        let mut places = Places { storage: input.storage, offerings, existing: &mut existing, now };
        let constraint_set = |(kind, terms)| {
            let mut set = ConstraintSet::new(kind, terms, input, &dimensions, &mut volumes, &mut places);
            set.offerings = places.offerings.rows.and(set.offerings, available);
            set
        };
        let constraint_sets: Vec<ConstraintSet<'a>> = set_kinds.into_iter().zip(terms).map(constraint_set).collect();

        let pool_selections = policies.select_instances(pool_offerings, &shapes, facts).unwrap_or_default();
        let (answers, selections_of) = distinct(pool_selections.iter(), |it| Arc::as_ptr(it).cast::<()>());
        let mut selection_sets: Vec<Selections> =
            answers.iter().map(|answer| Selections::new(answer, offerings)).collect();
        if selection_sets.is_empty() {
            selection_sets.push(Selections::new(&[], offerings));
        }

        let group = |(position, (shape, constraint_set)): (usize, (&'a Shape, u32))| {
            let mut need = dimensions.amounts(&requests[position]);
            constraint_sets[constraint_set as usize].attachments.iter().for_each(|&dimension| need[dimension] += 1);
            let selections = selections_of.get(position).copied().unwrap_or(0);
            PodGroup { shape, need, kin: Kin::default(), constraint_set, selections, has_own_set: false }
        };
        let groups = shapes.into_iter().zip(constraint_set_of).enumerate().map(group).collect();
        let mut index = Self {
            input,
            facts,
            pods,
            group_of,
            groups,
            constraint_sets,
            selection_sets,
            dimensions,
            offerings,
            available,
            existing,
            committed,
            volumes,
            topology,
            cells: CellCache::default(),
            claims: Claims::default(),
            expectations,
            threads: options.threads,
        };
        demands.into_iter().zip(&survey).for_each(|(demands, survey)| index.regrouping().add_claims(demands, survey));
        index
    }

    fn regrouping(&mut self) -> Regrouping<'_, 'a> {
        Regrouping {
            input: self.input,
            pods: self.pods,
            dimensions: &self.dimensions,
            expectations: &self.expectations,
            selection_sets: &self.selection_sets,
            group_of: &mut self.group_of,
            groups: &mut self.groups,
            constraint_sets: &mut self.constraint_sets,
            offerings: self.offerings,
            existing: &mut self.existing,
            claims: &mut self.claims,
        }
    }

    /// Finds which groups belong on the same nodes, and which are replicas of each other.
    pub fn find_kin(&mut self, policies: &dyn Policies, now: Timestamp) {
        let may_be_held: Vec<bool> = self.groups.iter().map(|it| policies.may_hold(it.shape)).collect();
        let held = self.pods.iter().zip(&self.group_of).filter(|&(_, &group)| may_be_held[group as usize]);
        let (examples, _) = distinct(held, |&(_, group)| *group);
        let cohorts = hours::cohorts(examples.iter().map(|(pod, _)| **pod), policies, self.facts, now);
        // The ways to meet a pod's claims are groups of one shape.
        let shapes = examples.iter().map(|(pod, _)| Arc::as_ptr(&pod.shape));
        let cohorts: AHashMap<*const Shape, _> = shapes.zip(cohorts).collect();
        let workloads =
            self.groups.iter().map(|it| it.shape.is_replicated().then_some((&it.shape.namespace, &it.shape.owner)));
        let (_, owners) = distinct(workloads, |workload| *workload);
        for (group, owner) in self.groups.iter_mut().zip(owners) {
            let cohort = cohorts.get(&std::ptr::from_ref(group.shape)).copied().unwrap_or_default();
            group.kin = Kin { cohort, owner: group.shape.is_replicated().then_some(owner) };
        }
    }

    pub fn constraint_set(&self, group: u32) -> &ConstraintSet<'a> {
        &self.constraint_sets[self.groups[group as usize].constraint_set as usize]
    }

    /// Each hard constraint of the group, with the offerings that pass it.
    pub fn filters(&mut self, group: u32) -> Vec<(MaskId, Filter<'a>)> {
        let PodGroup { shape, constraint_set, .. } = self.groups[group as usize];
        self.constraint_sets[constraint_set as usize].filters(shape, self.input, self.offerings)
    }

    pub fn unfit_daemon_sets(&self) -> Vec<UnfitDaemonSet> {
        let unfit = |&(daemon, pool_index): &(usize, usize)| {
            daemons::unfit(self.input.daemons[daemon], &self.offerings.pool_offerings[pool_index].pool)
        };
        self.offerings.unfit_daemons.iter().map(unfit).collect()
    }

    /// The free volumes that a pod of the group would take on an existing node. `None` if that has too few.
    pub fn volumes_on(&self, group: u32, row: usize) -> Option<Picks<'a>> {
        self.volumes.pick(&self.constraint_set(group).wants, |it| self.existing.rows.mask(it.nodes).contains(row))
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
