//! What the controller writes down for people, and for its own next run.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Blocker, Claim, Eviction, Held, Hold, LauncherKind, Node, NodeName, NodePoolName, Plan, Pod, Pool, Reason, Shape,
    Stage, Text, after,
};

use crate::view::View;
use crate::{Command, Control, DeadlineReport, Key, Notice, PoolReport, Problem, Subject};

const EVICTIONS_LAST: SignedDuration = SignedDuration::from_hours(24);
/// They must fit in one ConfigMap.
const MOST_EVICTIONS: usize = 5000;

#[derive(Default)]
pub(crate) struct Reports {
    stored: BTreeMap<Key, Command>,
    unstored: BTreeMap<Key, Command>,
    has_new_evictions: bool,
}

impl Reports {
    fn want(&mut self, command: Command) {
        let key = command.key();
        if self.stored.get(&key) != Some(&command) {
            self.stored.remove(&key);
            self.unstored.insert(key, command);
        }
    }

    pub fn note_stored(&mut self, command: Command) {
        let key = command.key();
        if self.unstored.get(&key) == Some(&command) {
            self.unstored.remove(&key);
            self.stored.insert(key, command);
        }
    }

    /// Its object was deleted, and may come back without a status.
    pub fn forget(&mut self, key: &Key) {
        self.stored.remove(key);
    }

    pub fn are_pending(&self) -> bool {
        !self.unstored.is_empty() || self.has_new_evictions
    }
}

/// Forgets the evictions that no longer matter, and returns those to store.
fn prune(evictions: &mut Vec<Eviction>, now: Timestamp) -> Vec<Eviction> {
    evictions.retain(|it| now < after(it.at, EVICTIONS_LAST));
    let surplus = evictions.len().saturating_sub(MOST_EVICTIONS);
    let stored = evictions[surplus..].to_vec();
    // The others still protect their pods from a second move, while the controller runs.
    evictions.drain(..evictions[..surplus].partition_point(|it| after(it.at, tenon_planner::SETTLING) <= now));
    stored
}

impl Control {
    pub(crate) fn send_reports(&mut self, now: Timestamp) {
        if std::mem::take(&mut self.reports.has_new_evictions) {
            let stored = prune(&mut self.history.recent_evictions, now);
            self.reports.want(Command::SaveEvictions(stored));
        }
        for command in self.reports.unstored.values() {
            self.outbox.send(command.clone(), now);
        }
    }

    pub(crate) fn note_eviction(&mut self, shape: &Shape, now: Timestamp) {
        let Some(owner) = shape.owner.clone() else { return };
        self.history.recent_evictions.push(Eviction { namespace: shape.namespace.clone(), owner, at: now });
        self.reports.has_new_evictions = true;
    }

    /// Starts and stops each node's `maxHold` clock.
    pub(crate) fn note_due(&mut self, plan: &Plan, view: &View, now: Timestamp) {
        let due: BTreeMap<&NodeName, Reason> = plan.due.iter().map(|(node, reason)| (node, *reason)).collect();
        for (node, name) in &view.claims {
            let Claim { pool, progress, .. } = &self.records[name].claim;
            let is_calm = progress.drifted_since.is_none() && progress.departure.is_none() && !due.contains_key(node);
            // A pool that is missing or unreadable says nothing about its nodes.
            if is_calm || self.supply(pool).is_none() {
                continue;
            }
            let record = self.record(name);
            let before = record.claim.progress.clone();
            let progress = &mut record.claim.progress;
            match due.get(node) {
                Some(Reason::Unhealthy) => {}
                Some(_) => progress.drifted_since = progress.drifted_since.or(Some(now)),
                None => {
                    progress.drifted_since = None;
                    progress.departure.take_if(|it| !it.reason.is_optional());
                }
            }
            if *progress != before {
                self.touched.insert(name.clone());
            }
        }
    }

    pub(crate) fn note_holds(&mut self, plan: &Plan, view: &View, now: Timestamp) {
        let held: BTreeMap<&NodeName, &Held> = plan.held.iter().rev().map(|held| (&held.node, held)).collect();
        // The answer brings a review of its own, and until then the end of the hold is unknown.
        let is_known = |held: &&Held| !matches!(held.by, Blocker::AnswerPending(_));
        for (node, name) in view.claims.iter().filter(|(node, _)| held.get(node).is_none_or(is_known)) {
            let hold =
                held.get(node).map(|it| Hold { reason: it.reason, by: it.by.to_string().into(), until: it.until });
            if std::mem::replace(&mut self.record(name).claim.progress.hold, hold.clone()) != hold {
                self.touched.insert(name.clone());
            }
        }
        for it in held.into_values().filter(is_known) {
            let until = it.until.map_or("with no end".into(), |until| format!("until {until:.0}"));
            let message = format!("Node {} ({}) is held {until} by {}.", it.node, it.reason, it.by);
            for subject in [Subject::Node(it.node.clone())].into_iter().chain(it.pod.clone().map(Subject::Pod)) {
                self.outbox.tell(Notice::normal(subject, "DisruptionHeld", message.clone()), now);
            }
        }
    }

    pub(crate) fn note_deadlines(&mut self, view: &View, now: Timestamp) {
        for deadline in self.setting.restraints.deadlines.values() {
            let is_selected = |node: &&Node| node.membership.is_some() && deadline.selects(node);
            let nodes: Vec<&Node> = view.nodes.iter().filter(is_selected).collect();
            let pods: Vec<&Pod> =
                nodes.iter().flat_map(|it| self.cluster.tenants(&it.name)).map(|it| &it.pod).collect();
            let namespaces: BTreeSet<&Text> = pods.iter().map(|pod| &pod.shape.namespace).collect();
            let report = DeadlineReport {
                nodes: nodes.len() as u32,
                pods: pods.len() as u32,
                namespaces: namespaces.into_iter().cloned().collect(),
            };
            self.reports.want(Command::DeadlineStatus(deadline.name.clone(), report));
            let message = format!(
                "NodeDeadline {} replaces this pod's node by {:.0}, whatever the pod's hours. {}",
                deadline.name, deadline.at, deadline.message
            );
            for pod in pods.iter().filter(|_| !deadline.audit) {
                let notice = Notice::warning(Subject::Pod(pod.id.clone()), "NodeDeadline", message.trim_end().into());
                self.outbox.tell(notice, now);
            }
        }
    }

    pub(crate) fn note_pools(&mut self, view: &View) {
        let blank = |pool: &Pool| {
            (pool.name.clone(), PoolReport { problem: self.problem(pool, view), ..PoolReport::default() })
        };
        let mut reports: BTreeMap<NodePoolName, PoolReport> =
            self.setting.pools.values().map(|pool| blank(pool)).collect();
        for record in self.records.values() {
            let Some(report) = reports.get_mut(&record.claim.pool) else { continue };
            let node = record.node(&self.cluster).filter(|_| record.is_initialized());
            report.nodes += 1;
            report.resources.add(node.map_or(&record.claim.request.capacity, |node| &node.capacity));
            if record.claim.progress.drifted_since.is_some() {
                report.remaining += 1;
                report.moving += u32::from(record.is_leaving());
                report.staged += u32::from(record.stage() == Some(Stage::Staged));
                report.held += u32::from(record.claim.progress.hold.is_some());
            }
        }
        for node in view.nodes.iter().filter(|node| !view.claims.contains_key(&node.name)) {
            if let Some(report) = node.membership.as_ref().and_then(|it| reports.get_mut(&it.pool)) {
                report.nodes += 1;
                report.resources.add(&node.capacity);
            }
        }
        for (pool, message) in self.unreadable.clone() {
            reports.entry(pool).or_default().problem = Some(Problem { reason: "Unreadable", message });
        }
        reports.into_iter().for_each(|(pool, report)| self.reports.want(Command::PoolStatus(pool, report)));
    }

    fn problem(&self, pool: &Pool, view: &View) -> Option<Problem> {
        let problem = |reason, message: String| Some(Problem { reason, message });
        let name = &pool.class.name;
        let Some(class) = self.setting.classes.get(&pool.class) else {
            return problem("NodeClassNotFound", format!("Node class {name} is missing or unreadable."));
        };
        if pool.class.launcher == LauncherKind::Fargate && self.options.fargate_timeout.is_none() {
            return problem("NoLauncher", "Fargate needs the cloud aws and the webhook.".into());
        }
        if let Some(why) = class.findings.as_ref().and_then(|findings| findings.problem.as_ref()) {
            return problem("NodeClassNotReady", format!("Node class {name} is not ready: {why}"));
        }
        match self.supply(&pool.name) {
            None => problem("NodeClassNotReady", format!("Node class {name} has not been looked up yet.")),
            Some(_) if class.site.is_cut_off(view.nodes.iter()) => {
                let message = "No node of the Outpost is Ready, so its link may be down. Launches and repairs wait.";
                problem("OutpostUnreachable", message.into())
            }
            Some(supply) if supply.offerings.is_empty() => {
                problem("NoInstanceTypes", "No instance type meets the pool's requirements. Loosen them.".into())
            }
            Some(_) => self.handover_problem(pool).or_else(|| self.unknown_predecessor(pool)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evictions_that_cannot_be_stored_are_remembered_while_their_pods_settle() {
        let now = Timestamp::UNIX_EPOCH;
        let eviction = |minutes| {
            let at = now - SignedDuration::from_mins(minutes);
            Eviction { namespace: "shop".into(), owner: "ReplicaSet/web".into(), at }
        };
        let newest = vec![eviction(1); MOST_EVICTIONS];
        let mut evictions = [vec![eviction(60), eviction(10)], newest.clone()].concat();
        assert_eq!(prune(&mut evictions, now), newest);
        assert_eq!(evictions, [vec![eviction(10)], newest].concat());
    }
}
