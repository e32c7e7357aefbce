//! Pods and pod templates.

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tenon_model::{
    Effect, GangKind, GangName, HostPort, Mark, NodeName, Pod, PodClaim, PodId, PodRecord, PodUid, Resources,
    SchedulingConstraints, Selector, Shape, Text, Toleration, Volume, keys,
};

use crate::admission::{Container, Draft, Extras, Role};
use crate::constraints::{Affinity, Owner, SpreadConstraint, TolerationSpec};
use crate::limits;
use crate::meta::{Interner, Meta};
use crate::scalars::{ResourceList, StringMap, resources};
use crate::selectors::equalities;

/// The webhook names the family, the type, the capacity type and the zone.
const MOST_POLICY_LABELS: usize = 6;

#[derive(Deserialize)]
pub struct PodManifest {
    metadata: Meta,
    spec: PodSpec,
    #[serde(default)]
    status: PodStatus,
}

#[derive(Deserialize)]
pub struct PodTemplate {
    #[serde(default)]
    metadata: Meta,
    spec: PodSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PodSpec {
    containers: Vec<ContainerSpec>,
    #[serde(default)]
    init_containers: Vec<ContainerSpec>,
    #[serde(default)]
    resources: Requirements,
    #[serde(default)]
    overhead: ResourceList,
    node_name: Option<Text>,
    #[serde(default)]
    node_selector: StringMap,
    #[serde(default)]
    affinity: Affinity,
    #[serde(default)]
    tolerations: Vec<TolerationSpec>,
    #[serde(default)]
    topology_spread_constraints: Vec<SpreadConstraint>,
    #[serde(default)]
    volumes: Vec<VolumeSpec>,
    #[serde(default)]
    host_network: bool,
    priority: Option<i32>,
    priority_class_name: Option<Text>,
    runtime_class_name: Option<Text>,
    scheduler_name: Option<String>,
    termination_grace_period_seconds: Option<i64>,
    #[serde(default)]
    scheduling_gates: Vec<IgnoredAny>,
    #[serde(default)]
    resource_claims: Vec<ClaimReference>,
    #[serde(default)]
    scheduling_group: SchedulingGroup,
    workload_ref: Option<WorkloadReference>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaimReference {
    resource_claim_name: Option<Text>,
    resource_claim_template_name: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SchedulingGroup {
    pod_group_name: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkloadReference {
    name: Text,
    pod_group: Text,
    #[serde(default)]
    pod_group_replica_key: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerSpec {
    name: String,
    resources: Requirements,
    ports: Vec<Port>,
    restart_policy: Option<String>,
    security_context: Security,
}

/// A misspelt `requests` would plan too small a node, so nothing unknown passes here.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Requirements {
    requests: ResourceList,
    limits: ResourceList,
    #[serde(rename = "claims")]
    _claims: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Port {
    container_port: u16,
    host_port: u16,
    #[serde(rename = "hostIP")]
    host_ip: Text,
    protocol: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Security {
    privileged: bool,
    #[serde(rename = "allowPrivilegeEscalation")]
    escalates: bool,
    capabilities: Capabilities,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Capabilities {
    add: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeSpec {
    name: String,
    persistent_volume_claim: Option<ClaimSource>,
    ephemeral: Option<EphemeralSource>,
    host_path: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaimSource {
    claim_name: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EphemeralSource {
    volume_claim_template: super::ClaimManifest,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    phase: String,
    start_time: Option<Timestamp>,
    nominated_node_name: Option<NodeName>,
    conditions: Vec<PodCondition>,
    container_statuses: Vec<ContainerStatus>,
    init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodCondition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    name: String,
    resources: Option<Requirements>,
    allocated_resources: ResourceList,
    restart_count: u32,
}

/// A pod whose requests still depend on the cluster's admission defaults.
pub struct PodObject {
    pub id: PodId,
    pub draft: Draft,
    pub state: PodState,
}

#[derive(Default)]
pub struct PodState {
    pub node: Option<NodeName>,
    pub started_at: Option<Timestamp>,
    pub ready: bool,
    pub terminating: bool,
    pub is_initializing: bool,
    pub finished: bool,
    pub unschedulable: bool,
    pub scheduler_message: Text,
    pub nominated: Option<NodeName>,
    pub uid: Option<PodUid>,
    pub version: Option<Text>,
    pub grace_seconds: i64,
    pub deleted_at: Option<Timestamp>,
    pub mark: Mark,
    pub restarts: u32,
    pub created_at: Option<Timestamp>,
}

impl PodState {
    /// Whether the pod holds room on a node, or wants one.
    pub fn counts(&self) -> bool {
        !self.finished && (self.node.is_some() || !self.terminating)
    }

    pub fn pod(&self, id: PodId, shape: std::sync::Arc<Shape>) -> Pod {
        Pod {
            id,
            shape,
            node: self.node.clone(),
            started_at: self.started_at,
            ready: self.ready,
            terminating: self.terminating,
            is_initializing: self.is_initializing,
        }
    }

    pub fn record(self, id: PodId, shape: std::sync::Arc<Shape>) -> PodRecord {
        let pod = self.pod(id, shape);
        PodRecord {
            pod,
            uid: self.uid.unwrap_or_default(),
            version: self.version.unwrap_or_default(),
            unschedulable: self.unschedulable,
            scheduler_message: self.scheduler_message,
            nominated: self.nominated,
            grace_period: SignedDuration::from_secs(self.grace_seconds),
            deleted_at: self.deleted_at,
            mark: self.mark,
            restarts: self.restarts,
            created_at: self.created_at,
        }
    }
}

impl PodManifest {
    pub fn read(self, interner: &mut Interner) -> PodObject {
        let Self { metadata, spec, status } = self;
        let condition = |kind: &str| status.conditions.iter().find(|condition| condition.r#type == kind);
        let node = spec.node_name.as_deref().filter(|name| !name.is_empty()).map(|name| interner.text(name));
        let mut draft = spec.draft(&metadata, metadata.namespace(), metadata.owner(), interner);
        draft.admitted = metadata.uid.is_some() || node.is_some();
        let (mark, annotations) = Mark::split(&draft.annotations);
        if mark != Mark::None {
            draft.annotations = interner.share_labels(annotations);
        }

        // During a resize, a container holds the larger of what it asks for and what it has.
        let infeasible = condition("PodResizePending").is_some_and(|condition| condition.reason == "Infeasible");
        let statuses = status.container_statuses.iter().chain(&status.init_container_statuses);
        let statuses: AHashMap<&str, &ContainerStatus> = statuses.map(|status| (&*status.name, status)).collect();
        for (spec, container) in spec
            .init_containers
            .iter()
            .chain(&spec.containers)
            .zip(&mut draft.containers)
            .filter(|(_, it)| it.role != Role::Init && draft.excess.is_none())
        {
            let Some(ContainerStatus { resources: Some(actual), allocated_resources, .. }) = statuses.get(&*spec.name)
            else {
                continue;
            };
            if infeasible {
                container.requests = Resources::default();
            }
            container.requests.raise_to(&resources(&actual.requests));
            container.requests.raise_to(&resources(allocated_resources));
        }
        let refusal = condition("PodScheduled").filter(|condition| condition.reason == "Unschedulable");
        let state = PodState {
            created_at: metadata.creation_timestamp,
            restarts: statuses.values().map(|status| status.restart_count).max().unwrap_or(0),
            started_at: status.start_time.or(metadata.creation_timestamp.filter(|_| node.is_some())),
            ready: condition("Ready")
                .map_or(node.is_some() && status.phase != "Pending", |condition| condition.status == "True"),
            terminating: metadata.deletion_timestamp.is_some(),
            is_initializing: node.is_some() && status.phase == "Pending",
            finished: matches!(&*status.phase, "Succeeded" | "Failed"),
            unschedulable: refusal.is_some(),
            scheduler_message: interner.text(refusal.map_or("", |condition| &condition.message)),
            nominated: status.nominated_node_name.clone().filter(|name| !name.as_str().is_empty()),
            node: node.map(NodeName::from),
            uid: metadata.uid.clone().map(PodUid::from),
            version: metadata.resource_version.clone(),
            grace_seconds: spec.termination_grace_period_seconds.unwrap_or(30).clamp(0, i32::MAX.into()),
            deleted_at: metadata.deletion_timestamp,
            mark,
        };
        PodObject { id: metadata.id().into(), draft, state }
    }
}

impl PodTemplate {
    pub(crate) fn labels(&self) -> &StringMap {
        &self.metadata.labels
    }

    /// The pod that the controller `KIND/NAME` would create.
    pub fn draft(&self, namespace: &str, owner: String, interner: &mut Interner) -> Draft {
        self.spec.draft(&self.metadata, namespace, Some(owner), interner)
    }
}

impl PodSpec {
    fn draft(&self, metadata: &Meta, namespace: &str, owner: Option<String>, interner: &mut Interner) -> Draft {
        let (namespace, labels) = (interner.text(namespace), interner.labels(&metadata.labels));
        let annotations = interner.labels(&metadata.annotations);
        let is_bound = self.node_name.as_deref().is_some_and(|name| !name.is_empty());
        let mut constraints =
            self.constraints(&Owner { namespace: &namespace, labels: &labels, is_bound }, &metadata.name);
        constraints.breaks_on_fargate = self.why_broken_on_fargate(metadata);
        let added = annotations.get(keys::POLICY_AFFINITY).into_iter().flat_map(|labels| labels.split(','));
        constraints.policy_labels = added.take(MOST_POLICY_LABELS).map(Text::from).collect();
        // Its successor gets what its policies say by then.
        if is_bound && !constraints.policy_labels.is_empty() {
            constraints.node_affinity = constraints.own_node_affinity().into_owned();
            constraints.policy_labels.clear();
        }
        let has_too_many_resources = limits::has_too_many_resources(self.resource_lists());
        let excess =
            limits::drop_excess(&mut constraints).or(has_too_many_resources.then_some(limits::TOO_MANY_RESOURCES));
        if excess.is_some() {
            // A DaemonSet is counted on the nodes that it selects.
            (constraints.unsupported, constraints.node_selector) = (excess, Selector::nothing());
        }
        let resources = |list: &ResourceList| -> Resources {
            let read =
                list.iter().filter(|(name, _)| !has_too_many_resources || limits::COMMON_RESOURCES.contains(&&***name));
            read.map(|(name, quantity)| (name, quantity.amount(name))).collect()
        };
        if owner.as_deref().is_some_and(|owner| owner.starts_with("DaemonSet/")) {
            constraints.tolerations.extend(daemon_tolerations(self.host_network));
            constraints.unsupported = Some("it belongs to a DaemonSet, which waits for one particular node");
        }
        let container = |spec: &ContainerSpec, role| {
            // A limit with no request stands for both.
            let mut requests = resources(&spec.resources.requests);
            requests.default_to(&resources(&spec.resources.limits));
            Container { requests, role }
        };
        let starters = self
            .init_containers
            .iter()
            .map(|spec| container(spec, if spec.is_sidecar() { Role::Sidecar } else { Role::Init }));
        let extras = Extras {
            pod_requests: resources(&self.resources.requests),
            pod_limits: resources(&self.resources.limits),
            overhead: resources(&self.overhead),
            priority_class: self.priority_class_name.clone(),
            runtime_class: self.runtime_class_name.clone(),
        };
        Draft {
            namespace,
            owner: owner.map(|owner| interner.text(&owner)),
            labels,
            annotations,
            constraints: interner.constraints(constraints),
            containers: starters.chain(self.containers.iter().map(|spec| container(spec, Role::App))).collect(),
            priority: self.priority,
            extras: (extras != Extras::default()).then(|| Box::new(extras)),
            admitted: false,
            excess,
        }
    }

    fn resource_lists(&self) -> impl Iterator<Item = &ResourceList> + Clone {
        let of_containers = self.init_containers.iter().chain(&self.containers).map(|it| &it.resources);
        of_containers.chain([&self.resources]).flat_map(|it| [&it.requests, &it.limits]).chain([&self.overhead])
    }

    fn constraints(&self, owner: &Owner<'_>, pod_name: &str) -> SchedulingConstraints {
        let mut constraints = SchedulingConstraints {
            node_selector: equalities(&self.node_selector),
            tolerations: self.tolerations.iter().filter_map(TolerationSpec::toleration).collect(),
            topology_constraints: self
                .topology_spread_constraints
                .iter()
                .map(|constraint| constraint.rule(owner))
                .collect(),
            host_ports: self.host_ports(),
            volumes: self.volumes.iter().filter_map(|volume| volume.read(pod_name)).collect(),
            resource_claims: self.resource_claims.iter().filter_map(ClaimReference::read).collect(),
            gang: self.gang(owner),
            ..SchedulingConstraints::default()
        };
        self.affinity.apply(owner, &mut constraints);
        let first = |causes: [(bool, &'static str); 3]| {
            causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause))
        };
        constraints.unfit_for_fargate = first([
            (self.host_network, "it uses the host's network"),
            (self.volumes.iter().any(|volume| volume.host_path.is_some()), "it has a hostPath volume"),
            (
                self.containers
                    .iter()
                    .chain(&self.init_containers)
                    .any(|it| it.security_context.privileged || it.security_context.escalates),
                "it has a privileged container, or one that may escalate its privileges",
            ),
        ]);
        constraints.unsupported = first([
            (!self.scheduling_gates.is_empty(), tenon_model::HAS_SCHEDULING_GATES),
            (
                constraints.resource_claims.len() < self.resource_claims.len(),
                "one of its resourceClaims has neither resourceClaimName nor resourceClaimTemplateName",
            ),
            (self.scheduler_name.as_deref() == Some("fargate-scheduler"), tenon_model::CLAIMED_BY_FARGATE),
        ]);
        constraints
    }

    fn gang(&self, Owner { namespace, labels, .. }: &Owner<'_>) -> Option<GangName> {
        let labelled = || keys::POD_GROUP_LABELS.iter().find_map(|key| labels.text(key));
        let in_workload = |it: &WorkloadReference| GangName {
            group: it.pod_group.clone(),
            replica: it.pod_group_replica_key.clone(),
            ..GangName::new(GangKind::Workload, namespace, &it.name)
        };
        let pod_group = self.scheduling_group.pod_group_name.as_ref().or_else(labelled);
        let pod_group = pod_group.map(|name| GangName::new(GangKind::PodGroup, namespace, name));
        self.workload_ref.as_ref().map(in_workload).or(pod_group)
    }

    fn why_broken_on_fargate(&self, metadata: &Meta) -> Option<&'static str> {
        let mut containers = self.containers.iter().chain(&self.init_containers);
        if metadata.annotations.get(tenon_model::keys::FARGATE).is_some_and(|it| it.0.eq_ignore_ascii_case("false")) {
            Some("its annotation tenon.dev/fargate says so")
        } else if self.volumes.iter().any(|volume| volume.name == "eks-pod-identity-token") {
            Some("it gets its credentials from EKS Pod Identity")
        } else {
            containers
                .any(|it| !it.security_context.capabilities.add.is_empty())
                .then_some("it adds Linux capabilities")
        }
    }

    fn host_ports(&self) -> Vec<HostPort> {
        let running = self.containers.iter().chain(self.init_containers.iter().filter(|spec| spec.is_sidecar()));
        let host_port = |port: &Port| HostPort {
            address: Some(port.host_ip.clone()).filter(|address| !matches!(&**address, "" | "0.0.0.0")),
            protocol: port.protocol.clone().unwrap_or_else(|| "TCP".into()),
            port: if self.host_network && port.host_port == 0 { port.container_port } else { port.host_port },
        };
        running.flat_map(|spec| &spec.ports).map(host_port).filter(|port| port.port > 0).collect()
    }
}

impl ContainerSpec {
    fn is_sidecar(&self) -> bool {
        self.restart_policy.as_deref() == Some("Always")
    }
}

impl ClaimReference {
    fn read(&self) -> Option<PodClaim> {
        let named = self.resource_claim_name.clone().map(PodClaim::Named);
        named.or(self.resource_claim_template_name.clone().map(PodClaim::Template))
    }
}

impl VolumeSpec {
    fn read(&self, pod_name: &str) -> Option<Volume> {
        if let Some(source) = &self.persistent_volume_claim {
            return Some(Volume::Claim(source.claim_name.clone()));
        }
        let claim = (!pod_name.is_empty()).then(|| format!("{pod_name}-{}", self.name).into());
        Some(self.ephemeral.as_ref()?.volume_claim_template.as_template(claim))
    }
}

/// What the DaemonSet controller adds to its pods.
fn daemon_tolerations(host_network: bool) -> impl Iterator<Item = Toleration> {
    let evicting = ["not-ready", "unreachable"].map(|name| (name, Effect::NoExecute));
    let closing = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"]
        .into_iter()
        .chain(host_network.then_some("network-unavailable"));
    let tolerate = |(name, effect)| Toleration {
        key: format!("node.kubernetes.io/{name}").into(),
        value: None,
        effect: Some(effect),
    };
    evicting.into_iter().chain(closing.map(|name| (name, Effect::NoSchedule))).map(tolerate)
}
