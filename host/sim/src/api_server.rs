//! What the controller's commands do to the world.

use std::sync::Arc;

use tenon_control::{Command, Entry, NodeEdit, Outcome};
use tenon_model::{
    Allowance, Labels, Node, NodeClaim, NodeClaimName, NodeClaimStatus, NodeName, Pod, PodBudget, PodId, PodUid, Shape,
    Text,
};

use crate::World;

impl World {
    pub(crate) fn execute(&mut self, command: Command, joins: impl FnMut() -> bool) -> Outcome {
        let found = match command {
            Command::Launch(claim) => return self.launch(&claim, joins),
            Command::ListPods(node) => {
                return Outcome::Listed(self.bound_pods(&node).map(|it| it.pod.id.clone()).collect());
            }
            Command::SaveRoutes(_) => Some(()),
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
            Command::DeleteNodeClaim(name) => {
                let now = self.now;
                self.edit_claim(&name, |it| it.deleted_at = it.deleted_at.or(Some(now)))
            }
            Command::ReleaseNodeClaim(name) => self.claims.contains_key(&name).then(|| self.put_claim(&name, None)),
            Command::EditNode(name, edit) => self.edit_node(&name, &edit),
            Command::DeleteNode(name) => self.delete_node(&name),
            Command::Nominate { pod, version, node } => match self.pods.get(&pod) {
                Some(it) if it.version != version => return Outcome::Failed("the pod has changed".into()),
                found => {
                    found.map(|it| it.uid.clone()).map(|uid| self.edit_pod(&pod, &uid, |it| it.nominated = Some(node)))
                }
            },
            Command::Evict { pod, uid } => {
                if let Some(budget) = self.pod(&pod, &uid).and_then(|it| self.refusing_budget(&it.pod)) {
                    return Outcome::Refused(format!("PodDisruptionBudget {budget} allows no eviction"));
                }
                self.evict(&pod, &uid)
            }
            Command::DeletePod { pod, uid, .. } => self.evict(&pod, &uid),
            Command::EditPod { pod, uid, labels, annotations } => self.pod(&pod, &uid).is_some().then(|| {
                self.edit_pod(&pod, &uid, |it| {
                    let shape = Arc::make_mut(&mut it.pod.shape);
                    (shape.labels, shape.annotations) =
                        (edited(&shape.labels, &labels), edited(&shape.annotations, &annotations));
                });
            }),
            Command::SaveEvictions(evictions) => {
                self.saved_evictions = evictions;
                Some(())
            }
            Command::PoolStatus(..) | Command::DeadlineStatus(..) => Some(()),
        };
        found.map_or(Outcome::Gone, |()| Outcome::Done)
    }

    fn edit_claim(&mut self, name: &NodeClaimName, edit: impl FnOnce(&mut NodeClaim)) -> Option<()> {
        let mut claim = self.claims.get(name)?.clone();
        edit(&mut claim);
        self.put_claim(name, Some(claim));
        Some(())
    }

    fn edit_node(&mut self, name: &NodeName, edit: &NodeEdit) -> Option<()> {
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
        self.start_daemons(name);
        Some(())
    }

    pub(crate) fn delete_node(&mut self, name: &NodeName) -> Option<()> {
        let node = Node { deleting: true, ..self.nodes.get(name)?.clone() };
        self.put_node(name, self.finalized.contains(name).then_some(node));
        Some(())
    }

    /// The PodDisruptionBudget, if any, that the pod's eviction would break.
    pub fn refusing_budget(&self, pod: &Pod) -> Option<&Text> {
        let namespace = &pod.shape.namespace;
        let refuses = |budget: &PodBudget| {
            let selects = |shape: &Shape| shape.namespace == *namespace && budget.selector.matches(&shape.labels);
            let covered = || self.workloads.values().filter(|workload| selects(&workload.shape));
            let expected = || covered().map(|workload| workload.replicas as usize).sum::<usize>();
            let pods = covered().flat_map(|workload| &workload.pods).map(|id| &self.pods[id].pod);
            let healthy = pods.filter(|pod| pod.ready && !pod.terminating).count();
            let required = match budget.allowance {
                Allowance::MinAvailable(least) => least.of(expected()),
                Allowance::MaxUnavailable(most) => expected().saturating_sub(most.of(expected())),
                Allowance::Reported(count) => expected().saturating_sub(count as usize),
            };
            healthy < required + usize::from(pod.ready)
        };
        let is_its = |id: &Text, budget: &PodBudget| {
            id.split('/').next() == Some(namespace) && budget.selector.matches(&pod.shape.labels)
        };
        let mut budgets = self.resources.controls.pod_budgets.iter().filter(|_| !pod.terminating);
        budgets.find(|(id, budget)| is_its(id, budget) && refuses(budget)).map(|(id, _)| id)
    }

    fn evict(&mut self, id: &PodId, uid: &PodUid) -> Option<()> {
        let pod = self.pod(id, uid)?.pod.clone();
        if !pod.terminating && !pod.shape.is_node_owned() {
            let instance = pod.node.as_ref().and_then(|node| self.instance_of(node));
            let claim = instance.and_then(|instance| self.claims.get(&instance.claim));
            let reason = claim.and_then(|claim| claim.status.disruption.as_ref()).map(|disruption| disruption.reason);
            let outdated_since = instance.and_then(|instance| instance.outdated_since);
            self.ledger.note_eviction(&pod, reason, outdated_since, self.now);
        }
        self.end_pod(id);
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
