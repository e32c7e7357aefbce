//! From any object's JSON to the model.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tenon_k8s::{
    Admission, CapacityManifest, ClaimManifest, ClaimTemplateManifest, ClassManifest, CsiNodeManifest,
    DeviceClassManifest, Draft, FieldError, GangManifest, Interner, LabelSelector, LimitRange, Meta, NodeManifest,
    PodBudgetManifest, PodManifest, PodObject, PodTemplate, PriorityClass, ProvisioningRequestManifest,
    ResourceClaimManifest, ResourceSliceManifest, RuntimeClass, StringMap, VolumeManifest, Workload, WorkloadManifest,
    is_replicated, typed,
};
use tenon_model::{
    Change, ClassRef, GangKind, LauncherKind, NodeClass, PodRecord, PolicySpec, Pool, Shape, Text, VolumeAttachment,
    did_you_mean, keys,
};

use crate::class_source::class_source;
use crate::common::GROUP;
use crate::stamp::class_digest;
use crate::{
    DisruptionPauseSpec, EC2NodeClassSpec, FargateNodeClassSpec, HeadroomSpec, NodeClaimSpec, NodeClaimStatus,
    NodeClassStatus, NodeDeadlineSpec, NodeOverlaySpec, NodePoolSpec, OutpostNodeClassSpec, PlatformPolicySpec,
    TeamPolicySpec,
};

/// An object that bears on scheduling.
#[expect(clippy::large_enum_variant, reason = "objects are converted one at a time, and never stored")]
pub enum Object {
    /// One that converts on its own.
    Plain(Change),
    Pod(PodObject),
    /// A DaemonSet's `namespace/name` and its pod.
    Daemon(Text, Draft),
    Workload(Workload),
    Policy(PolicySpec),
    /// It changes how later pods are admitted, and the reader has taken it in.
    Admission,
}

/// Converts objects, sharing what they have in common.
#[derive(Default)]
pub struct Reader {
    interner: Interner,
    admission: Admission,
}

#[derive(Deserialize)]
struct Named {
    #[serde(default)]
    metadata: Meta,
}

#[derive(Deserialize)]
struct PodTemplateManifest {
    metadata: Meta,
    template: PodTemplate,
}

#[derive(Deserialize)]
struct NetworkPolicy {
    #[serde(default)]
    spec: NetworkPolicySpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NetworkPolicySpec {
    pod_selector: LabelSelector,
}

/// Unknown top-level fields are mostly a block that has lost its indentation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Custom<Spec, Status = serde::de::IgnoredAny> {
    #[serde(rename = "apiVersion")]
    _api_version: serde::de::IgnoredAny,
    #[serde(rename = "kind")]
    _kind: serde::de::IgnoredAny,
    metadata: Meta,
    spec: Spec,
    status: Option<Status>,
}

const CUSTOM_KINDS: [&str; 13] = [
    "Commitment",
    "NodeOverlay",
    "Headroom",
    "NodePool",
    "EC2NodeClass",
    "OutpostNodeClass",
    "FargateNodeClass",
    "NodeClaim",
    "Scenario",
    "TeamPolicy",
    "PlatformPolicy",
    "NodeDeadline",
    "DisruptionPause",
];

impl Reader {
    /// `None` for a kind that does not bear on scheduling.
    pub fn read(&mut self, value: &Value) -> Result<Option<Object>, FieldError> {
        let (Some(api_version), Some(kind)) = (value["apiVersion"].as_str(), value["kind"].as_str()) else {
            return Err(FieldError::new("", "this is not a Kubernetes object; give it an apiVersion and a kind"));
        };
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let object = match group {
            "resource.k8s.io" => dynamic_resource(version, kind, value)?.map(Object::Plain),
            GROUP | "karpenter.sh" | "karpenter.k8s.aws" => custom(group, version, kind, value)?,
            _ => self.native(group, kind, value)?,
        };
        if object.is_some() && value["metadata"]["name"].as_str().is_none_or(str::is_empty) {
            return Err(FieldError::new("metadata.name", "the name is missing; add one"));
        }
        Ok(object)
    }

    fn native(&mut self, group: &str, kind: &str, value: &Value) -> Result<Option<Object>, FieldError> {
        let metadata = || typed::<Named>(value).map(|named| named.metadata);
        let name = || metadata().map(|metadata| Text::from(metadata.name));
        let (interner, admission) = (&mut self.interner, &mut self.admission);
        Ok(Some(match (group, kind) {
            ("", "Pod") => Object::Pod(typed::<PodManifest>(value)?.read(interner)),
            ("", "Node") => {
                let node = typed::<NodeManifest>(value)?.read(interner);
                Object::Plain(Change::Node(node.name.clone(), Some(node)))
            }
            ("", "Namespace") => Object::Plain(Change::Namespace(name()?, Some(interner.labels(&metadata()?.labels)))),
            ("", "PersistentVolumeClaim") => {
                Object::Plain(Change::VolumeClaim(metadata()?.id(), Some(typed::<ClaimManifest>(value)?.read())))
            }
            ("", "PersistentVolume") => {
                Object::Plain(Change::Volume(name()?, Some(typed::<VolumeManifest>(value)?.read())))
            }
            ("storage.k8s.io", "StorageClass") => {
                Object::Plain(Change::StorageClass(name()?, Some(typed::<ClassManifest>(value)?.read())))
            }
            ("storage.k8s.io", "CSINode") => {
                Object::Plain(Change::AttachLimits(name()?.into(), Some(typed::<CsiNodeManifest>(value)?.read())))
            }
            ("storage.k8s.io", "CSIDriver") => {
                Object::Plain(Change::CsiDriver(name()?, Some(value["spec"]["storageCapacity"] == true)))
            }
            ("storage.k8s.io", "CSIStorageCapacity") => {
                Object::Plain(Change::StorageCapacity(metadata()?.id(), Some(typed::<CapacityManifest>(value)?.read())))
            }
            ("storage.k8s.io", "VolumeAttachment") => {
                let text = |value: &Value| value.as_str().map(Text::from);
                let (node, volume) = (&value["spec"]["nodeName"], &value["spec"]["source"]["persistentVolumeName"]);
                let attachment =
                    text(node).zip(text(volume)).map(|(node, volume)| VolumeAttachment { node: node.into(), volume });
                Object::Plain(Change::VolumeAttachment(name()?, attachment))
            }
            ("policy", "PodDisruptionBudget") => {
                Object::Plain(Change::PodBudget(metadata()?.id(), Some(typed::<PodBudgetManifest>(value)?.read()?)))
            }
            ("networking.k8s.io", "NetworkPolicy") => {
                let pods = typed::<NetworkPolicy>(value)?.spec.pod_selector.selector();
                Object::Plain(Change::NetworkPolicy(metadata()?.id(), Some(pods)))
            }
            ("scheduling.x-k8s.io" | "scheduling.k8s.io", "PodGroup" | "Workload") => {
                let kind = if kind == "Workload" { GangKind::Workload } else { GangKind::PodGroup };
                Object::Plain(Change::Gangs(kind, metadata()?.id(), Some(typed::<GangManifest>(value)?.read())))
            }
            ("autoscaling.x-k8s.io", "ProvisioningRequest") => {
                let request = typed::<ProvisioningRequestManifest>(value)?.read();
                Object::Plain(Change::ProvisioningRequest(metadata()?.id(), request))
            }
            ("", "PodTemplate") => {
                let PodTemplateManifest { metadata, template } = typed(value)?;
                let draft = template.draft(metadata.namespace(), format!("PodTemplate/{}", metadata.name), interner);
                Object::Plain(Change::PodTemplate(metadata.id(), Some(Arc::new(admission.admit(&draft)))))
            }
            ("apps", "DaemonSet") => {
                Object::Daemon(metadata()?.id(), typed::<WorkloadManifest>(value)?.draft(kind, interner))
            }
            ("", "ReplicationController") => {
                Object::Workload(typed::<WorkloadManifest<StringMap>>(value)?.read(kind, interner)?)
            }
            _ if is_replicated(group, kind) || (group, kind) == ("batch", "Job") => {
                Object::Workload(typed::<WorkloadManifest>(value)?.read(kind, interner)?)
            }
            ("", "LimitRange") => {
                admission.limit_ranges.insert(metadata()?.id(), typed::<LimitRange>(value)?.checked()?);
                Object::Admission
            }
            ("scheduling.k8s.io", "PriorityClass") => {
                admission.priority_classes.insert(name()?, typed::<PriorityClass>(value)?);
                Object::Admission
            }
            ("node.k8s.io", "RuntimeClass") => {
                admission.runtime_classes.insert(name()?, typed::<RuntimeClass>(value)?);
                Object::Admission
            }
            ("" | "extensions", "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet") => {
                return Err(FieldError::new("apiVersion", "this kind is not in that group; write apps/v1"));
            }
            ("apps", _) if kind != "ControllerRevision" => {
                return Err(unknown_kind(kind, ["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"]));
            }
            ("", _) if did_you_mean(kind, ["Pod", "Node"]).is_some() => {
                return Err(unknown_kind(kind, ["Pod", "Node"]));
            }
            _ => return Ok(None),
        }))
    }

    /// The change that a watched object makes, if it is of a kind that the cluster index holds.
    pub fn change(&mut self, object: Object) -> Option<Change> {
        match object {
            Object::Plain(change) => Some(change),
            Object::Pod(pod) => Some(Change::Pod(pod.id.clone(), self.record(pod))),
            Object::Daemon(id, draft) => Some(Change::Daemon(id, Some(self.daemon(&draft)))),
            Object::Workload(workload) => Some(self.template(&workload)),
            Object::Policy(_) | Object::Admission => None,
        }
    }

    fn record(&mut self, PodObject { id, draft, state }: PodObject) -> Option<PodRecord> {
        state.counts().then(|| state.record(id, self.interner.shape(self.admission.admit(&draft))))
    }

    /// One with no replicas, such as an old revision's ReplicaSet, replaces no pod.
    pub fn template(&self, workload: &Workload) -> Change {
        let requests = (workload.replicas > 0).then(|| self.admission.admit(&workload.draft).requests);
        Change::Template(workload.template_id(), requests)
    }

    pub fn daemon(&self, draft: &Draft) -> Arc<Shape> {
        Arc::new(self.admission.admit(draft))
    }

    pub fn admission(&mut self) -> &mut Admission {
        &mut self.admission
    }

    /// Frees what only objects that are gone were using.
    pub fn sweep(&mut self) {
        self.interner.sweep();
    }
}

/// Only `v1beta2` has the same fields as `v1`. A pod that needs an older object is told that it is missing.
fn dynamic_resource(version: &str, kind: &str, value: &Value) -> Result<Option<Change>, FieldError> {
    let metadata = typed::<Named>(value)?.metadata;
    let (name, id) = (Text::from(&*metadata.name), metadata.id());
    Ok(Some(match kind {
        _ if !matches!(version, "v1" | "v1beta2") => return Ok(None),
        "DeviceClass" => Change::DeviceClass(name, Some(typed::<DeviceClassManifest>(value)?.read())),
        "ResourceClaim" => Change::ResourceClaim(id, Some(Box::new(typed::<ResourceClaimManifest>(value)?.read()?))),
        "ResourceClaimTemplate" => Change::ClaimTemplate(id, Some(typed::<ClaimTemplateManifest>(value)?.read()?)),
        "ResourceSlice" => Change::ResourceSlice(name, Some(typed::<ResourceSliceManifest>(value)?.read())),
        _ => return Ok(None),
    }))
}

fn unknown_kind<const N: usize>(kind: &str, known: [&str; N]) -> FieldError {
    FieldError::new(
        "kind",
        format!(
            "{kind:?} is unknown{}",
            did_you_mean(kind, known).unwrap_or_else(|| format!("; use one of {}", known.join(", ")))
        ),
    )
}

fn custom(group: &str, version: &str, kind: &str, value: &Value) -> Result<Option<Object>, FieldError> {
    // Karpenter's own claims are not Tenon's to read, and its overlays are converted first.
    if group != GROUP && matches!(kind, "NodeClaim" | "Machine" | "NodeOverlay") {
        return Ok(None);
    }
    if version != "v1" {
        return Err(FieldError::new(
            "apiVersion",
            format!("only version v1 of {group} is read; convert the resource to v1"),
        ));
    }
    let class = |launcher, metadata: &Meta, class: NodeClass| {
        let mut class = NodeClass { digest: class_digest(&value["spec"]), source: class_source(value), ..class };
        // Karpenter's status has other fields.
        if let Some(status) = NodeClassStatus::deserialize(&value["status"]).ok().filter(|_| group == GROUP) {
            status.complete(&mut class, metadata.generation);
        }
        Object::Plain(Change::Class(ClassRef { launcher, name: metadata.name.as_str().into() }, Some(class)))
    };
    Ok(Some(match kind {
        "NodePool" => {
            let Custom::<NodePoolSpec> { metadata, spec, .. } = typed(value)?;
            let annotation = |key| value["metadata"]["annotations"][key].as_str().unwrap_or_default();
            let pool = Pool {
                is_rollout_paused: annotation(keys::ROLLOUT_PAUSED).eq_ignore_ascii_case("true"),
                rollout_attempt: annotation(keys::ROLLOUT_RETRY).into(),
                ..spec.read(&metadata.name)?
            };
            Object::Plain(Change::Pool(metadata.name.as_str().into(), Some(pool)))
        }
        "EC2NodeClass" => typed(value)
            .and_then(|it: Custom<EC2NodeClassSpec>| Ok(class(LauncherKind::Ec2, &it.metadata, it.spec.read()?)))?,
        "OutpostNodeClass" => typed(value).and_then(|it: Custom<OutpostNodeClassSpec>| {
            Ok(class(LauncherKind::Outpost, &it.metadata, it.spec.read()?))
        })?,
        "FargateNodeClass" => typed(value)
            .map(|it: Custom<FargateNodeClassSpec>| class(LauncherKind::Fargate, &it.metadata, it.spec.read()))?,
        "NodeClaim" => {
            let Custom::<NodeClaimSpec, NodeClaimStatus> { metadata, spec, status, .. } = typed(value)?;
            Object::Plain(Change::NodeClaim(
                metadata.name.as_str().into(),
                Some(Box::new(spec.read(&metadata, &status.unwrap_or_default()))),
            ))
        }
        "TeamPolicy" => {
            let Custom::<TeamPolicySpec> { metadata, spec, .. } = typed(value)?;
            Object::Policy(spec.read(metadata.namespace(), &metadata.name)?)
        }
        "PlatformPolicy" => {
            let Custom::<PlatformPolicySpec> { metadata, spec, .. } = typed(value)?;
            Object::Policy(spec.read(&metadata.name)?)
        }
        "NodeDeadline" => {
            let Custom::<NodeDeadlineSpec> { metadata, spec, .. } = typed(value)?;
            Object::Plain(Change::Deadline(metadata.name.as_str().into(), Some(spec.read(&metadata))))
        }
        "Headroom" => {
            let Custom::<HeadroomSpec> { metadata, spec, .. } = typed(value)?;
            Object::Plain(Change::Headroom(metadata.id(), Some(spec.read(metadata.namespace(), &metadata.name)?)))
        }
        "NodeOverlay" => {
            let Custom::<NodeOverlaySpec> { metadata, spec, .. } = typed(value)?;
            Object::Plain(Change::Overlay(metadata.name.as_str().into(), Some(spec.read()?)))
        }
        "Commitment" => {
            let Custom::<crate::CommitmentSpec> { metadata, spec, .. } = typed(value)?;
            Object::Plain(Change::Commitment(metadata.name.as_str().into(), Some(spec.read()?)))
        }
        "DisruptionPause" => {
            let Custom::<DisruptionPauseSpec> { metadata, spec, .. } = typed(value)?;
            Object::Plain(Change::Pause(metadata.name.as_str().into(), Some(spec.read())))
        }
        "Decision" | "TeamQuery" => return Ok(None),
        _ => return Err(unknown_kind(kind, CUSTOM_KINDS)),
    }))
}
