//! The Job controller.

use jiff::{SignedDuration, Timestamp};
use tenon_model::after;
use tenon_scenario::JobSpec;

use super::set::{Member, Order, Set};

const FIRST_BACKOFF: SignedDuration = SignedDuration::from_secs(10);
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default)]
pub(crate) struct Job {
    pub spec: JobSpec,
    /// `None` while it is suspended.
    started_at: Option<Timestamp>,
    succeeded: u32,
    failed: u32,
    /// The failures since the last success, and the time of the last of them.
    streak: (u32, Timestamp),
    /// How many failed pods have no successor yet.
    unreplaced: u32,
}

impl Job {
    pub fn new(spec: JobSpec) -> Self {
        Self { spec, ..Self::default() }
    }

    pub fn note_success(&mut self) {
        self.succeeded += 1;
        self.streak.0 = 0;
    }

    /// A disruption is an eviction, a preemption or the loss of the node, as against a refusal by the kubelet.
    pub fn note_failure(&mut self, is_disruption: bool, now: Timestamp) {
        self.failed += u32::from(!(is_disruption && self.spec.ignores_disruptions));
        self.streak = (self.streak.0 + 1, now);
        self.unreplaced += 1;
    }

    pub fn sync(&mut self, set: &Set<'_>, orders: &mut Vec<Order>) {
        self.started_at = (!self.spec.is_suspended).then(|| self.started_at.unwrap_or(set.now));
        let deadline = self.started_at.zip(self.spec.active_deadline).map(|(start, most)| after(start, most));
        let mut active: Vec<&Member<'_>> = set.members.iter().filter(|member| !member.pod.terminating).collect();
        let is_complete = match self.spec.completions {
            Some(completions) => self.succeeded >= completions,
            None => self.succeeded > 0 && active.is_empty(),
        };
        let has_failed = self.spec.backoff_limit.is_some_and(|limit| self.failed > limit)
            || deadline.is_some_and(|at| at <= set.now);
        if is_complete || has_failed {
            return orders.push(Order::Finish { has_succeeded: is_complete });
        }
        orders.extend(deadline.map(Order::WakeAt));

        let wanted = set.replicas.min(match self.spec.completions {
            _ if self.spec.is_suspended => 0,
            Some(completions) => completions - self.succeeded,
            None if self.succeeded > 0 => active.len() as u32,
            None => u32::MAX,
        });
        // Those that have done the least work go first.
        active.sort_by_key(|member| (member.facts.running_since.unwrap_or(Timestamp::MAX), member.pod.node.is_none()));
        orders.extend(active.iter().skip(wanted as usize).map(|member| Order::Delete(member.pod.id.clone())));

        let present = if self.spec.awaits_termination { set.members.len() } else { active.len() };
        let missing = wanted.saturating_sub(present as u32);
        match self.retry_at().filter(|at| *at > set.now) {
            _ if missing == 0 => {}
            Some(at) => orders.push(Order::WakeAt(at)),
            None => {
                orders.push(Order::Arrivals(missing.saturating_sub(self.unreplaced)));
                self.unreplaced = self.unreplaced.saturating_sub(missing);
                orders.extend((0..missing).map(|_| Order::Create(None, set.revision.clone())));
            }
        }
    }

    fn retry_at(&self) -> Option<Timestamp> {
        let (failures, last) = self.streak;
        let doublings = failures.checked_sub(1).filter(|_| self.spec.backoff_limit.is_some())?.min(8);
        Some(after(last, (FIRST_BACKOFF * (1 << doublings)).min(LONGEST_BACKOFF)))
    }
}
