//! The workloads of an input, with what other objects say about their replicas and templates.

use ahash::{AHashMap, RandomState};
use indexmap::IndexMap;
use serde_json::Value;
use tenon_k8s::{FieldError, MOST_PODS, Workload};
use tenon_model::{Templates, Text};

use crate::simulation::autoscaler;

/// Each is known by its [`Workload::template_id`].
#[derive(Default)]
pub(crate) struct StatedWorkloads {
    all: IndexMap<Text, Workload, RandomState>,
    /// The `minReplicas` of the autoscaler that targets each.
    least: AHashMap<Text, u32>,
    /// An upper bound.
    replicas: u64,
}

impl StatedWorkloads {
    /// Says whether it replaces an earlier one.
    pub fn add(&mut self, workload: Workload) -> Result<bool, FieldError> {
        self.count(workload.replicas, "spec.replicas")?;
        Ok(self.all.insert(workload.template_id(), workload).is_some())
    }

    pub fn add_autoscaler(&mut self, value: &Value) -> Result<(), FieldError> {
        let (namespace, target, least) = autoscaler::floor(value)?;
        self.count(least, "spec.minReplicas")?;
        self.least.insert(Templates::id(&namespace, &target), least);
        Ok(())
    }

    fn count(&mut self, replicas: u32, field: &str) -> Result<(), FieldError> {
        self.replicas += u64::from(replicas);
        match self.replicas > MOST_PODS {
            true => Err(FieldError::new(
                field,
                format!("the workloads add up to more than {MOST_PODS} pods; plan fewer at once"),
            )),
            false => Ok(()),
        }
    }

    /// Those that state no replicas have their autoscaler's least.
    pub fn settled(&mut self) -> Vec<&Workload> {
        for (id, workload) in self.all.iter_mut().filter(|(_, it)| it.omits_replicas) {
            workload.replicas = self.least.get(id).copied().unwrap_or(workload.replicas);
        }
        self.all.values().collect()
    }
}

/// The kind and `namespace/name` of the workload whose template a Rollout uses, if it has none of its own.
pub(crate) fn borrowed_template(value: &Value) -> Option<(&str, Text)> {
    let reference = &value["spec"]["workloadRef"];
    let is_borrower = value["kind"] == "Rollout" && value["spec"].get("template").is_none();
    let (kind, name) = (reference["kind"].as_str().filter(|_| is_borrower)?, reference["name"].as_str()?);
    Some((kind, format!("{}/{name}", value["metadata"]["namespace"].as_str().unwrap_or("default")).into()))
}
