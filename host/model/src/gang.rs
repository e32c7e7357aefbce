//! A gang: pods that are of no use unless enough of them run at once.

use std::fmt;

use crate::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum GangKind {
    /// The co-scheduling plugin's, or Kubernetes' own from 1.36.
    PodGroup,
    /// Kubernetes 1.35 lists the groups in a Workload.
    Workload,
    ProvisioningRequest,
}

/// The gang that a pod names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GangName {
    pub kind: GangKind,
    /// The object's `namespace/name`.
    pub id: Text,
    /// In a Workload: the group, and which of its replicas.
    pub group: Text,
    pub replica: Text,
}

impl GangName {
    pub fn new(kind: GangKind, namespace: &str, name: &str) -> Self {
        Self { kind, id: [namespace, "/", name].concat().into(), group: Text::default(), replica: Text::default() }
    }
}

impl fmt::Display for GangName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.kind, self.id)?;
        [&self.group, &self.replica].iter().filter(|part| !part.is_empty()).try_for_each(|part| write!(f, "/{part}"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gang {
    pub min_count: u32,
    /// The label on which all its nodes must agree.
    pub topology_key: Option<Text>,
    /// Otherwise only the nodes that exist may serve it.
    pub may_launch: bool,
}
