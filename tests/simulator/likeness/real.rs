//! A real control plane as a stage. It must give the answers that the simulator gave.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tenon_tests::control_plane::ControlPlane;
use tenon_tests::manifests::Manifest;
use tenon_tests::process::{Server, holds, http, wait_for};

use super::stage::{Answer, Phase, Seen, Stage, View, in_order, is_compared};

const PODS: &str = "/api/v1/namespaces/default/pods";
const APPS: [&str; 4] = ["deployments", "replicasets", "statefulsets", "daemonsets"];

pub struct Real<'a> {
    plane: &'a ControlPlane,
    scheduler: Option<Server>,
    expected: VecDeque<Answer>,
    /// The time that a pod becomes Ready at.
    clock: Timestamp,
}

impl<'a> Real<'a> {
    /// Clears away the case before.
    pub fn new(plane: &'a ControlPlane, expected: Vec<Answer>) -> Self {
        wait_for("an empty cluster", || {
            APPS.iter().for_each(|kind| plane.delete(&format!("/apis/apps/v1/namespaces/default/{kind}")));
            plane.delete("/apis/policy/v1/namespaces/default/poddisruptionbudgets");
            plane.delete(&format!("{PODS}?gracePeriodSeconds=0"));
            plane.delete("/api/v1/nodes");
            holds(plane.list("pods").is_empty() && plane.list("replicasets.apps").is_empty(), "some are left")
        });
        Self {
            plane,
            scheduler: None,
            expected: expected.into(),
            clock: Timestamp::now() - SignedDuration::from_hours(1),
        }
    }

    /// The status code, and the body.
    fn request(&self, line: &str, body: &Value) -> (u16, String) {
        let response =
            http(self.plane.proxy_port(), line, &if body.is_null() { String::new() } else { body.to_string() });
        let (head, body) = response.split_once("\r\n\r\n").expect("it is HTTP");
        (head.split(' ').nth(1).and_then(|code| code.parse().ok()).expect("it has a status"), body.into())
    }

    fn edit(&self, path: &str, edit: impl Fn(&mut Value)) {
        wait_for("a write with no conflict", || {
            let mut object: Value = self.request(&format!("GET {path}"), &Value::Null).1.parse().unwrap();
            edit(&mut object);
            let (code, body) = self.request(&format!("PUT {path}"), &object);
            holds(code == 200, body)
        });
    }

    /// Whether the controllers have seen every change so far. They have if their counts are right.
    fn is_settled(&self, pods: &[Value]) -> bool {
        let counts = [
            ("deployments.apps", "readyReplicas"),
            ("statefulsets.apps", "readyReplicas"),
            ("poddisruptionbudgets.policy", "currentHealthy"),
        ];
        counts.into_iter().all(|(resource, field)| {
            self.plane.list(resource).iter().all(|object| {
                let is_counted = |pod: &&Value| {
                    let (labels, is_live) =
                        (&pod["metadata"]["labels"], pod["metadata"]["deletionTimestamp"].is_null());
                    labels["app"] == object["spec"]["selector"]["matchLabels"]["app"]
                        && has_condition(pod, "Ready", "True")
                        && match resource {
                            "deployments.apps" => is_live && labels["pod-template-hash"].is_string(),
                            "statefulsets.apps" => true,
                            _ => is_live,
                        }
                };
                object["status"]["observedGeneration"] == object["metadata"]["generation"]
                    && object["status"][field].as_u64().unwrap_or(0) == pods.iter().filter(is_counted).count() as u64
            })
        })
    }
}

fn has_condition(pod: &Value, kind: &str, status: &str) -> bool {
    pod["status"]["conditions"].as_array().into_iter().flatten().any(|it| it["type"] == kind && it["status"] == status)
}

fn view(pod: &Value) -> Seen {
    let text = |value: &Value| value.as_str().map(String::from);
    let (metadata, node) = (&pod["metadata"], text(&pod["spec"]["nodeName"]));
    let labels = metadata["labels"].as_object().into_iter().flatten().filter(|(key, _)| is_compared(key));
    let volumes = pod["spec"]["volumes"].as_array().into_iter().flatten();
    let has_own_name = metadata["generateName"].is_null() || metadata["ownerReferences"][0]["kind"] == "StatefulSet";
    let view = View {
        name: text(&metadata["name"]).filter(|_| has_own_name),
        labels: labels.filter_map(|(key, value)| Some((key.clone(), text(value)?))).collect(),
        claims: volumes.filter_map(|volume| text(&volume["persistentVolumeClaim"]["claimName"])).collect(),
        // Before Kubernetes 1.35, a pod keeps its nomination once it is bound.
        nominated: text(&pod["status"]["nominatedNodeName"]).filter(|_| node.is_none()),
        node,
        is_unschedulable: has_condition(pod, "PodScheduled", "False"),
        phase: match () {
            () if metadata["deletionTimestamp"].is_string() => Phase::Terminating,
            () if has_condition(pod, "Ready", "True") => Phase::Ready,
            () if pod["status"]["phase"] == "Running" => Phase::Running,
            () => Phase::Pending,
        },
    };
    (text(&metadata["name"]).unwrap_or_default(), view)
}

impl Stage for Real<'_> {
    fn begin(&mut self, manifests: &[Manifest]) {
        create(self.plane, manifests);
        self.scheduler = Some(self.plane.scheduler(&json!({})));
    }

    fn apply(&mut self, manifest: Manifest) {
        match manifest.to_string().contains(r#""kind":"Node""#) {
            true => create(self.plane, &[manifest]),
            false => self.plane.put([manifest]),
        }
    }

    /// It looks twice, so that a state that is only passed through does not count.
    fn pods(&mut self) -> Vec<Seen> {
        let (expected, mut has_matched) = (self.expected.pop_front(), false);
        wait_for("the simulator's answer", || {
            let listed = self.plane.list("pods");
            let (pods, answer) = in_order(listed.iter().map(view).collect());
            let matches = Some(&answer) == expected.as_ref() && self.is_settled(&listed);
            let is_steady = std::mem::replace(&mut has_matched, matches) && matches;
            is_steady.then_some(pods).ok_or_else(|| format!("\nsimulated: {expected:?}\nreal: {answer:?}"))
        })
    }

    fn run(&mut self, pod: &str, is_ready: bool) {
        let since = self.clock.strftime("%FT%TZ").to_string();
        let ready =
            json!({ "type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": since });
        self.edit(&format!("{PODS}/{pod}/status"), |pod| {
            (pod["status"]["phase"], pod["status"]["conditions"]) = ("Running".into(), json!([ready]));
        });
    }

    fn stop(&mut self, pod: &str) {
        self.plane.delete(&format!("{PODS}/{pod}?gracePeriodSeconds=0"));
    }

    fn label(&mut self, pod: &str, key: &str, value: Option<&str>) {
        self.edit(&format!("{PODS}/{pod}"), |pod| {
            let labels = pod["metadata"]["labels"].as_object_mut().unwrap();
            labels.remove(key);
            labels.extend(value.map(|value| (key.into(), value.into())));
        });
    }

    fn annotate(&mut self, pod: &str, key: &str, value: &str) {
        self.edit(&format!("{PODS}/{pod}"), |pod| pod["metadata"]["annotations"][key] = value.into());
    }

    fn nominate(&mut self, pod: &str, node: &str) {
        self.edit(&format!("{PODS}/{pod}/status"), |pod| pod["status"]["nominatedNodeName"] = node.into());
    }

    fn untaint(&mut self, node: &str, key: &'static str) {
        self.edit(&format!("/api/v1/nodes/{node}"), |node| {
            node["spec"]["taints"].as_array_mut().unwrap().retain(|taint| taint["key"] != key);
        });
    }

    fn evict(&mut self, pod: &str) -> bool {
        let eviction = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": pod } });
        let (code, body) = self.request(&format!("POST {PODS}/{pod}/eviction"), &eviction);
        assert!([201, 429, 500].contains(&code), "{body}");
        assert_eq!(Some(Answer::Evicted(code == 201)), self.expected.pop_front(), "for {pod}: {body}");
        code == 201
    }

    fn pass(&mut self, time: SignedDuration) {
        self.clock += time;
    }
}

/// Unlike an apply, this stores a Node's status.
pub fn create(plane: &ControlPlane, manifests: &[Manifest]) {
    let stream: String = manifests.iter().map(|manifest| format!("{manifest}\n")).collect();
    plane.try_kubectl(&["create", "--validate=false", "-f", "-"], &stream).success();
}
