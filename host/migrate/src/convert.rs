//! Converts a set of objects together.

use serde_json::Value;
use tenon_crd as crd;
use tenon_k8s::FieldError;
use tenon_model::did_you_mean;

use crate::edit::adopt;
use crate::remarks::{Remark, Remarks};
use crate::resource::{Generation, Resource};
use crate::settings::Settings;
use crate::{auto_mode, capacity_buffer, class, iam, link, namesakes, pool, provisioner, template};

pub(crate) const KARPENTER_GROUPS: [&str; 2] = ["karpenter.sh", "karpenter.k8s.aws"];

/// Each kind that converts, with its API versions.
pub(crate) const KINDS: [(&str, &[&str]); 5] = [
    ("NodePool", &["karpenter.sh/v1", "karpenter.sh/v1beta1"]),
    ("EC2NodeClass", &["karpenter.k8s.aws/v1", "karpenter.k8s.aws/v1beta1"]),
    ("Provisioner", &["karpenter.sh/v1alpha5"]),
    ("AWSNodeTemplate", &["karpenter.k8s.aws/v1alpha1"]),
    ("NodeOverlay", &["karpenter.sh/v1alpha1"]),
];

pub struct Migration {
    /// Classes, then pools, then the rest. Each is one that Tenon accepts.
    pub resources: Vec<Resource>,
    /// In the order of the objects that they are about.
    pub remarks: Vec<Remark>,
    pub iam_changes: Vec<&'static str>,
}

/// A fault in the object at index `source`, named by that object's own fields.
#[derive(Debug)]
pub struct Fault {
    pub source: usize,
    pub error: FieldError,
}

/// Whether [`migrate`] has a use for the object. Tenon's own pools and classes count, as they share
/// names with the converted ones.
pub fn is_relevant(value: &Value) -> bool {
    match (group(value), kind(value)) {
        (crd::GROUP, "NodePool" | "EC2NodeClass" | "NodeOverlay") => value["apiVersion"] == "tenon.dev/v1",
        ("autoscaling.x-k8s.io", "CapacityBuffer") => true,
        (auto_mode::GROUP, "NodeClass") => true,
        (_, "ConfigMap") => Settings::is_held_by(value),
        // These record what is running. They configure nothing.
        (_, "NodeClaim" | "Machine") => false,
        (group, _) => KARPENTER_GROUPS.contains(&group),
    }
}

/// Converts the relevant objects. `buffer_targets` are the objects that CapacityBuffers may refer to.
pub fn migrate(objects: &[Value], buffer_targets: &[Value]) -> Result<Migration, Fault> {
    let mut remarks = Remarks::default();
    let mut settings = Settings::default();
    for (source, value) in objects.iter().enumerate().filter(|(_, value)| Settings::is_held_by(value)) {
        settings = Settings::read(value, remarks.about(source)).map_err(|error| Fault { source, error })?;
    }

    let (mut pools, mut classes, mut others, mut oldest) = (Vec::new(), Vec::new(), Vec::new(), Generation::Tenon);
    let mut templates = Vec::new();
    for (source, value) in objects.iter().enumerate().filter(|(_, value)| is_relevant(value)) {
        let (remarks, mut value) = (remarks.about(source), value.clone());
        tenon_k8s::drop_nulls(&mut value);
        let mut convert = || {
            match kind(&value) {
                "ConfigMap" => return Ok(()),
                "CapacityBuffer" => {
                    others.extend(capacity_buffer::convert(&value, buffer_targets, remarks)?);
                    return Ok(());
                }
                _ if objects[source + 1..].iter().any(|later| succeeds(later, &value)) => {
                    remarks.note("", "left out, as Tenon's own resource of this name follows");
                    return Ok(());
                }
                "NodeClass" if group(&value) == auto_mode::GROUP => {
                    classes.push(auto_mode::convert_class(&value, remarks)?);
                    return Ok(());
                }
                _ => {}
            }
            let generation = generation(&value)?;
            oldest = oldest.min(generation);
            match kind(&value) {
                "NodePool" => pools.push(pool::convert(&value, generation, remarks)?),
                "Provisioner" => pools.push(provisioner::convert(&value, &settings, remarks)?),
                "EC2NodeClass" => classes.push(class::convert(&value, generation, remarks)?),
                "AWSNodeTemplate" => templates.push(template::convert(&value, &settings, remarks)?),
                _ => others.push(Resource::new(adopt(&value, "NodeOverlay", remarks), source, &[]).checked()?),
            }
            Ok(())
        };
        convert().map_err(|error| Fault { source, error })?;
    }

    namesakes::rename(&mut templates, &classes, &mut pools, &mut remarks);
    classes.extend(templates);
    classes.sort_by_key(|class| class.source);
    let (mut resources, pools) = link::link(classes, pools, &mut remarks);
    resources.extend(pools.into_iter().chain(others));
    Ok(Migration { resources, remarks: remarks.finish(), iam_changes: iam::changes(oldest) })
}

/// During a cutover a pool or a class is in both groups.
pub(crate) fn succeeds(later: &Value, earlier: &Value) -> bool {
    let is_namesake =
        kind(later) == converted_kind(earlier) && later["metadata"]["name"] == earlier["metadata"]["name"];
    is_namesake && group(later) == crd::GROUP && group(earlier) != crd::GROUP
}

fn converted_kind(value: &Value) -> &str {
    match kind(value) {
        "Provisioner" => "NodePool",
        "AWSNodeTemplate" | "NodeClass" => "EC2NodeClass",
        other => other,
    }
}

pub(crate) fn kind(value: &Value) -> &str {
    value["kind"].as_str().unwrap_or_default()
}

pub(crate) fn group(value: &Value) -> &str {
    value["apiVersion"].as_str().and_then(|text| text.split_once('/')).map_or("", |(group, _)| group)
}

pub(crate) fn generation(value: &Value) -> Result<Generation, FieldError> {
    let (kind, api_version) = (kind(value), value["apiVersion"].as_str().unwrap_or_default());
    if group(value) == crd::GROUP {
        return Ok(Generation::Tenon);
    }
    let Some((_, versions)) = KINDS.iter().find(|(known, _)| *known == kind) else {
        let known = KINDS.map(|(known, _)| known);
        let remedy = did_you_mean(kind, known)
            .unwrap_or_else(|| format!("; use one of {}, or the apiVersion tenon.dev/v1", known.join(", ")));
        return Err(FieldError::new("kind", format!("{kind:?} is unknown{remedy}")));
    };
    if !versions.contains(&api_version) {
        let message = format!("{api_version:?} has no {kind}; write {}", versions.join(" or "));
        return Err(FieldError::new("apiVersion", message));
    }
    Ok(match kind {
        "Provisioner" | "AWSNodeTemplate" => Generation::Alpha,
        _ if api_version.ends_with("beta1") => Generation::Beta,
        _ => Generation::V1,
    })
}
