//! Judges a rollout's new nodes, by themselves and by the pods that ran well on the old ones.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeClaimName, PodRecord, Shape, Text, after, floor_key, template_digest};

use super::members::Members;
use crate::nodeclaim::NodeClaimState;
use crate::state::Cluster;

/// Many pods restart once or twice while their node's network and agents come up.
const LEAST_RESTARTS: u32 = 3;
/// A workload ran well if this share of its pods on the old nodes did.
const HEALTHY_SHARE: f64 = 0.8;
/// Once the canaries have passed, so many nodes must show the same trouble.
const LEAST_WITNESSES: usize = 2;
/// And then this share of the new nodes must be in trouble, or this share of one workload's pods on them.
const SHARE_OF_NODES: f64 = 0.2;
const SHARE_OF_PODS: f64 = 0.5;

/// Since when each new node, and each pod on one, has been seen not to be Ready.
pub(super) type NotReady = BTreeMap<Text, Timestamp>;

pub(super) struct Trouble {
    pub claim: NodeClaimName,
    /// `None` for the node's own.
    workload: Option<u64>,
    /// A clause, such as "pod a/b on node n is not Ready after 10m".
    pub what: String,
}

#[derive(Default)]
pub(super) struct Findings {
    pub troubles: Vec<Trouble>,
    /// When the first of those that are not Ready will count as in trouble.
    pub undecided_until: Option<Timestamp>,
    nodes: usize,
    /// On the new nodes, by workload.
    pods: BTreeMap<u64, usize>,
}

/// `None` for a pod that may end or fail for reasons of its own, as a Job's does.
fn workload_of(shape: &Shape) -> Option<u64> {
    let is_lasting = shape.is_replicated() || shape.owner_kind() == Some("DaemonSet");
    floor_key(shape).filter(|_| is_lasting).map(|key| template_digest(&key))
}

fn age(it: &PodRecord, now: Timestamp) -> SignedDuration {
    now.duration_since(it.pod.started_at.unwrap_or(now))
}

/// More than once an hour.
fn keeps_restarting(it: &PodRecord, now: Timestamp) -> bool {
    it.restarts >= LEAST_RESTARTS && i64::from(it.restarts) > age(it, now).as_hours()
}

fn live_pods<'a>(it: &'a NodeClaimState, cluster: &'a Cluster) -> impl Iterator<Item = (u64, &'a PodRecord)> {
    let pods = it.node(cluster).into_iter().flat_map(|node| cluster.bound_pods(&node.name));
    pods.filter(|it| !it.pod.terminating).filter_map(|it| Some((workload_of(&it.pod.shape)?, it)))
}

/// A workload that has no pod left on the old nodes keeps its verdict.
pub(super) fn note_healthy(
    healthy: &mut BTreeSet<u64>,
    old: &[&NodeClaimState],
    cluster: &Cluster,
    (timeout, now): (SignedDuration, Timestamp),
) {
    let mut tallies = BTreeMap::<u64, (f64, f64)>::new();
    let working = old.iter().filter(|it| it.node(cluster).is_some_and(|node| node.ready));
    let has_had_time = |(_, it): &(u64, &PodRecord)| it.pod.ready || age(it, now) >= timeout;
    for (workload, it) in working.flat_map(|it| live_pods(it, cluster)).filter(has_had_time) {
        let (well, all) = tallies.entry(workload).or_default();
        *well += f64::from(it.pod.ready && !keeps_restarting(it, now));
        *all += 1.0;
    }
    for (workload, (well, all)) in tallies {
        match well >= all * HEALTHY_SHARE {
            true => healthy.insert(workload),
            false => healthy.remove(&workload),
        };
    }
}

/// How many new nodes have started, and can show whether the old nodes' pods work there. One that only stands for headroom,
/// or for a spare node of a fixed-size pool, cannot.
pub(super) fn count_canaries(members: &Members<'_>, healthy: &BTreeSet<u64>, cluster: &Cluster) -> usize {
    let runs_a_replica = |it: &NodeClaimState| {
        live_pods(it, cluster).any(|(workload, it)| healthy.contains(&workload) && it.pod.shape.is_replicated())
    };
    let needs_a_replica = members.old.iter().any(|it| runs_a_replica(it));
    members.new.iter().filter(|it| it.is_initialized() && (!needs_a_replica || runs_a_replica(it))).count()
}

pub(super) fn examine(
    new: &[&NodeClaimState],
    healthy: &BTreeSet<u64>,
    not_ready: &mut NotReady,
    cluster: &Cluster,
    (timeout, now): (SignedDuration, Timestamp),
) -> Findings {
    let (mut findings, seen_before) = (Findings::default(), std::mem::take(not_ready));
    let mut undecided_until = None;
    let mut has_timed_out = |name: Text| {
        let since = seen_before.get(&name).copied().unwrap_or(now);
        not_ready.insert(name, since);
        let end = after(since, timeout);
        undecided_until = undecided_until.into_iter().chain((now < end).then_some(end)).min();
        end <= now
    };
    for it in new.iter().filter(|it| it.is_initialized()) {
        let Some(node) = it.node(cluster) else { continue };
        findings.nodes += 1;
        let mut note =
            |workload, what| findings.troubles.push(Trouble { claim: it.claim.name.clone(), workload, what });
        if !node.ready || node.unhealthy.is_some() {
            if has_timed_out(node.name.to_text()) {
                note(None, format!("node {} has not been healthy for {timeout:#}", node.name));
            }
            continue;
        }
        for (workload, pod) in live_pods(it, cluster).filter(|(workload, _)| healthy.contains(workload)) {
            *findings.pods.entry(workload).or_default() += 1;
            let (id, restarts) = (&pod.pod.id, pod.restarts);
            if keeps_restarting(pod, now) {
                note(Some(workload), format!("pod {id} on node {} has restarted {restarts} times", node.name));
            } else if !pod.pod.ready && has_timed_out(id.to_text()) {
                note(Some(workload), format!("pod {id} on node {} has not been Ready for {timeout:#}", node.name));
            }
        }
    }
    Findings { undecided_until, ..findings }
}

impl Findings {
    /// Whether there is more trouble than one bad machine or one bad pod would explain.
    pub fn show_a_pattern(&self) -> bool {
        let mut by_workload = BTreeMap::<Option<u64>, Vec<&NodeClaimName>>::new();
        self.troubles.iter().for_each(|it| by_workload.entry(it.workload).or_default().push(&it.claim));
        by_workload.into_iter().any(|(workload, claims)| {
            let least = match workload {
                None => self.nodes as f64 * SHARE_OF_NODES,
                Some(workload) => self.pods[&workload] as f64 * SHARE_OF_PODS,
            };
            claims.len() as f64 >= least && BTreeSet::from_iter(claims).len() >= LEAST_WITNESSES
        })
    }
}
