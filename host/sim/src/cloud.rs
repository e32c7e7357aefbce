//! Instances: their launch, their price, and the ways in which they end.

use jiff::SignedDuration;
use tenon_control::Outcome;
use tenon_model::{
    Effect, Instance, LaunchRequest, LaunchToken, Launched, Node, NodeClaim, NodeClaimName, NodeClaimStatus, NodeName,
    ProviderId, Site, Taint, Text, keys,
};

use crate::World;
use crate::instance::RunningInstance;
use crate::world::Happening;

const SPOT_NOTICE: SignedDuration = SignedDuration::from_mins(2);
const SCHEME: &str = "sim://";

impl World {
    pub(crate) fn launch(&mut self, claim: &NodeClaim, mut joins: impl FnMut() -> bool) -> Outcome {
        let request = &claim.request;
        if !self.launched.contains_key(&request.token) {
            let shares = |it: &&NodeClaim| it.request.token == request.token || it.name == claim.name;
            let names: Vec<NodeClaimName> = match request.others {
                0 => vec![claim.name.clone()],
                _ => self.claims.values().filter(shares).map(|it| it.name.clone()).collect(),
            };
            let start = |name| self.start_instance(&NodeClaim { name, ..claim.clone() }, &mut joins);
            let instances: Vec<Instance> = names.into_iter().map_while(start).collect();
            self.ledger.summary.failed_launches += (request.others + 1).saturating_sub(instances.len() as u32);
            self.launched.insert(request.token.clone(), instances);
        }
        let instances = self.launched[&request.token].clone();
        let is_short = instances.len() <= request.others as usize;
        Outcome::Launched(Launched {
            instances,
            ..if is_short { Launched::sold_out(request) } else { Launched::default() }
        })
    }

    pub(crate) fn terminate(&mut self, claim: &NodeClaim, spared: &[ProviderId]) {
        let unheld = self
            .launched
            .get(&claim.request.token)
            .into_iter()
            .flatten()
            .filter(|it| !spared.contains(&it.provider_id));
        let ids: Vec<ProviderId> = match &claim.status.instance {
            Some(own) => vec![own.provider_id.clone()],
            None => unheld.map(|instance| instance.provider_id.clone()).collect(),
        };
        ids.iter().for_each(|id| self.end(id));
    }

    fn start_instance(&mut self, claim: &NodeClaim, joins: impl FnOnce() -> bool) -> Option<Instance> {
        let (request, offered) = (&claim.request, self.pool_offerings.get(&claim.pool).cloned()?);
        let is_unavailable = |name: &Text| self.unavailable.get(name).is_some_and(|until| self.now < *until);
        let has_slot = |name: &Text| {
            let Site::Outpost { slots, .. } = &offered.class.site else { return true };
            let is_alike = |it: &&RunningInstance| {
                it.class == request.class && it.node.labels.text(keys::INSTANCE_TYPE) == Some(name)
            };
            let used = self.running.values().filter(is_alike).count();
            slots.iter().any(|(slot, count)| slot == name && used < *count as usize)
        };
        let mut types = request.instance_types.iter().filter(|name| !is_unavailable(name) && has_slot(name));
        let offering = types.find_map(|name| offered.find(name, request.zone.as_deref(), &request.capacity_type));
        let offering = offering.filter(|_| !request.zone.as_ref().is_some_and(is_unavailable))?;

        let node_type = offered.node_type(offering);
        let provider_id: ProviderId = format!("{SCHEME}{}/{}", request.token, claim.name).into();
        let labels = request.labels_for(&offered.node_labels(offering));
        let node = Node {
            name: claim.name.expected_node(),
            provider_id: Some(provider_id.clone()),
            labels: labels.with([(keys::HOSTNAME, claim.name.to_text())]),
            taints: [&request.taints[..], &[Taint::new(keys::UNREGISTERED_TAINT, Effect::NoExecute)]].concat(),
            capacity: node_type.capacity.clone(),
            allocatable: node_type.allocatable.clone(),
            ready: true,
            ..Node::default()
        };
        let launched = Instance {
            provider_id,
            instance_type: node_type.instance.name.clone(),
            launched_at: self.now,
            ..Instance::default()
        };
        self.start_running(claim, node, offering.price);
        self.mark_outdated();
        self.ledger.summary.launches += 1;
        if joins() {
            let wait = self.boot_time.mul_f64(0.8 + 0.4 * self.random.f64());
            self.plan(wait, Happening::Join(launched.provider_id.clone()));
        }
        Some(launched)
    }

    fn start_running(&mut self, claim: &NodeClaim, node: Node, price: f64) {
        let id = node.provider_id.clone().unwrap_or_default();
        if let Some(mean) = self.spot_lifetime.filter(|_| &*claim.request.capacity_type == keys::SPOT) {
            let lifetime = mean.mul_f64((-(1.0 - self.random.f64()).ln()).min(20.0));
            self.plan(lifetime, Happening::Interrupt(id.clone()));
        }
        let instance = RunningInstance {
            claim: claim.name.clone(),
            pool: claim.pool.clone(),
            node,
            price,
            template: claim.template,
            outdated_since: None,
            is_interrupted: false,
            class: claim.request.class.clone(),
            charged_until: self.now,
        };
        self.running.insert(id, instance);
    }

    /// A node of the input. One of a pool gets a claim, as if Tenon had launched it.
    pub(crate) fn adopt_node(&mut self, node: &Node) {
        let offered = node.managed.as_ref().and_then(|it| self.pool_offerings.get(&it.pool)).cloned();
        let Some((offered, instance_type)) = offered.zip(node.labels.text(keys::INSTANCE_TYPE)) else {
            return self.put_node(&node.name, Some(Node { managed: None, ..node.clone() }));
        };
        let (token, now) = (LaunchToken::from(node.name.to_text()), self.now);
        let capacity_type = node.labels.get(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND);
        let instance = Instance {
            provider_id: format!("{SCHEME}{token}").into(),
            instance_type: instance_type.clone(),
            launched_at: now,
            ..Instance::default()
        };
        let is_passing = |taint: &Taint| keys::is_boot_taint(&taint.key) || &*taint.key == keys::DISRUPTED_TAINT;
        let node = Node {
            provider_id: Some(instance.provider_id.clone()),
            taints: node.taints.iter().filter(|taint| !is_passing(taint)).cloned().collect(),
            created_at: Some(node.created_at.map_or(now, |at| at.min(now))),
            ready: true,
            deleting: false,
            unhealthy: None,
            managed: None,
            ..node.clone()
        };
        let request = LaunchRequest {
            token,
            class: offered.pool.class.clone(),
            capacity_type: capacity_type.into(),
            ..LaunchRequest::default()
        };
        let claim = NodeClaim {
            name: node.name.to_text().into(),
            pool: offered.pool.name.clone(),
            request,
            created_at: now,
            template: self.resources.template_digest(&offered.pool).unwrap_or_default(),
            status: NodeClaimStatus {
                instance: Some(instance),
                node: Some(node.name.clone()),
                registered_at: node.created_at,
                initialized_at: node.created_at,
                ..NodeClaimStatus::default()
            },
            ..NodeClaim::default()
        };
        let listed_price =
            offered.find(instance_type, node.labels.get(keys::ZONE), capacity_type).map(|offering| offering.price);
        let price = listed_price.or_else(|| Some(self.catalog.get(instance_type)?.offline_price(capacity_type)));
        self.start_running(&claim, node.clone(), price.unwrap_or_default());
        self.finalized.insert(node.name.clone());
        self.put_claim(&claim.name.clone(), Some(claim));
        self.put_node(&node.name.clone(), Some(node));
    }

    fn provider_id_of(&self, node: &NodeName) -> Option<&ProviderId> {
        self.nodes.get(node)?.provider_id.as_ref()
    }

    pub fn instance_of(&self, node: &NodeName) -> Option<&RunningInstance> {
        self.running.get(self.provider_id_of(node)?)
    }

    pub(crate) fn join(&mut self, provider_id: &ProviderId) {
        if let Some(node) =
            self.running.get(provider_id).map(|it| Node { created_at: Some(self.now), ..it.node.clone() })
        {
            self.put_node(&node.name.clone(), Some(node));
        }
    }

    pub(crate) fn interrupt(&mut self, provider_id: ProviderId) {
        if let Some(instance) = self.running.get_mut(&provider_id) {
            instance.is_interrupted = true;
            self.interruptions.extend(instance.node.provider_id.clone());
            self.ledger.summary.interruptions += 1;
            self.plan(SPOT_NOTICE, Happening::Reclaim(provider_id));
        }
    }

    /// The instance ends unasked.
    pub(crate) fn lose(&mut self, provider_id: &ProviderId) {
        let Some(name) = self.running.get(provider_id).map(|instance| instance.node.name.clone()) else { return };
        for id in self.bound_pods.get(&name).into_iter().flatten() {
            self.ledger.note_loss(&self.pods[id].pod);
        }
        self.end(provider_id);
    }

    /// As the cloud's controller manager does, it deletes the Node of an instance that is gone.
    pub(crate) fn end(&mut self, provider_id: &ProviderId) {
        self.charge_instance(provider_id);
        let Some(RunningInstance { node, pool, outdated_since, .. }) = self.running.remove(provider_id) else { return };
        if let Some(known) = self.nodes.get(&node.name).filter(|known| known.provider_id == node.provider_id) {
            self.put_node(&node.name, Some(Node { ready: false, ..known.clone() }));
            self.empty(&node.name);
            self.delete_node(&node.name);
        }
        if outdated_since.is_some() && !self.running.values().any(|it| it.pool == pool && it.outdated_since.is_some()) {
            self.ledger.end_rollout(&pool, self.now);
        }
    }

    pub(crate) fn mark_outdated(&mut self) {
        for instance in self.running.values_mut().filter(|instance| instance.outdated_since.is_none()) {
            let template =
                self.resources.pools.get(&instance.pool).and_then(|pool| self.resources.template_digest(pool));
            if template.is_some_and(|template| template != instance.template) {
                instance.outdated_since = Some(self.now);
                self.ledger.begin_rollout(&instance.pool, self.now);
            }
        }
    }

    /// Books a node's cost so far, before its pods change.
    pub(crate) fn charge(&mut self, node: &NodeName) {
        if let Some(provider_id) = self.provider_id_of(node).cloned() {
            self.charge_instance(&provider_id);
        }
    }

    pub(crate) fn charge_instance(&mut self, provider_id: &ProviderId) {
        let Some(instance) = self.running.get_mut(provider_id).filter(|instance| instance.charged_until < self.now)
        else {
            return;
        };
        let hours =
            self.now.duration_since(std::mem::replace(&mut instance.charged_until, self.now)).as_secs_f64() / 3600.0;
        let shapes = self.bound_pods.get(&instance.node.name).into_iter().flatten().map(|id| &*self.pods[id].pod.shape);
        self.ledger.charge(instance.price * hours, shapes);
    }
}
