//! The live policies, as the planner sees them.
//!
//! Each hook goes the same way: find the distinct questions, ask those that have no remembered
//! answer, and read every answer from memory. What is still missing has failed or is late.

mod call_queue;
mod consent;
mod forecast;
mod hooks;
mod instances;
mod pricing;
mod runner;

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use tenon_model::{NamespaceLabels, NodePoolName, Pod, PolicySpec, Shape, Text};
use xxhash_rust::xxh3::Xxh3Default;

pub use self::runner::{Report, Runner, RunnerOptions};
use crate::call::Hook;
use crate::{NotLoaded, Version, limits};

/// On a Namespace, the value `Audit` overrides the mode of its TeamPolicies.
const MODE_LABEL: &str = "tenon.dev/policy-mode";

#[derive(Clone)]
pub struct PolicySet {
    /// By namespace, where `None` is the platform, and then in order of name.
    entries: BTreeMap<Option<Text>, Vec<Entry>>,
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
        Self { entries, runner, hours: None }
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
        let candidates =
            [None, Some(shape.namespace.clone())].into_iter().filter_map(|team| self.entries.get(&team)).flatten();
        candidates.filter(move |Entry { spec, version }| {
            version.as_ref().map_or_else(|it| it.may_have(hook), |version| version.has(hook))
                && spec.pod_selector.matches(&shape.labels)
                && spec.namespace_selector.matches_by(|key| namespaces.get(&shape.namespace, key))
        })
    }

    /// Whether a namespace's pods wait when this policy has no answer.
    fn waits_for(&self, entry: &Entry, namespace: &Text) -> bool {
        !entry.spec.ignore_failure && !self.runner.options.critical_namespaces.contains(namespace)
    }
}

impl Entry {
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
    fn failure(&self, subject: &Text) -> Option<Text> {
        match &self.version {
            Ok(version) => version.rest(subject).map(|rest| rest.message),
            Err(not_loaded) => Some(not_loaded.why.clone()),
        }
    }

    /// Equal for shapes that this policy cannot tell apart.
    fn workload_key(&self, shape: &Shape) -> u128 {
        let mut hasher = Xxh3Default::new();
        self.version.iter().for_each(|version| version.module.reads.hash_of(shape, &mut hasher));
        hasher.digest128()
    }
}

fn key(parts: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}

pub(crate) type OnUnreadable = dyn Fn(&Pod, &str) + Send + Sync;

/// Load it once, and give it to each new set with [`PolicySet::with_hours`].
pub struct Hours {
    pub(crate) set: PolicySet,
    pub(crate) on_unreadable: Box<OnUnreadable>,
}
