//! Keeps a gang's new nodes closed until all of them have come, and gives them back if the rest cannot be had.
//!
//! A claim's reservations say which gang it was launched for, so a restart only starts the clocks again.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{GangName, GangPlan, NodeClaimName, Plan, after};

use crate::effects::Effects;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::Cluster;
use crate::steering::Assignments;

/// How long a node that its gang cannot use is kept, in case other capacity turns up.
const PATIENCE: SignedDuration = SignedDuration::from_mins(1);
/// After the second time that a gang's nodes are given back, it gets none for so long. That doubles with each further time.
const FIRST_REST: SignedDuration = SignedDuration::from_mins(10);
const LONGEST_REST: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub(crate) struct Gangs {
    /// For each gang that the last plan placed, the claims that were launched for it and that it still needs.
    gathering: Vec<BTreeSet<NodeClaimName>>,
    /// The claims for which plans have had no use, each with since when.
    unwanted: BTreeMap<NodeClaimName, Timestamp>,
    /// For each gang that still waits: how often its nodes were given back, and when last.
    setbacks: BTreeMap<GangName, (u32, Timestamp)>,
}

impl Gangs {
    /// Until when each gang gets no new nodes.
    pub fn resting(&self, now: Timestamp) -> BTreeMap<GangName, Timestamp> {
        let rest = |(name, &(count, at)): (&GangName, &(u32, Timestamp))| {
            let rest = (FIRST_REST * (1 << count.checked_sub(2)?.min(8))).min(LONGEST_REST);
            Some((name.clone(), after(at, rest))).filter(|(_, until)| now < *until)
        };
        self.setbacks.iter().filter_map(rest).collect()
    }

    pub fn note_plan(
        &mut self,
        plan: &Plan,
        assignments: &Assignments,
        claims: &mut NodeClaims,
        cluster: &Cluster,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let earlier = std::mem::take(&mut self.unwanted);
        self.gathering.clear();
        self.setbacks.retain(|name, _| plan.gangs.iter().any(|it| it.name == *name));
        if plan.gangs.is_empty() {
            return;
        }
        let used = plan.placements.iter().map(|it| &it.node).chain(plan.launches.iter().map(|it| &it.name));
        let used: BTreeSet<&NodeClaimName> = used.filter_map(|node| assignments.claim_of(node)).collect();
        for gang in &plan.gangs {
            let own: BTreeSet<&NodeClaimName> =
                gang.nodes.iter().filter_map(|node| assignments.claim_of(node)).collect();
            let bought = bought_for(gang, claims, cluster, now);
            self.gathering.push(bought.iter().filter(|name| own.contains(name)).cloned().collect());
            for name in bought.into_iter().filter(|name| !used.contains(name)) {
                let since = earlier.get(&name).copied().unwrap_or(now);
                if now < after(since, PATIENCE) {
                    effects.timetable.review_by(after(since, PATIENCE));
                    self.unwanted.insert(name, since);
                } else {
                    self.give_back(&name, gang, claims, effects, now);
                }
            }
        }
    }

    fn give_back(
        &mut self,
        name: &NodeClaimName,
        gang: &GangPlan,
        claims: &mut NodeClaims,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let why = gang.refusal.clone().unwrap_or_else(|| format!("{} goes to other nodes", gang.name).into());
        claims.abandon(name, "GangIncomplete", format!("The node is given back, as {why}."), effects, now);
        let (count, at) = self.setbacks.entry(gang.name.clone()).or_insert((0, Timestamp::MIN));
        (*count, *at) = (*count + u32::from(now >= after(*at, PATIENCE)), now);
    }

    /// The claims whose nodes must stay closed. If some opened, kube-scheduler might start a part of the gang on them.
    pub fn closed<'a>(&'a self, claims: &NodeClaims) -> BTreeSet<&'a NodeClaimName> {
        let has_come =
            |name| claims.get(name).is_some_and(|it| !it.is_terminating() && (it.may_open || it.is_initialized()));
        let incomplete = self.gathering.iter().filter(|all| !all.iter().all(has_come));
        incomplete.flatten().chain(self.unwanted.keys()).collect()
    }
}

/// The claims that were launched for the gang's pods, and have no pod yet. A class whose nodes do not start gets one node
/// at a time, and that one must open to prove the class.
fn bought_for(gang: &GangPlan, claims: &NodeClaims, cluster: &Cluster, now: Timestamp) -> Vec<NodeClaimName> {
    let is_its = |it: &&NodeClaimState| {
        it.launch_reservations(now).iter().any(|reserved| gang.shapes.binary_search(&reserved.shape).is_ok())
            && !it.is_leaving()
            && it.node(cluster).is_none_or(|node| cluster.reschedulable(&node.name).next().is_none())
            && claims.failed_starts.of_class(&it.claim.request.class).is_none()
    };
    claims.iter().filter(is_its).map(|it| it.claim.name.clone()).collect()
}
