//! A cluster's gangs, and what a plan does for them.

use std::collections::BTreeMap;

use crate::{Gang, GangKind, GangName, PlanNodeName, ProvisioningRequests, Shape, ShapeHash, Text};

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
