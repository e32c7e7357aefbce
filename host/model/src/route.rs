//! Routes to Fargate. AWS claims a pod as it is created, so a route says which new pods get a profile's label.

use serde::{Deserialize, Serialize};

use crate::{NodePoolName, Shape, Text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct WorkloadRevision {
    pub namespace: Text,
    /// As `KIND/NAME`.
    pub owner: Text,
    /// Another revision's pods may not suit Fargate.
    pub revision: Option<Text>,
}

impl WorkloadRevision {
    /// `None` unless deleting the pod brings another like it, and costs its owner nothing.
    pub fn of(shape: &Shape) -> Option<Self> {
        let owner = shape.owner.clone().filter(|_| shape.is_replicated())?;
        Some(Self { namespace: shape.namespace.clone(), owner, revision: shape.revision().cloned() })
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Route {
    #[serde(flatten)]
    pub workload: WorkloadRevision,
    pub pool: NodePoolName,
    pub profile: Text,
}
