//! Takes pods one after another, as kube-scheduler would, and decides for each on an existing node,
//! or on the domains and offerings of a new one.

mod bundles;
mod followers;
mod reservations;

use ahash::AHashMap;
use smallvec::SmallVec;
use tenon_model::TopologyConstraintKind;
use tenon_pack::{ConflictCounters, Load};

use self::followers::Followers;
use super::choice::{Choice, Stock, cells, choose, free_volumes};
use super::pack_item::{ItemPods, PackItem, SizedItem};
use super::scope::Scope;
use super::undo_log::UndoLog;
use crate::index::{Domains, MaskId, PlanIndex, TopologyTerms};

/// Simulates kube-scheduler. It lasts for all the calls of `schedule` in one search.
pub(super) struct Scheduler {
    pub scope: Scope,
    pub undo_log: UndoLog,
    /// The `(topology key, domain)` pairs that some required spread took to have no nodes, now or after this plan.
    pub gaps: std::collections::BTreeSet<(u32, u32)>,
    followers: Followers,
}

/// The result of one call of [`Scheduler::schedule`].
#[derive(Default)]
pub(super) struct Scheduled {
    pub items: Vec<SizedItem>,
    /// Pods with no node and no offering that they may use.
    pub blocked: Vec<u32>,
    /// For each counter of same-node affinity, the items that hold a pod which it counts.
    anchored: AHashMap<u32, Vec<usize>>,
}

/// A cell in which the group could get a new node.
struct Opening {
    domains: Domains,
    choice: Choice,
    /// The item of [`Scheduled::items`] that collects its pods, once there is one.
    item_index: Option<usize>,
}

/// Where the scans for a group's existing nodes resume: among the preferred, and among all.
type Cursors = [usize; 2];

impl Scheduler {
    pub fn new(scope: Scope) -> Self {
        Self { scope, undo_log: UndoLog::default(), gaps: Default::default(), followers: Followers::default() }
    }

    pub fn schedule(&mut self, index: &mut PlanIndex<'_>, queue: &[u32], stock: Stock) -> Scheduled {
        let mut scheduled =
            Scheduled { items: Vec::with_capacity(queue.len().min(index.groups.len())), ..Scheduled::default() };
        self.followers = Followers::new(index, queue, self.scope);
        let mut waiting = queue.to_vec();
        loop {
            let mut rest = &waiting[..];
            while let Some(&first) = rest.first() {
                let group = index.group_of[first as usize];
                let (run, others) =
                    rest.split_at(rest.iter().take_while(|&&pod| index.group_of[pod as usize] == group).count());
                self.place_run(index, group, run, stock, &mut scheduled);
                rest = others;
            }
            // A later pod may be just what an affinity or a spread was waiting for.
            let may_change = scheduled
                .blocked
                .iter()
                .any(|&pod| index.constraint_set(index.group_of[pod as usize]).terms.is_entangled());
            if scheduled.blocked.len() == waiting.len() || !may_change {
                return scheduled;
            }
            waiting = std::mem::take(&mut scheduled.blocked);
        }
    }

    /// Places pods of one group.
    fn place_run(
        &mut self,
        index: &mut PlanIndex<'_>,
        group: u32,
        mut run: &[u32],
        stock: Stock,
        scheduled: &mut Scheduled,
    ) {
        let fields = self.fields(index, group);
        let nodes = [index.constraint_set(group).preferred_nodes, index.constraint_set(group).nodes]
            .map(|mask| index.existing.rows.and(mask, self.scope.nodes));
        let mut cursors = Cursors::default();
        let mut openings: Option<SmallVec<[Opening; 3]>> = None;
        while let Some((&pod, rest)) = run.split_first() {
            let floors = index.topology.floors(&index.constraint_set(group).terms, &fields);
            if let Some(row) = self.find_node(index, pod, nodes, &floors, &mut cursors) {
                self.undo_log.place(index, pod, row);
                run = rest;
                continue;
            }
            let Some((volumes, reach)) = free_volumes(index, group) else { break };
            // Each pod's volumes may be somewhere else.
            let takes_volumes = !index.constraint_set(group).wants.is_empty();
            openings.take_if(|_| takes_volumes);
            let openings = openings.get_or_insert_with(|| self.openings(index, group, reach, stock));
            let terms = &index.constraint_set(group).terms;
            let (entangled, shares_a_node) = (terms.is_entangled() || takes_volumes, terms.shares_a_node());
            if shares_a_node {
                let Some(domains) = self.bundle(index, pod, openings, &floors, scheduled) else { break };
                self.undo_log.pin(index, pod, &domains, &volumes);
                run = rest;
                continue;
            }
            let Some(best) = self.ranked(index, group, openings, &floors).min().map(|(_, position)| position) else {
                break;
            };
            let opening = &mut openings[best];
            let item_index = *opening.item_index.get_or_insert_with(|| {
                let conflicts = self.conflicts(terms).clone();
                let item = PackItem { pods: ItemPods::Each(SmallVec::new()), plain: opening.choice.plain, entangled };
                scheduled.items.push((load(index, group, opening.choice.preferred, conflicts), item));
                scheduled.items.len() - 1
            });
            // Nothing tells pods without wide rules apart, so the rest of the run goes the same way.
            let (taken, rest) = run.split_at(if entangled { 1 } else { run.len() });
            if let ItemPods::Each(pods) = &mut scheduled.items[item_index].1.pods {
                pods.extend_from_slice(taken);
            }
            if entangled {
                self.undo_log.pin(index, pod, &opening.domains, &volumes);
            }
            run = rest;
        }
        scheduled.blocked.extend_from_slice(run);
    }

    fn conflicts<'t>(&self, terms: &'t TopologyTerms<'_>) -> &'t ConflictCounters {
        if self.scope.pod_preferences { &terms.preferred_conflicts } else { &terms.conflicts }
    }

    fn openings(
        &mut self,
        index: &mut PlanIndex<'_>,
        group: u32,
        within: MaskId,
        stock: Stock,
    ) -> SmallVec<[Opening; 3]> {
        let (cells, within) = (cells(index, group), index.offerings.rows.and(within, self.scope.offerings));
        let opening = |(domains, mask): &(Domains, MaskId)| {
            let mask = index.offerings.rows.and(*mask, within);
            Some(Opening { domains: domains.clone(), choice: choose(index, group, mask, stock)?, item_index: None })
        };
        cells.iter().filter_map(opening).collect()
    }

    /// The openings that the wide rules allow now, each with a rank that is lower the better it is.
    fn ranked<'s>(
        &'s self,
        index: &'s PlanIndex<'_>,
        group: u32,
        openings: &'s [Opening],
        floors: &'s [u32],
    ) -> impl Iterator<Item = (impl Ord + use<>, usize)> + 's {
        let (terms, turn) = (&index.constraint_set(group).terms, index.groups[group as usize].constraint_set as usize);
        openings.iter().enumerate().filter_map(move |(position, Opening { domains, choice, .. })| {
            let penalty = index.topology.judge(terms, floors, domains).ok()? * u32::from(self.scope.pod_preferences);
            // Ties go to a different domain for each constraint set, so that no zone gets every odd pod.
            Some((
                (
                    self.followers.stranded_by(index, terms, domains),
                    penalty,
                    choice.concessions,
                    choice.price,
                    index.topology.crowding(terms, domains),
                    (position + turn) % openings.len(),
                ),
                position,
            ))
        })
    }

    /// For each of the group's topology keys, the domains that a spread compares: those with nodes, and those
    /// in which the group could get one.
    fn fields(&mut self, index: &mut PlanIndex<'_>, group: u32) -> SmallVec<[Domains; 2]> {
        let spreads = |rule: &crate::index::Rule<'_>| matches!(rule.source.kind, TopologyConstraintKind::Spread(_));
        if !index.constraint_set(group).terms.wide_rules.iter().any(spreads) {
            return SmallVec::new();
        }
        let cells = cells(index, group);
        let launchable: SmallVec<[&Domains; 8]> = cells
            .iter()
            .filter(|(_, mask)| index.offerings.cheapest(*mask, &index.groups[group as usize].need).is_some())
            .map(|(domains, _)| domains)
            .collect();
        let terms = &index.constraint_set(group).terms;
        let field = |(position, &key): (usize, &u32)| {
            let required = terms
                .wide_rules
                .iter()
                .any(|rule| rule.key_position == position && spreads(rule) && rule.source.weight.is_none());
            let mut field = Domains::new();
            for (domain, &nodes) in (0..).zip(&index.topology.topology_keys[key as usize].nodes) {
                if nodes > 0 || launchable.iter().any(|domains| domains[position] == domain) {
                    field.push(domain);
                } else if required {
                    self.gaps.insert((key, domain));
                }
            }
            field
        };
        terms.topology_keys.iter().enumerate().map(field).collect()
    }

    /// kube-scheduler binds a pod to a node with room whatever it prefers, so preferences only choose among such nodes.
    /// But a consolidation does not move a pod to where it has less of what it prefers.
    fn find_node(
        &self,
        index: &PlanIndex<'_>,
        pod: u32,
        masks: [MaskId; 2],
        floors: &[u32],
        cursors: &mut Cursors,
    ) -> Option<usize> {
        let group = index.group_of[pod as usize];
        // A pending pod that has started is one that a move under way will evict.
        let is_moving = || self.scope.moving || index.pods[pod as usize].started_at.is_some();
        let (terms, need) = (&index.constraint_set(group).terms, &index.groups[group as usize].need);
        let has_preferences = masks[0] != masks[1]
            || terms.preferred_conflicts != terms.conflicts
            || terms.wide_rules.iter().any(|rule| rule.source.weight.is_some());
        let insists = index.constraint_set(group).circumstances.keeps_preferences && self.scope.pod_preferences;
        for (pass, cursor) in cursors.iter_mut().enumerate().skip(usize::from(!has_preferences)) {
            let (mask, conflicts) = if pass == 0 || insists {
                (masks[0], &terms.preferred_conflicts)
            } else {
                (masks[1], &terms.conflicts)
            };
            let most_penalty = match (pass, insists) {
                (0, _) => 0,
                (_, true) => least_penalty(index, terms, floors),
                (_, false) => u32::MAX,
            };
            let mut resume = None;
            let found = index.existing.free.fitting(need, index.existing.rows.mask(mask), *cursor).find(|&row| {
                let node = &index.existing.nodes[row];
                let governed = is_moving() || node.node.is_in_flight();
                if node.conflicts.admits(conflicts) == 0
                    || (governed && !index.selections(group).accepts(node.offering))
                    || index.volumes_on(group, row).is_none()
                {
                    return false;
                }
                // Only the wide rules can change their minds about a node.
                resume.get_or_insert(row);
                judge_node(index, terms, conflicts, floors, row).is_some_and(|penalty| penalty <= most_penalty)
            });
            *cursor = resume.unwrap_or(index.existing.nodes.len());
            if found.is_some() {
                return found;
            }
        }
        None
    }
}

fn load(index: &PlanIndex<'_>, group: u32, allowed: MaskId, conflicts: ConflictCounters) -> Load {
    Load {
        need: index.groups[group as usize].need.clone(),
        allowed: index.offerings.rows.mask(allowed).clone(),
        conflicts,
    }
}

/// The weight of the preferences that cannot be met in the domains of any node.
fn least_penalty(index: &PlanIndex<'_>, terms: &TopologyTerms<'_>, floors: &[u32]) -> u32 {
    let rows = (0..index.existing.nodes.len()).filter(|_| !terms.wide_rules.is_empty());
    rows.filter_map(|row| index.topology.judge(terms, floors, &index.topology.domains_of_node(terms, row)).ok())
        .min()
        .unwrap_or(0)
}

/// The weight of the preferences that an existing node goes against, unless a rule forbids it.
fn judge_node(
    index: &PlanIndex<'_>,
    terms: &TopologyTerms<'_>,
    conflicts: &ConflictCounters,
    floors: &[u32],
    row: usize,
) -> Option<u32> {
    let held = &index.existing.nodes[row].conflicts;
    if held.admits(conflicts) == 0 {
        return None;
    }
    let mut penalty = index.topology.judge(terms, floors, &index.topology.domains_of_node(terms, row)).ok()?;
    for rule in terms.node_affinities.iter().filter(|rule| held.get(rule.counter).adds == 0) {
        if !(rule.attracts() && index.topology.may_seed(terms)) {
            penalty += rule.source.weight?;
        }
    }
    Some(penalty)
}
