//! HorizontalPodAutoscalers.

use serde::Deserialize;
use serde_json::Value;
use tenon_k8s::{FieldError, MOST_PODS, Meta, Quantity, parse_millis, typed};
use tenon_model::Portion;
use tenon_scenario::{Autoscaler, Behavior, ScalingPolicy, ScalingRules, SelectPolicy};

use super::lifecycle::seconds;

#[derive(Deserialize)]
struct Manifest {
    metadata: Meta,
    spec: Spec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    scale_target_ref: Target,
    min_replicas: Option<u32>,
    max_replicas: u32,
    behavior: Option<BehaviorSpec>,
}

#[derive(Deserialize)]
struct Target {
    kind: Option<String>,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct BehaviorSpec {
    scale_up: Rules,
    scale_down: Rules,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Rules {
    stabilization_window_seconds: Option<u16>,
    tolerance: Option<Quantity>,
    select_policy: Option<Select>,
    policies: Option<Vec<Policy>>,
}

#[derive(Deserialize)]
enum Select {
    Max,
    Min,
    Disabled,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Policy {
    r#type: Unit,
    value: u32,
    period_seconds: u16,
}

#[derive(Deserialize)]
enum Unit {
    Pods,
    Percent,
}

pub(crate) fn is_autoscaler(value: &Value) -> bool {
    value["kind"] == "HorizontalPodAutoscaler"
}

/// Its namespace, its target as `KIND/NAME`, and the replicas that it starts that with.
pub(crate) fn floor(value: &Value) -> Result<(String, String, u32), FieldError> {
    let Manifest { metadata, spec } = typed(value)?;
    let Target { kind, name } = spec.scale_target_ref;
    let target = format!("{}/{name}", kind.as_deref().unwrap_or("Deployment"));
    Ok((metadata.namespace().into(), target, spec.min_replicas.unwrap_or(1).max(1)))
}

pub(super) fn read(value: &Value) -> Result<Autoscaler, FieldError> {
    let Manifest { metadata, spec } = typed(value)?;
    // The load is all that the simulator knows, and with no pod there is none to measure.
    let min_replicas = spec.min_replicas.unwrap_or(1).max(1);
    if spec.max_replicas < min_replicas || u64::from(spec.max_replicas) > MOST_PODS {
        return Err(FieldError::new("spec.maxReplicas", format!("give a number from {min_replicas} to {MOST_PODS}")));
    }
    let Behavior { up, down } = Behavior::default();
    Ok(Autoscaler {
        name: metadata.id(),
        target: format!("{}/{}", metadata.namespace(), spec.scale_target_ref.name).into(),
        min_replicas,
        max_replicas: spec.max_replicas,
        behavior: spec.behavior.map(|it| Behavior { up: it.scale_up.over(up), down: it.scale_down.over(down) }),
    })
}

impl Rules {
    fn over(self, defaults: ScalingRules) -> ScalingRules {
        let policy = |it: Policy| ScalingPolicy {
            change: match it.r#type {
                Unit::Pods => Portion::Count(it.value),
                Unit::Percent => Portion::Percent(it.value),
            },
            period: seconds(it.period_seconds.into()),
        };
        let window = self.stabilization_window_seconds.map(|window| seconds(window.into()));
        let tolerance = self.tolerance.and_then(|it| parse_millis(&it.0).ok()).map(|millis| millis as f64 / 1000.0);
        ScalingRules {
            stabilization_window: window.unwrap_or(defaults.stabilization_window),
            tolerance: tolerance.unwrap_or(defaults.tolerance),
            policies: self.policies.map_or(defaults.policies, |policies| policies.into_iter().map(policy).collect()),
            select: match self.select_policy {
                None | Some(Select::Max) => SelectPolicy::Max,
                Some(Select::Min) => SelectPolicy::Min,
                Some(Select::Disabled) => SelectPolicy::Disabled,
            },
        }
    }
}
