//! How a pod's constraints narrow all offerings down, step by step.

use serde::Serialize;
use tenon_model::{Text, abridged};

use super::{choice, min_values};
use crate::index::{Filter, MaskId, PlanIndex};

/// A constraint that removed offerings.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Narrowing {
    pub by: String,
    pub offerings_left: usize,
    /// Of those left, the cheapest with room for the pod alone.
    pub cheapest: Option<(Text, f64)>,
    /// What to change to get the removed ones back.
    pub remedy: &'static str,
}

pub(crate) fn funnel(index: &mut PlanIndex<'_>, group: u32) -> Vec<Narrowing> {
    let shape = index.groups[group as usize].shape;
    let need = index.groups[group as usize].need.clone();
    let start = "the pools' requirements".to_owned();
    let mut steps = vec![(start, MaskId::ALL, "create a NodePool, or loosen one's requirements")];
    for (mask, filter) in index.filters(group) {
        let (by, remedy) = describe(&filter);
        steps.push((by, mask, remedy));
    }
    let offerings = &mut index.offerings;
    let roomy = offerings.rows.intern(offerings.columns.room().fits(&need, offerings.rows.mask(MaskId::ALL)));
    steps.push((format!("its requests ({})", shape.requests), roomy, "request less, or let a pool offer larger types"));
    for selection in index.selection_sets[index.groups[group as usize].selections as usize].enforced() {
        steps.push((
            selection.policy.to_string(),
            selection.kept,
            "loosen or repair the policy, or let a pool offer what it allows",
        ));
    }
    steps.push(("the cloud's lack of capacity".into(), index.available, "wait, or allow more types and zones"));
    let affordable =
        offerings.rows.mask(MaskId::ALL).filter(|row| offerings.quotas.affords(offerings.columns.charges(row), &[]));
    steps.push((
        "the pools' limits".into(),
        offerings.rows.intern(affordable),
        "raise the pool's limits, or remove nodes",
    ));
    let left = offerings.rows.all_of(steps.iter().map(|step| step.1));
    steps.push((
        "the pools' minValues".into(),
        min_values::viable(offerings, left, &need),
        "lower minValues, or offer more types",
    ));
    let preferred = choice::preferred(index, group);
    if !index.offerings.rows.mask(preferred).is_empty() {
        let left = index.offerings.rows.all_of(steps.iter().map(|step| step.1).chain([preferred]));
        if !index.offerings.rows.mask(left).is_empty() {
            steps.push(("pool weights and preferences".into(), preferred, "even out the weights, or set maxPremium"));
        }
    }

    let (offerings, mut left) = (&mut *index.offerings, MaskId::ALL);
    let mut funnel: Vec<Narrowing> = Vec::new();
    for (by, mask, remedy) in steps {
        left = offerings.rows.and(left, mask);
        let offerings_left = offerings.rows.mask(left).iter().count();
        if funnel.last().is_none_or(|last| offerings_left < last.offerings_left) {
            let named = |row| {
                (offerings.rows.table.node_type(row).instance.name.clone(), offerings.rows.table.offering(row).price)
            };
            funnel.push(Narrowing { by, offerings_left, cheapest: offerings.cheapest(left, &need).map(named), remedy });
        }
    }
    funnel
}

fn describe(filter: &Filter<'_>) -> (String, &'static str) {
    let relabel = "change it, or let a pool offer such nodes";
    match filter {
        Filter::Impossible(why) => (format!("the fact that {why}"), "correct the pod or its claims"),
        Filter::Resource(name) => {
            (format!("its request for {name}"), "correct the name, or let a pool offer such types")
        }
        Filter::VolumeSupply(demand) => {
            (format!("its claim on the StorageClass {}", demand.class), "add volumes or capacity, or claim less")
        }
        Filter::NodeSelector(requirement) => (format!("its node selector {}", abridged(requirement)), relabel),
        Filter::NodeAffinity(terms) => (format!("its node affinity {}", abridged(terms)), relabel),
        Filter::Taint(taint) => (format!("the taint {taint}"), "add a toleration, or a pool without the taint"),
        Filter::Volume(node_affinity) => {
            (format!("its volume, which needs {node_affinity}"), "let a pool offer the volume's zone")
        }
        Filter::RegionalVolume => ("its EBS volume, which is in the region".into(), "add a pool in the region"),
        Filter::OnDemandFloor => ("a policy's on-demand floor".into(), "let a pool offer on-demand nodes"),
        Filter::TopologyKey(key) => (format!("its topology key {key}"), "change the key, or give a pool that label"),
        Filter::Claims(_) => ("its claims on devices".into(), "change the claim, or let a pool offer such devices"),
        Filter::GangDomain => ("its gang's topology".into(), "let a pool offer that domain"),
        Filter::Daemon => ("a DaemonSet's host port or anti-affinity".into(), "change the port or the term"),
        Filter::Fargate(what) => (format!("Fargate, as {what}"), "add a pool of EC2 nodes"),
    }
}
