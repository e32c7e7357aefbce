//! What becomes of a node when its capacity reservation ends.

use jiff::Timestamp;
use tenon_model::{NodeClaim, NodeClaimName, ResolvedNodeClass, Text, keys};

use super::NodeClaims;
use crate::command::{Command, NodeEdit};
use crate::effects::Effects;
use crate::state::State;

impl NodeClaims {
    /// Drains a node whose instance ends with its reservation. Any other runs on as an on-demand one.
    pub fn follow_reservations(&mut self, state: &State, effects: &mut Effects, now: Timestamp) {
        let mut due: Vec<(NodeClaimName, String)> = Vec::new();
        for it in self.iter().filter(|it| !it.is_terminating()) {
            let Some((id, class)) = reservation_of(&it.claim, state) else { continue };
            match class.reservations.iter().find(|known| known.id == *id).and_then(|known| known.drain_at) {
                Some(at) if now < at => effects.timetable.review_by(at),
                Some(_) => due.push((it.claim.name.clone(), format!("Capacity reservation {id} is about to end."))),
                None => {}
            }
            let node = it.node(&state.cluster).filter(|node| node.label(keys::CAPACITY_TYPE) == Some(keys::RESERVED));
            if let Some(node) = node.filter(|_| class.ended_reservations.contains(id)) {
                let mut labels = Vec::from(keys::RESERVATION_LABELS.map(|key| (key.into(), None)));
                labels.push((keys::CAPACITY_TYPE.into(), Some(keys::ON_DEMAND.into())));
                effects
                    .outbox
                    .send(Command::EditNode(node.name.clone(), NodeEdit { labels, ..NodeEdit::default() }), now);
            }
        }
        due.iter().for_each(|(name, why)| self.give_up_instance(name, why, effects, now));
    }
}

fn reservation_of<'a>(claim: &'a NodeClaim, state: &'a State) -> Option<(&'a Text, &'a ResolvedNodeClass)> {
    let id = claim.status.instance.as_ref()?.launch_config.reservation.as_ref()?;
    Some((id, state.resources.classes.get(&claim.request.class)?.resolved.as_ref()?))
}
