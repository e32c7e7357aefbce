//! What pods ask of a node. Loads add up, so one type describes a pod, a bundle and a full node.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::mask::Mask;

/// One amount per resource.
pub type Amounts = SmallVec<[i64; 4]>;

/// A pod's part in one rule about sharing a node.
///
/// A node is valid when, for each counter, its pods' `adds` sum to no more than the least of their
/// `cap`s. Anti-affinity, hostname spread and host ports all take this form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConflictCounter {
    pub counter: u32,
    pub adds: u32,
    pub cap: u32,
}

impl ConflictCounter {
    /// The `cap` of a pod that is counted but sets no limit itself.
    pub const NO_CAP: u32 = u32::MAX;

    pub(crate) fn limits_itself(self) -> bool {
        self.adds > 0 && self.cap != Self::NO_CAP
    }
}

/// In order of counter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConflictCounters(SmallVec<[ConflictCounter; 1]>);

impl ConflictCounters {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = ConflictCounter> + '_ {
        self.0.iter().copied()
    }

    pub fn get(&self, counter: u32) -> ConflictCounter {
        let found = self.0.binary_search_by_key(&counter, |conflict| conflict.counter);
        found.map_or(ConflictCounter { counter, adds: 0, cap: ConflictCounter::NO_CAP }, |index| self.0[index])
    }

    pub fn insert(&mut self, conflict: ConflictCounter) {
        match self.0.binary_search_by_key(&conflict.counter, |held| held.counter) {
            Ok(index) => {
                let held = &mut self.0[index];
                held.adds = held.adds.saturating_add(conflict.adds);
                held.cap = held.cap.min(conflict.cap);
            }
            Err(index) => self.0.insert(index, conflict),
        }
    }

    pub fn add(&mut self, other: &Self, times: u32) {
        other.iter().for_each(|conflict| {
            self.insert(ConflictCounter { adds: conflict.adds.saturating_mul(times), ..conflict })
        });
    }

    /// How many pods, each with the counters `other`, can join these.
    pub fn admits(&self, other: &Self) -> u32 {
        let admitted = other.iter().map(|conflict| {
            let held = self.get(conflict.counter);
            let spare = held.cap.min(conflict.cap).checked_sub(held.adds);
            spare.map_or(0, |spare| spare.checked_div(conflict.adds).unwrap_or(u32::MAX))
        });
        admitted.min().unwrap_or(u32::MAX)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Load {
    pub need: Amounts,
    /// The offerings that it may run on. Sharing equal masks makes packing faster.
    pub allowed: Arc<Mask>,
    pub conflicts: ConflictCounters,
}

impl Load {
    /// This load with `times` of `other`, unless their conflict counters forbid it.
    pub fn joined(&self, other: &Self, times: u32) -> Option<Self> {
        (self.conflicts.admits(&other.conflicts) >= times).then(|| {
            let mut sum = self.clone();
            sum.add(other, times);
            sum
        })
    }

    pub fn add(&mut self, other: &Self, times: u32) {
        add(&mut self.need, &other.need, i64::from(times));
        self.conflicts.add(&other.conflicts, times);
        if !Arc::ptr_eq(&self.allowed, &other.allowed) && !self.allowed.is_subset_of(&other.allowed) {
            self.allowed = Arc::new(self.allowed.and(&other.allowed));
        }
    }

    /// The sum of `parts`, of which there is at least one.
    pub(crate) fn sum<'a>(parts: impl IntoIterator<Item = (&'a Self, u32)>) -> Self {
        let mut parts = parts.into_iter();
        let (first, times) = parts.next().expect("a bin is never empty");
        let mut sum = first.clone();
        sum.add(first, times - 1);
        parts.for_each(|(load, times)| sum.add(load, times));
        sum
    }
}

#[inline]
pub(crate) fn add(total: &mut [i64], amounts: &[i64], times: i64) {
    total
        .iter_mut()
        .zip(amounts)
        .for_each(|(total, amount)| *total = total.saturating_add(amount.saturating_mul(times)));
}

/// How many of `need` fit in `room`, up to `most`.
#[inline]
pub(crate) fn times_fitting(need: &[i64], room: &[i64], most: u32) -> u32 {
    let mut times = i64::from(most);
    for (&need, &room) in need.iter().zip(room) {
        if need > room {
            return 0;
        }
        // Dividing is slow, and most resources do not bind.
        if need.saturating_mul(times) > room {
            times = room / need;
        }
    }
    times as u32
}

/// A node to launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bin {
    pub offering: usize,
    /// Each group on the node, with how many of its pods.
    pub contents: Vec<(usize, u32)>,
}

impl Bin {
    /// Leaves one entry for each group.
    pub(crate) fn merge_equal_groups(&mut self) {
        self.contents.sort_unstable();
        self.contents.dedup_by(|later, first| {
            let is_equal = later.0 == first.0;
            first.1 += if is_equal { later.1 } else { 0 };
            is_equal
        });
    }
}
