//! Decides which pod of a shape takes which of the seats that a plan has for that shape.

use std::collections::BTreeMap;

use ahash::AHashMap;
use tenon_model::{Assignment, NodeClaimName, PlanNodeName, Pod, PodId, ShapeHash, Text, keys};

use crate::Control;

struct Seat<'a> {
    node: PlanNodeName,
    claim: Option<&'a NodeClaimName>,
    zone: Option<&'a Text>,
}

/// Whether a seat suits a pod that had a seat on this claim, and is in this zone.
type Preference = fn(&Seat<'_>, Option<&NodeClaimName>, Option<&Text>) -> bool;

/// A pod that changed zones alone would break its spread.
const PREFERENCES: [Preference; 3] =
    [|seat, had, _| had.is_some() && seat.claim == had, |seat, _, zone| seat.zone == zone, |_, _, _| true];

impl Control {
    /// Lets each moving pod keep the claim that it had `earlier`, or else its zone. `claims` is by the plan's node names.
    pub(crate) fn keep_seats(
        &self,
        assignments: &mut [Assignment],
        claims: &BTreeMap<PlanNodeName, NodeClaimName>,
        earlier: &AHashMap<PodId, NodeClaimName>,
    ) {
        let mut alike = BTreeMap::<ShapeHash, Vec<(&mut Assignment, &Pod)>>::new();
        for it in assignments.iter_mut().filter(|it| self.destinations.contains_key(&it.pod)) {
            let Some(record) = self.cluster.pods.get(&it.pod) else { continue };
            alike.entry(record.pod.shape.digest()).or_default().push((it, &record.pod));
        }
        let zone = |node: &PlanNodeName| match self.cluster.nodes.get(&node.to_node_name()) {
            Some(node) => node.labels.text(keys::ZONE),
            None => self.records.get(claims.get(node)?)?.claim.request.zone.as_ref(),
        };
        let seat = |node: &PlanNodeName| Seat { node: node.clone(), claim: claims.get(node), zone: zone(node) };
        for mut pods in alike.into_values().filter(|pods| pods.len() > 1) {
            let mut seats: Vec<Seat<'_>> = pods.iter().map(|(it, _)| seat(&it.node)).collect();
            for suits in PREFERENCES {
                pods.retain_mut(|(it, pod)| {
                    let (had, home) = (earlier.get(&pod.id), pod.node.as_ref().and_then(|node| zone(&node.into())));
                    let Some(index) = seats.iter().position(|seat| suits(seat, had, home)) else { return true };
                    it.node = seats.swap_remove(index).node;
                    false
                });
            }
        }
    }
}
