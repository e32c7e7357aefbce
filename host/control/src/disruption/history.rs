//! Keeps the planner's `History`, and says when its evictions are to be stored for the next run.
//!
//! A crash can come between an eviction and its record. So each is stored as intended before it is asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Eviction, EvictionLog, History, IntendedEviction, NodeName, NodePoolName, Pod, PodId, PodRecord, PodUid,
    PoolHistories, Text, after,
};

use crate::state::{Cluster, is_reschedulable};

const EVICTIONS_LAST: SignedDuration = SignedDuration::from_hours(24);
/// They must fit in one ConfigMap.
const MOST_EVICTIONS: usize = 5000;
const MOST_INTENDED: usize = 1000;
/// After a crash, an eviction is taken to have come as late as its intent allows. So that is renewed, and soon after dropped.
const RENEW_INTENT_AFTER: SignedDuration = SignedDuration::from_mins(4);
const INTENTS_LAST: SignedDuration = SignedDuration::from_mins(5);

pub(super) struct Recorder {
    /// A plan's input shares it only while the plan is made, so it is never copied.
    history: Arc<History>,
    intended: BTreeMap<PodId, IntendedEviction>,
    stored_intents: BTreeSet<PodUid>,
    /// Those of the run before, until the cluster has shown what became of them.
    inherited: Vec<IntendedEviction>,
    has_news: bool,
}

impl Recorder {
    pub fn new(log: EvictionLog) -> Self {
        Self {
            history: Arc::new(History { recent_evictions: log.made, ..History::default() }),
            intended: BTreeMap::new(),
            stored_intents: BTreeSet::new(),
            inherited: log.intended,
            has_news: false,
        }
    }

    /// Counts the evictions that the run before intended, and whose pods have gone. The other intents stand.
    pub fn settle_inherited(&mut self, cluster: &Cluster, now: Timestamp) {
        for intent in std::mem::take(&mut self.inherited) {
            if cluster.pods.get(&intent.pod).is_some_and(|it| it.uid == intent.uid && !it.pod.terminating) {
                self.stored_intents.insert(intent.uid.clone());
                self.intended.insert(intent.pod.clone(), intent);
                continue;
            }
            let eviction = Eviction { at: now.min(after(intent.eviction.at, INTENTS_LAST)), ..intent.eviction };
            let evictions = &mut Arc::make_mut(&mut self.history).recent_evictions;
            evictions.insert(evictions.partition_point(|it| it.at <= eviction.at), eviction);
            self.has_news = true;
        }
    }

    pub fn for_plan(&mut self, edited_at: Option<Timestamp>) -> Arc<History> {
        Arc::make_mut(&mut self.history).edited_at = edited_at;
        self.history.clone()
    }

    pub fn recent_evictions(&self) -> &[Eviction] {
        &self.history.recent_evictions
    }

    pub fn pools(&self) -> &PoolHistories {
        &self.history.pools
    }

    /// Returns the nodes that have come to be avoided, or no longer are.
    pub fn keep_pools(&mut self, pools: &PoolHistories) -> Vec<NodeName> {
        let changed = avoided(self.pools()).symmetric_difference(&avoided(pools)).copied().cloned().collect();
        Arc::make_mut(&mut self.history).pools.clone_from(pools);
        changed
    }

    pub fn note_interruptions(&mut self, reclaimed: Vec<(NodePoolName, Text, Text)>) {
        for (pool, instance_type, zone) in reclaimed {
            let history = Arc::make_mut(&mut self.history).pools.entry(pool).or_default();
            history.spot.record(&instance_type, &zone).interruptions += 1.0;
        }
    }

    pub fn forget_promises(&mut self) {
        Arc::make_mut(&mut self.history).pools.values_mut().for_each(|pool| pool.promises = Default::default());
    }

    pub fn intend_eviction(&mut self, PodRecord { pod, uid, .. }: &PodRecord, now: Timestamp) {
        let is_due = match self.intended.get(&pod.id) {
            Some(known) => known.uid != *uid || now >= after(known.eviction.at, RENEW_INTENT_AFTER),
            None => self.intended.len() < MOST_INTENDED,
        };
        if is_due && is_reschedulable(pod) {
            let eviction = eviction_of(pod, now);
            self.intended.insert(pod.id.clone(), IntendedEviction { pod: pod.id.clone(), uid: uid.clone(), eviction });
            self.has_news = true;
        }
    }

    pub fn is_intent_unstored(&self, it: &PodRecord) -> bool {
        self.intended.contains_key(&it.pod.id) && !self.stored_intents.contains(&it.uid)
    }

    pub fn note_stored(&mut self, log: &EvictionLog) {
        self.stored_intents = log.intended.iter().map(|it| it.uid.clone()).collect();
    }

    pub fn note_eviction(&mut self, pod: &Pod, now: Timestamp) {
        self.intended.remove(&pod.id);
        Arc::make_mut(&mut self.history).recent_evictions.push(eviction_of(pod, now));
        self.has_news = true;
    }

    pub fn is_busy(&self) -> bool {
        self.has_news || !self.intended.is_empty()
    }

    /// What to store, if anything has changed.
    pub fn take_news(&mut self, now: Timestamp) -> Option<EvictionLog> {
        let intents = self.intended.len();
        self.intended.retain(|_, it| now < after(it.eviction.at, INTENTS_LAST));
        (std::mem::take(&mut self.has_news) || self.intended.len() < intents).then(|| EvictionLog {
            made: prune(&mut Arc::make_mut(&mut self.history).recent_evictions, now),
            intended: self.intended.values().cloned().collect(),
        })
    }
}

fn avoided(pools: &PoolHistories) -> BTreeSet<&NodeName> {
    pools.values().flat_map(|pool| &pool.nodes).filter(|(_, it)| it.is_avoided).map(|(node, _)| node).collect()
}

fn eviction_of(Pod { id, shape, .. }: &Pod, at: Timestamp) -> Eviction {
    let owner = shape.owner.clone().unwrap_or_else(|| format!("Pod/{}", id.name()).into());
    Eviction { namespace: shape.namespace.clone(), owner, at, shape: Some(shape.clone()) }
}

/// Forgets the evictions that no longer matter, and returns those to store.
fn prune(evictions: &mut Vec<Eviction>, now: Timestamp) -> Vec<Eviction> {
    evictions.retain(|it| now < after(it.at, EVICTIONS_LAST));
    let surplus = evictions.len().saturating_sub(MOST_EVICTIONS);
    let stored = evictions[surplus..].to_vec();
    // The others still make a second move of their pods dearer, while the controller runs.
    evictions.drain(..evictions[..surplus].partition_point(|it| after(it.at, tenon_planner::MOVED_LATELY) <= now));
    stored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evictions_that_cannot_be_stored_are_remembered_while_their_pods_count_as_moved() {
        let now = Timestamp::UNIX_EPOCH;
        let eviction = |minutes| {
            let at = now - SignedDuration::from_mins(minutes);
            Eviction { namespace: "shop".into(), owner: "ReplicaSet/web".into(), at, shape: None }
        };
        let newest = vec![eviction(1); MOST_EVICTIONS];
        let mut evictions = [vec![eviction(90), eviction(10)], newest.clone()].concat();
        assert_eq!(prune(&mut evictions, now), newest);
        assert_eq!(evictions, [vec![eviction(10)], newest].concat());
    }
}
