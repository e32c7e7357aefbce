//! Bottlerocket's user data: the user's TOML, with Tenon's settings laid over it.

use std::collections::BTreeMap;

use ipnet::{IpAdd, IpNet};
use serde_json::json;
use tenon_crd::{EC2NodeClassSpec, GpuSharing};
use tenon_model::MIG_CARDS;
use toml::{Table, Value};

use super::identity::{Cluster, Identity};

pub(super) fn render(
    spec: &EC2NodeClassSpec,
    (name, cluster): Cluster<'_>,
    identity: &Identity,
) -> Result<String, String> {
    let text = spec.user_data.as_deref().unwrap_or_default();
    let mut document: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default().matches('\n').count() + 1;
        format!("is no valid TOML, which Bottlerocket needs; see its line {line}: {}", error.message())
    })?;
    let mut taints = BTreeMap::<&str, Vec<String>>::new();
    for taint in &identity.taints {
        taints.entry(&taint.key).or_default().push(format!("{}:{}", taint.value, taint.effect));
    }
    let kubelet = &spec.kubelet;
    let stated = document.get("settings").and_then(|it| it.get("kubernetes")?.get("cluster-dns-ip"));
    let derived = dns_address(&cluster.service_cidr).filter(|_| stated.is_none());
    let mut kubernetes = json!({
        "cluster-name": name,
        "api-server": cluster.endpoint,
        "cluster-certificate": cluster.certificate_authority,
        "cluster-dns-ip": kubelet.cluster_dns.as_ref().map_or_else(|| json!(derived), |stated| json!(stated)),
        "node-labels": identity.labels,
        "node-taints": taints,
        "max-pods": identity.max_pods,
        "kube-reserved": kubelet.kube_reserved,
        "system-reserved": kubelet.system_reserved,
        "eviction-hard": kubelet.eviction_hard,
        "eviction-soft": kubelet.eviction_soft,
        "eviction-soft-grace-period": kubelet.eviction_soft_grace_period,
        "eviction-max-pod-grace-period": kubelet.eviction_max_pod_grace_period,
        "image-gc-high-threshold-percent": kubelet.image_gc_high_threshold_percent,
        "image-gc-low-threshold-percent": kubelet.image_gc_low_threshold_percent,
        "cpu-cfs-quota-enforced": kubelet.cpu_cfs_quota,
    });
    kubernetes.as_object_mut().into_iter().for_each(|settings| settings.retain(|_, value| !value.is_null()));
    let mut settings = json!({ "kubernetes": kubernetes });
    if spec.instance_store_policy.is_some() {
        let folders = ["--dirs", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"];
        let command = |words: &[&'static str]| [&["apiclient", "ephemeral-storage"], words].concat();
        let commands = [command(&["init"]), [command(&["bind"]), folders.into()].concat()];
        settings["bootstrap-commands"] =
            json!({ "000-instance-store": { "commands": commands, "essential": true, "mode": "always" } });
    }
    // The other variants of the image do not know these settings.
    if let Some(sharing) = spec.gpu_sharing.as_ref().filter(|_| identity.has_nvidia_gpus) {
        settings["kubelet-device-plugins"] = json!({ "nvidia": device_plugin(sharing) });
    }
    let unwritable = |error: toml::ser::Error| format!("cannot be joined with Tenon's settings: {error}");
    overlay(&mut document, Table::try_from(json!({ "settings": settings })).map_err(unwritable)?);
    toml::to_string(&document).map_err(unwritable)
}

/// With these, every share of a card is one `nvidia.com/gpu`, as plans count it.
fn device_plugin(GpuSharing { time_slicing, mig }: &GpuSharing) -> serde_json::Value {
    let mut settings = json!({ "device-sharing-strategy": "none", "device-partitioning-strategy": "none" });
    if let Some(slicing) = time_slicing {
        settings["device-sharing-strategy"] = "time-slicing".into();
        settings["time-slicing"] = json!({ "replicas": slicing.replicas, "rename-by-default": false, "fail-requests-greater-than-one": false });
    }
    if let Some(mig) = mig {
        let profiles: BTreeMap<_, _> = MIG_CARDS.iter().map(|card| (card.model, mig.partitions.to_string())).collect();
        (settings["device-partitioning-strategy"], settings["mig"]) = ("mig".into(), json!({ "profile": profiles }));
    }
    settings
}

/// EKS gives CoreDNS the tenth address of the Services' range. Left to itself, Bottlerocket would guess.
fn dns_address(service_range: &str) -> Option<String> {
    Some(match service_range.parse().ok()? {
        IpNet::V4(range) => range.network().saturating_add(10).to_string(),
        IpNet::V6(range) => range.network().saturating_add(10).to_string(),
    })
}

fn overlay(under: &mut Table, over: Table) {
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => overlay(under, over),
            (_, value) => drop(under.insert(key, value)),
        }
    }
}
