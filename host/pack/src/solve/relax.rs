//! The linear relaxation of one batch, by column generation: the cheapest mix of node patterns that
//! covers every class, if nodes could be bought in fractions.

use ahash::AHashMap;
use fastrand::Rng;

use super::classes::Batch;
use super::fill::{Filler, Taste, in_lanes, resource_prices};
use super::menu::Menu;
use super::simplex::Simplex;
use crate::load::{self, times_fitting};
use crate::packer::Bin;

pub(super) fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

/// A pattern must beat its price by this share to be worth a pivot.
const LEAST_GAIN: f64 = 1e-4;

pub(super) struct Relaxation {
    /// Bins of classes, each with how many nodes of it the mix has.
    pub patterns: Vec<(Bin, f64)>,
    /// What one pod of each class adds to the cost.
    pub values: Vec<f64>,
    pub cost: f64,
}

pub(super) fn relax(menu: &Menu, batch: &Batch, hints: &[Bin], rng: &mut Rng) -> Relaxation {
    let mut filler = Filler::new(menu, batch);
    let mut master = Master::new(menu, batch, &filler);
    let hinted = adapt(batch, &filler, hints);
    master.spare.extend(hinted);
    master.reuse_spares();

    // Duals swing from pivot to pivot; patterns that suit their running mean converge much sooner.
    let mut smoothed = master.simplex.duals().to_vec();
    let mut promise = vec![f64::INFINITY; menu.prices.len()];
    let mut costs = vec![master.cost()];
    let (alpha, window, stall, sweeps, cut) = (
        knob("ALPHA", 0.5),
        knob("WINDOW", 3.0) as usize,
        knob("STALL", 3e-4),
        knob("SWEEPS", 60.0) as usize,
        knob("CUT", 0.97),
    );
    let mut fills = 0;
    for sweep in 0..sweeps {
        let prices = resource_prices(batch, &smoothed);
        for offering in 0..menu.prices.len() {
            let due = if promise[offering] > cut {
                1
            } else if promise[offering] > 0.85 {
                3
            } else {
                9
            };
            if (sweep + offering) % due != 0 {
                continue;
            }
            fills += 1;
            let blend =
                smoothed.iter().zip(master.simplex.duals()).map(|(mean, dual)| alpha * mean + (1.0 - alpha) * dual);
            let taste = Taste::plain(&prices, filler.room(offering)).varied(rng);
            let mut pattern = Bin { offering, contents: Vec::new() };
            filler.fill(offering, &in_lanes(blend), &taste, &mut pattern.contents);
            let efficiency = master.efficiency(&pattern);
            promise[offering] =
                if sweep == 0 { efficiency } else { efficiency.max(0.5 * (efficiency + promise[offering])) };
            master.offer(pattern, efficiency);
        }
        master.reuse_spares();
        smoothed.iter_mut().zip(master.simplex.duals()).for_each(|(mean, dual)| *mean = 0.5 * (*mean + dual));
        costs.push(master.cost());
        if costs.len() > window && costs[costs.len() - 1 - window] < master.cost() * (1.0 + stall) {
            break;
        }
    }
    if knob("TRACE", 0.0) > 0.0 {
        eprintln!(
            "rows {} pods {} menu {} sweeps {} fills {} pivots {} cost {:.3} from {:.3}",
            batch.classes.len(),
            batch.classes.iter().map(|c| c.pods).sum::<u32>(),
            menu.prices.len(),
            costs.len() - 1,
            fills,
            master.used.len(),
            master.cost(),
            costs[0]
        );
    }
    master.finish()
}

/// The restricted problem: the patterns found so far.
struct Master<'a> {
    menu: &'a Menu,
    simplex: Simplex,
    /// Patterns that have entered the basis, by column number.
    used: Vec<Bin>,
    /// Patterns that may become worthwhile as the duals move.
    spare: Vec<Bin>,
}

impl<'a> Master<'a> {
    /// Starts with each class alone on the offering that suits it best.
    fn new(menu: &'a Menu, batch: &Batch, filler: &Filler<'_>) -> Self {
        let alone = |(row, class): (usize, &super::classes::Class)| {
            let count = |offering| times_fitting(&class.need, filler.room(offering), class.per_node).max(1);
            let options = class.allowed.iter().map(|offering| (offering, count(offering)));
            let per_pod = |&(offering, count): &(usize, u32)| menu.prices[offering] / f64::from(count);
            let (offering, count) =
                options.min_by(|a, b| per_pod(a).total_cmp(&per_pod(b))).expect("a class suits an offering");
            Bin { offering, contents: vec![(row, count)] }
        };
        let used: Vec<Bin> = batch.classes.iter().enumerate().map(alone).collect();
        let demands: Vec<f64> = batch.classes.iter().map(|class| f64::from(class.pods)).collect();
        let covers: Vec<f64> = used.iter().map(|pattern| f64::from(pattern.contents[0].1)).collect();
        let costs: Vec<f64> = used.iter().map(|pattern| menu.prices[pattern.offering]).collect();
        Self { menu, simplex: Simplex::new(menu.room.simd(), &demands, &covers, &costs), used, spare: Vec::new() }
    }

    fn efficiency(&self, pattern: &Bin) -> f64 {
        self.simplex.value(&pattern.contents) / self.menu.prices[pattern.offering]
    }

    fn cost(&self) -> f64 {
        self.simplex.solution().map(|(column, level)| level * self.menu.prices[self.used[column].offering]).sum()
    }

    fn offer(&mut self, pattern: Bin, efficiency: f64) {
        if efficiency > 1.0 + LEAST_GAIN {
            self.simplex.enter(self.used.len(), &pattern.contents, self.menu.prices[pattern.offering]);
            self.used.push(pattern);
        } else if efficiency > 0.99 {
            self.spare.push(pattern);
        }
    }

    /// Offers known patterns again, which is much cheaper than finding new ones.
    fn reuse_spares(&mut self) {
        for pattern in std::mem::take(&mut self.spare) {
            let efficiency = self.efficiency(&pattern);
            self.offer(pattern, efficiency);
        }
    }

    fn finish(self) -> Relaxation {
        let patterns = self.simplex.solution().filter(|&(_, level)| level > 1e-4);
        Relaxation {
            patterns: patterns.map(|(column, level)| (self.used[column].clone(), level)).collect(),
            values: self.simplex.duals().iter().map(|dual| dual.max(0.0)).collect(),
            cost: self.cost(),
        }
    }
}

/// Turns bins of items into patterns of this batch's classes, cut down to what is left and fits.
fn adapt(batch: &Batch, filler: &Filler<'_>, hints: &[Bin]) -> Vec<Bin> {
    if hints.is_empty() {
        return Vec::new();
    }
    let rows = batch.classes.iter().enumerate();
    let row_of: AHashMap<usize, usize> =
        rows.flat_map(|(row, class)| class.members.iter().map(move |&item| (item, row))).collect();
    let adapted = hints.iter().map(|hint| {
        let mut room = filler.room(hint.offering).clone();
        let mut contents: Vec<(usize, u32)> = Vec::new();
        for (row, count) in hint.contents.iter().filter_map(|(item, count)| Some((*row_of.get(item)?, *count))) {
            let class = &batch.classes[row];
            let count = times_fitting(&class.need, &room, count.min(class.per_node));
            if count > 0 && class.allowed.contains(hint.offering) && contents.iter().all(|&(other, _)| other != row) {
                load::add(&mut room, &class.need, -i64::from(count));
                contents.push((row, count));
            }
        }
        Bin { offering: hint.offering, contents }
    });
    adapted.filter(|pattern| !pattern.contents.is_empty()).collect()
}
