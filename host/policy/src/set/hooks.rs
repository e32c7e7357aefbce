//! Answers each of the planner's questions with the hook for it.

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    ClusterFacts, Disturbed, Forecast, NamespaceLabels, Objection, Policies, PoolOfferings, PoolSelections, Priced,
    Proposal, Reason, Shape, TeamLimits, Text,
};

use super::{PolicySet, consent, forecast, instances, pricing, stated_limits};
use crate::call::Hook;
use crate::hours;

impl PolicySet {
    /// Whether a policy is in force that may refuse offerings to some of the namespace's pods.
    pub fn filters_in(&self, namespace: &Text, namespaces: &NamespaceLabels) -> bool {
        let has_floor =
            |it: &TeamLimits| !it.audit && it.stated.as_ref().is_ok_and(|it| it.on_demand_percent.is_some());
        self.of_namespace(Hook::Instances, namespace, namespaces).any(|it| !it.is_audited(namespaces))
            || stated_limits::limits(self, namespace, namespaces).iter().any(has_floor)
    }
}

impl PolicySet {
    /// The objections of the set's own policies, without those of pods' hours.
    pub(crate) fn ask_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        consent::check_maintenance(self, now, reason, pods, cluster)
    }

    /// Likewise, their forecasts.
    pub(crate) fn ask_ahead(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Forecast> {
        forecast::forecast(self, now, reason, pods, cluster)
    }
}

impl Policies for PolicySet {
    fn price(&self, offered: &Arc<PoolOfferings>) -> Priced {
        pricing::price(self, offered)
    }

    fn filters_instances(&self) -> bool {
        self.hooks.contains(&Hook::Instances)
    }

    fn states_limits(&self) -> bool {
        self.hooks.contains(&Hook::Limits)
    }

    fn limits(&self, namespace: &Text, cluster: &dyn ClusterFacts) -> Vec<TeamLimits> {
        stated_limits::limits(self, namespace, cluster)
    }

    fn select_instances(
        &self,
        pool_offerings: &[Arc<PoolOfferings>],
        shapes: &[&Shape],
        cluster: &dyn ClusterFacts,
    ) -> Option<Vec<PoolSelections>> {
        (!self.entries.is_empty()).then(|| instances::select(self, pool_offerings, shapes, cluster))
    }

    fn may_hold(&self, shape: &Shape) -> bool {
        self.hooks.contains(&Hook::Maintenance) || shape.has_hours()
    }

    fn check_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        let mut objections = hours::objections(self.hours.as_deref(), now, reason, pods, cluster);
        objections.append(&mut self.ask_maintenance(now, reason, pods, cluster));
        objections
    }

    fn forecast_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Forecast> {
        let mut forecasts = hours::forecasts(self.hours.as_deref(), now, reason, pods, cluster);
        forecasts.append(&mut self.ask_ahead(now, reason, pods, cluster));
        forecasts
    }

    fn review_consolidation(
        &self,
        now: Timestamp,
        proposal: &Proposal<'_>,
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        consent::review_consolidation(self, now, proposal, cluster)
    }
}
