//! The whole cluster at one look, for whoever is on call. As JSON, it is what the page and `tenon status` show.

mod gather;
mod problems;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenon_model::{NodeClaimName, NodeName, NodePoolName, PodId, Reason, Text};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Overview {
    pub at: Timestamp,
    /// The replica that leads.
    pub operator: String,
    pub bill_per_hour: f64,
    pub cost_per_hour: f64,
    pub ideal: Option<IdealCost>,
    /// `None` if there are no GPUs.
    pub idle_gpus: Option<tenon_planner::IdleGpus>,
    /// The most serious first.
    pub problems: Vec<Trouble>,
    /// The longest wait first.
    pub waiting: Vec<WaitingPod>,
    /// Those that are plainly Ready last.
    pub nodes: Vec<NodeRow>,
    pub pools: Vec<PoolRow>,
    pub teams: Vec<TeamRow>,
    /// The newest first.
    pub events: Vec<EventRow>,
    /// How many pods are `Waiting`, `Starting`, `Ready` and `Terminating`.
    pub pods: BTreeMap<String, u32>,
    /// How many entries of the lists were left out, to fit into one object.
    pub omitted: usize,
}

/// What a fresh plan for the same pods would cost.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IdealCost {
    pub at: Timestamp,
    pub cost_per_hour: f64,
    /// The pods that it has no place for.
    pub unplaced: usize,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Trouble {
    pub what: String,
    pub remedy: String,
    /// `node`, `pod` or `pool`, with the name of the one that shows it best.
    pub kind: Option<String>,
    pub name: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct WaitingPod {
    pub pod: PodId,
    pub since: Option<Timestamp>,
    pub why: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum NodeState {
    NotReady,
    Starting,
    Leaving,
    Held,
    Ready,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeRow {
    pub name: NodeName,
    #[serde(skip)]
    pub claim: NodeClaimName,
    pub pool: NodePoolName,
    pub instance_type: Text,
    pub zone: Text,
    pub capacity_type: Text,
    pub state: NodeState,
    pub detail: String,
    pub created_at: Option<Timestamp>,
    /// The share that its pods request of the resource of which they request most.
    pub fullness: f64,
    pub pods: u32,
    pub price_per_hour: f64,
    pub teams: Vec<Text>,
    pub hold: Option<NodeHold>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct NodeHold {
    pub reason: Reason,
    pub by: Text,
    pub until: Option<Timestamp>,
    pub pod: Option<PodId>,
}

/// By resource, in cores, bytes or pieces.
pub type Amounts = BTreeMap<String, f64>;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PoolRow {
    pub name: NodePoolName,
    pub nodes: u32,
    pub cost_per_hour: f64,
    pub ideal_per_hour: Option<f64>,
    pub rollout: Option<RolloutRow>,
    pub capacity: Amounts,
    pub allocatable: Amounts,
    pub requests: Amounts,
    pub limits: Amounts,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RolloutRow {
    pub phase: String,
    pub message: String,
    pub old_nodes: u32,
    pub new_nodes: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TeamRow {
    pub name: Text,
    pub pods: u32,
    pub cost_per_hour: f64,
    pub ideal_per_hour: Option<f64>,
    /// The savings that its holds block.
    pub held_per_hour: f64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct EventRow {
    pub at: Timestamp,
    pub kind: String,
    pub name: Text,
    pub reason: String,
    pub message: String,
    pub warning: bool,
}

impl Overview {
    /// A NodeClaim's Events are listed as its node's, if it still has one.
    pub fn set_events(&mut self, mut events: Vec<EventRow>) {
        let nodes: BTreeMap<&str, &NodeName> = self.nodes.iter().map(|it| (it.claim.as_str(), &it.name)).collect();
        for event in events.iter_mut().filter(|it| it.kind == "NodeClaim") {
            if let Some(node) = nodes.get(&*event.name) {
                (event.kind, event.name) = ("Node".into(), node.to_text());
            }
        }
        self.events = events;
    }

    /// Keeps the first `most` entries of each long list.
    pub fn shorten(&mut self, most: usize) {
        let lengths = |it: &Self| it.waiting.len() + it.nodes.len() + it.teams.len() + it.problems.len();
        let before = lengths(self);
        self.waiting.truncate(most);
        self.nodes.truncate(most);
        self.teams.truncate(most);
        self.problems.truncate(most);
        self.omitted += before - lengths(self);
    }
}
