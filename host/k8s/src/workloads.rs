//! Deployments, StatefulSets, Jobs and their like, which stand for the pods that the input lacks.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use serde::Deserialize;
use tenon_model::{Pod, Selector, Shape, Templates, Text, Volume};

use crate::error::FieldError;
use crate::{Admission, ClaimManifest, Draft, Interner, LabelSelector, Meta, PodTemplate, StringMap, equalities};

/// Far above any cluster, and low enough to plan in seconds.
pub const MOST_PODS: u64 = 2_000_000;

/// The labels that tell a StatefulSet's pods apart: by name, and by ordinal.
pub const IDENTITY_LABELS: [&str; 2] = ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

/// Whether objects of this API group and kind keep a number of pods of one template running.
pub fn is_replicated(group: &str, kind: &str) -> bool {
    matches!(
        (group, kind),
        ("apps", "Deployment" | "ReplicaSet" | "StatefulSet")
            | ("", "ReplicationController")
            | ("argoproj.io", "Rollout")
    )
}

/// A ReplicationController's selector is a [`StringMap`].
#[derive(Deserialize)]
pub struct WorkloadManifest<S = LabelSelector> {
    metadata: Meta,
    spec: WorkloadSpec<S>,
    #[serde(default)]
    status: JobStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkloadSpec<S> {
    template: PodTemplate,
    selector: Option<S>,
    replicas: Option<u32>,
    #[serde(default)]
    volume_claim_templates: Vec<ClaimManifest>,
    #[serde(default)]
    ordinals: Ordinals,
    parallelism: Option<u32>,
    completions: Option<u32>,
    #[serde(default)]
    suspend: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JobStatus {
    succeeded: u32,
    conditions: Vec<JobCondition>,
}

#[derive(Deserialize)]
struct JobCondition {
    r#type: String,
    status: crate::scalars::Word,
}

pub struct Workload {
    name: String,
    pub draft: Draft,
    /// Its own controller, as `KIND/NAME`.
    parent: Option<String>,
    selector: Selector,
    pub replicas: u32,
    /// Whether its manifest leaves the replicas to an autoscaler.
    pub omits_replicas: bool,
    first_ordinal: u32,
    /// A StatefulSet's claim templates: each one's name, and its volume.
    claims: Vec<(String, Volume)>,
}

impl WorkloadManifest<StringMap> {
    /// With no selector, a ReplicationController selects its template's labels.
    pub fn read(self, kind: &str, interner: &mut Interner) -> Result<Workload, FieldError> {
        let selector = equalities(self.spec.selector.as_ref().unwrap_or(self.spec.template.labels()));
        self.with_selector(selector, kind, interner)
    }
}

impl WorkloadManifest {
    pub fn read(self, kind: &str, interner: &mut Interner) -> Result<Workload, FieldError> {
        let selector = self.spec.selector.as_ref().map_or_else(Selector::nothing, LabelSelector::selector);
        self.with_selector(selector, kind, interner)
    }
}

impl<S> WorkloadManifest<S> {
    pub fn draft(&self, kind: &str, interner: &mut Interner) -> Draft {
        self.spec.template.draft(self.metadata.namespace(), format!("{kind}/{}", self.metadata.name), interner)
    }

    fn with_selector(self, selector: Selector, kind: &str, interner: &mut Interner) -> Result<Workload, FieldError> {
        let (draft, spec) = (self.draft(kind, interner), &self.spec);
        let replicas = if kind == "Job" { self.running_job_pods() } else { spec.replicas.unwrap_or(1) };
        if u64::from(replicas) > MOST_PODS {
            return Err(FieldError::new(
                if kind == "Job" { "spec.parallelism" } else { "spec.replicas" },
                format!("Tenon plans for at most {MOST_PODS} pods; lower it"),
            ));
        }
        Ok(Workload {
            draft,
            parent: self.metadata.owner(),
            selector,
            omits_replicas: kind != "Job" && spec.replicas.is_none(),
            replicas: if self.metadata.deletion_timestamp.is_some() { 0 } else { replicas },
            first_ordinal: spec.ordinals.start,
            claims: spec
                .volume_claim_templates
                .iter()
                .map(|claim| (claim.metadata.name.clone(), claim.as_template(None)))
                .collect(),
            name: self.metadata.name,
        })
    }

    fn running_job_pods(&self) -> u32 {
        let ended = self
            .status
            .conditions
            .iter()
            .any(|it| matches!(&*it.r#type, "Complete" | "Failed") && it.status.0 == "True");
        let wanted = match self.spec.completions {
            _ if ended || self.spec.suspend => 0,
            Some(completions) => completions.saturating_sub(self.status.succeeded),
            None if self.status.succeeded > 0 => 0,
            None => u32::MAX,
        };
        wanted.min(self.spec.parallelism.unwrap_or(1))
    }
}

/// The pods that the workloads would add to those that exist, named `NAME-0`, `NAME-1` and so on.
/// `existing` has each shape with its number of live pods.
pub fn missing_pods(
    workloads: &[&Workload],
    existing: &[(Arc<Shape>, u32)],
    is_taken: impl Fn(&str) -> bool,
    admission: &Admission,
) -> Vec<Pod> {
    if workloads.is_empty() {
        return Vec::new();
    }
    let owners: AHashSet<(&str, &str)> =
        workloads.iter().filter_map(|it| Some((&*it.draft.namespace, it.draft.owner.as_deref()?))).collect();
    let parents: AHashMap<(&str, &str), &str> = workloads
        .iter()
        .filter_map(|it| Some(((&*it.draft.namespace, it.draft.owner.as_deref()?), it.parent.as_deref()?)))
        .collect();
    let mut owned = AHashMap::<(&str, &str), u32>::new();
    let mut strays = AHashMap::<&str, Vec<(&Shape, u32)>>::new();
    for (shape, count) in existing {
        let namespace = &*shape.namespace;
        let mut lineage = shape
            .owner
            .as_deref()
            .into_iter()
            .flat_map(|owner| [Some(owner), parents.get(&(namespace, owner)).copied()])
            .flatten();
        match lineage.rfind(|owner| owners.contains(&(namespace, owner))) {
            Some(owner) => *owned.entry((namespace, owner)).or_default() += count,
            // Pods written by hand often name no owner, or one that the input lacks.
            None if shape.owner.is_none() || shape.is_in_a_replica_set() => {
                strays.entry(namespace).or_default().push((shape, *count))
            }
            None => {}
        }
    }

    let mut pods = Vec::new();
    // A StatefulSet's names matter, so a workload of another kind with the same name begins after them.
    let mut next_ordinals: AHashMap<(&str, &str), u64> = (workloads.iter().filter(|it| it.is_stateful()))
        .map(|it| ((&*it.draft.namespace, &*it.name), u64::from(it.first_ordinal) + u64::from(it.replicas)))
        .collect();
    for workload in workloads {
        let (namespace, owner) = (&*workload.draft.namespace, workload.draft.owner.as_deref().unwrap_or_default());
        if workload.parent.as_deref().is_some_and(|parent| owners.contains(&(namespace, parent))) {
            continue;
        }
        let adopted =
            strays.get(namespace).into_iter().flatten().filter(|(shape, _)| workload.selector.matches(&shape.labels));
        let present =
            owned.get(&(namespace, owner)).copied().unwrap_or(0) + adopted.map(|(_, count)| count).sum::<u32>();
        if present >= workload.replicas {
            continue;
        }
        let shape = Arc::new(admission.admit(&workload.draft));
        let ordinal = match workload.is_stateful() {
            true => &mut u64::from(workload.first_ordinal),
            false => next_ordinals.entry((namespace, &workload.name)).or_default(),
        };
        let mut id = format!("{namespace}/{}-", workload.name);
        let stem = id.len();
        for _ in present..workload.replicas {
            loop {
                id.truncate(stem);
                id.push_str(&ordinal.to_string());
                *ordinal += 1;
                if !is_taken(&id) {
                    break;
                }
            }
            let shape = workload.member(&shape, &id[namespace.len() + 1..], *ordinal - 1);
            pods.push(Pod::pending(id.as_str().into(), shape));
        }
    }
    pods
}

/// A StatefulSet's template, with the labels of one of its pods.
pub fn with_identity(template: &Shape, pod_name: &str, ordinal: u64) -> Shape {
    let labels = IDENTITY_LABELS.into_iter().zip([pod_name.to_owned(), ordinal.to_string()]);
    Shape { labels: template.labels.with(labels), ..template.clone() }
}

impl Workload {
    /// Its key among the [`Templates`].
    pub fn template_id(&self) -> Text {
        Templates::id(&self.draft.namespace, self.draft.owner.as_deref().unwrap_or_default())
    }

    fn is_stateful(&self) -> bool {
        self.draft.owner.as_deref().is_some_and(|owner| owner.starts_with("StatefulSet/"))
    }

    fn member(&self, template: &Arc<Shape>, pod_name: &str, ordinal: u64) -> Arc<Shape> {
        if !self.is_stateful() {
            return template.clone();
        }
        let mut shape = with_identity(template, pod_name, ordinal);
        let volume = |(name, template): &(String, Volume)| {
            let mut volume = template.clone();
            if let Volume::Template { claim, .. } = &mut volume {
                *claim = Some(format!("{name}-{pod_name}").into());
            }
            volume
        };
        if !self.claims.is_empty() {
            Arc::make_mut(&mut shape.constraints).volumes.extend(self.claims.iter().map(volume));
        }
        Arc::new(shape)
    }
}
