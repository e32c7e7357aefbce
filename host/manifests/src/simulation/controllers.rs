//! Reads a workload's manifest for what its controller does over time.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::SignedDuration;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use serde::Deserialize;
use serde_json::{Value, json};
use tenon_crd::{Object, Reader};
use tenon_k8s::{ClaimManifest, FieldError, MOST_PODS, Meta, Word, is_replicated, typed};
use tenon_model::{Portion, Recurrence, keys};
use tenon_scenario::{
    ConcurrencyPolicy, CronJobSpec, DeploymentSpec, JobSpec, StatefulSetSpec, Strategy, Workload, WorkloadKind,
};

use super::lifecycle::{PodSettings, seconds, within};

#[derive(Deserialize)]
struct Manifest<Spec> {
    metadata: Meta,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Replicated {
    replicas: Option<u32>,
    min_ready_seconds: u32,
    paused: bool,
    strategy: Update<DeploymentStrategy>,
    update_strategy: Update<StatefulSetStrategy>,
    pod_management_policy: PodManagement,
    volume_claim_templates: Vec<ClaimManifest>,
    ordinals: Ordinals,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Update<Type> {
    r#type: Type,
    rolling_update: RollingUpdate,
}

#[derive(Default, Deserialize, PartialEq)]
enum DeploymentStrategy {
    #[default]
    RollingUpdate,
    Recreate,
}

#[derive(Default, Deserialize, PartialEq)]
enum StatefulSetStrategy {
    #[default]
    RollingUpdate,
    OnDelete,
}

#[derive(Default, Deserialize, PartialEq)]
enum PodManagement {
    #[default]
    OrderedReady,
    Parallel,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct RollingUpdate {
    max_surge: Option<Bound>,
    max_unavailable: Option<tenon_k8s::Portion>,
    partition: u32,
}

/// Unlike other portions, a surge may pass 100%.
#[derive(Deserialize)]
#[serde(try_from = "Word")]
struct Bound(Portion);

impl TryFrom<Word> for Bound {
    type Error = String;

    fn try_from(Word(text): Word) -> Result<Self, String> {
        let portion = match text.strip_suffix('%') {
            Some(percent) => percent.parse::<u16>().map(|percent| Portion::Percent(percent.into())),
            None => text.parse().map(Portion::Count),
        };
        portion.map(Self).map_err(|_| format!("{text:?} is no count or percentage; write one such as 1 or 25%"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Job {
    parallelism: Option<u32>,
    completions: Option<u32>,
    active_deadline_seconds: Option<u32>,
    backoff_limit: Option<u32>,
    pod_failure_policy: Option<Value>,
    pod_replacement_policy: Option<String>,
    suspend: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CronJob {
    schedule: String,
    time_zone: Option<String>,
    concurrency_policy: Option<Concurrency>,
    starting_deadline_seconds: Option<u32>,
    #[serde(default)]
    suspend: bool,
    job_template: JobTemplate,
}

#[derive(Deserialize)]
enum Concurrency {
    Allow,
    Forbid,
    Replace,
}

#[derive(Deserialize)]
struct JobTemplate {
    spec: Value,
}

pub(super) fn time_zone(name: Option<&str>) -> Result<TimeZone, FieldError> {
    let zone = TimeZoneDatabase::bundled().get(name.unwrap_or("UTC"));
    zone.map_err(|_| FieldError::new("spec.timeZone", "it is unknown; write an IANA name such as Europe/Paris"))
}

pub(super) fn is_workload(value: &Value) -> bool {
    let group = value["apiVersion"].as_str().and_then(|it| it.split_once('/')).map_or("", |(group, _)| group);
    let kind = value["kind"].as_str().unwrap_or_default();
    is_replicated(group, kind) || matches!((group, kind), ("batch", "Job" | "CronJob"))
}

/// `meek_classes` are the PriorityClasses that never preempt.
pub(super) fn read(
    value: &Value,
    reader: &mut Reader,
    meek_classes: &BTreeSet<String>,
) -> Result<Workload, FieldError> {
    if value["kind"] == "CronJob" {
        return cron_job(value, reader, meek_classes);
    }
    let (metadata, replicas, kind) = if value["kind"] == "Job" { job(value)? } else { replicated(value)? };
    if replicas.is_some_and(|replicas| u64::from(replicas) > MOST_PODS) {
        return Err(FieldError::new("spec", format!("at most {MOST_PODS} pods can be simulated; ask for fewer")));
    }
    // Its controller adds this label, and `matchLabelKeys` may name it.
    let mut labelled = value.clone();
    let key = match value["kind"].as_str() {
        Some("Deployment") => Some(keys::TEMPLATE_HASH),
        Some("Rollout") => Some(keys::ROLLOUT_HASH),
        Some("StatefulSet") => Some(keys::REVISION_HASH),
        _ => None,
    };
    if let Some((key, Value::Object(labels))) = key.zip(labelled.pointer_mut("/spec/template/metadata/labels")) {
        labels.insert(key.into(), "r0".into());
    }
    let Some(Object::Workload(read)) = reader.read(&labelled)? else {
        return Err(FieldError::new("kind", "this is no workload"));
    };
    let mut template = value["spec"]["template"].clone();
    template.sort_all_objects();
    let shape = reader.admission().admit(&read.draft);
    tenon_machine::check_pod_times(&shape).map_err(|why| FieldError::new("spec.template.metadata.annotations", why))?;
    Ok(Workload {
        name: metadata.id(),
        kind,
        template: Arc::new(shape),
        template_digest: tenon_model::template_digest(&template.to_string()),
        lifecycle: Arc::new(PodSettings::read(&template).map_err(within("spec.template"))?.lifecycle(meek_classes)),
        replicas: if metadata.deletion_timestamp.is_some() { Some(0) } else { replicas },
        pods: Vec::new(),
    })
}

fn replicated(value: &Value) -> Result<(Meta, Option<u32>, WorkloadKind), FieldError> {
    let Manifest::<Replicated> { metadata, spec } = typed(value)?;
    let min_ready = seconds(spec.min_ready_seconds);
    let kind = if value["kind"] == "StatefulSet" {
        let Update { r#type, rolling_update } = spec.update_strategy;
        WorkloadKind::StatefulSet(StatefulSetSpec {
            first_ordinal: spec.ordinals.start,
            is_parallel: spec.pod_management_policy == PodManagement::Parallel,
            updates_on_delete: r#type == StatefulSetStrategy::OnDelete,
            partition: rolling_update.partition,
            max_unavailable: rolling_update.max_unavailable.map(|most| most.value()),
            min_ready,
            claims: spec
                .volume_claim_templates
                .iter()
                .map(|it| (it.metadata.name.as_str().into(), it.class()))
                .collect(),
        })
    } else {
        let RollingUpdate { max_surge, max_unavailable, .. } = spec.strategy.rolling_update;
        let strategy = match spec.strategy.r#type {
            DeploymentStrategy::Recreate => Strategy::Recreate,
            DeploymentStrategy::RollingUpdate => Strategy::RollingUpdate {
                max_surge: max_surge.map_or(Strategy::DEFAULT_BOUND, |most| most.0),
                max_unavailable: max_unavailable.map_or(Strategy::DEFAULT_BOUND, |most| most.value()),
            },
        };
        WorkloadKind::Deployment(DeploymentSpec { strategy, min_ready, is_paused: spec.paused })
    };
    Ok((metadata, spec.replicas, kind))
}

fn job(value: &Value) -> Result<(Meta, Option<u32>, WorkloadKind), FieldError> {
    let Manifest::<Job> { metadata, spec } = typed(value)?;
    let succeeded = value["status"]["succeeded"].as_u64().map_or(0, |count| count.try_into().unwrap_or(u32::MAX));
    // With neither field, one pod must succeed.
    let completions = spec.completions.or(spec.parallelism.is_none().then_some(1));
    let rules = spec.pod_failure_policy.iter().flat_map(|policy| policy["rules"].as_array()).flatten();
    let mut ignored =
        rules.filter(|rule| rule["action"] == "Ignore").flat_map(|it| it["onPodConditions"].as_array()).flatten();
    let job = JobSpec {
        completions: completions.map(|completions| completions.saturating_sub(succeeded)),
        active_deadline: spec.active_deadline_seconds.map(seconds),
        backoff_limit: Some(spec.backoff_limit.unwrap_or(6)),
        ignores_disruptions: ignored.any(|condition| condition["type"] == "DisruptionTarget"),
        awaits_termination: spec.pod_failure_policy.is_some()
            || spec.pod_replacement_policy.as_deref() == Some("Failed"),
        is_suspended: spec.suspend,
    };
    Ok((metadata, Some(spec.parallelism.unwrap_or(1)), WorkloadKind::Job(job)))
}

fn cron_job(value: &Value, reader: &mut Reader, meek_classes: &BTreeSet<String>) -> Result<Workload, FieldError> {
    let Manifest::<CronJob> { spec, .. } = typed(value)?;
    let schedule = Recurrence::new(&spec.schedule, time_zone(spec.time_zone.as_deref())?, SignedDuration::ZERO);
    let schedule = schedule.map_err(|why| FieldError::new("spec.schedule", why))?;
    let job = json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": value["metadata"], "spec": spec.job_template.spec,
    });
    let in_template = |it: FieldError| if it.field.starts_with("spec") { within("spec.jobTemplate")(it) } else { it };
    let mut workload = read(&job, reader, meek_classes).map_err(in_template)?;
    if let WorkloadKind::Job(job) = workload.kind {
        workload.kind = WorkloadKind::CronJob(Box::new(CronJobSpec {
            schedule,
            concurrency: match spec.concurrency_policy {
                None | Some(Concurrency::Allow) => ConcurrencyPolicy::Allow,
                Some(Concurrency::Forbid) => ConcurrencyPolicy::Forbid,
                Some(Concurrency::Replace) => ConcurrencyPolicy::Replace,
            },
            starting_deadline: spec.starting_deadline_seconds.map(seconds),
            is_suspended: spec.suspend,
            job,
        }));
    }
    let template = Arc::make_mut(&mut workload.template);
    template.owner = template.owner.as_ref().map(|job| format!("Cron{job}").into());
    Ok(workload)
}
