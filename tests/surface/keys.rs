//! The shape of a JSON document, without its values.

use std::collections::BTreeSet;

use serde_json::Value;

/// The path of every value, with its type.
pub fn keys(path: &str, value: &Value) -> BTreeSet<String> {
    let (kind, inner): (_, Vec<_>) = match value {
        Value::Object(fields) => ("map", fields.iter().map(|(key, it)| keys(&format!("{path}.{key}"), it)).collect()),
        Value::Array(items) => ("list", items.iter().map(|it| keys(&format!("{path}[]"), it)).collect()),
        Value::String(_) => ("text", Vec::new()),
        Value::Number(_) => ("number", Vec::new()),
        Value::Bool(_) => ("flag", Vec::new()),
        Value::Null => return BTreeSet::new(),
    };
    inner.into_iter().flatten().chain([format!("{path}: {kind}")]).collect()
}
