//! Gets pods onto the nodes that were planned for them: it nominates them, and then opens the nodes.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Node, NodeName, PodRecord, PodRule, PodRuleKind, ShapeHash, after, keys};

use crate::record::Record;
use crate::{Command, Control, Key, NodeEdit};

/// How long a ready node stays closed while its pods are being pointed at it.
const NOMINATION_TIMEOUT: SignedDuration = SignedDuration::from_secs(60);
/// A ready node waits for others while they come up this close together, but no longer than the second.
const GATHERING: [SignedDuration; 2] = [SignedDuration::from_secs(1), SignedDuration::from_secs(5)];

impl Control {
    /// Nodes that are ready at about one time open at one time. A pod that is tried while its own node is still
    /// closed loses its nomination, or takes another's room.
    pub(crate) fn open_nodes(&mut self, now: Timestamp) {
        let starting = self.active.iter().filter_map(|name| self.records.get(name));
        let starting: Vec<&Record> = starting.filter(|it| !it.is_initialized() && !it.is_ending()).collect();
        let is_closed = |node: &&Node| node.has_taint(keys::UNREGISTERED_TAINT) && is_up(node);
        let ready: Vec<(&Record, &Node, Timestamp)> = starting
            .iter()
            .filter_map(|&it| Some((it, it.node(&self.cluster).filter(is_closed)?, it.ready_since?)))
            .collect();
        let times = || ready.iter().map(|(.., since)| *since);
        let Some((first, last)) = times().min().zip(times().max()) else { return };
        let are_more_coming = starting.iter().any(|it| it.ready_since.is_none());
        let is_gathering = are_more_coming && now < after(last, GATHERING[0]) && now < after(first, GATHERING[1]);
        let is_time = !self.options.nominates
            || now >= after(first, NOMINATION_TIMEOUT)
            || (!is_gathering && ready.iter().all(|(record, node, _)| self.are_nominations_settled(record, node)));
        let open = NodeEdit { remove_taints: vec![keys::UNREGISTERED_TAINT], ..NodeEdit::default() };
        for (_, node, _) in ready.iter().filter(|_| is_time) {
            self.outbox.send(Command::EditNode(node.name.clone(), open.clone()), now);
        }
    }

    /// The pods of a shape that can be nominated.
    fn waiting(&self, shape: ShapeHash) -> impl Iterator<Item = &PodRecord> {
        self.cluster.unbound.get(&shape).filter(|it| self.cluster.is_stuck(it))
    }

    /// How many more pods of a shape may be pointed at a node that is to have `count` of them.
    fn vacancies(&self, node: &NodeName, shape: ShapeHash, count: u32) -> u32 {
        // kube-scheduler counts a node's nominees in its domain alone, so more than the skew would block each other.
        let skew = |rule: &PodRule| match rule.kind {
            PodRuleKind::Spread(spread) if rule.weight.is_none() => Some(spread.max_skew),
            _ => None,
        };
        let rules = self.waiting(shape).take(1).flat_map(|it| &it.pod.shape.placement.pod_rules);
        rules.filter_map(skew).fold(count.saturating_sub(self.cluster.count(node, shape)), u32::min)
    }

    /// Whether each of its seats has a pod pointed at it, or no pod is left to point.
    fn are_nominations_settled(&self, record: &Record, node: &Node) -> bool {
        record.intents.iter().all(|(&shape, &count)| {
            let nominated = self.waiting(shape).filter(|it| it.nominated.as_ref() == Some(&node.name)).count();
            nominated as u32 >= self.vacancies(&node.name, shape, count)
                || self
                    .waiting(shape)
                    .all(|it| it.nominated.is_some() || self.outbox.keeps_failing(&Key::Nominate(it.pod.id.clone())))
        })
    }

    /// Points pending pods at the nodes that were planned for them. Left to itself, kube-scheduler
    /// spreads pods over the first nodes to arrive, and the last pods then fit nowhere.
    pub(crate) fn nominate(&mut self, now: Timestamp) {
        if !self.options.nominates || self.cluster.unbound.groups().next().is_none() {
            return;
        }
        let mut vacancies: BTreeMap<ShapeHash, BTreeMap<&NodeName, u32>> = BTreeMap::new();
        for record in self.active.iter().filter_map(|name| self.records.get(name)).filter(|it| !it.is_leaving()) {
            let Some(node) = record.node(&self.cluster).filter(|node| is_up(node)) else { continue };
            for (&shape, &count) in &record.intents {
                let free = self.vacancies(&node.name, shape, count);
                vacancies.entry(shape).or_default().insert(&node.name, free);
            }
        }
        let mut commands = Vec::new();
        for (shape, mut nodes) in vacancies {
            let mut take =
                |node: &NodeName| nodes.get_mut(node).filter(|free| **free > 0).map(|free| *free -= 1).is_some();
            // What is under way counts, or the next pod in line would be given the same seat.
            let seat = |it: &PodRecord| self.outbox.nomination(&it.pod.id, now).or(it.nominated.as_ref()).cloned();
            let unseated: Vec<_> = self.waiting(shape).filter(|it| !seat(it).is_some_and(|node| take(&node))).collect();
            let seats = nodes.into_iter().flat_map(|(node, free)| std::iter::repeat_n(node, free as usize));
            commands.extend(unseated.into_iter().filter(|it| it.nominated.is_none()).zip(seats).map(|(it, node)| {
                Command::Nominate { pod: it.pod.id.clone(), version: it.version.clone(), node: node.clone() }
            }));
        }
        for command in commands {
            self.outbox.send(command, now);
        }
    }
}

/// kube-scheduler drops a nomination whenever it tries the pod in vain, so one made earlier would not last.
pub(crate) fn is_up(node: &Node) -> bool {
    node.ready && !node.has_taint(keys::NOT_READY_TAINT)
}
