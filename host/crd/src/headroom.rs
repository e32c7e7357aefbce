//! Headroom: room that is kept free for pods that are yet to come.

use std::sync::Arc;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{FieldError, ResourceList, StringMap, Word, equalities, labels, limits, resources};
use tenon_model::{Pod, Requirement, SchedulingConstraints, Selector, Shape, Toleration, headroom_pods, keys};

const MOST_REPLICAS: u32 = 10_000;

/// Keeps room free for a namespace's next pods, on nodes that its policies allow.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "tenon.dev", version = "v1", kind = "Headroom", shortname = "thr", category = "tenon", namespaced)]
#[kube(doc = "Keeps room free for a namespace's next pods, on nodes that its policies allow.")]
#[kube(printcolumn(name = "Replicas", type_ = "integer", json_path = ".spec.replicas"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct HeadroomSpec {
    /// How many pods there is to be room for.
    #[schemars(range(max = 10_000))]
    pub replicas: u32,
    /// What each of them requests.
    pub requests: ResourceList,
    /// Their labels, for policies' podSelectors.
    #[serde(default)]
    pub labels: StringMap,
    #[serde(default)]
    pub node_selector: StringMap,
    #[serde(default)]
    pub tolerations: Vec<HeadroomToleration>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HeadroomToleration {
    /// Taints with this key are tolerated, whatever their effect.
    pub key: String,
    /// Any value, if absent.
    pub value: Option<Word>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolHeadroom {
    /// How many pods there is to be room for.
    #[schemars(range(max = 10_000))]
    pub replicas: u32,
    /// What each of them requests.
    pub requests: ResourceList,
}

impl HeadroomSpec {
    pub(crate) fn read(&self, namespace: &str, name: &str) -> Result<Vec<Pod>, FieldError> {
        let tolerate = |it: &HeadroomToleration| Toleration {
            key: it.key.as_str().into(),
            value: it.value.as_ref().map(|value| value.0.as_str().into()),
            effect: None,
        };
        let mut constraints = SchedulingConstraints {
            node_selector: equalities(&self.node_selector),
            tolerations: self.tolerations.iter().map(tolerate).collect(),
            ..SchedulingConstraints::default()
        };
        let too_many = limits::has_too_many_resources([&self.requests].into_iter());
        if let Some(why) = limits::drop_excess(&mut constraints).or(too_many.then_some(limits::TOO_MANY_RESOURCES)) {
            return Err(FieldError::new("spec", format!("{why}; list fewer")));
        }
        let shape = Shape { labels: labels(&self.labels), ..shape(namespace, &self.requests, constraints) };
        Ok(headroom_pods(name, shape, checked(self.replicas, "spec.replicas")?))
    }
}

impl PoolHeadroom {
    /// It belongs to no team, so it is given the namespace that no team's policy governs.
    pub(crate) fn read(&self, pool: &super::NodeTemplateSpec, name: &str) -> Result<Vec<Pod>, FieldError> {
        let tolerate = |taint| Toleration { key: tenon_model::Taint::from(taint).key, value: None, effect: None };
        let constraints = SchedulingConstraints {
            node_selector: Selector(vec![Requirement::equals(keys::POOL, name)]),
            tolerations: pool.taints.iter().map(tolerate).collect(),
            ..SchedulingConstraints::default()
        };
        let shape = shape("kube-system", &self.requests, constraints);
        Ok(headroom_pods(&format!("pool:{name}"), shape, checked(self.replicas, "spec.headroom.replicas")?))
    }
}

fn shape(namespace: &str, requests: &ResourceList, constraints: SchedulingConstraints) -> Shape {
    let mut requests = resources(requests);
    requests.set(keys::PODS, 1);
    let constraints = SchedulingConstraints { unfit_for_fargate: Some("it is headroom"), ..constraints };
    Shape { namespace: namespace.into(), requests, constraints: Arc::new(constraints), ..Shape::default() }
}

pub(super) fn checked(replicas: u32, field: &str) -> Result<u32, FieldError> {
    let fault = || FieldError::new(field, format!("it is too large; write {MOST_REPLICAS} at most"));
    Some(replicas).filter(|replicas| *replicas <= MOST_REPLICAS).ok_or_else(fault)
}
