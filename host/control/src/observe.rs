//! Takes in what the watches and the cloud report, and how commands ended.

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    Allowance, Catalog, Change, ClusterResources, Impairment, LaunchToken, Launched, Node, NodeClaimName, NodeClass,
    NodeName, NodePoolName, Pod, PodId, PodRecord, ProviderId, keys,
};

use crate::command::{Command, Event, Key, Outcome, Subject};
use crate::control::Control;

impl Control {
    pub fn observe(&mut self, change: Change, now: Timestamp) {
        match change {
            Change::Pod(id, pod) => self.observe_pod(&id, pod, now),
            Change::Node(name, node) => self.observe_node(&name, node, now),
            Change::NodeClaim(name, Some(claim)) => {
                if self.claims.get(&name).is_none() {
                    self.steering.reservations.restore(&claim);
                }
                self.claims.observe(*claim, &mut self.effects, now);
            }
            Change::NodeClaim(name, None) => self.claims.note_gone(&name, &mut self.effects, now),
            change => self.observe_resource(change, now),
        }
    }

    fn observe_resource(&mut self, change: Change, now: Timestamp) {
        let state = &mut self.state;
        match &change {
            Change::Pool(name, None) => self.reports.forget(&Key::PoolStatus(name.clone())),
            Change::Pool(name, Some(pool))
                if state.resources.pools.get(name).is_some_and(|it| it.digest != pool.digest) =>
            {
                self.claims.failed_starts.forget(&pool.class);
            }
            Change::PodBudget(id, budget)
                if budget.as_ref().is_none_or(|it| it.allowance != Allowance::Reported(0) || it.is_met) =>
            {
                self.effects.outbox.retry_evictions(id.split('/').next().unwrap_or_default(), now);
            }
            Change::Class(name, class) => {
                let known = state.resources.classes.get(name).map(|known| known.digest);
                if known != class.as_ref().map(|class| class.digest) {
                    state.offerings.unavailable.forget(name);
                }
                let images = |class: &NodeClass| (class.digest, class.resolved.as_ref().map(|it| it.images.clone()));
                if state.resources.classes.get(name).map(|known| images(known)) != class.as_ref().map(images) {
                    self.claims.failed_starts.forget(name);
                }
            }
            Change::Deadline(name, None) => self.reports.forget(&Key::DeadlineStatus(name.clone())),
            Change::Commitment(name, None) => self.reports.forget(&Key::CommitmentStatus(name.clone())),
            Change::ProvisioningRequest(id, None) => self.reports.forget(&Key::RequestStatus(id.clone())),
            _ => {}
        }
        let is_demand = matches!(change, Change::ProvisioningRequest(..) | Change::Gangs(..));
        let bears_on_plans = !matches!(change, Change::VolumeAttachment(..));
        let bears_on_offerings = matches!(change, Change::Pool(..) | Change::Class(..) | Change::Overlay(..));
        let is_churn = matches!(
            change,
            Change::PodBudget(..)
                | Change::AttachLimits(..)
                | Change::StorageCapacity(..)
                | Change::Template(..)
                | Change::NetworkPolicy(..)
                | Change::ResourceClaim(..)
                | Change::ClaimTemplate(..)
                | Change::ResourceSlice(..)
                | Change::PodTemplate(..)
        );
        if !state.resources.apply(change) || !bears_on_plans {
            return;
        }
        if bears_on_offerings {
            state.offerings.forget_estimates();
            self.disruptions.forget_promises();
        }
        if is_demand {
            self.effects.timetable.add_demand(now);
        }
        if is_churn || is_demand {
            self.effects.timetable.note_churn(now)
        } else {
            self.effects.timetable.note_edit(now)
        }
    }

    fn observe_pod(&mut self, id: &PodId, pod: Option<PodRecord>, now: Timestamp) {
        let old = self.state.cluster.put_pod(id, pod);
        let cluster = &self.state.cluster;
        let (old, new) = (old.as_deref(), cluster.pods.get(id).map(Arc::as_ref));
        self.effects.milestones.note_pod(old, new, now);
        let need = |it: Option<&PodRecord>| {
            it.filter(|it| cluster.is_provisionable(it)).map(|it| (it.uid.clone(), it.pod.shape.clone()))
        };
        if need(new).is_some_and(|new| Some(new) != need(old)) {
            match cluster.is_flooding(id.namespace()) {
                true => self.effects.timetable.add_flood(now),
                false => self.effects.timetable.add_demand(now),
            }
        }
        let is_tried = |it: &PodRecord| it.pod.node.is_some() || it.unschedulable;
        if let Some(new) = new.filter(|new| is_tried(new) && !old.is_some_and(is_tried)) {
            self.steering.fill_order.note_successor(&new.pod.shape);
        }
        if old.map(|it| &it.pod) == new.map(|it| &it.pod) {
            return;
        }
        self.effects.timetable.note_churn(now);
        if old.and_then(|it| it.pod.node.as_ref()) != new.and_then(|it| it.pod.node.as_ref()) {
            self.effects.timetable.note_pod_change();
        }
        if let Some(new) = new.filter(|new| old.is_none_or(|old| old.uid != new.uid) && cluster.routed.contains(id)) {
            self.routes.note_arrival(new, now);
        }

        let home =
            |it: Option<&PodRecord>| Some(self.claims.of_node(it?.pod.node.as_ref()?, cluster)?.claim.name.clone());
        let (from, to) = (home(old), home(new));
        if let Some(old) = old.filter(|old| !old.pod.shape.is_node_owned()) {
            let was_unschedulable = old.unschedulable && old.pod.node.is_none();
            if was_unschedulable && let Some(Pod { node: Some(node), shape, .. }) = new.map(|it| &it.pod) {
                self.steering.note_bound(shape.digest(), node, to.as_ref(), cluster);
            }
            if let Some(left) = from.as_ref().filter(|_| from != to) {
                self.claims.note_pod_left(left, now);
            }
        }
        self.effects.touched.extend(from.into_iter().chain(to).filter(|claim| self.claims.is_active(claim)));
    }

    fn observe_node(&mut self, name: &NodeName, node: Option<Node>, now: Timestamp) {
        if self.state.cluster.nodes.get(name) == node.as_ref() {
            return;
        }
        if node.is_none() {
            self.effects.timetable.note_free_budget(now);
        }
        if node.as_ref().is_some_and(|it| it.unhealthy.is_some()) {
            self.effects.timetable.end_lull();
        }
        // Its provider ID may come or go with the change.
        self.touch_claim_of(name);
        let old = self.state.cluster.put_node(name, node);
        self.touch_claim_of(name);
        if old.map(without_surplus_taint) != self.state.cluster.nodes.get(name).cloned().map(without_surplus_taint) {
            self.effects.timetable.note_churn(now);
        }
    }

    fn touch_claim_of(&mut self, node: &NodeName) {
        if let Some(name) = self.claims.of_node(node, &self.state.cluster).map(|it| it.claim.name.clone()) {
            self.claims.note_node_seen(&name);
            self.effects.touch(&name);
        }
    }

    /// A pool exists but cannot be read, so it launches nothing and keeps its nodes.
    pub fn observe_unreadable_pool(&mut self, name: NodePoolName, why: String, now: Timestamp) {
        self.observe(Change::Pool(name.clone(), None), now);
        self.state.resources.unreadable_pools.insert(name, why);
        self.reconsider(now);
    }

    /// Karpenter's pools that are ready, and their classes.
    pub fn observe_karpenter(&mut self, pools: ClusterResources, now: Timestamp) {
        self.karpenter.set_pools(pools, self.state.offerings.catalog());
        self.reconsider(now);
    }

    /// The policies may now answer differently.
    pub fn reconsider(&mut self, now: Timestamp) {
        self.effects.timetable.note_edit(now);
    }

    /// A policy has answered late, or may be asked again after a failure. Pending pods are planned for at once.
    pub fn note_answers(&mut self, now: Timestamp) {
        let cluster = &self.state.cluster;
        if cluster.unbound.groups().flat_map(|(_, pods)| pods).any(|it| cluster.is_provisionable(it)) {
            self.effects.timetable.plan_by(now);
        }
        self.effects.timetable.review_while_fresh(now);
    }

    /// There are other policies now.
    pub fn change_policies(&mut self, now: Timestamp) {
        self.disruptions.forget_promises();
        self.reconsider(now);
        self.effects.timetable.review_at_once(now);
    }

    pub fn change_catalog(&mut self, catalog: Arc<Catalog>, now: Timestamp) {
        self.karpenter.list_offerings(&catalog);
        self.state.offerings.set_catalog(catalog);
        self.reconsider(now);
    }

    /// The cloud has given notice that it takes an instance back. `id` is its provider ID, or the last part of that.
    /// Says whether a restart would now lose nothing.
    pub fn interrupt(&mut self, id: &str, now: Timestamp) -> bool {
        self.claims.interrupt(id, &mut self.state.offerings.unavailable, &mut self.effects, now)
    }

    /// An instance is stopping or has ended. `why` is the cloud's reason, if that was a fault. `id` and the answer are
    /// as for [`interrupt`](Self::interrupt).
    pub fn note_instance_end(&mut self, id: &str, why: Option<&str>, now: Timestamp) -> bool {
        self.claims.note_end(id, why, &mut self.state.offerings.unavailable, &mut self.effects, now)
    }

    /// Whether the instance's node is yet to start.
    pub fn is_starting(&self, id: &str) -> bool {
        self.claims.is_instance_starting(id)
    }

    pub fn recommend_rebalance(&mut self, id: &str, now: Timestamp) {
        self.claims.recommend_rebalance(id, &mut self.state, &mut self.effects, now);
    }

    /// These are all the instances that fail a status check now. Their nodes are repaired like other unhealthy ones.
    pub fn note_impairments(&mut self, impairments: &[Impairment], now: Timestamp) {
        self.claims.note_impairments(impairments, &mut self.effects, now);
    }

    /// The cloud has scheduled or moved a maintenance `event`, or with `None` has called it off. `id` and the answer are
    /// as for [`interrupt`](Self::interrupt).
    pub fn schedule_maintenance(&mut self, id: &str, event: &str, start: Option<Timestamp>, now: Timestamp) -> bool {
        self.claims.schedule_maintenance(id, event, start, &mut self.effects, now)
    }

    /// `listed` has each instance of this cluster. Gives up the claims whose instances are gone, and returns the
    /// instances that nothing needs. Instances launched since `settled` may be missing from the list.
    pub fn compare_instances(
        &mut self,
        listed: &[(ProviderId, LaunchToken)],
        settled: Timestamp,
        now: Timestamp,
    ) -> Vec<ProviderId> {
        for lost in self.claims.lost_instances(listed, settled, &self.state.cluster) {
            self.note_instance_end(lost.as_str(), None, now);
        }
        self.claims.leaked_instances(listed, &self.state.cluster)
    }

    /// Every command must be acknowledged, or its like is never sent again.
    pub fn acknowledge(&mut self, key: &Key, outcome: Outcome, now: Timestamp) {
        let Self { claims, effects, .. } = self;
        effects.backlog.acknowledge(key);
        let Some(command) = effects.outbox.acknowledge(key, &outcome, now) else { return };
        // The command's claim, or one that has the name of the command's node, can take its next step.
        let namesake = NodeClaimName::from(key.object());
        if claims.get(&namesake).is_some() {
            effects.touch(&namesake);
        }
        match (command, outcome) {
            (Command::CreateNodeClaim(claim), Outcome::Done) => claims.note_created(&claim.name),
            (Command::SaveStatus { claim, status, .. }, Outcome::Done) => {
                claims.note_saved(&claim, *status, effects, now)
            }
            (Command::SaveStatus { claim, .. } | Command::DeleteNodeClaim(claim), Outcome::Gone) => {
                claims.note_gone(&claim, effects, now)
            }
            (Command::Launch(claim), Outcome::Launched(Launched { instances, mut unavailable, why, is_rejected })) => {
                if is_rejected && claim.request.last_good.is_some() {
                    self.rollouts.forget_last_good(&claim.pool);
                    unavailable.clear();
                }
                for offering in unavailable {
                    self.state.offerings.unavailable.add(&claim.request.class, offering, now);
                }
                claims.note_launch(&claim.request.token, instances, &why, effects, now);
            }
            (Command::Terminate(claim, _), Outcome::Done) => claims.note_instance_ended(&claim.name),
            (Command::Launch(claim) | Command::Terminate(claim, _), Outcome::Failed(why)) => {
                effects.outbox.raise(Event::warning(Subject::NodeClaim(claim.name), "CloudError", why), now);
            }
            (Command::Evict { pod, .. } | Command::DeletePod { pod, .. }, outcome) => {
                self.disruptions.note_eviction(&pod, &outcome, &mut self.steering, effects, now);
            }
            (Command::MarkPod { pod, .. }, outcome) => self.marks.note_outcome(pod, outcome, effects, now),
            (Command::FindNode(node), Outcome::Gone) => claims.note_node_gone(&node, effects),
            (Command::FindInstance(claim, _), Outcome::Gone) => claims.note_instance_gone(&claim),
            (Command::SaveEvictions(log), Outcome::Done) => {
                self.disruptions.note_evictions_stored(&log);
                self.reports.note_stored(Command::SaveEvictions(log));
            }
            (Command::ListPods(node), Outcome::Listed(pods)) => self.compare_pods(&node, &pods),
            (Command::SaveRoutes(routes), Outcome::Done) => self.routes.note_stored(routes, now),
            (command, Outcome::Done | Outcome::Gone) => self.reports.note_stored(command),
            _ => {}
        }
    }

    /// A drain may finish once the watch shows every pod that the API server lists on its node.
    fn compare_pods(&mut self, node: &NodeName, listed: &[PodId]) {
        let cluster = &self.state.cluster;
        if listed.is_empty() && !cluster.nodes.contains_key(node) {
            self.claims.note_no_pods(node, &mut self.effects);
        }
        let is_shown = |id: &PodId| cluster.pods.get(id).is_some_and(|it| it.pod.node.as_ref() == Some(node));
        if let Some(it) = self.claims.of_node(node, cluster).filter(|_| listed.iter().all(is_shown)) {
            self.disruptions.confirm_pods(&it.claim.name);
            self.effects.touch(&it.claim.name);
        }
    }
}

/// That taint follows from a review, so it is no reason for another.
fn without_surplus_taint(mut node: Node) -> Node {
    node.taints.retain(|taint| &*taint.key != keys::SURPLUS_TAINT);
    node
}
