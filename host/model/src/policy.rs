//! Policies: the resources that name them, and the questions that the planner puts to them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    ClusterFacts, Eviction, Forecast, NodeName, NodePoolName, Pod, PoolOfferings, Reason, Selector, Shape, Text,
};

/// A TeamPolicy or a PlatformPolicy.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicySpec {
    pub id: PolicyId,
    pub module: ModuleSource,
    /// A JSON object.
    pub config: Text,
    pub pod_selector: Selector,
    /// Only for platform policies.
    pub namespace_selector: Selector,
    /// Only for platform policies; empty for every pool.
    pub pools: Vec<NodePoolName>,
    /// Whether a failure skips the policy rather than holding back its pods.
    pub ignore_failure: bool,
    /// Whether its answers are only reported.
    pub audit: bool,
    /// Secrets, in the policy's namespace, with credentials for an `oci://` module.
    pub pull_secrets: Vec<Text>,
    /// ConfigMaps, in the policy's namespace. A later one wins a key.
    pub data_from: Vec<Text>,
}

impl PolicySpec {
    pub fn governs(&self, shape: &Shape, cluster: &dyn ClusterFacts) -> bool {
        self.id.namespace.as_ref().is_none_or(|own| *own == shape.namespace)
            && self.pod_selector.matches(&shape.labels)
            && self.namespace_selector.matches_by(|key| cluster.namespaces().get(&shape.namespace, key))
    }
}

/// The entries of a policy's `dataFrom` ConfigMaps.
pub type PolicyData = BTreeMap<String, String>;

/// Platform policies sort first, as they are asked first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PolicyId {
    /// `None` for a platform policy.
    pub namespace: Option<Text>,
    pub name: Text,
}

impl fmt::Display for PolicyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "TeamPolicy {namespace}/{}", self.name),
            None => write!(f, "PlatformPolicy {}", self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ModuleSource {
    Builtin(Text),
    File(Text),
    ConfigMap { name: Text, key: Text },
    Oci(Text),
}

impl std::str::FromStr for ModuleSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = match text.split_once(':').filter(|(_, rest)| !rest.is_empty()) {
            Some(("builtin", name)) => Some(Self::Builtin(name.into())),
            Some(("file", path)) => Some(Self::File(path.into())),
            Some(("configmap", rest)) => rest
                .split_once('/')
                .filter(|(name, key)| !name.is_empty() && !key.is_empty() && !key.contains('/'))
                .map(|(name, key)| Self::ConfigMap { name: name.into(), key: key.into() }),
            Some(("oci", rest)) => rest.strip_prefix("//").map(|reference| Self::Oci(reference.into())),
            _ => None,
        };
        parsed.ok_or_else(|| {
            format!("{text:?} names no module; write builtin:NAME, file:PATH, configmap:NAME/KEY or oci://REF")
        })
    }
}

impl fmt::Display for ModuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(name) => write!(f, "builtin:{name}"),
            Self::File(path) => write!(f, "file:{path}"),
            Self::ConfigMap { name, key } => write!(f, "configmap:{name}/{key}"),
            Self::Oci(reference) => write!(f, "oci://{reference}"),
        }
    }
}

/// One policy's answer about one shape in one pool.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct PoolSelection {
    pub policy: PolicyId,
    pub audit: bool,
    /// The policy's own words, or why it gave no answer.
    pub reason: Text,
    /// The tier of each of the pool's offerings, lowest preferred. `None` when the policy has not
    /// answered, and its pods must wait.
    pub tiers: Option<Vec<u16>>,
    /// One for each of the pool's offerings, if the policy gave any.
    pub scores: Option<Vec<Score>>,
    /// It changes with the policy's module, config or data.
    pub revision: u64,
}

/// What an offering is worth to a workload, as a multiple of what another with the score 1 is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Score(u32);

impl Score {
    pub fn new(value: f32) -> Option<Self> {
        (value.is_finite() && value > 0.0).then(|| Self(value.to_bits()))
    }

    pub fn get(self) -> f64 {
        f32::from_bits(self.0).into()
    }
}

impl PoolSelection {
    /// The tier of an offering that may not be used.
    pub const REFUSED: u16 = u16::MAX;
}

/// The selections for one shape, each with its pool's index in `pool_offerings`. Platform policies come first.
pub type PoolSelections = Arc<[(usize, Arc<PoolSelection>)]>;

/// A policy's refusal to let pods be disturbed.
#[derive(Clone, Debug, PartialEq)]
pub struct Objection {
    pub policy: PolicyId,
    pub audit: bool,
    pub reason: Text,
    /// Whether it only stands in for an answer that is on its way.
    pub is_pending: bool,
    pub until: Option<Timestamp>,
    /// The pods concerned, as indices into the question's.
    pub pods: Vec<usize>,
}

/// The reason that is shown while an answer is on its way.
pub const ANSWER_PENDING: &str = "its answer is still being computed";

/// A node in a proposed consolidation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PricedNode {
    /// Empty for a node that is yet to be launched.
    pub name: NodeName,
    pub pool: NodePoolName,
    pub instance_type: Text,
    pub zone: Text,
    pub capacity_type: Text,
    pub price_per_hour: f64,
    pub created_at: Option<Timestamp>,
}

/// A pod that would be disturbed, with the pool of its node.
pub type Disturbed<'a> = (&'a Pod, &'a NodePoolName);

pub struct Proposal<'a> {
    pub removed: &'a [PricedNode],
    pub added: &'a [PricedNode],
    pub savings_per_hour: f64,
    pub pods: &'a [Disturbed<'a>],
    /// Where each of the pods is to go.
    pub destinations: &'a [PricedNode],
    pub recent_evictions: &'a [Eviction],
    /// The pods of other moves, that are approved or under way.
    pub leaving: &'a [&'a Pod],
}

/// A policy's limits for one namespace.
#[derive(Clone, Debug)]
pub struct TeamLimits {
    pub policy: PolicyId,
    pub audit: bool,
    pub pods: Selector,
    /// Empty for every pool.
    pub pools: Vec<NodePoolName>,
    /// The error stands in for an answer that the policy has not given.
    pub stated: Result<StatedLimits, Objection>,
}

impl TeamLimits {
    /// For a pod of its namespace.
    pub fn governs(&self, shape: &Shape, pool: &NodePoolName) -> bool {
        self.counts(shape) && (self.pools.is_empty() || self.pools.contains(pool))
    }

    /// The same, where the pool is not known.
    pub fn counts(&self, shape: &Shape) -> bool {
        !shape.is_node_owned() && self.pods.matches(&shape.labels)
    }

    /// Of a namespace's limits, the highest on-demand floor for the pod, as a percentage. An audited one counts last.
    pub fn highest_floor<'a>(all: &'a [Self], shape: &Shape) -> Option<(&'a Self, f64)> {
        let floors = all.iter().filter_map(|it| Some((it, it.stated.as_ref().ok()?.on_demand_percent?)));
        let binding = floors.filter(|(it, percent)| *percent > 0.0 && it.counts(shape));
        binding.max_by_key(|(it, percent)| (!it.audit, percent.to_bits()))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct StatedLimits {
    pub evictions_per_hour: Option<u32>,
    pub dollars_per_hour: Option<f64>,
    pub on_demand_percent: Option<f64>,
}

/// The offerings to plan with, and what audited pricing policies would have done to them.
pub struct Priced {
    pub offered: Arc<PoolOfferings>,
    pub audits: Vec<Audit>,
    /// The policy that has yet to price some of them. Savings cannot be known until it has.
    pub unpriced: Option<Objection>,
}

/// The live policies. Questions come in batches, and equal questions get equal answers. The
/// defaults are the answers when there is no policy.
pub trait Policies {
    fn price(&self, offered: &Arc<PoolOfferings>) -> Priced {
        Priced { offered: offered.clone(), audits: Vec::new(), unpriced: None }
    }

    /// Whether any policy may refuse an offering.
    fn filters_instances(&self) -> bool {
        false
    }

    /// Whether any policy may state a limit.
    fn states_limits(&self) -> bool {
        false
    }

    fn limits(&self, _namespace: &Text, _cluster: &dyn ClusterFacts) -> Vec<TeamLimits> {
        Vec::new()
    }

    /// The selections for each shape, or `None` when no shape has any. Equal selections share one allocation.
    fn select_instances(
        &self,
        _pool_offerings: &[Arc<PoolOfferings>],
        _shapes: &[&Shape],
        _cluster: &dyn ClusterFacts,
    ) -> Option<Vec<PoolSelections>> {
        None
    }

    /// Whether the questions about maintenance are worth asking for such a pod.
    fn may_hold(&self, _shape: &Shape) -> bool {
        true
    }

    fn check_maintenance(
        &self,
        _now: Timestamp,
        _reason: Reason,
        _pods: &[Disturbed<'_>],
        _cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        Vec::new()
    }

    /// The same question, when no disruption waits for the answer. An objection to it has stopped nothing.
    fn preview_maintenance(
        &self,
        now: Timestamp,
        reason: Reason,
        pods: &[Disturbed<'_>],
        cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        self.check_maintenance(now, reason, pods, cluster)
    }

    /// What `check_maintenance` will say in the coming days. Pods that no forecast names may go at any time.
    fn forecast_maintenance(
        &self,
        _now: Timestamp,
        _reason: Reason,
        _pods: &[Disturbed<'_>],
        _cluster: &dyn ClusterFacts,
    ) -> Vec<Forecast> {
        Vec::new()
    }

    fn review_consolidation(
        &self,
        _now: Timestamp,
        _proposal: &Proposal<'_>,
        _cluster: &dyn ClusterFacts,
    ) -> Vec<Objection> {
        Vec::new()
    }
}

pub struct NoPolicies;

impl Policies for NoPolicies {
    fn may_hold(&self, _shape: &Shape) -> bool {
        false
    }
}

/// What a policy in `Audit` mode would have changed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Audit {
    pub policy: Text,
    pub finding: Text,
}
