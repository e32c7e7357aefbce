//! The label, taint and resource names that Tenon gives meaning to.

pub const ARCH: &str = "kubernetes.io/arch";
pub const OS: &str = "kubernetes.io/os";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const INSTANCE_FAMILY: &str = "karpenter.k8s.aws/instance-family";
pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub const POOL: &str = "tenon.dev/nodepool";
pub const KARPENTER_POOL: &str = "karpenter.sh/nodepool";
pub const REGISTERED: [&str; 2] = ["tenon.dev/registered", "karpenter.sh/registered"];
pub const INITIALIZED: [&str; 2] = ["tenon.dev/initialized", "karpenter.sh/initialized"];
pub const OUTPOST: &str = "tenon.dev/outpost";
pub const TENANCY: &str = "karpenter.k8s.aws/instance-tenancy";
pub const ZONE_ID: &str = "topology.k8s.aws/zone-id";
pub const PLACEMENT_GROUP: &str = "karpenter.k8s.aws/placement-group-id";
pub const PARTITION: &str = "karpenter.k8s.aws/placement-group-partition";
pub const RESERVATION_ID: &str = "karpenter.k8s.aws/capacity-reservation-id";
pub const RESERVATION_TYPE: &str = "karpenter.k8s.aws/capacity-reservation-type";
pub const RESERVATION_INTERRUPTIBLE: &str = "karpenter.k8s.aws/capacity-reservation-interruptible";
pub const RESERVATION_LABELS: [&str; 3] = [RESERVATION_ID, RESERVATION_TYPE, RESERVATION_INTERRUPTIBLE];
/// The labels whose values come from a class's status.
pub const RESOLVED_LABELS: [&str; 5] =
    [ZONE_ID, PLACEMENT_GROUP, RESERVATION_ID, RESERVATION_TYPE, RESERVATION_INTERRUPTIBLE];
/// With the value `"true"`, a node does not get its pool's taints when it joins.
pub const DO_NOT_SYNC_TAINTS: &str = "karpenter.sh/do-not-sync-taints";
/// The EBS driver gives it to a rack's nodes, and requires it for a rack's volumes.
pub const EBS_OUTPOST: &str = "topology.ebs.csi.aws.com/outpost-id";
pub const COMPUTE_TYPE: &str = "eks.amazonaws.com/compute-type";
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
/// Stands for a node's name in a selector's `matchFields`. No label may start with a dot.
pub const NODE_NAME: &str = ".metadata.name";

/// NVIDIA's driver for dynamic resource allocation.
pub const NVIDIA_DRIVER: &str = "gpu.nvidia.com";
pub const NVIDIA_PLUGIN_CONFIG: &str = "nvidia.com/device-plugin.config";
pub const NVIDIA_MIG_CONFIG: &str = "nvidia.com/mig.config";
/// With a DeviceClass's name after it, this is a resource that stands for a claim on that class.
pub const DEVICE_CLASS_PREFIX: &str = "deviceclass.resource.kubernetes.io/";
/// The labels by which a pod names its PodGroup to the co-scheduling plugin, the newer first.
pub const POD_GROUP_LABELS: [&str; 2] = ["scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io"];
/// On a PodGroup or a Workload, or among a ProvisioningRequest's parameters: the label on which its nodes must agree.
pub const GANG_TOPOLOGY: &str = "tenon.dev/topology";
pub const CONSUMED_REQUEST: &str = "autoscaling.x-k8s.io/consume-provisioning-request";

pub const ON_DEMAND: &str = "on-demand";
pub const SPOT: &str = "spot";
/// How a node says that it is spot: as Karpenter does, and as a managed node group does.
pub const SPOT_LABELS: [(&str, &str); 2] = [(CAPACITY_TYPE, SPOT), ("eks.amazonaws.com/capacityType", "SPOT")];
pub const RESERVED: &str = "reserved";
pub const DEDICATED: &str = "dedicated";

/// On a pod that is routed to Fargate: the profile, which selects it by this label, and the pool.
pub const ROUTED_PROFILE: &str = "tenon.dev/fargate-profile";
pub const ROUTED_POOL: &str = "tenon.dev/fargate-pool";
/// AWS sets it on a pod that Fargate has claimed.
pub const FARGATE_PROFILE: &str = "eks.amazonaws.com/fargate-profile";

/// Nodes boot with this taint, which keeps pods off until Tenon has labelled them.
pub const UNREGISTERED_TAINT: &str = "tenon.dev/unregistered";
/// That taint, and the one that user data written for Karpenter has in its place.
pub const UNREGISTERED_TAINTS: [&str; 2] = [UNREGISTERED_TAINT, "karpenter.sh/unregistered"];
/// Keeps new pods off a node that is being drained.
pub const DRAINING_TAINT: &str = "tenon.dev/draining";
/// Load balancers drop a node with this taint, so it comes only with the last evictions.
pub const DISRUPTED_TAINT: &str = "karpenter.sh/disrupted";
/// Stands for both on a node of Karpenter's.
pub const HANDOVER_TAINT: &str = "tenon.dev/handover";
/// Steers new pods away from a node that must be replaced.
pub const OUTDATED_TAINT: &str = "tenon.dev/outdated";
/// On a replacement, until it is its pods' turn to move.
pub const QUEUED_TAINT: &str = "tenon.dev/queued";
/// Steers new pods away from a node that its pool could do without.
pub const SURPLUS_TAINT: &str = "tenon.dev/surplus";
pub const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
pub const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";
pub const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";

/// Keeps a NodeClaim, and its Node, until the instance is gone.
pub const FINALIZER: &str = "tenon.dev/termination";
pub const NO_LOAD_BALANCERS: &str = "node.kubernetes.io/exclude-from-external-load-balancers";
/// The value with which Tenon sets that label. One with another value is somebody else's.
pub const SET_BY_TENON: &str = "tenon";

/// The last two are Karpenter's old names, for pods and for nodes.
pub const DO_NOT_DISRUPT: [&str; 4] = [
    "tenon.dev/do-not-disrupt",
    "karpenter.sh/do-not-disrupt",
    "karpenter.sh/do-not-evict",
    "karpenter.sh/do-not-consolidate",
];
/// Cluster Autoscaler's annotations for a pod and for a node, each with the value that holds off scale-down.
pub const SAFE_TO_EVICT: (&str, &str) = ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
pub const SCALE_DOWN_DISABLED: (&str, &str) = ("cluster-autoscaler.kubernetes.io/scale-down-disabled", "true");
/// The annotations that `maintenance-window` reads for every pod.
pub const HOURS: [&str; 4] = [
    "tenon.dev/do-not-disrupt-during",
    "karpenter.sh/do-not-disrupt-during",
    "tenon.dev/maintenance",
    "karpenter.sh/maintenance",
];
pub const TIME_ZONE: &str = "tenon.dev/time-zone";
pub const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
/// The deletion cost that Tenon wrote. One with another value is somebody else's.
pub const DELETION_COST_WRITTEN: &str = "tenon.dev/pod-deletion-cost";
/// With the value `"true"`, a Deployment's only pod is not evicted until its successor is ready.
pub const SURGE: &str = "tenon.dev/surge";
/// On a NodePool: `true` pauses its rollout, and a new value of the second tries a stopped one again.
pub const ROLLOUT_PAUSED: &str = "tenon.dev/rollout-paused";
pub const ROLLOUT_RETRY: &str = "tenon.dev/rollout-retry";
/// With the value `"false"`, a pod is never routed to Fargate.
pub const FARGATE: &str = "tenon.dev/fargate";
/// On a pod that waits for its successor: its owner, and the `TEMPLATE_HASH` that it had.
pub const DETACHED_FROM: &str = "tenon.dev/detached-from";
pub const DETACHED_HASH: &str = "tenon.dev/detached-template-hash";
pub const TEMPLATE_HASH: &str = "pod-template-hash";
pub const REVISION_HASH: &str = "controller-revision-hash";
/// Argo Rollouts' name for `TEMPLATE_HASH`.
pub const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";
/// The kinds that make a ReplicaSet for each revision, with the label that ends its name.
pub const REPLICA_SET_OWNERS: [(&str, &str); 2] = [("Deployment", TEMPLATE_HASH), ("Rollout", ROLLOUT_HASH)];

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const PODS: &str = "pods";
pub const EPHEMERAL_STORAGE: &str = "ephemeral-storage";
pub const NVIDIA_GPU: &str = "nvidia.com/gpu";
pub const POD_ENI: &str = "vpc.amazonaws.com/pod-eni";
pub const EFA: &str = "vpc.amazonaws.com/efa";
pub const NITRO_SANDBOX: &str = "eks.amazonaws.com/nitro-sandbox";
pub const HUGE_PAGES_PREFIX: &str = "hugepages-";
/// The name under which a pool's limits count its nodes.
pub const NODES: &str = "nodes";
/// Followed by a CSI driver's name, this is the resource that stands for its attachment slots.
pub const ATTACHMENTS_PREFIX: &str = "attachable-volumes-csi-";
pub const EBS_DRIVER: &str = "ebs.csi.aws.com";
/// The provisioner of a StorageClass whose volumes somebody else makes.
pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

/// Deprecated labels, each with the label whose value it repeats.
pub const ALIASES: [(&str, &str); 6] = [
    ("beta.kubernetes.io/arch", ARCH),
    ("beta.kubernetes.io/os", OS),
    ("beta.kubernetes.io/instance-type", INSTANCE_TYPE),
    ("failure-domain.beta.kubernetes.io/zone", ZONE),
    ("failure-domain.beta.kubernetes.io/region", REGION),
    ("topology.ebs.csi.aws.com/zone", ZONE),
];

/// The current name of a label.
pub fn canonical(key: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, current)| current)
}

/// Whether the API server copies the label from a node to each pod that is bound to it. The last two are the names
/// that it used at first.
pub fn is_set_by_binding(key: &str) -> bool {
    [ZONE, REGION, "topology.k8s.io/zone", "topology.k8s.io/region"].contains(&key)
}

/// Whether the label states a fact about the instance, so that no launch may choose its value.
pub fn is_set_by_aws(key: &str) -> bool {
    let prefixes = ["karpenter.k8s.aws/", "topology.k8s.aws/", "node.kubernetes.io/windows-build"];
    key != PARTITION && prefixes.iter().any(|prefix| key.starts_with(prefix))
}

/// Whether a taint only says that a node is still starting, and will go without anyone's help.
pub fn is_boot_taint(key: &str) -> bool {
    const KEYS: [&str; 5] = [
        UNREGISTERED_TAINT,
        UNREGISTERED_TAINTS[1],
        NOT_READY_TAINT,
        UNREACHABLE_TAINT,
        "node.cloudprovider.kubernetes.io/uninitialized",
    ];
    KEYS.contains(&key) || key.starts_with("readiness.k8s.io/")
}

/// On a pod: the labels, separated by commas, for which the webhook has added to its node affinity.
pub const POLICY_AFFINITY: &str = "tenon.dev/policy-affinity";
