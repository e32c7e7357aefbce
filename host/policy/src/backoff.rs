//! How long a failing policy rests.
//!
//! A failure that can be put down to one workload rests only that one. Others are counted by *subject*: the one
//! namespace that a platform policy's question is about, or else the empty name. So a team whose pods trip a platform
//! policy holds up only itself.

use std::time::{Duration, Instant};

use ahash::AHashMap;
use tenon_model::{PolicyId, Text};

use crate::limits;

#[derive(Default)]
pub(crate) struct Backoff {
    subjects: AHashMap<Text, Rest>,
    /// Each with its subject.
    workloads: AHashMap<u128, (Text, Rest)>,
    /// How many subjects have begun to fail since the last success.
    strikes: u32,
    /// For all subjects, once the policy itself looks broken.
    overall: Option<Rest>,
}

#[derive(Clone)]
pub(crate) struct Rest {
    pub message: Text,
    pub failures: u32,
    pub until: Instant,
}

impl Rest {
    fn after(failures: u32, message: &str) -> Self {
        Self { message: message.into(), failures, until: Instant::now() + length(failures) }
    }

    /// Nothing has asked again for so long after its end that the pods are taken to be gone.
    fn is_forgotten(&self) -> bool {
        self.until.elapsed() > Duration::from_secs(90)
    }
}

/// The subject of a question about pods of these namespaces.
pub(crate) fn subject<'a>(policy: &PolicyId, mut namespaces: impl Iterator<Item = &'a Text>) -> Text {
    let sole = namespaces.next().filter(|first| policy.namespace.is_none() && namespaces.all(|other| other == *first));
    sole.cloned().unwrap_or_default()
}

fn length(failures: u32) -> Duration {
    Duration::from_secs(1 << (failures - 1).min(16)).min(limits::LONGEST_BACKOFF)
}

impl Backoff {
    /// Returns how long the subject now rests.
    pub fn fail(&mut self, subject: &Text, message: &str) -> Duration {
        let failures = self.subjects.get(subject).map_or(0, |rest| rest.failures).saturating_add(1);
        self.subjects.insert(subject.clone(), Rest::after(failures, message));
        length(if failures == 1 { self.strike() } else { failures })
    }

    /// One more subject has begun to fail. Returns how many failures its rest is for.
    fn strike(&mut self) -> u32 {
        self.strikes += 1;
        let Some(beyond) = self.strikes.checked_sub(limits::FAILING_NAMESPACES) else { return 1 };
        // The policy's own words may be about another team's pods.
        self.overall = Some(Rest::after(beyond + 1, "it is failing for several namespaces"));
        beyond + 1
    }

    /// Returns how long the workload now rests.
    pub fn fail_workload(&mut self, subject: &Text, workload: u128, message: &str) -> Duration {
        self.workloads.retain(|_, (_, rest)| !rest.is_forgotten());
        let failures = self.workloads.get(&workload).map_or(0, |(_, rest)| rest.failures).saturating_add(1);
        let is_first_of_namespace = !subject.is_empty() && self.failing_workloads(subject) == 0;
        self.workloads.insert(workload, (subject.clone(), Rest::after(failures, message)));
        length(if is_first_of_namespace { self.strike() } else { failures })
    }

    pub fn workload_rest(&self, workload: u128) -> Option<Rest> {
        self.workloads.get(&workload).map(|(_, rest)| rest.clone())
    }

    pub fn failing_workloads(&self, subject: &Text) -> usize {
        self.workloads.values().filter(|(of, rest)| of == subject && !rest.is_forgotten()).count()
    }

    /// What it is failing at now, in order.
    pub fn failures(&self) -> Vec<Text> {
        let rests = self.subjects.values().chain(self.workloads.values().map(|(_, rest)| rest));
        let messages = rests.filter(|rest| !rest.is_forgotten()).map(|rest| rest.message.clone());
        std::collections::BTreeSet::from_iter(messages).into_iter().collect()
    }

    pub fn succeed(&mut self, subject: &Text, workloads: impl Iterator<Item = u128>) {
        workloads.for_each(|workload| drop(self.workloads.remove(&workload)));
        self.subjects.remove(subject);
        (self.strikes, self.overall) = (0, None);
    }

    /// The subject's own failure, or else the policy's, lasting until both are over.
    pub fn rest(&self, subject: &Text) -> Option<Rest> {
        let Some(own) = self.subjects.get(subject) else {
            return self.overall.clone().map(|rest| Rest { failures: 0, ..rest });
        };
        let until = self.overall.as_ref().map_or(own.until, |overall| overall.until.max(own.until));
        Some(Rest { until, ..own.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rests_double_up_to_the_longest_and_a_success_starts_over() {
        let (mut backoff, shop) = (Backoff::default(), Text::from("shop"));
        let rests: Vec<u64> = (0..70).map(|_| backoff.fail(&shop, "broken").as_secs()).collect();
        assert_eq!(rests[..11], [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
        assert_eq!(rests[69], 300);
        assert!(backoff.rest(&"blog".into()).is_none());
        backoff.succeed(&shop, [].into_iter());
        assert_eq!(backoff.fail(&shop, "broken").as_secs(), 1);
    }
}
