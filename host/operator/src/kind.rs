//! The kinds of object that the operator reads or writes.

use std::collections::btree_map::{BTreeMap, Entry};

use anyhow::Context;
use kube::api::{ApiResource, DynamicObject};
use kube::{Api, Client};
use tenon_model::LauncherKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    plural: &'static str,
}

const fn kind(api_version: &'static str, name: &'static str, plural: &'static str) -> Kind {
    Kind { api_version, name, plural }
}

const TENON: &str = "tenon.dev/v1";

impl Kind {
    pub const POD: Self = kind("v1", "Pod", "pods");
    pub const NODE: Self = kind("v1", "Node", "nodes");
    pub const EVENT: Self = kind("v1", "Event", "events");
    pub const CONFIG_MAP: Self = kind("v1", "ConfigMap", "configmaps");
    pub const SECRET: Self = kind("v1", "Secret", "secrets");
    pub const NAMESPACE: Self = kind("v1", "Namespace", "namespaces");
    pub const DEPLOYMENT: Self = kind("apps/v1", "Deployment", "deployments");
    pub const DAEMON_SET: Self = kind("apps/v1", "DaemonSet", "daemonsets");
    pub const CSI_NODE: Self = kind("storage.k8s.io/v1", "CSINode", "csinodes");
    pub const VOLUME_ATTACHMENT: Self = kind("storage.k8s.io/v1", "VolumeAttachment", "volumeattachments");
    pub const WEBHOOKS: Self =
        kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations");
    pub const LEASE: Self = kind("coordination.k8s.io/v1", "Lease", "leases");
    pub const NODE_CLAIM: Self = kind(TENON, "NodeClaim", "nodeclaims");
    pub const NODE_POOL: Self = kind(TENON, "NodePool", "nodepools");
    pub const DECISION: Self = kind(TENON, "Decision", "decisions");
    pub const DEADLINE: Self = kind(TENON, "NodeDeadline", "nodedeadlines");
    pub const TEAM_POLICY: Self = kind(TENON, "TeamPolicy", "teampolicies");
    pub const PLATFORM_POLICY: Self = kind(TENON, "PlatformPolicy", "platformpolicies");

    /// A cluster whose CRDs are those of the first release lacks it.
    pub const OVERLAY: Self = kind(TENON, "NodeOverlay", "nodeoverlays");

    /// Likewise.
    pub const COMMITMENT: Self = kind(TENON, "Commitment", "commitments");

    /// Likewise.
    pub const TEAM_QUERY: Self = kind(TENON, "TeamQuery", "teamqueries");

    pub const POLICIES: [Self; 2] = [Self::TEAM_POLICY, Self::PLATFORM_POLICY];

    pub const CLASSES: [(Self, LauncherKind); 3] = [
        (kind(TENON, "EC2NodeClass", "ec2nodeclasses"), LauncherKind::Ec2),
        (kind(TENON, "OutpostNodeClass", "outpostnodeclasses"), LauncherKind::Outpost),
        (kind(TENON, "FargateNodeClass", "fargatenodeclasses"), LauncherKind::Fargate),
    ];

    /// They change how other objects are read.
    pub const ADMISSION: [Self; 3] = [
        kind("v1", "LimitRange", "limitranges"),
        kind("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"),
        kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses"),
    ];

    pub const CLUSTER: [Self; 24] = [
        Self::POD,
        Self::NODE,
        Self::NODE_CLAIM,
        Self::NODE_POOL,
        Self::DEADLINE,
        kind(TENON, "DisruptionPause", "disruptionpauses"),
        kind(TENON, "Headroom", "headrooms"),
        Self::CLASSES[0].0,
        Self::CLASSES[1].0,
        Self::CLASSES[2].0,
        Self::NAMESPACE,
        kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
        kind("v1", "PersistentVolume", "persistentvolumes"),
        Self::DAEMON_SET,
        kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
        kind("storage.k8s.io/v1", "StorageClass", "storageclasses"),
        Self::CSI_NODE,
        Self::VOLUME_ATTACHMENT,
        kind("storage.k8s.io/v1", "CSIDriver", "csidrivers"),
        kind("storage.k8s.io/v1", "CSIStorageCapacity", "csistoragecapacities"),
        kind("apps/v1", "ReplicaSet", "replicasets"),
        kind("apps/v1", "StatefulSet", "statefulsets"),
        kind("v1", "ReplicationController", "replicationcontrollers"),
        kind("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"),
    ];

    pub const DEVICE_CLASS: Self = kind("resource.k8s.io/v1", "DeviceClass", "deviceclasses");
    pub const RESOURCE_SLICE: Self = kind("resource.k8s.io/v1", "ResourceSlice", "resourceslices");
    pub const PROVISIONING_REQUEST: Self =
        kind("autoscaling.x-k8s.io/v1", "ProvisioningRequest", "provisioningrequests");
    const POD_TEMPLATE: Self = kind("v1", "PodTemplate", "podtemplates");

    /// A cluster has these or not by its version and its add-ons, and may get them at any time.
    pub const DEVICES_AND_GANGS: [Self; 11] = [
        Self::DEVICE_CLASS,
        Self::RESOURCE_SLICE,
        kind("resource.k8s.io/v1", "ResourceClaim", "resourceclaims"),
        kind("resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates"),
        kind("scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups"),
        kind("scheduling.k8s.io/v1beta1", "PodGroup", "podgroups"),
        kind("scheduling.k8s.io/v1alpha3", "PodGroup", "podgroups"),
        kind("scheduling.k8s.io/v1alpha2", "PodGroup", "podgroups"),
        kind("scheduling.k8s.io/v1alpha1", "Workload", "workloads"),
        Self::PROVISIONING_REQUEST,
        Self::POD_TEMPLATE,
    ];

    pub const CAPACITY_BUFFER: Self = kind("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "capacitybuffers");
    /// What a CapacityBuffer may refer to.
    pub const BUFFER_TARGETS: [Self; 4] = [
        Self::POD_TEMPLATE,
        Self::DEPLOYMENT,
        kind("apps/v1", "ReplicaSet", "replicasets"),
        kind("apps/v1", "StatefulSet", "statefulsets"),
    ];

    /// A plan without it is only less exact.
    pub fn is_optional(&self) -> bool {
        matches!(
            self.name,
            "CSIDriver"
                | "CSIStorageCapacity"
                | "ReplicaSet"
                | "StatefulSet"
                | "ReplicationController"
                | "NetworkPolicy"
        ) || Self::DEVICES_AND_GANGS.contains(self)
    }

    /// A watch takes its absence for an empty list, and looks for it again from time to time.
    pub fn may_come_and_go(&self) -> bool {
        Self::KARPENTER.contains(self) || Self::DEVICES_AND_GANGS.contains(self)
    }

    fn group(&self) -> &'static str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The newest version of each first.
    pub const KARPENTER: [Self; 7] = [
        kind("karpenter.sh/v1", "NodePool", "nodepools"),
        kind("karpenter.sh/v1beta1", "NodePool", "nodepools"),
        kind("karpenter.sh/v1alpha5", "Provisioner", "provisioners"),
        kind("karpenter.sh/v1alpha1", "NodeOverlay", "nodeoverlays"),
        kind("karpenter.k8s.aws/v1", "EC2NodeClass", "ec2nodeclasses"),
        kind("karpenter.k8s.aws/v1beta1", "EC2NodeClass", "ec2nodeclasses"),
        kind("karpenter.k8s.aws/v1alpha1", "AWSNodeTemplate", "awsnodetemplates"),
    ];

    pub fn api(self, client: &Client, namespace: Option<&str>) -> Api<DynamicObject> {
        let (group, version) = self.api_version.split_once('/').unwrap_or(("", self.api_version));
        let resource = ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: self.api_version.into(),
            kind: self.name.into(),
            plural: self.plural.into(),
        };
        match namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
            None => Api::all_with(client.clone(), &resource),
        }
    }

    /// The API for an object, and its name in it.
    pub fn locate<'a>(self, client: &Client, id: &'a str) -> (Api<DynamicObject>, &'a str) {
        let (namespace, name) = split(id);
        (self.api(client, namespace), name)
    }
}

/// Those that the cluster has, and of two versions of one kind the earlier listed.
pub(crate) async fn served(client: &Client, kinds: &[Kind]) -> anyhow::Result<Vec<Kind>> {
    let (mut served, mut lists) = (Vec::<Kind>::new(), BTreeMap::from([("v1", None)]));
    for &kind in kinds {
        if let Entry::Vacant(slot) = lists.entry(kind.api_version) {
            slot.insert(Some(match client.list_api_group_resources(kind.api_version).await {
                Ok(list) => list.resources,
                Err(error) if code(&error) == Some(404) => Vec::new(),
                Err(error) => return Err(error).context("cannot reach the API server"),
            }));
        }
        let is_there = lists[kind.api_version].as_ref().is_none_or(|list| list.iter().any(|it| it.name == kind.plural));
        if is_there && served.iter().all(|it| (it.group(), it.name) != (kind.group(), kind.name)) {
            served.push(kind);
        }
    }
    Ok(served)
}

/// An object's ID is its name, after `namespace/` if it has one.
pub(crate) fn split(id: &str) -> (Option<&str>, &str) {
    id.split_once('/').map_or((None, id), |(namespace, name)| (Some(namespace), name))
}

/// The HTTP status of a refusal by the API server.
pub(crate) fn code(error: &kube::Error) -> Option<u16> {
    if let kube::Error::Api(status) = error { Some(status.code) } else { None }
}

/// What the API server said, without the client's wrapping.
pub(crate) fn in_words(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error { status.message.clone() } else { error.to_string() }
}

pub(crate) fn object(value: serde_json::Value) -> kube::Result<DynamicObject> {
    serde_json::from_value(value).map_err(kube::Error::SerdeError)
}
