//! What earlier packings worked out. A review packs hundreds of small sets of pods, most of them as the review before
//! it did. Nothing here changes a result.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ahash::AHashMap;

use crate::columns::Columns;
use crate::effort::Effort;
use crate::load::{self, Amounts, Bin, ConflictCounters, Load};
use crate::mask::Mask;
use crate::solve::{Problem, frontier, least_cost, solve};

const MOST_FRONTIERS: usize = 256;
/// In all the remembered packings together. Each takes about 100 bytes.
const MOST_GROUPS: usize = 20_000;
const MOST_BOUNDS: usize = 10_000;

#[derive(Debug, Default)]
pub(crate) struct Memo(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    /// By the open offerings and the pods' masks.
    frontiers: AHashMap<(Mask, Vec<ByAddress>), ByAddress>,
    /// By the frontier and the groups.
    packings: AHashMap<(ByAddress, Effort, Vec<Group>), Vec<Bin>>,
    groups: usize,
    /// By the frontier and the total need.
    bounds: AHashMap<(ByAddress, Amounts), f64>,
}

type Group = (Amounts, ByAddress, ConflictCounters, u32);

/// Callers share equal masks, and hashing their bits would cost as much as is saved.
#[derive(Clone, Debug)]
struct ByAddress(Arc<Mask>);

impl PartialEq for ByAddress {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for ByAddress {}

impl Hash for ByAddress {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl Memo {
    /// [`solve`], remembered. Every call must give the same `room` and `prices`.
    pub fn solve(&self, problem: Problem<'_>, threads: usize) -> Vec<Bin> {
        let Problem { room, prices, open, loads, counts, effort } = problem;
        let mut known = self.known();
        let frontier = known.frontier(room, prices, open, loads);
        let pack = |open: &Mask| solve(Problem { open, ..problem }, threads);
        if loads.len() > MOST_GROUPS {
            return pack(&frontier.0);
        }
        if known.groups + loads.len() > MOST_GROUPS {
            (known.packings, known.groups) = Default::default();
        }
        let group = |(load, &count): (&Load, &u32)| {
            (load.need.clone(), ByAddress(load.allowed.clone()), load.conflicts.clone(), count)
        };
        let Known { packings, groups, .. } = &mut *known;
        let packing = packings.entry((frontier, effort, loads.iter().zip(counts).map(group).collect()));
        let find = |(frontier, ..): &(ByAddress, _, _)| {
            *groups += loads.len();
            pack(&frontier.0)
        };
        packing.or_insert_with_key(find).clone()
    }

    /// What [`solve`](Self::solve) costs at the least, if it leaves no pod out.
    pub fn least_cost(&self, room: &Columns, prices: &[f64], open: &Mask, loads: &[Load], counts: &[u32]) -> f64 {
        let mut need = Amounts::from_elem(0, room.dimensions());
        loads.iter().zip(counts).for_each(|(it, &count)| load::add(&mut need, &it.need, i64::from(count)));
        let mut known = self.known();
        let frontier = known.frontier(room, prices, open, loads);
        if known.bounds.len() >= MOST_BOUNDS {
            known.bounds.clear();
        }
        let find = |(frontier, need): &(ByAddress, Amounts)| least_cost(room, prices, &frontier.0, need);
        *known.bounds.entry((frontier, need)).or_insert_with_key(find)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Known {
    fn frontier(&mut self, room: &Columns, prices: &[f64], open: &Mask, loads: &[Load]) -> ByAddress {
        let mut distinct = AHashMap::new();
        for run in loads.chunk_by(|a, b| Arc::ptr_eq(&a.allowed, &b.allowed)) {
            distinct.insert(Arc::as_ptr(&run[0].allowed), &run[0].allowed);
        }
        let mut masks: Vec<ByAddress> = distinct.into_values().cloned().map(ByAddress).collect();
        masks.sort_unstable_by_key(|mask| Arc::as_ptr(&mask.0));
        if self.frontiers.len() >= MOST_FRONTIERS {
            self.frontiers.clear();
        }
        let find = |(open, masks): &(Mask, Vec<ByAddress>)| {
            ByAddress(Arc::new(frontier(room, prices, masks.iter().map(|it| it.0.and(open)))))
        };
        self.frontiers.entry((open.clone(), masks)).or_insert_with_key(find).clone()
    }
}
