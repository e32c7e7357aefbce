//! Makes a world of the input. Its objects keep the state that they have there, so a node that has drifted, is stuck or
//! is being drained still is.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_k8s::unhealthy_condition;
use tenon_machine::{FaultKind, Machine};
use tenon_model::{
    Effect, Instance, LaunchRequest, LaunchToken, Node, NodeClaim, NodeClaimStatus, Pod, PodBudget, PodId, ProviderId,
    Shape, Taint, after, keys,
};
use tenon_scenario::{Workload, revision_key};

use crate::cloud::SCHEME;
use crate::facts::Facts;
use crate::node_lifecycle::UNREACHABLE_TAINT;
use crate::setup::Setup;
use crate::workloads::Kind;
use crate::world::World;

/// A younger node goes on with its boot. What an older one still lacks will never come.
const LONGEST_BOOT: SignedDuration = SignedDuration::from_mins(15);

impl World {
    pub fn new(setup: &Setup<'_>) -> Self {
        let mut world = Self::empty(setup);
        world.list_offerings();
        for (name, budget) in &setup.resources.controls.pod_budgets {
            let allowance = setup.workloads.budgets.get(name).copied().unwrap_or(budget.allowance);
            world.apply_budget(name, Some(PodBudget { allowance, ..budget.clone() }));
        }
        setup.resources.storage.claims.keys().for_each(|id| world.provision_at_once(id));
        world.adopt_nodes(&setup.nodes, &setup.claims);

        setup.workloads.autoscalers.iter().for_each(|autoscaler| world.apply_autoscaler(autoscaler));
        let pods: AHashMap<&PodId, &Pod> = setup.pods.iter().map(|pod| (&pod.id, pod)).collect();
        for workload in &setup.workloads.all {
            world.adopt_workload(workload, workload.pods.iter().filter_map(|id| pods.get(id).copied()));
        }
        setup.pods.iter().filter(|pod| pod.shape.is_node_owned()).for_each(|pod| world.adopt_node_owned_pod(pod));
        setup.resources.attachments.values().for_each(|attachment| world.detach_unused(&attachment.node));
        world
    }

    fn adopt_nodes(&mut self, nodes: &[Node], claims: &[NodeClaim]) {
        let mut by_instance: BTreeMap<&ProviderId, &NodeClaim> = BTreeMap::new();
        for claim in claims {
            self.put_claim(&claim.name, Some(claim.clone()));
            if let Some(instance) = &claim.status.instance {
                self.cloud.launched.entry(claim.request.token.clone()).or_default().push(instance.clone());
                by_instance.insert(&instance.provider_id, claim);
            }
        }
        for node in nodes {
            match node.provider_id.as_ref().and_then(|id| by_instance.remove(id)) {
                Some(claim) => self.adopt_member(node.clone(), claim),
                None => self.adopt_unclaimed_node(node),
            }
        }
        // The rest have no Node. Either it is yet to join, or it has gone with its instance.
        for (id, claim) in by_instance.into_iter().filter(|(_, claim)| claim.status.registered_at.is_none()) {
            let mut node = Node { provider_id: Some(id.clone()), created_at: None, ..claim.expected_node() };
            node.taints.push(Taint::new(keys::UNREGISTERED_TAINT, Effect::NoExecute));
            let spec = self.machine_spec(node.clone(), &claim.startup_taints, None);
            let machine = Machine::launch(spec, self.times, self.random.u64(..), self.now);
            self.start_machine(&node.name, machine);
            self.start_running(claim, node, claim.request.price_per_hour);
        }
    }

    /// One of a pool gets a claim, as if Tenon had launched it.
    fn adopt_unclaimed_node(&mut self, node: &Node) {
        let managed = node.managed.as_ref();
        let pool = managed.and_then(|it| self.cloud.pool_offerings.get(&it.pool)).map(|it| it.pool.clone());
        let Some((pool, instance_type)) = pool.zip(node.labels.text(keys::INSTANCE_TYPE)) else {
            return self.adopt_foreign_node(node);
        };
        let (token, created_at) = (LaunchToken::from(node.name.to_text()), self.past(node.created_at));
        let instance = Instance {
            provider_id: format!("{SCHEME}{token}").into(),
            instance_type: instance_type.clone(),
            launched_at: created_at,
            ..Instance::default()
        };
        // Whoever set these is no part of the simulation, and would never remove them.
        let is_orphaned = |taint: &Taint| [keys::DISRUPTED_TAINT, "karpenter.sh/unregistered"].contains(&&*taint.key);
        let node = Node {
            provider_id: Some(instance.provider_id.clone()),
            taints: node.taints.iter().filter(|taint| !is_orphaned(taint)).cloned().collect(),
            created_at: Some(created_at),
            ..node.clone()
        };
        let request = LaunchRequest {
            token,
            class: pool.class.clone(),
            capacity_type: node.labels.get(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND).into(),
            ..LaunchRequest::default()
        };
        let claim = NodeClaim {
            name: node.name.to_text().into(),
            pool: pool.name.clone(),
            request,
            startup_taints: pool.startup_taints.clone(),
            created_at,
            template: self.resources.template_digest(&pool).unwrap_or_default(),
            status: NodeClaimStatus {
                instance: Some(instance),
                node: Some(node.name.clone()),
                registered_at: Some(created_at),
                initialized_at: managed.is_some_and(|it| it.initialized).then_some(created_at),
                ..NodeClaimStatus::default()
            },
            ..NodeClaim::default()
        };
        self.put_claim(&claim.name, Some(claim.clone()));
        self.adopt_member(node, &claim);
    }

    fn adopt_member(&mut self, node: Node, claim: &NodeClaim) {
        let instance_type = node.labels.get(keys::INSTANCE_TYPE).unwrap_or_default();
        let capacity_type = node.labels.get(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND);
        let offered = self.cloud.pool_offerings.get(&claim.pool);
        let listed = offered.and_then(|it| it.find(instance_type, node.labels.get(keys::ZONE), capacity_type));
        let unlisted = || Some(self.cloud.catalog.get(instance_type)?.offline_price(capacity_type));
        let price = listed.map(|offering| offering.price).or_else(unlisted).unwrap_or(claim.request.price_per_hour);

        let is_booting = claim.status.initialized_at.is_none() && self.now < after(claim.created_at, LONGEST_BOOT);
        let mut complete =
            Node { managed: None, deleting: false, taints: claim.request.taints.clone(), ..node.clone() };
        complete.taints.push(Taint::new(keys::UNREGISTERED_TAINT, Effect::NoExecute));
        if is_booting {
            complete.capacity.default_to(&claim.request.capacity);
            complete.allocatable.default_to(&claim.request.allocatable);
        }
        self.start_running(claim, complete.clone(), price);
        self.heed_drift(None, claim);
        self.finalized.insert(node.name.clone());
        self.resume_node(&node, complete, is_booting.then_some(&claim.startup_taints));
    }

    pub(crate) fn adopt_foreign_node(&mut self, node: &Node) {
        self.foreign_nodes.insert(node.name.clone());
        let is_booting = node.created_at.is_some_and(|at| self.now < after(at, LONGEST_BOOT));
        self.resume_node(node, Node { managed: None, ..node.clone() }, is_booting.then_some(&[]));
    }

    /// `booting` has the startup taints of a node that is still starting.
    fn resume_node(&mut self, node: &Node, complete: Node, booting: Option<&[Taint]>) {
        let spec = self.machine_spec(complete, booting.unwrap_or_default(), None);
        let mut machine = Machine::resume(spec, self.times, self.random.u64(..), node, self.now);
        if node.has_taint(UNREACHABLE_TAINT) {
            machine.inject(FaultKind::Death.into(), self.now);
            self.monitor.unknown_from.insert(node.name.clone(), self.now);
        } else if !node.ready && booting.is_none() {
            machine.inject(FaultKind::NotReady.into(), self.now);
        }
        failing_condition(node).into_iter().for_each(|(kind, since)| machine.inject(kind.into(), since.min(self.now)));
        self.start_machine(&node.name, machine);
        self.register(Node { managed: None, ..node.clone() });
    }

    fn past(&self, time: Option<Timestamp>) -> Timestamp {
        time.map_or(self.now, |time| time.min(self.now))
    }

    fn adopt_workload<'a>(&mut self, workload: &Workload, pods: impl Iterator<Item = &'a Pod>) {
        let id = self.add_workload(workload);
        let controller = &self.controllers.by_id[&id];
        let (template, keeps_replicas) = (controller.revision.shape.clone(), controller.keeps_replicas());
        // These controllers decide when a pod is created, and not only how many are.
        let makes_its_own = matches!(controller.kind, Kind::StatefulSet(_) | Kind::Job(_));
        let hash = template.labels.text(revision_key(&template)).filter(|_| keeps_replicas);
        for pod in pods {
            let node = pod.node.clone().filter(|node| self.nodes.contains_key(node));
            if node.is_none() && (makes_its_own || pod.terminating) {
                continue;
            }
            let key = revision_key(&template);
            let missing_hash = hash.filter(|_| pod.shape.labels.get(key).is_none() && !pod.shape.is_detached());
            let shape = match missing_hash {
                Some(_) if node.is_none() => template.clone(),
                Some(hash) => self
                    .intern(Shape { labels: pod.shape.labels.with([(key, hash.clone())]), ..Shape::clone(&pod.shape) }),
                None => pod.shape.clone(),
            };
            self.ledger.note_arrivals(&shape.namespace, u32::from(!keeps_replicas && !pod.terminating));
            let facts = Facts { workload: Some(id), lifecycle: workload.lifecycle.clone(), ..Facts::default() };
            self.adopt_pod(Pod { shape, node, ..pod.clone() }, facts);
        }
    }

    fn adopt_node_owned_pod(&mut self, pod: &Pod) {
        let Some(node) = pod.node.clone().filter(|node| self.nodes.contains_key(node)) else { return };
        let name = pod.shape.owner.as_deref().and_then(|owner| owner.strip_prefix("DaemonSet/"));
        let daemon = name.map(|name| format!("{}/{name}", pod.shape.namespace));
        if let Some(daemon) = daemon.filter(|daemon| self.resources.daemons.contains_key(&**daemon)) {
            self.daemons.pods.entry(node.clone()).or_default().insert(daemon.into(), pod.id.clone());
        }
        self.adopt_pod(pod.clone(), Facts { pinned: Some(node), ..Facts::default() });
    }

    /// A bound pod that is not Ready starts afresh.
    fn adopt_pod(&mut self, pod: Pod, facts: Facts) {
        let started_at = pod.node.as_ref().map(|_| self.past(pod.started_at));
        let ready_since = started_at.filter(|_| pod.ready && !pod.terminating);
        let (id, ready) = (pod.id.clone(), ready_since.is_some());
        let facts = Facts { running_since: ready_since, ready_since, is_working: ready, ..facts };
        self.create_pod(Pod { started_at, ready, ..pod }, facts);
        if self.pods.contains_key(&id) {
            self.await_completion(&id);
        }
    }
}

/// The fault that sets the node's failing condition, and since when it has.
fn failing_condition(node: &Node) -> Option<(FaultKind, Timestamp)> {
    let unhealthy = node.unhealthy.as_ref().filter(|it| &*it.condition != "Ready")?;
    let name = unhealthy.condition.replace("Ready", "NotReady");
    let kind = FaultKind::ALL.iter().find(|kind| kind.as_str() == name)?;
    let epoch = Timestamp::UNIX_EPOCH;
    let patience = unhealthy_condition(&unhealthy.condition, "False", epoch)?.repair_at.duration_since(epoch);
    Some((*kind, after(unhealthy.repair_at, -patience)))
}
