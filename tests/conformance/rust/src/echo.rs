//! Logs a request field by field, to show that each one crossed the boundary intact.

use std::collections::BTreeMap;
use std::fmt::Display;

use tenon_sdk::time::Timestamp;
use tenon_sdk::{Catalog, Consolidation, Node, Offering, Pod, Replicas, Workload, log};

pub fn data(data: &BTreeMap<String, String>) {
    log::debug(format!("data [{}]", pairs(&Vec::from_iter(data.clone()))));
}

pub fn catalog(catalog: &Catalog) {
    log::debug(format!("catalog {} {}", catalog.pool, catalog.launcher));
    for it in &catalog.instance_types {
        let cpu = format!("{} {} {} {}", it.architecture, it.cpu_manufacturer, it.generation, it.cpu_millis);
        let devices = format!("{} [{}] {} {}", it.gpus, it.gpu_name, it.gpu_memory_mib, it.accelerators);
        let io = format!("{} {} {}", it.local_nvme_gb, it.network_mbps, it.ebs_mbps);
        log::debug(format!(
            "type {} {cpu} {} {devices} {io} {} {}",
            it.name, it.memory_mib, it.bare_metal, it.burstable
        ));
    }
    for Offering { index, instance_type, zone, capacity_type, price, .. } in catalog.offerings() {
        log::debug(format!("offering {index} {} {zone} {capacity_type} {}", instance_type.name, micros(price)));
    }
}

pub fn workload<'a>(workload: &Workload, pods: impl IntoIterator<Item = &'a Pod>) {
    let Workload { namespace, owner, labels, annotations, requests, priority, .. } = workload;
    let (labels, annotations, requests) = (pairs(labels), pairs(annotations), pairs(requests));
    log::debug(format!("workload {namespace} [{owner}] [{labels}] [{annotations}] [{requests}] {priority}"));
    facts(workload);
    for pod in pods {
        log::debug(format!("pod {} {namespace} {} {}", pod.name, pod.node, time(pod.started_at)));
        if let Some(destination) = pod.destination() {
            node(&format!("{} to", pod.name), &destination);
        }
    }
}

fn facts(workload: &Workload) {
    let (Replicas { total, ready, rolling_out }, drift) = (workload.replicas(), workload.drift());
    let (cause, image) = (drift.map_or("-", |it| it.cause), drift.and_then(|it| it.image));
    let (id, created_at) = (image.map_or("-", |it| it.id), time(image.and_then(|it| it.created_at)));
    let (namespace, deadline) = (&workload.namespace, time(workload.deadline()));
    log::debug(format!("facts {namespace} {total} {ready} {rolling_out} {deadline} {cause} {id} {created_at}"));
}

fn node(role: &str, it: &Node) {
    let offering = format!("{} {} {} {}", it.instance_type, it.zone, it.capacity_type, micros(it.price_per_hour));
    log::debug(format!("{role} {} {} {offering} {}", it.name, it.pool, time(it.created_at)));
}

pub fn consolidation(question: &Consolidation) {
    for (role, nodes) in [("removed", &question.removed), ("added", &question.added)] {
        for it in nodes {
            node(role, it);
        }
    }
    for (moved, pods) in question.moved() {
        workload(moved, pods);
    }
}

pub fn micros(dollars: f64) -> i64 {
    (dollars * 1e6).round() as i64
}

fn pairs(pairs: &[(String, impl Display)]) -> String {
    pairs.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

fn time(at: Option<Timestamp>) -> String {
    at.map_or("-".into(), |at| at.to_string())
}
