//! Errors that say where the fault is and what to do about it.

use tenon_model::did_you_mean;

/// A fault in one object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {message}")]
pub struct FieldError {
    /// Such as `spec.containers[0].resources`.
    pub field: String,
    pub message: String,
}

impl FieldError {
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into() }
    }
}

/// Reads a typed value, and words serde's complaints for users.
pub fn typed<'a, T: serde::Deserialize<'a>>(value: &'a serde_json::Value) -> Result<T, FieldError> {
    // Tracking the path is slow, so it is only done once there is an error to place.
    T::deserialize(value).or_else(|_| serde_path_to_error::deserialize(value)).map_err(|error| {
        let message = error.inner().to_string();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let message = match quoted.next() {
            Some(typed) if message.starts_with("unknown ") => {
                let (what, known) =
                    (if message.starts_with("unknown field") { "field" } else { "value" }, quoted.collect::<Vec<_>>());
                let remedy = did_you_mean(typed, known.iter().copied())
                    .unwrap_or_else(|| format!("; use one of {}", known.join(", ")));
                format!("unknown {what} {typed:?}{remedy}")
            }
            Some(missing) if message.starts_with("missing field") => format!("the field {missing} is missing; add it"),
            _ => plain_words(&message),
        };
        FieldError::new(error.path().to_string(), message)
    })
}

fn plain_words(message: &str) -> String {
    let Some((found, expected)) = message
        .strip_prefix("invalid type: ")
        .or(message.strip_prefix("invalid value: "))
        .and_then(|rest| rest.rsplit_once(", expected "))
    else {
        return message.to_owned();
    };
    let expected = match expected {
        "a sequence" => "a list",
        "u16" | "u32" | "u64" => "a whole number, in range and not negative",
        "i32" | "i64" => "a whole number, in range",
        "f64" => "a number",
        _ if expected.starts_with("struct ") => "a map",
        _ => expected,
    };
    format!("found {}; write {expected}", found.replace("sequence", "a list"))
}
