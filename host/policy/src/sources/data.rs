//! A policy's outside data.

use serde_json::Value;
use tenon_model::{ModuleSource, PolicyData, PolicySpec};

use crate::settings::Refusal;

/// Adds the entries of one of the policy's `dataFrom` ConfigMaps, over those that are there.
pub fn add_data(data: &mut PolicyData, spec: &PolicySpec, name: &str, config_map: &Value) -> Result<(), Refusal> {
    let entries = |field: &str| config_map[field].as_object().into_iter().flatten();
    let is_the_module = |key: &str| spec.module == ModuleSource::ConfigMap { name: name.into(), key: key.into() };
    if let Some((key, _)) = entries("binaryData").find(|(key, _)| !is_the_module(key)) {
        return Err(Refusal::data(format!("the entry {key} of ConfigMap {name} is binary; save its file as UTF-8")));
    }
    for (key, value) in entries("data") {
        let text = match value {
            Value::String(text) => text.trim_start_matches('\u{feff}').to_owned(),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            _ => {
                return Err(Refusal::data(format!(
                    "the entry {key} of ConfigMap {name} is not text; quote it, or start it with |"
                )));
            }
        };
        data.insert(key.clone(), text);
    }
    Ok(())
}
