//! Tries a move on the `PlanIndex`, and then either takes it back or writes it into the plan.

use tenon_model::{Assignment, Blocker, BlockerKind, Disruption, PlanNodeName, Pod, Reason, Unschedulable};
use tenon_pack::Effort;

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::pass::Pass;
use crate::accounts::dollars;
use crate::bill::Coverage;
use crate::index::MaskId;
use crate::provision::{Outcome, Scope, provision, why_unplaced};

/// The existing nodes and the offerings that a move may use.
#[derive(Clone, Copy)]
pub(super) struct Leeway {
    pub nodes: MaskId,
    pub offerings: MaskId,
}

impl Leeway {
    pub const ALL: Self = Self { nodes: MaskId::ALL, offerings: MaskId::ALL };
}

/// What a run of the packer costs beyond its pods, in the units of the pass's effort.
const PACKING_OVERHEAD: i64 = 40;
/// How many pods are scheduled in the time that it takes to pack one.
const SCHEDULED_PER_PACKED: i64 = 32;

/// A move that is applied to the `PlanIndex`. It must be committed or abandoned before the next simulation.
#[must_use]
pub(super) struct Simulation<'c, 'a> {
    pub nodes: Vec<&'c Candidate<'a>>,
    /// Positions in `PlanIndex::pods`, in ascending order.
    pub pods: Vec<u32>,
    pub outcome: Outcome,
    /// What the bill and the price of its risk fall by, if the nodes go. Moves are judged by it.
    pub savings_per_hour: f64,
    /// The same without side costs and risk, as plans and policies have it.
    pub stated_savings: f64,
    coverage_before: Coverage,
}

pub(super) fn all_pods(nodes: &[&Candidate<'_>]) -> Vec<u32> {
    nodes.iter().flat_map(|candidate| candidate.pods.clone()).collect()
}

impl<'a> Pass<'_, 'a> {
    /// Finds new places for `pods`, which are on `nodes`. Some may be left without one.
    pub(super) fn simulate<'c>(&mut self, nodes: &[&'c Candidate<'a>], pods: Vec<u32>) -> Simulation<'c, 'a> {
        self.simulate_without(nodes, nodes, pods, Scope::PENDING)
    }

    /// The same, with a quick packing. It may leave them all without a place if that would cost more than `ceiling`.
    pub(super) fn simulate_quickly<'c>(
        &mut self,
        nodes: &[&'c Candidate<'a>],
        ceiling: f64,
        Leeway { nodes: open, offerings }: Leeway,
    ) -> Simulation<'c, 'a> {
        self.simulate_without(
            nodes,
            nodes,
            all_pods(nodes),
            Scope { nodes: open, offerings, ceiling: Some(ceiling), effort: Effort::Quick, ..Scope::PENDING },
        )
    }

    /// `ending` are those of the nodes that leave the bill.
    pub(super) fn simulate_without<'c>(
        &mut self,
        nodes: &[&'c Candidate<'a>],
        ending: &[&Candidate<'a>],
        mut pods: Vec<u32>,
        scope: Scope,
    ) -> Simulation<'c, 'a> {
        let (existing, committed) = (&self.index.existing.nodes, &mut self.index.committed);
        let coverage_before = committed.coverage.clone();
        let removed: f64 = ending.iter().map(|it| existing[it.row].full_price()).sum();
        let removed_prices: f64 = ending.iter().map(|it| existing[it.row].price).sum();
        ending.iter().for_each(|it| committed.coverage.add(committed.of_node(&existing[it.row]), -1.0));
        pods.sort_unstable();
        self.count_in_place(nodes, &pods, -1);
        let mut destinations = self.destinations.clone();
        nodes.iter().for_each(|candidate| destinations.remove(candidate.row));
        let destinations = self.index.existing.rows.intern(destinations);
        let scope = Scope { nodes: self.index.existing.rows.and(destinations, scope.nodes), moving: true, ..scope };
        let outcome = self.provision(&pods, scope);
        let more_covered = self.index.committed.coverage.covered() - coverage_before.covered();
        let savings_per_hour = removed - outcome.cost(self.index) + more_covered;
        let stated_savings = removed_prices - outcome.price(self.index) + more_covered;
        Simulation { nodes: nodes.to_vec(), pods, outcome, savings_per_hour, stated_savings, coverage_before }
    }

    fn provision(&mut self, pods: &[u32], scope: Scope) -> Outcome {
        let outcome = provision(self.index, pods, scope);
        let packed = (pods.len() - outcome.undo_log.placed().count()) as i64;
        self.effort -= match packed {
            0 => 1,
            _ if outcome.is_too_dear => 1 + pods.len() as i64 / SCHEDULED_PER_PACKED,
            _ => PACKING_OVERHEAD + packed,
        };
        outcome
    }

    /// A pod of a node that must go, which has no place and may not go without. One that Tenon cannot plan never has.
    pub(super) fn stranded_pod(&self, simulation: &Simulation<'_, 'a>, candidate: &Candidate<'_>) -> Option<u32> {
        let can_be_planned = |pod: u32| self.index.input.devices.can_plan(&self.index.pods[pod as usize].shape);
        let mut unplaced = simulation.outcome.unplaced.iter().copied();
        let found = unplaced.find(|&pod| candidate.pods.contains(&pod) && can_be_planned(pod));
        found.filter(|_| !self.overrules(candidate, BlockerKind::NoDestination))
    }

    /// Why the move of nodes that must go cannot be carried out.
    pub(super) fn stranded(&mut self, simulation: &Simulation<'_, 'a>) -> Option<Blocked> {
        let position = simulation.nodes.iter().find_map(|candidate| self.stranded_pod(simulation, candidate))?;
        let Unschedulable { pod, reason: why } = self.unplaced(position);
        Some(Blocked::pod(self.index.pods[position as usize], Blocker::NoDestination { pod, why }, None))
    }

    fn unplaced(&mut self, position: u32) -> Unschedulable {
        let (pod, group) = (self.index.pods[position as usize], self.index.group_of[position as usize]);
        Unschedulable { pod: pod.id.clone(), reason: why_unplaced(self.index, group, MaskId::ALL).into() }
    }

    pub(super) fn abandon(&mut self, simulation: Simulation<'_, 'a>) {
        simulation.outcome.undo(self.index);
        self.index.committed.coverage = simulation.coverage_before;
        self.count_in_place(&simulation.nodes, &simulation.pods, 1);
    }

    /// Counts pods out of (-1) or back into (1) the domains of their nodes.
    fn count_in_place(&mut self, nodes: &[&Candidate<'a>], pods: &[u32], change: i32) {
        let (known_pods, topology) = (self.index.pods, &mut self.index.topology);
        let mut moving: Vec<*const Pod> =
            pods.iter().map(|&pod| std::ptr::from_ref(known_pods[pod as usize])).collect();
        moving.sort_unstable();
        let bound_terms = std::mem::take(&mut topology.bound_terms);
        for candidate in nodes {
            for bound_pod in &self.index.existing.nodes[candidate.row].bound_pods {
                let terms = &bound_terms[bound_pod.shape as usize];
                let moves = |pod: &Pod| moving.binary_search(&std::ptr::from_ref(pod)).is_ok();
                if terms.is_entangled() && bound_pod.pod.is_some_and(moves) {
                    topology.count(terms, &topology.domains_of_node(terms, candidate.row), false, change);
                }
            }
        }
        topology.bound_terms = bound_terms;
    }

    pub(super) fn commit(&mut self, simulation: Simulation<'_, 'a>, reason: Reason, staged: bool) -> &mut Disruption {
        let Simulation { nodes, pods, outcome, stated_savings, .. } = simulation;
        let known_pods = self.index.pods;
        let mut moves = Vec::with_capacity(pods.len());
        for (pod, row) in outcome.undo_log.placed() {
            self.involved.insert(row);
            let node = PlanNodeName::from(&self.index.existing.nodes[row].node.name);
            moves.push(Assignment { pod: known_pods[pod as usize].id.clone(), node });
        }
        let replacements: Vec<_> = outcome.launches.iter().map(|node| node.launch(self.index, self.namer)).collect();
        for launch in &replacements {
            moves.extend(launch.pods.iter().map(|pod| Assignment { pod: pod.clone(), node: launch.name.clone() }));
        }
        moves.sort_by(|a, b| a.pod.cmp(&b.pod));
        for candidate in &nodes {
            self.involved.insert(candidate.row);
            self.destinations.remove(candidate.row);
            self.budgets.spend(candidate, staged);
            for pod in candidate.pods.clone().filter(|pod| pods.binary_search(pod).is_ok()) {
                self.departing.insert(pod);
                self.plan.audits.extend(self.eviction_limits.spend((known_pods[pod as usize], &candidate.pool.name)));
            }
        }
        self.plan.order.extend(outcome.undo_log.pods().map(|pod| known_pods[pod as usize].id.clone()));
        let mut nodes: Vec<_> = nodes.iter().map(|candidate| candidate.node.name.clone()).collect();
        nodes.sort();
        // A staged node goes on costing money.
        let savings_per_hour = dollars(if staged { -outcome.price(self.index) } else { stated_savings });
        let stranded = outcome.unplaced.iter().map(|&pod| self.unplaced(pod)).collect();
        self.plan.disruptions.push_mut(Disruption {
            reason,
            nodes,
            replacements,
            moves,
            stranded,
            savings_per_hour,
            staged,
            keeps_nodes: false,
        })
    }
}
