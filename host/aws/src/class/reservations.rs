//! Capacity reservations: on-demand ones, interruptible ones and Capacity Blocks.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::types::CapacityReservation;
use jiff::{SignedDuration, Timestamp};
use tenon_crd::{Moment, NodeClassStatus, ReservationStatus, ReservationTerm};
use tenon_model::{after, keys};

use crate::client::Aws;
use crate::common::timestamp;
use crate::fault::{Called, Fault};
use crate::tags;

/// How long before EC2 ends a reservation's instances their nodes are drained.
const DRAIN_TIME: SignedDuration = SignedDuration::from_mins(10);
/// A node that is launched later than this before the drain would do no work.
const SHORTEST_STAY: SignedDuration = SignedDuration::from_mins(10);

pub(crate) fn is_about_to_end(drain_at: Option<Moment>) -> bool {
    drain_at.is_some_and(|at| at.0 < after(Timestamp::now(), SHORTEST_STAY))
}

impl Aws {
    /// Fills in the status's reservations. Matching none is no fault, as they come and go.
    pub(super) async fn find_reservations(
        &self,
        terms: &[ReservationTerm],
        status: &mut NodeClassStatus,
    ) -> Result<(), Fault> {
        if terms.is_empty() {
            return Ok(());
        }
        if terms.iter().any(|term| term.id.is_none() && term.tags.as_ref().is_none_or(|tags| tags.is_empty())) {
            return Err(super::network::empty_term("capacityReservationSelectorTerms"));
        }
        // Asking for one by its ID fails once it has expired, so they are matched here.
        let pages = self.ec2.describe_capacity_reservations().filters(tags::filter("state", "active")).into_paginator();
        let active = pages.items().send().try_collect().await.called("ec2:DescribeCapacityReservations")?;
        let own = self.own_instances(None).await?;
        let in_use: Vec<&str> = own.iter().filter_map(|it| tags::value(it.tags(), tags::RESERVATION)).collect();
        let active: BTreeMap<&str, _> =
            active.iter().filter_map(|it| Some((it.capacity_reservation_id()?, it))).collect();
        for (&id, it) in active.iter().filter(|(_, it)| terms.iter().any(|term| selects(term, it))) {
            match why_unusable(it, status) {
                Some(why) => drop(status.unusable_capacity_reservations.insert(id.into(), why)),
                None => {
                    status.capacity_reservations.extend(describe(it, in_use.iter().filter(|used| **used == id).count()))
                }
            }
        }
        let ended: BTreeSet<&str> = in_use.into_iter().filter(|id| !active.contains_key(id)).collect();
        status.ended_capacity_reservations = ended.into_iter().map(String::from).collect();
        Ok(())
    }
}

fn why_unusable(it: &CapacityReservation, status: &NodeClassStatus) -> Option<String> {
    let platform = it.instance_platform().map(|it| it.as_str()).filter(|it| *it != "Linux/UNIX");
    let place = |group: &str| format!("it is in {group}, which the class's placementGroupSelector must select");
    let own_group = status.placement_group.as_ref().map(|group| &*group.arn);
    (platform.map(|platform| format!("it is for {platform}, and nodes run Linux/UNIX")))
        .or(it.outpost_arn().map(|_| "it is on an Outpost".into()))
        .or((is_block(it) && own_group.is_some())
            .then(|| "a Capacity Block cannot launch into a placement group".into()))
        .or(it.placement_group_arn().filter(|arn| Some(*arn) != own_group).map(place))
}

fn is_block(it: &CapacityReservation) -> bool {
    it.reservation_type().is_some_and(|kind| kind.as_str() == "capacity-block")
}

fn describe(it: &CapacityReservation, used: usize) -> Option<ReservationStatus> {
    let instance_type = it.instance_type()?;
    let capacity_block = is_block(it);
    let interruptible = it.interruptible() == Some(true);
    // EC2 begins to end a block's instances this long before the block's own end.
    let is_ultra_server = instance_type.contains("-gb") || instance_type.starts_with("trn2u.");
    let lead = SignedDuration::from_mins(if !capacity_block {
        0
    } else if is_ultra_server {
        60
    } else {
        30
    });
    let end = it.end_date().and_then(timestamp).filter(|_| capacity_block || interruptible);
    let drain_at = end.map(|end| Moment(after(end, -(lead + DRAIN_TIME))));
    let free = it.available_instance_count().filter(|_| !is_about_to_end(drain_at));
    let available = free.and_then(|free| u32::try_from(free).ok()).unwrap_or(0);
    Some(ReservationStatus {
        id: it.capacity_reservation_id()?.into(),
        instance_type: instance_type.into(),
        zone: it.availability_zone()?.into(),
        slots: available + used as u32,
        available,
        capacity_block,
        interruptible,
        dedicated: it.tenancy().is_some_and(|tenancy| tenancy.as_str() == keys::DEDICATED),
        drain_at,
    })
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
