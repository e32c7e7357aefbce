//! Gives each pod of the input to the workload that would replace it.

use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use tenon_crd::Reader;
use tenon_k8s::{FieldError, LabelSelector, Meta, PodBudgetManifest, typed};
use tenon_model::{Pod, Selector, Text};
use tenon_scenario::{Workload, Workloads, revision_key, with_hash};

use super::lifecycle::PodSettings;
use super::{autoscaler, controllers, inference};
use crate::cluster::Cluster;
use crate::error::InputError;
use crate::files::{Origin, subject};

/// The manifests that a simulation reads more of than a plan does. Of two with one name, the later wins.
#[derive(Default)]
pub(crate) struct Kept {
    manifests: IndexMap<(String, Text), (Value, Origin), RandomState>,
    /// The PriorityClasses that never preempt.
    pub meek_classes: BTreeSet<String>,
}

/// A workload whose manifest is there.
struct Stated {
    workload: Workload,
    selector: Selector,
    /// The namespace and name of its own controller, as `KIND/NAME`.
    parent: Option<OwnerKey>,
}

type OwnerKey = (Text, Text);

pub(crate) fn id_of(value: &Value) -> Text {
    let part = |key: &str| value["metadata"][key].as_str().filter(|it| !it.is_empty());
    format!("{}/{}", part("namespace").unwrap_or("default"), part("name").unwrap_or_default()).into()
}

impl Kept {
    pub fn offer(&mut self, value: Value, origin: &Origin) {
        if controllers::is_workload(&value)
            || autoscaler::is_autoscaler(&value)
            || value["kind"] == "PodDisruptionBudget"
        {
            self.manifests.insert((value["kind"].to_string(), id_of(&value)), (value, origin.clone()));
        } else if value["kind"] == "PriorityClass" && value["preemptionPolicy"] == "Never" {
            self.meek_classes.extend(value["metadata"]["name"].as_str().map(String::from));
        }
    }

    pub fn get(&self, kind: &str, id: Text) -> Option<&Value> {
        self.manifests.get(&(Value::from(kind).to_string(), id)).map(|(value, _)| value)
    }

    /// `settings` gives those of a pod that the input has as such.
    pub fn workloads<'a>(
        &self,
        cluster: &Cluster,
        reader: &mut Reader,
        settings: impl Fn(&Pod) -> Option<&'a PodSettings>,
    ) -> Result<Workloads, InputError> {
        let (mut workloads, mut stated) = (Workloads::default(), IndexMap::<OwnerKey, Stated, RandomState>::default());
        for ((_, id), (value, origin)) in &self.manifests {
            let placed = |error: FieldError| origin.error(&subject(value), &error);
            if autoscaler::is_autoscaler(value) {
                workloads.autoscalers.push(autoscaler::read(value).map_err(placed)?);
            } else if !controllers::is_workload(value) {
                let allowance = typed::<PodBudgetManifest>(value).ok().and_then(|it| it.stated_allowance());
                workloads.budgets.extend(allowance.map(|allowance| (id.clone(), allowance)));
            } else if !has_finished(value) {
                let it = self.read_stated(value, reader).map_err(placed)?;
                let template = &it.workload.template;
                stated.insert((template.namespace.clone(), template.owner.clone().unwrap_or_default()), it);
            }
        }
        // A Deployment or a Rollout stands for its ReplicaSets.
        let is_replica_set = |it: &Stated| it.workload.template.owner_kind() == Some("ReplicaSet");
        let parents: AHashMap<OwnerKey, OwnerKey> = (stated.iter().filter(|(_, it)| is_replica_set(it)))
            .filter_map(|(key, it)| Some((key.clone(), it.parent.clone().filter(|it| stated.contains_key(it))?)))
            .collect();
        stated.retain(|key, _| !parents.contains_key(key));

        let mut families = IndexMap::<OwnerKey, Vec<&Pod>, RandomState>::default();
        for pod in cluster.pods.iter().filter(|pod| !pod.shape.is_node_owned()) {
            families.entry(owner_of(pod, &stated, &parents)).or_default().push(pod);
        }
        for (key, Stated { mut workload, .. }) in stated {
            give_pods(&mut workload, &families.get_mut(&key).map(std::mem::take).unwrap_or_default());
            workloads.all.push(workload);
        }
        for pods in families.values() {
            let Some(model) = inference::newest(pods) else { continue };
            let lifecycle = settings(model).map(|it| it.lifecycle(&self.meek_classes)).unwrap_or_default();
            workloads.all.push(inference::workload(pods, model, Arc::new(lifecycle), &cluster.resources.storage));
        }
        Ok(workloads)
    }

    fn read_stated(&self, value: &Value, reader: &mut Reader) -> Result<Stated, FieldError> {
        let workload = controllers::read(value, reader, &self.meek_classes)?;
        let selector = LabelSelector::deserialize(&value["spec"]["selector"]);
        let parent = Meta::deserialize(&value["metadata"]).ok().and_then(|metadata| metadata.owner());
        Ok(Stated {
            selector: selector.as_ref().map_or_else(|_| Selector::nothing(), LabelSelector::selector),
            parent: parent.map(|parent| (workload.template.namespace.clone(), parent.into())),
            workload,
        })
    }
}

fn has_finished(job: &Value) -> bool {
    let mut conditions = job["status"]["conditions"].as_array().into_iter().flatten();
    job["kind"] == "Job"
        && conditions.any(|it| (it["type"] == "Complete" || it["type"] == "Failed") && it["status"] == "True")
}

/// A pod that nothing would replace is its own owner.
fn owner_of(
    pod: &Pod,
    stated: &IndexMap<OwnerKey, Stated, RandomState>,
    parents: &AHashMap<OwnerKey, OwnerKey>,
) -> OwnerKey {
    let shape = &pod.shape;
    let own = (shape.namespace.clone(), shape.owner.clone().unwrap_or_else(|| pod.id.to_text()));
    if let Some(known) = parents.get(&own).or(Some(&own)).filter(|key| stated.contains_key(*key)) {
        return known.clone();
    }
    // Pods written by hand often name no owner, or one that the input lacks.
    let is_stray = shape.owner.is_none() || shape.is_in_a_replica_set();
    let mut adopters = stated.iter().take_while(|_| is_stray);
    let adopter = adopters.find(|(key, it)| key.0 == shape.namespace && it.selector.matches(&shape.labels));
    adopter.map_or(own, |(key, _)| key.clone())
}

/// The pods are all taken to be of the current revision, and that gets their name for it.
fn give_pods(workload: &mut Workload, pods: &[&Pod]) {
    workload.pods = pods.iter().map(|pod| pod.id.clone()).collect();
    let key = revision_key(&workload.template);
    let labelled: Vec<&Pod> = pods.iter().copied().filter(|pod| pod.shape.labels.get(key).is_some()).collect();
    if let Some(hash) = inference::newest(&labelled).and_then(|pod| pod.shape.labels.get(key)) {
        workload.template = Arc::new(with_hash(&workload.template, hash));
    }
    // A manifest leaves its replicas out if an autoscaler sets them.
    let live = pods.iter().filter(|pod| !pod.terminating).count() as u32;
    workload.replicas = workload.replicas.or((live > 0).then_some(live));
}
