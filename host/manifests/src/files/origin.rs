//! Where in a file an object is, for messages.

use std::sync::Arc;

use serde_json::Value;
use tenon_k8s::FieldError;

use super::source::Source;
use super::{locate, placeholder};
use crate::error::InputError;

/// Where an object is.
#[derive(Clone)]
pub struct Origin {
    pub source: Arc<Source>,
    /// The part of the text to look in, and which of its documents.
    pub(crate) bytes: std::ops::Range<usize>,
    pub(crate) document: usize,
    /// The way from the document to the object, such as `items[3].`.
    pub(crate) prefix: String,
}

impl Origin {
    pub fn error(&self, subject: &str, error: &FieldError) -> InputError {
        let text = &self.source.text;
        let lines_before = text[..self.bytes.start].matches('\n').count();
        let line =
            locate::line_of(&text[self.bytes.clone()], self.document, &format!("{}{}", self.prefix, error.field));
        let parts = [subject, error.field.trim_matches('.'), &placeholder::explain(&error.message)];
        self.source.error(
            lines_before + line,
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "),
        )
    }

    /// Without a line, which takes a second parse of the file to find.
    pub(crate) fn warning(&self, subject: &str, field: &str, message: &str) -> String {
        let parts = [&self.source.name, subject, field, message];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }

    /// Where an object is that stands in a field of this one.
    pub(crate) fn within(&self, field: &str) -> Self {
        Self { prefix: format!("{}{field}.", self.prefix), ..self.clone() }
    }

    pub(super) fn item(&self, index: usize) -> Self {
        Self { prefix: format!("{}items[{index}].", self.prefix), ..self.clone() }
    }
}

/// An object's kind and name, for messages.
pub(crate) fn subject(value: &Value) -> String {
    let text = |value: &'_ Value| value.as_str().map(|text| text.escape_debug().to_string());
    let name: Vec<String> = ["namespace", "name"].iter().filter_map(|key| text(&value["metadata"][key])).collect();
    format!("{} {}", text(&value["kind"]).unwrap_or_default(), name.join("/")).trim().to_owned()
}
