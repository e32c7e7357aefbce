//! From the model to the WIT's types. A policy is sent only the fields that it says it reads.

use std::hash::Hash;

use tenon_model::{
    ClusterFacts, InstanceType, Labels, NodeFacts, NodeName, Pod, PoolOfferings, PricedNode, Replicas, Shape, Text,
    keys,
};
use xxhash_rust::xxh3::Xxh3Default;

use crate::wit;

/// The workload fields that a policy reads.
#[derive(Default)]
pub struct Reads {
    namespace: bool,
    owner: bool,
    requests: bool,
    priority: bool,
    pub(crate) replicas: bool,
    deadline: bool,
    drift: bool,
    labels: Keys,
    annotations: Keys,
}

/// What a policy is told of a workload beyond its pods' shape.
#[derive(Clone, Default, Hash)]
pub struct Facts {
    pub replicas: Replicas,
    pub node: NodeFacts,
}

#[derive(Default)]
struct Keys {
    all: bool,
    some: Vec<String>,
}

impl Keys {
    fn of<'a>(&'a self, labels: &'a Labels) -> impl Iterator<Item = (&'a Text, &'a Text)> {
        let any = self.all || !self.some.is_empty();
        labels
            .iter()
            .take_while(move |_| any)
            .filter(|(key, _)| self.all || self.some.iter().any(|read| **read == ***key))
    }
}

impl Reads {
    pub(crate) fn new(fields: &[String]) -> Result<Self, String> {
        let mut reads = Self::default();
        for field in fields {
            match (&**field, field.split_once('/')) {
                ("namespace", _) => reads.namespace = true,
                ("owner", _) => reads.owner = true,
                ("requests", _) => reads.requests = true,
                ("priority", _) => reads.priority = true,
                ("replicas", _) => reads.replicas = true,
                ("deadline", _) => reads.deadline = true,
                ("drift", _) => reads.drift = true,
                ("labels", _) => reads.labels.all = true,
                ("annotations", _) => reads.annotations.all = true,
                (_, Some(("labels", key))) if fields.len() <= 256 => reads.labels.some.push(key.into()),
                (_, Some(("annotations", key))) if fields.len() <= 256 => reads.annotations.some.push(key.into()),
                _ => {
                    return Err(format!(
                        "it reads {:?}; list up to 256 of namespace, owner, labels, annotations, requests, priority, replicas, deadline, drift, labels/KEY and annotations/KEY",
                        crate::limits::one_line(field)
                    ));
                }
            }
        }
        Ok(reads)
    }

    /// Whether it reads a field, which is spelt as in a description's `reads`.
    pub fn includes(&self, field: &str) -> bool {
        let has = |keys: &Keys, key: &str| keys.all || keys.some.iter().any(|read| read == key);
        match field.split_once('/').unwrap_or((field, "")) {
            ("labels", key) => has(&self.labels, key),
            ("annotations", key) => has(&self.annotations, key),
            ("namespace", _) => self.namespace,
            ("owner", _) => self.owner,
            ("requests", _) => self.requests,
            ("priority", _) => self.priority,
            ("replicas", _) => self.replicas,
            ("deadline", _) => self.deadline,
            ("drift", _) => self.drift,
            _ => false,
        }
    }

    /// Looks up only those that it reads.
    pub(crate) fn facts(&self, shape: &Shape, node: Option<&NodeName>, cluster: &dyn ClusterFacts) -> Facts {
        let replicas = self.replicas.then(|| cluster.replicas(shape)).flatten().unwrap_or_default();
        let node = node.filter(|_| self.deadline || self.drift).map(|name| cluster.node(name)).unwrap_or_default();
        Facts { replicas, node }
    }

    /// Equal for pods that the policy cannot tell apart.
    pub(crate) fn key(&self, shape: &Shape, facts: &Facts) -> u128 {
        let hasher = &mut Xxh3Default::new();
        self.extra(facts).hash(hasher);
        self.namespace.then_some(&shape.namespace).hash(hasher);
        self.owner.then_some(&shape.owner).hash(hasher);
        self.requests.then_some(&shape.requests).hash(hasher);
        self.priority.then_some(shape.priority).hash(hasher);
        self.labels.of(&shape.labels).for_each(|pair| (0_u8, pair).hash(hasher));
        self.annotations.of(&shape.annotations).for_each(|pair| (1_u8, pair).hash(hasher));
        hasher.digest128()
    }

    fn extra(&self, Facts { replicas, node }: &Facts) -> wit::Pairs {
        let mut extra = wit::Pairs::new();
        let mut add = |key: &str, value: &dyn ToString| extra.push((key.into(), value.to_string()));
        if let Some(deadline) = node.deadline.filter(|_| self.deadline) {
            add("deadline", &deadline.as_second());
        }
        if let Some(drift) = node.drift.as_ref().filter(|_| self.drift) {
            add("drift-cause", &drift.cause);
            if let Some((id, created_at)) = &drift.image {
                created_at.iter().for_each(|at| add("drift-image-created-at", &at.as_second()));
                add("drift-image-id", id);
            }
        }
        if self.replicas {
            add("ready-replicas", &replicas.ready);
            add("replicas", &replicas.total);
            add("rolling-out", &replicas.is_rolling_out);
        }
        extra
    }

    pub fn workload(&self, shape: &Shape, facts: &Facts) -> wit::Workload {
        let pairs =
            |keys: &Keys, labels| keys.of(labels).map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let requests = shape.requests.iter().filter(|(name, _)| self.requests && &***name != keys::PODS);
        wit::Workload {
            namespace: if self.namespace { shape.namespace.to_string() } else { String::new() },
            owner: shape.owner.as_deref().filter(|_| self.owner).unwrap_or_default().to_owned(),
            labels: pairs(&self.labels, &shape.labels),
            annotations: pairs(&self.annotations, &shape.annotations),
            requests: requests.map(|(name, amount)| (name.to_string(), amount.unsigned_abs())).collect(),
            priority: if self.priority { shape.priority } else { 0 },
            extra: self.extra(facts),
        }
    }
}

pub fn instance_type(instance: &InstanceType) -> wit::InstanceType {
    wit::InstanceType {
        name: instance.name.to_string(),
        architecture: instance.architecture.to_string(),
        cpu_manufacturer: instance.cpu_manufacturer.to_string(),
        generation: instance.generation(),
        cpu_millis: instance.cpu_millis,
        memory_mib: instance.memory_mib,
        gpus: instance.gpus.count,
        gpu_name: instance.gpus.name.to_string(),
        gpu_memory_mib: instance.gpu_memory_mib,
        accelerators: instance.accelerators.count,
        local_nvme_gb: instance.local_nvme_gb,
        network_mbps: instance.network_mbps,
        ebs_mbps: instance.ebs_mbps,
        bare_metal: instance.bare_metal,
        burstable: instance.burstable,
        extra: Vec::new(),
    }
}

pub(crate) fn catalog(offered: &PoolOfferings) -> wit::Catalog {
    let column = |read: fn(&tenon_model::Offering) -> u32| offered.offerings.iter().map(read).collect();
    wit::Catalog {
        pool: offered.pool.name.to_string(),
        launcher: offered.pool.class.launcher.to_string(),
        instance_types: offered.node_types.iter().map(|node_type| instance_type(&node_type.instance)).collect(),
        zones: offered.zones.iter().map(Text::to_string).collect(),
        capacity_types: tenon_model::CAPACITY_TYPES.map(String::from).into(),
        offering_types: column(|offering| offering.node_type),
        offering_zones: column(|offering| offering.zone.into()),
        offering_capacity_types: column(|offering| offering.capacity_type as u32),
        offering_prices: offered.offerings.iter().map(|offering| offering.price).collect(),
        extra: Vec::new(),
    }
}

pub(crate) fn pod(pod: &Pod, workload: usize) -> wit::Pod {
    wit::Pod {
        name: pod.id.name().to_owned(),
        workload: workload as u32,
        node: pod.node.as_ref().map(NodeName::to_string).unwrap_or_default(),
        started_at: pod.started_at.map(jiff::Timestamp::as_second),
        extra: Vec::new(),
    }
}

pub fn node(node: &PricedNode) -> wit::Node {
    wit::Node {
        name: node.name.to_string(),
        pool: node.pool.to_string(),
        instance_type: node.instance_type.to_string(),
        zone: node.zone.to_string(),
        capacity_type: node.capacity_type.to_string(),
        price_per_hour: node.price_per_hour,
        created_at: node.created_at.map(jiff::Timestamp::as_second),
        extra: Vec::new(),
    }
}

/// A moved pod's `extra`.
pub fn destination(node: &PricedNode) -> wit::Pairs {
    let fields = [
        ("capacity-type", node.capacity_type.to_string()),
        ("instance-type", node.instance_type.to_string()),
        ("name", node.name.to_string()),
        ("pool", node.pool.to_string()),
        ("price-per-hour", node.price_per_hour.to_string()),
        ("zone", node.zone.to_string()),
    ];
    fields.map(|(field, value)| (format!("destination-{field}"), value)).into()
}

/// A request's `extra`.
pub fn data(data: &tenon_model::PolicyData) -> wit::Pairs {
    data.iter().map(|(key, text)| (format!("data/{key}"), text.clone())).collect()
}

/// How a workload is named to people.
pub(crate) fn name_of(shape: &Shape) -> String {
    format!("{} in {}", shape.owner.as_deref().unwrap_or("a pod with no owner"), shape.namespace)
}
