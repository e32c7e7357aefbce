//! Tells each pending pod which node is starting for it.

use jiff::Timestamp;
use tenon_model::{NodeClaimName, PodId};

use crate::command::{Event, Subject};
use crate::effects::Effects;
use crate::nodeclaim::NodeClaims;
use crate::state::Cluster;

/// These Events matter least, and a burst of them would hold up all others.
const MOST_PER_TICK: usize = 10;

#[derive(Default)]
pub(super) struct Announcements(pub Vec<(PodId, NodeClaimName)>);

impl Announcements {
    pub fn raise_some(&mut self, claims: &NodeClaims, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        let event = |(pod, claim): (PodId, NodeClaimName)| {
            let it = claims.get(&claim).filter(|it| it.is_starting() && !it.is_terminating())?;
            cluster.pods.get(&pod).filter(|it| it.pod.node.is_none())?;
            let instance_type = it.claim.request.instance_types.first()?;
            let message = format!("NodeClaim {claim} ({instance_type}) is starting, and has room for this pod.");
            Some(Event::normal(Subject::Pod(pod), "Nominated", message))
        };
        let events = std::iter::from_fn(|| self.0.pop()).filter_map(event);
        events
            .map(|event| effects.outbox.raise(event, now))
            .filter(|is_new| *is_new)
            .take(MOST_PER_TICK)
            .for_each(drop);
    }
}
