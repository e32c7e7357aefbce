//! What a second set of manifests changes, when it is applied on top of a first.

use std::collections::BTreeSet;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::error::InputError;
use crate::files::{for_each_source, read_objects, subject};
use crate::simulation::id_of;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// Its kind and name.
    pub object: String,
    /// Whether the first set lacks it.
    pub added: bool,
    pub fields: Vec<ChangedField>,
}

/// A value is null where the field is absent.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChangedField {
    pub path: String,
    pub before: Value,
    pub after: Value,
}

/// One for each object of `changes` that differs from its namesake in `base`.
pub fn differences(base: &[PathBuf], changes: &[PathBuf]) -> Result<Vec<Difference>, InputError> {
    let mut pairs: IndexMap<String, (Value, Value)> = IndexMap::new();
    for_each_object(changes, |value| drop(pairs.insert(identity(&value), (Value::Null, value))))?;
    for_each_object(base, |value| {
        if let Some((before, _)) = pairs.get_mut(&identity(&value)) {
            *before = value;
        }
    })?;
    let differ = |(before, after): (Value, Value)| {
        let mut fields = Vec::new();
        compare("", &before, &after, &mut fields);
        fields.retain(|it| !["apiVersion", "kind", "metadata.name", "metadata.namespace"].contains(&&*it.path));
        Difference { object: subject(&after), added: before.is_null(), fields }
    };
    Ok(pairs.into_values().map(differ).filter(|it| it.added || !it.fields.is_empty()).collect())
}

fn for_each_object(paths: &[PathBuf], mut sink: impl FnMut(Value)) -> Result<(), InputError> {
    for_each_source(paths, |source, in_folder| {
        let mut take = |value, _: &_| {
            sink(value);
            Ok(())
        };
        read_objects(source, in_folder, &mut take).map(drop)
    })
}

/// A Scenario replaces the one before, whatever their names.
fn identity(value: &Value) -> String {
    if value["kind"] == "Scenario" { "Scenario".into() } else { format!("{} {}", value["kind"], id_of(value)) }
}

fn compare(path: &str, before: &Value, after: &Value, fields: &mut Vec<ChangedField>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let keys = [before, after].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
            for key in BTreeSet::from_iter(keys) {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                compare(&path, &before[key], &after[key], fields);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.iter().chain(new).all(Value::is_object) => {
            for index in 0..old.len().max(new.len()) {
                compare(&format!("{path}[{index}]"), &before[index], &after[index], fields);
            }
        }
        _ => fields.push(ChangedField { path: path.into(), before: before.clone(), after: after.clone() }),
    }
}
