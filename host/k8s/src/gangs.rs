//! The objects that make gangs of pods: PodGroups, Workloads and ProvisioningRequests.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use tenon_model::{Gang, ProvisioningRequest, RequestStage, StatedGangs, Text, after, keys};

use crate::meta::Meta;
use crate::scalars::{StringMap, Word};

const CHECK_CAPACITY: &str = "check-capacity.autoscaling.x-k8s.io";
const ATOMIC_SCALE_UP: &str = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";

/// A PodGroup of either API group, or a Workload.
#[derive(Deserialize)]
pub struct GangManifest {
    metadata: Meta,
    #[serde(default)]
    spec: GangSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GangSpec {
    /// The co-scheduling plugin's.
    min_member: Option<u32>,
    /// Kubernetes' own PodGroup has these two.
    scheduling_policy: Policy,
    scheduling_constraints: Constraints,
    /// A Workload's, in Kubernetes 1.35.
    pod_groups: Vec<WorkloadGroup>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Policy {
    gang: Option<GangPolicy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GangPolicy {
    min_count: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Constraints {
    topology: Vec<Topology>,
}

#[derive(Deserialize)]
struct Topology {
    key: Text,
}

#[derive(Deserialize)]
struct WorkloadGroup {
    name: Text,
    policy: Policy,
}

impl GangManifest {
    pub fn read(self) -> StatedGangs {
        let Self { metadata, spec } = self;
        let constraint = spec.scheduling_constraints.topology.into_iter().next().map(|it| it.key);
        let topology_key = constraint.or(text(&metadata.annotations, keys::GANG_TOPOLOGY));
        let own = spec.min_member.or(spec.scheduling_policy.gang.map(|it| it.min_count));
        let own = own.or(topology_key.as_ref().filter(|_| spec.pod_groups.is_empty()).map(|_| 0));
        let listed = spec.pod_groups.into_iter().filter_map(|it| Some((it.name, it.policy.gang?.min_count)));
        let gang = |min_count| Gang { min_count, topology_key: topology_key.clone(), may_launch: true };
        own.map(|count| (Text::default(), count))
            .into_iter()
            .chain(listed)
            .map(|(name, count)| (name, gang(count)))
            .collect()
    }
}

fn text(map: &StringMap, key: &str) -> Option<Text> {
    map.get(key).map(|it| it.0.trim()).filter(|it| !it.is_empty()).map(Text::from)
}

#[derive(Deserialize)]
pub struct ProvisioningRequestManifest {
    metadata: Meta,
    spec: RequestSpec,
    #[serde(default)]
    status: RequestStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestSpec {
    provisioning_class_name: String,
    pod_sets: Vec<PodSet>,
    #[serde(default)]
    parameters: StringMap,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PodSet {
    pod_template_ref: Reference,
    count: u32,
}

#[derive(Deserialize)]
struct Reference {
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RequestStatus {
    conditions: Vec<RequestCondition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestCondition {
    r#type: String,
    status: Word,
    #[serde(default)]
    last_transition_time: Timestamp,
}

impl ProvisioningRequestManifest {
    /// `None` for a class that is some other controller's.
    pub fn read(self) -> Option<ProvisioningRequest> {
        let Self { metadata, spec, status } = self;
        if ![CHECK_CAPACITY, ATOMIC_SCALE_UP].contains(&&*spec.provisioning_class_name) {
            return None;
        }
        let seconds = text(&spec.parameters, "ValidUntilSeconds").map(|text| text.parse::<u32>()).transpose();
        let mistake =
            seconds.is_err().then_some("its ValidUntilSeconds is no whole number of seconds, such as \"600\"");
        let holding = |kind: &str| status.conditions.iter().find(|it| it.r#type == kind && it.status.0 == "True");
        let has_ended = ["Failed", "BookingExpired", "CapacityRevoked"].into_iter().any(|kind| holding(kind).is_some());
        let stage = match holding("Provisioned") {
            _ if has_ended || metadata.deletion_timestamp.is_some() => RequestStage::Ended,
            Some(it) => RequestStage::Provisioned(it.last_transition_time),
            None => RequestStage::Open,
        };
        let lifetime = seconds.ok().flatten().map(|seconds| SignedDuration::from_secs(seconds.into()));
        Some(ProvisioningRequest {
            scales_up: spec.provisioning_class_name == ATOMIC_SCALE_UP,
            pod_sets: spec.pod_sets.into_iter().map(|it| (it.pod_template_ref.name, it.count)).collect(),
            topology_key: text(&spec.parameters, keys::GANG_TOPOLOGY),
            valid_until: metadata.creation_timestamp.zip(lifetime).map(|(at, lifetime)| after(at, lifetime)),
            retries: text(&spec.parameters, "noRetry").is_none_or(|it| !it.eq_ignore_ascii_case("true")),
            stage,
            mistake,
        })
    }
}
