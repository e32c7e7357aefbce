//! The format of `cases.yaml`, and the questions that its cases stand for.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_k8s::{FieldError, Quantity, Word};
use tenon_model::{Catalog, DRIFT_CAUSES, DriftFacts, Labels, NodeFacts, PricedNode, Replicas, Shape, did_you_mean};
use tenon_policy::wire::{self, Reads};
use tenon_policy::{Question, wit};

use super::expect::Expectation;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(default)]
    config: Map<String, Value>,
    #[serde(default)]
    data: BTreeMap<String, Word>,
    instances: Option<CatalogQuestion>,
    pricing: Option<CatalogQuestion>,
    maintenance: Option<MaintenanceQuestion>,
    consolidation: Option<ConsolidationQuestion>,
    limits: Option<LimitsQuestion>,
    #[serde(default)]
    pub expect: Expectation,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CatalogQuestion {
    workloads: Option<Vec<Workload>>,
    instance_types: Option<Vec<String>>,
    zones: Option<Vec<String>>,
    capacity_types: Option<Vec<String>>,
    pool: Option<String>,
    launcher: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MaintenanceQuestion {
    now: Timestamp,
    reason: Option<String>,
    workloads: Option<Vec<Workload>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConsolidationQuestion {
    now: Timestamp,
    #[serde(default)]
    removed: Vec<Node>,
    #[serde(default)]
    added: Vec<Node>,
    workloads: Option<Vec<Workload>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitsQuestion {
    namespace: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Drift {
    cause: String,
    image: Option<Image>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Image {
    id: String,
    created_at: Option<Timestamp>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Workload {
    namespace: Option<String>,
    owner: Option<String>,
    labels: BTreeMap<String, Word>,
    annotations: BTreeMap<String, Word>,
    requests: BTreeMap<String, Quantity>,
    priority: i32,
    replicas: Option<u32>,
    ready_replicas: Option<u32>,
    rolling_out: bool,
    deadline: Option<Timestamp>,
    drift: Option<Drift>,
    pods: Vec<Pod>,
    evicted_at: Vec<Timestamp>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Pod {
    name: String,
    node: String,
    started_at: Option<Timestamp>,
    destination: Option<Node>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Node {
    name: String,
    instance_type: String,
    price_per_hour: f64,
    created_at: Option<Timestamp>,
    pool: String,
    zone: String,
    capacity_type: String,
}

impl Case {
    pub fn inherit(&mut self, version: &tenon_policy::Version) {
        for (name, value) in serde_json::from_str::<Map<String, Value>>(&version.config).unwrap_or_default() {
            self.config.entry(name).or_insert(value);
        }
        for (key, text) in &version.data {
            self.data.entry(key.clone()).or_insert_with(|| Word(text.as_str().into()));
        }
    }

    pub fn config(&self) -> String {
        Value::Object(self.config.clone()).to_string()
    }

    fn workloads(&self) -> impl Iterator<Item = &Workload> {
        let lists = [
            self.instances.as_ref().map(|it| &it.workloads),
            self.maintenance.as_ref().map(|it| &it.workloads),
            self.consolidation.as_ref().map(|it| &it.workloads),
        ];
        lists.into_iter().flatten().flatten().flatten()
    }

    /// The workload fields that the case supplies and the policy is not sent, as `reads` spells them.
    pub fn unread(&self, reads: &Reads) -> BTreeSet<String> {
        let supplied = |it: &Workload| {
            let whole = [
                ("namespace", it.namespace.is_some()),
                ("owner", it.owner.is_some()),
                ("requests", !it.requests.is_empty()),
                ("priority", it.priority != 0),
                ("replicas", it.replicas.is_some() || it.ready_replicas.is_some() || it.rolling_out),
                ("deadline", it.deadline.is_some()),
                ("drift", it.drift.is_some()),
            ];
            let whole = whole.into_iter().filter(|(_, is_given)| *is_given).map(|(field, _)| field.to_owned());
            let labels = it.labels.keys().map(|key| format!("labels/{key}"));
            Vec::from_iter(whole.chain(labels).chain(it.annotations.keys().map(|key| format!("annotations/{key}"))))
        };
        self.workloads().flat_map(supplied).filter(|field| !reads.includes(field)).collect()
    }

    /// Refuses a question that Tenon would never ask, as its answer proves nothing.
    fn check(&self) -> Result<(), FieldError> {
        for (hook, it) in [("instances", &self.instances), ("pricing", &self.pricing)] {
            let Some(it) = it else { continue };
            not_empty(hook, "workloads", &it.workloads)?;
            not_empty(hook, "instanceTypes", &it.instance_types)?;
            not_empty(hook, "zones", &it.zones)?;
            not_empty(hook, "capacityTypes", &it.capacity_types)?;
            among(hook, "capacityTypes", it.capacity_types.iter().flatten(), &tenon_model::CAPACITY_TYPES)?;
            among(hook, "launcher", it.launcher.iter(), &["ec2", "outpost", "fargate"])?;
        }
        let causes = self.workloads().filter_map(|it| Some(&it.drift.as_ref()?.cause));
        among("maintenance", "workloads", causes, &DRIFT_CAUSES)?;
        self.maintenance.iter().try_for_each(|it| {
            not_empty("maintenance", "workloads", &it.workloads)?;
            among(
                "maintenance",
                "reason",
                it.reason.iter(),
                &["Empty", "Underutilized", "Drifted", "Expired", "Unhealthy"],
            )
        })
    }

    /// `None` for a case that only loads its config. An error's field is relative to the case.
    pub fn question(&self, reads: &Reads, catalog: &Catalog) -> Result<Option<Question>, FieldError> {
        self.check()?;
        let several = || FieldError::new("", "the case asks several hooks; make a case for each");
        let (config, extra) = (
            self.config(),
            wire::data(&self.data.iter().map(|(key, text)| (key.clone(), text.0.to_string())).collect()),
        );
        Ok(Some(match (&self.instances, &self.pricing, &self.maintenance, &self.consolidation) {
            (None, None, None, None) => match &self.limits {
                None => return Ok(None),
                Some(it) => Question::Limits(wit::LimitsRequest {
                    config,
                    namespace: it.namespace.clone().unwrap_or("default".into()),
                    extra,
                }),
            },
            _ if self.limits.is_some() => return Err(several()),
            (Some(it), None, None, None) => Question::Instances(wit::InstancesRequest {
                config,
                workloads: described(&it.workloads, reads, None).0,
                catalog: it.catalog("instances", catalog)?,
                extra,
            }),
            (None, Some(it), None, None) => {
                Question::Pricing(wit::PricingRequest { config, catalog: it.catalog("pricing", catalog)?, extra })
            }
            (None, None, Some(it), None) => {
                let ((workloads, pods, _), reason) =
                    (described(&it.workloads, reads, None), it.reason.clone().unwrap_or("Drifted".into()));
                Question::Maintenance(wit::MaintenanceRequest {
                    config,
                    now: it.now.as_second(),
                    reason,
                    workloads,
                    pods,
                    extra,
                })
            }
            (None, None, None, Some(it)) => {
                let only_added = it.added.first().filter(|_| it.added.len() == 1);
                let (workloads, pods, recent_evictions) = described(&it.workloads, reads, only_added);
                let price = |nodes: &[Node]| nodes.iter().map(|node| node.price_per_hour).sum::<f64>();
                let [removed, added] =
                    [&it.removed, &it.added].map(|nodes| nodes.iter().map(|it| wire::node(&it.priced())).collect());
                let savings_per_hour = price(&it.removed) - price(&it.added);
                Question::Consolidation(wit::ConsolidationRequest {
                    config,
                    now: it.now.as_second(),
                    removed,
                    added,
                    savings_per_hour,
                    workloads,
                    pods,
                    recent_evictions,
                    extra,
                })
            }
            _ => return Err(several()),
        }))
    }
}

fn not_empty<T>(hook: &str, field: &str, list: &Option<Vec<T>>) -> Result<(), FieldError> {
    match list.as_deref() {
        Some([]) => Err(FieldError::new(format!("{hook}.{field}"), "it is empty; add an item, or leave the field out")),
        _ => Ok(()),
    }
}

fn among<'a>(
    hook: &str,
    field: &str,
    mut given: impl Iterator<Item = &'a String>,
    known: &[&str],
) -> Result<(), FieldError> {
    given.find(|word| !known.contains(&word.as_str())).map_or(Ok(()), |word| {
        Err(FieldError::new(
            format!("{hook}.{field}"),
            format!("{word:?} is unknown; write one of {}", known.join(", ")),
        ))
    })
}

fn described(
    workloads: &Option<Vec<Workload>>,
    reads: &Reads,
    default_destination: Option<&Node>,
) -> (Vec<wit::Workload>, Vec<wit::Pod>, Vec<wit::Eviction>) {
    let (mut described, mut pods, mut evictions) = (Vec::new(), Vec::new(), Vec::new());
    for (workload, it) in (0..).zip(workloads.clone().unwrap_or_else(|| vec![Workload::default()])) {
        let labels =
            |map: &BTreeMap<String, Word>| map.iter().map(|(key, value)| (&**key, &*value.0)).collect::<Labels>();
        let shape = Shape {
            namespace: it.namespace.as_deref().unwrap_or("default").into(),
            owner: Some(it.owner.as_deref().unwrap_or("Deployment/app").into()),
            labels: labels(&it.labels),
            annotations: labels(&it.annotations),
            requests: it.requests.iter().map(|(name, quantity)| (name, quantity.amount(name))).collect(),
            priority: it.priority,
            ..Shape::default()
        };
        described.push(reads.workload(&shape, &it.facts()));
        pods.extend(it.pods.into_iter().map(|pod| {
            wit::Pod {
                name: pod.name,
                workload,
                node: pod.node,
                started_at: pod.started_at.map(Timestamp::as_second),
                extra: pod
                    .destination
                    .as_ref()
                    .or(default_destination)
                    .map(|node| wire::destination(&node.priced()))
                    .unwrap_or_default(),
            }
        }));
        evictions.extend(it.evicted_at.iter().map(|at| wit::Eviction {
            workload,
            at: at.as_second(),
            extra: Vec::new(),
        }));
    }
    (described, pods, evictions)
}

impl CatalogQuestion {
    fn catalog(&self, hook: &str, known: &Catalog) -> Result<wit::Catalog, FieldError> {
        let find = |name: &String| {
            let meant =
                || did_you_mean(name, known.types.iter().map(|it| &*it.name)).unwrap_or("; correct the name".into());
            known.get(name).cloned().ok_or_else(|| {
                FieldError::new(
                    format!("{hook}.instanceTypes"),
                    format!("the catalog has no instance type {name:?}{}", meant()),
                )
            })
        };
        let types = self
            .instance_types
            .as_ref()
            .map_or_else(|| Ok(known.types.clone()), |names| names.iter().map(find).collect())?;
        let zones = self.zones.clone().unwrap_or_else(|| vec!["us-east-1a".into()]);
        let capacity_types = self.capacity_types.clone().unwrap_or_else(|| vec!["on-demand".into()]);
        let (each_type, each_zone) = (zones.len() * capacity_types.len(), capacity_types.len());
        let column = |read: &dyn Fn(usize) -> usize| {
            (0..types.len() * each_type).map(|offering| read(offering) as u32).collect()
        };
        Ok(wit::Catalog {
            pool: self.pool.clone().unwrap_or("default".into()),
            launcher: self.launcher.clone().unwrap_or("ec2".into()),
            instance_types: types.iter().map(|it| wire::instance_type(it)).collect(),
            offering_types: column(&|offering| offering / each_type),
            offering_zones: column(&|offering| offering % each_type / each_zone),
            offering_capacity_types: column(&|offering| offering % each_zone),
            offering_prices: (0..types.len() * each_type)
                .map(|offering| types[offering / each_type].offline_price(&capacity_types[offering % each_zone]))
                .collect(),
            zones,
            capacity_types,
            extra: Vec::new(),
        })
    }
}

impl Workload {
    fn facts(&self) -> wire::Facts {
        let total = self.replicas.unwrap_or(self.pods.len().max(1) as u32);
        let drift = |it: &Drift| {
            let image = it.image.as_ref().map(|image| (image.id.as_str().into(), image.created_at));
            Some(DriftFacts { cause: DRIFT_CAUSES.into_iter().find(|cause| *cause == it.cause)?, image })
        };
        wire::Facts {
            replicas: Replicas { total, ready: self.ready_replicas.unwrap_or(total), is_rolling_out: self.rolling_out },
            node: NodeFacts { deadline: self.deadline, drift: self.drift.as_ref().and_then(drift) },
        }
    }
}

impl Node {
    fn priced(&self) -> PricedNode {
        PricedNode {
            name: self.name.as_str().into(),
            pool: self.pool.as_str().into(),
            instance_type: self.instance_type.as_str().into(),
            zone: self.zone.as_str().into(),
            capacity_type: self.capacity_type.as_str().into(),
            price_per_hour: self.price_per_hour,
            created_at: self.created_at,
        }
    }
}

/// Every type of the catalog in each of its zones, on demand and as spot: the most that a pool offers.
pub fn largest_pool(known: &Catalog) -> wit::Catalog {
    let zones = BTreeSet::from_iter(known.types.iter().flat_map(|it| &it.zones));
    let mut pool = wit::Catalog {
        pool: "default".into(),
        launcher: "ec2".into(),
        instance_types: known.types.iter().map(|it| wire::instance_type(it)).collect(),
        zones: zones.iter().map(|zone| zone.to_string()).collect(),
        capacity_types: vec!["on-demand".into(), "spot".into()],
        offering_types: Vec::new(),
        offering_zones: Vec::new(),
        offering_capacity_types: Vec::new(),
        offering_prices: Vec::new(),
        extra: Vec::new(),
    };
    for (instance_type, instance) in (0..).zip(&known.types) {
        for (zone, _) in (0..).zip(&zones).filter(|(_, zone)| instance.zones.contains(zone)) {
            for (capacity_type, name) in (0..).zip(&pool.capacity_types) {
                pool.offering_types.push(instance_type);
                pool.offering_zones.push(zone);
                pool.offering_capacity_types.push(capacity_type);
                pool.offering_prices.push(instance.offline_price(name));
            }
        }
    }
    pool
}
