//! How a pod's constraints narrow all offerings down, step by step.

use serde::Serialize;
use tenon_model::Text;

use super::{choice, min_values};
use crate::world::{Filter, MaskId, World, filters};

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

pub(crate) fn funnel(world: &mut World<'_>, kind: u32) -> Vec<Narrowing> {
    let (shape, links) = (world.kinds[kind as usize].shape, world.profile(kind).links.clone());
    let need = world.kinds[kind as usize].need.clone();
    let start = "the pools' requirements".to_owned();
    let mut steps = vec![(start, MaskId::ALL, "create a NodePool, or loosen one's requirements")];
    for (mask, filter) in filters(shape, &links, world.snapshot, world.market) {
        let (by, remedy) = describe(&filter);
        steps.push((by, mask, remedy));
    }
    let market = &mut world.market;
    let roomy = market.rows.intern(market.offerings.room().fits(&need, market.rows.mask(MaskId::ALL)));
    steps.push((format!("its requests ({})", shape.requests), roomy, "request less, or let a pool offer larger types"));
    for opinion in world.verdicts[world.kinds[kind as usize].verdict as usize].enforced() {
        steps.push((
            opinion.policy.to_string(),
            opinion.kept,
            "loosen or repair the policy, or let a pool offer what it allows",
        ));
    }
    let affordable =
        market.rows.mask(MaskId::ALL).filter(|row| market.quotas.affords(market.offerings.charges(row), &[]));
    steps.push((
        "the pools' limits".into(),
        market.rows.intern(affordable),
        "raise the pool's limits, or remove nodes",
    ));
    let left = market.rows.all_of(steps.iter().map(|step| step.1));
    steps.push((
        "the pools' minValues".into(),
        min_values::viable(market, left, &need),
        "lower minValues, or offer more types",
    ));
    let preferred = choice::preferred(world, kind);
    if !world.market.rows.mask(preferred).is_empty() {
        let left = world.market.rows.all_of(steps.iter().map(|step| step.1).chain([preferred]));
        if !world.market.rows.mask(left).is_empty() {
            steps.push(("pool weights and preferences".into(), preferred, "even out the weights, or set maxPremium"));
        }
    }

    let (market, mut left) = (&mut *world.market, MaskId::ALL);
    let mut funnel: Vec<Narrowing> = Vec::new();
    for (by, mask, remedy) in steps {
        left = market.rows.and(left, mask);
        let offerings_left = market.rows.mask(left).iter().count();
        if funnel.last().is_none_or(|last| offerings_left < last.offerings_left) {
            let named = |row| (market.rows.table.machine(row).instance.name.clone(), market.offerings.price(row));
            funnel.push(Narrowing { by, offerings_left, cheapest: market.cheapest(left, &need).map(named), remedy });
        }
    }
    funnel
}

fn describe(filter: &Filter<'_>) -> (String, &'static str) {
    let relabel = "change it, or let a pool offer such nodes";
    match filter {
        Filter::Impossible(why) => (why.clone(), "correct the pod or its volume claim"),
        Filter::NodeSelector(requirement) => (format!("its node selector {requirement}"), relabel),
        Filter::NodeAffinity(terms) => (format!("its node affinity {terms}"), relabel),
        Filter::Taint(taint) => (format!("the taint {taint}"), "add a toleration, or a pool without the taint"),
        Filter::Volume(reach) => (format!("its volume, which needs {reach}"), "let a pool offer the volume's zone"),
        Filter::TopologyKey(key) => (format!("its topology key {key}"), "change the key, or give a pool that label"),
        Filter::Daemon => ("a DaemonSet's host port or anti-affinity".into(), "change the port or the term"),
        Filter::Fargate(what) => (format!("Fargate, as {what}"), "add a pool of EC2 nodes"),
    }
}
