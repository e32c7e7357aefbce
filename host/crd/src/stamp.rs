//! The digests by which a node is found to have drifted.
//!
//! A claim's `spec.template` is version 1: one digest of the specs as they were written. Its `status.stamp` is version
//! 2, with a digest for each field that is not at its default. A claim gets a stamp while version 1 still matches, so
//! stamping neither starts a drift nor forgets one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenon_k8s::{StringMap, labels, string_map};
use tenon_model::{FieldDigests, IMAGE_TERMS, Stamp, template_digest};

/// Raise it if the digest of any spec that can be written today changes.
const VERSION: u32 = 2;

/// The fields of a class that a running node depends on. Each setting under `kubelet` counts apart.
const CLASS_FIELDS: [&str; 20] = [
    "amiFamily",
    IMAGE_TERMS,
    "associatePublicIPAddress",
    "blockDeviceMappings",
    "connectionTracking",
    "context",
    "cpuOptions",
    "detailedMonitoring",
    "gpuSharing",
    "instanceProfile",
    "instanceStorePolicy",
    "kubelet",
    "metadataOptions",
    "networkInterfaces",
    "outpostARN",
    "placementGroupSelector",
    "reservedENIs",
    "role",
    "tags",
    "userData",
];

/// The others that version 1 covers. What the selectors find is compared with what each instance has instead.
const ONLY_IN_VERSION_1: [&str; 6] = [
    "capacityReservationSelectorTerms",
    "namespaces",
    "podExecutionRoleARN",
    "securityGroupSelectorTerms",
    "subnetSelectorTerms",
    "zone",
];

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StampStatus {
    /// How the digests were made. A stamp of another version is made again.
    pub version: u32,
    /// A digest of each field of the pool's spec that the node was made from.
    pub node_pool: StringMap,
    /// The same for the class. Fields that are at their defaults are left out.
    pub node_class: StringMap,
}

impl From<&Stamp> for StampStatus {
    fn from(stamp: &Stamp) -> Self {
        Self { version: VERSION, node_pool: string_map(&stamp.pool), node_class: string_map(&stamp.class) }
    }
}

impl StampStatus {
    pub(crate) fn read(&self) -> Option<Stamp> {
        (self.version == VERSION).then(|| Stamp { pool: labels(&self.node_pool), class: labels(&self.node_class) })
    }
}

/// Version 1, of a class's spec as it is written.
pub(crate) fn class_digest(spec: &Value) -> u64 {
    let mut spec = spec.clone();
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|name, _| CLASS_FIELDS.contains(&name.as_str()) || ONLY_IN_VERSION_1.contains(&name.as_str()));
    }
    crate::scrub::redact_user_data(&mut spec);
    spec.sort_all_objects();
    template_digest(&spec.to_string())
}

/// `spec` must have had its defaults filled in, and `defaults` is the same for a spec that sets nothing.
pub(crate) fn class_fields(mut spec: Value, defaults: &Value) -> FieldDigests {
    crate::scrub::redact_user_data(&mut spec);
    let mut fields = Vec::new();
    for name in CLASS_FIELDS.into_iter().filter(|&name| spec[name] != defaults[name]) {
        match &spec[name] {
            Value::Object(settings) if name == "kubelet" => {
                fields.extend(settings.iter().map(|(key, value)| (format!("{name}.{key}"), value.clone())));
            }
            value => fields.push((name.to_owned(), value.clone())),
        }
    }
    field_digests(fields)
}

pub(crate) fn field_digests(fields: impl IntoIterator<Item = (String, Value)>) -> FieldDigests {
    let is_set = |value: &Value| ![Value::Null, json!([]), json!({})].contains(value);
    let digest = |(name, mut value): (String, Value)| {
        value.sort_all_objects();
        (name, format!("{:016x}", template_digest(&value.to_string())))
    };
    fields.into_iter().filter(|(_, value)| is_set(value)).map(digest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_of_a_class_is_known_to_drift_its_nodes_or_not() {
        let never_hashed = ["ipPrefixCount", "slots", "pricePerHour", "rates", "vmMemoryOverheadPercent"];
        let schemas = [
            schemars::schema_for!(crate::EC2NodeClassSpec),
            schemars::schema_for!(crate::OutpostNodeClassSpec),
            schemars::schema_for!(crate::FargateNodeClassSpec),
        ];
        let schemas = schemas.map(|schema| schema.to_value());
        let fields = schemas.iter().flat_map(|schema| schema["properties"].as_object().unwrap().keys());
        let known = [&CLASS_FIELDS[..], &ONLY_IN_VERSION_1, &never_hashed].concat();
        assert_eq!(Vec::from_iter(fields.filter(|name| !known.contains(&name.as_str()))), [""; 0]);
    }

    #[test]
    fn a_field_that_a_later_release_adds_changes_neither_version() {
        let (today, later) = (json!({ "role": "node" }), json!({ "role": "node", "added": "its default" }));
        assert_eq!(class_digest(&later), class_digest(&today));
        assert_eq!(class_fields(later, &json!({})), class_fields(today, &json!({})));
    }
}
