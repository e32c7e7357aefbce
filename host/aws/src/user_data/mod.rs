//! What an instance is told at boot, so that it joins the cluster closed to pods.

mod bottlerocket;
mod nodeadm;

use std::collections::BTreeMap;

use tenon_crd::EC2NodeClassSpec;
use tenon_model::{Claim, Effect, Taint, is_offering_label, keys};

use crate::class::Family;
use crate::cluster::Cluster;
use crate::fault::Fault;

const MOST_BYTES: usize = 16 * 1024;

/// The labels and taints that the kubelet registers with.
#[derive(Default)]
pub(crate) struct Identity {
    labels: BTreeMap<String, String>,
    taints: Vec<Taint>,
}

impl Identity {
    /// The operator sets the other labels when the node joins, so one template serves every instance type.
    pub fn of(Claim { request, startup_taints, .. }: &Claim) -> Self {
        let own = request.labels.iter().filter(|(key, value)| !is_offering_label(key) && kubelet_may_set(key, value));
        let closed = Taint::new(keys::UNREGISTERED_TAINT, Effect::NoExecute);
        Self {
            labels: own.map(|(key, value)| (key.to_string(), value.to_string())).collect(),
            taints: request.taints.iter().chain(startup_taints).chain([&closed]).cloned().collect(),
        }
    }
}

/// The kubelet will not start with a label in Kubernetes' own domains, and labels reach it as a command's argument.
fn kubelet_may_set(key: &str, value: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_plain = |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it));
    !["kubernetes.io", "k8s.io"].iter().any(|own| domain.ends_with(own)) && is_plain(key) && is_plain(value)
}

pub(crate) fn render(
    family: Family,
    spec: &EC2NodeClassSpec,
    cluster: &Cluster,
    identity: &Identity,
) -> Result<String, Fault> {
    let text = match family {
        Family::Al2023 => nodeadm::render(spec, cluster, identity),
        Family::Bottlerocket => bottlerocket::render(spec, cluster, identity),
        Family::Custom => Ok(spec.user_data.clone().unwrap_or_default()),
    };
    match text.map_err(|why| Fault::lasting(format!("spec.userData {why}")))? {
        text if text.len() > MOST_BYTES => Err(Fault::lasting(format!(
            "spec.userData is {} bytes with Tenon's part, and EC2 takes {MOST_BYTES}; shorten it",
            text.len()
        ))),
        text => Ok(text),
    }
}
