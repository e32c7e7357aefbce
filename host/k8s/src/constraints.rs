//! The parts of a pod's spec that say where it may run.

use serde::Deserialize;
use tenon_model::{
    Condition, Effect, Labels, Namespaces, Requirement, SchedulingConstraints, Selector, Spread, Text, Toleration,
    TopologyConstraint, TopologyConstraintKind,
};

use crate::selectors::{LabelSelector, NodeSelector, NodeTerm};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Affinity {
    node_affinity: NodeAffinity,
    pod_affinity: PodAffinity,
    pod_anti_affinity: PodAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct NodeAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Option<NodeSelector>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    preferred: Vec<PreferredNodeTerm>,
}

#[derive(Deserialize)]
struct PreferredNodeTerm {
    weight: u16,
    #[serde(default)]
    preference: NodeTerm,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PodAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Vec<PodTerm>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    preferred: Vec<PreferredPodTerm>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PreferredPodTerm {
    weight: u16,
    pod_affinity_term: PodTerm,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PodTerm {
    topology_key: Text,
    label_selector: Option<LabelSelector>,
    #[serde(default)]
    namespaces: Vec<Text>,
    namespace_selector: Option<LabelSelector>,
    #[serde(default)]
    match_label_keys: Vec<Text>,
    #[serde(default)]
    mismatch_label_keys: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SpreadConstraint {
    max_skew: std::num::NonZeroU32,
    topology_key: Text,
    when_unsatisfiable: WhenUnsatisfiable,
    label_selector: Option<LabelSelector>,
    min_domains: Option<u32>,
    node_affinity_policy: Option<Inclusion>,
    node_taints_policy: Option<Inclusion>,
    #[serde(default)]
    match_label_keys: Vec<Text>,
}

#[derive(Deserialize, PartialEq)]
enum WhenUnsatisfiable {
    DoNotSchedule,
    ScheduleAnyway,
}

#[derive(Deserialize, PartialEq)]
enum Inclusion {
    Honor,
    Ignore,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TolerationSpec {
    key: Text,
    operator: Option<TolerationOperator>,
    value: Option<crate::scalars::Word>,
    effect: Option<TolerationEffect>,
}

#[derive(Deserialize, PartialEq)]
enum TolerationOperator {
    #[serde(alias = "")]
    Equal,
    Exists,
    Gt,
    Lt,
}

#[derive(Deserialize)]
enum TolerationEffect {
    #[serde(rename = "")]
    Any,
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl TolerationSpec {
    /// `None` for the numeric operators, which are taken to tolerate nothing.
    pub fn toleration(&self) -> Option<Toleration> {
        let value = match self.operator {
            Some(TolerationOperator::Exists) => None,
            None | Some(TolerationOperator::Equal) => Some(self.value.as_ref().map_or("", |value| &value.0).into()),
            Some(TolerationOperator::Gt | TolerationOperator::Lt) => return None,
        };
        let effect = match self.effect {
            None | Some(TolerationEffect::Any) => None,
            Some(TolerationEffect::NoSchedule) => Some(Effect::NoSchedule),
            Some(TolerationEffect::PreferNoSchedule) => Some(Effect::PreferNoSchedule),
            Some(TolerationEffect::NoExecute) => Some(Effect::NoExecute),
        };
        Some(Toleration { key: self.key.clone(), value, effect })
    }
}

/// The pod that a rule belongs to.
pub(crate) struct Owner<'a> {
    pub namespace: &'a Text,
    pub labels: &'a Labels,
    pub is_bound: bool,
}

impl Owner<'_> {
    /// A rule's selector, narrowed by the pod's own values of the listed keys.
    fn selector(&self, selector: Option<&LabelSelector>, same: &[Text], different: &[Text]) -> Selector {
        let Some(mut selector) = selector.map(LabelSelector::selector) else { return Selector::nothing() };
        for (keys, condition) in [(same, Condition::In as fn(_) -> _), (different, Condition::NotIn)] {
            // The rule was made before the pod had the labels of its node, and so will its successor's be.
            let keys = keys.iter().filter(|key| !(self.is_bound && tenon_model::keys::is_set_by_binding(key)));
            let own = keys.filter_map(|key| {
                Some(Requirement { key: key.clone(), condition: condition(vec![self.labels.text(key)?.clone()]) })
            });
            selector.0.extend(own);
        }
        // The API server may have merged the same keys already.
        selector.0.sort();
        selector.0.dedup();
        selector
    }

    fn own_namespace(&self) -> Namespaces {
        Namespaces { names: vec![self.namespace.clone()], selector: None }
    }

    fn rule(&self, kind: TopologyConstraintKind, term: &PodTerm, weight: Option<u32>) -> TopologyConstraint {
        let listed = Namespaces {
            names: term.namespaces.clone(),
            selector: term.namespace_selector.as_ref().map(LabelSelector::selector),
        };
        TopologyConstraint {
            kind,
            topology_key: term.topology_key.clone(),
            selector: self.selector(term.label_selector.as_ref(), &term.match_label_keys, &term.mismatch_label_keys),
            namespaces: if listed == Namespaces::default() { self.own_namespace() } else { listed },
            weight,
        }
    }
}

impl Affinity {
    pub fn apply(&self, owner: &Owner<'_>, constraints: &mut SchedulingConstraints) {
        constraints.node_affinity = self.node_affinity.required.as_ref().map(NodeSelector::terms);
        constraints.node_preferences = self
            .node_affinity
            .preferred
            .iter()
            .map(|term| (u32::from(term.weight), term.preference.selector()))
            .collect();
        constraints.node_preferences.sort_by_key(|(weight, _)| std::cmp::Reverse(*weight));
        for (kind, terms) in [
            (TopologyConstraintKind::Affinity, &self.pod_affinity),
            (TopologyConstraintKind::AntiAffinity, &self.pod_anti_affinity),
        ] {
            constraints.topology_constraints.extend(terms.required.iter().map(|term| owner.rule(kind, term, None)));
            constraints.topology_constraints.extend(
                terms.preferred.iter().map(|term| owner.rule(kind, &term.pod_affinity_term, Some(term.weight.into()))),
            );
        }
    }
}

impl SpreadConstraint {
    pub fn rule(&self, owner: &Owner<'_>) -> TopologyConstraint {
        let spread = Spread {
            max_skew: self.max_skew.get().min(1 << 30),
            min_domains: self.min_domains.unwrap_or(1),
            honours_affinity: self.node_affinity_policy != Some(Inclusion::Ignore),
            honours_taints: self.node_taints_policy == Some(Inclusion::Honor),
        };
        // kube-scheduler counts no pods for an empty spread selector.
        let selector = Some(owner.selector(self.label_selector.as_ref(), &self.match_label_keys, &[]))
            .filter(|selector| !selector.0.is_empty());
        TopologyConstraint {
            kind: TopologyConstraintKind::Spread(spread),
            topology_key: self.topology_key.clone(),
            selector: selector.unwrap_or_else(Selector::nothing),
            namespaces: owner.own_namespace(),
            weight: (self.when_unsatisfiable == WhenUnsatisfiable::ScheduleAnyway).then_some(1),
        }
    }
}
