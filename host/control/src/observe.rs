//! Takes in what the watches report and how commands ended.

use jiff::Timestamp;
use tenon_model::{Change, Claim, Node, NodeClaimName, NodeName, NodePoolName, PodId, PodRecord, after};

use crate::batch::AFTER_CHURN;
use crate::record::Record;
use crate::{Command, Control, Key, Notice, Outcome, Subject};

impl Control {
    pub fn observe(&mut self, change: Change, now: Timestamp) {
        match change {
            Change::Pod(id, pod) => self.observe_pod(&id, pod, now),
            Change::Node(name, node) => self.observe_node(&name, node, now),
            Change::Claim(name, Some(claim)) => self.observe_claim(name, *claim),
            Change::Claim(name, None) => self.lose_claim(&name, now),
            Change::VolumeAttachment(..) => drop(self.setting.apply(change)),
            change => {
                let is_churn = matches!(change, Change::PodBudget(..) | Change::AttachLimits(..));
                match &change {
                    Change::Pool(name, pool) => {
                        self.unreadable.remove(name);
                        if pool.is_none() {
                            self.reports.forget(&Key::PoolStatus(name.clone()));
                        }
                    }
                    Change::Class(name, class) => {
                        let known = self.setting.classes.get(name).map(|known| known.digest);
                        if known != class.as_ref().map(|class| class.digest) {
                            self.shortages.forget(name);
                        }
                    }
                    Change::Deadline(name, None) => self.reports.forget(&Key::DeadlineStatus(name.clone())),
                    _ => {}
                }
                let is_of_supply = matches!(change, Change::Pool(..) | Change::Class(..));
                if self.setting.apply(change) {
                    if is_of_supply {
                        (self.estimates, self.futility) = Default::default();
                    }
                    match is_churn {
                        true => self.timetable.review_by(after(now, AFTER_CHURN)),
                        false => self.timetable.note_edit(now),
                    }
                }
            }
        }
    }

    fn observe_pod(&mut self, id: &PodId, pod: Option<PodRecord>, now: Timestamp) {
        let old = self.cluster.put_pod(id, pod);
        let (old, new) = (old.as_deref(), self.cluster.pods.get(id).map(|it| &**it));
        let need = |it: Option<&PodRecord>| {
            it.filter(|it| self.cluster.is_stuck(it)).map(|it| (it.uid.clone(), it.pod.shape.clone()))
        };
        if need(new).is_some_and(|new| Some(new) != need(old)) {
            self.timetable.add_demand(now);
        }
        let is_tried = |it: &PodRecord| it.pod.node.is_some() || it.unschedulable;
        if let Some(new) = new.filter(|new| is_tried(new) && !old.is_some_and(is_tried)) {
            self.turns.note_successor(&new.pod.shape);
        }
        if old.map(|it| &it.pod) == new.map(|it| &it.pod) {
            return;
        }
        self.timetable.review_by(after(now, AFTER_CHURN));
        if let Some(new) =
            new.filter(|new| old.is_none_or(|old| old.uid != new.uid) && self.cluster.routed.contains(id))
        {
            self.routes.note_arrival(new, now);
        }
        let home = |it: Option<&PodRecord>| it.and_then(|it| self.claim_of_node(it.pod.node.as_ref()?)).cloned();
        let (from, to) = (home(old), home(new));
        let was_stuck =
            old.is_some_and(|it| it.unschedulable && it.pod.node.is_none() && !it.pod.shape.is_tied_to_node());
        if let Some((node, shape)) =
            new.filter(|_| was_stuck).and_then(|it| Some((it.pod.node.as_ref()?, &it.pod.shape)))
        {
            let (record, shape) = (to.as_ref().map(|claim| &self.records[claim]), shape.digest());
            let seats = record.and_then(|record| record.intents.get(&shape));
            let is_planned = seats.is_some_and(|seats| self.cluster.count(node, shape) <= *seats);
            *(if is_planned { &mut self.landings.as_planned } else { &mut self.landings.elsewhere }) += 1;
        }
        let was_tenant = old.is_some_and(|it| !it.pod.shape.is_tied_to_node());
        if let Some(record) = from.as_ref().filter(|_| was_tenant && from != to).and_then(|it| self.records.get_mut(it))
        {
            record.stirred_at = Some(now);
        }
        self.touched.extend(from.into_iter().chain(to).filter(|claim| self.active.contains(claim)));
    }

    fn observe_node(&mut self, name: &NodeName, node: Option<Node>, now: Timestamp) {
        if self.cluster.nodes.get(name) == node.as_ref() {
            return;
        }
        self.touched.extend(self.claim_of_node(name).cloned());
        self.cluster.put_node(name, node);
        self.touched.extend(self.claim_of_node(name).cloned());
        self.timetable.review_by(after(now, AFTER_CHURN));
    }

    fn observe_claim(&mut self, name: NodeClaimName, claim: Claim) {
        match self.records.get_mut(&name) {
            Some(record) => {
                record.sync.saved.get_or_insert(claim.progress);
                record.claim.deleted_at = claim.deleted_at;
            }
            None => self.add_record(Record::new(claim, true)),
        }
        self.touched.insert(name);
    }

    fn lose_claim(&mut self, name: &NodeClaimName, now: Timestamp) {
        if let Some(record) = self.records.get_mut(name) {
            record.termination.is_force_deleted = true;
            record.claim.deleted_at.get_or_insert(now);
            self.touched.insert(name.clone());
        }
    }

    /// A pool exists but cannot be read, so it counts as deleted.
    pub fn observe_unreadable_pool(&mut self, name: NodePoolName, why: String, now: Timestamp) {
        self.observe(Change::Pool(name.clone(), None), now);
        self.unreadable.insert(name, why);
        self.reconsider(now);
    }

    /// Every command must be acknowledged, or its like is never sent again.
    pub fn acknowledge(&mut self, key: &Key, outcome: Outcome, now: Timestamp) {
        let Some(command) = self.outbox.acknowledge(key, &outcome, now) else { return };
        // A node with its claim's name wakes the claim too.
        let name = &NodeClaimName::from(key.object());
        match (command, outcome, self.records.get_mut(name)) {
            (Command::CreateClaim(_), Outcome::Done, Some(record)) => {
                record.sync.saved.get_or_insert_default();
            }
            (Command::SaveProgress { progress, .. }, Outcome::Done, Some(record)) => {
                let was_moving = std::mem::replace(&mut record.sync.may_be_stored_as_moving, progress.is_moving());
                if was_moving && !record.sync.may_be_stored_as_moving {
                    self.timetable.review_by(now);
                }
                (record.sync.saved, record.sync.is_in_doubt) = (Some(*progress), false);
            }
            (Command::SaveProgress { .. } | Command::DeleteClaim(_), Outcome::Gone, _) => self.lose_claim(name, now),
            (Command::Launch(claim), Outcome::Launched(launched), _) => self.note_launch(&claim, launched, now),
            (Command::Launch(claim) | Command::Terminate(claim, _), Outcome::Failed(why), _) => {
                self.outbox.tell(Notice::warning(Subject::Claim(claim.name.clone()), "CloudError", why), now);
            }
            (Command::SaveRoutes(routes), Outcome::Done, _) => self.routes.note_stored(routes, now),
            (Command::ListPods(node), Outcome::Listed(pods), _) => {
                let is_shown =
                    |id: &PodId| self.cluster.pods.get(id).is_some_and(|it| it.pod.node.as_ref() == Some(&node));
                if let Some(claim) = self.claim_of_node(&node).filter(|_| pods.iter().all(is_shown)).cloned() {
                    self.record(&claim).drain.is_confirmed = true;
                    self.touched.insert(claim);
                }
            }
            (Command::Terminate(..), Outcome::Done, Some(record)) => record.termination.is_instance_ended = true,
            (Command::Evict { pod, .. } | Command::DeletePod { pod, .. }, outcome, _) => {
                match self.removals.remove(&pod) {
                    Some((claim, pod, reason)) if outcome == Outcome::Done => self.note_shed(&claim, &pod, reason, now),
                    Some((_, pod, _)) => self.turns.note_successor(&pod.shape),
                    None => {}
                }
            }
            (command, Outcome::Done | Outcome::Gone, _) => self.reports.note_stored(command),
            _ => {}
        }
        if self.records.contains_key(name) {
            self.touched.insert(name.clone());
        }
    }
}
