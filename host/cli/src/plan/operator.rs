//! Whose decision a command shows: a running operator's, or one that is made here.

use std::collections::HashSet;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Pod, PodId, is_headroom};
use tenon_operator::LastDecision;

use crate::waiting::block_on;

/// The operator plans for a new pod within about two seconds.
const LOOKS: usize = 6;
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

pub enum Decider {
    Operator(Box<LastDecision>),
    /// For a live cluster, with a note on what such a decision cannot see.
    Here(Option<String>),
}

impl Decider {
    pub fn of_the_cluster() -> Self {
        read().map_or_else(|why| Self::blind(&why), |decision| Self::Operator(Box::new(decision)))
    }

    pub fn blind(why: &str) -> Self {
        Self::Here(Some(format!(
            "{why}, so this was worked out here. It cannot see what only a running operator knows: sold-out instance \
             types, failed moves, and the pods that are left to Karpenter."
        )))
    }
}

fn read() -> Result<LastDecision, String> {
    block_on(async { tenon_operator::last_decision().await.map_err(|error| error.to_string()) })
}

/// How many of these pods wait for a node, and have no answer in the decision.
pub fn undecided(decision: &LastDecision, pods: &[&Pod]) -> usize {
    let decided: HashSet<&PodId> = decision.pods().collect();
    let wants_a_node = |pod: &Pod| pod.node.is_none() && pod.shape.constraints.unsupported.is_none();
    pods.iter().filter(|pod| wants_a_node(pod) && !is_headroom(&pod.id) && !decided.contains(&pod.id)).count()
}

/// Gives the operator a moment to decide on pods that have only just come.
pub fn catch_up(mut decision: LastDecision, pods: &[&Pod]) -> LastDecision {
    for _ in 0..LOOKS {
        if decision.omitted > 0 || undecided(&decision, pods) == 0 {
            break;
        }
        std::thread::sleep(BETWEEN_LOOKS);
        decision = read().unwrap_or(decision);
    }
    decision
}

pub fn age(at: Timestamp) -> SignedDuration {
    SignedDuration::from_secs(Timestamp::now().duration_since(at).as_secs().max(0))
}

/// Says whose decision it is, and how old.
pub fn provenance(decision: &LastDecision) -> Vec<String> {
    let LastDecision { at, reviewed_at, omitted, .. } = *decision;
    let mut lines = vec![format!("This is the operator's last decision, made {:#} ago, at {at:.0}.", age(at))];
    match reviewed_at {
        Some(reviewed_at) if reviewed_at == at => {}
        Some(earlier) => lines.push(format!("It last weighed disruptions {:#} ago.", age(earlier))),
        None => lines.push("It has not weighed disruptions yet.".into()),
    }
    if omitted > 0 {
        lines.push(format!("It was too large to store whole, and {omitted} entries are left out. See --fresh."));
    }
    lines
}
