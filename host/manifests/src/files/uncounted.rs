//! The objects that seem to make pods, and whose pods Tenon cannot count.

use std::collections::BTreeMap;

use serde_json::Value;

use super::origin::subject;

/// Their operators make pods even from a spec that shows no sign of it.
const KINDS: [&str; 9] = [
    "Alertmanager",
    "Application",
    "ApplicationSet",
    "HelmChart",
    "HelmRelease",
    "Prometheus",
    "PrometheusAgent",
    "ThanosRuler",
    "PipelineRun",
];
/// Their objects speak of containers and replicas, and make no pod.
const OTHER_GROUPS: [&str; 9] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "autoscaling",
    "autoscaling.k8s.io",
    "constraints.gatekeeper.sh",
    "kustomize.config.k8s.io",
    "kyverno.io",
    "mutations.gatekeeper.sh",
    "templates.gatekeeper.sh",
];

/// By kind, their names.
#[derive(Default)]
pub(crate) struct Uncounted(BTreeMap<String, Vec<String>>);

impl Uncounted {
    /// Takes an object that is not read.
    pub fn offer(&mut self, value: &Value) {
        let kind = value["kind"].as_str().unwrap_or_default();
        let group = value["apiVersion"].as_str().and_then(|it| it.split('/').next()).unwrap_or_default();
        if KINDS.contains(&kind) || (!OTHER_GROUPS.contains(&group) && describes_pods(&value["spec"])) {
            self.add(value);
        }
    }

    pub fn add(&mut self, value: &Value) {
        let subject = subject(value);
        let (kind, name) = subject.split_once(' ').unwrap_or((&subject, "(unnamed)"));
        self.0.entry(kind.into()).or_default().push(name.into());
    }

    pub fn forget(&mut self, kind: &str) {
        self.0.remove(kind);
    }

    pub fn take_warning(&mut self) -> Option<String> {
        let lists = std::mem::take(&mut self.0).into_iter().map(|(kind, names)| format!("{kind} {}", names.join(", ")));
        let lists: Vec<String> = lists.collect();
        (!lists.is_empty()).then(|| {
            format!(
                "these objects seem to make pods that are not counted: {}. To count them, add their pods to the input, or \
                 Deployments that stand for them",
                lists.join("; ")
            )
        })
    }
}

fn describes_pods(value: &Value) -> bool {
    let is_sign = |(key, value): (&String, &Value)| match &**key {
        "containers" | "container" | "image" | "podTemplate" => true,
        "replicas" | "instances" => value.is_number(),
        "requests" | "limits" => value.get("cpu").is_some() || value.get("memory").is_some(),
        _ => describes_pods(value),
    };
    match value {
        Value::Object(fields) => fields.iter().any(is_sign),
        Value::Array(items) => items.iter().any(describes_pods),
        _ => false,
    }
}
