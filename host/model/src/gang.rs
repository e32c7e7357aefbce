//! Gangs: pods that are of no use unless enough of them run at once.

use std::collections::BTreeMap;
use std::fmt;

use crate::{PlanNodeName, ProvisioningRequests, Shape, ShapeHash, Text};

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

/// The gangs of one object, each with its name in it. A PodGroup has one, with no name.
pub type StatedGangs = Vec<(Text, Gang)>;

#[derive(Clone, Debug, Default)]
pub struct Gangs {
    pub stated: BTreeMap<(GangKind, Text), StatedGangs>,
    pub requests: ProvisioningRequests,
}

impl Gangs {
    /// `None` also if the object that the pod names does not exist, or asks for no gang.
    pub fn of<'s>(&self, shape: &'s Shape) -> Option<(&'s GangName, Gang)> {
        let name = shape.constraints.gang.as_ref()?;
        let gang = match name.kind {
            GangKind::ProvisioningRequest => self.requests.all().get(&name.id)?.gang(),
            kind => self.stated.get(&(kind, name.id.clone()))?.iter().find(|(it, _)| *it == name.group)?.1.clone(),
        };
        Some((name, gang))
    }

    /// For a running pod, the gang whose other pods would stop if it did.
    pub fn tying(&self, shape: &Shape) -> Option<GangName> {
        let stated = self.of(shape).filter(|(_, gang)| gang.min_count > 1).map(|(name, _)| name.clone());
        stated.or_else(|| self.requests.that_admitted_together(shape))
    }
}

/// What a plan does for a gang that has pending pods.
#[derive(Clone, Debug, PartialEq)]
pub struct GangPlan {
    pub name: GangName,
    pub shapes: Vec<ShapeHash>,
    /// Where those pods go.
    pub nodes: Vec<PlanNodeName>,
    /// Why none of them gets a place.
    pub refusal: Option<Text>,
}
