//! From a node class's spec to its status, and to all that a launch needs of it.

mod dry_run;
mod images;
pub(crate) mod network;
mod placement;
mod profile;
pub(crate) mod reservations;
pub(crate) mod support;

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;
use tenon_cloud::{Class, ClassSpec};
use tenon_crd::{EC2NodeClassSpec, NodeClassStatus, OutpostNodeClassSpec, StatusCondition};
use tenon_model::ClassRef;

pub(crate) use self::support::Family;
use crate::client::Aws;
use crate::fault::Fault;
use crate::state::classes::{REFUSAL_LASTS, Resolved, State};
use crate::user_data::{self, Identity};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Launching,
    /// Nothing is created.
    Checking,
}

/// A status's conditions, as they are found.
#[derive(Default)]
pub(crate) struct Checklist(Vec<StatusCondition>);

impl Checklist {
    /// A fault that may pass says nothing of the class, so the old status stays.
    pub fn check<T>(&mut self, condition: &str, result: Result<T, Fault>) -> Result<Option<T>, Fault> {
        let (reason, message) = match &result {
            Ok(_) => (condition, String::new()),
            Err(fault) if fault.may_pass => return Err(fault.clone()),
            Err(fault) => (if fault.is_denial() { "NotPermitted" } else { "NotReady" }, fault.to_string()),
        };
        self.0.push(StatusCondition::new(condition, result.is_ok(), reason, &message, Timestamp::now()));
        Ok(result.ok())
    }

    pub fn finish(mut self) -> Vec<StatusCondition> {
        let failed: Vec<&StatusCondition> = self.0.iter().filter(|it| it.status != "True").collect();
        let message = failed.iter().map(|it| &*it.message).collect::<Vec<_>>().join(". Also: ");
        let reason = failed.first().map_or("Ready", |it| &it.reason);
        self.0.push(StatusCondition::new("Ready", failed.is_empty(), reason, &message, Timestamp::now()));
        self.0
    }
}

impl Aws {
    pub(crate) async fn resolve_class(&self, class: &Class, purpose: Purpose) -> Result<NodeClassStatus, Fault> {
        match &class.spec {
            ClassSpec::Region(spec) => self.resolve_instances(&class.name, spec, None, purpose).await,
            ClassSpec::Outpost(rack, spec) => self.resolve_instances(&class.name, spec, Some(rack), purpose).await,
            ClassSpec::Fargate(spec) => self.resolve_fargate(&class.name, spec, purpose).await,
        }
    }

    pub(crate) fn restore_class(&self, class: &Class, status: NodeClassStatus) {
        let resolved = match &class.spec {
            ClassSpec::Region(spec) => self.resolved(spec, false, status),
            ClassSpec::Outpost(_, spec) => self.resolved(spec, true, status),
            ClassSpec::Fargate(_) => None,
        };
        self.classes.with(&class.name, |state| state.resolved = state.resolved.take().or(resolved));
    }

    /// The spec, images and security groups of `source`, with the subnets and the rest that the class has now.
    pub(crate) fn earlier_revision(&self, source: &str, present: &Resolved) -> Option<Arc<Resolved>> {
        let mut object: serde_json::Value = source.parse().ok()?;
        let (ClassSpec::Region(spec) | ClassSpec::Outpost(_, spec)) = Class::read(&object).ok()?.spec else {
            return None;
        };
        let NodeClassStatus { amis, security_groups, .. } = serde_json::from_value(object["status"].take()).ok()?;
        self.resolved(&spec, present.is_on_outpost, NodeClassStatus { amis, security_groups, ..present.status.clone() })
    }

    fn resolved(&self, spec: &EC2NodeClassSpec, is_on_outpost: bool, status: NodeClassStatus) -> Option<Arc<Resolved>> {
        Some(Arc::new(Resolved {
            spec: spec.clone(),
            family: support::check(spec, is_on_outpost).ok()?,
            sizing: spec.sizing().ok()?,
            cluster_name: self.options.cluster.clone(),
            cluster: status.cluster.clone()?,
            is_on_outpost,
            status,
        }))
    }

    async fn resolve_instances(
        &self,
        name: &ClassRef,
        spec: &EC2NodeClassSpec,
        rack: Option<&OutpostNodeClassSpec>,
        purpose: Purpose,
    ) -> Result<NodeClassStatus, Fault> {
        let refusal = self.classes.with(name, |state| {
            if state.spec != json!(spec) {
                *state = State { spec: json!(spec), resolved: state.resolved.take(), ..State::default() };
            }
            state.refusal.clone().filter(|(_, since)| since.elapsed() < REFUSAL_LASTS)
        });
        let last =
            self.classes.with(name, |state| state.resolved.clone()).map(|it| it.status.clone()).unwrap_or_default();
        let (mut list, mut status) = (Checklist::default(), NodeClassStatus::default());
        let cluster = list.check("ClusterFound", self.cluster().await)?;
        status.cluster = cluster.as_ref().map(|it| it.for_nodes.clone());
        let valid = support::check(spec, rack.is_some()).and_then(|family| {
            let (cluster, identity) = (status.cluster.clone().unwrap_or_default(), Identity::default());
            user_data::render(family, spec, (&self.options.cluster, &cluster), &identity)
        });
        let is_valid = valid.is_ok();
        list.check("ValidationSucceeded", valid.and(refusal.map_or(Ok(()), |(why, _)| Err(Fault::lasting(why)))))?;

        let outpost = rack.map(|rack| &*rack.outpost_arn);
        let subnets = self.subnets(&spec.subnet_selector_terms, outpost).await;
        status.subnets = list.check("SubnetsReady", subnets)?.iter().flatten().filter_map(network::status).collect();
        let groups = self.security_groups(&spec.security_group_selector_terms).await;
        status.security_groups = list.check("SecurityGroupsReady", groups)?.unwrap_or_default();
        if let Some(term) = &spec.placement_group_selector {
            status.placement_group = list.check("PlacementGroupReady", self.placement_group(term).await)?;
        }
        let reservations = self.find_reservations(&spec.capacity_reservation_selector_terms, &mut status).await;
        list.check("CapacityReservationsReady", reservations)?;
        if let Some(rack) = rack {
            status.slots =
                list.check("SlotsReady", self.slots(rack, &status.subnets, last.slots).await)?.unwrap_or_default();
        }
        if let Some(cluster) = cluster.as_ref().filter(|_| is_valid) {
            let images = self.images(&spec.ami_selector_terms, &cluster.version, &last.amis).await;
            status.amis = list.check("AMIsReady", images)?.unwrap_or_default();
            status.instance_profile = list.check("InstanceProfileReady", self.instance_profile(spec, purpose).await)?;
            // A shift leaves an Outpost alone.
            if rack.is_none() {
                status.shifted_zones = self.shifted_zones(cluster, &status.subnets).await.unwrap_or(last.shifted_zones);
            }
        }
        let is_whole = list.0.iter().all(|condition| condition.status == "True");
        if let Some(resolved) = self.resolved(spec, rack.is_some(), status.clone()).filter(|_| is_whole) {
            let has_passed = self.classes.with(name, |state| state.has_passed_dry_run);
            let needs_dry_run = purpose == Purpose::Launching && !self.options.skips_dry_runs && !has_passed;
            let tried = if needs_dry_run { self.dry_run(name, &resolved).await } else { Ok(has_passed) };
            if let Some(has_passed) = list.check("LaunchPermitted", tried)? {
                self.classes
                    .with(name, |state| (state.resolved, state.has_passed_dry_run) = (Some(resolved), has_passed));
            }
        }
        Ok(NodeClassStatus { conditions: list.finish(), ..status })
    }
}
