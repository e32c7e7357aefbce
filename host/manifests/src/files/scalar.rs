//! What an unquoted YAML scalar means. kubectl follows YAML 1.1, in which `yes` is true and `0644` is octal.

use serde_json::{Number, Value};

/// Kubernetes refuses anything but a string in and below these fields. So a scalar there can keep its spelling, and an
/// account number its leading zero, without differing from what kubectl would store.
const TEXT_FIELDS: [&str; 13] = [
    "annotations",
    "key",
    "labels",
    "matchLabels",
    "name",
    "namespace",
    "node",
    "nodeName",
    "nodeSelector",
    "owner",
    "ownerID",
    "tags",
    "values",
];

/// What is known of the field that a scalar stands in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Unknown,
    Text,
    /// `value` is text in a taint or a toleration, and a number in a PriorityClass.
    NoBoolean,
    /// In a policy's config, any field may have any type.
    FreeForm,
}

impl Field {
    pub fn within(self, key: &str) -> Self {
        match (self, key) {
            (Self::Text | Self::FreeForm, _) => self,
            (_, "config") => Self::FreeForm,
            (_, "value") => Self::NoBoolean,
            _ if TEXT_FIELDS.contains(&key) => Self::Text,
            _ => Self::Unknown,
        }
    }
}

pub(super) fn resolve(text: String, field: Field) -> Value {
    let has_every_boolean = matches!(field, Field::Unknown | Field::FreeForm);
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if has_every_boolean => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if has_every_boolean => false.into(),
        _ if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => text.into(),
        _ if field == Field::Text => text.parse().map_or(Value::String(text), Value::Number),
        _ => number(&text.replace('_', "")).map_or(Value::String(text), Value::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    integer(text).or_else(|| {
        let float: f64 = text.parse().ok()?;
        // It reaches the API server as JSON, where a whole number has no fraction.
        let is_whole = float.fract() == 0.0 && float.abs() < 9e18;
        if is_whole { Some((float as i64).into()) } else { Number::from_f64(float) }
    })
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    i64::try_from(if text.starts_with('-') { -size } else { size }).ok().map(Number::from)
}
