//! Gets pods onto the nodes that were planned for them. kube-scheduler binds the pods, so all of this is only a hint.
//!
//! `assignments` turns a plan into one node for each pod, and `reservations` remembers that until the next plan.
//! `nominate` and `opening` then steer pending pods, and `fill_order` the successors of evicted ones. `refusals` notices
//! when kube-scheduler will not follow.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use tenon_model::{NodeClaimName, NodeName, Pod, ShapeHash};

use self::announcements::Announcements;
pub(crate) use self::assignments::Assignments;
use self::fill_order::FillOrder;
use self::opening::Opening;
use self::refusals::Refusals;
pub(crate) use self::reservations::Destination;
use self::reservations::Reservations;
use crate::effects::Effects;
use crate::nodeclaim::NodeClaims;
use crate::state::{Cluster, State};

mod announcements;
mod assignments;
mod fill_order;
mod nominate;
mod opening;
mod refusals;
mod reservations;

#[derive(Default)]
pub(crate) struct Steering {
    pub reservations: Reservations,
    pub fill_order: FillOrder,
    pub refusals: Refusals,
    opening: Opening,
    announcements: Announcements,
    nominations: Nominations,
}

/// How many pods that had found no node were bound since the last step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nominations {
    /// To a node on which the plan had reserved room for them.
    pub as_planned: u64,
    pub elsewhere: u64,
}

impl Steering {
    /// Drops the last plan's reservations, and returns the table for the next plan's.
    pub fn begin_plan(&mut self, claims: &BTreeMap<NodeName, NodeClaimName>, displaced: &[Pod]) -> Assignments {
        self.fill_order.forget_waiting();
        Assignments::new(claims, self.reservations.clear(displaced))
    }

    /// See [`FillOrder::take_turns`].
    pub fn take_turns(
        &mut self,
        claims: &NodeClaims,
        cluster: &Cluster,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        self.fill_order.take_turns(&mut self.reservations, claims, cluster, effects, now)
    }

    /// Takes up the assignments of a new plan.
    pub fn end_plan(
        &mut self,
        assignments: Assignments,
        claims: &NodeClaims,
        cluster: &Cluster,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let on_starting =
            assignments.iter().filter_map(|(pod, _, claim)| Some((pod, claim.filter(|it| claims[it].is_starting())?)));
        self.announcements = Announcements(on_starting.map(|(pod, claim)| (pod.clone(), claim.clone())).collect());
        self.reservations.reserve(assignments, claims, cluster, effects, now);
    }

    /// The `closed` ones must wait.
    pub fn open_nodes(
        &mut self,
        claims: &NodeClaims,
        closed: &BTreeSet<&NodeClaimName>,
        state: &State,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        self.opening.advance(&self.reservations, (claims, closed), state, effects, now);
    }

    /// When to call [`open_nodes`](Self::open_nodes) again, if that cannot wait for the next tick.
    pub fn next_look(&self) -> Timestamp {
        self.opening.next_look.unwrap_or(Timestamp::MAX)
    }

    /// Whether new nodes wait for their pods' nominations to stand.
    pub fn is_opening(&self) -> bool {
        self.opening.is_under_way()
    }

    pub fn announce_nodes(&mut self, claims: &NodeClaims, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        self.announcements.raise_some(claims, cluster, effects, now);
    }

    /// A pod that had found no node is bound to `node`, which has this claim.
    pub fn note_bound(&mut self, shape: ShapeHash, node: &NodeName, claim: Option<&NodeClaimName>, cluster: &Cluster) {
        let reserved = claim.and_then(|claim| self.reservations.on(claim).counts.get(&shape));
        if reserved.is_some_and(|reserved| cluster.count(node, shape) <= *reserved) {
            self.nominations.as_planned += 1;
        } else {
            self.nominations.elsewhere += 1;
        }
    }

    pub fn take_nominations(&mut self) -> Nominations {
        std::mem::take(&mut self.nominations)
    }

    /// The claim is gone.
    pub fn forget(&mut self, claim: &NodeClaimName) {
        self.reservations.forget(claim);
        self.fill_order.forget_called(claim);
    }
}
