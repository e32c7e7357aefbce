//! One decision, from its input to its plan.

use std::sync::Arc;

use jiff::Timestamp;
use tenon_devices::Expectations;
use tenon_model::{Blocker, Plan, PlanInput, Pod, Policies, PoolOfferings};

use crate::disruption::{self, Candidates};
use crate::facts::Facts;
use crate::floors::Floors;
use crate::gangs::WaitingGangs;
use crate::index::{OfferingCache, Placeable, PlanIndex};
use crate::options::Options;
use crate::provision::{self, Narrowing, Scope};
use crate::{fixed, spending, stalled};

/// A full decision: nodes for the pending pods, and then the disruptions that may start now.
pub fn plan(input: &PlanInput<'_>, policies: &dyn Policies, now: Timestamp, options: Options) -> Plan {
    OfferingCache::default().plan(input, policies, now, options)
}

/// Only the part about pending pods, which is much quicker in a large cluster.
pub fn plan_launches(input: &PlanInput<'_>, policies: &dyn Policies, now: Timestamp, options: Options) -> Plan {
    OfferingCache::default().plan_launches(input, policies, now, options)
}

/// The same decisions, for a caller that makes many.
impl OfferingCache {
    pub fn plan(&mut self, input: &PlanInput<'_>, policies: &dyn Policies, now: Timestamp, options: Options) -> Plan {
        let input = &*stalled::as_they_are(input, now);
        decide(input, Candidates::new(input, now), Scope::PENDING, policies, now, self, options)
    }

    pub fn plan_launches(
        &mut self,
        input: &PlanInput<'_>,
        policies: &dyn Policies,
        now: Timestamp,
        options: Options,
    ) -> Plan {
        let input = &*stalled::as_they_are(input, now);
        decide(input, Candidates::of_none(input), Scope::PENDING, policies, now, self, options)
    }

    /// The same for a fleet that will never change, so that only its price counts.
    pub fn plan_cheapest(
        &mut self,
        input: &PlanInput<'_>,
        policies: &dyn Policies,
        now: Timestamp,
        options: Options,
    ) -> Plan {
        let scope = Scope { limits_size: false, ..Scope::PENDING };
        decide(input, Candidates::of_none(input), scope, policies, now, self, options)
    }
}

/// What each of a pod's constraints leaves of the offerings.
pub fn funnel(
    input: &PlanInput<'_>,
    policies: &dyn Policies,
    pod: &Pod,
    now: Timestamp,
    options: Options,
) -> Vec<Narrowing> {
    let pool_offerings: Vec<Arc<PoolOfferings>> =
        input.pool_offerings.iter().map(|offered| policies.price(offered).offered).collect();
    let mut pods = Placeable::pending(input, &[pod]);
    let (facts, mut cache) = (Facts::new(input), OfferingCache::default());
    pods.keep_on_demand(&Floors::new(input, policies, &facts).on_demand);
    let mut index = PlanIndex::new((input, &facts), &pool_offerings, &pods, &[], policies, &mut cache, (now, options));
    let group = index.group_of[0];
    provision::funnel(&mut index, group)
}

fn decide<'a>(
    input: &'a PlanInput<'a>,
    mut candidates: Candidates<'a>,
    scope: Scope,
    policies: &dyn Policies,
    now: Timestamp,
    offering_cache: &mut OfferingCache,
    options: Options,
) -> Plan {
    let mut plan = Plan::default();
    let mut pool_offerings: Vec<Arc<PoolOfferings>> = Vec::new();
    let mut unpriced = None;
    for priced in input.pool_offerings.iter().map(|offered| policies.price(offered)) {
        pool_offerings.push(priced.offered);
        plan.audits.extend(priced.audits);
        unpriced = unpriced.or(priced.unpriced.as_ref().map(Blocker::from));
    }

    let mut facts = candidates.facts(input, now);
    let floors = Floors::new(input, policies, &facts);
    plan.on_demand_counts = floors.counts;
    if candidates.is_review {
        let refused = disruption::refused::find(input, &pool_offerings, policies, &facts);
        let refused = disruption::refused::merged(refused, floors.misplaced);
        candidates.add_refused(refused, input, &mut facts);
    }
    plan.node_facts.clone_from(&facts.nodes);

    let top_ups = fixed::top_ups(input);
    let mut pods = std::mem::take(&mut candidates.pods);
    pods.keep_on_demand(&floors.on_demand);
    let mut first_stand_in = pods.pods.len() as u32;
    top_ups.iter().flat_map(|it| &it.stand_ins).for_each(|pod| pods.push(pod, None));
    let mut index = PlanIndex::new(
        (input, &facts),
        &pool_offerings,
        &pods,
        &candidates.required,
        policies,
        offering_cache,
        (now, options),
    );
    index.find_kin(policies, now);
    plan.unfit_daemon_sets = index.unfit_daemon_sets();
    let pending: Vec<u32> = (0..input.pending.len() as u32).collect();
    let mut namer = provision::Namer::new(&index);
    let mut gangs = WaitingGangs::new(&index, &pending);
    let outcome = spending::provision_within_limits(&mut index, &pending, &mut gangs, scope, policies, &mut plan);
    let arriving = if candidates.is_review { disruption::arriving_loads(&index, &outcome) } else { Default::default() };
    outcome.write(&mut index, &mut namer, &mut plan);
    gangs.write(&index, &mut plan);
    for top_up in &top_ups {
        top_up.plan(first_stand_in, &mut index, &mut namer, &mut plan);
        first_stand_in += top_up.stand_ins.len() as u32;
    }
    disruption::disrupt(&mut index, (candidates, arriving), policies, unpriced, now, &mut namer, &mut plan);
    note_devices(std::mem::take(&mut index.expectations), &mut plan);

    plan.prices = index.existing.nodes.iter().map(|it| (it.node.name.clone(), it.price)).collect();
    let nodes: Vec<_> = index.existing.nodes.iter().map(|it| (it.node, it.price)).collect();
    index.committed.tariff.account_for(&nodes, &mut plan);
    plan
}

/// Only a review has a history to keep them in, so it alone reports what is new.
fn note_devices(Expectations { mut histories, surprises, review_at }: Expectations, plan: &mut Plan) {
    plan.review_at = plan.review_at.into_iter().chain(review_at).min();
    let Some(pools) = &mut plan.history else { return };
    for (pool, history) in pools {
        histories.remove(pool).into_iter().for_each(|devices| history.devices = devices);
    }
    plan.unexpected_devices = surprises;
}
