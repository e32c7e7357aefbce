//! The cheapest nodes for a few kinds of pods, by branch and bound on the whole bill.
//!
//! A *pattern* says how many pods of each group there are. It is numbered with one digit for each group, so the numbers
//! of two patterns add up to that of both together.

use ahash::AHashSet;
use tenon_pack::{Bin, Effort, Load, Packer};

use super::fleet::Fleet;

/// The most patterns, and the most steps. After those, the best fleet so far stands.
fn allowance(effort: Effort) -> (usize, usize) {
    match effort {
        Effort::Full => (256, 20_000),
        Effort::Draft | Effort::Quick => (32, 1_000),
    }
}

pub(super) struct Search<'i, 'a> {
    fleet: Fleet<'i, 'a>,
    /// The groups that have pods waiting.
    groups: Vec<usize>,
    patterns: Vec<Pattern>,
    /// The pattern of one pod of each group.
    singles: Vec<usize>,
    /// What was left, and the offerings taken, at each step so far. Their order does not matter.
    seen: AHashSet<(usize, Vec<usize>)>,
    first_bin: usize,
    most_steps: usize,
    best: (f64, Option<Vec<Bin>>),
}

struct Pattern {
    counts: Vec<u32>,
    /// `None` if its pods may not share a node.
    load: Option<Load>,
    /// For one node: the cheapest offering, and the cheapest that each commitment covers.
    offerings: Vec<usize>,
    /// Of any nodes for its pods, without commitments.
    least_price: f64,
}

impl Pattern {
    fn is_within(&self, other: &Self) -> bool {
        self.counts.iter().zip(&other.counts).all(|(own, others)| own <= others)
    }
}

impl<'i, 'a> Search<'i, 'a> {
    /// `None` if the pods have too many patterns.
    pub fn new(packer: &Packer, fleet: Fleet<'i, 'a>, waiting: &[u32]) -> Option<Self> {
        let ((most_patterns, most_steps), groups) =
            (allowance(packer.effort()), Vec::from_iter((0..waiting.len()).filter(|&it| waiting[it] > 0)));
        let (mut singles, mut count) = (Vec::new(), 1_usize);
        for &group in &groups {
            singles.push(count);
            count = Some(count * (waiting[group] as usize + 1)).filter(|it| *it <= most_patterns)?;
        }
        let mut patterns =
            vec![Pattern { counts: vec![0; groups.len()], load: None, offerings: Vec::new(), least_price: 0.0 }];
        for number in 1..count {
            let counts = Vec::from_iter(
                groups.iter().zip(&singles).map(|(&group, single)| (number / single) as u32 % (waiting[group] + 1)),
            );
            let first = counts.iter().position(|&it| it > 0)?;
            let (pod, rest) = (packer.load_of(&[(groups[first], 1)]), number - singles[first]);
            let load =
                if rest == 0 { Some(pod) } else { patterns[rest].load.as_ref().and_then(|it| it.joined(&pod, 1)) };
            let offerings = load.as_ref().map(|load| offerings_for(load, &fleet)).unwrap_or_default();
            let mut new = Pattern {
                counts,
                load,
                least_price: offerings.first().map_or(f64::INFINITY, |&row| fleet.price(row)),
                offerings,
            };
            let parts = (1..number).filter(|&part| patterns[part].is_within(&new));
            new.least_price = parts
                .map(|part| patterns[part].least_price + patterns[number - part].least_price)
                .fold(new.least_price, f64::min);
            patterns.push(new);
        }
        Some(Self {
            first_bin: fleet.bins.len(),
            fleet,
            groups,
            patterns,
            singles,
            seen: AHashSet::new(),
            most_steps,
            best: (0.0, None),
        })
    }

    /// All the bins of the best fleet, if that costs less.
    pub fn cheaper_than(mut self, cost: f64) -> Option<Vec<Bin>> {
        self.best.0 = cost;
        self.place(self.patterns.len() - 1);
        self.best.1
    }

    fn place(&mut self, left: usize) {
        let (cost, idle) = (self.fleet.cost(), self.fleet.coverage.idle().iter().map(|(_, value)| value).sum::<f64>());
        if cost + (self.patterns[left].least_price - idle).max(0.0) >= self.best.0 - 1e-9 {
            return;
        }
        let Some(first) = self.patterns[left].counts.iter().position(|&it| it > 0) else {
            return self.best = (cost, Some(self.fleet.bins.clone()));
        };
        let mut taken = Vec::from_iter(self.fleet.bins[self.first_bin..].iter().map(|bin| bin.offering));
        taken.sort_unstable();
        if self.seen.len() >= self.most_steps || !self.seen.insert((left, taken)) {
            return;
        }
        for (_, pattern, offering) in self.next_nodes(left, first) {
            let counts = self.groups.iter().copied().zip(self.patterns[pattern].counts.iter().copied());
            self.fleet.push(Bin { offering, contents: counts.filter(|(_, count)| *count > 0).collect() });
            self.place(left - pattern);
            self.fleet.remove(self.fleet.bins.len() - 1);
        }
    }

    /// The full nodes that have a pod of the group `first`, with those that add least for their pods' worth first.
    fn next_nodes(&mut self, left: usize, first: usize) -> Vec<(f64, usize, usize)> {
        let (patterns, room) = (&self.patterns, self.fleet.index.offerings.columns.room());
        let mut nodes = Vec::new();
        for pattern in
            (1..=left).filter(|&it| patterns[it].counts[first] > 0 && patterns[it].is_within(&patterns[left]))
        {
            let spare = (0..self.groups.len()).filter(|&it| patterns[pattern].counts[it] < patterns[left].counts[it]);
            let larger = spare.filter_map(|it| patterns[pattern + self.singles[it]].load.as_ref());
            let is_full =
                |row: usize| !larger.clone().any(|load| load.allowed.contains(row) && room.holds(row, &load.need));
            for &row in patterns[pattern].offerings.iter().filter(|&&row| is_full(row)) {
                if self.fleet.affords(row) {
                    nodes.push((self.fleet.marginal(row, 1.0) / patterns[pattern].least_price, pattern, row));
                }
            }
        }
        nodes.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        nodes
    }
}

/// Cheapest first.
fn offerings_for(load: &Load, fleet: &Fleet<'_, '_>) -> Vec<usize> {
    let covered =
        fleet.coverage.idle().into_iter().filter_map(|(commitment, _)| fleet.cheapest_covered(load, commitment));
    let mut rows = Vec::from_iter(fleet.index.offerings.columns.cheapest(load).into_iter().chain(covered));
    rows.sort_unstable();
    rows.dedup();
    rows
}
