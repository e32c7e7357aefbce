//! Combines rules into an answer, and finds when that answer next changes.

use std::ops::Range;

use tenon_sdk::time::{DAY, Timestamp};
use tenon_sdk::{Permission, Result};

use crate::clock::Clock;
use crate::window::{State, Window};

/// Bounds the fuel spent on rules that never agree. Daily hours take two steps a day, so this covers over a year.
const SEARCH_STEPS_MAX: usize = 1000;

/// An answer that stands this long after the last freeze is taken to be final.
const FOREVER: i64 = 366 * DAY;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Blocks outside its windows.
    Allow,
    /// Blocks inside them.
    Deny,
}

/// One thing that can stand in the way of a disruption.
pub struct Rule<C> {
    times: Times<C>,
    effect: Effect,
    /// Why a pod is held while this blocks.
    reason: String,
}

enum Times<C> {
    Recurring(Vec<Window>, C),
    Once(Range<Timestamp>),
}

impl<C: Clock> Rule<C> {
    pub fn recurring(effect: Effect, windows: Vec<Window>, clock: C, reason: String) -> Self {
        Self { times: Times::Recurring(windows, clock), effect, reason }
    }

    pub fn freeze(period: Range<Timestamp>, reason: String) -> Self {
        Self { times: Times::Once(period), effect: Effect::Deny, reason }
    }

    pub fn set_by(self, annotation: &str) -> Self {
        Self { reason: format!("{}, set by {annotation}", self.reason), ..self }
    }

    /// Is `on` while the rule blocks.
    fn blocking(&self, at: Timestamp) -> Result<State> {
        let inside = match &self.times {
            Times::Recurring(windows, clock) => {
                State::any(&windows.iter().map(|window| window.state(at, clock)).collect::<Result<Vec<_>>>()?)
            }
            Times::Once(period) => {
                State { on: period.contains(&at), until: [period.start, period.end].into_iter().find(|&it| it > at) }
            }
        };
        Ok(State { on: inside.on == (self.effect == Effect::Deny), ..inside })
    }
}

pub fn decide<C: Clock>(rules: &[Rule<C>], now: Timestamp) -> Result<Permission> {
    let states = rules.iter().map(|rule| rule.blocking(now)).collect::<Result<Vec<_>>>()?;
    let permission = match states.iter().position(|state| state.on) {
        Some(blocker) => Permission::hold(&rules[blocker].reason),
        None if rules.is_empty() => Permission::allow("no hours apply"),
        None => Permission::allow("inside the permitted hours"),
    };
    Ok(permission.until(next_change(rules, states, now)?))
}

fn next_change<C: Clock>(rules: &[Rule<C>], mut states: Vec<State>, now: Timestamp) -> Result<Option<Timestamp>> {
    let held = State::any(&states).on;
    let mut at = now;
    for _ in 0..SEARCH_STEPS_MAX {
        let Some(next) = State::any(&states).until else { return Ok(None) };
        at = next;
        for (rule, state) in rules.iter().zip(&mut states) {
            if state.until.is_some_and(|until| until <= at) {
                *state = rule.blocking(at)?;
            }
        }
        if State::any(&states).on != held {
            return Ok(Some(at));
        }
    }
    // The answer holds at least this far. Unless that is as good as for ever, Tenon should ask again then.
    let freeze_ends = rules.iter().filter_map(|rule| match &rule.times {
        Times::Once(period) => Some(period.end),
        Times::Recurring(..) => None,
    });
    Ok((at - freeze_ends.fold(now, Timestamp::max) < FOREVER).then_some(at))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use tenon_sdk::time::{HOUR, MINUTE};

    use super::*;
    use crate::testing::{NewYork, near_a_clock_change, utc};
    use crate::window::Windows;

    fn rule(effect: Effect, text: &str) -> Rule<NewYork> {
        text.parse::<Windows>().unwrap().rule(effect, &NewYork)
    }

    fn answer(rules: &[Rule<NewYork>], now: &str) -> (bool, Option<Timestamp>) {
        let permission = decide(rules, utc(now)).unwrap();
        (permission.allow, permission.until)
    }

    #[test]
    fn rules_that_never_agree_hold_for_ever() {
        let rules = [rule(Effect::Allow, "10:00-12:00"), rule(Effect::Deny, "09:00-13:00")];
        assert_eq!(answer(&rules, "2026-01-14"), (false, None));
    }

    #[test]
    fn a_freeze_of_years_is_crossed_in_one_step() {
        let freeze = Rule::freeze(utc("2026-01-01")..utc("2036-01-01"), String::new());
        let rules = [rule(Effect::Allow, "10:00-12:00"), freeze];
        assert_eq!(answer(&rules, "2026-01-14"), (false, Some(utc("2036-01-01 15:00"))));
    }

    #[test]
    fn a_search_that_is_cut_short_asks_to_be_resumed() {
        let rules = [rule(Effect::Allow, "*/2 * * * * 1m"), rule(Effect::Deny, "*/2 * * * * 1m")];
        let resume = utc("2026-01-14") + SEARCH_STEPS_MAX as i64 * MINUTE;
        assert_eq!(answer(&rules, "2026-01-14"), (false, Some(resume)));
    }

    /// Everything falls on half hours, so that a walk in half hours misses nothing.
    fn random_rule(rng: &mut Rng, now: Timestamp) -> Rule<NewYork> {
        let effect = if rng.bool() { Effect::Allow } else { Effect::Deny };
        let (start, length) = (rng.i64(0..48), rng.i64(1..48));
        let (hour, minute, end) = (start / 2, start % 2 * 30, (start + length) % 48);
        match rng.u8(0..3) {
            0 => {
                let from = now + rng.i64(-48..48) * HOUR;
                Rule::freeze(from..from + length * HOUR, String::new())
            }
            1 => rule(effect, &format!("{minute} {hour} * * {} {}m", ["*", "0", "1-5"][rng.usize(0..3)], length * 30)),
            _ => {
                let days = ["", "Sat", "Sun", "Mon-Fri"][rng.usize(0..4)];
                rule(effect, &format!("{days} {hour}:{minute:02}-{}:{:02}", end / 2, end % 2 * 30))
            }
        }
    }

    #[test]
    fn until_is_the_first_moment_with_another_answer() {
        for seed in 0..300 {
            let mut rng = Rng::with_seed(seed);
            let now = near_a_clock_change(&mut rng, 30 * MINUTE);
            let rules: Vec<_> = (0..rng.u8(1..4)).map(|_| random_rule(&mut rng, now)).collect();
            let allowed = |at| rules.iter().all(|rule| !rule.blocking(at).unwrap().on);
            let permission = decide(&rules, now).unwrap();
            let mut walk = (now..now + 15 * DAY).step_by(30 * MINUTE as usize);
            assert_eq!(permission.allow, allowed(now), "seed {seed}");
            let until = permission.until.filter(|&until| until < now + 15 * DAY);
            assert_eq!(until, walk.find(|&at| allowed(at) != permission.allow), "seed {seed}");
        }
    }
}
