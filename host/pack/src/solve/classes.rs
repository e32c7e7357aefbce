//! Sorts any number of items into the few rows of a linear programme.
//!
//! Items that may use different offerings, or that a tight rule keeps apart, form separate families.
//! A family is then split where its members' sizes differ most, until the rows run out. A class is
//! an approximation that guides the search; `draw` checks every real pod.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::IndexMap;

use super::reduced_problem::{ReducedProblem, measure};
use crate::load::{Amounts, ConflictCounters, Load};
use crate::mask::Mask;

/// Leaves each family a few classes.
const MOST_FAMILIES: usize = 48;
/// Rules that several items share become extra resources, which slow every step.
const MOST_SHARED_RULES: usize = 3;
const MOST_PRIVATE_RULES: usize = 24;

/// The rows of one programme.
pub(super) struct Batch {
    pub classes: Vec<Class>,
    /// A node's room in the extra resources that follow the real ones in each class's `need`.
    pub rule_caps: Vec<i64>,
}

pub(super) struct Class {
    /// Items, in the order to draw them: those hardest to place first.
    pub members: Vec<usize>,
    pub pods: u32,
    /// The members' mean.
    pub need: Amounts,
    /// The offerings that suit every member.
    pub allowed: Mask,
    /// The most that one node can take, by the members' own rules.
    pub per_node: u32,
    bulk: f64,
}

impl Class {
    /// A member's share of the class's value per pod.
    pub fn worth(&self, problem: &ReducedProblem, item: usize, value: f64) -> f64 {
        value * problem.bulk[item] / self.bulk
    }
}

pub(super) fn classify(problem: &ReducedProblem, live: &[usize], left: &[u32]) -> Vec<Batch> {
    let rules = tight_rules(problem, live, left);
    let mut families = IndexMap::<_, Vec<usize>, RandomState>::default();
    for &item in live {
        let load = &problem.items[item];
        let resources = load.need.iter().fold(0_u64, |set, &amount| set << 1 | u64::from(amount > 0));
        let ruled = rules.iter().fold(0_u64, |set, rule| set << 1 | u64::from(rule.share(load) > 0));
        families.entry((Arc::as_ptr(&load.allowed), resources, ruled)).or_default().push(item);
    }
    // Like masks become neighbours, so pods that can share a node tend to share a batch.
    let mut families: Vec<Vec<usize>> = families.into_values().collect();
    families.sort_by(|a, b| problem.items[a[0]].allowed.cmp(&problem.items[b[0]].allowed));

    let shared: Vec<&Rule> = rules.iter().filter(|rule| rule.items > 1).collect();
    let batch_len = families.len().div_ceil(families.len().div_ceil(MOST_FAMILIES));
    let batch = |families: &mut [Vec<usize>]| {
        let parts = split(problem, families.iter_mut().map(std::mem::take), left);
        let classes = parts.into_iter().map(|part| part.into_class(problem, left, &shared)).collect();
        Batch { classes, rule_caps: shared.iter().map(|rule| i64::from(rule.cap)).collect() }
    };
    families.chunks_mut(batch_len).map(batch).collect()
}

/// A counter whose own pods need many nodes between them.
struct Rule {
    counter: u32,
    cap: u32,
    adds: u64,
    items: usize,
}

impl Rule {
    fn nodes(&self) -> u64 {
        self.adds.div_ceil(u64::from(self.cap.max(1)))
    }

    fn share(&self, load: &Load) -> u32 {
        if load.conflicts.is_empty() {
            return 0;
        }
        Some(load.conflicts.get(self.counter))
            .filter(|conflict| conflict.limits_itself())
            .map_or(0, |conflict| conflict.adds)
    }
}

/// The rules likely to decide how many nodes there are. The others rarely get in the way.
fn tight_rules(problem: &ReducedProblem, live: &[usize], left: &[u32]) -> Vec<Rule> {
    let mut rules = AHashMap::<u32, Rule>::new();
    let mut bulk = 0.0;
    for &item in live {
        bulk += problem.bulk[item] * f64::from(left[item]);
        for conflict in problem.items[item].conflicts.iter().filter(|conflict| conflict.limits_itself()) {
            let rule =
                rules.entry(conflict.counter).or_insert(Rule { counter: conflict.counter, cap: 0, adds: 0, items: 0 });
            rule.cap = rule.cap.max(conflict.cap);
            rule.adds += u64::from(conflict.adds) * u64::from(left[item]);
            rule.items += 1;
        }
    }
    let mut rules: Vec<Rule> = rules.into_values().collect();
    rules.sort_by_key(|rule| (Reverse(rule.nodes()), rule.counter));
    let by_size = (bulk / problem.prices.last().copied().unwrap_or(1.0)) as u64;
    let nodes = rules.first().map_or(0, Rule::nodes).max(by_size);
    let mut places = [MOST_PRIVATE_RULES, MOST_SHARED_RULES];
    rules.retain(|rule| {
        let place = &mut places[usize::from(rule.items > 1)];
        let tight = *place > 0 && rule.nodes() > 1 && rule.nodes() * 4 >= nodes;
        *place -= usize::from(tight);
        tight
    });
    rules
}

/// Part of a family, with what is needed to decide whether and where to split it.
struct Part {
    members: Vec<usize>,
    pods: u64,
    mean: Vec<f64>,
    allowed: Mask,
    /// The resource in which members differ most, and what that difference is worth.
    widest: usize,
    spread: f64,
}

impl Part {
    fn new(problem: &ReducedProblem, members: Vec<usize>, left: &[u32]) -> Self {
        let dimensions = problem.room.dimensions();
        let (mut pods, mut sum, mut most) = (0, vec![0.0; dimensions], Amounts::from_elem(0, dimensions));
        let mut least = Amounts::from_elem(i64::MAX, dimensions);
        for &item in &members {
            pods += u64::from(left[item]);
            for (dimension, &amount) in problem.items[item].need.iter().enumerate() {
                sum[dimension] += amount as f64 * f64::from(left[item]);
                most[dimension] = most[dimension].max(amount);
                least[dimension] = least[dimension].min(amount);
            }
        }
        let mean: Vec<f64> =
            (0..dimensions).map(|d| (sum[d] / pods as f64).clamp(least[d] as f64, most[d] as f64)).collect();
        let range = |d: usize| (most[d] - least[d]) as f64 * problem.unit_prices[d];
        let widest = (0..dimensions).max_by(|&a, &b| range(a).total_cmp(&range(b))).unwrap_or(0);
        let allowed = problem.room.fits(&most, &problem.items[members[0]].allowed);
        let spread = if allowed.is_empty() { f64::INFINITY } else { range(widest) * pods as f64 };
        Self { members, pods, mean, allowed, widest, spread }
    }

    fn halves(self, problem: &ReducedProblem, left: &[u32]) -> [Self; 2] {
        let amount = |item: usize| problem.items[item].need[self.widest];
        let most = self.members.iter().map(|&item| amount(item)).max().unwrap_or(0);
        let middle = (self.mean[self.widest] as i64).min(most - 1);
        let (small, large) = self.members.iter().partition(|&&item| amount(item) <= middle);
        [Self::new(problem, small, left), Self::new(problem, large, left)]
    }

    fn into_class(mut self, problem: &ReducedProblem, left: &[u32], shared: &[&Rule]) -> Class {
        let per_node = |item: usize| ConflictCounters::default().admits(&problem.items[item].conflicts).min(left[item]);
        let nodes = |item: usize| {
            if problem.items[item].conflicts.is_empty() { 0 } else { left[item].div_ceil(per_node(item)) }
        };
        if self.members.iter().any(|&item| nodes(item) > 0) {
            self.members.sort_by_cached_key(|&item| Reverse(nodes(item)));
        }
        let mut need: Amounts = self.mean.iter().map(|mean| mean.ceil() as i64).collect();
        let bulk = measure(&problem.unit_prices, &need);
        need.extend(shared.iter().map(|rule| i64::from(rule.share(&problem.items[self.members[0]]))));
        let per_node = self.members.iter().map(|&item| per_node(item)).fold(0, u32::saturating_add);
        Class { members: self.members, pods: self.pods as u32, need, allowed: self.allowed, per_node, bulk }
    }
}

fn split(problem: &ReducedProblem, families: impl Iterator<Item = Vec<usize>>, left: &[u32]) -> Vec<Part> {
    let mut parts: Vec<Option<Part>> = Vec::new();
    let mut widest = BinaryHeap::new();
    let mut pending: Vec<Part> = families.map(|members| Part::new(problem, members, left)).collect();
    loop {
        for part in pending.drain(..) {
            // Non-negative floats order as their bits do.
            widest.push((part.spread.to_bits(), Reverse(parts.len())));
            parts.push(Some(part));
        }
        let Some(&(spread, Reverse(index))) = widest.peek() else { break };
        let spread = f64::from_bits(spread);
        // A part whose largest members together suit no offering must be split whatever the budget.
        if spread == 0.0 || (spread.is_finite() && widest.len() >= problem.effort.most_classes()) {
            break;
        }
        widest.pop();
        pending.extend(parts[index].take().into_iter().flat_map(|part| part.halves(problem, left)));
    }
    parts.into_iter().flatten().collect()
}
