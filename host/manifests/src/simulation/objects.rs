//! The objects that a scenario applies or deletes.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tenon_crd::{Object, Reader};
use tenon_k8s::{FieldError, PodBudgetManifest, PodObject, typed};
use tenon_model::{Catalog, Change, PolicyId, PolicySpec, Text, did_you_mean};
use tenon_scenario::{Action, Workload, WorkloadKind};

use super::lifecycle::PodSettings;
use super::workloads::id_of;
use super::{autoscaler, controllers};
use crate::files::Origin;
use crate::files::traps::check_instance_types;

/// A change to the policies or their modules. Each makes a new set of policies.
pub enum Swap {
    Policy(Box<PolicySpec>, Origin),
    PolicyDeleted(PolicyId),
    /// By `namespace/name`: its `data` and `binaryData`, or `None` if it is deleted.
    ConfigMap(Text, Option<Value>),
}

/// What a scenario's objects are read against. It follows them in the order of their times.
pub(crate) struct Library<'a> {
    pub reader: &'a mut Reader,
    pub catalog: &'a Catalog,
    pub meek_classes: BTreeSet<String>,
    pub policies: BTreeSet<PolicyId>,
    pub warnings: Vec<FieldError>,
}

/// What applying or deleting an object comes to.
#[derive(Default)]
pub(super) struct Effect {
    pub action: Option<Action>,
    pub swap: Option<Swap>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reference {
    kind: String,
    name: Text,
    namespace: Option<Text>,
}

const WORKLOADS: [&str; 7] =
    ["Deployment", "Rollout", "ReplicationController", "ReplicaSet", "StatefulSet", "Job", "CronJob"];
const NAMESPACED: [&str; 9] = [
    "Pod",
    "DaemonSet",
    "PodDisruptionBudget",
    "PersistentVolumeClaim",
    "LimitRange",
    "Headroom",
    "HorizontalPodAutoscaler",
    "ConfigMap",
    "TeamPolicy",
];
const CLUSTER_WIDE: [&str; 14] = [
    "Commitment",
    "Node",
    "NodeClaim",
    "NodePool",
    "EC2NodeClass",
    "OutpostNodeClass",
    "FargateNodeClass",
    "NodeDeadline",
    "DisruptionPause",
    "PlatformPolicy",
    "PersistentVolume",
    "StorageClass",
    "PriorityClass",
    "RuntimeClass",
];

impl From<Action> for Effect {
    fn from(action: Action) -> Self {
        Self { action: Some(action), swap: None }
    }
}

impl Effect {
    fn of_applying(object: &Value, change: Change) -> Self {
        let (kind, metadata) = (object["kind"].as_str().unwrap_or_default(), &object["metadata"]);
        let is_namespaced =
            NAMESPACED.contains(&kind) || (!CLUSTER_WIDE.contains(&kind) && metadata["namespace"].is_string());
        let id = if is_namespaced { id_of(object) } else { metadata["name"].as_str().unwrap_or_default().into() };
        Action::Apply(format!("{kind} {id}").into(), Box::new(change)).into()
    }

    fn of_swap(object: impl ToString, swap: Swap) -> Self {
        Self { action: Some(Action::SwapPolicy(object.to_string().into())), swap: Some(swap) }
    }
}

impl Library<'_> {
    /// `at` is the field of the scenario that the object stands in.
    pub(super) fn apply(&mut self, value: &Value, at: &str, origin: &Origin) -> Result<Effect, FieldError> {
        if controllers::is_workload(value) {
            let workload = controllers::read(value, self.reader, &self.meek_classes)?;
            return Ok(Action::ApplyWorkload(Box::new(workload)).into());
        }
        if autoscaler::is_autoscaler(value) {
            return Ok(Action::ApplyAutoscaler(Box::new(autoscaler::read(value)?)).into());
        }
        if value["kind"] == "PriorityClass" && value["preemptionPolicy"] == "Never" {
            self.meek_classes.extend(value["metadata"]["name"].as_str().map(String::from));
        }
        Ok(match self.reader.read(value)? {
            Some(Object::Policy(spec)) => {
                self.policies.insert(spec.id.clone());
                Effect::of_swap(spec.id.clone(), Swap::Policy(Box::new(spec), origin.within(at)))
            }
            Some(Object::Plain(Change::NodeClaim(..))) => {
                return Err(FieldError::new("kind", "only Tenon makes NodeClaims; apply a NodePool, or a Node"));
            }
            Some(Object::Plain(Change::PodBudget(id, Some(mut budget)))) => {
                budget.allowance = typed::<PodBudgetManifest>(value)?.stated_allowance().unwrap_or(budget.allowance);
                Effect::of_applying(value, Change::PodBudget(id, Some(budget)))
            }
            Some(Object::Plain(change)) => {
                check_instance_types(self.catalog, &change)?;
                Effect::of_applying(value, change)
            }
            Some(Object::Daemon(id, draft)) => {
                Effect::of_applying(value, Change::Daemon(id, Some(self.reader.daemon(&draft))))
            }
            Some(Object::Pod(pod)) => Action::ApplyWorkload(Box::new(self.lone_pod(pod, value)?)).into(),
            Some(Object::Admission) => Effect::default(),
            None if value["kind"] == "ConfigMap" => self.config_map(id_of(value), Some(entries_of(value))),
            None | Some(Object::Workload(_)) => {
                self.no_effect(at, "Tenon and the simulator read no object of this kind")
            }
        })
    }

    pub(super) fn delete(&mut self, Reference { kind, name, namespace }: &Reference) -> Result<Effect, FieldError> {
        let kinds = || WORKLOADS.into_iter().chain(NAMESPACED).chain(CLUSTER_WIDE);
        if !kinds().any(|known| known == kind) {
            let remedy = did_you_mean(kind, kinds());
            let remedy = remedy.unwrap_or_else(|| format!("; use one of {}", kinds().collect::<Vec<_>>().join(", ")));
            return Err(FieldError::new("kind", format!("a scenario cannot delete a {kind:?}{remedy}")));
        }
        let namespace = match (CLUSTER_WIDE.contains(&&**kind), namespace) {
            (true, Some(_)) => return Err(FieldError::new("namespace", format!("a {kind} has none; remove it"))),
            (true, None) => None,
            (false, _) => Some(namespace.clone().unwrap_or_else(|| "default".into())),
        };
        let id = namespace.as_ref().map_or(name.clone(), |namespace| format!("{namespace}/{name}").into());
        Ok(match &**kind {
            kind if WORKLOADS.contains(&kind) => Action::DeleteWorkload(kind.into(), id).into(),
            "HorizontalPodAutoscaler" => Action::DeleteAutoscaler(id).into(),
            "ConfigMap" => self.config_map(id, None),
            "TeamPolicy" | "PlatformPolicy" => {
                let id = PolicyId { namespace, name: name.clone() };
                self.policies.take(&id).ok_or_else(|| FieldError::new("name", format!("there is no {id} by then")))?;
                Effect::of_swap(id.clone(), Swap::PolicyDeleted(id))
            }
            kind => {
                let object = format!("{kind} {id}").into();
                let change = self.reader.read_deletion(kind, id);
                Effect { action: change.map(|it| Action::Delete(object, Box::new(it))), swap: None }
            }
        })
    }

    /// A policy that is applied later may need it, so it is always kept.
    fn config_map(&mut self, id: Text, entries: Option<Value>) -> Effect {
        Effect::of_swap(format!("ConfigMap {id}"), Swap::ConfigMap(id, entries))
    }

    fn no_effect(&mut self, at: &str, why: &str) -> Effect {
        self.warnings.push(FieldError::new(at, format!("this has no effect, as {why}")));
        Effect::default()
    }

    fn lone_pod(&mut self, PodObject { id, draft, state }: PodObject, value: &Value) -> Result<Workload, FieldError> {
        let shape = self.reader.admission().admit(&draft);
        tenon_machine::check_pod_times(&shape).map_err(|why| FieldError::new("metadata.annotations", why))?;
        Ok(Workload {
            name: id.to_text(),
            kind: WorkloadKind::Pod(state.node),
            template: Arc::new(shape),
            template_digest: 0,
            lifecycle: Arc::new(PodSettings::read(value)?.lifecycle(&self.meek_classes)),
            replicas: None,
            pods: Vec::new(),
        })
    }
}

pub(crate) fn entries_of(config_map: &Value) -> Value {
    serde_json::json!({ "data": config_map["data"], "binaryData": config_map["binaryData"] })
}
