//! Packing within quotas, over several calls: earlier groups keep their places.

use std::sync::Arc;

use crate::cohort::{Cohort, pack_apart};
use crate::effort::Effort;
use crate::load::{self, Bin, Load};
use crate::mask::Mask;
use crate::offerings::{Offerings, Quotas};
use crate::solve::{Problem, solve};
use crate::split::{SizeLimit, split_large};
use crate::spread::{Kin, Spreader};

/// How far price counts when nodes are chosen to spare a quota: only to break ties.
const PRICE_WEIGHT_WHEN_SCARCE: f64 = 1e-3;

#[derive(Clone)]
pub struct Packer {
    offerings: Arc<Offerings>,
    effort: Effort,
    threads: usize,
    loads: Vec<Load>,
    waiting: Vec<u32>,
    kin: Vec<Kin>,
    /// For the groups that value offerings by other prices than their own.
    weighted: Vec<(usize, Arc<[f64]>)>,
    premium: f64,
    size_limit: Option<SizeLimit>,
    bins: Vec<Bin>,
    quotas: Quotas,
}

/// The prices by which nodes are chosen.
enum Pricing<'p> {
    Own,
    Weighted(&'p [f64]),
    Scarcity(Vec<f64>),
}

/// The outcome of opening nodes for the waiting pods.
struct Attempt {
    bins: Vec<Bin>,
    waiting: Vec<u32>,
    quotas: Quotas,
    hit_quota: bool,
}

impl Packer {
    pub fn new(offerings: Arc<Offerings>, quotas: Quotas) -> Self {
        Self {
            offerings,
            effort: Effort::Full,
            threads: 1,
            loads: Vec::new(),
            waiting: Vec::new(),
            kin: Vec::new(),
            weighted: Vec::new(),
            premium: 0.0,
            size_limit: None,
            bins: Vec::new(),
            quotas,
        }
    }

    #[must_use]
    pub fn with_effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// The packing is the same on any number.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Lets a packing cost this share more, to keep pods that seldom move among their like.
    #[must_use]
    pub fn with_premium(self, premium: f64) -> Self {
        Self { premium, ..self }
    }

    #[must_use]
    pub fn with_size_limit(self, size_limit: Option<SizeLimit>) -> Self {
        Self { size_limit, ..self }
    }

    /// Makes room for so many more groups.
    pub fn reserve(&mut self, groups: usize) {
        self.loads.reserve(groups);
        self.waiting.reserve(groups);
        self.kin.reserve(groups);
    }

    /// Adds `count` pods for the next [`pack`](Self::pack), and returns their group's number.
    pub fn add_group(&mut self, load: Load, count: u32) -> usize {
        self.loads.push(load);
        self.waiting.push(count);
        self.kin.push(Kin::default());
        self.loads.len() - 1
    }

    /// Groups start in the default cohort, and with no owner.
    pub fn set_kin(&mut self, group: usize, kin: Kin) {
        self.kin[group] = kin;
    }

    /// Has the newest group's nodes chosen by these prices. Groups that share them are packed together, and before others.
    pub fn weigh(&mut self, group: usize, prices: Option<Arc<[f64]>>) {
        self.weighted.extend(prices.map(|prices| (group, prices)));
    }

    /// The prices by which a bin's offering is chosen, unless they are the offerings' own.
    pub fn weighted_prices(&self, bin: &Bin) -> Option<&[f64]> {
        let of_group = |&(group, _): &(usize, u32)| self.weighted.binary_search_by_key(&group, |it| it.0).ok();
        bin.contents.iter().find_map(of_group).map(|position| &*self.weighted[position].1)
    }

    /// Adds a group of one that has a node to itself, and says whether the quotas allow that.
    pub fn add_bin(&mut self, load: Load, offering: usize) -> bool {
        let charges = self.offerings.charges(offering);
        if !self.quotas.affords(charges, &[]) {
            return false;
        }
        self.quotas.exchange(charges, &[]);
        let group = self.add_group(load, 0);
        self.bins.push(Bin { offering, contents: vec![(group, 1)] });
        true
    }

    /// Spreads each owner's pods over the bins, within their cohort. With `keeps_loads`, only equal pods change places.
    pub fn spread(&mut self, keeps_loads: bool) {
        if self.bins.len() > 1 && self.kin.iter().any(|kin| kin.owner.is_some()) {
            Spreader::new(self.offerings.room(), &self.loads, &self.kin, &mut self.bins, keeps_loads).run();
        }
    }

    /// Whether nodes of their own are sure to cost the waiting pods more. It is far quicker than a packing.
    pub fn costs_more_than(&self, ceiling: f64) -> bool {
        let least = || self.offerings.least_cost(&self.quotas.open(&self.offerings), &self.loads, &self.waiting);
        self.waiting.iter().any(|&count| count > 0) && (ceiling <= 0.0 || least() > ceiling)
    }

    /// Packs the groups added since the last call, and returns the pods that found no place.
    pub fn pack(&mut self) -> Vec<(usize, u32)> {
        self.fill_bins(false);
        self.pack_weighted();
        if self.waiting.iter().all(|&count| count == 0) {
            return Vec::new();
        }
        let mut attempt = self.open_bins(&self.waiting, |_| Pricing::Own);
        if attempt.hit_quota && attempt.pods_waiting() > 0 {
            // The cheapest nodes may waste a quota, as small ones waste a limit on their number.
            let sparing = self
                .open_bins(&self.waiting, |quotas| Pricing::Scarcity(self.scarcity_prices(quotas, &attempt.quotas)));
            if sparing.pods_waiting() < attempt.pods_waiting() {
                attempt = sparing;
            }
        }
        self.bins.append(&mut attempt.bins);
        (self.waiting, self.quotas) = (attempt.waiting, attempt.quotas);
        self.fill_bins(true);
        let left = self.waiting.iter_mut().map(std::mem::take).enumerate();
        left.filter(|&(_, count)| count > 0).collect()
    }

    /// Other pods then take the room that these nodes have left.
    fn pack_weighted(&mut self) {
        let mut done = Vec::<Arc<[f64]>>::new();
        for (_, prices) in self.weighted.clone() {
            if done.iter().any(|it| Arc::ptr_eq(it, &prices)) {
                continue;
            }
            let mut counts = vec![0; self.waiting.len()];
            for (group, _) in self.weighted.iter().filter(|(_, it)| Arc::ptr_eq(it, &prices)) {
                counts[*group] = std::mem::take(&mut self.waiting[*group]);
            }
            if counts.iter().any(|&count| count > 0) {
                let mut attempt = self.open_bins(&counts, |_| Pricing::Weighted(&prices));
                self.waiting.iter_mut().zip(attempt.waiting).for_each(|(waiting, left)| *waiting += left);
                self.bins.append(&mut attempt.bins);
                self.quotas = attempt.quotas;
                self.fill_bins(false);
            }
            done.push(prices);
        }
    }

    /// A draft of nodes for so many pods of each group, chosen by other prices. It changes nothing.
    pub fn pack_at(&self, prices: &[f64], counts: &[u32], quotas: &Quotas) -> Vec<Bin> {
        let effort = if self.effort == Effort::Full { Effort::Draft } else { self.effort };
        self.solve(effort, &Pricing::Weighted(prices), &quotas.open(&self.offerings), counts)
    }

    /// The new bins must hold the same pods, within the quotas.
    pub fn replace_bins(&mut self, bins: Vec<Bin>) {
        self.bins.iter().for_each(|bin| self.quotas.exchange(&[], self.offerings.charges(bin.offering)));
        bins.iter().for_each(|bin| self.quotas.exchange(self.offerings.charges(bin.offering), &[]));
        self.bins = bins;
    }

    pub fn groups(&self) -> usize {
        self.loads.len()
    }

    pub fn effort(&self) -> Effort {
        self.effort
    }

    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }

    pub fn quotas(&self) -> &Quotas {
        &self.quotas
    }

    /// The sum of some groups' pods, of which there is at least one.
    pub fn load_of(&self, contents: &[(usize, u32)]) -> Load {
        Load::sum(contents.iter().map(|&(group, count)| (&self.loads[group], count)))
    }

    /// Whether a bin could move to `offering` within the quotas.
    pub fn affords(&self, bin: usize, offering: usize) -> bool {
        self.quotas.affords(self.offerings.charges(offering), self.offerings.charges(self.bins[bin].offering))
    }

    /// Moves a bin to an offering that holds it and that it [`affords`](Self::affords).
    pub fn relaunch(&mut self, bin: usize, offering: usize) {
        let old = std::mem::replace(&mut self.bins[bin].offering, offering);
        self.quotas.exchange(self.offerings.charges(offering), self.offerings.charges(old));
    }

    /// Gives up a bin, whose place the last one takes.
    pub fn remove(&mut self, bin: usize) -> Bin {
        let bin = self.bins.swap_remove(bin);
        self.quotas.exchange(&[], self.offerings.charges(bin.offering));
        bin
    }

    fn open_bins<'p>(&self, waiting: &[u32], pricing: impl Fn(&Quotas) -> Pricing<'p>) -> Attempt {
        let mut attempt =
            Attempt { bins: Vec::new(), waiting: waiting.to_vec(), quotas: self.quotas.clone(), hit_quota: false };
        loop {
            let open = attempt.quotas.open(&self.offerings);
            let bins = self.solve(self.effort, &pricing(&attempt.quotas), &open, &attempt.waiting);
            let mut refused = false;
            for bin in bins {
                let charges = self.offerings.charges(bin.offering);
                if attempt.quotas.affords(charges, &[]) {
                    attempt.quotas.exchange(charges, &[]);
                    bin.contents.iter().for_each(|&(group, count)| attempt.waiting[group] -= count);
                    attempt.bins.push(bin);
                } else {
                    refused = true;
                }
            }
            // The first bin is always afforded, so each round makes progress.
            if !refused {
                return attempt;
            }
            attempt.hit_quota = true;
        }
    }

    fn solve(&self, effort: Effort, pricing: &Pricing<'_>, open: &Mask, counts: &[u32]) -> Vec<Bin> {
        let (prices, size_limit, premium) = match pricing {
            Pricing::Own => (self.offerings.prices(), self.size_limit, self.premium),
            Pricing::Weighted(prices) => (*prices, self.size_limit, self.premium),
            // Nodes that are chosen to spare a quota have none of it to give.
            Pricing::Scarcity(prices) => (&prices[..], None, 0.0),
        };
        let cheapest = |open: &Mask, counts: &[u32]| {
            let problem = Problem { room: self.offerings.room(), prices, open, loads: &self.loads, counts, effort };
            match pricing {
                Pricing::Own => self.offerings.solve(problem, self.threads),
                _ => solve(problem, self.threads),
            }
        };
        let pack = |counts: &[u32]| match size_limit {
            None => cheapest(open, counts),
            Some(limit) => split_large(cheapest(open, counts), limit, prices, open, counts.len(), cheapest),
        };
        let cohorts: Vec<Cohort> = self.kin.iter().map(|kin| kin.cohort).collect();
        pack_apart(&cohorts, counts, prices, premium, pack)
    }

    /// Prices by how much a node uses of the quotas that packing by price left too small for it.
    fn scarcity_prices(&self, quotas: &Quotas, drained: &Quotas) -> Vec<f64> {
        let dearest = self.offerings.price(self.offerings.len() - 1);
        let price = |offering| {
            let scarce =
                self.offerings.charges(offering).iter().filter(|charge| charge.amount > drained.0[charge.quota]);
            let share: f64 = scarce.map(|charge| charge.amount as f64 / quotas.0[charge.quota].max(1) as f64).sum();
            share + PRICE_WEIGHT_WHEN_SCARCE * self.offerings.price(offering) / dearest
        };
        (0..self.offerings.len()).map(price).collect()
    }

    /// Puts waiting pods in the bins already open: in their spare room, or by making them larger.
    fn fill_bins(&mut self, may_grow: bool) {
        let mut groups: Vec<usize> = (0..self.loads.len()).filter(|&group| self.waiting[group] > 0).collect();
        for bin in 0..self.bins.len() {
            if groups.is_empty() {
                return;
            }
            let mut load = self.load_of(&self.bins[bin].contents);
            let mut choices = self.resizes(bin, &load, may_grow);
            for &group in &groups {
                while self.waiting[group] > 0 {
                    let pod = &self.loads[group];
                    let mut need = load.need.clone();
                    load::add(&mut need, &pod.need, 1);
                    let holds = |offering: &usize| {
                        pod.allowed.contains(*offering) && self.offerings.room().holds(*offering, &need)
                    };
                    if !choices.iter().any(holds) || load.conflicts.admits(&pod.conflicts) == 0 {
                        break;
                    }
                    choices.retain(holds);
                    load.add(pod, 1);
                    self.waiting[group] -= 1;
                    match self.bins[bin].contents.last_mut() {
                        Some((last, count)) if *last == group => *count += 1,
                        _ => self.bins[bin].contents.push((group, 1)),
                    }
                }
            }
            self.relaunch(bin, choices[0]);
            groups.retain(|&group| self.waiting[group] > 0);
        }
    }

    /// The offerings that a bin may move to, cheapest first. Its own is among them.
    fn resizes(&self, bin: usize, load: &Load, may_grow: bool) -> Vec<usize> {
        if !may_grow {
            return vec![self.bins[bin].offering];
        }
        let holding: Mask = self.offerings.room().fits(&load.need, &load.allowed);
        holding.iter().filter(|&offering| self.affords(bin, offering)).collect()
    }
}

impl Attempt {
    fn pods_waiting(&self) -> u64 {
        self.waiting.iter().copied().map(u64::from).sum()
    }
}
