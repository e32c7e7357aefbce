//! AL2023's user data: the user's parts, and last, so that it prevails, Tenon's NodeConfig.

use serde_json::json;
use tenon_crd::EC2NodeClassSpec;

use super::identity::{Cluster, Identity};
use crate::common::digest;

const NODE_CONFIG: &str = "application/node.eks.aws";

pub(super) fn render(spec: &EC2NodeClassSpec, cluster: Cluster<'_>, identity: &Identity) -> Result<String, String> {
    let mut parts = users_parts(spec.user_data.as_deref().unwrap_or_default().trim_start())?;
    parts.push(part(NODE_CONFIG, &node_config(spec, cluster, identity)));
    // No text holds its own digest.
    let boundary = digest(&json!(parts), 24);
    let body: String = parts.iter().map(|part| format!("--{boundary}\n{part}\n")).collect();
    Ok(format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"{boundary}\"\n\n{body}--{boundary}--\n"))
}

fn part(kind: &str, body: &str) -> String {
    format!("Content-Type: {kind}\n\n{body}")
}

fn users_parts(text: &str) -> Result<Vec<String>, String> {
    let heading = text.chars().take(13).collect::<String>().to_lowercase();
    if ["mime-version:", "content-type:"].contains(&&*heading) {
        let message = mailparse::parse_mail(text.as_bytes()).map_err(|error| format!("is no valid MIME: {error}"))?;
        if !message.ctype.mimetype.starts_with("multipart/") {
            return Ok(vec![text.into()]);
        }
        let parts: Vec<String> =
            message.subparts.iter().map(|part| String::from_utf8_lossy(part.raw_bytes).into()).collect();
        return Some(parts).filter(|parts| !parts.is_empty()).ok_or("is MIME with no part; check its boundary".into());
    }
    Ok(match text {
        "" => Vec::new(),
        _ if text.starts_with("#cloud-config") => vec![part("text/cloud-config", text)],
        _ if !text.starts_with("#!") && text.contains("node.eks.aws/") => vec![part(NODE_CONFIG, text)],
        _ => vec![part("text/x-shellscript; charset=\"utf-8\"", text)],
    })
}

/// As JSON, which is YAML too.
fn node_config(spec: &EC2NodeClassSpec, (name, cluster): Cluster<'_>, identity: &Identity) -> String {
    let mut kubelet = json!(spec.kubelet);
    kubelet["maxPods"] = identity.max_pods.into();
    kubelet["registerWithTaints"] = json!(identity.taints);
    let labels: Vec<String> = identity.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let mut settings = json!({
        "cluster": {
            "name": name,
            "apiServerEndpoint": cluster.endpoint,
            "certificateAuthority": cluster.certificate_authority,
            "cidr": cluster.service_cidr,
        },
        "kubelet": { "config": kubelet, "flags": [format!("--node-labels={}", labels.join(","))] },
    });
    if let Some(id) = &cluster.local_id {
        (settings["cluster"]["enableOutpost"], settings["cluster"]["id"]) = (true.into(), json!(id));
    }
    if spec.instance_store_policy.is_some() {
        settings["instance"] = json!({ "localStorage": { "strategy": "RAID0" } });
    }
    json!({ "apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": settings }).to_string()
}
