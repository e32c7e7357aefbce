//! What a scenario's events do to the world.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::SignedDuration;
use tenon_model::{Change, Node, NodeName, PodBudget, ProviderId, Shape, Text, after, keys};
use tenon_scenario::{Action, JobSpec, Mishap, NodeChoice, Workload, WorkloadKind};

use crate::agenda::Happening;
use crate::instance::Notice;
use crate::pods::Ending;
use crate::workloads::Controller;
use crate::world::World;

impl World {
    /// Says whether it found what it acts on. A Job may have finished, or a pool may have no node.
    pub fn act(&mut self, action: &Action) -> bool {
        match action {
            Action::Scale(name, replicas) => return self.edit_named(name, |it| it.replicas = *replicas),
            Action::Rollout(name) => return self.edit_named(name, |it| it.revise(&it.revision.shape.clone())),
            Action::Upgrade(pool) => return self.upgrade(pool, None).is_some(),
            Action::FaultyUpgrade(pool, fault) => return self.upgrade(pool, Some(*fault)).is_some(),
            Action::Apply(_, change) | Action::Delete(_, change) => return self.apply((**change).clone()),
            Action::ApplyWorkload(workload) => self.apply_workload(workload),
            Action::DeleteWorkload(kind, name) => {
                return self.find_workload(kind, name).map(|id| self.end_workload(id, Ending::Surplus)).is_some();
            }
            Action::ApplyAutoscaler(autoscaler) => self.apply_autoscaler(autoscaler),
            Action::DeleteAutoscaler(name) => return self.controllers.scalers.remove(name).is_some(),
            Action::SwapPolicy(_) => {}
            Action::LoseZone(zone, duration) => {
                self.cloud.unavailable.insert(zone.clone(), after(self.now, *duration));
                let lost = self.running.iter().filter(|(_, it)| it.node.labels.text(keys::ZONE) == Some(zone));
                lost.map(|(id, _)| id.clone()).collect::<Vec<_>>().iter().for_each(|id| self.lose_instance(id));
            }
            Action::SellOut(types, duration) => {
                self.cloud.unavailable.extend(types.iter().map(|name| (name.clone(), after(self.now, *duration))));
            }
            Action::Arrive(name, shape, lifetime) => self.add_traced_pod(name, shape, *lifetime),
            Action::Strike(choice, mishap) => {
                return self.choose_nodes(choice).iter().filter_map(|node| self.strike(node, *mishap)).count() > 0;
            }
        }
        true
    }

    fn edit_named(&mut self, name: &Text, edit: impl Fn(&mut Controller)) -> bool {
        let found = self.controllers.named(name);
        found.iter().for_each(|id| self.edit_workload(*id, &edit));
        !found.is_empty()
    }

    fn add_traced_pod(&mut self, name: &Text, shape: &Arc<Shape>, lifetime: Option<SignedDuration>) {
        let id = self.add_workload(&Workload {
            name: name.clone(),
            kind: WorkloadKind::Job(JobSpec::default()),
            template: shape.clone(),
            template_digest: 0,
            lifecycle: Arc::default(),
            replicas: None,
            pods: Vec::new(),
        });
        self.reconcile(id);
        lifetime.into_iter().for_each(|lifetime| self.plan(lifetime, Happening::Retire(id)));
    }

    fn apply(&mut self, change: Change) -> bool {
        match change {
            Change::Pod(id, _) if !self.pods.contains_key(&id) => return false,
            Change::Pod(id, _) => self.delete_pod(&id, None, Ending::Deleted),
            Change::NodeClaim(name, _) => return self.delete_claim(&name).is_some(),
            Change::Node(name, None) => return self.delete_node(&name).is_some(),
            Change::Node(_, Some(node)) => self.apply_node(node),
            Change::Daemon(name, shape) => self.apply_daemon(&name, shape),
            Change::PodBudget(name, spec) => self.apply_budget(&name, spec),
            // A claim that is applied again stays bound.
            Change::VolumeClaim(id, Some(_)) if self.resources.storage.claims.contains_key(&id) => {}
            Change::VolumeClaim(id, claim) => {
                self.put_resource(Change::VolumeClaim(id.clone(), claim));
                self.provision_at_once(&id);
            }
            change => self.put_resource(change),
        }
        true
    }

    pub(crate) fn apply_budget(&mut self, name: &Text, spec: Option<PodBudget>) {
        self.budgets.put(name, spec, self.pods.iter().map(|(id, it)| (&it.pod, self.facts[id].workload)));
    }

    /// A Node that exists gains the labels, annotations and taints.
    fn apply_node(&mut self, applied: Node) {
        if !self.nodes.contains_key(&applied.name) {
            return self.adopt_foreign_node(&applied);
        }
        self.edit_node(&applied.name, |node| {
            for (own, more) in [(&mut node.labels, &applied.labels), (&mut node.annotations, &applied.annotations)] {
                *own = own.with(more.iter().map(|(key, value)| (key.clone(), value.clone())));
            }
            node.taints.retain(|taint| !applied.taints.contains(taint));
            node.taints.extend(applied.taints.iter().cloned());
        });
    }

    fn choose_nodes(&mut self, choice: &NodeChoice) -> Vec<NodeName> {
        let (nodes, count): (BTreeSet<&NodeName>, _) = match choice {
            NodeChoice::Named(node) => return vec![node.clone()],
            NodeChoice::OfPool(pool, count) => {
                (self.running.values().filter(|it| it.pool == *pool).map(|it| &it.node.name).collect(), count)
            }
            NodeChoice::Hosting(name, count) => {
                let controllers = self.controllers.by_id.values().filter(|it| it.profile == *name);
                let pods = controllers.flat_map(|it| &it.pods).map(|id| &self.pods[id].pod);
                (pods.filter(|pod| !pod.terminating).filter_map(|pod| pod.node.as_ref()).collect(), count)
            }
        };
        let mut nodes: Vec<NodeName> = nodes.into_iter().filter(|it| self.nodes.contains_key(*it)).cloned().collect();
        self.random.shuffle(&mut nodes);
        nodes.truncate(*count as usize);
        nodes
    }

    fn strike(&mut self, node: &NodeName, mishap: Mishap) -> Option<()> {
        let instance: Option<ProviderId> =
            self.running.iter().find(|(_, it)| it.node.name == *node).map(|(id, _)| id.clone());
        match mishap {
            Mishap::Fault(fault) => {
                self.machine(node)?;
                self.tend(node, |machine, now| machine.inject(fault, now));
            }
            Mishap::SpotInterruption => self.interrupt(&instance?),
            Mishap::RebalanceRecommendation => self.cloud.notices.push(Notice::Rebalance(instance?)),
            Mishap::ScheduledMaintenance(notice) => self.announce_maintenance(&instance?, notice),
            Mishap::InstanceLost => match instance {
                Some(instance) => self.lose_instance(&instance),
                None => self.machine(node).is_some().then(|| self.stop_machine(node))?,
            },
            Mishap::NodeDeleted { force } => {
                self.finalized.retain(|name| !force || name != node);
                self.delete_node(node)?;
            }
        }
        Some(())
    }
}
