//! Holds back the pending pods whose new nodes would take their team past its limit in dollars an hour.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};
use tenon_model::{
    Audit, DynamicResources, NodePoolName, Plan, Pod, Policies, StatedLimits, TeamLimits, Text, Unschedulable,
    is_booked, is_headroom,
};

use crate::accounts::{cost_weight, weight_with_claims};
use crate::gangs::WaitingGangs;
use crate::index::PlanIndex;
use crate::provision::{Outcome, Scope};

/// Each is a whole plan. After so many, a team gets what is known to fit, and the next decision may admit more.
const MOST_TRIES: usize = 10;

/// A policy's limit for one namespace, and the search for how many pods it admits.
struct Cap<'a> {
    namespace: &'a Text,
    limits: TeamLimits,
    /// A policy that has not answered allows nothing.
    most: f64,
    /// The governed pods that need new nodes, in the order in which they are admitted.
    queue: Vec<u32>,
    admitted: usize,
    /// So many are known to fit, and so many not to.
    fitting: usize,
    too_many: usize,
    /// What the team would spend if all were admitted.
    wanted: f64,
}

impl Cap<'_> {
    fn governs(&self, pod: &Pod, pool: &NodePoolName) -> bool {
        pod.shape.namespace == *self.namespace && self.limits.governs(&pod.shape, pool)
    }

    /// The governed pods' share of the nodes' prices.
    fn spending(&self, nodes: &[Occupied<'_>], devices: &DynamicResources) -> f64 {
        let share = |it: &Occupied<'_>| {
            let weight = |pod: &&Pod| weight_with_claims(&pod.shape, devices);
            let own: f64 = it.pods.iter().filter(|pod| self.governs(pod, it.pool)).map(weight).sum();
            if own == 0.0 { 0.0 } else { it.price * own / it.pods.iter().map(weight).sum::<f64>() }
        };
        // An empty sum is -0.0, which would be printed with its sign.
        nodes.iter().map(share).fold(0.0, |all, it| all + it)
    }

    /// Takes in what the last try cost, and says whether it wants another.
    fn narrow(&mut self, spending: f64, may_search: bool) -> bool {
        let tried = self.admitted;
        if spending <= self.most + 1e-9 || tried == 0 {
            // A team that is past its limit already gets nothing more.
            (self.fitting, self.too_many) =
                (tried, if spending > self.most { 1 } else { self.too_many }.max(tried + 1));
        } else {
            // Other teams' pods share the nodes, so a number that did fit may cease to.
            (self.too_many, self.fitting) = (tried, if self.fitting < tried { self.fitting } else { 0 });
        }
        self.admitted = match may_search {
            false => self.fitting,
            true if tried == self.queue.len() && self.fitting < tried => 0,
            true => self.fitting.midpoint(self.too_many),
        };
        self.admitted != tried
    }

    fn refusal(&self, spending: f64) -> Text {
        let (policy, most, wanted) = (&self.limits.policy, self.most, self.wanted);
        match &self.limits.stated {
            Err(objection) => format!("{policy} has not stated its limits: {}", objection.reason),
            Ok(_) => format!(
                "{policy} allows ${most:.2} an hour; its pods' share of the nodes is ${spending:.2}, and would be ${wanted:.2} with those that wait"
            ),
        }
        .into()
    }
}

/// Room that a ProvisioningRequest books counts for its team. Other headroom is the platform's.
fn is_billed(pod: &Pod) -> bool {
    !is_headroom(&pod.id) || is_booked(&pod.id)
}

/// A node of a pool, with the pods that share its price.
struct Occupied<'a> {
    pool: &'a NodePoolName,
    price: f64,
    pods: Vec<&'a Pod>,
}

fn occupied<'a>(index: &'a PlanIndex<'_>, outcome: &Outcome) -> Vec<Occupied<'a>> {
    let pays = |pod: &&Pod| !pod.shape.is_node_owned() && !pod.terminating && is_billed(pod);
    let mut placed = AHashMap::<usize, Vec<&Pod>>::new();
    outcome.undo_log.placed().for_each(|(pod, row)| placed.entry(row).or_default().push(index.pods[pod as usize]));
    // The pods of a node that is leaving count where they are going.
    let staying = index.existing.nodes.iter().enumerate().filter(|(_, it)| !it.node.deleting);
    let existing = staying.filter_map(|(row, it)| {
        let pods = it.bound_pods.iter().filter_map(|bound| bound.pod).chain(placed.remove(&row).into_iter().flatten());
        Some(Occupied { pool: &it.node.managed.as_ref()?.pool, price: it.price, pods: pods.filter(pays).collect() })
    });
    let listing = &index.offerings.rows.table;
    let new = outcome.launches.iter().map(|it| Occupied {
        pool: &listing.pool(it.offering).name,
        price: listing.offering(it.offering).price,
        pods: it.pods.iter().map(|&pod| index.pods[pod as usize]).filter(pays).collect(),
    });
    existing.chain(new).collect()
}

/// The limits that bear on the outcome's launches.
fn caps<'a>(index: &PlanIndex<'a>, outcome: &Outcome, policies: &dyn Policies) -> Vec<Cap<'a>> {
    let (listing, pods) = (&index.offerings.rows.table, index.pods);
    let launched =
        outcome.launches.iter().flat_map(|it| it.pods.iter().map(|&pod| (pod, &listing.pool(it.offering).name)));
    // A pod that has started is only being moved.
    let is_new = |&(pod, _): &(u32, _)| pods[pod as usize].started_at.is_none() && is_billed(pods[pod as usize]);
    let mut launched: Vec<_> = launched.filter(is_new).collect();
    launched.sort_by_key(|&(pod, _)| {
        (Reverse(pods[pod as usize].shape.priority), cost_weight(&pods[pod as usize].shape).to_bits(), pod)
    });
    let namespaces: BTreeSet<&'a Text> = launched.iter().map(|&(pod, _)| &pods[pod as usize].shape.namespace).collect();
    let stated = namespaces
        .into_iter()
        .flat_map(|it| policies.limits(it, index.facts).into_iter().map(move |limits| (it, limits)));
    let cap = |(namespace, limits): (&'a Text, TeamLimits)| {
        let most = limits.stated.as_ref().map_or(Some(-1.0), |it: &StatedLimits| it.dollars_per_hour)?;
        let mut cap =
            Cap { namespace, limits, most, queue: Vec::new(), admitted: 0, fitting: 0, too_many: 0, wanted: 0.0 };
        cap.queue =
            launched.iter().filter(|(pod, pool)| cap.governs(pods[*pod as usize], pool)).map(|(pod, _)| *pod).collect();
        (cap.admitted, cap.too_many) = (cap.queue.len(), cap.queue.len() + 1);
        Some(cap).filter(|it| !it.queue.is_empty())
    };
    stated.filter_map(cap).collect()
}

/// As `WaitingGangs::provision`. It adds the pods that are held back to the plan's unschedulable ones.
pub(crate) fn provision_within_limits(
    index: &mut PlanIndex<'_>,
    pending: &[u32],
    gangs: &mut WaitingGangs<'_>,
    scope: Scope,
    policies: &dyn Policies,
    plan: &mut Plan,
) -> Outcome {
    let mut outcome = gangs.provision(index, pending, scope);
    let mut caps = if policies.states_limits() { caps(index, &outcome, policies) } else { Vec::new() };
    if caps.is_empty() {
        return outcome;
    }
    let nodes = occupied(index, &outcome);
    caps.iter_mut().for_each(|cap| cap.wanted = cap.spending(&nodes, index.input.devices));
    for cap in
        caps.extract_if(.., |cap| cap.limits.audit).filter(|cap| cap.limits.stated.is_ok() && cap.wanted > cap.most)
    {
        let finding = format!(
            "would hold back pods of {}, whose share of the nodes passes ${:.2} an hour",
            cap.namespace, cap.most
        );
        plan.audits.push(Audit { policy: cap.limits.policy.to_string().into(), finding: finding.into() });
    }
    let mut spendings: Vec<f64> = caps.iter().map(|cap| cap.wanted).collect();
    for tries in 1.. {
        let wishes = caps.iter_mut().zip(&spendings).map(|(cap, &spending)| cap.narrow(spending, tries < MOST_TRIES));
        if wishes.filter(|wants_another| *wants_another).count() == 0 {
            break;
        }
        let held: AHashSet<u32> = caps.iter().flat_map(|cap| &cap.queue[cap.admitted..]).copied().collect();
        outcome.undo(index);
        outcome =
            gangs.provision(index, &Vec::from_iter(pending.iter().copied().filter(|pod| !held.contains(pod))), scope);
        let nodes = occupied(index, &outcome);
        spendings = caps.iter().map(|cap| cap.spending(&nodes, index.input.devices)).collect();
    }
    let mut reported = AHashSet::new();
    for (cap, spending) in caps.iter().zip(spendings) {
        let reason = cap.refusal(spending);
        let held = cap.queue[cap.admitted..].iter().filter(|&&pod| reported.insert(pod) && !gangs.blame(pod, &reason));
        plan.unschedulable.extend(
            held.map(|&pod| Unschedulable { pod: index.pods[pod as usize].id.clone(), reason: reason.clone() }),
        );
    }
    outcome
}
