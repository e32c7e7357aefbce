//! Takes pods one after another, as kube-scheduler would, and decides for each on an existing node,
//! or on the domains and offerings of a new one.

mod bundles;
mod seats;

use ahash::AHashMap;
use smallvec::SmallVec;
use tenon_model::PodRuleKind;
use tenon_pack::{Load, Tallies};

use super::choice::{Choice, Stock, cells, choose};
use super::ledger::Ledger;
use super::parcel::{Cargo, Parcel, Shipment};
use super::scope::Scope;
use crate::world::{Domains, Links, MaskId, World};

/// What lasts from one walk of a search to the next.
pub(super) struct Walker {
    pub scope: Scope,
    pub ledger: Ledger,
    /// The `(axis, domain)`s that some required spread took to have no nodes, now or after this plan.
    pub gaps: std::collections::BTreeSet<(u32, u32)>,
}

/// The result of one walk.
#[derive(Default)]
pub(super) struct Manifest {
    pub shipments: Vec<Shipment>,
    /// Pods with no node and no offering that they may use.
    pub blocked: Vec<u32>,
    /// For each counter of same-node affinity, the shipments that hold a pod which it counts.
    anchored: AHashMap<u32, Vec<usize>>,
}

/// A cell in which the kind could get a new node.
struct Opening {
    domains: Domains,
    choice: Choice,
    shipment: Option<usize>,
}

/// Where the scans for a kind's existing nodes resume: among the preferred, and among all.
type Cursors = [usize; 2];

impl Walker {
    pub fn new(scope: Scope) -> Self {
        Self { scope, ledger: Ledger::default(), gaps: Default::default() }
    }

    pub fn walk(&mut self, world: &mut World<'_>, queue: &[u32], stock: Stock) -> Manifest {
        let mut manifest = Manifest::default();
        let mut waiting = queue.to_vec();
        loop {
            let mut rest = &waiting[..];
            while let Some(&first) = rest.first() {
                let kind = world.kind_of[first as usize];
                let (run, others) =
                    rest.split_at(rest.iter().take_while(|&&pod| world.kind_of[pod as usize] == kind).count());
                self.place_run(world, kind, run, stock, &mut manifest);
                rest = others;
            }
            // A later pod may be just what an affinity or a spread was waiting for.
            let may_change =
                manifest.blocked.iter().any(|&pod| world.profile(world.kind_of[pod as usize]).links.is_entangled());
            if manifest.blocked.len() == waiting.len() || !may_change {
                return manifest;
            }
            waiting = std::mem::take(&mut manifest.blocked);
        }
    }

    /// Places pods of one kind.
    fn place_run(&mut self, world: &mut World<'_>, kind: u32, mut run: &[u32], stock: Stock, manifest: &mut Manifest) {
        let fields = self.fields(world, kind);
        let nodes = [world.profile(kind).preferred_nodes, world.profile(kind).nodes]
            .map(|mask| world.fleet.rows.and(mask, self.scope.nodes));
        let mut cursors = Cursors::default();
        let mut openings: Option<SmallVec<[Opening; 3]>> = None;
        while let Some((&pod, rest)) = run.split_first() {
            let floors = world.topology.floors(&world.profile(kind).links, &fields);
            if let Some(row) = self.find_node(world, kind, nodes, &floors, &mut cursors) {
                self.ledger.seat(world, pod, row);
                run = rest;
                continue;
            }
            let openings = openings.get_or_insert_with(|| self.openings(world, kind, stock));
            let links = &world.profile(kind).links;
            let (entangled, shares_a_node) = (links.is_entangled(), links.shares_a_node());
            if shares_a_node {
                let Some(domains) = self.bundle(world, pod, openings, &floors, manifest) else { break };
                self.ledger.pin(world, pod, &domains);
                run = rest;
                continue;
            }
            let Some(best) = self.ranked(world, kind, openings, &floors).min().map(|(_, index)| index) else { break };
            let opening = &mut openings[best];
            let shipment = *opening.shipment.get_or_insert_with(|| {
                let tallies = self.tallies(links).clone();
                let parcel = Parcel { cargo: Cargo::Each(SmallVec::new()), plain: opening.choice.plain, entangled };
                manifest.shipments.push((load(world, kind, opening.choice.preferred, tallies), parcel));
                manifest.shipments.len() - 1
            });
            // Nothing tells pods without wide rules apart, so the rest of the run goes the same way.
            let (taken, rest) = run.split_at(if entangled { 1 } else { run.len() });
            if let Cargo::Each(pods) = &mut manifest.shipments[shipment].1.cargo {
                pods.extend_from_slice(taken);
            }
            if entangled {
                self.ledger.pin(world, pod, &opening.domains);
            }
            run = rest;
        }
        manifest.blocked.extend_from_slice(run);
    }

    fn tallies<'l>(&self, links: &'l Links<'_>) -> &'l Tallies {
        if self.scope.pod_preferences { &links.preferred_tallies } else { &links.tallies }
    }

    fn openings(&mut self, world: &mut World<'_>, kind: u32, stock: Stock) -> SmallVec<[Opening; 3]> {
        let cells = cells(world, kind);
        let opening = |(domains, mask): &(Domains, MaskId)| {
            Some(Opening { domains: domains.clone(), choice: choose(world, kind, *mask, stock)?, shipment: None })
        };
        cells.iter().filter_map(opening).collect()
    }

    /// The openings that the wide rules allow now, each with a rank that is lower the better it is.
    fn ranked<'s>(
        &'s self,
        world: &'s World<'_>,
        kind: u32,
        openings: &'s [Opening],
        floors: &'s [u32],
    ) -> impl Iterator<Item = (impl Ord + use<>, usize)> + 's {
        let (links, turn) = (&world.profile(kind).links, world.kinds[kind as usize].profile as usize);
        openings.iter().enumerate().filter_map(move |(index, Opening { domains, choice, .. })| {
            let penalty = world.topology.judge(links, floors, domains).ok()? * u32::from(self.scope.pod_preferences);
            // Ties go to a different domain for each profile, so that no zone gets every odd pod.
            Some((
                (
                    penalty,
                    choice.concessions,
                    choice.price,
                    world.topology.crowding(links, domains),
                    (index + turn) % openings.len(),
                ),
                index,
            ))
        })
    }

    /// For each of the kind's axes, the domains that a spread compares: those with nodes, and those
    /// in which the kind could get one.
    fn fields(&mut self, world: &mut World<'_>, kind: u32) -> SmallVec<[Domains; 2]> {
        let spreads = |rule: &crate::world::Rule<'_>| matches!(rule.source.kind, PodRuleKind::Spread(_));
        if !world.profile(kind).links.wide_rules.iter().any(spreads) {
            return SmallVec::new();
        }
        let cells = cells(world, kind);
        let launchable: SmallVec<[&Domains; 8]> = cells
            .iter()
            .filter(|(_, mask)| world.market.cheapest(*mask, &world.kinds[kind as usize].need).is_some())
            .map(|(domains, _)| domains)
            .collect();
        let links = &world.profile(kind).links;
        let field = |(position, &axis): (usize, &u32)| {
            let required = links
                .wide_rules
                .iter()
                .any(|rule| rule.axis == position && spreads(rule) && rule.source.weight.is_none());
            let mut field = Domains::new();
            for (domain, &nodes) in (0..).zip(&world.topology.axes[axis as usize].nodes) {
                if nodes > 0 || launchable.iter().any(|domains| domains[position] == domain) {
                    field.push(domain);
                } else if required {
                    self.gaps.insert((axis, domain));
                }
            }
            field
        };
        links.axes.iter().enumerate().map(field).collect()
    }

    /// kube-scheduler binds a pod to a node with room whatever it prefers, so preferences only choose among such nodes.
    fn find_node(
        &self,
        world: &World<'_>,
        kind: u32,
        masks: [MaskId; 2],
        floors: &[u32],
        cursors: &mut Cursors,
    ) -> Option<usize> {
        let (links, need) = (&world.profile(kind).links, &world.kinds[kind as usize].need);
        let has_preferences = masks[0] != masks[1]
            || links.preferred_tallies != links.tallies
            || links.wide_rules.iter().any(|rule| rule.source.weight.is_some());
        for (pass, cursor) in cursors.iter_mut().enumerate().skip(usize::from(!has_preferences)) {
            let tallies = if pass == 0 { &links.preferred_tallies } else { &links.tallies };
            let mut resume = None;
            let found = world.fleet.free.fitting(need, world.fleet.rows.mask(masks[pass]), *cursor).find(|&row| {
                let node = &world.fleet.nodes[row];
                let governed = self.scope.moving || node.node.is_in_flight();
                if node.tallies.admits(tallies) == 0 || (governed && !world.verdict(kind).accepts(node.offering)) {
                    return false;
                }
                // Only the wide rules can change their minds about a node.
                resume.get_or_insert(row);
                judge_node(world, links, tallies, floors, row).is_some_and(|penalty| pass == 1 || penalty == 0)
            });
            *cursor = resume.unwrap_or(world.fleet.nodes.len());
            if found.is_some() {
                return found;
            }
        }
        None
    }
}

fn load(world: &World<'_>, kind: u32, allowed: MaskId, tallies: Tallies) -> Load {
    Load { need: world.kinds[kind as usize].need.clone(), allowed: world.market.rows.mask(allowed).clone(), tallies }
}

/// The weight of the preferences that an existing node goes against, unless a rule forbids it.
fn judge_node(world: &World<'_>, links: &Links<'_>, tallies: &Tallies, floors: &[u32], row: usize) -> Option<u32> {
    let held = &world.fleet.nodes[row].tallies;
    if held.admits(tallies) == 0 {
        return None;
    }
    let mut penalty = world.topology.judge(links, floors, &world.topology.domains_of_node(links, row)).ok()?;
    for rule in links.node_affinities.iter().filter(|rule| held.get(rule.counter).adds == 0) {
        if !(rule.attracts() && world.topology.may_seed(links)) {
            penalty += rule.source.weight?;
        }
    }
    Some(penalty)
}
