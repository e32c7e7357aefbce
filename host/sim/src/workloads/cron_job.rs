//! The CronJob controller.

use jiff::{SignedDuration, Timestamp};
use tenon_model::after;
use tenon_scenario::{ConcurrencyPolicy, CronJobSpec};

use super::set::Order;
use crate::facts::WorkloadId;

pub(crate) struct CronJob {
    pub spec: Box<CronJobSpec>,
    /// Its Jobs that have not finished.
    pub jobs: Vec<WorkloadId>,
    /// The runs up to then have been seen.
    checked_until: Timestamp,
    /// The latest run that has not started.
    due: Option<Timestamp>,
}

impl CronJob {
    pub fn new(spec: Box<CronJobSpec>, now: Timestamp) -> Self {
        Self { spec, jobs: Vec::new(), checked_until: after(now, SignedDuration::from_secs(-1)), due: None }
    }

    pub fn sync(&mut self, now: Timestamp, orders: &mut Vec<Order>) {
        while let Some(next) = self.spec.schedule.next_after(self.checked_until) {
            if next > now {
                orders.push(Order::WakeAt(next));
                break;
            }
            (self.checked_until, self.due) = (next, Some(next));
        }
        self.due.take_if(|due| self.spec.starting_deadline.is_some_and(|most| after(*due, most) < now));
        let must_wait =
            self.spec.is_suspended || (self.spec.concurrency == ConcurrencyPolicy::Forbid && !self.jobs.is_empty());
        if let Some(due) = self.due.take_if(|_| !must_wait) {
            orders.extend((self.spec.concurrency == ConcurrencyPolicy::Replace).then_some(Order::StopJobs));
            orders.push(Order::StartJob(due));
        }
    }
}
