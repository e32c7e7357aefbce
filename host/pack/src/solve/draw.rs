//! Turns the surest patterns of a relaxation into nodes, drawing real pods from each class.

use super::classes::Batch;
use super::fill::{FillWeights, Filler, in_lanes, resource_prices};
use super::reduced_problem::ReducedProblem;
use super::relax::Relaxation;
use crate::load::{self, Amounts, Bin, ConflictCounters};
use crate::simd::Lanes;

/// How many members of a class may be passed over before giving up on it for this node.
const MOST_MISSES: usize = 48;

/// How much of its price a node's pods must be worth for the node to be kept.
#[derive(Clone, Copy)]
pub(super) struct Standard(f64);

impl Default for Standard {
    fn default() -> Self {
        Self(0.99)
    }
}

impl Standard {
    /// Rules that the relaxation cannot see may put its efficiency out of reach. Then settle for less.
    pub fn after_round(self, met_target: bool) -> Self {
        let shortfall = (1.0 - self.0) * if met_target { 0.7 } else { 2.0 };
        Self((1.0 - shortfall).min(Self::default().0))
    }
}

/// Appends at least one bin, and says whether the round fixed as much of the cost as it should.
pub(super) fn draw(
    problem: &ReducedProblem,
    batch: Batch,
    relaxation: &Relaxation,
    standard: Standard,
    left: &mut [u32],
    bins: &mut Vec<Bin>,
) -> bool {
    let mut drawer = Drawer {
        problem,
        batch: &batch,
        filler: Filler::new(problem, &batch),
        values: &relaxation.values,
        // Pods of no value still ride along where there is room.
        lanes: in_lanes(relaxation.values.iter().map(|value| value.max(relaxation.cost * 1e-12))),
        resource_prices: resource_prices(&batch, &relaxation.values),
        first_live: vec![0; batch.classes.len()],
        left,
    };
    let (start, mut fixed) = (bins.len(), 0.0);
    let mut patterns: Vec<(&Bin, f64)> = relaxation.patterns.iter().map(|(pattern, level)| (pattern, *level)).collect();
    patterns.sort_by(|a, b| b.1.total_cmp(&a.1));

    for (pattern, level) in &mut patterns {
        while *level > 1.0 - 1e-3 {
            let Some(bin) = drawer.node(pattern, standard.0) else { break };
            *level -= 1.0;
            fixed += problem.prices[bin.offering];
            bins.push(bin);
        }
    }
    let target = relaxation.cost * problem.effort.share_per_round();
    patterns.sort_by(|a, b| b.1.total_cmp(&a.1));
    for &(pattern, _) in &patterns {
        if fixed >= target {
            break;
        }
        if let Some(bin) = drawer.node(pattern, standard.0) {
            fixed += problem.prices[bin.offering];
            bins.push(bin);
        }
    }
    if bins.len() == start {
        let lone = Bin { offering: batch.classes[0].allowed.iter().next().unwrap_or(0), contents: vec![(0, 1)] };
        bins.extend(
            patterns
                .iter()
                .map(|&(pattern, _)| pattern)
                .chain([&lone])
                .find_map(|pattern| drawer.node(pattern, f64::MIN)),
        );
    }
    fixed >= target * 0.5
}

struct Drawer<'a> {
    problem: &'a ReducedProblem,
    batch: &'a Batch,
    filler: Filler<'a>,
    values: &'a [f64],
    lanes: Vec<Lanes>,
    resource_prices: Vec<f64>,
    /// For each class, a place in its members before which none has pods left.
    first_live: Vec<usize>,
    left: &'a mut [u32],
}

/// A node being loaded.
struct Node {
    room: Amounts,
    conflicts: ConflictCounters,
    contents: Vec<(usize, u32)>,
    worth: f64,
}

impl Drawer<'_> {
    /// Loads a node after `pattern`, tops it up, and keeps it if it is worth `standard` of its price.
    fn node(&mut self, pattern: &Bin, standard: f64) -> Option<Bin> {
        let room = self.filler.room(pattern.offering).clone();
        let fill_weights = FillWeights::plain(&self.resource_prices, &room);
        let mut node = Node { room, conflicts: ConflictCounters::default(), contents: Vec::new(), worth: 0.0 };
        let rewind = self.first_live.clone();
        for &(row, count) in &pattern.contents {
            self.load(&mut node, row, count);
        }
        self.filler.open(pattern.offering, &self.lanes);
        while let Some(row) = self.filler.densest(&node.room, &fill_weights) {
            let count = load::times_fitting(&self.batch.classes[row].need, &node.room, u32::MAX).div_ceil(2);
            if self.load(&mut node, row, count) < count.max(1) {
                self.filler.close(row);
            }
        }
        if node.contents.is_empty() {
            return None;
        }
        let offering = self.problem.cheapest(&self.problem.load_of(&node.contents)).unwrap_or(pattern.offering);
        if node.worth >= standard * self.problem.prices[offering] {
            return Some(Bin { offering, contents: node.contents });
        }
        node.contents.iter().for_each(|&(item, count)| self.left[item] += count);
        self.first_live = rewind;
        None
    }

    /// Loads up to `count` pods of a class, and returns how many it did.
    fn load(&mut self, node: &mut Node, row: usize, count: u32) -> u32 {
        let class = &self.batch.classes[row];
        let first = &mut self.first_live[row];
        while class.members.get(*first).is_some_and(|&item| self.left[item] == 0) {
            *first += 1;
        }
        let (mut loaded, mut misses) = (0, 0);
        for &item in &class.members[*first..] {
            if loaded == count || misses > MOST_MISSES {
                break;
            }
            if self.left[item] == 0 {
                continue;
            }
            let pod = &self.problem.items[item];
            let most = (count - loaded).min(self.left[item]).min(node.conflicts.admits(&pod.conflicts));
            let taken = load::times_fitting(&pod.need, &node.room, most);
            if taken == 0 {
                misses += 1;
                continue;
            }
            load::add(&mut node.room, &pod.need, -i64::from(taken));
            let resources = pod.need.len();
            load::add(&mut node.room[resources..], &class.need[resources..], -i64::from(taken));
            node.room[resources..].iter_mut().for_each(|room| *room = (*room).max(0));
            node.conflicts.add(&pod.conflicts, taken);
            node.contents.push((item, taken));
            node.worth += f64::from(taken) * class.worth(self.problem, item, self.values[row]);
            self.left[item] -= taken;
            loaded += taken;
        }
        loaded
    }
}
