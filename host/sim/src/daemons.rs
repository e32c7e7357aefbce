//! The DaemonSet controller. Its pods go through the scheduler, each for one node.

use std::sync::Arc;

use tenon_model::{Change, Effect, Node, NodeName, Pod, PodId, Shape, Text};

use crate::facts::Facts;
use crate::pods::Ending;
use crate::scheduler::tolerates;
use crate::world::World;

/// A `NoSchedule` taint keeps a new pod off the node, but lets one stay.
fn may_stay(shape: &Shape, node: &Node) -> bool {
    let mut evicting = node.taints.iter().filter(|taint| taint.effect == Effect::NoExecute);
    shape.constraints.selects(|key| node.label(key))
        && evicting.all(|taint| taint.is_tolerated_by(&shape.constraints.tolerations))
}

impl World {
    pub(crate) fn apply_daemon(&mut self, name: &Text, shape: Option<Arc<Shape>>) {
        if self.resources.daemons.contains_key(name) {
            *self.daemons.revisions.entry(name.clone()).or_default() += 1;
            self.daemons.rolling_out.insert(name.clone());
        }
        self.put_resource(Change::Daemon(name.clone(), shape));
        self.daemons.changed.extend(self.nodes.keys().cloned());
    }

    pub(crate) fn sync_daemons(&mut self) {
        while let Some(node) = self.daemons.changed.pop_first() {
            self.sync_daemons_on(&node);
        }
        for name in std::mem::take(&mut self.daemons.rolling_out) {
            self.roll_daemon(name);
        }
    }

    fn sync_daemons_on(&mut self, name: &NodeName) {
        let mut pods = self.daemons.pods.remove(name).unwrap_or_default();
        pods.retain(|_, id| self.pods.contains_key(id));
        let Some(node) = self.nodes.get(name) else {
            // Those that are bound are left to the pod garbage collector.
            let unbound = pods.extract_if(.., |_, id| self.pods[&*id].pod.node.is_none()).collect::<Vec<_>>();
            unbound.iter().for_each(|(_, id)| self.remove_pod(id, Ending::Surplus));
            self.daemons.pods.extend((!pods.is_empty()).then(|| (name.clone(), pods)));
            return;
        };
        let daemons = &self.resources.daemons;
        let unwanted = pods.iter().filter(|(daemon, _)| daemons.get(*daemon).is_none_or(|it| !may_stay(it, node)));
        let unwanted: Vec<PodId> = unwanted.map(|(_, id)| id.clone()).collect();
        let missing = daemons.iter().filter(|(daemon, _)| !pods.contains_key(*daemon));
        let missing = missing.filter(|(_, shape)| may_stay(shape, node) && tolerates(shape, node));
        let missing: Vec<(Text, Arc<Shape>)> = missing.map(|(daemon, shape)| (daemon.clone(), shape.clone())).collect();

        unwanted.iter().for_each(|id| self.delete_pod(id, None, Ending::Surplus));
        for (daemon, shape) in missing {
            let id = PodId::from(format!("{daemon}-{:x}x", self.serial()));
            let revision = self.daemons.revisions.get(&daemon).copied().unwrap_or(0);
            self.create_pod(
                Pod::pending(id.clone(), shape),
                Facts { pinned: Some(name.clone()), revision, ..Facts::default() },
            );
            pods.insert(daemon, id);
        }
        self.daemons.pods.insert(name.clone(), pods);
    }

    /// Replaces the outdated pods one at a time, but at once if they are not Ready anyway.
    fn roll_daemon(&mut self, name: Text) {
        let pods = self.daemons.pods.values().filter_map(|pods| self.pods.get(pods.get(&name)?)).map(|it| &it.pod);
        let revision = self.daemons.revisions[&name];
        let outdated: Vec<_> = pods.clone().filter(|pod| self.facts[&pod.id].revision != revision).collect();
        if outdated.is_empty() {
            return;
        }
        let next = pods.clone().all(|pod| pod.ready).then(|| outdated[0]);
        let unready = outdated.iter().copied().filter(|pod| !pod.ready);
        let doomed: Vec<PodId> = unready.chain(next).map(|pod| pod.id.clone()).collect();
        doomed.iter().for_each(|id| self.delete_pod(id, None, Ending::Surplus));
        self.daemons.rolling_out.insert(name);
    }
}
