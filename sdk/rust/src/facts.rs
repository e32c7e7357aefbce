//! The facts that arrive in `extra`, as typed values.

use std::str::FromStr;

use crate::question::find;
use crate::time::Timestamp;
use crate::{Node, Pod, Workload};

/// The pods of a workload's owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Replicas {
    /// Pending ones included.
    pub total: u32,
    pub ready: u32,
    /// Whether they are of several revisions.
    pub rolling_out: bool,
}

/// Why a node is to be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drift<'a> {
    /// `Image`, `NodePool`, `NodeClass`, `Requirements`, `NodeDeadline`, `Maintenance`, `Startup`,
    /// `Handover`, `Policy`, `Rebalance` or `Rollback`.
    pub cause: &'a str,
    /// The image that would replace the node's, if that is another one.
    pub image: Option<Image<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image<'a> {
    pub id: &'a str,
    pub created_at: Option<Timestamp>,
}

impl Workload {
    /// Needs `replicas` in [`reads`](crate::Description::reads).
    pub fn replicas(&self) -> Replicas {
        Replicas {
            total: parsed(&self.extra, "replicas").unwrap_or(0),
            ready: parsed(&self.extra, "ready-replicas").unwrap_or(0),
            rolling_out: parsed(&self.extra, "rolling-out").unwrap_or(false),
        }
    }

    /// When policies stop holding the pods' node. Only for `maintenance`, with `deadline` in
    /// [`reads`](crate::Description::reads).
    pub fn deadline(&self) -> Option<Timestamp> {
        parsed(&self.extra, "deadline")
    }

    /// Only for `maintenance`, with `drift` in [`reads`](crate::Description::reads).
    pub fn drift(&self) -> Option<Drift<'_>> {
        let created_at = parsed(&self.extra, "drift-image-created-at");
        let image = find(&self.extra, "drift-image-id").map(|id| Image { id, created_at });
        Some(Drift { cause: find(&self.extra, "drift-cause")?, image })
    }
}

impl Pod {
    /// The node that a consolidation would move the pod to. A new one has no name.
    pub fn destination(&self) -> Option<Node> {
        Some(Node {
            name: parsed(&self.extra, "destination-name")?,
            pool: parsed(&self.extra, "destination-pool")?,
            instance_type: parsed(&self.extra, "destination-instance-type")?,
            zone: parsed(&self.extra, "destination-zone")?,
            capacity_type: parsed(&self.extra, "destination-capacity-type")?,
            price_per_hour: parsed(&self.extra, "destination-price-per-hour")?,
            created_at: None,
            extra: Vec::new(),
        })
    }
}

fn parsed<T: FromStr>(extra: &[(String, String)], key: &str) -> Option<T> {
    find(extra, key)?.parse().ok()
}
