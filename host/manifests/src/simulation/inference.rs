//! Works out a workload from its pods, where the input lacks its manifest. A snapshot always does.

use std::sync::Arc;

use tenon_k8s::IDENTITY_LABELS;
use tenon_model::{Labels, Pod, Shape, Storage, Text, Volume, keys};
use tenon_scenario::{DeploymentSpec, JobSpec, Lifecycle, StatefulSetSpec, Workload, WorkloadKind};

/// The pod that is most likely to be of the latest revision.
pub(super) fn newest<'a>(pods: &[&'a Pod]) -> Option<&'a Pod> {
    pods.iter().copied().max_by_key(|pod| (!pod.terminating, pod.node.is_none(), pod.started_at))
}

/// `pods` have one owner, or are one pod that has none. `model` is the newest of them.
pub(super) fn workload(pods: &[&Pod], model: &Pod, lifecycle: Arc<Lifecycle>, storage: &Storage) -> Workload {
    let mut template = template_of(&model.shape);
    let live = pods.iter().filter(|pod| !pod.terminating && !pod.shape.is_detached());
    let mut replicas = (live.count() as u32).max(pods.iter().any(|pod| pod.shape.is_detached()).into());
    let kind = match model.shape.owner_kind() {
        None => WorkloadKind::Pod(None),
        Some("Job") => WorkloadKind::Job(JobSpec::default()),
        Some("StatefulSet") if let Some(ordinals) = pods.iter().map(|pod| ordinal(pod)).collect::<Option<Vec<_>>>() => {
            let first_ordinal = ordinals.iter().copied().min().unwrap_or(0);
            replicas = ordinals.len() as u32;
            let claims = take_claim_templates(&mut template, model.id.name(), storage);
            // Its policy is unknown, and with this one a stuck pod holds up no other.
            let spec = StatefulSetSpec { first_ordinal, is_parallel: true, claims, ..StatefulSetSpec::default() };
            // With a gap in the ordinals, the highest pod must still have a place.
            let span = ordinals.iter().max().map_or(0, |last| last - first_ordinal).saturating_add(1);
            replicas = if span <= replicas.saturating_mul(2) { span } else { replicas };
            WorkloadKind::StatefulSet(spec)
        }
        Some(_) => WorkloadKind::Deployment(DeploymentSpec::default()),
    };
    Workload {
        name: model.shape.workload().unwrap_or_else(|| model.id.to_text()),
        kind,
        template: Arc::new(template),
        template_digest: 0,
        lifecycle,
        replicas: Some(replicas),
        pods: pods.iter().map(|pod| pod.id.clone()).collect(),
    }
}

/// `None` if the pod is not named as a StatefulSet's are.
fn ordinal(pod: &Pod) -> Option<u32> {
    pod.id.as_str().strip_prefix(&*pod.shape.workload()?)?.strip_prefix('-')?.parse().ok()
}

/// Leaves out what was added to this pod alone.
fn template_of(shape: &Shape) -> Shape {
    let without = |labels: &Labels, is_added: &dyn Fn(&str) -> bool| -> Labels {
        labels.iter().filter(|(key, _)| !is_added(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
    };
    let hash = shape.annotations.text(keys::DETACHED_HASH).map(|hash| (keys::TEMPLATE_HASH, hash.clone()));
    let labels = without(&shape.labels, &|key| keys::is_set_by_binding(key) || IDENTITY_LABELS.contains(&key));
    let annotations = without(&shape.annotations, &|key| {
        [keys::DELETION_COST, keys::DETACHED_FROM, keys::DETACHED_HASH].contains(&key)
    });
    let mut template = Shape { labels: labels.with(hash), annotations, ..shape.clone() };
    let is_ephemeral = |volume: &Volume| matches!(volume, Volume::Template { claim: Some(_), .. });
    if shape.owner.is_some() && shape.constraints.volumes.iter().any(is_ephemeral) {
        for volume in &mut Arc::make_mut(&mut template.constraints).volumes {
            if let Volume::Template { claim, .. } = volume {
                *claim = None;
            }
        }
    }
    template
}

/// A claim that is named after the pod came from one of the StatefulSet's templates.
fn take_claim_templates(template: &mut Shape, pod_name: &str, storage: &Storage) -> Vec<(Text, Option<Text>)> {
    let (mut claims, namespace) = (Vec::new(), &template.namespace);
    Arc::make_mut(&mut template.constraints).volumes.retain(|volume| {
        let Volume::Claim(claim) = volume else { return true };
        let Some(name) = claim.strip_suffix(pod_name).and_then(|it| it.strip_suffix('-')) else { return true };
        claims
            .push((name.into(), storage.claims.get(&*format!("{namespace}/{claim}")).and_then(|it| it.class.clone())));
        false
    });
    claims
}
