//! NodePool, which has the fields of Karpenter's.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{Expression, FieldError, Percent, ResourceList, labels, resources};
use tenon_model::{ClassRef, Condition, INSTANCE_LABELS, Pool, Selector, Taint, did_you_mean, is_offering_label, keys};

use crate::common::StatusCondition;
use crate::template::{NodeClassKind, NodeTemplate};
use crate::{DisruptionSpec, PoolHeadroom};

/// A set of nodes that Tenon may launch, and the rules for disrupting them.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "tenon.dev",
    version = "v1",
    kind = "NodePool",
    shortname = "tnp",
    category = "tenon",
    status = "NodePoolStatus"
)]
#[kube(scale(spec_replicas_path = ".spec.replicas", status_replicas_path = ".status.nodes"))]
#[kube(doc = "A set of nodes that Tenon may launch, and the rules for disrupting them.")]
#[kube(printcolumn(name = "Class", type_ = "string", json_path = ".spec.template.spec.nodeClassRef.name"))]
#[kube(printcolumn(name = "Nodes", type_ = "integer", json_path = ".status.nodes"))]
#[kube(printcolumn(name = "Outdated", type_ = "integer", json_path = ".status.rollout.remaining"))]
#[kube(printcolumn(name = "Held", type_ = "integer", json_path = ".status.rollout.held"))]
#[kube(printcolumn(name = "Rollout", type_ = "string", json_path = ".status.rollout.phase"))]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NodePoolSpec {
    pub template: NodeTemplate,
    #[serde(default)]
    pub disruption: DisruptionSpec,
    /// Hard limits on the capacity of all the pool's nodes, by resource, and on their number, as `nodes`.
    #[serde(default)]
    pub limits: ResourceList,
    /// A pod goes to the pool of highest weight that can take it. Among equal weights, price decides.
    #[schemars(range(min = 1, max = 100))]
    pub weight: Option<u32>,
    /// A fixed number of nodes, whatever the pods need. Such a pool is never consolidated.
    #[schemars(range(max = 10_000))]
    pub replicas: Option<u32>,
    /// Room that is kept free on the pool's nodes.
    pub headroom: Option<PoolHeadroom>,
    /// The most that preferences may add to a node's price. Unlimited if absent.
    pub max_premium: Option<Percent>,
    /// Takes over the nodes of one of Karpenter's pools, by replacing them as if they had drifted.
    pub handover: Option<HandoverSpec>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HandoverSpec {
    /// The name of Karpenter's pool. Nothing happens until its limit on cpu is 0.
    pub from: String,
    /// While true, the nodes that are left are open to pods, and Karpenter's alone.
    #[serde(default)]
    pub paused: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct NodePoolStatus {
    /// Launched and in flight.
    pub nodes: u32,
    /// The capacity of those nodes.
    pub resources: ResourceList,
    pub rollout: RolloutStatus,
    pub conditions: Vec<StatusCondition>,
}

/// The progress of replacing the pool's drifted and expired nodes.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RolloutStatus {
    /// While a new image or template is rolled out: Waiting, Canary, Soaking, Rolling, Paused or Stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    /// When the canary will have proved itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soak_until: Option<crate::Moment>,
    /// The nodes that are still to be replaced.
    pub remaining: u32,
    /// Of those, the ones whose pods are being moved.
    pub moving: u32,
    /// The ones that are closed, and wait for their remaining pods' windows.
    pub staged: u32,
    /// The ones that a budget, a PodDisruptionBudget, an annotation or a policy holds.
    pub held: u32,
}

impl NodePoolSpec {
    pub(crate) fn read(&self, name: &str) -> Result<Pool, FieldError> {
        let template = &self.template.spec;
        if self.replicas.is_some() && matches!(template.node_class_ref.kind, NodeClassKind::Fargate) {
            return Err(FieldError::new("spec.replicas", "Fargate has no nodes without pods; remove the field"));
        }
        if self.replicas.is_some() && self.limits.keys().any(|resource| resource != keys::NODES) {
            return Err(FieldError::new("spec.limits", "a pool with replicas may limit only nodes; remove the others"));
        }
        if self.disruption.canary.as_ref().is_some_and(|it| it.after.as_deref() == Some(name)) {
            return Err(FieldError::new("spec.disruption.canary.after", "a pool cannot follow itself; name another"));
        }
        if self.weight.is_some_and(|weight| weight > 100) {
            return Err(FieldError::new("spec.weight", "it is too large; write 1 to 100"));
        }
        for (index, expression) in template.requirements.iter().enumerate() {
            check_requirement(expression).map_err(|(field, message)| {
                FieldError::new(format!("spec.template.spec.requirements[{index}].{field}"), message)
            })?;
        }
        // A well-known label in the template narrows the offerings; it must never relabel them.
        let (narrowing, own): (Vec<_>, Vec<_>) = self
            .template
            .metadata
            .labels
            .iter()
            .partition(|(key, _)| is_offering_label(key) || keys::canonical(key) == keys::OS);
        if let Some((key, _)) = own.iter().find(|(key, _)| is_reserved(key) || keys::is_set_by_aws(key)) {
            return Err(FieldError::new(
                format!("spec.template.metadata.labels.{key}"),
                "Tenon or AWS sets this label; remove it",
            ));
        }
        let narrowing = narrowing.into_iter().map(|(key, value)| tenon_model::Requirement::equals(&**key, &*value.0));
        let min_values = template
            .requirements
            .iter()
            .filter_map(|it| Some((keys::canonical(&it.key).into(), it.min_values? as usize)));
        Ok(Pool {
            name: name.into(),
            class: ClassRef::from(&template.node_class_ref),
            weight: self.weight.unwrap_or(0),
            replicas: self.replicas.map(|count| super::headroom::checked(count, "spec.replicas")).transpose()?,
            headroom: self.headroom.as_ref().map(|it| it.read(template, name)).transpose()?.unwrap_or_default(),
            labels: own.into_iter().map(|(key, value)| (&**key, &*value.0)).collect(),
            annotations: labels(&self.template.metadata.annotations),
            requirements: Selector(
                template.requirements.iter().map(Expression::requirement).chain(narrowing).collect(),
            ),
            min_values: min_values.collect(),
            taints: template.taints.iter().map(Taint::from).collect(),
            startup_taints: template.startup_taints.iter().map(Taint::from).collect(),
            limits: resources(&self.limits),
            max_premium: self.max_premium.as_ref().map(Percent::share),
            disruption: self.disruption.read(template)?,
            handover: self.handover.as_ref().filter(|it| !it.paused).map(|it| it.from.as_str().into()),
            predecessor: self.handover.as_ref().map(|it| it.from.as_str().into()),
            fields: self.template.fields(),
            digest: self.template.digest(),
            ..Pool::default()
        })
    }
}

/// The labels that Tenon sets itself.
pub(crate) const RESERVED_LABELS: [&str; 3] = [keys::HOSTNAME, keys::POOL, keys::KARPENTER_POOL];

fn is_reserved(key: &str) -> bool {
    RESERVED_LABELS.contains(&key)
}

fn check_requirement(expression: &Expression) -> Result<(), (&'static str, String)> {
    let key = &*expression.key;
    if is_reserved(key) {
        return Err(("key", format!("Tenon sets {key} itself; remove the requirement")));
    }
    let requirement = expression.requirement();
    let are_partitions = |values: &[tenon_model::Text]| values.iter().all(|it| matches!(it.parse(), Ok(1..=7_u8)));
    let lists_partitions = matches!(&requirement.condition, Condition::In(values) if are_partitions(values));
    if key == keys::PARTITION && !lists_partitions && !requirement.admits(None) {
        return Err(("values", "use the operator In, and list the partitions to use, from 1 to 7".into()));
    }
    if !is_offering_label(key) && keys::canonical(key) != keys::OS && key != keys::PARTITION {
        let well_known = INSTANCE_LABELS.iter().map(|(key, _)| *key).chain([
            keys::ZONE,
            keys::REGION,
            keys::CAPACITY_TYPE,
            keys::OS,
        ]);
        let meant = did_you_mean(key, well_known)
            .filter(|_| ["karpenter.", "kubernetes.io/"].iter().any(|domain| key.contains(domain)));
        let is_fact = keys::is_set_by_aws(key) || key.starts_with("karpenter.sh/");
        if is_fact && !requirement.admits(None)
            || (meant.is_some() && !keys::is_set_by_aws(key) && !key.starts_with("node-role."))
        {
            return Err((
                "key",
                format!(
                    "no offering has the label {key}{}",
                    meant.unwrap_or_else(|| "; remove the requirement".into())
                ),
            ));
        }
    }
    let known: &[&str] = match keys::canonical(key) {
        keys::CAPACITY_TYPE => &tenon_model::CAPACITY_TYPES,
        keys::ARCH => &["amd64", "arm64"],
        _ => &[],
    };
    if let Some(unknown) = expression.values.iter().find(|value| !known.is_empty() && !known.contains(&&*value.0)) {
        return Err(("values", format!("{:?} is unknown; use {}", unknown.0, known.join(" or "))));
    }
    match (&requirement.condition, expression.min_values) {
        (Condition::In(values), Some(least)) if least as usize > values.len() => {
            Err(("minValues", format!("only {} values are listed; lower it or list more", values.len())))
        }
        _ => Ok(()),
    }
}
