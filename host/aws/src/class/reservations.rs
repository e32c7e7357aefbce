//! On-demand capacity reservations.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::CapacityReservation;
use tenon_crd::{ReservationStatus, ReservationTerm};

use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::tags;

impl Aws {
    /// Matching none is no fault, as reservations come and go.
    pub(super) async fn reservations(&self, terms: &[ReservationTerm]) -> Result<Vec<ReservationStatus>, Fault> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        if terms.iter().any(|term| term.id.is_none() && term.tags.as_ref().is_none_or(|tags| tags.is_empty())) {
            return Err(super::network::empty_term("capacityReservationSelectorTerms"));
        }
        // Asking for one by its ID fails once it has expired, so they are matched here.
        let pages = self.ec2.describe_capacity_reservations().filters(tags::filter("state", "active")).into_paginator();
        let all = pages.items().send().try_collect().await.called("ec2:DescribeCapacityReservations")?;
        let own = self.own_instances(None).await?;
        let mut found = BTreeMap::new();
        for it in all.iter().filter(|it| it.outpost_arn().is_none() && terms.iter().any(|term| selects(term, it))) {
            let (Some(id), Some(name), Some(zone)) =
                (it.capacity_reservation_id(), it.instance_type(), it.availability_zone())
            else {
                continue;
            };
            if it.reservation_type().is_some_and(|kind| kind.as_str() != "default") {
                let why = format!("{id} is a Capacity Block, which is not supported; leave it out of the terms");
                return Err(Fault::lasting(why));
            }
            let free = it.available_instance_count().unwrap_or(0);
            self.classes.note_room(id, free);
            let used =
                own.iter().filter(|instance| tags::value(instance.tags(), tags::RESERVATION) == Some(id)).count();
            let slots = u32::try_from(free).unwrap_or(0) + used as u32;
            found.insert(id, ReservationStatus { id: id.into(), instance_type: name.into(), zone: zone.into(), slots });
        }
        Ok(found.into_values().collect())
    }
}

fn selects(term: &ReservationTerm, it: &CapacityReservation) -> bool {
    let fields = [
        (term.id.as_deref(), it.capacity_reservation_id()),
        (term.owner_id.as_ref().map(|owner| &*owner.0), it.owner_id()),
        (term.instance_match_criteria.as_deref(), it.instance_match_criteria().map(|it| it.as_str())),
    ];
    let has =
        |key: &str, wanted: &str| tags::value(it.tags(), key).is_some_and(|value| wanted == "*" || wanted == value);
    fields.iter().all(|(wanted, actual)| wanted.is_none() || wanted == actual)
        && term.tags.iter().flatten().all(|(key, wanted)| has(key, &wanted.0))
}
