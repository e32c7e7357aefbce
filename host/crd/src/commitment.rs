//! Commitment: this cluster's share of a Reserved Instance or a Savings Plan.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_k8s::FieldError;
use tenon_model::{CommitmentTerms, Text};

use crate::common::Moment;

const MOST_DOLLARS: f64 = 1e6;
const MOST_PERCENT: f64 = 99.0;

/// This cluster's share of a Reserved Instance or a Savings Plan. Tenon uses it before it pays for other nodes.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "tenon.dev", version = "v1", kind = "Commitment", shortname = "tcommit", category = "tenon")]
#[kube(status = "CommitmentStatus")]
#[kube(
    doc = "This cluster's share of a Reserved Instance or a Savings Plan. Tenon uses it before it pays for other nodes."
)]
#[kube(printcolumn(name = "Type", type_ = "string", json_path = ".spec.type"))]
#[kube(printcolumn(name = "Dollars/hour", type_ = "number", json_path = ".spec.dollarsPerHour"))]
#[kube(printcolumn(name = "Used%", type_ = "integer", json_path = ".status.usedPercent"))]
#[kube(printcolumn(name = "Until", type_ = "string", json_path = ".spec.until"))]
#[kube(printcolumn(name = "Message", type_ = "string", json_path = ".status.message"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CommitmentSpec {
    pub r#type: CommitmentType,
    /// What is paid, used or not. For Reserved Instances it is for all of them, with any upfront price spread over the term.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub dollars_per_hour: f64,
    /// For a ReservedInstance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_type: Option<String>,
    /// For a ReservedInstance: how many.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub count: Option<u32>,
    /// For a zonal ReservedInstance. Without it, it is regional, and covers other sizes of its family too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// For an InstanceSavingsPlan, such as m5.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    /// For a Savings Plan: how far its rates are below the On-Demand prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 99))]
    pub discount_percent: Option<f64>,
    /// For a ComputeSavingsPlan: the discounts that differ, by instance family or for fargate.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub family_discount_percents: BTreeMap<String, f64>,
    /// When it ends. Never, if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum CommitmentType {
    ReservedInstance,
    ComputeSavingsPlan,
    InstanceSavingsPlan,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CommitmentStatus {
    /// How much of it the cluster's nodes use now.
    pub used_percent: u32,
    /// Why it covers nothing, if it cannot.
    pub message: String,
}

impl CommitmentType {
    pub(crate) const ALL: [Self; 3] = [Self::ReservedInstance, Self::ComputeSavingsPlan, Self::InstanceSavingsPlan];

    /// The fields that it must have, and those that it must not.
    pub(crate) fn fields(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::ReservedInstance => {
                [&["instanceType", "count"], &["family", "discountPercent", "familyDiscountPercents"]]
            }
            Self::ComputeSavingsPlan => [&["discountPercent"], &["instanceType", "count", "zone", "family"]],
            Self::InstanceSavingsPlan => {
                [&["discountPercent", "family"], &["instanceType", "count", "zone", "familyDiscountPercents"]]
            }
        }
    }
}

impl CommitmentSpec {
    pub fn new(r#type: CommitmentType, dollars_per_hour: f64, until: Option<Moment>) -> Self {
        let (instance_type, count, zone, family, discount_percent, family_discount_percents) = Default::default();
        Self {
            r#type,
            dollars_per_hour,
            instance_type,
            count,
            zone,
            family,
            discount_percent,
            family_discount_percents,
            until,
        }
    }

    pub(crate) fn read(&self) -> Result<tenon_model::Commitment, FieldError> {
        self.check_fields()?;
        if !(0.0..=MOST_DOLLARS).contains(&self.dollars_per_hour) {
            return Err(FieldError::new("spec.dollarsPerHour", "it is out of range; write dollars, 0 or more"));
        }
        let terms = match (&self.instance_type, self.count) {
            (_, Some(0)) => return Err(FieldError::new("spec.count", "write 1 or more, or remove the Commitment")),
            (Some(instance_type), Some(count)) => CommitmentTerms::ReservedInstance {
                instance_type: name(instance_type),
                count,
                zone: self.zone.as_deref().map(name),
            },
            _ => {
                let of_family = |(family, percent): (&String, &f64)| {
                    Ok((name(family), share(&format!("familyDiscountPercents.{family}"), *percent)?))
                };
                CommitmentTerms::SavingsPlan {
                    family: self.family.as_deref().map(name),
                    discount: share("discountPercent", self.discount_percent.unwrap_or_default())?,
                    family_discounts: self
                        .family_discount_percents
                        .iter()
                        .map(of_family)
                        .collect::<Result<_, FieldError>>()?,
                }
            }
        };
        Ok(tenon_model::Commitment { dollars_per_hour: self.dollars_per_hour, until: self.until.map(|it| it.0), terms })
    }

    fn check_fields(&self) -> Result<(), FieldError> {
        let (stated, [needed, excluded], kind) = (serde_json::json!(self), self.r#type.fields(), self.r#type);
        if let Some(field) = needed.iter().find(|field| stated.get(field).is_none()) {
            return Err(FieldError::new("spec", format!("the type {kind:?} needs {field}; add it")));
        }
        let misplaced = excluded.iter().find(|field| stated.get(field).is_some());
        misplaced.map_or(Ok(()), |field| {
            Err(FieldError::new(
                format!("spec.{field}"),
                format!("the type {kind:?} has no such field; remove it, or change the type"),
            ))
        })
    }
}

/// AWS's console spells families in capitals.
fn name(text: &str) -> Text {
    text.trim().to_lowercase().into()
}

fn share(field: &str, percent: f64) -> Result<f64, FieldError> {
    let fault =
        || FieldError::new(format!("spec.{field}"), "it is out of range; write a number from 0 to 99, such as 28");
    (0.0..=MOST_PERCENT).contains(&percent).then_some(percent / 100.0).ok_or_else(fault)
}
