//! Answers each of the planner's questions with the hook for it.

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{
    Disturbed, Forecast, NamespaceLabels, Objection, Policies, PoolOfferings, PoolSelections, Priced, Proposal, Reason,
    Shape,
};

use super::{PolicySet, consent, forecast, instances, pricing};
use crate::hours;

impl PolicySet {
    /// The objections of the set's own policies, without those of pods' hours.
    pub(crate) fn ask_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        namespaces: &NamespaceLabels,
    ) -> Vec<Objection> {
        consent::check_maintenance(self, now, reason, pods, namespaces)
    }

    /// Likewise, their forecasts.
    pub(crate) fn ask_ahead(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        namespaces: &NamespaceLabels,
    ) -> Vec<Forecast> {
        forecast::forecast(self, now, reason, pods, namespaces)
    }
}

impl Policies for PolicySet {
    fn price(&self, offered: &Arc<PoolOfferings>) -> Priced {
        pricing::price(self, offered)
    }

    fn select_instances(
        &self,
        pool_offerings: &[Arc<PoolOfferings>],
        shapes: &[&Shape],
        namespaces: &NamespaceLabels,
    ) -> Option<Vec<PoolSelections>> {
        (!self.entries.is_empty()).then(|| instances::select(self, pool_offerings, shapes, namespaces))
    }

    fn check_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        namespaces: &NamespaceLabels,
    ) -> Vec<Objection> {
        let mut objections = hours::objections(self.hours.as_deref(), now, reason, pods, namespaces);
        objections.append(&mut self.ask_maintenance(now, reason, pods, namespaces));
        objections
    }

    fn forecast_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        namespaces: &NamespaceLabels,
    ) -> Vec<Forecast> {
        let mut forecasts = hours::forecasts(self.hours.as_deref(), now, reason, pods, namespaces);
        forecasts.append(&mut self.ask_ahead(now, reason, pods, namespaces));
        forecasts
    }

    fn review_consolidation(
        &self,
        now: Timestamp,
        proposal: &Proposal<'_>,
        namespaces: &NamespaceLabels,
    ) -> Vec<Objection> {
        consent::review_consolidation(self, now, proposal, namespaces)
    }
}
