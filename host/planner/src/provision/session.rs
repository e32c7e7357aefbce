//! One search: walks pods and packs them, and rations the limits when they do not stretch to all.

use tenon_pack::{Packer, Tally};

use super::choice::{Stock, allowed, choose};
use super::outcome::Outcome;
use super::parcel::{Cargo, Parcel, unload};
use super::scope::Scope;
use super::walk::Walker;
use super::{launches, min_values};
use crate::world::{MaskId, World};

/// Keeps the halves of a split node from being packed together again.
const SPLIT: Tally = Tally { counter: u32::MAX, adds: 1, cap: 1 };

pub(super) struct Session<'w, 'a> {
    world: &'w mut World<'a>,
    walker: Walker,
    packer: Packer,
    /// One for each of the packer's groups.
    parcels: Vec<Parcel>,
    is_too_dear: bool,
}

/// The pods that an attempt did not place.
struct Leftover {
    /// They had nowhere to go.
    blocked: Vec<u32>,
    /// A limit ran out.
    dropped: Vec<u32>,
}

impl<'w, 'a> Session<'w, 'a> {
    pub fn new(world: &'w mut World<'a>, scope: Scope) -> Self {
        let packer = Packer::new(world.market.offerings.clone(), world.market.quotas.clone()).with_effort(scope.effort);
        Self { world, walker: Walker::new(scope), packer, parcels: Vec::new(), is_too_dear: false }
    }

    /// Also returns the spread domains, as `(axis, domain)`, that the launches open unforeseen.
    pub fn run(mut self, queue: &[u32]) -> (Outcome, Vec<(u32, u32)>) {
        let queue = self.walker.take_reserved_seats(self.world, queue);
        let stock = self.open_stock();
        let unplaced = match self.attempt(&queue, stock, false) {
            Ok(leftover) => leftover.blocked,
            Err(_) => {
                let priority = |pod: &u32| self.world.subjects[*pod as usize].shape.priority;
                let tiers: Vec<&[u32]> = queue.chunk_by(|a, b| priority(a) == priority(b)).collect();
                tiers.into_iter().flat_map(|tier| self.ration(tier)).collect()
            }
        };
        let launches::Settlement { nodes: mut launches, opened, slack, .. } =
            launches::settle(self.world, &mut self.packer, &self.parcels, &self.walker.gaps);
        for (launch, bin) in launches.iter_mut().zip(self.packer.bins()) {
            unload(&mut self.parcels, &bin.contents, &mut launch.pods);
            launch.pods.sort_unstable();
        }
        let quotas_before = std::mem::replace(&mut self.world.market.quotas, slack);
        (
            Outcome { ledger: self.walker.ledger, launches, unplaced, is_too_dear: self.is_too_dear, quotas_before },
            opened,
        )
    }

    fn open_stock(&mut self) -> Stock {
        let market = &mut self.world.market;
        Stock::Open(if market.quotas.0.is_empty() {
            MaskId::ALL
        } else {
            market.rows.intern(self.packer.quotas().open(&market.offerings))
        })
    }

    /// Places as many pods of one priority as the limits allow, and returns the rest.
    ///
    /// Dropping a pinned pod could break a spread, but any prefix of a walk is sound. So this commits
    /// the longest prefix that it finds to fit, and the rest choose again among the offerings left.
    fn ration(&mut self, tier: &[u32]) -> Vec<u32> {
        let (mut queue, mut stuck, mut window) = (tier.to_vec(), Vec::new(), usize::MAX);
        loop {
            let stock = self.open_stock();
            let mut last = (u32::MAX, false);
            queue.retain(|&pod| {
                let kind = self.world.kind_of[pod as usize];
                if last.0 != kind {
                    let allowed = allowed(self.world, kind);
                    last = (kind, choose(self.world, kind, allowed, stock).is_some());
                }
                stuck.extend((!last.1).then_some(pod));
                last.1
            });
            if queue.is_empty() {
                return self.squeeze(&stuck);
            }
            let len = window.min(queue.len());
            match self.attempt(&queue[..len], stock, true) {
                Ok(Leftover { blocked, mut dropped }) => {
                    if blocked.len() + dropped.len() == len {
                        stuck.append(&mut dropped);
                    }
                    stuck.extend(blocked);
                    dropped.sort_by_key(|&pod| (self.world.kind_of[pod as usize], pod));
                    queue.splice(..len, dropped);
                    window = usize::MAX;
                }
                Err(dropped) if len > 1 => window = ((len - dropped.min(len)) * 19 / 20).clamp(1, len * 7 / 8),
                Err(_) => {
                    let kind = self.world.kind_of[queue[0] as usize];
                    stuck.extend(queue.extract_if(.., |pod| self.world.kind_of[*pod as usize] == kind));
                    window = usize::MAX;
                }
            }
        }
    }

    /// Tries pods that can get no node of their own on the nodes already planned, and returns the rest.
    fn squeeze(&mut self, pods: &[u32]) -> Vec<u32> {
        let (entangled, free): (Vec<u32>, Vec<u32>) =
            pods.iter().partition(|&&pod| self.world.profile(self.world.kind_of[pod as usize]).links.is_entangled());
        let mut unplaced = match self.attempt(&free, Stock::Anything, true) {
            Ok(leftover) => [leftover.blocked, leftover.dropped].concat(),
            Err(_) => free,
        };
        let mut hopeless = None;
        for pod in entangled {
            let kind = Some(self.world.kind_of[pod as usize]);
            if kind == hopeless
                || !self.attempt(&[pod], Stock::Anything, false).is_ok_and(|leftover| leftover.blocked.is_empty())
            {
                hopeless = kind;
                unplaced.push(pod);
            }
        }
        unplaced
    }

    /// Walks and packs `queue`. If a limit drops pods that may not be dropped, it changes nothing and
    /// says how many they were.
    fn attempt(&mut self, queue: &[u32], stock: Stock, may_drop_free_pods: bool) -> Result<Leftover, usize> {
        let (steps, parcels, packer) = (self.walker.ledger.len(), self.parcels.len(), self.packer.clone());
        let manifest = self.walker.walk(self.world, queue, stock);
        for (load, parcel) in manifest.shipments {
            let group = self.packer.add_group(load, parcel.units());
            if let Cargo::Each(pods) = &parcel.cargo {
                self.packer.set_cohort(group, self.world.subjects[pods[0] as usize].shape.hours_digest());
            }
            self.parcels.push(parcel);
        }
        // Only the first attempt has every pod, and no node to add them to.
        if self.walker.scope.ceiling.take().is_some_and(|ceiling| self.packer.costs_more_than(ceiling)) {
            self.is_too_dear = true;
            return Ok(Leftover { blocked: queue.to_vec(), dropped: Vec::new() });
        }
        let mut left = self.packer.pack();
        if !self.meet_min_values()
            || left.iter().any(|&(parcel, _)| self.parcels[parcel].entangled || !may_drop_free_pods)
        {
            self.walker.ledger.rewind(self.world, steps);
            self.parcels.truncate(parcels);
            self.packer = packer;
            return Err(left.drain(..).map(|(_, count)| count as usize).sum());
        }
        let mut dropped = Vec::new();
        unload(&mut self.parcels, &left, &mut dropped);
        Ok(Leftover { blocked: manifest.blocked, dropped })
    }

    /// Halves each node that too few instance types could hold, until none is left or one cannot be.
    fn meet_min_values(&mut self) -> bool {
        while min_values::in_use(self.world.market) {
            let mut halves = Vec::new();
            for bin in (0..self.packer.bins().len()).rev() {
                if launches::move_to_a_wide_stall(self.world, &mut self.packer, &self.parcels, bin) {
                    continue;
                }
                let contents = self.packer.remove(bin).contents;
                let units: Vec<(usize, u32)> = contents.iter().flat_map(|&part| self.units_of(part)).collect();
                if units.len() < 2 {
                    return false;
                }
                halves.extend([0, 1].map(|first| units.iter().skip(first).step_by(2).copied().collect::<Vec<_>>()));
            }
            if halves.is_empty() {
                // Each node has enough alternatives within the limits, but together they may not.
                let (parcels, gaps) = (&self.parcels, &self.walker.gaps);
                return self.packer.quotas().0.is_empty()
                    || launches::settle(self.world, &mut self.packer.clone(), parcels, gaps).meets_min_values;
            }
            for parts in halves {
                let mut load = self.packer.load_of(&parts);
                load.tallies.insert(SPLIT);
                let plain = self.world.market.rows.all_of(parts.iter().map(|&(parcel, _)| self.parcels[parcel].plain));
                self.packer.add_group(load, 1);
                self.parcels.push(Parcel { cargo: Cargo::Parts(parts), plain, entangled: true });
            }
            if !self.packer.pack().is_empty() {
                return false;
            }
        }
        true
    }

    fn units_of(&self, (parcel, count): (usize, u32)) -> Vec<(usize, u32)> {
        match &self.parcels[parcel].cargo {
            Cargo::Parts(parts) => parts.clone(),
            _ => vec![(parcel, 1); count as usize],
        }
    }
}
