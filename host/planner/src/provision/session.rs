//! One search: schedules pods and packs them, and rations the limits when they do not stretch to all.

use tenon_pack::{ConflictCounter, Packer, SizeLimit};

use super::choice::{Stock, allowed, choose};
use super::outcome::Outcome;
use super::pack_item::{ItemPods, PackItem, take_pods};
use super::premium::allowed_premium;
use super::scheduler::Scheduler;
use super::scope::Scope;
use super::{commitments, launches, min_values};
use crate::index::{MaskId, PlanIndex};

/// Keeps the halves of a split node from being packed together again.
const SPLIT: ConflictCounter = ConflictCounter { counter: u32::MAX, adds: 1, cap: 1 };

/// What a plan may cost more, to keep pods that seldom may move from pinning the nodes of others.
const COHORT_PREMIUM: f64 = 0.03;

/// A node should cost no more than this share of the fleet, or than the price after it if that is more.
const LARGEST_SHARE: f64 = 0.04;
const MODEST_PRICE: f64 = 0.8;
/// What smaller nodes may cost more.
const SIZE_PREMIUM: f64 = 0.02;

/// `None` if no node would be emptied anyway.
fn size_limit(index: &PlanIndex<'_>) -> Option<SizeLimit> {
    let mut pools = index.offerings.pool_offerings.iter().map(|offered| &offered.pool);
    pools.any(|pool| pool.disruption.consolidate_after.is_some()).then(|| SizeLimit {
        fleet_price: index.existing.nodes.iter().map(|it| it.price).sum(),
        share: LARGEST_SHARE,
        least_price: MODEST_PRICE,
        premium: allowed_premium(index, SIZE_PREMIUM),
    })
}

pub(super) struct Session<'i, 'a> {
    index: &'i mut PlanIndex<'a>,
    scheduler: Scheduler,
    packer: Packer,
    /// One for each of the packer's groups.
    items: Vec<PackItem>,
    is_too_dear: bool,
}

/// The pods that an attempt did not place.
struct Leftover {
    /// They had nowhere to go.
    blocked: Vec<u32>,
    /// A limit ran out.
    dropped: Vec<u32>,
}

impl<'i, 'a> Session<'i, 'a> {
    pub fn new(index: &'i mut PlanIndex<'a>, scope: Scope) -> Self {
        let packer = Packer::new(index.offerings.columns.clone(), index.offerings.quotas.clone())
            .with_effort(scope.effort)
            .with_threads(index.threads)
            .with_size_limit(size_limit(index).filter(|_| scope.limits_size))
            .with_premium(allowed_premium(index, COHORT_PREMIUM));
        Self { index, scheduler: Scheduler::new(scope), packer, items: Vec::new(), is_too_dear: false }
    }

    /// Also returns the spread domains, as `(topology key, domain)`, that the launches open unforeseen.
    pub fn run(mut self, queue: &[u32]) -> (Outcome, Vec<(u32, u32)>) {
        let queue = self.scheduler.take_reservations(self.index, queue);
        let stock = self.open_stock();
        let unplaced = match self.attempt(&queue, stock, false) {
            Ok(leftover) => leftover.blocked,
            Err(_) => {
                let priority = |pod: &u32| self.index.pods[*pod as usize].shape.priority;
                let tiers: Vec<&[u32]> = queue.chunk_by(|a, b| priority(a) == priority(b)).collect();
                tiers.into_iter().flat_map(|tier| self.ration(tier)).collect()
            }
        };
        // Other nodes might have too few alternatives for `minValues`. They are still launched as a covered type if that pays.
        if !self.index.committed.are_none() && !min_values::in_use(self.index.offerings) {
            commitments::use_commitments(self.index, &mut self.packer);
        }
        let launches::Settlement { nodes: mut launches, opened, slack, coverage, .. } =
            launches::settle(self.index, &mut self.packer, &self.items, &self.scheduler.gaps);
        for (launch, bin) in launches.iter_mut().zip(self.packer.bins()) {
            take_pods(&mut self.items, &bin.contents, &mut launch.pods);
            launch.pods.sort_unstable();
        }
        let quotas_before = std::mem::replace(&mut self.index.offerings.quotas, slack);
        let coverage_before = std::mem::replace(&mut self.index.committed.coverage, coverage);
        (
            Outcome {
                undo_log: self.scheduler.undo_log,
                launches,
                unplaced,
                is_too_dear: self.is_too_dear,
                quotas_before,
                coverage_before,
            },
            opened,
        )
    }

    fn open_stock(&mut self) -> Stock {
        let offerings = &mut self.index.offerings;
        let affordable = if offerings.quotas.0.is_empty() {
            MaskId::ALL
        } else {
            offerings.rows.intern(self.packer.quotas().open(&offerings.columns))
        };
        Stock::Open(offerings.rows.and(affordable, self.scheduler.scope.offerings))
    }

    /// Places as many pods of one priority as the limits allow, and returns the rest.
    ///
    /// Dropping a pinned pod could break a spread, but any prefix of the scheduling order is sound. So this commits
    /// the longest prefix that it finds to fit, and the rest choose again among the offerings left.
    fn ration(&mut self, tier: &[u32]) -> Vec<u32> {
        let (mut queue, mut unplaceable, mut window) = (tier.to_vec(), Vec::new(), usize::MAX);
        loop {
            let stock = self.open_stock();
            let mut last = (u32::MAX, false);
            queue.retain(|&pod| {
                let group = self.index.group_of[pod as usize];
                if last.0 != group {
                    let allowed = allowed(self.index, group);
                    last = (group, choose(self.index, group, allowed, stock).is_some());
                }
                unplaceable.extend((!last.1).then_some(pod));
                last.1
            });
            if queue.is_empty() {
                return self.squeeze(&unplaceable);
            }
            let len = window.min(queue.len());
            match self.attempt(&queue[..len], stock, true) {
                Ok(Leftover { blocked, mut dropped }) => {
                    if blocked.len() + dropped.len() == len {
                        unplaceable.append(&mut dropped);
                    }
                    unplaceable.extend(blocked);
                    dropped.sort_by_key(|&pod| (self.index.group_of[pod as usize], pod));
                    queue.splice(..len, dropped);
                    window = usize::MAX;
                }
                Err(dropped) if len > 1 => window = ((len - dropped.min(len)) * 19 / 20).clamp(1, len * 7 / 8),
                Err(_) => {
                    let group = self.index.group_of[queue[0] as usize];
                    unplaceable.extend(queue.extract_if(.., |pod| self.index.group_of[*pod as usize] == group));
                    window = usize::MAX;
                }
            }
        }
    }

    /// Tries pods that can get no node of their own on the nodes already planned, and returns the rest.
    fn squeeze(&mut self, pods: &[u32]) -> Vec<u32> {
        let (entangled, free): (Vec<u32>, Vec<u32>) = pods
            .iter()
            .partition(|&&pod| self.index.constraint_set(self.index.group_of[pod as usize]).terms.is_entangled());
        let mut unplaced = match self.attempt(&free, Stock::Anything, true) {
            Ok(leftover) => [leftover.blocked, leftover.dropped].concat(),
            Err(_) => free,
        };
        let mut hopeless = None;
        for pod in entangled {
            let group = Some(self.index.group_of[pod as usize]);
            if group == hopeless
                || !self.attempt(&[pod], Stock::Anything, false).is_ok_and(|leftover| leftover.blocked.is_empty())
            {
                hopeless = group;
                unplaced.push(pod);
            }
        }
        unplaced
    }

    /// Schedules and packs `queue`. If a limit drops pods that may not be dropped, it changes nothing and
    /// says how many they were.
    fn attempt(&mut self, queue: &[u32], stock: Stock, may_drop_free_pods: bool) -> Result<Leftover, usize> {
        let (steps, items, packer) = (self.scheduler.undo_log.len(), self.items.len(), self.packer.clone());
        let scheduled = self.scheduler.schedule(self.index, queue, stock);
        self.packer.reserve(scheduled.items.len());
        self.items.reserve(scheduled.items.len());
        for (load, item) in scheduled.items {
            let group = self.packer.add_group(load, item.units());
            if let ItemPods::Each(pods) = &item.pods {
                self.packer.set_kin(group, self.index.groups[self.index.group_of[pods[0] as usize] as usize].kin);
            }
            let first = match &item.pods {
                ItemPods::Each(pods) => pods.first(),
                ItemPods::Together(pods) => pods.first(),
                ItemPods::Parts(_) => None,
            };
            let selections = first.map(|&pod| self.index.selections(self.index.group_of[pod as usize]));
            self.packer.weigh(group, selections.and_then(|it| it.weighted_prices.clone()));
            self.items.push(item);
        }
        // Only the first attempt has every pod, and no node to add them to.
        let idle = || self.index.committed.coverage.idle().iter().map(|(_, value)| value).sum::<f64>();
        let ceiling =
            self.scheduler.scope.ceiling.take().map(|ceiling| if ceiling > 0.0 { ceiling + idle() } else { ceiling });
        if ceiling.is_some_and(|ceiling| self.packer.costs_more_than(ceiling)) {
            self.is_too_dear = true;
            return Ok(Leftover { blocked: queue.to_vec(), dropped: Vec::new() });
        }
        let mut left = self.packer.pack();
        if !self.meet_min_values() || left.iter().any(|&(item, _)| self.items[item].entangled || !may_drop_free_pods) {
            self.scheduler.undo_log.rewind(self.index, steps);
            self.items.truncate(items);
            self.packer = packer;
            return Err(left.drain(..).map(|(_, count)| count as usize).sum());
        }
        let mut dropped = Vec::new();
        take_pods(&mut self.items, &left, &mut dropped);
        Ok(Leftover { blocked: scheduled.blocked, dropped })
    }

    /// Halves each node that too few instance types could hold, until none is left or one cannot be.
    fn meet_min_values(&mut self) -> bool {
        while min_values::in_use(self.index.offerings) {
            let mut halves = Vec::new();
            for bin in (0..self.packer.bins().len()).rev() {
                if launches::move_to_enough_substitutes(self.index, &mut self.packer, &self.items, bin) {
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
                let (items, gaps) = (&self.items, &self.scheduler.gaps);
                return self.packer.quotas().0.is_empty()
                    || launches::settle(self.index, &mut self.packer.clone(), items, gaps).meets_min_values;
            }
            for parts in halves {
                let mut load = self.packer.load_of(&parts);
                load.conflicts.insert(SPLIT);
                let plain = self.index.offerings.rows.all_of(parts.iter().map(|&(item, _)| self.items[item].plain));
                self.packer.add_group(load, 1);
                self.items.push(PackItem { pods: ItemPods::Parts(parts), plain, entangled: true });
            }
            if !self.packer.pack().is_empty() {
                return false;
            }
        }
        true
    }

    fn units_of(&self, (item, count): (usize, u32)) -> Vec<(usize, u32)> {
        match &self.items[item].pods {
            ItemPods::Parts(parts) => parts.clone(),
            _ => vec![(item, 1); count as usize],
        }
    }
}
