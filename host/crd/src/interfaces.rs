//! A node class's `networkInterfaces`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::FieldError;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NetworkInterface {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network_card_index: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device_index: Option<u32>,
    /// interface, or efa-only for an EFA device that takes no address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interface_type: Option<String>,
}

impl NetworkInterface {
    /// Its network card, and its place on that.
    pub fn place(&self) -> (u32, u32) {
        (self.network_card_index.unwrap_or(0), self.device_index.unwrap_or(0))
    }

    pub fn is_efa_only(&self) -> bool {
        self.interface_type.as_deref() == Some("efa-only")
    }
}

/// Refuses a list that EC2 would.
pub fn check_interfaces(interfaces: &[NetworkInterface]) -> Result<(), FieldError> {
    let mut places = BTreeSet::new();
    for (index, it) in interfaces.iter().enumerate() {
        let fault = |message| Err(FieldError::new(format!("spec.networkInterfaces[{index}]"), message));
        if !matches!(it.interface_type.as_deref(), None | Some("interface" | "efa-only")) {
            return fault("its interfaceType is unknown; write interface or efa-only");
        } else if !places.insert(it.place()) {
            return fault("another has its networkCardIndex and deviceIndex; change one");
        } else if it.place() == (0, 0) && it.is_efa_only() {
            return fault("the first interface needs an address; give it the interfaceType interface");
        }
    }
    if !places.is_empty() && !places.contains(&(0, 0)) {
        return Err(FieldError::new("spec.networkInterfaces", "add one with networkCardIndex 0 and deviceIndex 0"));
    }
    Ok(())
}
