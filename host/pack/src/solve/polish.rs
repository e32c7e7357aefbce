//! Improves a finished packing: repacks its worst nodes, and joins nodes where that costs nothing.

use super::Search;
use crate::load::Load;
use crate::packer::Bin;

/// How many recent nodes each one tries to join.
const JOIN_WINDOW: usize = 24;

/// Compares `(cost, nodes)`: the cheaper wins, and at equal cost the one with fewer nodes.
pub(super) fn is_better(new: (f64, usize), old: (f64, usize)) -> bool {
    let margin = new.0 * 1e-9;
    new.0 < old.0 - margin || (new.0 <= old.0 + margin && new.1 < old.1)
}

impl Search<'_> {
    /// Returns the bins with the most efficient first.
    pub(super) fn polish(&mut self, mut bins: Vec<Bin>) -> Vec<Bin> {
        let pods: u64 = bins.iter().flat_map(|bin| &bin.contents).map(|&(_, count)| u64::from(count)).sum();
        if pods <= super::exact::MOST_PODS {
            return bins;
        }
        for round in 0..self.menu.effort.polishes() {
            bins = self.by_waste(bins);
            let waste: f64 = bins.iter().rev().take(8).map(|bin| self.waste(bin)).sum();
            if waste < self.menu.cost(&bins) * 1e-3 {
                break;
            }
            let worst = bins.split_off(bins.len().saturating_sub(2 + 2 * round));
            let repacked = self.dive(worst.iter().flat_map(|bin| bin.contents.iter().copied()).collect());
            let outcome = |bins: &[Bin]| (self.menu.cost(bins), bins.len());
            bins.extend(if is_better(outcome(&repacked), outcome(&worst)) { repacked } else { worst });
        }
        let bins = self.by_waste(bins);
        self.join(bins)
    }

    /// What a node costs beyond what its pods are worth.
    fn waste(&self, bin: &Bin) -> f64 {
        let worth: f64 = bin.contents.iter().map(|&(item, count)| self.worth[item] * f64::from(count)).sum();
        self.menu.prices[bin.offering] - worth
    }

    fn by_waste(&self, bins: Vec<Bin>) -> Vec<Bin> {
        let mut ranked: Vec<(f64, Bin)> = bins.into_iter().map(|bin| (self.waste(&bin), bin)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().map(|(_, bin)| bin).collect()
    }

    fn join(&self, bins: Vec<Bin>) -> Vec<Bin> {
        let menu = self.menu;
        let mut joined: Vec<(Bin, Load)> = Vec::with_capacity(bins.len());
        for mut bin in bins {
            let mut load = menu.load_of(&bin.contents);
            loop {
                let recent = joined.iter().enumerate().rev().take(JOIN_WINDOW);
                let mut partners = recent.filter_map(|(index, (other, other_load))| {
                    let apart = menu.prices[bin.offering] + menu.prices[other.offering];
                    if load.tallies.admits(&other_load.tallies) == 0 {
                        return None;
                    }
                    let mut need = load.need.clone();
                    crate::load::add(&mut need, &other_load.need, 1);
                    let offering =
                        menu.room.fitting(&need, &load.allowed, 0).find(|&o| other_load.allowed.contains(o))?;
                    is_better((menu.prices[offering], 1), (apart, 2)).then_some((index, offering))
                });
                let Some((index, offering)) = partners.next() else { break };
                let (other, other_load) = joined.remove(index);
                load.add(&other_load, 1);
                bin.offering = offering;
                bin.contents.extend(other.contents);
            }
            joined.push((bin, load));
        }
        joined.into_iter().map(|(bin, _)| bin).collect()
    }
}
