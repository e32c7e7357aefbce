//! The AWSNodeTemplate of v1alpha1, and the same fields inline in a Provisioner.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tenon_k8s::{FieldError, StringMap, Word, typed};

use crate::class;
use crate::edit::{Manifest, adopt, new_resource, put};
use crate::remarks::Remarks;
use crate::resource::Resource;
use crate::settings::Settings;

/// Comma lists multiply. Karpenter itself takes 30 terms.
const MOST_TERMS: usize = 1000;

/// Fields that only move stay untyped, and are checked where they land.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Spec {
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: Option<String>,
    #[serde(default)]
    subnet_selector: StringMap,
    #[serde(default)]
    security_group_selector: StringMap,
    #[serde(default)]
    ami_selector: StringMap,
    ami_family: Option<Value>,
    instance_profile: Option<String>,
    launch_template: Option<String>,
    #[serde(default)]
    tags: Map<String, Value>,
    user_data: Option<Value>,
    metadata_options: Option<Value>,
    block_device_mappings: Option<Value>,
    detailed_monitoring: Option<Value>,
    context: Option<Value>,
}

pub(super) fn convert(original: &Value, settings: &Settings, remarks: &mut Remarks) -> Result<Resource, FieldError> {
    let Manifest::<Spec> { spec, .. } = typed(original)?;
    let mut value = adopt(original, "EC2NodeClass", remarks);
    put(&mut value, "/spec", class_spec(spec, "spec", settings, remarks)?);
    Resource::new(value, remarks.source, &[]).checked()
}

pub(super) fn inline(
    name: &str,
    spec: Spec,
    settings: &Settings,
    remarks: &mut Remarks,
) -> Result<Resource, FieldError> {
    let value = new_resource("EC2NodeClass", name, class_spec(spec, "spec.provider", settings, remarks)?);
    Resource::new(value, remarks.source, &[("spec", "spec.provider")]).checked()
}

fn class_spec(old: Spec, at: &str, settings: &Settings, remarks: &mut Remarks) -> Result<Value, FieldError> {
    if let Some(name) = &old.launch_template {
        remarks.lost(
            &format!("{at}.launchTemplate"),
            format!("launch templates are not supported; copy the image, security groups, disks and user data of {name} into the class"),
        );
    }
    if !old.ami_selector.is_empty() {
        remarks.check(
            &format!("{at}.amiSelector"),
            "an image's tags no longer act as requirements; if yours did, give each image a class and a pool",
        );
    }
    let profile = old.instance_profile.or_else(|| settings.instance_profile.clone());
    if profile.is_none() {
        let message = "it relied on aws.defaultInstanceProfile; give the class a role or an instanceProfile";
        remarks.check(at, format!("{message}, or add the ConfigMap karpenter-global-settings to the input"));
    }
    let tags: Map<String, Value> = settings.tags.clone().into_iter().chain(old.tags).collect();
    let terms =
        |selector, field: &str| terms(selector).map_err(|message| FieldError::new(format!("{at}.{field}"), message));
    let mut spec = json!({
        "subnetSelectorTerms": terms(&old.subnet_selector, "subnetSelector")?,
        "securityGroupSelectorTerms": terms(&old.security_group_selector, "securityGroupSelector")?,
        "amiSelectorTerms": terms(&old.ami_selector, "amiSelector")?,
        "amiFamily": old.ami_family.unwrap_or_else(|| "AL2".into()),
        "instanceProfile": profile,
        "tags": (!tags.is_empty()).then_some(tags),
        "userData": old.user_data,
        "metadataOptions": old.metadata_options,
        "blockDeviceMappings": old.block_device_mappings,
        "detailedMonitoring": old.detailed_monitoring,
        "context": old.context,
        "reservedENIs": settings.reserved_enis,
        "vmMemoryOverheadPercent": settings.memory_overhead,
    });
    tenon_k8s::drop_nulls(&mut spec);
    class::keep_old_defaults(&mut spec, at, remarks);
    Ok(spec)
}

/// A selector's values were comma lists of alternatives, so each combination becomes a term.
fn terms(selector: &StringMap) -> Result<Option<Vec<Value>>, String> {
    let mut terms = vec![json!({})];
    for (key, Word(list)) in selector {
        let alternatives: Vec<&str> = list.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
        if alternatives.is_empty() {
            return Err(format!("{key} has no value; write one, or \"*\" for any"));
        }
        if terms.len() * alternatives.len() > MOST_TERMS {
            return Err(format!("its lists combine into more than {MOST_TERMS} terms; shorten them"));
        }
        let with = |term: &Value, alternative: &str| {
            let mut term = term.clone();
            match &**key {
                "aws-ids" | "aws::ids" => term["id"] = alternative.into(),
                "aws::name" => term["name"] = alternative.into(),
                "aws::owners" => term["owner"] = alternative.into(),
                _ => term["tags"][key] = alternative.into(),
            }
            term
        };
        terms = terms.iter().flat_map(|term| alternatives.iter().map(|it| with(term, it))).collect();
    }
    Ok((!selector.is_empty()).then_some(terms))
}
