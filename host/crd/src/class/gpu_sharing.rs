//! How a class shares its GPUs among pods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::FieldError;
use tenon_model::MIG_PARTITIONS;

const REPLICAS: std::ops::RangeInclusive<u32> = 2..=256;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct GpuSharing {
    /// Pods take turns on a card, and nothing keeps their memory apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_slicing: Option<TimeSlicing>,
    /// Splits each A100, H100, H200, B200 or B300 in hardware. Other cards stay whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mig: Option<Mig>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeSlicing {
    /// How many pods share a card, or a partition of one.
    #[schemars(range(min = 2, max = 256))]
    pub replicas: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mig {
    /// Into how many equal parts a card is split: 2, 3 or 7.
    pub partitions: u32,
}

impl GpuSharing {
    pub fn read(&self) -> Result<tenon_model::GpuSharing, FieldError> {
        let replicas = self.time_slicing.as_ref().map(|it| it.replicas);
        let partitions = self.mig.as_ref().map(|it| it.partitions);
        if replicas.is_some_and(|count| !REPLICAS.contains(&count)) {
            return Err(FieldError::new("spec.gpuSharing.timeSlicing.replicas", "write a number from 2 to 256"));
        }
        if partitions.is_some_and(|count| !MIG_PARTITIONS.contains(&count)) {
            return Err(FieldError::new("spec.gpuSharing.mig.partitions", "write 2, 3 or 7"));
        }
        Ok(tenon_model::GpuSharing { replicas, partitions })
    }
}
