//! The changes that the webhook makes to a new pod.

use std::time::Duration;

use serde_json::{Value, json};
use tenon_crd::Reader;
use tenon_model::{Change, Policies, Route, Shape, TeamLimits, WorkloadRevision, keys};

use super::state::State;
use crate::metrics::METRICS;

/// The API server waits for two seconds, and then admits the pod as it is.
const PATIENCE: Duration = Duration::from_millis(1500);

/// A JSON patch, or `None` to leave the pod as it is.
pub(super) fn patch(path: &str, request: &Value, state: &State) -> Option<Value> {
    let (mut pod, namespace) = (request["object"].clone(), request["namespace"].as_str()?);
    if request["operation"] != "CREATE"
        || state.spares(namespace)
        || !pod["metadata"].is_object()
        || !pod["spec"].is_object()
    {
        return None;
    }
    // A generated name comes later.
    (pod["metadata"]["name"], pod["metadata"]["namespace"]) = ("new".into(), namespace.into());
    let mut reader = Reader::default();
    let reading = reader.read_watched(pod.clone());
    let Change::Pod(_, Some(record)) = reader.change(reading.object.filter(|_| reading.fault.is_none())?)? else {
        return None;
    };
    let shape = Some(&record.pod.shape).filter(|shape| record.pod.node.is_none() && !shape.is_node_owned())?;
    let add = |path: &str, value: Value| json!({ "op": "add", "path": path, "value": value });
    let (hook, operations) = match path {
        "/fargate" => ("fargate", vec![add("/metadata/labels", routed_labels(&pod, shape, state)?)]),
        "/instances" => {
            let expressions = refusals(shape, state, request["dryRun"] == true)?;
            let labels: Vec<&str> = expressions.iter().filter_map(|it| it["key"].as_str()).collect();
            let mut annotations = pod["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
            annotations.insert(keys::POLICY_AFFINITY.into(), labels.join(",").into());
            let affinity = narrowed_affinity(&pod, expressions)?;
            ("instances", vec![add("/spec/affinity", affinity), add("/metadata/annotations", annotations.into())])
        }
        _ => return None,
    };
    METRICS.mutated(hook);
    Some(operations.into())
}

fn route<'a>(shape: &Shape, state: &'a State) -> Option<&'a Route> {
    let workload = WorkloadRevision::of(shape)?;
    state.routes.iter().find(|route| route.workload == workload)
}

fn routed_labels(pod: &Value, shape: &Shape, state: &State) -> Option<Value> {
    let route = route(shape, state)?;
    let mut labels = pod["metadata"]["labels"].as_object().cloned().unwrap_or_default();
    labels.extend([(keys::ROUTED_PROFILE.into(), json!(route.profile)), (keys::ROUTED_POOL.into(), json!(route.pool))]);
    Some(labels.into())
}

/// Expressions that rule out what the pod's policies refuse in every pool. Of other nodes they say nothing.
fn refusals(shape: &Shape, state: &State, is_dry_run: bool) -> Option<Vec<Value>> {
    let is_routed = shape.labels.get(keys::ROUTED_PROFILE).is_some() && route(shape, state).is_some();
    let policies = state.policies.as_ref().filter(|_| !is_routed)?.within(PATIENCE);
    let pool_offerings: Vec<_> = state.pool_offerings.iter().map(|offered| policies.price(offered).offered).collect();
    let selections = policies.select_instances(&pool_offerings, &[shape], &*state.namespaces)?.pop()?;
    let mut refused = tenon_model::refused_labels(&pool_offerings, &selections);
    let limits = policies.limits(&shape.namespace, &*state.namespaces);
    let floor = TeamLimits::highest_floor(&limits, shape).filter(|(it, _)| !it.audit);
    if floor.is_some_and(|(_, percent)| state.on_demand_counts.admit(shape, percent, is_dry_run)) {
        refused.extend(keys::SPOT_LABELS.map(|(key, value)| (key, vec![value])));
    }
    let expression = |(key, values)| json!({ "key": key, "operator": "NotIn", "values": values });
    let expressions: Vec<Value> = refused.into_iter().map(expression).collect();
    Some(expressions).filter(|expressions| !expressions.is_empty())
}

/// Terms are alternatives, so each of them gets the expressions.
fn narrowed_affinity(pod: &Value, expressions: Vec<Value>) -> Option<Value> {
    let mut affinity = pod["spec"]["affinity"].clone();
    let mut terms = &mut affinity;
    for field in ["nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"] {
        terms = Some(terms).filter(|it| it.is_object() || it.is_null()).map(|it| &mut it[field])?;
    }
    if terms.is_null() {
        *terms = json!([{}]);
    }
    for term in terms.as_array_mut()?.iter_mut().filter_map(Value::as_object_mut) {
        let own = term.get("matchExpressions").and_then(Value::as_array).cloned().unwrap_or_default();
        term.insert("matchExpressions".into(), [own, expressions.clone()].concat().into());
    }
    Some(affinity)
}
