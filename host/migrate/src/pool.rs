//! NodePools of v1beta1 and v1, and the steps that Provisioners share with them.

use serde_json::Value;
use tenon_crd as crd;
use tenon_k8s::{Expression, FieldError, typed};

use crate::edit::{REQUIREMENTS, adopt, put, put_default, take};
use crate::remarks::Remarks;
use crate::resource::{Generation, Moves, Resource, source_field};
use crate::{auto_mode, class};

/// Karpenter's labels that no offering of Tenon's has.
pub const MISSING_LABELS: [&str; 3] =
    ["karpenter.k8s.aws/ec2nodeclass", "karpenter.k8s.aws/instance-pods", "node.kubernetes.io/windows-build"];

/// Karpenter 1.0 kept the kubelet settings of a v1beta1 pool here.
const KUBELET_ANNOTATION: &str = "compatibility.karpenter.sh/v1beta1-kubelet-conversion";
const BETA_MOVES: Moves = &[("spec.template.spec.expireAfter", "spec.disruption.expireAfter")];

/// A pool, with what it held that belongs in its class.
pub(super) struct Pool {
    pub resource: Resource,
    pub generation: Generation,
    pub kubelet: Option<Value>,
    pub inline_class: Option<Resource>,
}

pub(super) fn convert(original: &Value, generation: Generation, remarks: &mut Remarks) -> Result<Pool, FieldError> {
    let mut value = adopt(original, "NodePool", remarks);
    let (kubelet, moves) = match generation {
        Generation::Tenon => {
            let resource = Resource::new(value, remarks.source, &[]).checked()?;
            return Ok(Pool { resource, generation, kubelet: None, inline_class: None });
        }
        Generation::Beta => (upgrade_beta(&mut value, remarks)?, BETA_MOVES),
        _ => (annotated_kubelet(original, remarks)?, Moves::default()),
    };
    auto_mode::convert_pool(&mut value, remarks);
    if value.pointer("/spec/template/spec/nodeClassRef").is_some() {
        put(&mut value, "/spec/template/spec/nodeClassRef/group", crd::GROUP);
    }
    Ok(Pool { resource: finish(value, moves, remarks)?, generation, kubelet, inline_class: None })
}

/// Returns the pool's kubelet settings.
fn upgrade_beta(value: &mut Value, remarks: &mut Remarks) -> Result<Option<Value>, FieldError> {
    if value.pointer("/spec/template/spec/nodeClassRef").is_some() {
        take(value, "/spec/template/spec/nodeClassRef/apiVersion");
        put_default(value, "/spec/template/spec/nodeClassRef/kind", "EC2NodeClass");
    }
    // The API server adds this to every stored pool, and Karpenter allowed nothing in it.
    if value["spec"]["template"]["spec"]["resources"].as_object().is_some_and(|fields| fields.is_empty()) {
        take(value, "/spec/template/spec/resources");
    }
    match take(value, "/spec/disruption/expireAfter") {
        Some(age) => put(value, "/spec/template/spec/expireAfter", age),
        None => _ = put_default(value, "/spec/template/spec/expireAfter", "720h"),
    }
    if value.pointer("/spec/disruption/consolidationPolicy").is_none_or(|policy| policy == "WhenUnderutilized") {
        put(value, "/spec/disruption/consolidationPolicy", "WhenEmptyOrUnderutilized");
        put_default(value, "/spec/disruption/consolidateAfter", "0s");
    }
    let kubelet = take(value, "/spec/template/spec/kubelet");
    class::kubelet(kubelet, "spec.template.spec.kubelet", remarks)
}

fn annotated_kubelet(original: &Value, remarks: &mut Remarks) -> Result<Option<Value>, FieldError> {
    let field = format!("metadata.annotations.{KUBELET_ANNOTATION}");
    let Some(text) = original["metadata"]["annotations"][KUBELET_ANNOTATION].as_str() else { return Ok(None) };
    let kubelet: Option<Value> = serde_json::from_str(text).map_err(|error| {
        FieldError::new(&field, format!("malformed JSON ({error}); move the settings to the class's spec.kubelet"))
    })?;
    class::kubelet(kubelet, &field, remarks)
}

/// Removes the requirements that no offering could meet, and checks the pool.
pub(super) fn finish(mut value: Value, moves: Moves, remarks: &mut Remarks) -> Result<Resource, FieldError> {
    for name in ["cpu", "memory", "nodes"] {
        let limit = &value["spec"]["limits"][name];
        if limit == 0 || limit == "0" {
            let field = source_field(moves, &format!("spec.limits.{name}"));
            remarks.check(&field, "a limit of 0 stops the pool; if that was for a cutover, raise it");
        }
    }
    let mut positions = Vec::new();
    if let Some(Value::Array(requirements)) = value.pointer_mut(REQUIREMENTS) {
        for (index, requirement) in std::mem::take(requirements).into_iter().enumerate() {
            match typed::<Expression>(&requirement) {
                Ok(expression) if MISSING_LABELS.contains(&&*expression.key) => remarks.lost(
                    &source_field(moves, &format!("spec.template.spec.requirements[{index}]")),
                    format!(
                        "Tenon does not know this label, so `{}` is left out and the pool is wider; narrow it by instance type or zone",
                        expression.requirement()
                    ),
                ),
                _ => {
                    positions.push(index);
                    requirements.push(requirement);
                }
            }
        }
    }
    Resource { value, source: remarks.source, moves, positions }.checked()
}
