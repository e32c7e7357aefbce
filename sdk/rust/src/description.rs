//! What a policy declares about itself.

use crate::Description;
use crate::bindings::exports::tenon::policy::metadata::Setting;

/// A method of [`Policy`](crate::Policy) that Tenon should call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    Instances,
    Maintenance,
    Consolidation,
    Pricing,
    Limits,
}

impl Hook {
    fn name(self) -> &'static str {
        match self {
            Self::Instances => "instances",
            Self::Maintenance => "maintenance",
            Self::Consolidation => "consolidation",
            Self::Pricing => "pricing",
            Self::Limits => "limits",
        }
    }

    pub(crate) fn missing(self) -> String {
        format!("the policy declares the {0} hook but does not implement `Policy::{0}`", self.name())
    }
}

/// The JSON type of a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    String,
    Number,
    Integer,
    Boolean,
    List,
    Object,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Number => "number",
            Self::Integer => "integer",
            Self::Boolean => "boolean",
            Self::List => "list",
            Self::Object => "object",
        }
    }
}

impl Description {
    pub fn new(name: &str, version: &str, summary: &str) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            summary: summary.into(),
            hooks: Vec::new(),
            settings: Vec::new(),
            reads: Vec::new(),
            extra: Vec::new(),
        }
    }

    pub fn hook(mut self, hook: Hook) -> Self {
        self.hooks.push(hook.name().into());
        self
    }

    /// Asks for a workload field: `namespace`, `owner`, `labels`, `annotations`, `requests`, `priority`,
    /// `replicas`, `deadline`, `drift`, `labels/KEY` or `annotations/KEY`. The others arrive empty. The less a
    /// policy reads, the less often it is asked.
    pub fn reads(mut self, field: impl Into<String>) -> Self {
        self.reads.push(field.into());
        self
    }

    /// Declares a top-level field that the config may have. Tenon refuses any undeclared one.
    pub fn optional(self, name: &str, kind: Kind, description: &str) -> Self {
        self.setting(name, kind, false, description)
    }

    /// Declares a top-level field that the config must have.
    pub fn required(self, name: &str, kind: Kind, description: &str) -> Self {
        self.setting(name, kind, true, description)
    }

    fn setting(mut self, name: &str, kind: Kind, required: bool, description: &str) -> Self {
        let (name, kind, description) = (name.into(), kind.name().into(), description.into());
        self.settings.push(Setting { name, kind, required, description, extra: Vec::new() });
        self
    }
}
