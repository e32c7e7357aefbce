//! What a change of policies would mean for the pods that run now.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{Blocker, Disturbed, NodeName, Plan, PlanInput, Pod, PodId, Policies, PoolOfferings, Reason};

use crate::decision::plan_launches;
use crate::disruption::{Candidates, EvictionLimits, refused};
use crate::index::OfferingCache;
use crate::options::Options;

/// Of each finding, so many pods are named.
const MOST_NAMES: usize = 5;

/// In sentences. `input` has only the pods that the changed policy may govern.
pub fn preview(
    input: &PlanInput<'_>,
    [before, after]: [&dyn Policies; 2],
    now: Timestamp,
    options: Options,
) -> Vec<String> {
    let pods: Vec<&Pod> =
        input.bound.iter().copied().filter(|it| !it.terminating && !it.shape.is_node_owned()).collect();
    let [old, new] = [before, after].map(|policies| Outlook::new(input, &pods, policies, now, options));
    let mut lines = vec![format!("Running pods: {}.", pods.len())];
    lines.extend(changes(
        &old.refused,
        &new.refused,
        "Would be moved off a refused node",
        "No longer on a refused node",
    ));
    lines.extend(changes(&old.homeless, &new.homeless, "Would get no new node", "Would get a new node again"));
    for ((reason, held_before), (_, held)) in old.held.iter().zip(&new.held) {
        lines.extend(changes(
            held_before,
            held,
            &format!("Would be held now ({reason})"),
            &format!("No longer held ({reason})"),
        ));
    }
    if pods.is_empty() {
        lines.push("Holds and refusals show only on running pods.".into());
    } else if lines.len() == 1 {
        lines.push(
            "It would refuse or hold no further pod now. Vetoes of single consolidations are not counted here.".into(),
        );
    }
    let [cost_before, cost] = [&old, &new].map(|it| it.afresh.cost_per_hour.after);
    if !pods.is_empty() && new.homeless.keys().eq(old.homeless.keys()) {
        lines
            .push(format!("On new nodes of their own they cost ${cost_before:.4} an hour, and would cost ${cost:.4}."));
    }
    let is_newly_held = |pod: &&&Pod| new.held[0].1.contains_key(&pod.id) && !old.held[0].1.contains_key(&pod.id);
    let pinned: BTreeSet<&NodeName> = pods.iter().filter(is_newly_held).filter_map(|pod| pod.node.as_ref()).collect();
    if !pinned.is_empty() {
        let prices = plan_launches(&PlanInput { pending: Vec::new(), ..input.clone() }, after, now, options).prices;
        let price: f64 = prices.iter().filter(|(node, _)| pinned.contains(node)).map(|(_, price)| price).sum();
        lines.push(format!(
            "Nodes that the holds would keep from consolidation: {}, at ${price:.4} an hour.",
            pinned.len()
        ));
    }
    lines
}

/// By pod, with the reason.
type Findings = BTreeMap<PodId, String>;

/// What one set of policies says of the pods.
struct Outlook {
    refused: Findings,
    homeless: Findings,
    /// For consolidation, and then for an upgrade.
    held: [(Reason, Findings); 2],
    /// The cheapest nodes for the pods, in a cluster that has no others.
    afresh: Plan,
}

impl Outlook {
    fn new(input: &PlanInput<'_>, pods: &[&Pod], policies: &dyn Policies, now: Timestamp, options: Options) -> Self {
        let facts = Candidates::new(input, now).facts(input, now);
        let offerings: Vec<Arc<PoolOfferings>> =
            input.pool_offerings.iter().map(|it| policies.price(it).offered).collect();
        let refused = refused::find(input, &offerings, policies, &facts).into_iter().filter(|it| !it.by.audit);
        let refused = refused.map(|it| (it.pod.id.clone(), format!("{}: {}", it.by.policy, it.by.reason))).collect();

        let pools: BTreeMap<_, _> =
            input.nodes.iter().filter_map(|it| Some((&it.name, &it.managed.as_ref()?.pool))).collect();
        let disturbed: Vec<Disturbed<'_>> =
            pods.iter().filter_map(|&pod| Some((pod, *pools.get(pod.node.as_ref()?)?))).collect();
        let limits = EvictionLimits::new(policies, &facts, &input.history.recent_evictions, Vec::new(), now);
        let held = |reason| {
            let limited = |&it: &Disturbed<'_>| Some((it.0.id.clone(), limits.refusal(it, &[])?.by.to_string()));
            let mut held: Findings = disturbed.iter().filter_map(limited).collect();
            for objection in policies.preview_maintenance(now, reason, &disturbed, &facts).iter().filter(|it| !it.audit)
            {
                held.extend(
                    objection
                        .pods
                        .iter()
                        .map(|&pod| (disturbed[pod].0.id.clone(), Blocker::from(objection).to_string())),
                );
            }
            (reason, held)
        };

        let unbound: Vec<Pod> = pods.iter().map(|&pod| Pod { node: None, ..pod.clone() }).collect();
        let empty =
            PlanInput { nodes: Vec::new(), bound: Vec::new(), pending: unbound.iter().collect(), ..input.clone() };
        let afresh = OfferingCache::default().plan_cheapest(&empty, policies, now, options);
        let homeless = afresh.unschedulable.iter().map(|it| (it.pod.clone(), it.reason.to_string())).collect();
        Self { refused, homeless, held: [Reason::Underutilized, Reason::Drifted].map(held), afresh }
    }
}

/// A line for each reason that is new, and one for the pods that are rid of theirs.
fn changes(before: &Findings, after: &Findings, gained: &str, lost: &str) -> Vec<String> {
    let mut by_reason = BTreeMap::<&str, Vec<&PodId>>::new();
    for (pod, reason) in after.iter().filter(|(pod, reason)| before.get(*pod) != Some(reason)) {
        by_reason.entry(reason).or_default().push(pod);
    }
    let freed: Vec<&PodId> = before.keys().filter(|pod| !after.contains_key(*pod)).collect();
    let lines = by_reason.iter().map(|(reason, pods)| format!("{gained}: {} ({reason}).", names(pods)));
    lines.chain((!freed.is_empty()).then(|| format!("{lost}: {}.", names(&freed)))).collect()
}

fn names(pods: &[&PodId]) -> String {
    let more = pods.len().saturating_sub(MOST_NAMES);
    let named = pods.iter().take(MOST_NAMES).map(|pod| pod.to_string());
    named.chain((more > 0).then(|| format!("and {more} more"))).collect::<Vec<_>>().join(", ")
}
