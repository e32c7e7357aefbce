//! Selectors, requirements and taints, which native objects and Tenon's resources both use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_model::{AnyOf, Condition, Effect, Requirement, Selector, Taint, keys};

use crate::scalars::{StringMap, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    Gte,
    Lte,
}

/// A condition on one label.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Self", deny_unknown_fields, rename_all = "camelCase")]
pub struct Expression {
    pub key: String,
    pub operator: Operator,
    /// At least one for In and NotIn, one whole number for a comparison, and otherwise none.
    #[serde(default)]
    pub values: Vec<Word>,
    /// In a NodePool: how many distinct values of this label a launch's candidates must span.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 50))]
    pub min_values: Option<u32>,
}

impl Serialize for Expression {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expression = Self::deserialize(deserializer)?;
        let operator = expression.operator;
        let fault = match (operator, &expression.values[..]) {
            (Operator::In, []) => "needs at least one value; add values",
            (Operator::Exists | Operator::DoesNotExist, [_, ..]) => "takes no values; remove them, or use In or NotIn",
            (Operator::In | Operator::NotIn | Operator::Exists | Operator::DoesNotExist, _) => return Ok(expression),
            (_, [bound]) if bound.0.parse::<i64>().is_ok() => return Ok(expression),
            _ => "compares with one whole number; write values such as [\"4\"]",
        };
        Err(serde::de::Error::custom(format!("the operator {operator:?} {fault}")))
    }
}

impl Expression {
    pub fn requirement(&self) -> Requirement {
        let values = || self.values.iter().map(|value| value.0.as_str().into()).collect();
        let bound = || self.values.first().and_then(|bound| bound.0.parse().ok()).unwrap_or(0);
        let condition = match self.operator {
            Operator::In => Condition::In(values()),
            Operator::NotIn => Condition::NotIn(values()),
            Operator::Exists => Condition::Exists,
            Operator::DoesNotExist => Condition::DoesNotExist,
            Operator::Gt => Condition::Gt(bound()),
            Operator::Lt => Condition::Lt(bound()),
            Operator::Gte => Condition::Gte(bound()),
            Operator::Lte => Condition::Lte(bound()),
        };
        Requirement { key: self.key.as_str().into(), condition }
    }
}

/// Selects objects by their labels. An empty selector selects all.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct LabelSelector {
    pub match_labels: StringMap,
    pub match_expressions: Vec<Expression>,
}

impl LabelSelector {
    pub fn selector(&self) -> Selector {
        let mut selector = equalities(&self.match_labels);
        selector.0.extend(self.match_expressions.iter().map(Expression::requirement));
        selector
    }
}

pub fn equalities(labels: &StringMap) -> Selector {
    Selector(labels.iter().map(|(key, value)| Requirement::equals(&**key, &*value.0)).collect())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeSelector {
    node_selector_terms: Vec<NodeTerm>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct NodeTerm {
    match_expressions: Vec<Expression>,
    match_fields: Vec<Expression>,
}

impl NodeSelector {
    pub fn terms(&self) -> AnyOf {
        AnyOf(self.node_selector_terms.iter().map(NodeTerm::selector).collect())
    }
}

impl NodeTerm {
    pub fn selector(&self) -> Selector {
        let fields =
            self.match_fields.iter().map(|field| Requirement { key: keys::NODE_NAME.into(), ..field.requirement() });
        let requirements: Vec<Requirement> =
            self.match_expressions.iter().map(Expression::requirement).chain(fields).collect();
        if requirements.is_empty() { Selector::nothing() } else { Selector(requirements) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum TaintEffect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl From<TaintEffect> for Effect {
    fn from(effect: TaintEffect) -> Self {
        match effect {
            TaintEffect::NoSchedule => Self::NoSchedule,
            TaintEffect::PreferNoSchedule => Self::PreferNoSchedule,
            TaintEffect::NoExecute => Self::NoExecute,
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct TaintSpec {
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Word>,
    pub effect: TaintEffect,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_added: Option<String>,
}

impl From<&TaintSpec> for Taint {
    fn from(taint: &TaintSpec) -> Self {
        Self {
            key: taint.key.as_str().into(),
            value: taint.value.as_ref().map_or("", |value| &value.0).into(),
            effect: taint.effect.into(),
        }
    }
}

impl From<&Taint> for TaintSpec {
    fn from(taint: &Taint) -> Self {
        let effect = match taint.effect {
            Effect::NoSchedule => TaintEffect::NoSchedule,
            Effect::PreferNoSchedule => TaintEffect::PreferNoSchedule,
            Effect::NoExecute => TaintEffect::NoExecute,
        };
        Self {
            key: taint.key.to_string(),
            value: (!taint.value.is_empty()).then(|| Word(taint.value.to_string())),
            effect,
            time_added: None,
        }
    }
}
