//! Running beside Karpenter, and taking over its pools.
//!
//! A node that is handed over gets a borrowed claim, and from then on is a drifted node like any
//! other. Its instance stays Karpenter's: deleting the drained Node makes Karpenter end it.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    Claim, Instance, LaunchRequest, Membership, NoPolicies, Node, NodePoolName, Pod, PodId, Pool, Progress, Setting,
    Snapshot, is_headroom, keys,
};
use tenon_planner::Markets;

use crate::record::Record;
use crate::{Command, Control, NodeEdit, Problem};

impl Control {
    /// Karpenter's pools that are ready, and their classes.
    pub fn observe_karpenter(&mut self, pools: Setting, now: Timestamp) {
        (self.karpenters_supplies, self.karpenter) = (pools.supplies(&self.catalog), pools);
        self.reconsider(now);
    }

    /// The pending pods for which Karpenter will launch a node, with its pool for each.
    pub(crate) fn karpenters_pods(
        &self,
        markets: &mut Markets,
        tenons: &Snapshot<'_>,
        now: Timestamp,
    ) -> Vec<(PodId, NodePoolName)> {
        let is_new = |pod: &&Pod| !is_headroom(&pod.id) && self.cluster.pods[&pod.id].pod.node.is_none();
        let pending: Vec<&Pod> = tenons.pending.iter().copied().filter(is_new).collect();
        if pending.is_empty() || !self.karpenter.pools.values().any(|pool| is_active(pool)) {
            return Vec::new();
        }
        // Karpenter's limits count every node with its pool's label, Tenon's too.
        let as_it_sees = |node: &Node| {
            let pool = node.labels.get(keys::KARPENTER_POOL).and_then(|name| self.karpenter.pools.get(name));
            let member = |pool: &Arc<Pool>| Membership {
                pool: pool.name.clone(),
                initialized: node.ready,
                ..Membership::default()
            };
            Node { membership: pool.map(member).or(node.membership.clone()), ..node.clone() }
        };
        let mut snapshot = Snapshot::builder(&self.setting, &self.catalog)
            .nodes(tenons.nodes.iter().map(as_it_sees))
            .pods(tenons.bound.clone(), pending)
            .offerings(self.karpenters_supplies.clone())
            .build();
        snapshot.unroutable = tenons.unroutable;
        snapshot.pending.retain(|pod| !is_headroom(&pod.id));
        let plan = markets.plan_launches(&snapshot, &NoPolicies, now, self.options.planning);
        plan.launches.iter().flat_map(|it| it.pods.iter().map(|pod| (pod.clone(), it.node_pool.clone()))).collect()
    }

    /// Why a pool's handover cannot start.
    pub(crate) fn handover_problem(&self, pool: &Pool) -> Option<Problem> {
        let from =
            pool.handover.as_ref().filter(|from| self.karpenter.pools.get(*from).is_some_and(|it| is_active(it)))?;
        let message = format!("Karpenter's pool {from} can still launch nodes. Set its limit on cpu to 0.");
        Some(Problem { reason: "KarpenterPoolActive", message })
    }

    /// A handover from a name that nothing has would silently do nothing.
    pub(crate) fn unknown_predecessor(&self, pool: &Pool) -> Option<Problem> {
        let from = pool.handover.as_ref().filter(|from| !self.karpenter.pools.contains_key(*from))?;
        let is_its = |node: &Node| karpenters_pool(node).as_ref() == Some(from);
        let message =
            format!("Karpenter has no ready pool {from}, and no node of one. Correct or remove spec.handover.");
        (!self.cluster.nodes.values().any(is_its)).then_some(Problem { reason: "KarpenterPoolUnknown", message })
    }

    /// Borrows the nodes that pools take over, and gives back those that none does any more.
    pub(crate) fn borrow_nodes(&mut self, now: Timestamp) {
        let taker = |node: &Node| {
            let from = karpenters_pool(node)?;
            let takes = |pool: &&Pool| pool.handover.as_ref() == Some(&from) && self.handover_problem(pool).is_none();
            self.setting.pools.values().map(|pool| &**pool).find(takes)
        };
        let is_free = |node: &&Node| {
            !node.deleting
                && node.labels.get(keys::INITIALIZED[1]).is_some()
                && self.claim_of_node(&node.name).is_none()
        };
        let free = self.cluster.nodes.values().filter(is_free);
        let claims: Vec<Claim> = free.filter_map(|node| borrowed_claim(node, taker(node)?, now)).collect();
        let is_wanted =
            |it: &Record| it.node(&self.cluster).and_then(taker).is_some_and(|pool| pool.name == it.claim.pool);
        let unwanted = self.records.values().filter(|it| it.claim.borrowed && !is_wanted(it));
        for name in unwanted.map(|it| it.claim.name.clone()).collect::<BTreeSet<_>>() {
            self.record(&name).termination.is_requested = true;
            self.touched.insert(name);
        }
        for claim in claims {
            if !self.records.contains_key(&claim.name) {
                self.add_record(Record::new(claim, false));
            }
        }
    }

    /// Removes Tenon's taints from a borrowed node that stays, and says whether none is left.
    pub(crate) fn give_back(&mut self, node: &Node, now: Timestamp) -> bool {
        let taints = [keys::HANDOVER_TAINT, keys::OUTDATED_TAINT];
        let is_clean = node.deleting || !taints.iter().any(|key| node.has_taint(key));
        if !is_clean {
            let edit = NodeEdit { remove_taints: taints.into(), ..NodeEdit::default() };
            self.outbox.send(Command::EditNode(node.name.clone(), edit), now);
        }
        is_clean
    }
}

/// The pool of a node that Karpenter launched. Tenon's nodes carry its label too.
fn karpenters_pool(node: &Node) -> Option<NodePoolName> {
    node.labels
        .text(keys::KARPENTER_POOL)
        .filter(|_| node.labels.get(keys::POOL).is_none())
        .cloned()
        .map(NodePoolName::from)
}

/// A limit of zero is how Karpenter's users stop a pool without deleting its nodes.
fn is_active(pool: &Pool) -> bool {
    [keys::CPU, keys::MEMORY, keys::NODES].iter().all(|resource| pool.limits.stated(resource) != Some(0))
}

fn borrowed_claim(node: &Node, pool: &Pool, now: Timestamp) -> Option<Claim> {
    let (provider_id, instance_type) = (node.provider_id.clone()?, node.labels.text(keys::INSTANCE_TYPE)?.clone());
    let since = node.created_at.unwrap_or(now);
    Some(Claim {
        name: format!("karpenter-{}", node.name).into(),
        pool: pool.name.clone(),
        borrowed: true,
        request: LaunchRequest {
            token: provider_id.to_text().into(),
            class: pool.class.clone(),
            instance_types: vec![instance_type.clone()],
            zone: node.labels.text(keys::ZONE).cloned(),
            capacity_type: node.labels.get(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND).into(),
            ..LaunchRequest::default()
        },
        created_at: now,
        progress: Progress {
            instance: Some(Instance { provider_id, instance_type, launched_at: since, ..Instance::default() }),
            node: Some(node.name.clone()),
            registered_at: Some(since),
            initialized_at: Some(since),
            ..Progress::default()
        },
        // With no template, it has drifted from every pool.
        ..Claim::default()
    })
}
