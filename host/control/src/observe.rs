//! Takes in what the watches report and how commands ended.

use jiff::Timestamp;
use tenon_model::{Change, Claim, LaunchRequest, Node, PodRecord, Text, after};

use crate::batch::{AFTER_CHURN, AFTER_EDIT};
use crate::record::Record;
use crate::{Command, Control, Key, Notice, Outcome, Subject, Verb};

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
                    Change::Pool(name, None) => self.reports.forget(&(Verb::PoolStatus, name.clone())),
                    Change::Deadline(name, None) => self.reports.forget(&(Verb::DeadlineStatus, name.clone())),
                    _ => {}
                }
                let is_of_supply = matches!(change, Change::Pool(..) | Change::Class(..));
                if self.setting.apply(change) {
                    if is_of_supply {
                        (self.estimates, self.futility) = Default::default();
                    }
                    self.timetable.review_by(after(now, if is_churn { AFTER_CHURN } else { AFTER_EDIT }));
                }
            }
        }
    }

    fn observe_pod(&mut self, id: &Text, pod: Option<PodRecord>, now: Timestamp) {
        let old = self.cluster.put_pod(id, pod);
        let (old, new) = (old.as_ref(), self.cluster.pods.get(id));
        let need = |it: Option<&PodRecord>| {
            it.filter(|it| self.cluster.is_stuck(it)).map(|it| (it.uid.clone(), it.pod.shape.clone()))
        };
        if need(new).is_some_and(|new| Some(new) != need(old)) {
            self.timetable.add_demand(now);
        }
        if old.map(|it| &it.pod) == new.map(|it| &it.pod) {
            return;
        }
        self.timetable.review_by(after(now, AFTER_CHURN));
        let home = |it: Option<&PodRecord>| it.and_then(|it| self.claim_of_node(it.pod.node.as_ref()?)).cloned();
        let (from, to) = (home(old), home(new));
        let was_tenant = old.is_some_and(|it| !it.pod.shape.is_tied_to_node());
        if let Some(record) = from.as_ref().filter(|_| was_tenant && from != to).and_then(|it| self.records.get_mut(it))
        {
            record.stirred_at = Some(now);
        }
        self.touched.extend(from.into_iter().chain(to).filter(|claim| self.active.contains(claim)));
    }

    fn observe_node(&mut self, name: &Text, node: Option<Node>, now: Timestamp) {
        if self.cluster.nodes.get(name) == node.as_ref() {
            return;
        }
        self.touched.extend(self.claim_of_node(name).cloned());
        self.cluster.put_node(name, node);
        self.touched.extend(self.claim_of_node(name).cloned());
        self.timetable.review_by(after(now, AFTER_CHURN));
    }

    fn observe_claim(&mut self, name: Text, claim: Claim) {
        match self.records.get_mut(&name) {
            Some(record) => {
                record.saved.get_or_insert(claim.progress);
                record.claim.deleted_at = claim.deleted_at;
            }
            None => {
                let instance = claim.progress.instance.as_ref();
                self.instances.extend(instance.map(|it| (it.provider_id.clone(), name.clone())));
                self.records.insert(name.clone(), Record::new(claim, true));
            }
        }
        self.touched.insert(name);
    }

    fn lose_claim(&mut self, name: &Text, now: Timestamp) {
        if let Some(record) = self.records.get_mut(name) {
            record.vanished = true;
            record.claim.deleted_at.get_or_insert(now);
            self.touched.insert(name.clone());
        }
    }

    /// The cloud has given notice that it takes an instance back.
    pub fn interrupt(&mut self, provider_id: &str, now: Timestamp) {
        let Some(name) = self.instances.get(provider_id).cloned().filter(|it| !self.records[it].claim.borrowed) else {
            return;
        };
        self.record(&name).interrupted = true;
        let (request, progress) = (&self.records[&name].claim.request, &self.records[&name].claim.progress);
        let instance_types = progress.instance.iter().map(|instance| instance.instance_type.clone()).collect();
        self.shortages.add(&LaunchRequest { instance_types, ..request.clone() }, now);
        self.abandon(&name, "Interrupted", "The cloud is taking the instance back.".into(), now);
    }

    /// Every command must be acknowledged, or its like is never sent again.
    pub fn acknowledge(&mut self, key: &Key, outcome: Outcome, now: Timestamp) {
        let Some(command) = self.outbox.acknowledge(key, &outcome, now) else { return };
        let name = &key.1;
        match (command, outcome, self.records.get_mut(name)) {
            (Command::CreateClaim(_), Outcome::Done, Some(record)) => {
                record.saved.get_or_insert_default();
            }
            (Command::SaveProgress { progress, .. }, Outcome::Done, Some(record)) => {
                let was_moving = std::mem::replace(&mut record.may_be_stored_as_moving, progress.is_moving());
                if was_moving && !record.may_be_stored_as_moving {
                    self.timetable.review_by(now);
                }
                (record.saved, record.is_in_doubt) = (Some(*progress), false);
            }
            (Command::SaveProgress { .. } | Command::DeleteClaim(_), Outcome::Gone, _) => self.lose_claim(name, now),
            (Command::Launch(_), Outcome::Launched(instance), Some(record)) => {
                self.instances.insert(instance.provider_id.clone(), name.clone());
                record.claim.progress.instance = Some(instance);
            }
            (Command::Launch(claim), Outcome::NoCapacity(why), Some(record)) => {
                record.is_sold_out = true;
                self.shortages.add(&claim.request, now);
                self.abandon(name, "NoCapacity", why, now);
            }
            (Command::Launch(_) | Command::Terminate(_), Outcome::Failed(why), _) => {
                self.outbox.tell(Notice::warning(Subject::Claim(name.clone()), "CloudError", why), now);
            }
            (Command::ListPods(node), Outcome::Listed(pods), _) => {
                let is_shown =
                    |id: &Text| self.cluster.pods.get(id).is_some_and(|it| it.pod.node.as_ref() == Some(&node));
                if let Some(claim) = self.claim_of_node(&node).filter(|_| pods.iter().all(is_shown)).cloned() {
                    self.record(&claim).drain.is_confirmed = true;
                    self.touched.insert(claim);
                }
            }
            (Command::Terminate(_), Outcome::Done, Some(record)) => record.terminated = true,
            (Command::Evict { .. } | Command::DeletePod { .. }, outcome, _) => {
                if let Some((claim, pod, reason)) = self.removals.remove(name).filter(|_| outcome == Outcome::Done) {
                    self.note_shed(&claim, &pod, reason, now);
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
