//! The changes that the webhook makes to a new pod.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_crd::Reader;
use tenon_model::{Change, Policies, PoolSelection, Route, Shape, WorkloadRevision, keys};

use super::state::State;
use crate::metrics::METRICS;

/// A JSON patch, or `None` to leave the pod as it is.
pub(super) fn patch(path: &str, request: &Value, state: &State) -> Option<Value> {
    let (mut pod, namespace) = (request["object"].clone(), request["namespace"].as_str()?);
    let is_spared = [&*state.own_namespace, "kube-system"].contains(&namespace);
    if request["operation"] != "CREATE" || is_spared || !pod["metadata"].is_object() || !pod["spec"].is_object() {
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
    let (hook, at, value) = match path {
        "/fargate" => ("fargate", "/metadata/labels", routed_labels(&pod, shape, state)?),
        "/instances" => ("instances", "/spec/affinity", narrowed_affinity(&pod, refusals(shape, state)?)?),
        _ => return None,
    };
    METRICS.mutated(hook);
    Some(json!([{ "op": "add", "path": at, "value": value }]))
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
fn refusals(shape: &Shape, state: &State) -> Option<Vec<Value>> {
    let is_routed = shape.labels.get(keys::ROUTED_PROFILE).is_some() && route(shape, state).is_some();
    let policies = state.policies.as_ref().filter(|_| !is_routed)?;
    let pool_offerings: Vec<_> = state.pool_offerings.iter().map(|offered| policies.price(offered).offered).collect();
    let pool_selections = policies.select_instances(&pool_offerings, &[shape], &state.namespaces)?.pop()?;
    // For each label's value, whether any offering that has it is allowed.
    let (mut families, mut types, mut capacity_types) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for (index, offered) in pool_offerings.iter().enumerate() {
        let binding = pool_selections.iter().filter(|(of, selection)| *of == index && !selection.audit);
        let tiers: Vec<&Vec<u16>> = binding.filter_map(|(_, selection)| selection.tiers.as_ref()).collect();
        for (position, offering) in offered.offerings.iter().enumerate() {
            let is_allowed = tiers.iter().all(|tiers| tiers[position] != PoolSelection::REFUSED);
            let instance = &offered.node_type(offering).instance;
            *families.entry(instance.family()).or_default() |= is_allowed;
            *types.entry(&*instance.name).or_default() |= is_allowed;
            *capacity_types.entry(offering.capacity_type.as_str()).or_default() |= is_allowed;
        }
    }
    // Whole families keep the list short.
    types.retain(|name, _| families.get(name.split('.').next().unwrap_or_default()) != Some(&false));
    let expression = |(key, allowed): (&str, BTreeMap<&str, bool>)| {
        let refused: Vec<&str> =
            allowed.into_iter().filter(|(_, is_allowed)| !is_allowed).map(|(value, _)| value).collect();
        (!refused.is_empty()).then(|| json!({ "key": key, "operator": "NotIn", "values": refused }))
    };
    let labels =
        [(keys::INSTANCE_FAMILY, families), (keys::INSTANCE_TYPE, types), (keys::CAPACITY_TYPE, capacity_types)];
    Some(labels.into_iter().filter_map(expression).collect::<Vec<_>>()).filter(|expressions| !expressions.is_empty())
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
