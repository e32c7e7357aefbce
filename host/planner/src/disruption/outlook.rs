//! For how long each pool's savings can be expected to last, and how long a node waits before it is emptied.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    NodeName, NodePoolName, Plan, PlanInput, PoolHistories, PoolHistory, Reason, Text, after, is_headroom, keys,
};

use super::load;
use super::promises::{self, Load};
use crate::accounts::cost_weight;
use crate::index::PlanIndex;
use crate::provision::Outcome;

/// For how many hours a saving is counted on. Room that is spare while the load rises is soon needed. A large surplus
/// takes the load long to fill again, and one that has outlasted half a day is no passing dip.
const WHILE_RISING: f64 = 0.75;
const USUAL: f64 = 2.5;
const WITH_A_LARGE_SURPLUS: f64 = 8.0;
const ONCE_LASTING: f64 = 48.0;
const LASTING_AFTER: SignedDuration = SignedDuration::from_hours(12);
/// Below this, as after two moves that saved nothing, it is not the load that ends the pool's savings.
const LEAST_TRUST: f64 = 0.2;
/// Shares of a pool's bill. With a surplus up to the first its nodes wait longest, and from the second on not at all.
const SMALL_SURPLUS: f64 = 0.05;
const LARGE_SURPLUS: f64 = 0.2;
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(20);
/// Waits are whole multiples of it, so that the time that users are told seldom changes.
const WAIT_STEP: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub(super) struct Outlook {
    pub history: PoolHistory,
    /// No earlier review has seen the pool.
    pub is_new: bool,
    is_rising: bool,
    load: Load,
    /// For the nodes that are not on their way out.
    pub bill: f64,
    /// The share of the bill that the pool could lately have done without.
    pub surplus: f64,
}

impl Outlook {
    /// For how many hours a node's saving can be counted on, if it has been quiet or surplus for so long.
    pub fn lasting_hours(&self, unchanged: SignedDuration) -> f64 {
        let trust = promises::trust(&self.history.promises);
        let hours = if self.is_rising {
            WHILE_RISING
        } else if trust < LEAST_TRUST {
            USUAL
        } else if unchanged >= LASTING_AFTER {
            ONCE_LASTING
        } else if self.surplus >= LARGE_SURPLUS {
            WITH_A_LARGE_SURPLUS
        } else {
            USUAL
        };
        (hours * trust).max(f64::MIN_POSITIVE)
    }

    /// `dollars` an hour are what the pool could do without.
    pub fn note_surplus(&mut self, dollars: f64) {
        self.surplus = load::note_surplus(&mut self.history, dollars / self.bill.max(f64::MIN_POSITIVE));
    }

    pub fn wait(&self) -> SignedDuration {
        let patience = ((LARGE_SURPLUS - self.surplus) / (LARGE_SURPLUS - SMALL_SURPLUS)).clamp(0.0, 1.0);
        WAIT_STEP * (patience * LONGEST_WAIT.div_duration_f64(WAIT_STEP)).ceil() as i32
    }
}

pub(super) struct Outlooks<'a>(pub BTreeMap<&'a NodePoolName, Outlook>);

impl<'a> Outlooks<'a> {
    /// `arriving` is what the plan's pending pods add to the pools' loads.
    pub fn new(index: &PlanIndex<'a>, arriving: Loads, now: Timestamp) -> Self {
        let (input, loads) = (index.input, with_bound_pods(arriving, index));
        let mut bills = AHashMap::<&NodePoolName, f64>::new();
        for it in index.existing.nodes.iter().filter(|it| !it.node.deleting) {
            it.node.managed.iter().for_each(|managed| *bills.entry(&managed.pool).or_default() += it.price);
        }
        let total_load: f64 = loads.values().sum();
        let outlook = |pool: &'a NodePoolName| {
            let known = input.history.pools.get(pool);
            let mut history = known.cloned().unwrap_or_default();
            let [load, bill] = [loads.get(pool), bills.get(pool)].map(|it| it.copied().unwrap_or(0.0));
            load::note_load(&mut history, load, now);
            let load = Load { own: load, others: total_load - load };
            promises::check(&mut history.promises, bill, load, now);
            history.spot.advance(spot_nodes(input, pool), now);
            let is_rising = load::is_rising(&history, now);
            (pool, Outlook { history, is_new: known.is_none(), is_rising, load, bill, surplus: 0.0 })
        };
        Self(input.pool_offerings.iter().map(|offered| outlook(&offered.pool.name)).collect())
    }

    /// A rise ends with no event.
    pub fn review_at(&self, now: Timestamp) -> Option<Timestamp> {
        self.0.values().any(|it| it.is_rising).then(|| after(now, load::SPAN))
    }

    /// Takes the plan's moves into each pool's promises, and returns what the next review is to know.
    pub fn close(mut self, index: &PlanIndex<'a>, plan: &Plan) -> PoolHistories {
        let members = index.existing.nodes.iter().filter(|_| !plan.disruptions.is_empty());
        let members: AHashMap<&NodeName, (&NodePoolName, f64)> =
            members.filter_map(|it| Some((&it.node.name, (&it.node.managed.as_ref()?.pool, it.price)))).collect();
        for it in &plan.disruptions {
            let removed = it
                .nodes
                .iter()
                .filter(|_| !it.keeps_nodes)
                .map(|node| members[node])
                .map(|(pool, price)| (pool, -price));
            let added = it.replacements.iter().map(|launch| (&launch.node_pool, launch.price_per_hour));
            for (pool, change) in removed.chain(added) {
                self.0.get_mut(pool).into_iter().for_each(|it| it.history.promises.expected_bill += change);
            }
            if let Some(outlook) =
                self.0.get_mut(members[&it.nodes[0]].0).filter(|_| it.reason == Reason::Underutilized)
            {
                promises::make(&mut outlook.history.promises, it.savings_per_hour, outlook.load);
            }
        }
        // A pool that cannot launch, as just after a restart, is not judged while it has nodes.
        let has_nodes = |pool: &NodePoolName| {
            index.input.nodes.iter().any(|it| it.managed.as_ref().is_some_and(|it| it.pool == *pool))
        };
        let unjudged =
            index.input.history.pools.iter().filter(|(pool, _)| !self.0.contains_key(pool) && has_nodes(pool));
        let mut histories: PoolHistories = unjudged.map(|(pool, history)| (pool.clone(), history.clone())).collect();
        histories.extend(self.0.into_iter().map(|(pool, outlook)| (pool.clone(), outlook.history)));
        histories
    }
}

/// The instance type, the zone and the launch of each.
fn spot_nodes<'p>(
    input: &'p PlanInput<'_>,
    pool: &NodePoolName,
) -> impl Iterator<Item = (&'p Text, &'p Text, Timestamp)> {
    let members = input.nodes.iter().filter(move |node| node.managed.as_ref().is_some_and(|it| it.pool == *pool));
    let spot = members.filter(|node| node.is_spot());
    spot.filter_map(|it| Some((it.labels.text(keys::INSTANCE_TYPE)?, it.labels.text(keys::ZONE)?, it.created_at?)))
}

/// What the pods of each pool request.
pub(crate) type Loads = BTreeMap<NodePoolName, f64>;

/// Of the pending pods that the outcome places.
pub(crate) fn arriving_loads(index: &PlanIndex<'_>, outcome: &Outcome) -> Loads {
    let pending = index.input.pending.iter();
    let weights: Vec<f64> =
        pending.map(|pod| if is_headroom(&pod.id) { 0.0 } else { cost_weight(&pod.shape) }).collect();
    let mut loads = Loads::new();
    for (pod, row) in outcome.undo_log.placed() {
        let Some(managed) = &index.existing.nodes[row].node.managed else { continue };
        *loads.entry(managed.pool.clone()).or_default() += weights[pod as usize];
    }
    for launch in &outcome.launches {
        let pool = &index.offerings.rows.table.pool(launch.offering).name;
        *loads.entry(pool.clone()).or_default() += launch.pods.iter().map(|&pod| weights[pod as usize]).sum::<f64>();
    }
    loads
}

fn with_bound_pods(mut loads: Loads, index: &PlanIndex<'_>) -> Loads {
    let shapes = index.existing.shapes.iter();
    let weights: Vec<f64> = shapes.map(|shape| if shape.is_node_owned() { 0.0 } else { cost_weight(shape) }).collect();
    for it in &index.existing.nodes {
        let Some(managed) = &it.node.managed else { continue };
        let live = it.bound_pods.iter().filter(|bound| bound.pod.is_some_and(|pod| !pod.terminating));
        *loads.entry(managed.pool.clone()).or_default() += live.map(|bound| weights[bound.shape as usize]).sum::<f64>();
    }
    loads
}
