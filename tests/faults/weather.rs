//! The faults between the controller and the world, and those that new instances are born with.

use std::cell::Cell;
use std::hash::Hash;
use std::sync::Arc;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use tenon_control::{Command, Step};
use tenon_machine::{Fault, FaultKind};
use tenon_model::{Change, NodeClaim, Pool, RolloutPhase};
use tenon_scenario::Action;
use tenon_sim::{Fate, Link, RunningInstance, Traffic, World};

use super::bugs::Bug;
use super::checks::Checks;
use super::clusters::{CALM, START};
use super::dice::{Dice, pick};
use super::safety::LONGEST_DELAY;
use super::teams::TEAMS;
use super::trace;

pub struct Weather<'a> {
    pub checks: Checks,
    pub bug: Option<Bug>,
    /// Every command and Event in full, if that is wanted.
    pub log: Option<Vec<String>>,
    /// Whether to print what happens.
    pub is_verbose: bool,
    dice: Dice,
    /// Scales the chance of every fault.
    severity: f64,
    failing_team: &'a Cell<Option<&'static str>>,
    failure_ends: Timestamp,
    has_team_recovered: bool,
}

impl<'a> Weather<'a> {
    pub fn new(seed: u64, failing_team: &'a Cell<Option<&'static str>>, checks: Checks) -> Self {
        let mut dice = Dice::new(seed);
        let severity = pick(dice.stream("severity", ()), &[0.2, 1.0, 3.0]);
        Self {
            checks,
            bug: None,
            log: None,
            is_verbose: false,
            dice,
            severity,
            failing_team,
            failure_ends: START,
            has_team_recovered: false,
        }
    }

    /// If the fault strikes the object now, the stream for its details.
    fn strikes(&mut self, fault: &str, object: impl Hash, chance: f64, now: Timestamp) -> Option<&mut Rng> {
        if now >= CALM {
            return None;
        }
        let random = self.dice.stream(fault, object);
        (random.f64() < chance * self.severity).then_some(random)
    }

    fn say(&self, now: Timestamp, what: impl FnOnce() -> Option<String>) {
        if let Some(what) = self.is_verbose.then(what).flatten() {
            eprintln!("{} {what}", now.strftime("%T%.1f"));
        }
    }
}

/// The name of the object that has changed, or nothing for the kinds that seldom do.
fn subject(change: &Change) -> (std::mem::Discriminant<Change>, &str) {
    let name = match change {
        Change::Pod(id, _) => id.as_str(),
        Change::Node(name, _) => name.as_str(),
        Change::NodeClaim(name, _) => name.as_str(),
        _ => "",
    };
    (std::mem::discriminant(change), name)
}

impl Link for Weather<'_> {
    fn delay(&mut self, traffic: Traffic<'_>, now: Timestamp) -> SignedDuration {
        let random = match traffic {
            Traffic::Change(change) => self.dice.stream("late change", subject(change)),
            Traffic::Command(command) => self.dice.stream("late command", command.key()),
            Traffic::Reply(key) => self.dice.stream("late reply", key),
        };
        let is_late = now < CALM && random.f64() < 0.03 * self.severity;
        (if is_late { LONGEST_DELAY } else { SignedDuration::from_millis(40) }).mul_f64(random.f64())
    }

    fn relay(&mut self, mut change: Change, now: Timestamp) -> Vec<Change> {
        self.say(now, || trace::change(&change));
        self.checks.change(&change);
        self.bug.into_iter().for_each(|bug| bug.distort(&mut change));
        let is_repeated = self.strikes("repeat", subject(&change), 0.05, now).is_some();
        vec![change; 1 + usize::from(is_repeated)]
    }

    fn stepped(&mut self, step: &Step, now: Timestamp) {
        step.events.iter().for_each(|event| self.say(now, || Some(trace::event(event))));
        let Some(log) = &mut self.log else { return };
        log.extend(step.commands.iter().map(|command| format!("{now} {command:?}")));
        log.extend(step.events.iter().map(|event| format!("{now} {event:?}")));
    }

    fn fate(&mut self, world: &World, command: &mut Command) -> Fate {
        self.bug.into_iter().for_each(|bug| bug.garble(command, || self.dice.stream("bug", ()).u64(..)));
        let key = command.key();
        let fate = match () {
            () if self.strikes("throttle", &key, 0.05, world.now).is_some() => Fate::Throttled,
            () if self.strikes("lost reply", &key, 0.05, world.now).is_some() => Fate::ReplyLost,
            () => Fate::Delivered,
        };
        self.say(world.now, || Some(format!("{fate:?} {}", trace::command(command))));
        if fate != Fate::Throttled {
            self.checks.command(world, command);
        }
        fate
    }

    fn crash(&mut self, command: &Command, now: Timestamp) -> Option<SignedDuration> {
        let downtime = LONGEST_DELAY * self.strikes("crash", command.key(), 0.01, now)?.i32(2..10);
        self.say(now, || Some("crash".into()));
        Some(downtime)
    }

    fn flaws(&mut self, claim: &NodeClaim, now: Timestamp) -> Vec<(Timestamp, Fault)> {
        let flaws = [
            Fault::from(FaultKind::NeverJoins),
            Fault::lasting(FaultKind::NeverJoins, SignedDuration::from_mins(14)),
            FaultKind::StartupTaintStays.into(),
            FaultKind::DeviceMissing.into(),
            Fault::lasting(FaultKind::PodsFail, SignedDuration::from_mins(10)),
        ];
        let born_with = |flaw: &Fault| self.strikes("flaw", (flaw.to_string(), &claim.name), 0.02, now).is_some();
        let flaws: Vec<_> = flaws.into_iter().filter(born_with).map(|flaw| (now, flaw)).collect();
        flaws.iter().for_each(|(_, flaw)| self.say(now, || Some(format!("{} is born with {flaw}", claim.name))));
        flaws
    }

    fn takes_spot_back(&mut self, _: &RunningInstance, now: Timestamp) -> bool {
        now < CALM
    }

    /// Whoever is on call tries a stopped rollout again, once the faults have stopped.
    fn meddle(&mut self, world: &World) -> Vec<Action> {
        let has_stopped = |pool: &&Arc<Pool>| {
            let current = world.saved_rollouts.get(&pool.name).and_then(|it| it.current.as_ref());
            current.is_some_and(|(_, it)| it.phase == RolloutPhase::Stopped && it.attempt == pool.rollout_attempt)
        };
        let retry = |pool: &Arc<Pool>| {
            let pool = Pool { rollout_attempt: world.now.to_string().into(), ..(**pool).clone() };
            Action::Apply("NodePool".into(), Box::new(Change::Pool(pool.name.clone(), Some(pool))))
        };
        world.resources.pools.values().filter(|_| world.now >= CALM).filter(has_stopped).map(retry).collect()
    }

    fn reconsiders(&mut self) -> bool {
        std::mem::take(&mut self.has_team_recovered)
    }

    fn watch(&mut self, world: &World) {
        if world.now >= self.failure_ends {
            let failing = self.strikes("policy failure", (), 0.1, world.now).map(|random| pick(random, &TEAMS));
            let before = self.failing_team.replace(failing);
            if before != failing {
                self.has_team_recovered = before.is_some();
                self.say(world.now, || Some(format!("the failing policy is that of {failing:?}")));
            }
            self.failure_ends = world.now + SignedDuration::from_mins(5);
        }
        self.checks.state(world);
    }
}
