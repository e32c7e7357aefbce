//! Follows the bill through a run, and compares it with the ideal. Nothing here changes what happens in the run.

mod demand;
mod excess;
mod ideal;

use jiff::Timestamp;
use tenon_control::{Decision, Scope};
use tenon_model::{Change, Policies};

use self::excess::Explanation;
use self::ideal::Ideal;
use crate::setup::Setup;
use crate::summary::Comparison;
use crate::world::World;

/// Dollars an hour, or dollars.
#[derive(Clone, Copy, Default)]
pub(crate) struct Amounts {
    pub bill: f64,
    pub ideal: f64,
}

pub(crate) struct Meter {
    /// `None` if nobody has asked for it.
    comparison: Option<(Ideal, Explanation)>,
    /// The [`World::fleet_version`] for which the bill's rate was worked out.
    fleet_version: Option<u64>,
    rates: Amounts,
    totals: Amounts,
    /// When the last sample was taken, and the totals then.
    sampled: (Timestamp, Amounts),
}

impl Meter {
    pub fn new(setup: &Setup<'_>) -> Self {
        Self {
            comparison: setup.finds_ideal.then(|| (Ideal::new(setup), Explanation::default())),
            fleet_version: None,
            rates: Amounts::default(),
            totals: Amounts::default(),
            sampled: (setup.scenario.start, Amounts::default()),
        }
    }

    pub fn note_change(&mut self, change: &Change, world: &World) {
        if let Some((ideal, explanation)) = &mut self.comparison {
            ideal.note_change(change, world);
            explanation.note_change(change);
        }
    }

    pub fn note_new_policies(&mut self) {
        self.comparison.iter_mut().for_each(|(ideal, _)| ideal.forget_plans());
    }

    pub fn note_decision(&mut self, decision: &Decision) {
        if let Some((_, explanation)) = self.comparison.as_mut().filter(|_| decision.scope == Scope::Review) {
            explanation.note_review(&decision.plan);
        }
    }

    /// Works out the rates, once all has happened that happens at this moment.
    pub fn read(&mut self, world: &mut World, policies: &dyn Policies) {
        if world.has_commitment_ended() {
            self.note_new_policies();
        }
        world.apply_prices(policies);
        let has_fleet_changed = self.fleet_version.replace(world.fleet_version) != Some(world.fleet_version);
        if has_fleet_changed {
            self.rates.bill = world.cloud.tariff.total_per_hour(world.running.values().map(|it| it.line_item));
        }
        let touched = std::mem::take(&mut world.controllers.touched);
        if let Some((ideal, explanation)) = &mut self.comparison {
            self.rates.ideal = ideal.per_hour(world, touched, policies);
            explanation.is_stale |= has_fleet_changed;
        }
    }

    /// The world stays as it is for so long.
    pub fn pass(&mut self, world: &World, hours: f64) {
        self.totals.bill += self.rates.bill * hours;
        self.totals.ideal += self.rates.ideal * hours;
        if let Some((_, explanation)) = &mut self.comparison {
            explanation.pass(world, self.rates.bill - self.rates.ideal, hours);
        }
    }

    /// The mean rates since the last sample.
    pub fn sample(&mut self, now: Timestamp) -> Amounts {
        let (since, then) = std::mem::replace(&mut self.sampled, (now, self.totals));
        match now.duration_since(since).as_secs_f64() / 3600.0 {
            0.0 => self.rates,
            hours => Amounts {
                bill: (self.totals.bill - then.bill) / hours,
                ideal: (self.totals.ideal - then.ideal) / hours,
            },
        }
    }

    /// The bill, and how it compares.
    pub fn close(self) -> (f64, Option<Comparison>) {
        let comparison = self.comparison.map(|(ideal, explanation)| {
            let (above_ideal, holds) = explanation.close();
            Comparison { ideal_cost: self.totals.ideal, ideal_unplaced: ideal.most_unplaced, above_ideal, holds }
        });
        (self.totals.bill, comparison)
    }
}
