//! What `tenon plan --live` and `tenon explain` are told of the operator's last decision.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenon_control::{Accounts, Decision, Skipped};
use tenon_model::{NodeName, NodePoolName, Plan, PodId, Reason, Text, UnavailableOfferings};

#[derive(Deserialize, Serialize)]
pub struct LastDecision {
    pub at: Timestamp,
    /// When disruptions were last weighed. The holds and the accounts are from then.
    pub reviewed_at: Option<Timestamp>,
    /// Without what the operator did not take up.
    pub plan: Plan,
    pub accounts: Option<Accounts>,
    /// The pending pods that are left to Karpenter, each with its pool.
    pub deferred: BTreeMap<PodId, NodePoolName>,
    pub unavailable: UnavailableOfferings,
    /// How many entries of the lists were left out, to fit into one object.
    pub omitted: usize,
    /// These three are the plan's, whose own JSON lacks them.
    required: Vec<(NodeName, Reason)>,
    drifts: Vec<(NodeName, Text)>,
    unsettled: Vec<(NodeName, Timestamp)>,
}

impl LastDecision {
    pub(crate) fn new(last: &Decision, review: Option<&Decision>) -> Self {
        let mut plan = last.plan.clone();
        for skipped in &last.skipped {
            match skipped {
                Skipped::Launch(name) => plan.launches.retain(|launch| launch.name != *name),
                Skipped::Disruption(nodes) => plan.disruptions.retain(|disruption| disruption.nodes != *nodes),
            }
        }
        if !last.skipped.is_empty() {
            let is_removed = |node| plan.disruptions.iter().any(|it| !it.staged && it.nodes.contains(node));
            let kept = plan.prices.iter().filter(|(node, _)| !is_removed(node)).map(|(_, price)| *price);
            let after: f64 = kept.chain(plan.all_launches().map(|launch| launch.price_per_hour)).sum();
            plan.bill_per_hour.after += after - std::mem::replace(&mut plan.cost_per_hour.after, after);
        }
        let reviewed = &review.unwrap_or(last).plan;
        (plan.held, plan.audits) = (reviewed.held.clone(), reviewed.audits.clone());
        plan.refused_pods.clone_from(&reviewed.refused_pods);
        Self {
            at: last.at,
            reviewed_at: review.map(|review| review.at),
            plan,
            accounts: review.and_then(|review| review.accounts.clone()),
            deferred: last.deferred.clone(),
            unavailable: last.unavailable.clone(),
            omitted: 0,
            required: reviewed.required.clone(),
            drifts: reviewed.drifts.clone(),
            unsettled: reviewed.unsettled.clone(),
        }
    }

    pub(crate) fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        let mut it: Self = serde_json::from_slice(json)?;
        let plan = &mut it.plan;
        (plan.required, plan.drifts, plan.unsettled) = (it.required.clone(), it.drifts.clone(), it.unsettled.clone());
        Ok(it)
    }

    /// The pods that it has an answer for.
    pub fn pods(&self) -> impl Iterator<Item = &PodId> {
        let Plan { launches, placements, unschedulable, .. } = &self.plan;
        let placed = launches.iter().flat_map(|launch| &launch.pods).chain(placements.iter().map(|it| &it.pod));
        placed.chain(unschedulable.iter().map(|it| &it.pod)).chain(self.deferred.keys())
    }

    /// Keeps the first `most` entries of each list.
    pub(crate) fn shorten(&mut self, most: usize) {
        fn cut<T>(list: &mut Vec<T>, most: usize) -> usize {
            list.drain(most.min(list.len())..).len()
        }
        let mut deferred = Vec::from_iter(std::mem::take(&mut self.deferred));
        let Plan { launches, placements, unschedulable, disruptions, held, audits, refused_pods, .. } = &mut self.plan;
        let of_pods = [cut(launches, most), cut(placements, most), cut(unschedulable, most), cut(&mut deferred, most)];
        let of_nodes = [cut(disruptions, most), cut(held, most), cut(&mut self.required, most)];
        let others =
            [cut(audits, most), cut(refused_pods, most), cut(&mut self.drifts, most), cut(&mut self.unsettled, most)];
        self.omitted += of_pods.iter().chain(&of_nodes).chain(&others).sum::<usize>();
        self.deferred = deferred.into_iter().collect();
    }
}
