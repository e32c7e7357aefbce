//! The share of a workload's pods that a policy keeps off spot nodes.

use serde::{Deserialize, Serialize};

use crate::{Node, Selector, Shape, Text, keys};

/// The pods of one revision of a workload, apart from those that are about to leave their nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OnDemandCount {
    pub pods: u32,
    /// Those that run on other nodes than spot ones, or may run on no spot node.
    pub on_demand: u32,
}

/// By [`floor_key`].
pub type OnDemandCounts = std::collections::BTreeMap<Text, OnDemandCount>;

impl OnDemandCount {
    /// How many of the pods must be on demand.
    pub fn floor(self, percent: f64) -> u32 {
        (f64::from(self.pods) * percent / 100.0 - 1e-9).ceil() as u32
    }

    /// Counts one more pod, and says whether it must be on demand.
    pub fn admit(&mut self, percent: f64) -> bool {
        self.pods += 1;
        let is_needed = self.on_demand < self.floor(percent);
        self.on_demand += u32::from(is_needed);
        is_needed
    }
}

/// Each revision has a floor of its own, so that a rollout ends with it met. `None` for a pod with no owner.
pub fn floor_key(shape: &Shape) -> Option<Text> {
    let revision = shape.revision().map_or("", |revision| revision);
    Some(format!("{}/{}/{revision}", shape.namespace, shape.owner.as_ref()?).into())
}

impl Node {
    pub fn is_spot(&self) -> bool {
        keys::SPOT_LABELS.iter().any(|&(key, value)| self.label(key) == Some(value))
    }
}

impl Shape {
    /// Whether its node selector or its required affinity keeps it off spot nodes.
    pub fn rules_out_spot(&self) -> bool {
        let refuses = |term: &Selector| {
            term.0.iter().any(|it| keys::canonical(&it.key) == keys::CAPACITY_TYPE && !it.admits(Some(keys::SPOT)))
        };
        let constraints = &self.constraints;
        refuses(&constraints.node_selector) || constraints.node_affinity.iter().any(|terms| terms.0.iter().all(refuses))
    }
}
