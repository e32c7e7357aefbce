//! The ideal: what a fresh plan for the pods of the moment would cost, if nodes came and went at once and for free.
//!
//! A small cluster gets a plan for nearly every change. That would take too long in a large one, so the run has an allowance of
//! effort, and between two plans the last one's cost follows the load.

use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{Change, Node, PlanInput, Pod, Policies, is_headroom};
use tenon_planner::{OfferingCache, Options, Usage, cost_weight};

use super::demand::Demand;
use crate::setup::Setup;
use crate::workloads::WorkloadPart;
use crate::world::World;

/// The effort for a whole run, in pods planned. It is earned evenly over the run.
const ALLOWANCE: f64 = 50_000.0;
/// A plan takes some effort however few its pods are.
const EFFORT_OF_ANY_PLAN: f64 = 30.0;
/// However large the cluster is, the allowance covers so many plans.
const FEWEST_PLANS: f64 = 12.0;
/// Once this share of the load has come or gone, the last plan says little. The next may then overdraw the allowance,
/// by as much again.
const LARGE_CHANGE: f64 = 0.25;
/// Below this share, the last plan stands for a part of the run.
const SMALL_CHANGE: f64 = 0.02;
const PARTS_OF_A_RUN: i32 = 24;

pub(super) struct Ideal {
    demand: Demand,
    /// The plan that the rate is scaled from. `None` once more than the pods has changed.
    last: Option<Sampled>,
    /// By the digest of their pods.
    known: AHashMap<u64, FreshPlan>,
    /// Counted in whole allowances.
    spent: f64,
    start: Timestamp,
    length: SignedDuration,
    offering_cache: OfferingCache,
    options: Options,
    /// The most pods that a plan found no place for.
    pub most_unplaced: usize,
}

#[derive(Clone, Copy)]
struct FreshPlan {
    /// The dollars an hour that do not depend on the load: commitments, reservations, and pools of a fixed size.
    fixed: f64,
    flexible: f64,
    load: f64,
    /// The load that headroom adds.
    headroom: f64,
}

#[derive(Clone, Copy)]
struct Sampled {
    plan: FreshPlan,
    at: Timestamp,
    /// The demand's, at that time.
    digest: u64,
    turnover: f64,
    /// Whether volumes, or nodes of no pool, have changed since.
    is_outdated: bool,
}

impl Ideal {
    pub fn new(setup: &Setup<'_>) -> Self {
        Self {
            demand: Demand::default(),
            last: None,
            known: AHashMap::new(),
            spent: 0.0,
            start: setup.scenario.start,
            length: setup.end().duration_since(setup.scenario.start),
            offering_cache: OfferingCache::default(),
            options: setup.options.planning,
            most_unplaced: 0,
        }
    }

    pub fn note_change(&mut self, change: &Change, world: &World) {
        match change {
            Change::Pool(..)
            | Change::Class(..)
            | Change::Daemon(..)
            | Change::Commitment(..)
            | Change::Headroom(..)
            | Change::Namespace(..) => {
                self.forget_plans();
            }
            Change::Node(name, _) if world.foreign_nodes.contains(name) => self.outdate_plans(),
            Change::VolumeClaim(..) | Change::Volume(..) | Change::StorageClass(..) => self.outdate_plans(),
            _ => {}
        }
    }

    /// The next plan is made at once.
    pub fn forget_plans(&mut self) {
        self.known.clear();
        self.last = None;
    }

    /// The next plan is made as soon as the allowance lets it.
    fn outdate_plans(&mut self) {
        self.known.clear();
        self.last.iter_mut().for_each(|last| last.is_outdated = true);
    }

    /// `touched` is what may have changed since the last call.
    pub fn per_hour(&mut self, world: &World, touched: BTreeSet<WorkloadPart>, policies: &dyn Policies) -> f64 {
        touched.into_iter().for_each(|part| self.demand.update(part, world));
        let (size, now) = (self.demand.size, world.now);
        let plan = match (self.last, self.known.get(&size.digest)) {
            (Some(last), _) if last.digest == size.digest && !last.is_outdated => {
                return last.plan.scaled_to(size.load);
            }
            (_, Some(&known)) => known,
            (Some(last), None) if !self.is_due(last, now) => return last.plan.scaled_to(size.load),
            _ => self.plan(world, policies),
        };
        // Nothing can be scaled from a plan for no pods, so the one before is kept.
        if size.pods > 0 || self.last.is_none() {
            self.last = Some(Sampled {
                plan,
                at: now,
                digest: size.digest,
                turnover: self.demand.turnover,
                is_outdated: false,
            });
        }
        plan.scaled_to(size.load)
    }

    /// Of the next plan, in whole allowances.
    fn effort(&self) -> f64 {
        ((self.demand.size.pods as f64 + EFFORT_OF_ANY_PLAN) / ALLOWANCE).min(1.0 / FEWEST_PLANS)
    }

    fn is_due(&self, last: Sampled, now: Timestamp) -> bool {
        if last.plan.load == 0.0 || self.demand.size.pods == 0 {
            return true;
        }
        let left = now.duration_since(self.start).div_duration_f64(self.length) - self.spent - self.effort();
        let change = (self.demand.turnover - last.turnover) / last.plan.load;
        let is_old = now.duration_since(last.at) >= self.length / PARTS_OF_A_RUN;
        let overdraft = if change >= LARGE_CHANGE { 1.0 } else { 1.0 / FEWEST_PLANS };
        (change >= SMALL_CHANGE || is_old || last.is_outdated) && left >= -overdraft
    }

    fn plan(&mut self, world: &World, policies: &dyn Policies) -> FreshPlan {
        self.spent += self.effort();
        let wanted = self.demand.pods();
        // Nodes of no pool are not Tenon's to remove, and their room is free.
        let foreign: Vec<&Node> = world.foreign_nodes.iter().filter_map(|name| world.nodes.get(name)).collect();
        let on_them = foreign.iter().flat_map(|node| world.bound_pods(&node.name)).map(|it| &it.pod);
        let mut input = PlanInput::builder(&world.resources, &world.cloud.catalog)
            .nodes(foreign.iter().copied().cloned())
            .pods(on_them.filter(|pod| pod.shape.is_node_owned()).collect(), wanted.iter().collect())
            .offerings(world.cloud.pool_offerings.values().map(Arc::clone).collect())
            .build();
        // The ideal's nodes start at once, so it needs no booking.
        input.pending.retain(|pod| !tenon_model::is_booked(&pod.id));
        let plan = self.offering_cache.plan_cheapest(&input, policies, world.now, self.options);

        let unplaced = plan.unschedulable.iter().filter(|it| !is_headroom(&it.pod)).count();
        self.most_unplaced = self.most_unplaced.max(unplaced);
        let of_fixed_size = plan.launches.iter().filter(|it| world.resources.pools[&it.node_pool].replicas.is_some());
        let fixed = world.cloud.tariff.bill_per_hour(of_fixed_size.map(Usage::of_launch));
        let weight = |pod: &&Pod| cost_weight(&pod.shape);
        let fresh = FreshPlan {
            fixed,
            flexible: (plan.bill_per_hour.after - fixed).max(0.0),
            load: self.demand.size.load,
            headroom: input.pending[wanted.len()..].iter().map(weight).sum(),
        };
        self.known.insert(self.demand.size.digest, fresh);
        fresh
    }
}

impl FreshPlan {
    fn scaled_to(self, load: f64) -> f64 {
        let planned = self.load + self.headroom;
        self.fixed + self.flexible * if planned > 0.0 { (load + self.headroom) / planned } else { 1.0 }
    }
}
