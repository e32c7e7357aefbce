//! What a class's volumes and public address cost.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::{Dollars, FieldError};
use tenon_model::{GIB, HOURS_PER_MONTH, SideCosts};

use super::settings::{BlockDevice, Ebs};

/// A month in us-east-1, by volume type: for a GiB, and for one provisioned IOPS.
const VOLUME_TYPES: [(&str, f64, f64); 7] = [
    ("gp2", 0.10, 0.0),
    ("gp3", 0.08, 0.005),
    ("io1", 0.125, 0.065),
    ("io2", 0.125, 0.065),
    ("sc1", 0.015, 0.0),
    ("st1", 0.045, 0.0),
    ("standard", 0.05, 0.0),
];
const GP3_FREE_IOPS: u32 = 3000;
const GP3_FREE_THROUGHPUT: u32 = 125;
const GP3_THROUGHPUT: f64 = 0.04;
const PUBLIC_IPV4: f64 = 0.005;
/// For a volume whose size its image or snapshot decides.
const ASSUMED_GIB: f64 = 20.0;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Rates {
    /// Dollars a month for a GiB, by volume type.
    #[serde(rename = "gibPerMonth", skip_serializing_if = "BTreeMap::is_empty")]
    pub storage: BTreeMap<String, Dollars>,
    /// Dollars a month for one provisioned IOPS, by volume type. The first 3,000 of gp3 are free.
    #[serde(rename = "iopsPerMonth", skip_serializing_if = "BTreeMap::is_empty")]
    pub iops: BTreeMap<String, Dollars>,
    /// Dollars a month for each MiB/s of a gp3 volume beyond 125.
    #[serde(rename = "throughputPerMonth", skip_serializing_if = "Option::is_none")]
    pub throughput: Option<Dollars>,
    /// Dollars an hour for a public IPv4 address.
    #[serde(rename = "publicIPv4PerHour", skip_serializing_if = "Option::is_none")]
    pub public_address: Option<Dollars>,
}

impl Rates {
    /// `devices` are the class's own, or else its family's.
    pub(super) fn side_costs(&self, devices: &[BlockDevice], is_public: Option<bool>) -> Result<SideCosts, FieldError> {
        for (field, rates) in [("gibPerMonth", &self.storage), ("iopsPerMonth", &self.iops)] {
            if let Some(name) = rates.keys().find(|name| VOLUME_TYPES.iter().all(|(known, ..)| known != name)) {
                let known = VOLUME_TYPES.map(|(known, ..)| known).join(", ");
                let message = format!("this is no volume type; write one of {known}");
                return Err(FieldError::new(format!("spec.rates.{field}.{name}"), message));
            }
        }
        let per_month = match devices {
            [] => self.volume_per_month(&Ebs::default()),
            _ => devices.iter().flat_map(|it| &it.ebs).map(|ebs| self.volume_per_month(ebs)).sum(),
        };
        let public_address = self.public_address.as_ref().map_or(PUBLIC_IPV4, Dollars::value);
        Ok(SideCosts { volumes: per_month / HOURS_PER_MONTH, public_address, is_public })
    }

    fn volume_per_month(&self, ebs: &Ebs) -> f64 {
        let name = ebs.volume_type.clone().unwrap_or_else(|| Ebs::default_type(false));
        let (_, storage, iops) = VOLUME_TYPES.into_iter().find(|(known, ..)| *known == name).unwrap_or_default();
        let rate = |stated: &BTreeMap<String, Dollars>, default| stated.get(&name).map_or(default, Dollars::value);
        let gibibytes = ebs.volume_size.as_ref().map_or(ASSUMED_GIB, |it| (it.amount("") as f64 / GIB as f64).ceil());
        let beyond = |amount: Option<u32>, free: u32| f64::from(amount.unwrap_or(0).saturating_sub(free));
        let (paid_iops, paid_throughput) = match name.as_str() {
            "gp3" => (beyond(ebs.iops, GP3_FREE_IOPS), beyond(ebs.throughput, GP3_FREE_THROUGHPUT)),
            _ => (beyond(ebs.iops, 0), 0.0),
        };
        gibibytes * rate(&self.storage, storage)
            + paid_iops * rate(&self.iops, iops)
            + paid_throughput * self.throughput.as_ref().map_or(GP3_THROUGHPUT, Dollars::value)
    }
}
