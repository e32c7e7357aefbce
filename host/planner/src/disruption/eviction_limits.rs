//! Counts evictions against the limits that policies state. The planner and the controller's drain both ask here.

use std::cell::RefCell;
use std::rc::Rc;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{Audit, Blocker, ClusterFacts, Disturbed, Eviction, Pod, Policies, TeamLimits, Text, after, counted};

use super::blocker::Blocked;

const HOUR: SignedDuration = SignedDuration::from_hours(1);

pub struct EvictionLimits<'a> {
    /// `None` if none of them states a limit.
    policies: Option<&'a dyn Policies>,
    cluster: &'a dyn ClusterFacts,
    /// Those of the last hour, oldest first.
    made: &'a [Eviction],
    /// The pods whose evictions are decided, and not yet made.
    pub leaving: Vec<&'a Pod>,
    by_namespace: RefCell<AHashMap<Text, Rc<[Counted]>>>,
}

struct Counted {
    limit: TeamLimits,
    /// When each of the last hour's evictions stops counting.
    expiries: Vec<Timestamp>,
}

impl Counted {
    fn covers(&self, (pod, pool): Disturbed<'_>) -> bool {
        self.limit.governs(&pod.shape, pool)
    }

    /// Why there may not be `wanted` more evictions, and until when.
    fn refusal(&self, wanted: usize) -> Option<(Blocker, Option<Timestamp>)> {
        let most = match &self.limit.stated {
            Ok(stated) => stated.evictions_per_hour? as usize,
            Err(objection) => return Some((objection.into(), None)),
        };
        let last_in_the_way = (self.expiries.len() + wanted).checked_sub(most + 1)?;
        let reason = format!("it allows {} an hour", counted(most, "eviction")).into();
        Some((
            Blocker::Policy { policy: self.limit.policy.clone(), reason },
            self.expiries.get(last_in_the_way).copied(),
        ))
    }
}

impl<'a> EvictionLimits<'a> {
    /// `made` has the oldest first.
    pub fn new(
        policies: &'a dyn Policies,
        cluster: &'a dyn ClusterFacts,
        made: &'a [Eviction],
        leaving: Vec<&'a Pod>,
        now: Timestamp,
    ) -> Self {
        let made = &made[made.partition_point(|it| after(it.at, HOUR) <= now)..];
        let policies = policies.states_limits().then_some(policies);
        Self { policies, cluster, made, leaving, by_namespace: RefCell::default() }
    }

    pub fn are_none(&self) -> bool {
        self.policies.is_none()
    }

    fn of(&self, namespace: &Text) -> Rc<[Counted]> {
        let count = |limit: TeamLimits| {
            let is_its = |it: &&Eviction| {
                it.namespace == *namespace && it.shape.as_ref().is_none_or(|shape| limit.pods.matches(&shape.labels))
            };
            Counted { expiries: self.made.iter().filter(is_its).map(|it| after(it.at, HOUR)).collect(), limit }
        };
        let ask = || self.policies.iter().flat_map(|it| it.limits(namespace, self.cluster)).map(count).collect();
        self.by_namespace.borrow_mut().entry(namespace.clone()).or_insert_with(ask).clone()
    }

    fn first_refusal(&self, it @ (pod, _): Disturbed<'_>, beside: &[&Pod], audit: bool) -> Option<Blocked> {
        self.policies?;
        let limits = self.of(&pod.shape.namespace);
        limits.iter().filter(|counted| counted.limit.audit == audit && counted.covers(it)).find_map(|counted| {
            let counts = |other: &&&Pod| {
                other.id != pod.id && other.shape.namespace == pod.shape.namespace && counted.limit.counts(&other.shape)
            };
            let (by, until) = counted.refusal(self.leaving.iter().chain(beside).filter(counts).count() + 1)?;
            Some(Blocked::pod(pod, by, until))
        })
    }

    /// What keeps the pod from being evicted as well as those `beside` it.
    pub fn refusal(&self, pod: Disturbed<'_>, beside: &[&Pod]) -> Option<Blocked> {
        self.first_refusal(pod, beside, false)
    }

    /// What keeps these pods from all being evicted within one hour, however long they wait for it.
    pub(super) fn lasting_refusal(&self, pods: &[Disturbed<'_>]) -> Option<Blocked> {
        self.policies?;
        pods.iter().find_map(|&it @ (pod, _)| {
            let limits = self.of(&pod.shape.namespace);
            limits.iter().filter(|counted| !counted.limit.audit && counted.covers(it)).find_map(|counted| {
                let is_its =
                    |other: &&Disturbed<'_>| other.0.shape.namespace == pod.shape.namespace && counted.covers(**other);
                let (most, wanted) =
                    (counted.limit.stated.as_ref().ok()?.evictions_per_hour?, pods.iter().filter(is_its).count());
                let reason =
                    || format!("the move would evict {wanted} of its pods, and it allows {most} an hour").into();
                let by = || Blocker::Policy { policy: counted.limit.policy.clone(), reason: reason() };
                (wanted > most as usize).then(|| Blocked::pod(pod, by(), None))
            })
        })
    }

    /// Counts an eviction that has been decided, and says if an audited limit would have refused it.
    pub(super) fn spend(&mut self, it: Disturbed<'a>) -> Option<Audit> {
        let refusal = self.first_refusal(it, &[], true);
        self.leaving.push(it.0);
        let Blocker::Policy { policy, reason } = refusal?.by else { return None };
        Some(Audit { policy: policy.to_string().into(), finding: format!("would delay evictions: {reason}").into() })
    }
}
