//! Objects from a watch. There is nobody to refuse them to, so one that cannot be read is replaced
//! by a fallback, its most cautious reading: ignoring a pod would make its node look empty.

use serde_json::{Value, json};
use tenon_k8s::FieldError;
use tenon_model::{Change, ClassRef, GangKind, LauncherKind, Templates, Text, keys};

use crate::object::{Object, Reader};

pub struct Reading {
    pub object: Option<Object>,
    /// Why `object` is only a fallback, or absent.
    pub fault: Option<FieldError>,
}

impl Reader {
    pub fn read_watched(&mut self, mut value: Value) -> Reading {
        tenon_k8s::drop_nulls(&mut value);
        match self.read(&value) {
            Ok(object) => {
                let excess = if let Some(Object::Daemon(_, draft)) = &object { draft.excess } else { None };
                let fault = |why| FieldError::new("spec.template.spec", format!("{why}, so no room is kept for it"));
                Reading { object, fault: excess.map(fault) }
            }
            Err(fault) => {
                let object = fallbacks(&value).iter().find_map(|fallback| self.read(fallback).ok()?);
                Reading { object, fault: Some(fault) }
            }
        }
    }

    /// The change that an object's deletion makes. `id` is its name, after `namespace/` if it has one.
    pub fn read_deletion(&mut self, kind: &str, id: Text) -> Option<Change> {
        let class = |launcher| Change::Class(ClassRef { launcher, name: id.clone() }, None);
        Some(match kind {
            "Pod" => Change::Pod(id.into(), None),
            "Node" => Change::Node(id.into(), None),
            "NodeClaim" => Change::NodeClaim(id.into(), None),
            "NodePool" => Change::Pool(id.into(), None),
            "EC2NodeClass" => class(LauncherKind::Ec2),
            "OutpostNodeClass" => class(LauncherKind::Outpost),
            "FargateNodeClass" => class(LauncherKind::Fargate),
            "DaemonSet" => Change::Daemon(id, None),
            "Namespace" => Change::Namespace(id, None),
            "PersistentVolumeClaim" => Change::VolumeClaim(id, None),
            "PersistentVolume" => Change::Volume(id, None),
            "StorageClass" => Change::StorageClass(id, None),
            "CSINode" => Change::AttachLimits(id.into(), None),
            "CSIDriver" => Change::CsiDriver(id, None),
            "CSIStorageCapacity" => Change::StorageCapacity(id, None),
            "ReplicaSet" | "StatefulSet" | "ReplicationController" => {
                let (namespace, name) = id.split_once('/')?;
                Change::Template(Templates::id(namespace, &format!("{kind}/{name}")), None)
            }
            "VolumeAttachment" => Change::VolumeAttachment(id, None),
            "PodDisruptionBudget" => Change::PodBudget(id, None),
            "NodeDeadline" => Change::Deadline(id, None),
            "DisruptionPause" => Change::Pause(id, None),
            "Headroom" => Change::Headroom(id, None),
            "NodeOverlay" => Change::Overlay(id, None),
            "Commitment" => Change::Commitment(id, None),
            "NetworkPolicy" => Change::NetworkPolicy(id, None),
            "DeviceClass" => Change::DeviceClass(id, None),
            "ResourceClaim" => Change::ResourceClaim(id, None),
            "ResourceClaimTemplate" => Change::ClaimTemplate(id, None),
            "ResourceSlice" => Change::ResourceSlice(id, None),
            "PodGroup" => Change::Gangs(GangKind::PodGroup, id, None),
            "Workload" => Change::Gangs(GangKind::Workload, id, None),
            "ProvisioningRequest" => Change::ProvisioningRequest(id, None),
            "PodTemplate" => Change::PodTemplate(id, None),
            _ => {
                let admission = self.admission();
                match kind {
                    "LimitRange" => drop(admission.limit_ranges.remove(&id)),
                    "PriorityClass" => drop(admission.priority_classes.remove(&id)),
                    "RuntimeClass" => drop(admission.runtime_classes.remove(&id)),
                    _ => {}
                }
                return None;
            }
        })
    }
}

/// The closest first.
fn fallbacks(value: &Value) -> Vec<Value> {
    let with_spec = |spec: Value| {
        let mut fallback = value.clone();
        fallback["spec"] = spec;
        fallback
    };
    let mut spec = value["spec"].clone();
    let mut fallbacks = match value["kind"].as_str() {
        Some("Pod") => {
            let pinned = |containers: &Value| {
                let spec = json!({ "nodeName": spec["nodeName"], "containers": containers, "schedulingGates": [{}] });
                let mut pod = with_spec(spec);
                pod["metadata"]["annotations"] = json!({ keys::DO_NOT_DISRUPT[0]: "true" });
                pod["status"] = json!({ "phase": value["status"]["phase"] });
                pod
            };
            vec![pinned(&spec["containers"]), pinned(&json!([]))]
        }
        // Without it, its instance would seem to have no pods. It offers no room, and is left alone.
        Some("Node") => {
            let guarded = |spec: Value, status: Value| {
                let mut node = with_spec(spec);
                node["metadata"]["annotations"] = json!({ keys::DO_NOT_DISRUPT[0]: "true" });
                node["status"] = status;
                node
            };
            let conditions = json!({ "conditions": value["status"]["conditions"] });
            let bare = json!({ "providerID": spec["providerID"] });
            vec![guarded(spec.clone(), conditions), guarded(spec, json!({})), guarded(bare, json!({}))]
        }
        // The pool goes on launching, but a freeze that cannot be read must not be dropped.
        Some("NodePool") if spec.is_object() => {
            spec["disruption"] = json!({ "budgets": [{ "nodes": "0" }], "maxHold": "Never" });
            vec![with_spec(spec)]
        }
        Some("PodDisruptionBudget") => {
            [&spec["selector"], &json!({})].map(|selector| with_spec(json!({ "selector": selector }))).into()
        }
        Some("DisruptionPause" | "NetworkPolicy") => vec![with_spec(json!({}))],
        // The reader reports the fault, so the stand-in module is never loaded. The rest says whose pods wait.
        Some("TeamPolicy" | "PlatformPolicy") if spec.is_object() => {
            spec["module"] = json!("builtin:instance-filter");
            let bare =
                json!({ "module": spec["module"], "mode": spec["mode"], "failurePolicy": spec["failurePolicy"] });
            vec![with_spec(spec), with_spec(bare)]
        }
        _ => Vec::new(),
    };
    fallbacks.iter_mut().for_each(tenon_k8s::drop_nulls);
    fallbacks
}
