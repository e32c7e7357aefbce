//! Reserved Instances and Savings Plans: what is paid every hour, whether or not a node uses it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Catalog, Text};

/// What a Savings Plan's discounts call Fargate.
pub const FARGATE_FAMILY: &str = "fargate";

#[derive(Clone, Debug, PartialEq)]
pub struct Commitment {
    pub dollars_per_hour: f64,
    pub until: Option<Timestamp>,
    pub terms: CommitmentTerms,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CommitmentTerms {
    ReservedInstance {
        instance_type: Text,
        count: u32,
        /// `None` for a regional one.
        zone: Option<Text>,
    },
    SavingsPlan {
        /// `None` for a Compute plan.
        family: Option<Text>,
        /// A share of the list price, below one.
        discount: f64,
        /// For the families whose discount is another.
        family_discounts: BTreeMap<Text, f64>,
    },
}

impl Commitment {
    pub fn has_ended(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}

impl CommitmentTerms {
    /// What it names that the catalog lacks.
    pub fn problem(&self, catalog: &Catalog) -> Option<String> {
        match self {
            Self::ReservedInstance { instance_type, zone, .. } => match (catalog.get(instance_type), zone) {
                (None, _) => Some(format!("the catalog has no instance type {instance_type:?}")),
                (Some(known), Some(zone)) if !known.zones.contains(zone) => {
                    Some(format!("the catalog has no {instance_type} in a zone {zone:?}"))
                }
                _ => None,
            },
            Self::SavingsPlan { family, family_discounts, .. } => {
                let is_known =
                    |name: &&Text| &***name == FARGATE_FAMILY || catalog.types.iter().any(|it| it.family() == &***name);
                let unknown = family.iter().chain(family_discounts.keys()).find(|name| !is_known(name));
                unknown.map(|name| format!("the catalog has no instance family {name:?}"))
            }
        }
    }
}

/// How much of a commitment the nodes use, before and after a plan.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitmentUse {
    pub name: Text,
    pub dollars_per_hour: f64,
    pub used_percent_before: f64,
    pub used_percent_after: f64,
    /// What it names that the catalog lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Text>,
}
