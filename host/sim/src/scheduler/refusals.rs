//! Why each node has refused the pods that wait, so that their next attempt looks only at the nodes that have changed.
//! While thousands of nodes boot, every one of their taints brings on an attempt for every pod.

use ahash::AHashMap;

use super::cache::{Cache, Host};
use super::cause::{Cause, Causes};
use super::filter::Filter;
use super::likeness::Likeness;

#[derive(Default)]
pub(super) struct Refusals(AHashMap<Likeness, Refusal>);

/// Of the pods of one likeness, by every node.
#[derive(Default)]
struct Refusal {
    /// The [`Cache::version`] that it holds for.
    version: Option<usize>,
    /// By host. `None` for one without a Node.
    causes: Vec<Option<Cause>>,
    counts: [u32; Cause::ALL.len()],
}

impl Refusals {
    /// Why no node takes such a pod, if none did last time, and none does now. The filter must be
    /// [local](Filter::is_local).
    pub fn renew(&mut self, likeness: &Likeness, cache: &Cache, filter: &Filter<'_>) -> Option<Causes> {
        let causes = self.0.get_mut(likeness)?.renew(cache, filter);
        if causes.is_none() {
            self.0.remove(likeness);
        }
        causes
    }

    /// Such a pod has found no node.
    pub fn note(&mut self, likeness: Likeness, cache: &Cache) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, it| it.version.is_none_or(|version| cache.changed_since(version).is_some()));
        }
        self.0.entry(likeness).or_default();
    }
}

impl Refusal {
    fn renew(&mut self, cache: &Cache, filter: &Filter<'_>) -> Option<Causes> {
        self.causes.resize(cache.hosts.len(), None);
        let changed = self.version.replace(cache.version()).and_then(|version| cache.changed_since(version));
        let mut is_refused_by = |index: usize| self.check(index, &cache.hosts[index], filter);
        let is_refused = match changed.filter(|it| it.len() < cache.hosts.len()) {
            Some(changed) => changed.iter().all(|&index| is_refused_by(index)),
            None => (0..cache.hosts.len()).all(is_refused_by),
        };
        let mut causes = Causes::default();
        Cause::ALL.into_iter().filter(|&cause| self.counts[cause as usize] > 0).for_each(|cause| causes.add(cause));
        is_refused.then_some(causes)
    }

    fn check(&mut self, index: usize, host: &Host, filter: &Filter<'_>) -> bool {
        let cause = host.node.as_ref().and_then(|node| filter.check(host, node, &[]).err());
        std::mem::replace(&mut self.causes[index], cause).into_iter().for_each(|it| self.counts[it as usize] -= 1);
        cause.into_iter().for_each(|it| self.counts[it as usize] += 1);
        cause.is_some() || host.node.is_none()
    }
}
