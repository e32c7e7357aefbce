//! The live policies, as the planner sees them.
//!
//! Each hook goes the same way: find the distinct questions, ask those that have no remembered
//! answer, and read every answer from memory. What is still missing has failed or is late.

mod call_queue;
mod consent;
mod forecast;
mod hooks;
mod instances;
mod key;
mod pricing;
mod runner;
mod stated_limits;
mod work;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tenon_model::{ClusterFacts, NamespaceLabels, NodeName, NodePoolName, Pod, PolicyId, PolicySpec, Shape, Text};

use self::runner::Work;
pub use self::runner::{Report, Runner, RunnerOptions};
use crate::call::Hook;
use crate::lock::lock;
use crate::wire::Facts;
use crate::{NotLoaded, Version, limits};

/// On a Namespace, the value `Audit` overrides the mode of its TeamPolicies.
const MODE_LABEL: &str = "tenon.dev/policy-mode";

#[derive(Clone)]
pub struct PolicySet {
    /// By namespace, where `None` is the platform, and then in order of name.
    entries: Arc<BTreeMap<Option<Text>, Vec<Entry>>>,
    /// Those that any of them may have.
    hooks: Vec<Hook>,
    /// What is left of one step's patience. Without it, each batch of questions has the runner's.
    patience: Option<Arc<Mutex<Duration>>>,
    runner: Arc<Runner>,
    hours: Option<Arc<Hours>>,
}

#[derive(Clone)]
struct Entry {
    spec: PolicySpec,
    version: Result<Arc<Version>, NotLoaded>,
}

impl PolicySet {
    /// A policy with no version, and the reason for that, holds its pods back as a failing one does.
    pub fn new(
        policies: impl IntoIterator<Item = (PolicySpec, Result<Arc<Version>, NotLoaded>)>,
        runner: Arc<Runner>,
    ) -> Self {
        let mut entries = BTreeMap::<Option<Text>, Vec<Entry>>::new();
        for (spec, version) in policies {
            entries.entry(spec.id.namespace.clone()).or_default().push(Entry { spec, version });
        }
        for (namespace, entries) in &mut entries {
            entries.sort_by(|a, b| a.spec.id.cmp(&b.spec.id));
            for entry in entries.iter_mut().skip(limits::POLICIES_PER_NAMESPACE).filter(|_| namespace.is_some()) {
                entry.version = Err(NotLoaded::because(Self::too_many()));
            }
        }
        let is_used = |&hook: &Hook| entries.values().flatten().any(|entry| entry.may_have(hook));
        let hooks = Hook::ALL.into_iter().filter(is_used).collect();
        Self { entries: Arc::new(entries), hooks, patience: None, runner, hours: None }
    }

    /// The same policies, for which all questions together wait no longer than `patience`. Pods' hours have as long
    /// again, so that a slow policy does not hold every pod that has some.
    #[must_use]
    pub fn within(&self, patience: Duration) -> Self {
        let hours =
            |hours: &Hours| Hours { set: hours.set.within(patience), on_unreadable: hours.on_unreadable.clone() };
        Self {
            patience: Some(Arc::new(Mutex::new(patience))),
            hours: self.hours.as_deref().map(hours).map(Arc::new),
            ..self.clone()
        }
    }

    /// Whether some question since [`within`](Self::within) may have gone unanswered.
    pub fn is_out_of_patience(&self) -> bool {
        self.patience.as_ref().is_some_and(|left| lock(left).is_zero())
    }

    /// The set as it would be with this version in force, whatever its mode.
    #[must_use]
    pub fn with(&self, spec: PolicySpec, version: Arc<Version>) -> Self {
        let others = self.entries.values().flatten().filter(|it| it.spec.id != spec.id);
        let mut policies: Vec<_> = others.map(|it| (it.spec.clone(), it.version.clone())).collect();
        policies.push((PolicySpec { audit: false, ..spec }, Ok(version)));
        Self { hours: self.hours.clone(), ..Self::new(policies, self.runner.clone()) }
    }

    pub fn version(&self, id: &PolicyId) -> Option<&Arc<Version>> {
        self.entries.get(&id.namespace)?.iter().find(|it| it.spec.id == *id)?.version.as_ref().ok()
    }

    /// Returns when the work is done or patience runs out. Late answers still reach their versions.
    fn run(&self, work: Vec<impl Work>) {
        let Some(left) = self.patience.as_ref().filter(|_| !work.is_empty()) else {
            return self.runner.run(work, self.runner.options.patience);
        };
        let (started, patience) = (Instant::now(), *lock(left));
        self.runner.run(work, Some(patience));
        *lock(left) = patience.saturating_sub(started.elapsed());
    }

    /// Until a set has this, it lets no pod with hours be disturbed.
    #[must_use]
    pub fn with_hours(self, hours: Arc<Hours>) -> Self {
        Self { hours: Some(hours), ..self }
    }

    pub fn too_many() -> String {
        format!("a namespace may have {} policies, taken in order of name; remove some", limits::POLICIES_PER_NAMESPACE)
    }

    /// The policies that govern a shape through `hook`, platform first.
    fn governing<'a>(
        &'a self,
        hook: Hook,
        shape: &'a Shape,
        namespaces: &'a NamespaceLabels,
    ) -> impl Iterator<Item = &'a Entry> {
        self.of_namespace(hook, &shape.namespace, namespaces).filter(|it| it.spec.pod_selector.matches(&shape.labels))
    }

    /// Those that may govern some of a namespace's pods.
    fn of_namespace<'a>(
        &'a self,
        hook: Hook,
        namespace: &'a Text,
        namespaces: &'a NamespaceLabels,
    ) -> impl Iterator<Item = &'a Entry> {
        let candidates =
            [None, Some(namespace.clone())].into_iter().filter_map(|team| self.entries.get(&team)).flatten();
        candidates.filter(move |it| {
            it.may_have(hook) && it.spec.namespace_selector.matches_by(|key| namespaces.get(namespace, key))
        })
    }

    /// Whether a namespace's pods wait when this policy has no answer.
    fn waits_for(&self, entry: &Entry, namespace: &Text) -> bool {
        !entry.spec.ignore_failure && !self.runner.options.critical_namespaces.contains(namespace)
    }
}

impl Entry {
    fn may_have(&self, hook: Hook) -> bool {
        self.version.as_ref().map_or_else(|it| it.may_have(hook), |version| version.has(hook))
    }

    fn covers(&self, pool: &NodePoolName) -> bool {
        self.spec.pools.is_empty() || self.spec.pools.contains(pool)
    }

    fn is_audited(&self, namespaces: &NamespaceLabels) -> bool {
        self.spec.audit
            || self
                .spec
                .id
                .namespace
                .as_ref()
                .is_some_and(|namespace| namespaces.get(namespace, MODE_LABEL) == Some("Audit"))
    }

    /// Why an answer is missing. `None` if it is only on its way.
    fn failure(&self, subject: &Text, workload: Option<u128>) -> Option<Text> {
        match &self.version {
            Ok(version) => {
                let own = workload.and_then(|workload| version.workload_rest(workload));
                own.or_else(|| version.rest(subject)).map(|rest| rest.message)
            }
            Err(not_loaded) => Some(not_loaded.why.clone()),
        }
    }

    /// The facts that this policy reads of a pod, and a key that is equal for pods that it cannot tell apart.
    fn workload(&self, shape: &Shape, node: Option<&NodeName>, cluster: &dyn ClusterFacts) -> (u128, Facts) {
        let Ok(version) = &self.version else { return Default::default() };
        let facts = version.reads.facts(shape, node, cluster);
        (version.reads.key(shape, &facts), facts)
    }
}

pub(crate) type OnUnreadable = dyn Fn(&Pod, &str) + Send + Sync;

/// Load it once, and give it to each new set with [`PolicySet::with_hours`].
pub struct Hours {
    pub(crate) set: PolicySet,
    pub(crate) on_unreadable: Arc<OnUnreadable>,
}
