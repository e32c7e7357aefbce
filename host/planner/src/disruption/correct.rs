//! Moves pods off the nodes that their policies refuse. The nodes stay, and so do the other teams' pods.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::SignedDuration;
use tenon_model::{Audit, Correction, NodePoolName, Pod, PodId, Reason, Templates, Text, after};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::pass::Pass;
use super::refused::Refused;
use crate::provision::{Scope, why_unplaced};

/// A workload's record outlasts its last move by this, so that it is there when the successors are.
const RECORD_LASTS: SignedDuration = SignedDuration::from_hours(1);
/// What holds a pod may give way with no event.
const LOOK_AGAIN: SignedDuration = SignedDuration::from_mins(15);
/// Pods that move together pack better, but then all wait for the slowest launch.
const MOST_NODES: usize = 20;

/// By `namespace/owner`, each with the pool whose history keeps it.
pub(super) type Corrections = BTreeMap<Text, (NodePoolName, Correction)>;

/// Why each pod stays, or `None` for one that moves.
type Fates = AHashMap<PodId, Option<Text>>;

fn workload_of(pod: &Pod) -> Text {
    Templates::id(&pod.shape.namespace, pod.shape.owner.as_deref().unwrap_or_default())
}

fn revision_of(it: &Refused<'_>) -> Text {
    format!("{:016x}", it.by.revision).into()
}

impl<'a> Pass<'_, 'a> {
    /// `candidates` have only the pods that an enforced policy refuses. Returns what the next review is to remember.
    pub(super) fn correct(&mut self, refused: &[Refused<'a>], candidates: &[Candidate<'a>]) -> Corrections {
        let mut corrections = self.recall_corrections(refused);
        let mut fates = Fates::new();
        for pod in corrections.values().flat_map(|(_, it)| &it.returned) {
            let why = "it was moved once, and kube-scheduler has put it on such a node again";
            fates.insert(pod.clone(), Some(why.into()));
        }
        let (nodes, pods) = self.due_to_leave(candidates, &mut fates);
        self.move_off(&nodes, pods, &mut fates);

        let mut audited = BTreeMap::<_, usize>::new();
        for it in refused {
            let mut report = it.report();
            match fates.get(&it.pod.id) {
                _ if it.by.audit => *audited.entry((report.policy.clone(), &it.by.reason)).or_default() += 1,
                Some(None) => self.note_correction(it, &nodes, &mut corrections),
                Some(why) => report.stays_because.clone_from(why),
                None => report.stays_because = Some("it waits for another move of its node".into()),
            }
            self.plan.refused_pods.push(report);
        }
        self.plan.audits.extend(audited.into_iter().map(|((policy, reason), pods)| Audit {
            policy,
            finding: format!("would refuse the nodes of {pods} running pods: {reason}").into(),
        }));
        corrections
    }

    /// Those that still bear on a pod, with the successors that have come back since the last review.
    fn recall_corrections(&self, refused: &[Refused<'a>]) -> Corrections {
        let pools = self.index.input.history.pools.iter();
        let stored = pools
            .flat_map(|(pool, it)| it.corrections.iter().map(move |(id, it)| (id.clone(), (pool.clone(), it.clone()))));
        let mut corrections: Corrections = stored.collect();
        let mut returned = BTreeMap::<Text, Vec<PodId>>::new();
        for it in refused.iter().filter(|it| !it.by.audit && !corrections.is_empty()) {
            let id = workload_of(it.pod);
            let Some((_, known)) = corrections.get(&id).filter(|(_, known)| known.revision == revision_of(it)) else {
                continue;
            };
            let is_newer = it.pod.started_at.is_none_or(|at| at.as_second() >= known.first_at.as_second());
            if known.returned.contains(&it.pod.id) || (is_newer && self.workload_counts.was_moved(it.pod)) {
                returned.entry(id).or_default().push(it.pod.id.clone());
            }
        }
        corrections.retain(|id, (_, it)| {
            it.returned = returned.remove(id).into_iter().flatten().collect();
            !it.returned.is_empty() || self.now < after(it.last_at, RECORD_LASTS)
        });
        corrections
    }

    fn note_correction(&self, it: &Refused<'a>, nodes: &[&Candidate<'a>], corrections: &mut Corrections) {
        let Some(home) = nodes.iter().find(|candidate| candidate.node.name == *it.node) else { return };
        let (id, revision) = (workload_of(it.pod), revision_of(it));
        let fresh = Correction { revision, first_at: self.now, last_at: self.now, returned: Default::default() };
        let known = corrections.remove(&id).map(|(_, known)| known).filter(|known| known.revision == fresh.revision);
        corrections.insert(id, (home.pool.name.clone(), Correction { last_at: self.now, ..known.unwrap_or(fresh) }));
    }

    /// The pods that may leave now, and their nodes.
    fn due_to_leave<'c>(
        &mut self,
        candidates: &'c [Candidate<'a>],
        fates: &mut Fates,
    ) -> (Vec<&'c Candidate<'a>>, Vec<u32>) {
        let candidates: Vec<&Candidate<'a>> = candidates.iter().filter(|it| !self.involved.contains(it.row)).collect();
        let (mut nodes, mut due, mut leaving) = (Vec::new(), Vec::new(), Vec::<&Pod>::new());
        for (&candidate, refusals) in candidates.iter().zip(self.refusals(&candidates, None)) {
            if nodes.len() == MOST_NODES {
                self.review_by(Some(self.now));
                break;
            }
            let of_node =
                self.node_blocker(candidate).or_else(|| self.budgets.check(candidate, Reason::Drifted, &nodes).err());
            let before = due.len();
            for position in candidate.pods.clone() {
                let pod = self.index.pods[position as usize];
                if !pod.shape.is_replicated() {
                    fates.insert(pod.id.clone(), Some("no controller would replace it without losing its work".into()));
                }
                if fates.contains_key(&pod.id) {
                    continue;
                }
                let own = refusals.iter().find(|it| it.pod == Some(position)).map(|it| it.hold.clone());
                let hold = own
                    .or_else(|| self.pod_budgets.standing_refusal(pod))
                    .or_else(|| self.eviction_limits.refusal((pod, &candidate.pool.name), &leaving))
                    .or_else(|| of_node.clone());
                if let Some(Blocked { by, until, .. }) = hold {
                    self.review_by(until.or(Some(after(self.now, LOOK_AGAIN))));
                    fates.insert(pod.id.clone(), Some(format!("it is held by {by}").into()));
                } else {
                    due.push(position);
                    leaving.push(pod);
                }
            }
            nodes.extend((due.len() > before).then_some(candidate));
        }
        (nodes, due)
    }

    /// Makes one move of those of the pods that have somewhere to go.
    fn move_off(&mut self, nodes: &[&Candidate<'a>], mut pods: Vec<u32>, fates: &mut Fates) {
        while !pods.is_empty() {
            let homes: Vec<_> =
                nodes.iter().copied().filter(|it| pods.iter().any(|pod| it.pods.contains(pod))).collect();
            let simulation = self.simulate_without(&homes, &[], pods.clone(), Scope::PENDING);
            let stranded = simulation.outcome.unplaced.clone();
            if stranded.is_empty() {
                fates.extend(pods.iter().map(|&pod| (self.index.pods[pod as usize].id.clone(), None)));
                self.commit(simulation, Reason::Drifted, true).keeps_nodes = true;
                return;
            }
            let mut reasons = AHashMap::<u32, Text>::new();
            for &pod in &stranded {
                let group = self.index.group_of[pod as usize];
                let why = reasons.entry(group).or_insert_with(|| {
                    format!("it has nowhere to go ({})", why_unplaced(self.index, group, Scope::PENDING.offerings))
                        .into()
                });
                fates.insert(self.index.pods[pod as usize].id.clone(), Some(why.clone()));
            }
            self.abandon(simulation);
            self.review_by(Some(after(self.now, LOOK_AGAIN)));
            pods.retain(|pod| !stranded.contains(pod));
        }
    }
}
