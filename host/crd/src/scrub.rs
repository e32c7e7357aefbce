//! Cuts a cluster's objects down to what a decision reads, so that a snapshot can be shared.
//!
//! Fields are kept by list, never dropped by list: one that Kubernetes adds later stays out.

use serde_json::{Value, json};
use tenon_model::keys;

const METADATA: &str = "apiVersion kind metadata.name metadata.namespace metadata.uid metadata.generation \
    metadata.labels metadata.annotations metadata.creationTimestamp metadata.deletionTimestamp metadata.ownerReferences";
const CONTAINER: &str = "name resources ports restartPolicy securityContext.privileged \
    securityContext.allowPrivilegeEscalation securityContext.capabilities.add";
const POD_SPEC: &str = "resources overhead nodeName nodeSelector affinity tolerations topologySpreadConstraints \
    hostNetwork priority priorityClassName runtimeClassName schedulerName terminationGracePeriodSeconds \
    schedulingGates.name resourceClaims schedulingGroup workloadRef volumes.name volumes.persistentVolumeClaim.claimName \
    volumes.ephemeral.volumeClaimTemplate.spec.storageClassName \
    volumes.ephemeral.volumeClaimTemplate.spec.resources volumes.hostPath.type";
const POD_STATUS: &str = "phase startTime nominatedNodeName conditions.type conditions.status conditions.reason";
const CONTAINER_STATUS: &str = "name resources allocatedResources";
const VOLUME: &str = "storageClassName accessModes volumeMode";
const CLAIM: &str = "requests constraints";
const REDACTED: &str = "redacted:";

/// Annotations are where tools leave copies of manifests, so only those that Tenon reads are kept,
/// unless `keeps_annotations` says that some policy may read the others.
pub fn scrub(object: &Value, keeps_annotations: bool) -> Value {
    let within =
        |prefix: &str, fields: &str| fields.split_whitespace().map(|it| format!("{prefix}.{it} ")).collect::<String>();
    let pod_spec = |at: &str| {
        let containers = ["containers", "initContainers"].map(|list| within(&format!("{at}.{list}"), CONTAINER));
        within(at, POD_SPEC) + &containers.concat()
    };
    let fields = match object["kind"].as_str().unwrap_or_default() {
        "Pod" => {
            let statuses = ["containerStatuses", "initContainerStatuses"]
                .map(|it| within(&format!("status.{it}"), CONTAINER_STATUS));
            pod_spec("spec") + &within("status", POD_STATUS) + &statuses.concat()
        }
        "DaemonSet" => {
            pod_spec("spec.template.spec") + "spec.template.metadata.labels spec.template.metadata.annotations"
        }
        "ReplicaSet" | "StatefulSet" | "ReplicationController" => {
            let containers = ["containers", "initContainers"].map(|list| within(list, "resources restartPolicy"));
            let sizes = containers.concat() + "resources overhead runtimeClassName";
            within("spec.template.spec", &sizes) + "spec.replicas"
        }
        "Node" => "spec.providerID spec.taints spec.unschedulable status.capacity status.allocatable \
            status.conditions.type status.conditions.status status.conditions.lastTransitionTime"
            .into(),
        "PersistentVolumeClaim" => within("spec", VOLUME) + "spec.volumeName spec.resources spec.selector status.phase",
        "PersistentVolume" => {
            let own = "csi.driver awsElasticBlockStore.fsType nodeAffinity capacity claimRef.namespace claimRef.name";
            within("spec", VOLUME) + &within("spec", own) + "status.phase"
        }
        "PodTemplate" => pod_spec("template.spec") + "template.metadata.labels",
        // A claim's and a class's `config` is its driver's own, and may hold anything.
        "DeviceClass" => "spec.selectors spec.extendedResourceName".into(),
        "ResourceClaim" => {
            let results = within("status.allocation.devices.results", "driver pool device adminAccess");
            results + &within("spec.devices", CLAIM) + "status.allocation.nodeSelector status.reservedFor"
        }
        "ResourceClaimTemplate" => within("spec.spec.devices", CLAIM),
        "ProvisioningRequest" => within("status.conditions", "type status lastTransitionTime") + "spec",
        "NetworkPolicy" => "spec.podSelector".into(),
        "CSIDriver" => "spec.storageCapacity".into(),
        "CSIStorageCapacity" => "storageClassName nodeTopology capacity maximumVolumeSize".into(),
        "StorageClass" => "provisioner volumeBindingMode allowedTopologies".into(),
        "VolumeAttachment" => "spec.nodeName spec.source.persistentVolumeName".into(),
        "PriorityClass" => "value globalDefault".into(),
        "RuntimeClass" => "overhead scheduling".into(),
        "PodDisruptionBudget" => {
            within("status", "observedGeneration disruptionsAllowed expectedPods currentHealthy desiredHealthy")
                + "spec"
        }
        "NodeClaim" => "spec status".into(),
        kind if kind.ends_with("NodeClass") && object["apiVersion"] == "tenon.dev/v1" => "spec status".into(),
        "ConfigMap" => "binaryData data".into(),
        "Namespace" => String::new(),
        // Pools, classes, policies and the like, whose specs are all settings.
        _ => "spec".into(),
    };
    let paths: Vec<&str> = METADATA.split_whitespace().chain(fields.split_whitespace()).collect();
    let mut kept = keep(object, &paths);
    for pointer in ["/metadata/annotations", "/spec/template/metadata/annotations"] {
        let is_pods = matches!(object["kind"].as_str(), Some("Pod" | "DaemonSet"));
        if pointer.starts_with("/spec") && !is_pods {
            continue;
        }
        if let Some(Value::Object(annotations)) = kept.pointer_mut(pointer) {
            annotations.retain(|key, _| {
                is_read(key) || (keeps_annotations && is_pods && !key.ends_with("last-applied-configuration"))
            });
        }
    }
    if let Some(Value::Object(cluster)) = kept.pointer_mut("/status/cluster") {
        cluster.remove("endpoint");
    }
    for pointer in ["/spec", "/spec/provider"] {
        kept.pointer_mut(pointer).into_iter().for_each(redact_user_data);
    }
    kept
}

fn is_read(annotation: &str) -> bool {
    let domain = annotation.split('/').next().unwrap_or_default();
    domain.ends_with("karpenter.sh")
        || domain == "tenon.dev"
        || [keys::DELETION_COST, keys::CONSUMED_REQUEST, keys::SAFE_TO_EVICT.0, keys::SCALE_DOWN_DISABLED.0]
            .contains(&annotation)
        || annotation.ends_with("/is-default-class")
}

/// Replaces a class's user data with a digest, which still tells whether it has changed.
pub(crate) fn redact_user_data(spec: &mut Value) {
    if let Some(text) = spec["userData"].as_str().filter(|text| !text.starts_with(REDACTED)) {
        spec["userData"] = json!(format!("{REDACTED}{:016x}", tenon_model::template_digest(text)));
    }
}

/// A path applies to each item of a list that it passes through.
fn keep(value: &Value, paths: &[&str]) -> Value {
    match value {
        _ if paths.contains(&"") => value.clone(),
        Value::Array(items) => items.iter().map(|item| keep(item, paths)).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter_map(|(key, field)| {
                let rest = |path: &&'_ str| -> Option<usize> {
                    let rest = path.strip_prefix(key.as_str())?;
                    (rest.is_empty() || rest.starts_with('.')).then(|| (key.len() + 1).min(path.len()))
                };
                let below: Vec<&str> = paths.iter().filter_map(|path| Some(&path[rest(path)?..])).collect();
                (!below.is_empty()).then(|| (key.clone(), keep(field, &below)))
            });
            Value::Object(kept.collect())
        }
        _ => Value::Null,
    }
}
