//! What the controller's commands do to the world.

use jiff::SignedDuration;
use tenon_control::{Command, Entry, NodeEdit, Outcome, RequestReport};
use tenon_model::{
    Change, Labels, Mark, Node, NodeClaim, NodeClaimName, NodeClaimStatus, NodeName, Pod, PodId, PodUid, RequestStage,
    Shape, Stage, Text,
};

use crate::ledger::Cause;
use crate::link::Link;
use crate::pods::Ending;
use crate::world::World;

impl World {
    pub fn execute(&mut self, command: Command, link: &mut dyn Link) -> Outcome {
        let found = match command {
            Command::Launch(claim) => return self.launch(&claim, link),
            Command::ListPods(node) => {
                return Outcome::Listed(self.bound_pods(&node).map(|it| it.pod.id.clone()).collect());
            }
            Command::FindNode(name) => self.nodes.get(&name).map(drop),
            Command::FindInstance(_, instance) => self.running.get(&instance).map(drop),
            Command::SaveRoutes(_) | Command::SaveOnDemandCounts(_) => Some(()),
            Command::Terminate(claim, spared) => {
                self.terminate(&claim, &spared);
                Some(())
            }
            Command::CreateNodeClaim(claim) => {
                if !self.claims.contains_key(&claim.name) {
                    self.put_claim(
                        &claim.name.clone(),
                        Some(NodeClaim { status: NodeClaimStatus::default(), ..*claim }),
                    );
                }
                Some(())
            }
            Command::SaveStatus { claim, status, .. } => self.edit_claim(&claim, |it| it.status = *status),
            Command::DeleteNodeClaim(name) => self.delete_claim(&name),
            Command::ReleaseNodeClaim(name) => self.claims.contains_key(&name).then(|| self.put_claim(&name, None)),
            Command::EditNode(name, edit) => self.patch_node(&name, &edit),
            Command::DeleteNode(name) => self.delete_node(&name),
            Command::Nominate { pod, version, node } => match self.pods.get(&pod) {
                Some(it) if it.version != version => return Outcome::Failed("the pod has changed".into()),
                found => found.is_some().then(|| self.edit_pod(&pod, |it| it.nominated = Some(node))),
            },
            Command::Evict { pod, uid } => {
                if let Some((budget, why)) = self.pod(&pod, &uid).and_then(|it| self.refusal(&it.pod)) {
                    return Outcome::Refused(format!("PodDisruptionBudget {budget} {why}"));
                }
                self.evict(&pod, &uid, None)
            }
            Command::DeletePod { pod, uid, grace } => self.evict(&pod, &uid, grace),
            Command::EditPod { pod, uid, labels, annotations } => {
                self.pod(&pod, &uid).is_some().then(|| self.relabel_pod(&pod, &labels, &annotations))
            }
            Command::MarkPod { pod, version, annotations } => {
                let is_unchanged = self.pods.get(&pod).is_some_and(|it| it.version == version);
                is_unchanged.then(|| self.relabel_pod(&pod, &[], &annotations))
            }
            Command::SaveEvictions(evictions) => {
                self.saved_evictions = evictions;
                Some(())
            }
            Command::SaveRollouts(rollouts) => {
                self.saved_rollouts = rollouts;
                Some(())
            }
            Command::SaveHistory(pools) => {
                self.saved_pools = pools;
                Some(())
            }
            Command::PoolStatus(pool, report) => {
                self.ledger.note_rollout(&pool, report.rollout.as_deref());
                Some(())
            }
            Command::RequestStatus(id, report) => self.advance_request(id, &report),
            Command::DeadlineStatus(..) | Command::CommitmentStatus(..) => Some(()),
        };
        found.map_or(Outcome::Gone, |()| Outcome::Done)
    }

    fn edit_claim(&mut self, name: &NodeClaimName, edit: impl FnOnce(&mut NodeClaim)) -> Option<()> {
        let mut claim = self.claims.get(name)?.clone();
        let drifted_before = claim.status.drifted_since;
        edit(&mut claim);
        self.heed_drift(drifted_before, &claim);
        self.put_claim(name, Some(claim));
        Some(())
    }

    pub(crate) fn delete_claim(&mut self, name: &NodeClaimName) -> Option<()> {
        let now = self.now;
        self.edit_claim(name, |it| it.deleted_at = it.deleted_at.or(Some(now)))
    }

    fn patch_node(&mut self, name: &NodeName, edit: &NodeEdit) -> Option<()> {
        let mut node = self.nodes.get(name)?.clone();
        (node.labels, node.annotations) =
            (edited(&node.labels, &edit.labels), edited(&node.annotations, &edit.annotations));
        node.taints.retain(|taint| !edit.remove_taints.contains(&&*taint.key) && !edit.add_taints.contains(taint));
        node.taints.extend(edit.add_taints.iter().cloned());
        match edit.finalizer {
            Some(true) => self.finalized.insert(name.clone()),
            Some(false) => self.finalized.remove(name),
            None => false,
        };
        self.put_node(name, Some(node).filter(|node| !node.deleting || self.finalized.contains(name)));
        Some(())
    }

    pub(crate) fn delete_node(&mut self, name: &NodeName) -> Option<()> {
        let node = Node { deleting: true, ..self.nodes.get(name)?.clone() };
        self.put_node(name, self.finalized.contains(name).then_some(node));
        Some(())
    }

    fn advance_request(&mut self, id: Text, report: &RequestReport) -> Option<()> {
        let mut request = self.resources.gangs.requests.all().get(&id)?.clone();
        request.stage = match (report, request.stage) {
            (RequestReport::Provisioned(_), RequestStage::Open) => RequestStage::Provisioned(self.now),
            (RequestReport::Failed(..), RequestStage::Open) | (RequestReport::BookingExpired(..), _) => {
                RequestStage::Ended
            }
            (_, stage) => stage,
        };
        self.put_resource(Change::ProvisioningRequest(id, Some(request)));
        Some(())
    }

    pub(crate) fn relabel_pod(&mut self, id: &PodId, labels: &[Entry], annotations: &[Entry]) {
        let (old, mark) = (&self.pods[id].pod.shape, self.pods[id].mark);
        let stored = edited(&old.annotations, &mark.annotations());
        let (mark, annotations) = Mark::split(&edited(&stored, annotations));
        let shape = self.intern(Shape { labels: edited(&old.labels, labels), annotations, ..Shape::clone(old) });
        self.edit_pod(id, |it| (it.pod.shape, it.mark) = (shape, mark));
    }

    /// The PodDisruptionBudget, if any, for whose sake the Eviction API would refuse the pod.
    pub fn refusing_budget<'a>(&'a self, pod: &'a Pod) -> Option<&'a Text> {
        self.refusal(pod).map(|(budget, _)| budget)
    }

    /// A pod that has not started, or that is ending, may always go.
    fn refusal<'a>(&'a self, pod: &'a Pod) -> Option<(&'a Text, &'static str)> {
        self.facts.get(&pod.id)?.running_since.filter(|_| !pod.terminating)?;
        self.budgets.refusal(pod, &|id| self.controllers.scale(id))
    }

    fn evict(&mut self, id: &PodId, uid: &PodUid, grace: Option<SignedDuration>) -> Option<()> {
        let instance = self.pod(id, uid)?.pod.node.as_ref().and_then(|node| self.instance_of(node));
        let status = instance.and_then(|it| Some(&self.claims.get(&it.claim)?.status));
        let cause = match status.map_or((None, None), |it| (it.ending, it.disruption.as_ref())) {
            _ if instance.is_some_and(|it| it.is_interrupted || it.maintenance_at.is_some()) => Cause::Interruption,
            (Some(tenon_model::Ending::Interrupted), _) => Cause::Interruption,
            // The node's deletion has overtaken a drain that was staged.
            (None, Some(it)) if it.stage != Stage::Staged => Cause::Disruption(it.reason),
            _ => Cause::Termination,
        };
        self.delete_pod(id, grace, Ending::Evicted(cause));
        Some(())
    }
}

fn edited(labels: &Labels, entries: &[Entry]) -> Labels {
    if entries.is_empty() {
        return labels.clone();
    }
    let kept = labels.iter().filter(|(key, _)| entries.iter().all(|(edited, _)| edited != *key));
    let set = entries.iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
    kept.chain(set).map(|(key, value)| (key.clone(), value.clone())).collect()
}
