//! Checks a config against the settings that a module declares.

use std::fmt;

use serde_json::{Map, Value};

use crate::call::Hook;
use crate::limits;
use crate::wit::Description;

/// Why a module and a config cannot go live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The field of the resource that is at fault, such as `spec.config.allow`.
    pub field: String,
    pub message: String,
    /// The module's hooks, if only its config is at fault.
    pub hooks: Option<Vec<Hook>>,
}

impl Refusal {
    pub fn module(message: impl Into<String>) -> Self {
        Self { field: "spec.module".into(), message: message.into(), hooks: None }
    }

    pub fn data(message: impl Into<String>) -> Self {
        Self { field: "spec.dataFrom".into(), ..Self::module(message) }
    }

    fn config(setting: &str, message: String) -> Self {
        let field = format!("spec.config.{}", limits::one_line(setting)).trim_end_matches('.').into();
        Self { field, message, hooks: None }
    }

    /// A module's own complaint, placed at the setting that it starts with, if any.
    pub(crate) fn naming_a_setting(description: &Description, message: String) -> Self {
        let first_word = message.trim_start_matches("config.").split(|letter: char| !letter.is_alphanumeric()).next();
        let named = description
            .settings
            .iter()
            .find(|setting| Some(&*setting.name) == first_word)
            .map_or("", |setting| &setting.name);
        Self::config(named, message.strip_prefix(&format!("{named}: ")).unwrap_or(&message).to_owned())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

pub(crate) fn check(description: &Description, config: &str) -> Result<(), Refusal> {
    if config.len() > limits::CONFIG_BYTES {
        return Err(Refusal::config(
            "",
            format!(
                "it is larger than {} KiB; put large tables in a ConfigMap, under dataFrom",
                limits::CONFIG_BYTES >> 10
            ),
        ));
    }
    let fields: Map<String, Value> =
        serde_json::from_str(config).map_err(|_| Refusal::config("", "it must be a map of settings".into()))?;
    for (name, value) in &fields {
        let Some(setting) = description.settings.iter().find(|setting| setting.name == *name) else {
            let known: Vec<&str> = description.settings.iter().map(|setting| &*setting.name).collect();
            let remedy = tenon_model::did_you_mean(name, known.iter().copied()).unwrap_or_else(|| {
                format!("; it has: {}", if known.is_empty() { "none".into() } else { known.join(", ") })
            });
            return Err(Refusal::config(name, format!("{} has no such setting{remedy}", description.name)));
        };
        let fits = match &*setting.kind {
            "string" => value.is_string(),
            "number" => value.is_number(),
            "integer" => value.is_i64() || value.is_u64(),
            "boolean" => value.is_boolean(),
            "list" => value.is_array(),
            "object" => value.is_object(),
            _ => true,
        };
        if !fits {
            return Err(Refusal::config(
                name,
                format!(
                    "{} is of the wrong kind; write a value of kind {}",
                    limits::one_line(&value.to_string()),
                    setting.kind
                ),
            ));
        }
    }
    match description.settings.iter().find(|setting| setting.required && !fields.contains_key(&setting.name)) {
        Some(missing) => {
            Err(Refusal::config(&missing.name, format!("it is required; add it ({})", missing.description)))
        }
        None => Ok(()),
    }
}
