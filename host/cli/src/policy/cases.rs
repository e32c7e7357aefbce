//! The format of `cases.yaml`, and the questions that its cases stand for.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_k8s::{FieldError, Quantity, Word};
use tenon_model::{Catalog, Labels, Shape, did_you_mean};
use tenon_policy::{Module, Question, wire, wit};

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
    instances: Option<CatalogQuestion>,
    pricing: Option<CatalogQuestion>,
    maintenance: Option<MaintenanceQuestion>,
    consolidation: Option<ConsolidationQuestion>,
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

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Workload {
    namespace: Option<String>,
    owner: Option<String>,
    labels: BTreeMap<String, Word>,
    annotations: BTreeMap<String, Word>,
    requests: BTreeMap<String, Quantity>,
    priority: i32,
    pods: Vec<Pod>,
    evicted_at: Vec<Timestamp>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Pod {
    name: String,
    node: String,
    started_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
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
    pub fn config(&self) -> String {
        Value::Object(self.config.clone()).to_string()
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
    pub fn question(&self, module: &Module, catalog: &Catalog) -> Result<Option<Question>, FieldError> {
        self.check()?;
        let (config, extra) = (self.config(), Vec::new());
        Ok(Some(match (&self.instances, &self.pricing, &self.maintenance, &self.consolidation) {
            (None, None, None, None) => return Ok(None),
            (Some(it), None, None, None) => Question::Instances(wit::InstancesRequest {
                config,
                workloads: described(&it.workloads, module).0,
                catalog: it.catalog("instances", catalog)?,
                extra,
            }),
            (None, Some(it), None, None) => {
                Question::Pricing(wit::PricingRequest { config, catalog: it.catalog("pricing", catalog)?, extra })
            }
            (None, None, Some(it), None) => {
                let ((workloads, pods, _), reason) =
                    (described(&it.workloads, module), it.reason.clone().unwrap_or("Drifted".into()));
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
                let (workloads, pods, recent_evictions) = described(&it.workloads, module);
                let price = |nodes: &[Node]| nodes.iter().map(|node| node.price_per_hour).sum::<f64>();
                let [removed, added] = [&it.removed, &it.added].map(|nodes| nodes.iter().map(Node::wire).collect());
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
            _ => return Err(FieldError::new("", "the case asks several hooks; make a case for each")),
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
    module: &Module,
) -> (Vec<wit::Workload>, Vec<wit::Pod>, Vec<wit::Eviction>) {
    let (mut described, mut pods, mut evictions) = (Vec::new(), Vec::new(), Vec::new());
    for (workload, it) in (0..).zip(workloads.clone().unwrap_or_else(|| vec![Workload::default()])) {
        let labels =
            |map: &BTreeMap<String, Word>| map.iter().map(|(key, value)| (&**key, &*value.0)).collect::<Labels>();
        described.push(module.reads.workload(&Shape {
            namespace: it.namespace.as_deref().unwrap_or("default").into(),
            owner: Some(it.owner.as_deref().unwrap_or("Deployment/app").into()),
            labels: labels(&it.labels),
            annotations: labels(&it.annotations),
            requests: it.requests.iter().map(|(name, quantity)| (name, quantity.amount(name))).collect(),
            priority: it.priority,
            ..Shape::default()
        }));
        pods.extend(it.pods.into_iter().map(|pod| wit::Pod {
            name: pod.name,
            workload,
            node: pod.node,
            started_at: pod.started_at.map(Timestamp::as_second),
            extra: Vec::new(),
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

impl Node {
    fn wire(&self) -> wit::Node {
        wit::Node {
            name: self.name.clone(),
            pool: self.pool.clone(),
            instance_type: self.instance_type.clone(),
            zone: self.zone.clone(),
            capacity_type: self.capacity_type.clone(),
            price_per_hour: self.price_per_hour,
            created_at: self.created_at.map(Timestamp::as_second),
            extra: Vec::new(),
        }
    }
}
