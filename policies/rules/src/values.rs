//! A question's facts, as the values that `schema` describes.

use std::collections::HashMap;

use cel::Value;
use tenon_sdk::time::{DAY, Timestamp};
use tenon_sdk::{Consolidation, Drift, Image, InstanceType, Node, Pod, Workload};

use crate::schema::presence_of;

/// A deadline that is absent reads as this far ahead.
const CENTURY: i64 = 36_525 * DAY;

#[derive(Default)]
struct Record(HashMap<String, Value>);

impl Record {
    fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0.insert(field.into(), value.into());
        self
    }

    fn with_time(self, field: &str, at: Option<Timestamp>, stand_in: Timestamp) -> Self {
        self.with(&presence_of(field), at.is_some()).with(field, time(at.unwrap_or(stand_in)))
    }
}

impl From<Record> for Value {
    fn from(record: Record) -> Self {
        record.0.into()
    }
}

pub fn time(at: Timestamp) -> Value {
    Value::Timestamp(chrono::DateTime::from_timestamp(at, 0).unwrap_or_default().fixed_offset())
}

pub fn pairs<'a>(pairs: impl IntoIterator<Item = &'a (String, String)>) -> Value {
    pairs.into_iter().fold(Record::default(), |record, (key, value)| record.with(key, value.as_str())).into()
}

pub fn workload(it: &Workload) -> Value {
    let replicas = it.replicas();
    let requests = it.requests.iter().fold(Record::default(), |all, (name, amount)| all.with(name, *amount as i64));
    Record::default()
        .with("namespace", &*it.namespace)
        .with("owner", &*it.owner)
        .with("labels", pairs(&it.labels))
        .with("annotations", pairs(&it.annotations))
        .with("requests", requests)
        .with("priority", i64::from(it.priority))
        .with("replicas", i64::from(replicas.total))
        .with("readyReplicas", i64::from(replicas.ready))
        .with("rollingOut", replicas.rolling_out)
        .into()
}

pub fn disrupted_node(workload: &Workload, now: Timestamp) -> Value {
    Record::default().with_time("deadline", workload.deadline(), now.saturating_add(CENTURY)).into()
}

pub fn drift(workload: &Workload) -> Value {
    let Drift { cause, image } = workload.drift().unwrap_or(Drift { cause: "", image: None });
    let Image { id, created_at } = image.unwrap_or(Image { id: "", created_at: None });
    let described = Record::default().with("id", id).with_time("createdAt", created_at, 0);
    Record::default().with("cause", cause).with(&presence_of("image"), image.is_some()).with("image", described).into()
}

pub fn proposed_move(question: &Consolidation) -> Value {
    let node = |it: &Node| -> Value {
        Record::default()
            .with("name", &*it.name)
            .with("pool", &*it.pool)
            .with("instanceType", &*it.instance_type)
            .with("zone", &*it.zone)
            .with("capacityType", &*it.capacity_type)
            .with("pricePerHour", it.price_per_hour)
            .with_time("createdAt", it.created_at, question.now)
            .into()
    };
    let pod = |it: &Pod| -> Value {
        let known = Record::default().with("name", &*it.name).with("node", &*it.node);
        let known = known.with_time("startedAt", it.started_at, question.now);
        it.destination().iter().fold(known, |known, destination| known.with("destination", node(destination))).into()
    };
    Record::default()
        .with("savingsPerHour", question.savings_per_hour)
        .with("removed", Vec::from_iter(question.removed.iter().map(node)))
        .with("added", Vec::from_iter(question.added.iter().map(node)))
        .with("pods", Vec::from_iter(question.pods.iter().map(pod)))
        .into()
}

/// A field of an instance type, in a form that can be compared without building a CEL value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar<'a> {
    Text(&'a str),
    Number(u32),
    Flag(bool),
}

impl From<Scalar<'_>> for Value {
    fn from(scalar: Scalar<'_>) -> Self {
        match scalar {
            Scalar::Text(text) => text.into(),
            Scalar::Number(number) => i64::from(number).into(),
            Scalar::Flag(flag) => flag.into(),
        }
    }
}

pub type Getter = for<'a> fn(&'a InstanceType) -> Scalar<'a>;

/// `None` for a field of `offering`.
pub fn instance_field(field: &str) -> Option<Getter> {
    use Scalar::*;
    Some(match field {
        "name" => |it| Text(&it.name),
        "family" => |it| Text(it.family()),
        "size" => |it| Text(it.size()),
        "architecture" => |it| Text(&it.architecture),
        "cpuManufacturer" => |it| Text(&it.cpu_manufacturer),
        "generation" => |it| Number(it.generation),
        "cpuMillis" => |it| Number(it.cpu_millis),
        "memoryMib" => |it| Number(it.memory_mib),
        "gpus" => |it| Number(it.gpus),
        "gpuName" => |it| Text(&it.gpu_name),
        "gpuMemoryMib" => |it| Number(it.gpu_memory_mib),
        "accelerators" => |it| Number(it.accelerators),
        "localNvmeGb" => |it| Number(it.local_nvme_gb),
        "networkMbps" => |it| Number(it.network_mbps),
        "ebsMbps" => |it| Number(it.ebs_mbps),
        "bareMetal" => |it| Flag(it.bare_metal),
        "burstable" => |it| Flag(it.burstable),
        _ => return None,
    })
}
