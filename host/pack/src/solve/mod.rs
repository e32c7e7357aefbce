//! The search for cheap nodes, with no quotas in sight.
//!
//! 1. `dominance` drops the offerings that another beats in every way, and `menu` merges equal groups into items.
//! 2. `classes` sorts the items into few enough classes for a small linear programme.
//! 3. `relax` solves it by column generation: how many of which node patterns cover the classes.
//! 4. `draw` turns the surest patterns into nodes with real pods. What is left goes back to step 2.
//! 5. `exact` solves the last few pods outright, and `polish` repacks the least efficient nodes.

mod blend;
mod bound;
mod classes;
mod dominance;
mod draw;
mod exact;
mod fill;
mod menu;
mod polish;
mod relax;
mod simplex;

pub(crate) use self::bound::least_cost;
pub(crate) use self::dominance::frontier;
use self::menu::Menu;
use crate::columns::Columns;
use crate::effort::Effort;
use crate::load::Load;
use crate::mask::Mask;
use crate::packer::Bin;

/// Items, each with a number of pods.
type Counts = Vec<(usize, u32)>;

/// Packs `counts[group]` pods of each of `loads`, leaving out those that fit no `open` offering.
/// The most efficient nodes come first.
pub(crate) fn solve(
    room: &Columns,
    prices: &[f64],
    open: &Mask,
    loads: &[Load],
    counts: &[u32],
    effort: Effort,
) -> Vec<Bin> {
    let (menu, wanted) = Menu::new(room, prices, open, loads, counts, effort);
    let mut search = Search::new(&menu);
    let bins = search.dive(wanted);
    let bins = search.polish(bins);
    menu.in_original_terms(bins)
}

/// What the rounds of one search share. Bins are in the menu's terms: its offerings and its items.
struct Search<'a> {
    menu: &'a Menu,
    /// Pods of each item that have no node yet.
    left: Vec<u32>,
    /// What a pod of each item costs, by the first relaxation that priced it.
    worth: Vec<f64>,
    /// The last relaxation's patterns, with an item standing for each class, to start the next from.
    hints: Vec<Bin>,
    experience: relax::Experience,
}

impl<'a> Search<'a> {
    fn new(menu: &'a Menu) -> Self {
        let items = menu.items.len();
        Self {
            menu,
            left: vec![0; items],
            worth: vec![0.0; items],
            hints: Vec::new(),
            experience: relax::Experience::new(menu),
        }
    }

    /// Relaxes, fixes some nodes, and repeats until every pod has one.
    fn dive(&mut self, wanted: Counts) -> Vec<Bin> {
        wanted.iter().for_each(|&(item, count)| self.left[item] += count);
        let mut live: Vec<usize> = wanted.into_iter().map(|(item, _)| item).collect();
        live.sort_unstable();
        live.dedup();
        let mut bins = Vec::new();
        let mut standard = draw::Standard::default();
        while !live.is_empty() {
            let pods = self.pods_left(&live);
            if pods <= exact::MOST_PODS {
                let rest = live.iter().map(|&item| (item, std::mem::take(&mut self.left[item]))).collect();
                bins.extend(exact::cheapest_partition(self.menu, &rest));
                break;
            }
            let hints = std::mem::take(&mut self.hints);
            let mut met_target = true;
            for batch in classes::classify(self.menu, &live, &self.left) {
                let relaxation = relax::relax(self.menu, &batch, &hints, &mut self.experience);
                self.remember(&batch, &relaxation);
                met_target &= draw::draw(self.menu, batch, &relaxation, standard, &mut self.left, &mut bins);
            }
            standard = standard.after_round(met_target);
            live.retain(|&item| self.left[item] > 0);
        }
        bins
    }

    fn pods_left(&self, live: &[usize]) -> u64 {
        live.iter().map(|&item| u64::from(self.left[item])).sum()
    }

    fn remember(&mut self, batch: &classes::Batch, relaxation: &relax::Relaxation) {
        for (class, &value) in batch.classes.iter().zip(&relaxation.values) {
            for &item in &class.members {
                if self.worth[item] == 0.0 {
                    self.worth[item] = class.worth(self.menu, item, value).max(f64::MIN_POSITIVE);
                }
            }
        }
        for (pattern, _) in &relaxation.patterns {
            // The last member is drawn last, so it is the likeliest to be there next round.
            let stand_in = |&(class, count): &(usize, u32)| Some((*batch.classes[class].members.last()?, count));
            self.hints.push(Bin {
                offering: pattern.offering,
                contents: pattern.contents.iter().filter_map(stand_in).collect(),
            });
        }
    }
}
