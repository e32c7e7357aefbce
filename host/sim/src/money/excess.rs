//! Says where the difference between the bill and the ideal goes.
//!
//! At each moment, the nodes that are booting count in full. What remains of the difference goes first to the nodes that
//! are leaving, then to those that something holds, and the rest is idle room. So the parts always add up.
//!
//! Sorting the nodes takes a look at each, so a large cluster's are sorted every few seconds, and not at every change.

use std::collections::BTreeMap;
use std::rc::Rc;

use ahash::AHashMap;
use tenon_model::{Blocker, Change, Held, NodeName, Plan, Stage, Text};

use crate::instance::RunningInstance;
use crate::summary::{HoldCost, Part};
use crate::world::World;

/// For each node of the cluster, the parts may lag behind it by so many hours: 10 seconds for 1,000 nodes.
const LAG_PER_NODE: f64 = 0.01 / 3600.0;

#[derive(Default)]
pub(super) struct Explanation {
    /// From the controller's last review.
    held: AHashMap<NodeName, Hold>,
    /// Whether the rates below must be worked out again.
    pub is_stale: bool,
    /// For how many hours they have been used since.
    lag: f64,
    is_any_draining: bool,

    /// In dollars an hour.
    booting: f64,
    leaving: Claims,
    staying: Claims,

    /// In dollars.
    parts: BTreeMap<Part, f64>,
    holders: BTreeMap<Rc<Holder>, f64>,
}

#[derive(Default)]
struct Claims {
    each: Vec<Claim>,
    per_hour: f64,
    /// For how many hours they have been granted, where an hour of half of each counts as half. It is yet to be booked.
    granted_hours: f64,
}

/// What one node adds to the bill, as far as the difference goes.
struct Claim {
    part: Part,
    holder: Option<Rc<Holder>>,
    per_hour: f64,
}

/// Why a review left a node as it is.
#[derive(Clone)]
struct Hold {
    part: Part,
    holder: Option<Rc<Holder>>,
    /// What its move would save. Without an estimate, its unused room counts.
    per_hour: Option<f64>,
}

impl Hold {
    fn of(held: &Held) -> Self {
        let (part, name) = cause(held);
        let team = held.pod.as_ref().map(|pod| pod.namespace().into());
        let per_hour = held.reason.is_consolidation().then(|| held.savings_per_hour.unwrap_or_default());
        Self { part, holder: name.map(|name| Rc::new(Holder { name, team, part })), per_hour }
    }
}

/// Something that a user has set up, and could change.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Holder {
    name: String,
    team: Option<Text>,
    part: Part,
}

impl Explanation {
    pub fn note_change(&mut self, change: &Change) {
        self.is_stale |= match change {
            Change::Node(..) | Change::NodeClaim(..) => true,
            Change::Pod(..) => self.is_any_draining,
            _ => false,
        };
    }

    pub fn note_review(&mut self, plan: &Plan) {
        let settling = Hold { part: Part::Patience, holder: None, per_hour: None };
        let unsettled = plan.unsettled.iter().map(|(node, _)| (node.clone(), settling.clone()));
        self.held = unsettled.chain(plan.held.iter().map(|held| (held.node.clone(), Hold::of(held)))).collect();
        self.is_stale = true;
    }

    fn update(&mut self, world: &World) {
        self.book_claims();
        (self.booting, self.is_any_draining, self.is_stale, self.lag) = (0.0, false, false, 0.0);
        let (mut leaving, mut staying) = (Vec::new(), Vec::new());
        for instance in world.running.values() {
            let claim = world.claims.get(&instance.claim);
            let is_ending = claim.is_none_or(|it| it.deleted_at.is_some() || it.status.ending.is_some());
            let stage = claim.and_then(|it| it.status.disruption.as_ref()).map(|it| it.stage);
            if claim.is_some_and(|it| it.status.initialized_at.is_none()) {
                self.booting += instance.billed_price;
            } else if is_ending || stage == Some(Stage::Evicting) {
                self.is_any_draining = true;
                leaving.push(draining(instance, world));
            } else {
                staying.extend(self.claim_of_staying(instance, stage, world));
            }
        }
        let claims =
            |each: Vec<Claim>| Claims { per_hour: each.iter().map(|it| it.per_hour).sum(), each, granted_hours: 0.0 };
        (self.leaving, self.staying) = (claims(leaving), claims(staying));
    }

    fn claim_of_staying(&self, instance: &RunningInstance, stage: Option<Stage>, world: &World) -> Option<Claim> {
        let unused = || instance.billed_price * (1.0 - world.scheduler.fullness(&instance.node)).max(0.0);
        match (self.held.get(&instance.node.name), stage) {
            (_, Some(Stage::Replacing)) | (None, Some(_)) => {
                Some(Claim { part: Part::Overlap, holder: None, per_hour: unused() })
            }
            (Some(Hold { part, holder, per_hour }), _) => {
                Some(Claim { part: *part, holder: holder.clone(), per_hour: per_hour.unwrap_or_else(unused) })
            }
            (None, None) => None,
        }
    }

    /// The bill is so many dollars an hour above the ideal, for so long.
    pub fn pass(&mut self, world: &World, difference: f64, hours: f64) {
        self.lag += if self.is_stale { hours } else { 0.0 };
        if self.lag > LAG_PER_NODE * world.running.len() as f64 {
            self.update(world);
        }
        let mut add = |part, per_hour: f64| *self.parts.entry(part).or_default() += per_hour * hours;
        add(Part::Booting, self.booting);
        add(Part::Shortfall, (difference - self.booting).min(0.0));
        let mut left = (difference - self.booting).max(0.0);
        for claims in [&mut self.leaving, &mut self.staying].into_iter().filter(|it| it.per_hour > 0.0) {
            let granted = claims.per_hour.min(left);
            claims.granted_hours += hours * granted / claims.per_hour;
            left -= granted;
        }
        add(Part::IdleRoom, left);
    }

    fn book_claims(&mut self) {
        for claims in [&self.leaving, &self.staying].into_iter().filter(|it| it.granted_hours > 0.0) {
            for claim in claims.each.iter().filter(|it| it.per_hour > 0.0) {
                let dollars = claim.per_hour * claims.granted_hours;
                *self.parts.entry(claim.part).or_default() += dollars;
                if let Some(holder) = &claim.holder {
                    *self.holders.entry(holder.clone()).or_default() += dollars;
                }
            }
        }
    }

    /// Every part, and the holds with the dearest first.
    pub fn close(mut self) -> (BTreeMap<Part, f64>, Vec<HoldCost>) {
        self.book_claims();
        let parts = Part::ALL.map(|part| (part, self.parts.get(&part).copied().unwrap_or_default() + 0.0));
        let cost = |(holder, cost): (Rc<Holder>, f64)| {
            let Holder { name, team, part } = Rc::unwrap_or_clone(holder);
            HoldCost { by: name, team, part, cost }
        };
        let mut holds: Vec<HoldCost> = self.holders.into_iter().map(cost).filter(|it| it.cost > 0.0).collect();
        holds.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        (parts.into(), holds)
    }
}

/// It counts as overlap, unless the Eviction API would refuse every pod that is left.
fn draining(instance: &RunningInstance, world: &World) -> Claim {
    let pods = world.bound_pods(&instance.node.name).map(|it| &it.pod);
    let mut refusals = pods
        .filter(|pod| !pod.shape.is_node_owned() && !pod.terminating)
        .map(|pod| Some((pod, world.refusing_budget(pod)?)));
    let refusal = refusals.next().flatten().filter(|_| refusals.all(|it| it.is_some()));
    let holder = refusal.map(|(pod, budget)| Holder {
        name: Blocker::Pdb(budget.clone()).to_string(),
        team: Some(pod.shape.namespace.clone()),
        part: Part::Pdbs,
    });
    let holder = holder.map(Rc::new);
    Claim { part: holder.as_ref().map_or(Part::Overlap, |it| it.part), holder, per_hour: instance.billed_price }
}

/// The hold's part, and its name if a user has set it up.
fn cause(held: &Held) -> (Part, Option<String>) {
    let by = &held.by;
    match by {
        Blocker::Pdb(_) | Blocker::OverlappingPdbs(..) => (Part::Pdbs, Some(by.to_string())),
        Blocker::Policy { policy, .. } if held.until.is_some() => (Part::TeamsHours, Some(policy.to_string())),
        Blocker::Policy { policy, .. } => (Part::OtherHolds, Some(policy.to_string())),
        Blocker::PodAnnotation { key, .. } => (Part::OtherHolds, Some(format!("the annotation {key} on pods"))),
        Blocker::NodeAnnotation { key } => (Part::OtherHolds, Some(format!("the annotation {key} on nodes"))),
        Blocker::NodeBudget { .. } | Blocker::MaxStaged(_) | Blocker::DeadlinePace(_) => {
            (Part::NodeBudgets, Some(by.to_string()))
        }
        Blocker::NoDestination { .. } => (Part::IdleRoom, None),
        _ if by.stops_all_disruption() => (Part::OtherHolds, Some(by.to_string())),
        _ => (Part::Patience, None),
    }
}
