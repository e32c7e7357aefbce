//! Passes questions on to the policies, and keeps count of their refusals.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    ClusterFacts, Disturbed, Forecast, Objection, Policies, PolicyId, PoolOfferings, PoolSelection, PoolSelections,
    Priced, Proposal, Reason, Shape, TeamLimits, Text,
};

use crate::Veto;

pub(crate) struct Recorder<'a> {
    pub policies: &'a dyn Policies,
    pub now: Cell<Timestamp>,
    vetoes: RefCell<BTreeMap<(PolicyId, &'static str, Text), Veto>>,
}

impl<'a> Recorder<'a> {
    pub fn new(policies: &'a dyn Policies) -> Self {
        Self { policies, now: Cell::default(), vetoes: RefCell::default() }
    }

    /// The refusals of one moment count as one.
    fn note(&self, policy: &PolicyId, hook: &'static str, reason: &Text, audit: bool) {
        let (now, mut vetoes) = (self.now.get(), self.vetoes.borrow_mut());
        let first = || Veto {
            policy: policy.to_string(),
            hook,
            reason: reason.clone(),
            audit,
            times: 1,
            first: now,
            last: now,
        };
        let veto = vetoes.entry((policy.clone(), hook, reason.clone())).or_insert_with(first);
        veto.times += u64::from(std::mem::replace(&mut veto.last, now) != now);
    }

    fn note_all(&self, hook: &'static str, objections: Vec<Objection>) -> Vec<Objection> {
        objections.iter().for_each(|it| self.note(&it.policy, hook, &it.reason, it.audit));
        objections
    }

    pub fn into_vetoes(self) -> Vec<Veto> {
        self.vetoes.into_inner().into_values().collect()
    }
}

impl Policies for Recorder<'_> {
    fn price(&self, offered: &Arc<PoolOfferings>) -> Priced {
        self.policies.price(offered)
    }

    fn filters_instances(&self) -> bool {
        self.policies.filters_instances()
    }

    fn states_limits(&self) -> bool {
        self.policies.states_limits()
    }

    fn may_hold(&self, shape: &Shape) -> bool {
        self.policies.may_hold(shape)
    }

    fn limits(&self, namespace: &Text, cluster: &dyn ClusterFacts) -> Vec<TeamLimits> {
        self.policies.limits(namespace, cluster)
    }

    fn select_instances(
        &self,
        pool_offerings: &[Arc<PoolOfferings>],
        shapes: &[&Shape],
        cluster: &dyn ClusterFacts,
    ) -> Option<Vec<PoolSelections>> {
        let mut all = self.policies.select_instances(pool_offerings, shapes, cluster)?;
        let answers = all.clone();
        all.dedup_by(|a, b| Arc::ptr_eq(a, b));
        for (_, it) in all.iter().flat_map(|selections| selections.iter()) {
            if it.tiers.as_ref().is_none_or(|tiers| tiers.contains(&PoolSelection::REFUSED)) {
                self.note(&it.policy, "instances", &it.reason, it.audit);
            }
        }
        Some(answers)
    }

    fn check_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        self.note_all("maintenance", self.policies.check_maintenance(now, reason, pods, cluster))
    }

    fn preview_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        self.policies.preview_maintenance(now, reason, pods, cluster)
    }

    fn forecast_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Forecast> {
        self.policies.forecast_maintenance(now, reason, pods, cluster)
    }

    fn review_consolidation(
        &self,
        now: Timestamp,
        proposal: &Proposal<'_>,
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        self.note_all("consolidation", self.policies.review_consolidation(now, proposal, cluster))
    }
}
