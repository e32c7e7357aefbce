//! Says where the difference between the bill and the ideal goes.
//!
//! At each moment, the nodes that are booting count in full. What remains of the difference goes first to the nodes that
//! are leaving, then to those that something holds, and the rest is idle room. So the parts always add up.

use std::collections::BTreeMap;
use std::rc::Rc;

use ahash::AHashMap;
use tenon_model::{Blocker, Change, Held, NodeName, Plan, Stage, Text};

use crate::instance::RunningInstance;
use crate::summary::{HoldCost, Part};
use crate::world::World;

#[derive(Default)]
pub(super) struct Explanation {
    /// From the controller's last review.
    held: AHashMap<NodeName, Hold>,
    /// Whether the rates below must be worked out again.
    is_stale: bool,
    is_any_draining: bool,

    /// In dollars an hour.
    booting: f64,
    leaving: Vec<Claim>,
    staying: Vec<Claim>,

    /// In dollars.
    parts: BTreeMap<Part, f64>,
    holders: BTreeMap<Holder, f64>,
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

    pub fn update(&mut self, world: &World, has_fleet_changed: bool) {
        if !std::mem::take(&mut self.is_stale) && !has_fleet_changed {
            return;
        }
        (self.booting, self.is_any_draining) = (0.0, false);
        self.leaving.clear();
        self.staying.clear();
        for instance in world.running.values() {
            let claim = world.claims.get(&instance.claim);
            let is_ending = claim.is_none_or(|it| it.deleted_at.is_some() || it.status.ending.is_some());
            let stage = claim.and_then(|it| it.status.disruption.as_ref()).map(|it| it.stage);
            if claim.is_some_and(|it| it.status.initialized_at.is_none()) {
                self.booting += instance.billed_price;
            } else if is_ending || stage == Some(Stage::Evicting) {
                self.is_any_draining = true;
                self.leaving.push(draining(instance, world));
            } else {
                self.staying.extend(self.claim_of_staying(instance, stage, world));
            }
        }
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

    /// The bill has been so many dollars an hour above the ideal, for so long.
    pub fn book(&mut self, difference: f64, hours: f64) {
        let mut add = |part, per_hour: f64| *self.parts.entry(part).or_default() += per_hour * hours;
        add(Part::Booting, self.booting);
        add(Part::Shortfall, (difference - self.booting).min(0.0));
        let mut left = (difference - self.booting).max(0.0);
        for claims in [&self.leaving, &self.staying] {
            let claimed: f64 = claims.iter().map(|it| it.per_hour).sum();
            let granted = claimed.min(left);
            for claim in claims.iter().filter(|it| granted > 0.0 && it.per_hour > 0.0) {
                let per_hour = claim.per_hour * granted / claimed;
                add(claim.part, per_hour);
                let Some(holder) = &claim.holder else { continue };
                match self.holders.get_mut(&**holder) {
                    Some(dollars) => *dollars += per_hour * hours,
                    None => drop(self.holders.insert(Holder::clone(holder), per_hour * hours)),
                }
            }
            left -= granted;
        }
        add(Part::IdleRoom, left);
    }

    /// Every part, and the holds with the dearest first.
    pub fn close(self) -> (BTreeMap<Part, f64>, Vec<HoldCost>) {
        let parts = Part::ALL.map(|part| (part, self.parts.get(&part).copied().unwrap_or_default() + 0.0));
        let cost = |(Holder { name, team, part }, cost)| HoldCost { by: name, team, part, cost };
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
