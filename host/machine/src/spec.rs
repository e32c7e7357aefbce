//! What a machine is launched as.

use tenon_model::{Node, Shape, Taint, keys};

/// The kubelet registers with this taint, and the cloud controller removes it.
pub const CLOUD_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";

#[derive(Clone, Debug, Default)]
pub struct MachineSpec {
    /// The Node as Tenon estimates it, with all its labels and devices. Its taints are those that it boots with, less
    /// the startup taints and the cloud controller's.
    pub node: Node,
    pub startup_taints: Vec<Taint>,
    /// How many EBS volumes it can attach. `None` if it has no storage driver.
    pub volume_slots: Option<i64>,
    /// Whether a DaemonSet that [is a network plugin](is_network_plugin) selects the node. If none does, the node has a
    /// plugin of its own, which needs no pod.
    pub awaits_network_plugin: bool,
    /// Those that its drivers publish in ResourceSlices.
    pub devices: Vec<tenon_model::Device>,
}

/// Whether the pod is that of a well-known network plugin's DaemonSet.
pub fn is_network_plugin(shape: &Shape) -> bool {
    const NAMES: [&str; 9] = [
        "antrea-agent",
        "aws-node",
        "calico-node",
        "canal",
        "cilium",
        "kindnet",
        "kube-flannel-ds",
        "kube-router",
        "weave-net",
    ];
    shape.owner.as_deref().and_then(|owner| owner.strip_prefix("DaemonSet/")).is_some_and(|name| NAMES.contains(&name))
}

/// The VPC's resources are there from the start, as every node has some.
pub(crate) fn is_device(resource: &str) -> bool {
    resource.contains('/') && !resource.starts_with("vpc.amazonaws.com/")
}

pub(crate) const STORAGE_ZONE: &str = "topology.ebs.csi.aws.com/zone";

/// Whether the cloud controller sets the label, and not the kubelet.
pub(crate) fn is_cloud_label(key: &str) -> bool {
    key != STORAGE_ZONE && matches!(keys::canonical(key), keys::ZONE | keys::REGION | "topology.k8s.aws/zone-id")
}
