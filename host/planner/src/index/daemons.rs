//! The DaemonSets that a new node will run, and the room that they leave.

use std::cmp::Reverse;

use tenon_model::{Shape, UnfitDaemonSet, abridged};
use tenon_pack::{Amounts, Columns, Mask};

/// What a DaemonSet's pod takes of a node that has this room in all.
///
/// A resource that the node lacks altogether is left out. The pod may stay pending, or a device plugin that Tenon does
/// not know may bring the resource, so the rest is still kept free.
fn share<'a>(need: &'a [i64], whole: &'a [i64]) -> impl Iterator<Item = i64> {
    need.iter().zip(whole).map(|(&need, &whole)| if whole == 0 { 0 } else { need })
}

pub(super) fn fits_alone(need: &[i64], whole: &[i64]) -> bool {
    share(need, whole).zip(whole).all(|(share, whole)| share == 0 || share <= *whole)
}

/// The DaemonSets' positions, with those first that should get room if not all can.
pub(super) fn in_order_of_claim(daemons: &[&Shape], needs: &[Amounts]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..daemons.len()).collect();
    order.sort_by_key(|&it| (Reverse(daemons[it].priority), &needs[it]));
    order
}

/// Takes a DaemonSet's pod off the `room` of these rows of one pool, unless it fits none of them. Says whether it did.
/// The rows that it does not fit are then overdrawn, and so are not launched.
pub(super) fn make_room<'w>(need: &[i64], rows: &Mask, whole: impl Fn(usize) -> &'w [i64], room: &mut Columns) -> bool {
    let fits = rows.iter().any(|row| share(need, whole(row)).zip(room.row(row)).all(|(share, room)| share <= room));
    for row in rows.iter().filter(|_| fits) {
        let left =
            room.row(row).into_iter().zip(share(need, whole(row))).map(|(room, share)| room.saturating_sub(share));
        room.set(row, &left.collect::<Amounts>());
    }
    fits
}

pub(super) fn unfit(daemon: &Shape, pool: &tenon_model::Pool) -> UnfitDaemonSet {
    let name = daemon.owner.as_deref().unwrap_or_default().trim_start_matches("DaemonSet/");
    let reason = format!(
        "No node that it selects in pool {} has room for its pod ({}), so the pool is planned without it. Lower its \
         requests, or let the pool offer larger types.",
        pool.name,
        abridged(&daemon.requests)
    );
    let daemon_set = format!("{}/{name}", daemon.namespace).into();
    UnfitDaemonSet { daemon_set, node_pool: pool.name.clone(), reason: reason.into() }
}
