//! What a node registers with.

use std::collections::BTreeMap;

use tenon_model::{Effect, NodeClaim, Resources, Taint, is_offering_label, keys};

#[derive(Default)]
pub(crate) struct Identity {
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    /// As the plan has it.
    pub max_pods: i64,
    pub has_nvidia_gpus: bool,
}

impl Identity {
    /// The operator sets the other labels when the node joins, so one template serves many instance types.
    pub fn of(NodeClaim { request, startup_taints, .. }: &NodeClaim, capacity: &Resources) -> Self {
        let own = request.labels.iter().filter(|(key, value)| !is_offering_label(key) && kubelet_may_set(key, value));
        let closed = Taint::new(keys::UNREGISTERED_TAINT, Effect::NoExecute);
        Self {
            max_pods: capacity.get(keys::PODS),
            has_nvidia_gpus: capacity.get(keys::NVIDIA_GPU) > 0,
            labels: own.map(|(key, value)| (key.to_string(), value.to_string())).collect(),
            taints: request.taints.iter().chain(startup_taints).chain([&closed]).cloned().collect(),
        }
    }
}

/// The kubelet will not start with a label in Kubernetes' own domains, and labels reach it as a command's argument.
pub(super) fn kubelet_may_set(key: &str, value: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_plain = |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it));
    !["kubernetes.io", "k8s.io"].iter().any(|own| domain.ends_with(own)) && is_plain(key) && is_plain(value)
}

/// Its name, and the rest.
pub(super) type Cluster<'a> = (&'a str, &'a tenon_crd::ClusterStatus);
