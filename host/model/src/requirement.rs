//! Conditions on labels, with kube-scheduler's meanings.

use std::fmt;

use crate::{Labels, Text};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Condition {
    In(Vec<Text>),
    NotIn(Vec<Text>),
    Exists,
    DoesNotExist,
    Gt(i64),
    Lt(i64),
    Gte(i64),
    Lte(i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Requirement {
    pub key: Text,
    pub condition: Condition,
}

impl Requirement {
    pub fn equals(key: impl Into<Text>, value: impl Into<Text>) -> Self {
        Self { key: key.into(), condition: Condition::In(vec![value.into()]) }
    }

    /// Whether the label's value, or its absence, meets the requirement.
    pub fn admits(&self, value: Option<&str>) -> bool {
        let listed = |values: &[Text]| value.is_some_and(|value| values.iter().any(|listed| &**listed == value));
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match &self.condition {
            Condition::In(values) => listed(values),
            Condition::NotIn(values) => !listed(values),
            Condition::Exists => value.is_some(),
            Condition::DoesNotExist => value.is_none(),
            Condition::Gt(bound) => number().is_some_and(|number| number > *bound),
            Condition::Lt(bound) => number().is_some_and(|number| number < *bound),
            Condition::Gte(bound) => number().is_some_and(|number| number >= *bound),
            Condition::Lte(bound) => number().is_some_and(|number| number <= *bound),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.key.trim_start_matches('.');
        match &self.condition {
            Condition::In(values) if values.len() == 1 => write!(f, "{key}={}", values[0]),
            Condition::In(values) => write!(f, "{key} in ({})", values.join(", ")),
            Condition::NotIn(values) => write!(f, "{key} notin ({})", values.join(", ")),
            Condition::Exists => write!(f, "{key} exists"),
            Condition::DoesNotExist => write!(f, "{key} does not exist"),
            Condition::Gt(bound) => write!(f, "{key} > {bound}"),
            Condition::Lt(bound) => write!(f, "{key} < {bound}"),
            Condition::Gte(bound) => write!(f, "{key} >= {bound}"),
            Condition::Lte(bound) => write!(f, "{key} <= {bound}"),
        }
    }
}

/// Requirements that must all hold. An empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Selector(pub Vec<Requirement>);

impl Selector {
    /// Matches nothing, as an absent label selector and an empty node selector term do.
    pub fn nothing() -> Self {
        Self(vec![Requirement { key: "".into(), condition: Condition::In(Vec::new()) }])
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.matches_by(|key| labels.get(key))
    }

    pub fn matches_by<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.0.iter().all(|requirement| requirement.admits(label(&requirement.key)))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::nothing() {
            return f.write_str("an empty term");
        }
        f.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and "))
    }
}

/// Selectors of which one must match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AnyOf(pub Vec<Selector>);

impl fmt::Display for AnyOf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join(", or "))
    }
}
