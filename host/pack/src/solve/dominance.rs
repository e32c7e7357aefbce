//! Drops the offerings that another beats in every way.

use ahash::RandomState;
use indexmap::IndexSet;

use super::parts::unconnected;
use crate::columns::Columns;
use crate::load::{self, Amounts};
use crate::mask::Mask;

/// The offerings that are worth a look for pods with these masks, whatever the pods' sizes.
pub(crate) fn frontier(room: &Columns, prices: &[f64], masks: impl Iterator<Item = Mask>) -> Mask {
    let masks: Vec<Mask> = masks.collect();
    let of_set = |set: &Vec<usize>| undominated(room, prices, &set.iter().map(|&it| masks[it].clone()).collect(), None);
    Mask::of(room.len(), unconnected(room.len(), &masks).iter().flat_map(of_set)).compacted()
}

/// Bounds on how much of an offering's room these pods could ever use.
pub(super) struct Demand {
    total: Amounts,
    /// At `[a][b]`, the most of resource `a` that any pod needs per unit of resource `b`.
    ratios: Vec<Vec<f64>>,
}

impl Demand {
    pub fn of<'a>(dimensions: usize, needs: impl Iterator<Item = (&'a Amounts, u32)>) -> Self {
        let mut demand =
            Self { total: Amounts::from_elem(0, dimensions), ratios: vec![vec![0.0; dimensions]; dimensions] };
        for (need, count) in needs {
            load::add(&mut demand.total, need, i64::from(count));
            for (ratios, &a) in demand.ratios.iter_mut().zip(need).filter(|(_, a)| **a > 0) {
                ratios.iter_mut().zip(need).for_each(|(ratio, &b)| *ratio = ratio.max(a as f64 / b as f64));
            }
        }
        demand
    }

    fn usable(&self, room: &[i64]) -> Amounts {
        let usable = |(a, ratios): (usize, &Vec<f64>)| {
            let bounds = ratios.iter().zip(room).filter(|(ratio, _)| ratio.is_finite());
            // Rounded up, so that floating point never understates it.
            let bound = bounds.map(|(ratio, &b)| ceiling(ratio * b as f64 * (1.0 + 1e-12))).min();
            room[a].min(self.total[a]).min(bound.unwrap_or(i64::MAX))
        };
        self.ratios.iter().enumerate().map(usable).collect()
    }
}

/// `f64::ceil` is a library call on the processors that the binary must run on.
fn ceiling(value: f64) -> i64 {
    let whole = value as i64;
    whole.saturating_add(i64::from((whole as f64) < value))
}

/// The offerings, cheapest first, for which no cheaper one has as much usable room and suits as many pods.
pub(super) fn undominated(
    room: &Columns,
    prices: &[f64],
    masks: &IndexSet<Mask, RandomState>,
    demand: Option<&Demand>,
) -> Vec<usize> {
    let mut wanted = Mask::none(room.len());
    masks.iter().for_each(|mask| wanted.unite(mask));
    let mut candidates: Vec<usize> = wanted.iter().collect();
    candidates.sort_by(|&a, &b| prices[a].total_cmp(&prices[b]));

    let everything = Mask::all(candidates.len());
    let (mut kept, mut kept_users) = (Vec::new(), Vec::<Mask>::new());
    let mut kept_room = Columns::new(room.simd(), room.dimensions());
    let mut previous = None;
    for offering in candidates {
        // The same type in another zone.
        let repeats = |last: usize| {
            (0..room.dimensions()).all(|dimension| room.get(offering, dimension) == room.get(last, dimension))
                && masks.iter().all(|mask| mask.contains(last) || !mask.contains(offering))
        };
        if previous.replace(offering).is_some_and(repeats) {
            continue;
        }
        let usable = demand.map_or_else(|| room.row(offering), |demand| demand.usable(&room.row(offering)));
        if usable.iter().any(|&amount| amount < 0) {
            continue;
        }
        let users = Mask::from_fn(masks.len(), |mask| masks[mask].contains(offering));
        if !kept_room.fitting(&usable, &everything, 0).any(|rival| users.is_subset_of(&kept_users[rival])) {
            kept.push(offering);
            kept_room.push(&room.row(offering));
            kept_users.push(users);
            // It holds every pod at once, so it beats all that cost more.
            if demand.is_some_and(|demand| usable == demand.total) && masks.iter().all(|mask| mask.contains(offering)) {
                break;
            }
        }
    }
    kept
}
