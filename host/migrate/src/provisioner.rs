//! The Provisioner of v1alpha5, whose defaults differ most from those of today.

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_crd as crd;
use tenon_k8s::{FieldError, typed};
use tenon_model::keys;

use crate::edit::{Manifest, REQUIREMENTS, adopt, put, put_default};
use crate::pool::{self, Pool};
use crate::remarks::Remarks;
use crate::resource::{Generation, Moves};
use crate::settings::Settings;
use crate::{class, template};

const MOVES: Moves = &[
    ("spec.template.spec.nodeClassRef", "spec.providerRef"),
    ("spec.template.spec", "spec"),
    ("spec.template.metadata", "spec"),
    ("spec.limits", "spec.limits.resources"),
];
const CATEGORY: &str = "karpenter.k8s.aws/instance-category";
const GENERATION: &str = "karpenter.k8s.aws/instance-generation";

/// Fields that only move stay untyped, and are checked where they land.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    labels: Option<Value>,
    annotations: Option<Value>,
    taints: Option<Value>,
    startup_taints: Option<Value>,
    #[serde(default)]
    requirements: Vec<Value>,
    kubelet_configuration: Option<Value>,
    provider: Option<template::Spec>,
    provider_ref: Option<ProviderRef>,
    ttl_seconds_after_empty: Option<u32>,
    ttl_seconds_until_expired: Option<u32>,
    limits: Option<Limits>,
    weight: Option<Value>,
    consolidation: Option<Consolidation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProviderRef {
    name: String,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Limits {
    resources: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Consolidation {
    #[serde(default)]
    enabled: bool,
}

pub(super) fn convert(original: &Value, settings: &Settings, remarks: &mut Remarks) -> Result<Pool, FieldError> {
    let Manifest::<Spec> { spec, .. } = typed(original)?;
    let name = original["metadata"]["name"].as_str().unwrap_or_default();
    if spec.provider.is_some() && spec.provider_ref.is_some() {
        return Err(FieldError::new("spec.provider", "it excludes providerRef; remove one of the two"));
    }
    let mut value = adopt(original, "NodePool", remarks);
    put(&mut value, "/spec", json!({"disruption": disruption(&spec, settings, remarks)?}));
    put(&mut value, REQUIREMENTS, requirements(&spec, remarks));
    let class_name = spec.provider_ref.as_ref().map_or(name, |reference| &reference.name);
    let reference = json!({"group": crd::GROUP, "kind": "EC2NodeClass", "name": class_name});
    put(&mut value, "/spec/template/spec/nodeClassRef", reference);
    for (pointer, field) in [
        ("/spec/template/metadata/labels", spec.labels),
        ("/spec/template/metadata/annotations", spec.annotations),
        ("/spec/template/spec/taints", spec.taints),
        ("/spec/template/spec/startupTaints", spec.startup_taints),
        ("/spec/template/spec/expireAfter", spec.ttl_seconds_until_expired.map(duration)),
        ("/spec/limits", spec.limits.and_then(|limits| limits.resources)),
        ("/spec/weight", spec.weight),
    ] {
        if let Some(field) = field {
            put(&mut value, pointer, field);
        }
    }
    if put_default(&mut value, "/spec/template/spec/expireAfter", "Never") {
        remarks.note("", "wrote expireAfter: Never, as its nodes did not expire and the default is now 720h");
    }
    remarks.check(
        "",
        "nodes carry karpenter.sh/nodepool in place of karpenter.sh/provisioner-name; change the selectors that use it",
    );

    let mut kubelet = spec.kubelet_configuration;
    if settings.fixed_pod_density && put_default(kubelet.get_or_insert_with(|| json!({})), "/maxPods", 110) {
        remarks.note("", "wrote maxPods: 110, as aws.enableENILimitedPodDensity was off");
    }
    Ok(Pool {
        resource: pool::finish(value, MOVES, remarks)?,
        generation: Generation::Alpha,
        kubelet: class::kubelet(kubelet, "spec.kubeletConfiguration", remarks)?,
        inline_class: spec.provider.map(|provider| template::inline(name, provider, settings, remarks)).transpose()?,
    })
}

/// Adds what Karpenter's webhook used to add.
fn requirements(spec: &Spec, remarks: &mut Remarks) -> Vec<Value> {
    let labels = spec.labels.iter().filter_map(Value::as_object).flat_map(|labels| labels.keys().map(String::as_str));
    let required = spec.requirements.iter().filter_map(|requirement| requirement["key"].as_str());
    let stated: Vec<&str> = required.chain(labels).map(keys::canonical).collect();
    let mut implied = vec![
        (keys::OS, "In", vec!["linux"]),
        (keys::ARCH, "In", vec!["amd64"]),
        (keys::CAPACITY_TYPE, "In", vec![keys::ON_DEMAND]),
    ];
    implied.retain(|(key, ..)| !stated.contains(key));
    let type_keys = [keys::INSTANCE_TYPE, keys::INSTANCE_FAMILY, CATEGORY, GENERATION];
    if !type_keys.iter().any(|key| stated.contains(key)) {
        implied.extend([(CATEGORY, "In", vec!["c", "m", "r"]), (GENERATION, "Gt", vec!["2"])]);
    }
    if !implied.is_empty() {
        let words = implied.iter().map(|(key, operator, values)| format!("{key} {operator} {}", values.join(",")));
        let words = words.collect::<Vec<_>>().join("; ");
        remarks.note("", format!("wrote the requirements that v1alpha5 implied: {words}"));
    }
    let implied =
        implied.iter().map(|(key, operator, values)| json!({"key": key, "operator": operator, "values": values}));
    spec.requirements.iter().cloned().chain(implied).collect()
}

fn disruption(spec: &Spec, settings: &Settings, remarks: &mut Remarks) -> Result<Value, FieldError> {
    let consolidates = spec.consolidation.as_ref().is_some_and(|consolidation| consolidation.enabled);
    let (policy, after) = match (consolidates, spec.ttl_seconds_after_empty) {
        (true, Some(_)) => {
            let message = "it excludes consolidation.enabled; remove one of the two";
            return Err(FieldError::new("spec.ttlSecondsAfterEmpty", message));
        }
        (true, None) => ("WhenEmptyOrUnderutilized", "0s".into()),
        (false, Some(seconds)) => ("WhenEmpty", duration(seconds)),
        (false, None) => {
            remarks.note("", "wrote consolidateAfter: Never, as it did not scale down and the default now does");
            ("WhenEmpty", "Never".into())
        }
    };
    remarks.note("", "wrote budgets for the old pace: empty nodes go together, and expired ones one at a time");
    if consolidates {
        let message = "no budget means one move at a time, as it was; 10% of the nodes may now move at once";
        remarks.check("spec.consolidation", message);
    }
    if !settings.drift {
        remarks.check(
            "",
            "drift was off by default, so the budget for Drifted is 0; raise it to have changes replace nodes",
        );
    }
    let budgets = [
        ("Empty", "100%"),
        ("Underutilized", "10%"),
        ("Expired", "1"),
        ("Drifted", if settings.drift { "1" } else { "0" }),
    ];
    let budgets = budgets.map(|(reason, nodes)| json!({"nodes": nodes, "reasons": [reason]}));
    Ok(json!({"consolidationPolicy": policy, "consolidateAfter": after, "budgets": budgets}))
}

/// In the largest unit that loses nothing.
fn duration(seconds: u32) -> Value {
    match (seconds % 3600, seconds % 60) {
        (0, _) if seconds > 0 => format!("{}h", seconds / 3600).into(),
        (_, 0) if seconds > 0 => format!("{}m", seconds / 60).into(),
        _ => format!("{seconds}s").into(),
    }
}
