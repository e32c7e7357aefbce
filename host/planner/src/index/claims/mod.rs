//! Turns pods' claims on devices into what the packer knows: amounts, masks and counters.
//!
//! The `survey` tries each distinct set of claims on each distinct stock of devices. The same claims may be met in several
//! ways, as with `firstAvailable` or `All`. Each way becomes a [`PodGroup`] of its own, and a search then chooses one for
//! each of the `claimants`.

mod claimants;
mod survey;

use std::borrow::Cow;

use ahash::{AHashMap, AHashSet};
use tenon_devices::Expectations;
use tenon_model::{ClaimSpec, PlanInput, Pod, Resources};
use tenon_pack::ConflictCounter;

use self::claimants::{Claimants, claimants};
pub(crate) use self::survey::{Fit, Survey, TypeKey};
use self::survey::{Fits, type_key};
use super::{ConstraintSet, Dimensions, ExistingNodes, Filter, MaskId, OfferingIndex, PodGroup, Reach, Selections};
use crate::grouping::distinct;

/// Far above the topology's counters. Each set of claims has two from here on.
const FIRST_COUNTER: u32 = 1 << 30;

#[derive(Default)]
pub(crate) struct Claims {
    pub choices: Vec<Choices>,
    /// For each pod that has claims, a position in `choices`.
    pub choices_of: AHashMap<u32, usize>,
    /// For each group that stands for one way to meet claims.
    pub fits: AHashMap<u32, Fit>,
    /// For a running pod, the group that is like its present node.
    pub present_group: AHashMap<u32, u32>,
    /// For each pod that shares a node with others, its group when one of those stands for them all. It needs no room.
    pub as_follower: AHashMap<u32, u32>,
}

pub(crate) struct Choices {
    pub groups: Vec<u32>,
    /// Whether one pod with such a group has the room for all the pods that have these choices.
    pub are_joint: bool,
}

/// The pods' claims as they fit the devices, before there are dimensions to count those in.
pub(super) struct Demands<'a> {
    claimants: Vec<Claimants<'a>>,
    /// For each of the claimants, a position in `fits`.
    demand_of: Vec<u32>,
    fits: Vec<Fits>,
}

impl<'a> Demands<'a> {
    pub fn new(input: &PlanInput<'a>, pods: &[&'a Pod], group_of: &[u32], survey: &Survey<'_>) -> Self {
        let claimants = claimants(input, pods, group_of);
        let specs = claimants.iter().map(|it| Vec::from_iter(it.claims.iter().flatten().map(Cow::as_ref)));
        let (demands, demand_of) = distinct(specs, Vec::<&ClaimSpec>::clone);
        let fits = demands.iter().map(|claims| survey.fits(claims)).collect();
        Self { claimants, demand_of, fits }
    }

    pub fn needs(&self) -> impl Iterator<Item = &Resources> {
        self.fits.iter().flat_map(|it| it.all.keys()).map(|fit| &fit.need)
    }
}

/// The parts of a `PlanIndex` that adding claims reads and changes.
pub(super) struct Regrouping<'i, 'a> {
    pub input: &'a PlanInput<'a>,
    pub pods: &'a [&'a Pod],
    pub dimensions: &'i Dimensions,
    pub expectations: &'i Expectations,
    pub selection_sets: &'i [Selections],
    pub group_of: &'i mut [u32],
    pub groups: &'i mut Vec<PodGroup<'a>>,
    pub constraint_sets: &'i mut Vec<ConstraintSet<'a>>,
    pub offerings: &'i mut OfferingIndex,
    pub existing: &'i mut ExistingNodes<'a>,
    pub claims: &'i mut Claims,
}

impl<'a> Regrouping<'_, 'a> {
    /// Gives each pod that has claims a group in which they count.
    pub(super) fn add_claims(&mut self, demands: Demands<'a>, survey: &Survey<'_>) {
        self.keep_plain_requests_off(survey);
        let reaches = |fits: &Fits| fits.all.values().map(|stocks| self.reach_of(stocks, survey)).collect();
        let reaches: Vec<Vec<Reach>> = demands.fits.iter().map(reaches).collect();
        let mut demand_of_group = AHashMap::new();
        for (claimants, demand) in demands.claimants.iter().zip(demands.demand_of) {
            let (fits, group) = (&demands.fits[demand as usize], self.joint_group(claimants));
            let groups = match &claimants.claims {
                Err(why) => vec![self.refuse(group, why.clone())],
                Ok(claims) if claims.iter().all(|it| it.requests.is_empty()) => vec![group],
                Ok(_) if fits.all.is_empty() => vec![self.refuse(group, self.why_unmet("no offering or node", fits))],
                Ok(_) => {
                    let why = self.why_unmet("no offering", fits);
                    let ways = fits.all.keys().zip(&reaches[demand as usize]);
                    ways.map(|(fit, reach)| self.add_way(group, fit, (*reach, &why), demand)).collect()
                }
            };
            demand_of_group.extend(groups.iter().map(|&group| (group, demand)));
            self.assign(claimants, groups, fits, survey);
        }
        for (demand, fits) in (0..).zip(&demands.fits) {
            self.keep_others_away(demand, fits, &demand_of_group);
        }
    }

    fn keep_plain_requests_off(&mut self, survey: &Survey<'_>) {
        for (resource, closed) in &survey.only_for_claims {
            let nodes = &self.existing.nodes;
            let open = self.existing.rows.select(|_, row| !closed.contains(&nodes[row].node.name));
            for group in 0..self.groups.len() as u32 {
                if self.groups[group as usize].shape.requests.get(resource) > 0 {
                    self.restrict(
                        group,
                        Reach { offerings: MaskId::ALL, nodes: open },
                        Filter::Resource(resource.clone()),
                    );
                }
            }
        }
    }

    fn reach_of(&mut self, stocks: &AHashSet<usize>, survey: &Survey<'_>) -> Reach {
        let pools = self.offerings.pool_offerings.iter();
        let mut has_one: Vec<Vec<bool>> = pools.map(|offered| vec![false; offered.node_types.len()]).collect();
        survey
            .of_types
            .iter()
            .for_each(|(&(pool, node_type), stock)| has_one[pool][node_type] = stocks.contains(stock));
        let offerings = (self.offerings.rows)
            .select(|listing, row| has_one[listing.variant(row).pool_index][listing.offering(row).node_type as usize]);
        let stock_of = |row: usize| survey.of_nodes.get(&self.existing.nodes[row].node.name);
        let nodes = self.existing.rows.select(|_, row| stock_of(row).is_some_and(|stock| stocks.contains(stock)));
        Reach { offerings, nodes }
    }

    /// A new group with all that the claimants need of one node, but for devices that are yet to be allocated.
    fn joint_group(&mut self, claimants: &Claimants<'a>) -> u32 {
        let group = self.copy_group(self.group_of[claimants.pods[0] as usize]);
        for &pod in claimants.pods[1..].iter().filter(|_| claimants.are_joint) {
            let PodGroup { need, constraint_set, selections, .. } =
                self.groups[self.group_of[pod as usize] as usize].clone();
            let set = &self.constraint_sets[constraint_set as usize];
            let (offerings, nodes, conflicts) = (set.offerings, set.nodes, set.terms.conflicts.clone());
            let offerings = self.offerings.rows.and(offerings, self.selection_sets[selections as usize].allowed);
            let why = "no offering suits all the pods that share its ResourceClaim";
            self.restrict(group, Reach { offerings, nodes }, Filter::Claims(why.into()));
            conflicts.iter().for_each(|conflict| self.own_set(group).add_conflict(conflict));
            self.groups[group as usize]
                .need
                .iter_mut()
                .zip(need)
                .for_each(|(sum, more)| *sum = sum.saturating_add(more));
        }
        for (id, nodes) in &claimants.allocated {
            let reach = Reach {
                offerings: self.offerings.rows.matching_any(nodes),
                nodes: self.existing.rows.matching_any(nodes),
            };
            let why = format!("its ResourceClaim {id} is allocated, and can only be used where {nodes}");
            self.restrict(group, reach, Filter::Claims(why));
        }
        group
    }

    /// A copy of the group for one way to meet its claims. `why` is for when no offering has the devices.
    fn add_way(&mut self, group: u32, fit: &Fit, (reach, why): (Reach, &str), demand: u32) -> u32 {
        let group = self.copy_group(group);
        self.restrict(group, reach, Filter::Claims(why.into()));
        let devices = self.dimensions.amounts(&fit.need);
        self.groups[group as usize]
            .need
            .iter_mut()
            .zip(devices)
            .for_each(|(need, more)| *need = need.saturating_add(more));
        if let Some(most) = fit.most {
            let [own, others] = counters(demand);
            self.own_set(group).add_conflict(ConflictCounter { counter: own, adds: 1, cap: most });
            self.own_set(group).add_conflict(ConflictCounter { counter: others, adds: 0, cap: 0 });
        }
        self.claims.fits.insert(group, fit.clone());
        group
    }

    fn refuse(&mut self, group: u32, why: String) -> u32 {
        let nowhere =
            Reach { offerings: self.offerings.rows.not(MaskId::ALL), nodes: self.existing.rows.not(MaskId::ALL) };
        self.restrict(group, nowhere, Filter::Impossible(why));
        group
    }

    fn why_unmet(&self, subject: &str, fits: &Fits) -> String {
        let is_shared = self.input.pool_offerings.iter().any(|it| it.class.sizing.gpu_sharing != Default::default());
        let sharing = || {
            is_shared
                .then(|| "under a class's gpuSharing, claims get no time slices, and with MIG only partitions".into())
        };
        let detail = fits.failure.as_deref().map(String::from).or_else(|| self.expectations.absence()).or_else(sharing);
        format!("{subject} has the devices that it claims{}", detail.map(|it| format!(" ({it})")).unwrap_or_default())
    }

    /// Until a search chooses, a pod has the group that is like its node, or else the first.
    fn assign(&mut self, claimants: &Claimants<'a>, groups: Vec<u32>, fits: &Fits, survey: &Survey<'_>) {
        let running = claimants.pods.iter().filter_map(|&pod| Some((pod, self.pods[pod as usize].node.as_ref()?)));
        let nodes = self.input.nodes.iter().filter(|_| groups.len() > 1);
        let types: AHashMap<_, _> = nodes.filter_map(|node| Some((&node.name, type_key(node, self.input)?))).collect();
        for (pod, node) in running {
            let stock = types.get(node).and_then(|key| survey.of_types.get(key));
            let way = stock.and_then(|stock| fits.all.values().position(|stocks| stocks.contains(stock)));
            self.claims.present_group.extend(way.map(|way| (pod, groups[way])));
        }
        for (index, &pod) in claimants.pods.iter().enumerate() {
            let mut group = self.claims.present_group.get(&pod).copied().unwrap_or(groups[0]);
            if claimants.are_joint {
                let follower = self.copy_group(self.group_of[pod as usize]);
                self.groups[follower as usize].need.fill(0);
                self.claims.as_follower.insert(pod, follower);
                group = if index > 0 { follower } else { group };
            }
            self.group_of[pod as usize] = group;
            self.claims.choices_of.insert(pod, self.claims.choices.len());
        }
        self.claims.choices.push(Choices { groups, are_joint: claimants.are_joint });
    }

    /// kube-scheduler may give another pod the very devices that particular claims need. So no one plan sends both to a node.
    fn keep_others_away(&mut self, demand: u32, fits: &Fits, demand_of_group: &AHashMap<u32, u32>) {
        let mut contested = Resources::default();
        fits.all.keys().filter(|fit| fit.most.is_some()).for_each(|fit| contested.raise_to(&fit.need));
        let contested = self.dimensions.amounts(&contested);
        for group in (0..self.groups.len() as u32).filter(|group| demand_of_group.get(group) != Some(&demand)) {
            if self.groups[group as usize].need.iter().zip(&contested).any(|(need, wanted)| *need > 0 && *wanted > 0) {
                let [_, others] = counters(demand);
                self.own_set(group).add_conflict(ConflictCounter {
                    counter: others,
                    adds: 1,
                    cap: ConflictCounter::NO_CAP,
                });
            }
        }
    }

    fn copy_group(&mut self, group: u32) -> u32 {
        let copy = PodGroup { has_own_set: false, ..self.groups[group as usize].clone() };
        self.groups[group as usize].has_own_set = false;
        self.groups.push(copy);
        self.groups.len() as u32 - 1
    }

    /// The group's constraints, to change for it alone.
    fn own_set(&mut self, group: u32) -> &mut ConstraintSet<'a> {
        let group = &mut self.groups[group as usize];
        if !std::mem::replace(&mut group.has_own_set, true) {
            self.constraint_sets.push(self.constraint_sets[group.constraint_set as usize].clone());
            group.constraint_set = self.constraint_sets.len() as u32 - 1;
        }
        &mut self.constraint_sets[group.constraint_set as usize]
    }

    fn restrict(&mut self, group: u32, reach: Reach, filter: Filter<'a>) {
        self.own_set(group);
        let set = &mut self.constraint_sets[self.groups[group as usize].constraint_set as usize];
        set.restrict(reach, filter, self.offerings, self.existing);
    }
}

/// The first counts the pods that have these claims, and the second the other pods that want such devices.
fn counters(demand: u32) -> [u32; 2] {
    [FIRST_COUNTER + 2 * demand, FIRST_COUNTER + 2 * demand + 1]
}
