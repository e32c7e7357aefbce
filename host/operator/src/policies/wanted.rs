//! A policy as its resource asks for it.

use std::sync::Arc;

use serde_json::Value;
use tenon_crd::{Object, Reader};
use tenon_model::{PolicyId, PolicySpec, Text};
use tenon_policy::{NotLoaded, Version};

use crate::kind::Kind;

/// A policy resource as its owner last wrote it.
#[derive(Clone)]
pub(super) struct Wanted {
    pub object: Value,
    pub spec: PolicySpec,
    /// Why it is not to be loaded. `spec` then only says whose pods wait.
    pub fault: Option<String>,
    /// Whether its namespace has too many policies before it.
    pub is_surplus: bool,
}

/// The version that is live, or why there is none.
pub(super) type Standing = (PolicySpec, Result<Arc<Version>, NotLoaded>);

impl Wanted {
    pub fn read(reader: &mut Reader, object: Value) -> Result<Self, String> {
        let reading = reader.read_watched(object.clone());
        let fault = reading.fault.map(|fault| fault.to_string());
        match reading.object {
            Some(Object::Policy(spec)) => Ok(Self { object, spec, fault, is_surplus: false }),
            _ => Err(fault.unwrap_or_default()),
        }
    }

    pub fn uid(&self) -> &str {
        self.object["metadata"]["uid"].as_str().unwrap_or_default()
    }
}

pub(super) fn address(id: &PolicyId) -> (Kind, Text) {
    match &id.namespace {
        Some(namespace) => (Kind::TEAM_POLICY, format!("{namespace}/{}", id.name).into()),
        None => (Kind::PLATFORM_POLICY, id.name.clone()),
    }
}
