//! Stops consolidation that goes round in circles.
//!
//! kube-scheduler, not the plan, places an evicted pod's successor. It can undo a move, and then the
//! next review finds the same saving again.

use tenon_model::{Blocker, Held, Plan, PlanInput, Reason, is_headroom, keys};

use crate::state::is_reschedulable;

/// How many rounds in a row may fail to bring a steady cluster's cost to a new low.
const MOST_FUTILE_ROUNDS: u32 = 3;

#[derive(Default)]
pub(super) struct Futility {
    /// The reschedulable pods' number, CPU and memory, which tell one steady state from another.
    demand: [i64; 3],
    lowest_cost: f64,
    rounds: u32,
}

impl Futility {
    /// Call it only for reviews at which nothing is starting or leaving.
    pub fn restrain(&mut self, input: &PlanInput<'_>, plan: &mut Plan) {
        let is_round = plan.disruptions.iter().any(|it| it.reason == Reason::Underutilized);
        if !is_round || !plan.launches.is_empty() || plan.placements.iter().any(|it| !is_headroom(&it.pod)) {
            return;
        }
        let reschedulable = input.bound.iter().filter(|pod| is_reschedulable(pod));
        let mut demand = [0_i64; 3];
        for requests in reschedulable.map(|pod| &pod.shape.requests) {
            let amounts = [keys::PODS, keys::CPU, keys::MEMORY].map(|name| requests.get(name));
            demand.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum = sum.wrapping_add(amount));
        }
        if demand != self.demand || plan.cost_per_hour.before < self.lowest_cost - 1e-6 {
            *self = Self { demand, lowest_cost: plan.cost_per_hour.before, rounds: 0 };
        }
        self.rounds = self.rounds.saturating_add(1);
        if self.rounds <= MOST_FUTILE_ROUNDS {
            return;
        }
        for it in plan.disruptions.extract_if(.., |it| it.reason == Reason::Underutilized) {
            let held = |node| Held {
                node,
                reason: it.reason,
                by: Blocker::NoProgress,
                until: None,
                overdue_since: None,
                pod: None,
                savings_per_hour: None,
            };
            plan.held.extend(it.nodes.into_iter().map(held));
        }
    }
}
