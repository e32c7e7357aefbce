//! NodeClaim: one launch, and what became of it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{Meta, ResourceList, StringMap, TaintSpec, labels, resource_list, resources, string_map};
use tenon_model as model;
use tenon_model::{Ending, Instance, LaunchConfig, LaunchRequest, NodeName, Reservation, ShapeHash, Taint, Text, keys};

use crate::common::{Moment, StatusCondition};
use crate::{DepartureStatus, HoldStatus, NodeClassRef};

/// One launch. Tenon writes it before it calls the cloud. Deleting it drains and terminates the node.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "tenon.dev",
    version = "v1",
    kind = "NodeClaim",
    shortname = "tnc",
    category = "tenon",
    status = "NodeClaimStatus"
)]
#[kube(doc = "One launch. Tenon writes it before it calls the cloud. Deleting it drains and terminates the node.")]
#[kube(printcolumn(name = "Type", type_ = "string", json_path = ".status.instanceType"))]
#[kube(printcolumn(name = "Capacity", type_ = "string", json_path = ".spec.capacityType"))]
#[kube(printcolumn(name = "Zone", type_ = "string", json_path = ".spec.zone"))]
#[kube(printcolumn(name = "Node", type_ = "string", json_path = ".status.nodeName"))]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
#[kube(printcolumn(name = "Leaving", type_ = "string", json_path = ".status.leaving"))]
#[kube(printcolumn(name = "Held-Until", type_ = "string", json_path = ".status.held.until", priority = 1))]
#[kube(printcolumn(name = "Held-By", type_ = "string", json_path = ".status.held.by", priority = 1))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct NodeClaimSpec {
    pub node_pool: String,
    pub node_class_ref: NodeClassRef,
    /// The cloud makes at most one instance for each claim with this token.
    pub token: String,
    /// How many other claims have the token. They are launched in one call.
    #[serde(default)]
    pub token_shared_with: u32,
    /// Best first.
    #[schemars(length(min = 1))]
    pub instance_types: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    pub capacity_type: String,
    /// In dollars, for the first instance type.
    pub price_per_hour: f64,
    /// The node's labels, for the first instance type.
    #[serde(default)]
    pub labels: StringMap,
    #[serde(default)]
    pub annotations: StringMap,
    #[serde(default)]
    pub taints: Vec<TaintSpec>,
    #[serde(default)]
    pub startup_taints: Vec<TaintSpec>,
    /// Estimates for the first instance type.
    #[serde(default)]
    pub capacity: ResourceList,
    #[serde(default)]
    pub allocatable: ResourceList,
    /// Extended resources that the node must report before it is initialised.
    #[serde(default)]
    pub awaited_resources: Vec<String>,
    /// The pods that the node was launched for.
    #[serde(default)]
    pub seats: Vec<SeatsSpec>,
    /// A digest of the pool's template and of its class. Until the claim has a stamp, the node drifts when theirs differs.
    pub template: String,
    /// Whether the node is Karpenter's and is being handed over. Tenon never ends its instance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct SeatsSpec {
    /// A digest of the pods' namespace, owner, labels, requests and constraints.
    pub shape: String,
    pub count: u32,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeClaimStatus {
    #[serde(rename = "providerID", skip_serializing_if = "Option::is_none")]
    pub provider_id: Option<String>,
    /// The type that was launched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_type: Option<String>,
    /// What the instance was launched with. The node drifts when its class has none of these any more.
    #[serde(rename = "imageID", skip_serializing_if = "Option::is_none")]
    pub image_id: Option<String>,
    #[serde(rename = "subnetID", skip_serializing_if = "Option::is_none")]
    pub subnet_id: Option<String>,
    #[serde(rename = "securityGroupIDs", skip_serializing_if = "Vec::is_empty")]
    pub security_group_ids: Vec<String>,
    #[serde(rename = "capacityReservationID", skip_serializing_if = "Option::is_none")]
    pub capacity_reservation_id: Option<String>,
    /// A digest of the certificate authority that the node trusts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate_authority: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_name: Option<String>,
    /// Launched, Registered, Initialized and Ready.
    pub conditions: Vec<StatusCondition>,
    /// What the node was made from. It drifts when one of these fields changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<crate::StampStatus>,
    /// When the node was first found to have drifted. The pool's maxHold runs from here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drifted_since: Option<Moment>,
    /// Who stops a disruption that is wanted, and until when.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<HoldStatus>,
    /// The move that the node is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub departure: Option<DepartureStatus>,
    /// Deleted or Interrupted, if the node ends on somebody else's account. Otherwise the stage of its departure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaving: Option<String>,
    /// When each maintenance that AWS has scheduled for the instance starts, by the ARN of its event.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub maintenance: BTreeMap<String, Moment>,
}

impl From<&model::NodeClaim> for NodeClaim {
    fn from(claim: &model::NodeClaim) -> Self {
        let (request, strings) = (&claim.request, |texts: &[Text]| texts.iter().map(Text::to_string).collect());
        let spec = NodeClaimSpec {
            node_pool: claim.pool.to_string(),
            borrowed: claim.adopted,
            node_class_ref: (&request.class).into(),
            token: request.token.to_string(),
            token_shared_with: request.others,
            instance_types: strings(&request.instance_types),
            zone: request.zone.as_ref().map(Text::to_string),
            capacity_type: request.capacity_type.to_string(),
            price_per_hour: request.price_per_hour,
            labels: string_map(&request.labels),
            annotations: string_map(&claim.annotations),
            taints: request.taints.iter().map(TaintSpec::from).collect(),
            startup_taints: claim.startup_taints.iter().map(TaintSpec::from).collect(),
            capacity: resource_list(&request.capacity),
            allocatable: resource_list(&request.allocatable),
            awaited_resources: strings(&claim.awaited_resources),
            template: format!("{:016x}", claim.template),
            seats: claim
                .reservations
                .iter()
                .map(|reservation| SeatsSpec {
                    shape: format!("{:016x}", reservation.shape.0),
                    count: reservation.count,
                })
                .collect(),
        };
        let mut object = Self::new(claim.name.as_str(), spec);
        object.metadata.labels = Some([(keys::POOL.to_owned(), claim.pool.to_string())].into());
        object.metadata.finalizers = Some(vec![keys::FINALIZER.into()]);
        object
    }
}

impl NodeClaimStatus {
    pub fn new(status: &model::NodeClaimStatus, created_at: Timestamp) -> Self {
        let launched_at = status.instance.as_ref().map(|instance| instance.launched_at);
        let steps = [
            ("Launched", launched_at),
            ("Registered", status.registered_at),
            ("Initialized", status.initialized_at),
            ("Ready", status.initialized_at),
        ];
        let condition = |(kind, at): (&str, Option<Timestamp>)| {
            StatusCondition::new(
                kind,
                at.is_some(),
                if at.is_some() { kind } else { "Waiting" },
                "",
                at.unwrap_or(created_at),
            )
        };
        let launch_config = status.instance.as_ref().map(|instance| instance.launch_config.clone()).unwrap_or_default();
        let stage = status.disruption.as_ref().map(|disruption| disruption.stage.as_str());
        Self {
            image_id: launch_config.image.as_ref().map(Text::to_string),
            subnet_id: launch_config.subnet.as_ref().map(Text::to_string),
            security_group_ids: launch_config.security_groups.iter().map(Text::to_string).collect(),
            capacity_reservation_id: launch_config.reservation.as_ref().map(Text::to_string),
            certificate_authority: launch_config.authority.as_ref().map(Text::to_string),
            provider_id: status.instance.as_ref().map(|instance| instance.provider_id.to_string()),
            instance_type: status.instance.as_ref().map(|instance| instance.instance_type.to_string()),
            node_name: status.node.as_ref().map(NodeName::to_string),
            conditions: steps.map(condition).into(),
            stamp: status.stamp.as_ref().map(Into::into),
            drifted_since: status.drifted_since.map(Moment),
            held: status.hold.as_ref().map(HoldStatus::from),
            departure: status.disruption.as_ref().map(DepartureStatus::from),
            leaving: status.ending.map(Ending::as_str).or(stage).map(String::from),
            maintenance: status.maintenance.iter().map(|(event, start)| (event.to_string(), Moment(*start))).collect(),
        }
    }

    fn read(&self) -> model::NodeClaimStatus {
        let since = |kind: &str| {
            self.conditions.iter().find(|it| it.r#type == kind && it.status == "True").map(|it| it.last_transition_time)
        };
        let instance = |provider_id: &str| Instance {
            provider_id: provider_id.into(),
            instance_type: self.instance_type.as_deref().unwrap_or_default().into(),
            launched_at: since("Launched").unwrap_or_default(),
            launch_config: std::sync::Arc::new(LaunchConfig {
                image: self.image_id.as_deref().map(Text::from),
                subnet: self.subnet_id.as_deref().map(Text::from),
                security_groups: self.security_group_ids.iter().map(|id| id.as_str().into()).collect(),
                reservation: self.capacity_reservation_id.as_deref().map(Text::from),
                authority: self.certificate_authority.as_deref().map(Text::from),
            }),
        };
        model::NodeClaimStatus {
            instance: self.provider_id.as_deref().map(instance),
            node: self.node_name.as_deref().map(NodeName::from),
            registered_at: since("Registered"),
            initialized_at: since("Initialized"),
            stamp: self.stamp.as_ref().and_then(crate::StampStatus::read),
            drifted_since: self.drifted_since.map(|moment| moment.0),
            hold: self.held.as_ref().map(Into::into),
            disruption: self.departure.as_ref().map(Into::into),
            maintenance: self.maintenance.iter().map(|(event, start)| (event.as_str().into(), start.0)).collect(),
            ending: Ending::ALL.into_iter().find(|ending| self.leaving.as_deref() == Some(ending.as_str())),
        }
    }
}

impl NodeClaimSpec {
    pub(crate) fn read(&self, metadata: &Meta, status: &NodeClaimStatus) -> model::NodeClaim {
        let texts = |strings: &[String]| strings.iter().map(|string| string.as_str().into()).collect();
        let read_reservation = |reservation: &SeatsSpec| {
            Some(Reservation {
                shape: ShapeHash(u64::from_str_radix(&reservation.shape, 16).ok()?),
                count: reservation.count,
            })
        };
        model::NodeClaim {
            name: metadata.name.as_str().into(),
            pool: self.node_pool.as_str().into(),
            adopted: self.borrowed,
            request: LaunchRequest {
                token: self.token.as_str().into(),
                others: self.token_shared_with,
                class: (&self.node_class_ref).into(),
                instance_types: texts(&self.instance_types),
                zone: self.zone.as_deref().map(Text::from),
                capacity_type: self.capacity_type.as_str().into(),
                labels: labels(&self.labels),
                taints: self.taints.iter().map(Taint::from).collect(),
                capacity: resources(&self.capacity),
                allocatable: resources(&self.allocatable),
                last_good: None,
                price_per_hour: self.price_per_hour,
            },
            reservations: self.seats.iter().filter_map(read_reservation).collect(),
            awaited_resources: texts(&self.awaited_resources),
            startup_taints: self.startup_taints.iter().map(Taint::from).collect(),
            annotations: labels(&self.annotations),
            created_at: metadata.creation_timestamp.unwrap_or_default(),
            template: u64::from_str_radix(&self.template, 16).unwrap_or_default(),
            deleted_at: metadata.deletion_timestamp,
            status: status.read(),
        }
    }
}
