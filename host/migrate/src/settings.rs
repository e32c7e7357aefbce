//! The ConfigMap that held Karpenter's settings before v1beta1, some of which are now fields.

use serde::Deserialize;
use serde_json::{Map, Value};
use tenon_k8s::{FieldError, StringMap, Word, typed};

use crate::remarks::Remarks;

/// What applies to Provisioners and AWSNodeTemplates.
#[derive(Default)]
pub(super) struct Settings {
    pub instance_profile: Option<String>,
    pub tags: Map<String, Value>,
    pub reserved_enis: Option<u32>,
    pub memory_overhead: Option<f64>,
    pub drift: bool,
    /// Whether nodes held 110 pods, however few addresses their interfaces had.
    pub fixed_pod_density: bool,
}

#[derive(Deserialize)]
struct ConfigMap {
    #[serde(default)]
    data: StringMap,
}

impl Settings {
    pub fn is_held_by(value: &Value) -> bool {
        value["kind"] == "ConfigMap" && value["metadata"]["name"] == "karpenter-global-settings"
    }

    pub fn read(value: &Value, remarks: &mut Remarks) -> Result<Self, FieldError> {
        let mut settings = Self::default();
        for (key, Word(text)) in typed::<ConfigMap>(value)?.data.into_iter().filter(|(_, text)| !text.0.is_empty()) {
            let field = format!("data.{key}");
            match (&*key, &*text.to_lowercase()) {
                ("aws.defaultInstanceProfile", _) => settings.instance_profile = Some(text),
                ("aws.tags", _) => {
                    let tags: Map<String, Value> = serde_json::from_str(&text).map_err(|_| {
                        FieldError::new(field, "this is no JSON object; write one such as {\"team\": \"shop\"}")
                    })?;
                    settings.tags.extend(tags);
                }
                ("featureGates.driftEnabled", enabled) => settings.drift = enabled == "true",
                ("aws.enableENILimitedPodDensity", limited) => settings.fixed_pod_density = limited == "false",
                // Tenon does what these defaults did, and always offers pod ENIs.
                ("aws.vmMemoryOverheadPercent", "0.075") | ("aws.reservedENIs", "0") | ("aws.enablePodENI", _) => {}
                ("aws.reservedENIs", count) => {
                    settings.reserved_enis =
                        Some(count.parse().map_err(|_| FieldError::new(field, "write a whole number"))?)
                }
                ("aws.vmMemoryOverheadPercent", share) => {
                    let fault = |_| FieldError::new(field, "write a share, such as 0.075");
                    settings.memory_overhead = Some(share.parse().map_err(fault)?)
                }
                _ => match key.strip_prefix("aws.tags.") {
                    Some(tag) => drop(settings.tags.insert(tag.into(), text.into())),
                    None => {
                        remarks.check(&field, "not carried over: it sets up Karpenter's controller, not a resource")
                    }
                },
            }
        }
        Ok(settings)
    }
}
