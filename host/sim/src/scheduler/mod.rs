//! kube-scheduler with its default profile, as of Kubernetes 1.34.
//!
//! It is told of every change to a pod or a node. [`Scheduler::attempt`] then says what becomes of each pod in turn.

mod cache;
mod cause;
mod cohorts;
mod dynamic_resources;
mod filter;
mod likeness;
mod preemption;
mod queue;
mod refusals;
mod score;
mod topology;
mod volume_binding;

use std::sync::Arc;

use ahash::AHashSet;
use fastrand::Rng;
use jiff::Timestamp;
use tenon_model::{ClusterResources, NamespaceLabels, Node, NodeName, PodId, PodRecord, keys};

use self::cache::{Cache, Host};
use self::cause::{Cause, NodeChange};
pub(crate) use self::cause::{Causes, tolerates};
use self::filter::Filter;
use self::likeness::Likeness;
pub(crate) use self::preemption::Preemption;
use self::queue::Queue;
use self::refusals::Refusals;
pub(crate) use self::volume_binding::free_volumes;
use crate::facts::Facts;

pub(crate) struct Scheduler {
    cache: Cache,
    queue: Queue,
    refusals: Refusals,
    /// The victims of preemptions, while they terminate.
    victims: AHashSet<PodId>,
    /// Each search goes on from where the last one stopped.
    next_host: usize,
    random: Rng,
    matcher: tenon_devices::Matcher,
}

pub(crate) enum Verdict {
    Bind(NodeName),
    Preempt(Preemption),
    Wait { keeps_nomination: bool },
}

/// What a search of the nodes found.
#[derive(Default)]
struct Search<'a> {
    feasible: Vec<(&'a Host, &'a Node)>,
    /// Those on which preemption might make room.
    crowded: Vec<(&'a Host, &'a Node)>,
    causes: Causes,
    visited: usize,
}

impl Scheduler {
    pub fn new(seed: u64) -> Self {
        let (cache, queue, refusals, victims, matcher) = Default::default();
        Self { cache, queue, refusals, victims, next_host: 0, random: Rng::with_seed(seed), matcher }
    }

    pub fn note_node(&mut self, name: &NodeName, new: Option<&Node>) {
        let old = self.cache.put_node(name, new);
        let change = new.map(|new| NodeChange::new(old.as_ref(), new));
        self.queue.wake_for(name, |group| group.causes.heed_node(&group.shape, change));
    }

    pub fn note_storage(&mut self) {
        self.queue.wake(|group| group.causes.heed_storage());
    }

    pub fn note_devices(&mut self) {
        self.queue.wake(|group| group.causes.heed_devices());
    }

    pub fn note_pod(
        &mut self,
        old: Option<&PodRecord>,
        new: Option<&PodRecord>,
        facts: &Facts,
        namespaces: &NamespaceLabels,
    ) {
        fn place(it: &PodRecord) -> impl PartialEq {
            (&it.pod.node, &it.nominated, it.pod.terminating, Arc::as_ptr(&it.pod.shape))
        }
        if old.map(place) == new.map(place) {
            return;
        }
        old.into_iter().for_each(|it| self.cache.count_pod(it, -1));
        new.into_iter().for_each(|it| self.cache.count_pod(it, 1));

        // A nomination alone does not bring on an attempt.
        let queued = |it: &PodRecord| it.pod.node.is_none().then_some(Arc::as_ptr(&it.pod.shape));
        if old.and_then(queued) != new.and_then(queued) {
            old.into_iter().for_each(|it| self.queue.remove(&it.pod.id));
            if let Some(PodRecord { pod, .. }) = new.filter(|it| it.pod.node.is_none()) {
                self.queue.add(&pod.id, &pod.shape, facts.pinned.as_ref());
            }
        }
        new.filter(|it| it.nominated.is_some()).into_iter().for_each(|it| self.queue.note_nomination(&it.pod.id));
        if let (Some(old), None) = (old, new) {
            self.victims.remove(&old.pod.id);
        }
        self.wake_for_pod(old, new, namespaces);
    }

    fn wake_for_pod(&mut self, old: Option<&PodRecord>, new: Option<&PodRecord>, namespaces: &NamespaceLabels) {
        let is_bound = |it: &&PodRecord| it.pod.node.is_some();
        let is_relabelled = |it: &&PodRecord| old.filter(is_bound).is_none_or(|old| old.pod.shape != it.pod.shape);
        if let Some(PodRecord { pod, .. }) = new.filter(is_bound).filter(is_relabelled) {
            self.queue.wake(|group| group.causes.heed_arrival(&group.shape, &pod.shape, namespaces));
        }
        let Some(PodRecord { pod, nominated, .. }) = old else { return };
        let frees_room = pod.node.is_some() && new.is_none();
        // A nominee has only kept out the pods that do not outrank it.
        let frees_promise = nominated.is_some() && new.is_none_or(|new| new.nominated != *nominated);
        if frees_room || frees_promise {
            self.queue.wake(|group| {
                (frees_room || group.shape.priority <= pod.shape.priority)
                    && group.causes.heed_departure(&group.shape, &pod.shape, namespaces)
            });
        }
    }

    /// The share of the node that its pods request, of CPU, memory or GPUs, whichever is the most.
    pub fn fullness(&self, node: &Node) -> f64 {
        let Some(host) = self.cache.index(&node.name).map(|index| &self.cache.hosts[index]) else { return 0.0 };
        let share = |requested: i64, allocatable: i64| requested as f64 / allocatable.max(1) as f64;
        let of_gpus = match node.allocatable.get(keys::NVIDIA_GPU) {
            0 => 0.0,
            gpus => share(host.guests.iter().map(|it| it.shape.requests.get(keys::NVIDIA_GPU)).sum(), gpus),
        };
        [0, 1].map(|index| share(host.requested[index], host.allocatable[index])).into_iter().fold(of_gpus, f64::max)
    }

    pub fn next_moment(&self) -> Option<Timestamp> {
        self.queue.flush_at
    }

    /// The next pod for [`attempt`](Self::attempt).
    pub fn next_pod(&mut self, now: Timestamp) -> Option<PodId> {
        self.queue.flush(now);
        self.queue.pop()
    }

    pub fn attempt(
        &mut self,
        it: &PodRecord,
        facts: &Facts,
        resources: &ClusterResources,
        now: Timestamp,
    ) -> (Verdict, Causes) {
        let (id, shape) = (&it.pod.id, &it.pod.shape);
        let (verdict, causes) = match self.queue.known_causes(id, now).filter(|_| it.nominated.is_none()) {
            Some(causes) => (Verdict::Wait { keeps_nomination: false }, causes),
            None => self.decide(it, facts, resources),
        };
        match &verdict {
            Verdict::Bind(_) => {}
            Verdict::Wait { keeps_nomination } => self.queue.park(id, shape, causes, !keeps_nomination, now),
            Verdict::Preempt(preemption) => {
                self.victims.extend(preemption.victims.iter().cloned());
                self.queue.park(id, shape, causes, false, now);
            }
        }
        (verdict, causes)
    }

    fn decide(&mut self, it: &PodRecord, facts: &Facts, resources: &ClusterResources) -> (Verdict, Causes) {
        let (cache, shape, mut search) = (&self.cache, &*it.pod.shape, Search::default());
        // A failed attempt ends in a search for victims, and it is that search which clears a nomination.
        let wait = Verdict::Wait { keeps_nomination: !facts.lifecycle.preempts };
        if shape.constraints.unsupported.is_some() && facts.pinned.is_none() {
            return (wait, search.causes);
        }
        let filter = match Filter::new(cache, resources, &self.matcher, &it.pod.id, shape) {
            Ok(filter) => filter,
            Err(cause) => {
                search.causes.add(cause);
                return (wait, search.causes);
            }
        };

        // A nominated node is taken without scoring.
        let first = facts.pinned.as_ref().or(it.nominated.as_ref()).and_then(|name| cache.index(name));
        first.into_iter().for_each(|index| search.visit(&cache.hosts[index], &filter));
        let is_ending = |host: &Host| {
            host.guests.iter().any(|guest| guest.shape.priority < shape.priority && self.victims.contains(&guest.id))
        };
        let awaits_victims = it.nominated.is_some() && search.crowded.iter().any(|(host, _)| is_ending(host));
        if search.feasible.is_empty() && facts.pinned.is_none() {
            let likeness = Likeness(it.pod.shape.clone());
            let may_recall = !cache.has_priority_below(shape.priority) && filter.is_local();
            if let Some(for_any) = may_recall.then(|| filter.for_any_such_pod())
                && let Some(causes) = self.refusals.renew(&likeness, cache, &for_any)
            {
                debug_assert_eq!(causes, Search::of_all(cache, &for_any, 0).causes);
                return (wait, causes);
            }
            search = Search::of_all(cache, &filter, self.next_host);
            self.next_host = (self.next_host + search.visited) % cache.hosts.len().max(1);
            if may_recall && search.feasible.is_empty() {
                self.refusals.note(likeness, cache);
            }
        }

        let verdict = match search.feasible[..] {
            [] if awaits_victims => Verdict::Wait { keeps_nomination: true },
            [] if facts.lifecycle.preempts && cache.has_priority_below(shape.priority) => {
                preemption::choose(&filter, resources, &search.crowded).map_or(wait, Verdict::Preempt)
            }
            [] => wait,
            [(_, only)] => Verdict::Bind(only.name.clone()),
            _ => {
                let totals = score::totals(cache, shape, &resources.namespaces, &search.feasible);
                let highest = totals.iter().max();
                let best: Vec<usize> = (0..totals.len()).filter(|&index| Some(&totals[index]) == highest).collect();
                Verdict::Bind(search.feasible[best[self.random.usize(..best.len())]].1.name.clone())
            }
        };
        (verdict, search.causes)
    }
}

impl<'a> Search<'a> {
    /// In a large cluster, it stops once it has enough nodes to score.
    fn of_all(cache: &'a Cache, filter: &Filter<'_>, from: usize) -> Self {
        let percent = 50_usize.saturating_sub(cache.node_count / 125).max(5);
        let enough = (cache.node_count * percent / 100).max(100);
        let (mut search, (earlier, later)) = (Self::default(), cache.hosts.split_at(from));
        for host in later.iter().chain(earlier) {
            search.visit(host, filter);
            if search.feasible.len() == enough {
                break;
            }
        }
        search
    }

    fn visit(&mut self, host: &'a Host, filter: &Filter<'_>) {
        self.visited += 1;
        let Some(node) = &host.node else { return };
        match filter.check(host, node, &[]) {
            Ok(()) => self.feasible.push((host, node)),
            Err(cause) => {
                self.causes.add(cause);
                self.crowded.extend(Cause::is_resolvable(cause).then_some((host, node)));
            }
        }
    }
}
