//! Lets time pass in the world.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Change, after};

use crate::agenda::Happening;
use crate::link::{Faultless, Link};
use crate::pods::Ending;
use crate::world::World;

impl World {
    /// Runs the world for so long, with no controller.
    pub fn advance(&mut self, time: SignedDuration) {
        let end = after(self.now, time);
        loop {
            self.settle(&mut Faultless);
            self.changes.clear();
            if self.now == end {
                return;
            }
            self.now = self.next_moment().min(end);
        }
    }

    pub(crate) fn next_moment(&self) -> Timestamp {
        self.agenda.next_moment().min(self.scheduler.next_moment().unwrap_or(Timestamp::MAX))
    }

    /// Lets all happen that is due, and the control plane answer, until nothing more follows at this moment.
    pub(crate) fn settle(&mut self, link: &mut dyn Link) {
        loop {
            while let Some(happening) = self.agenda.take_due(self.now) {
                self.happen(happening, link);
            }
            self.sync_daemons();
            while let Some(workload) = self.controllers.changed.pop_first() {
                self.reconcile(workload);
            }
            self.report_budgets();
            self.schedule();
            let is_settled = self.controllers.changed.is_empty() && self.daemons.changed.is_empty();
            if is_settled && self.agenda.next_moment() > self.now {
                return self.report_budgets();
            }
        }
    }

    fn report_budgets(&mut self) {
        for (name, budget) in self.budgets.take_reports(&|id| self.controllers.scale(id)) {
            self.put_resource(Change::PodBudget(name, budget));
        }
    }

    fn happen(&mut self, happening: Happening, link: &mut dyn Link) {
        match happening {
            Happening::Machine(node) => self.hear_machine(&node),
            Happening::Interrupt(id) => {
                if self.running.get(&id).is_some_and(|instance| link.takes_spot_back(instance, self.now)) {
                    self.interrupt(&id);
                }
            }
            Happening::Reclaim(id) => self.lose_instance(&id),
            Happening::MonitorNodes => self.monitor_nodes(),
            Happening::CollectPods(node) => self.collect_pods(&node),
            Happening::TolerationEnds(id, uid) if self.pod(&id, &uid).is_some() => self.heed_taints(&id),
            Happening::PodFails(id, uid) if self.pod(&id, &uid).is_some() => self.remove_pod(&id, Ending::Failed),
            Happening::PodSucceeds(id, uid) if self.pod(&id, &uid).is_some() => self.complete_pod(&id),
            Happening::TolerationEnds(..) | Happening::PodFails(..) | Happening::PodSucceeds(..) => {}
            Happening::Detach(attachment) => self.detach(attachment),
            Happening::Reconcile(workload) => self.wake_workload(workload),
            Happening::Retire(workload) => self.end_workload(workload, Ending::Surplus),
            Happening::Autoscale => self.autoscale(),
        }
    }
}
