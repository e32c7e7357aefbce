//! Instances: their launch, their price, and the ways in which they end.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use tenon_control::Outcome;
use tenon_machine::Machine;
use tenon_model::{
    Effect, Instance, Launched, Node, NodeClaim, NodeClaimName, NodeName, Policies, ProviderId, Site, Taint, Text,
    after, keys,
};
use tenon_planner::{Tariff, Usage};

use crate::agenda::Happening;
use crate::instance::{Notice, RunningInstance};
use crate::link::Link;
use crate::pods::Ending;
use crate::world::World;

const SPOT_NOTICE: SignedDuration = SignedDuration::from_mins(2);
pub(crate) const SCHEME: &str = "sim://";

impl World {
    pub(crate) fn launch(&mut self, claim: &NodeClaim, link: &mut dyn Link) -> Outcome {
        let request = &claim.request;
        if !self.cloud.launched.contains_key(&request.token) {
            let shares = |it: &&NodeClaim| it.request.token == request.token || it.name == claim.name;
            let names: Vec<NodeClaimName> = match request.others {
                0 => vec![claim.name.clone()],
                _ => self.claims.values().filter(shares).map(|it| it.name.clone()).collect(),
            };
            let start = |name| self.start_instance(&NodeClaim { name, ..claim.clone() }, link);
            let instances: Vec<Instance> = names.into_iter().map_while(start).collect();
            self.ledger.summary.failed_launches += (request.others + 1).saturating_sub(instances.len() as u32);
            self.cloud.launched.insert(request.token.clone(), instances);
        }
        let instances = self.cloud.launched[&request.token].clone();
        let is_short = instances.len() <= request.others as usize;
        Outcome::Launched(Launched {
            instances,
            ..if is_short { Launched::sold_out(request) } else { Launched::default() }
        })
    }

    pub(crate) fn terminate(&mut self, claim: &NodeClaim, spared: &[ProviderId]) {
        let unheld = self
            .cloud
            .launched
            .get(&claim.request.token)
            .into_iter()
            .flatten()
            .filter(|it| !spared.contains(&it.provider_id));
        let ids: Vec<ProviderId> = match &claim.status.instance {
            Some(own) => vec![own.provider_id.clone()],
            None => unheld.map(|instance| instance.provider_id.clone()).collect(),
        };
        ids.iter().for_each(|id| self.end_instance(id));
    }

    fn start_instance(&mut self, claim: &NodeClaim, link: &mut dyn Link) -> Option<Instance> {
        let (request, offered) = (&claim.request, self.cloud.pool_offerings.get(&claim.pool).cloned()?);
        let is_unavailable = |name: &Text| self.cloud.unavailable.get(name).is_some_and(|until| self.now < *until);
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
        let mut spec = self.machine_spec(node.clone(), &claim.startup_taints, Some(node_type.volume_slots));
        // A driver comes with its classes.
        if !self.resources.devices.classes.is_empty() {
            spec.devices = tenon_devices::simulated_devices(node_type, offered.class.sizing.gpu_sharing);
        }
        let mut machine = Machine::launch(spec, self.times, self.random.u64(..), self.now);
        let class = request.last_good.as_ref().unwrap_or(&offered.class);
        let of_image = self.cloud.faulty_images.get(&(request.class.clone(), class.digest));
        for (at, fault) in of_image.map(|fault| (self.now, *fault)).into_iter().chain(link.flaws(claim, self.now)) {
            machine.inject(fault, at);
        }
        self.start_machine(&node.name, machine);
        self.start_running(claim, node, offering.price);
        if self.cloud.retired_templates.contains(&claim.template) {
            self.mark_outdated(&launched.provider_id, self.now);
        }
        self.ledger.summary.launches += 1;
        Some(launched)
    }

    pub(crate) fn start_running(&mut self, claim: &NodeClaim, node: Node, price: f64) {
        let id = node.provider_id.clone().unwrap_or_default();
        if let Some(mean) =
            self.cloud.spot_market.mean_lifetime(&node).filter(|_| &*claim.request.capacity_type == keys::SPOT)
        {
            let lifetime = mean.mul_f64((-(1.0 - self.random.f64()).ln()).min(20.0));
            self.plan(lifetime, Happening::Interrupt(id.clone()));
        }
        let instance = RunningInstance {
            claim: claim.name.clone(),
            pool: claim.pool.clone(),
            node,
            price,
            discounted_price: price,
            billed_price: price,
            line_item: Default::default(),
            template: claim.template,
            outdated_since: None,
            is_interrupted: false,
            maintenance_at: None,
            class: claim.request.class.clone(),
            charged_until: self.now,
        };
        self.running.insert(id.clone(), instance);
        self.reprice(&id);
    }

    pub(crate) fn has_commitment_ended(&self) -> bool {
        self.cloud.tariff.ends_at.is_some_and(|at| at <= self.now)
    }

    /// Asks the pricing policies, if they, the offerings or the commitments have changed.
    pub(crate) fn apply_prices(&mut self, policies: &dyn Policies) {
        if self.cloud.priced_offerings.is_some() && !self.has_commitment_ended() {
            return;
        }
        let listed = self.cloud.pool_offerings.iter();
        let priced: BTreeMap<_, _> = listed.map(|(pool, it)| (pool.clone(), policies.price(it).offered)).collect();
        let (offerings, others) =
            (Vec::from_iter(priced.values().cloned()), self.foreign_nodes.iter().filter_map(|it| self.nodes.get(it)));
        self.cloud.tariff = Tariff::new(&offerings).with_commitments(
            &self.resources.commitments,
            (&self.cloud.catalog, &offerings),
            others,
            self.now,
        );
        self.cloud.priced_offerings = Some(priced);
        self.fleet_version += 1;
        self.running.keys().cloned().collect::<Vec<_>>().iter().for_each(|id| self.reprice(id));
    }

    /// An instance that its pool no longer offers keeps its last price.
    fn reprice(&mut self, id: &ProviderId) {
        self.charge_instance(id);
        self.fleet_version += 1;
        let Some(instance) = self.running.get_mut(id) else { return };
        let mut usage = Usage::of_node(&instance.node, instance.discounted_price);
        let offered = self.cloud.priced_offerings.as_ref().and_then(|priced| priced.get(&instance.pool));
        if let Some(offering) = offered.and_then(|it| it.find(usage.instance_type, usage.zone, usage.capacity_type)) {
            usage.price_per_hour = offering.price;
        }
        instance.line_item = self.cloud.tariff.line_item(usage);
        (instance.discounted_price, instance.billed_price) =
            (usage.price_per_hour, self.cloud.tariff.share_per_hour(usage));
    }

    fn provider_id_of(&self, node: &NodeName) -> Option<&ProviderId> {
        self.nodes.get(node)?.provider_id.as_ref()
    }

    pub fn instance_of(&self, node: &NodeName) -> Option<&RunningInstance> {
        self.running.get(self.provider_id_of(node)?)
    }

    pub(crate) fn interrupt(&mut self, provider_id: &ProviderId) {
        if let Some(instance) = self.running.get_mut(provider_id).filter(|instance| !instance.is_interrupted) {
            instance.is_interrupted = true;
            self.cloud.notices.push(Notice::Spot(provider_id.clone()));
            self.ledger.summary.interruptions += 1;
            self.plan(SPOT_NOTICE, Happening::Reclaim(provider_id.clone()));
        }
    }

    pub(crate) fn announce_maintenance(&mut self, provider_id: &ProviderId, notice: SignedDuration) {
        if let Some(instance) = self.running.get_mut(provider_id) {
            let start = *instance.maintenance_at.insert(after(self.now, notice));
            self.cloud.notices.push(Notice::Maintenance(provider_id.clone(), start));
            self.plan(notice, Happening::Reclaim(provider_id.clone()));
        }
    }

    /// The instance ends unasked.
    pub(crate) fn lose_instance(&mut self, provider_id: &ProviderId) {
        let Some(instance) = self.running.get(provider_id) else { return };
        self.pod_ids_on(&instance.node.name).iter().for_each(|id| self.book_ending(id, Ending::Lost));
        self.end_instance(provider_id);
    }

    fn end_instance(&mut self, provider_id: &ProviderId) {
        self.charge_instance(provider_id);
        self.mark_current(provider_id);
        self.fleet_version += 1;
        self.running.remove(provider_id).into_iter().for_each(|instance| self.stop_machine(&instance.node.name));
    }

    pub(crate) fn list_offerings(&mut self) {
        let offered = self.resources.pool_offerings(&self.cloud.catalog);
        for template in offered.iter().filter_map(|it| self.resources.template_digest(&it.pool)) {
            self.cloud.retired_templates.remove(&template);
        }
        self.cloud.pool_offerings = offered.into_iter().map(|it| (it.pool.name.clone(), it)).collect();
        self.cloud.priced_offerings = None;
    }

    /// Books a node's cost so far, before its pods change.
    pub(crate) fn charge(&mut self, node: &NodeName) {
        if let Some(provider_id) = self.provider_id_of(node).cloned() {
            self.charge_instance(&provider_id);
        }
    }

    fn charge_instance(&mut self, provider_id: &ProviderId) {
        let Some(instance) = self.running.get_mut(provider_id).filter(|instance| instance.charged_until < self.now)
        else {
            return;
        };
        let hours =
            self.now.duration_since(std::mem::replace(&mut instance.charged_until, self.now)).as_secs_f64() / 3600.0;
        let shapes = self.bound_pods.get(&instance.node.name).into_iter().flatten().map(|id| &*self.pods[id].pod.shape);
        self.ledger.charge(instance, hours, shapes, &self.resources.devices);
    }

    /// Books all that is still open when the run ends.
    pub(crate) fn close_accounts(&mut self) {
        self.running.keys().cloned().collect::<Vec<_>>().iter().for_each(|id| self.charge_instance(id));
        for instance in self.running.values() {
            let Some(since) = instance.outdated_since else { continue };
            let pods = self.bound_pods.get(&instance.node.name).into_iter().flatten().map(|id| &self.pods[id].pod);
            for pod in pods.filter(|pod| !pod.terminating && !pod.shape.is_node_owned()) {
                self.ledger.note_holdout(&pod.shape.namespace, since, self.now);
            }
        }
        self.ledger.close(self.now);
    }
}
