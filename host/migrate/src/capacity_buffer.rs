//! CapacityBuffers, which become Headrooms.

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_crd::{Object, Reader};
use tenon_k8s::{FieldError, ResourceList, resource_list, resources, string_map, typed};
use tenon_model::{Resources, Shape, keys};

use crate::edit::{Manifest, new_resource};
use crate::remarks::Remarks;
use crate::resource::Resource;

const ACTIVE: &str = "buffer.x-k8s.io/active-capacity";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    provisioning_strategy: Option<String>,
    pod_template_ref: Option<Reference>,
    scalable_ref: Option<Reference>,
    replicas: Option<u32>,
    percentage: Option<u32>,
    #[serde(default)]
    limits: ResourceList,
}

#[derive(Deserialize)]
struct Reference {
    kind: Option<String>,
    name: String,
}

/// Whether a CapacityBuffer may take its pods' shape from the object.
pub fn is_buffer_target(value: &Value) -> bool {
    matches!(value["kind"].as_str(), Some("PodTemplate" | "Deployment" | "StatefulSet" | "ReplicaSet"))
}

fn namespace_of(value: &Value) -> &str {
    value["metadata"]["namespace"].as_str().unwrap_or("default")
}

/// `None` if it is left out.
pub(super) fn convert(
    buffer: &Value,
    targets: &[Value],
    remarks: &mut Remarks,
) -> Result<Option<Resource>, FieldError> {
    let Manifest::<Spec> { spec, .. } = typed(buffer)?;
    if spec.provisioning_strategy.as_deref().is_some_and(|it| it != ACTIVE) {
        remarks.lost("spec.provisioningStrategy", format!("Tenon knows only {ACTIVE}, so the buffer is left out"));
        return Ok(None);
    }
    let (field, kind, name) = match (&spec.pod_template_ref, &spec.scalable_ref) {
        (Some(it), None) => ("spec.podTemplateRef", "PodTemplate", &it.name),
        (None, Some(it)) => ("spec.scalableRef", it.kind.as_deref().unwrap_or_default(), &it.name),
        _ => return Err(FieldError::new("spec", "give either podTemplateRef or scalableRef")),
    };
    let namespace = namespace_of(buffer);
    let is_it = |it: &&Value| it["kind"] == kind && it["metadata"]["name"] == **name && namespace_of(it) == namespace;
    let Some(target) = targets.iter().rfind(is_it) else {
        remarks.lost(field, format!("the buffer is left out; add the {kind} {namespace}/{name} to the input"));
        return Ok(None);
    };
    let template = target.get("template").unwrap_or(&target["spec"]["template"]);
    let shape = shape_of(template).map_err(|it| FieldError::new(field, format!("its {kind} cannot be read: {it}")))?;
    let constraints = &shape.constraints;
    if constraints.node_affinity.is_some() || !constraints.topology_constraints.is_empty() {
        remarks.lost(field, "a Headroom has no affinity or spread, so those are left out; give it a nodeSelector");
    }
    if spec.percentage.is_some() {
        remarks.check("spec.percentage", "a Headroom has a fixed size, so it is taken of today's replicas");
    }
    let requests: Resources = shape.requests.iter().filter(|(name, _)| &***name != keys::PODS).collect();
    let tolerations = constraints.tolerations.iter().filter(|it| !it.key.is_empty());
    let mut headroom = json!({
        "replicas": replicas(&spec, target, &requests),
        "requests": resource_list(&requests),
        "labels": string_map(&shape.labels),
        "nodeSelector": template["spec"]["nodeSelector"],
        "tolerations": Vec::from_iter(tolerations.map(|it| json!({ "key": it.key, "value": it.value }))),
    });
    tenon_k8s::drop_nulls(&mut headroom);
    let mut value = new_resource("Headroom", buffer["metadata"]["name"].as_str().unwrap_or_default(), headroom);
    value["metadata"]["namespace"] = namespace.into();
    Resource::new(value, remarks.source, &[]).checked().map(Some)
}

fn shape_of(template: &Value) -> Result<Shape, FieldError> {
    let metadata = json!({ "name": "buffer", "labels": template["metadata"]["labels"] });
    let mut pod = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"] });
    tenon_k8s::drop_nulls(&mut pod);
    let mut reader = Reader::default();
    match reader.read(&pod)? {
        Some(Object::Pod(pod)) => Ok(reader.admission().admit(&pod.draft)),
        _ => unreachable!("a Pod is read as one"),
    }
}

/// The larger of the count and the percentage, within the limits.
fn replicas(spec: &Spec, target: &Value, requests: &Resources) -> u64 {
    let running = target["spec"]["replicas"].as_u64().unwrap_or(1);
    let share = spec.percentage.filter(|_| spec.scalable_ref.is_some());
    let wanted = share.map(|it| running.saturating_mul(it.into()).div_ceil(100)).max(spec.replicas.map(u64::from));
    let limits = resources(&spec.limits);
    let fitting = limits.iter().filter_map(|(name, limit)| u64::try_from(limit.checked_div(requests.get(name))?).ok());
    wanted.into_iter().chain(fitting).min().unwrap_or(0)
}
