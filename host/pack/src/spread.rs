//! Spreads each owner's pods over the nodes of a finished packing. No node changes its offering, so this is free.
//!
//! A pod leaves a node that has several of its owner's for one that has at least two fewer: into spare room, or in
//! exchange for pods of another owner.

use ahash::AHashMap;

use crate::cohort::Cohort;
use crate::columns::Columns;
use crate::load::{self, Amounts, Bin, ConflictCounters, Load};
use crate::mask::bits;

/// How many exchanges may be looked at: so many in any packing, and so many more for each pod.
const STEPS: (i64, i64) = (20_000, 8);
/// How many pods leave, and how many others come in their place, in the order of trying.
const TRADES: [(u32, u32); 8] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (2, 1), (3, 1), (4, 1)];

/// What a group is beyond its load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kin {
    pub cohort: Cohort,
    /// Equal for the replicas of one workload.
    pub owner: Option<u32>,
}

/// Some pods of one group.
type Part = (usize, u32);

pub(crate) struct Spreader<'a> {
    loads: &'a [Load],
    kin: &'a [Kin],
    bins: &'a mut [Bin],
    /// Whether each bin must end with the load that it has.
    keeps_loads: bool,
    /// By bin.
    free: Vec<Amounts>,
    /// By owner and bin.
    replicas: AHashMap<(u32, usize), u32>,
    /// The bins that started with pods of each size, which are the likeliest to have one to exchange.
    by_need: AHashMap<&'a Amounts, Vec<usize>>,
    steps: i64,
}

impl<'a> Spreader<'a> {
    pub fn new(room: &Columns, loads: &'a [Load], kin: &'a [Kin], bins: &'a mut [Bin], keeps_loads: bool) -> Self {
        bins.iter_mut().for_each(Bin::merge_equal_groups);
        let parts: usize = bins.iter().map(|bin| bin.contents.len()).sum();
        let (mut replicas, mut by_need) = (AHashMap::with_capacity(2 * parts), AHashMap::<_, Vec<usize>>::new());
        let mut free: Vec<Amounts> = bins.iter().map(|bin| room.row(bin.offering)).collect();
        let mut steps = STEPS.0;
        for (index, bin) in bins.iter().enumerate() {
            for &(group, count) in &bin.contents {
                load::add(&mut free[index], &loads[group].need, -i64::from(count));
                kin[group].owner.into_iter().for_each(|owner| *replicas.entry((owner, index)).or_default() += count);
                let holders = by_need.entry(&loads[group].need).or_default();
                holders.extend((holders.last() != Some(&index)).then_some(index));
                steps += STEPS.1 * i64::from(count);
            }
        }
        Self { loads, kin, bins, keeps_loads, free, replicas, by_need, steps }
    }

    /// Each round takes one pod from each crowd, so that all owners gain something before the steps run out.
    pub fn run(mut self) {
        let mut totals = AHashMap::<u32, u32>::new();
        self.replicas.iter().for_each(|(&(owner, _), count)| *totals.entry(owner).or_default() += count);
        let parts = self.bins.iter().enumerate().flat_map(|(bin, it)| it.contents.iter().map(move |it| (bin, it.0)));
        let mut crowds: Vec<(usize, usize)> = parts.filter(|&(bin, group)| self.siblings(group, bin) > 1).collect();
        // Those first that would lose the most of their replicas with one node.
        crowds.sort_by_cached_key(|&(bin, group)| {
            let total = self.kin[group].owner.map_or(1, |owner| totals[&owner]);
            u64::from(total) * 1000 / u64::from(self.siblings(group, bin))
        });
        while !crowds.is_empty() {
            let mut reached = Vec::new();
            crowds.retain(|&(bin, group)| {
                let to = self.thin_out(bin, group);
                reached.extend(to.filter(|&to| self.siblings(group, to) == 2).map(|to| (to, group)));
                to.is_some()
            });
            crowds.append(&mut reached);
        }
    }

    /// How many pods of the group's owner are in the bin.
    fn siblings(&self, group: usize, bin: usize) -> u32 {
        self.kin[group].owner.and_then(|owner| self.replicas.get(&(owner, bin))).copied().unwrap_or(0)
    }

    /// Moves some of the group's pods out of `from`, and says where to.
    fn thin_out(&mut self, from: usize, group: usize) -> Option<usize> {
        let (crowd, bins) = (self.siblings(group, from), self.bins.len());
        if crowd < 2 || self.steps <= 0 {
            return None;
        }
        let held = self.bins[from].contents.iter().find(|part| part.0 == group)?.1;
        let likely = &self.by_need[&self.loads[group].need];
        // Each search starts elsewhere, or the first bins would get a pod of every owner.
        let start = group + crowd as usize;
        let likely = (0..likely.len()).map(|turn| likely[(start + turn) % likely.len()]);
        let others = (0..bins).map(|turn| (start + turn) % bins);
        let mut steps = 0;
        let found = likely.chain(others).find_map(|to| {
            steps += 1;
            let Bin { offering, contents } = &self.bins[to];
            if !self.loads[group].allowed.contains(*offering) || self.siblings(group, to) + 2 > crowd {
                return None;
            }
            steps += contents.len() as i64 / 4;
            let mut partners = contents.iter().filter(|part| self.kin[part.0].cohort == self.kin[group].cohort);
            partners.find_map(|&partner| self.exchange((group, held), partner, from, to)).map(|parts| (to, parts))
        });
        self.steps -= steps;
        let (to, (out, back)) = found?;
        self.shift(out, from, to);
        self.shift(back, to, from);
        Some(to)
    }

    /// How many pods of `own` and of `partner` can change places, so that owners are spread better.
    fn exchange(&self, own: Part, partner: Part, from: usize, to: usize) -> Option<(Part, Part)> {
        let (own_load, partner_load) = (&self.loads[own.0], &self.loads[partner.0]);
        if self.keeps_loads && own_load != partner_load {
            return None;
        }
        let (own_need, partner_need) = (&own_load.need[..], &partner_load.need[..]);
        let (free_here, free_there) = (&self.free[from][..], &self.free[to][..]);
        // Few exchanges fit, and most fail on the first resource. Testing all of them at once takes no branch.
        let mut fitting = trades_where(|out, back| (out <= own.1) & (back <= partner.1));
        for dimension in 0..own_need.len() {
            fitting &= trades_where(|out, back| {
                let change = own_need[dimension] * i64::from(out) - partner_need[dimension] * i64::from(back);
                (-free_here[dimension] <= change) & (change <= free_there[dimension])
            });
            if fitting == 0 {
                return None;
            }
        }
        let may_return = || {
            self.kin[partner.0].owner != self.kin[own.0].owner
                && partner_load.allowed.contains(self.bins[from].offering)
        };
        let trades = bits(fitting).map(|trade| TRADES[trade]).filter(|(out, back)| !self.keeps_loads || out == back);
        let exchanges = trades.filter(|&(_, back)| back == 0 || may_return());
        exchanges.map(|(out, back)| ((own.0, out), (partner.0, back))).find(|&(out, back)| {
            self.gain(out, from, to) + self.gain(back, to, from) > 0
                && self.admits(to, out, back)
                && self.admits(from, back, out)
        })
    }

    /// How many fewer pairs of one owner's pods share a node once the part has moved.
    fn gain(&self, (group, count): Part, from: usize, to: usize) -> i64 {
        let [count, left, joined] = [count, self.siblings(group, from), self.siblings(group, to)].map(i64::from);
        self.kin[group].owner.map_or(0, |_| count * (left - count - joined))
    }

    /// Whether the rules about sharing a node let `arriving` take the place of `leaving`.
    fn admits(&self, bin: usize, arriving: Part, leaving: Part) -> bool {
        let conflicts = &self.loads[arriving.0].conflicts;
        if conflicts.is_empty() {
            return true;
        }
        let mut staying = ConflictCounters::default();
        for &(group, count) in &self.bins[bin].contents {
            match count - if group == leaving.0 { leaving.1 } else { 0 } {
                0 => {}
                count => staying.add(&self.loads[group].conflicts, count),
            }
        }
        staying.admits(conflicts) >= arriving.1
    }

    fn shift(&mut self, (group, count): Part, from: usize, to: usize) {
        for (bin, change) in [(from, -(count as i32)), (to, count as i32)] {
            load::add(&mut self.free[bin], &self.loads[group].need, -i64::from(change));
            if let Some(owner) = self.kin[group].owner {
                let replicas = self.replicas.entry((owner, bin)).or_default();
                *replicas = replicas.saturating_add_signed(change);
            }
            let contents = &mut self.bins[bin].contents;
            match contents.iter().position(|part| part.0 == group) {
                Some(part) if contents[part].1.saturating_add_signed(change) == 0 => _ = contents.remove(part),
                Some(part) => contents[part].1 = contents[part].1.saturating_add_signed(change),
                None => contents.extend((count > 0).then_some((group, count))),
            }
        }
    }
}

/// One bit for each of the [`TRADES`].
#[inline]
fn trades_where(holds: impl Fn(u32, u32) -> bool) -> u64 {
    (0..TRADES.len()).fold(0, |set, trade| set | u64::from(holds(TRADES[trade].0, TRADES[trade].1)) << trade)
}
