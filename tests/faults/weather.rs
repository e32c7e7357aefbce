//! The faults between the controller and the world, and the bugs that show the checks at work.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use tenon_control::{Command, Step};
use tenon_model::{Change, NodeClaim, Portion};
use tenon_sim::{Fate, Fault, FaultKind, Link, RunningInstance, Traffic, World};

use super::checks::Checks;
use super::clusters::{CALM, START};
use super::teams::{TEAMS, Teams};

/// No request outlives this, and a restart takes longer.
pub const LONGEST_DELAY: SignedDuration = SignedDuration::from_secs(15);

/// Each makes the controller behave as if it had the bug, by changing what it sees or says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    IgnoresLimits,
    IgnoresBudgets,
    DeletesPods,
    IgnoresPolicies,
    ForgetsTokens,
    MissesBoundPods,
    MissesPendingPods,
    NeverTerminates,
    MissesUpgrades,
    ExpiresEarly,
}

pub struct Weather<'a> {
    pub checks: Checks,
    /// Every command and Event in full, if that is wanted.
    pub log: Option<Vec<String>>,
    random: Rng,
    /// Scales the chance of every fault.
    severity: f64,
    teams: &'a Teams,
    failure_ends: Timestamp,
    bug: Option<Bug>,
    is_verbose: bool,
}

impl<'a> Weather<'a> {
    pub fn new(seed: u64, teams: &'a Teams, checks: Checks, bug: Option<Bug>, is_verbose: bool) -> Self {
        let mut random = Rng::with_seed(!seed);
        let severity = [0.2, 1.0, 3.0][random.usize(..3)];
        Self { checks, log: None, random, severity, teams, failure_ends: START, bug, is_verbose }
    }

    fn strikes(&mut self, now: Timestamp, chance: f64) -> bool {
        now < CALM && self.random.f64() < chance * self.severity
    }

    fn say(&self, now: Timestamp, what: impl FnOnce() -> String) {
        if self.is_verbose {
            eprintln!("{} {}", now.strftime("%T%.1f"), what());
        }
    }
}

impl Link for Weather<'_> {
    fn delay(&mut self, _: Traffic<'_>, now: Timestamp) -> SignedDuration {
        let longest = if self.strikes(now, 0.03) { LONGEST_DELAY } else { SignedDuration::from_millis(40) };
        longest.mul_f64(self.random.f64())
    }

    fn relay(&mut self, mut change: Change, now: Timestamp) -> Vec<Change> {
        match (self.bug, &mut change) {
            (Some(Bug::IgnoresLimits), Change::Pool(_, Some(pool))) => pool.limits = Default::default(),
            (Some(Bug::IgnoresBudgets), Change::Pool(_, Some(pool))) => {
                pool.disruption.budgets[0].nodes = Portion::Count(99)
            }
            (Some(Bug::ExpiresEarly), Change::Pool(_, Some(pool))) => {
                pool.disruption.expire_after = Some(SignedDuration::from_hours(1))
            }
            (Some(Bug::MissesUpgrades), Change::Class(_, Some(class))) => class.digest = 0,
            (Some(Bug::DeletesPods), Change::PodBudget(_, budget)) => *budget = None,
            (Some(Bug::MissesPendingPods), Change::Pod(_, Some(it))) => it.unschedulable = false,
            (Some(Bug::MissesBoundPods), Change::Pod(_, pod)) => drop(pod.take_if(|it| it.pod.node.is_some())),
            _ => {}
        }
        vec![change; 1 + usize::from(self.strikes(now, 0.05))]
    }

    fn stepped(&mut self, step: &Step, now: Timestamp) {
        let Some(log) = &mut self.log else { return };
        log.extend(step.commands.iter().map(|command| format!("{now} {command:?}")));
        log.extend(step.events.iter().map(|event| format!("{now} {event:?}")));
    }

    fn fate(&mut self, world: &World, command: &mut Command) -> Fate {
        match (self.bug, &mut *command) {
            (Some(Bug::DeletesPods), Command::Evict { pod, uid }) => {
                *command = Command::DeletePod { pod: pod.clone(), uid: uid.clone(), grace: None };
            }
            (Some(Bug::ForgetsTokens), Command::Launch(claim)) => {
                claim.request.token = self.random.u64(..).to_string().into()
            }
            (Some(Bug::NeverTerminates), Command::Terminate(claim, _)) => **claim = Default::default(),
            (Some(Bug::MissesBoundPods), Command::ListPods(node)) => *node = "another".into(),
            _ => {}
        }
        let fate = match () {
            () if self.strikes(world.now, 0.05) => Fate::Throttled,
            () if self.strikes(world.now, 0.05) => Fate::ReplyLost,
            () => Fate::Delivered,
        };
        self.say(world.now, || format!("{fate:?} {}", in_short(command)));
        if fate != Fate::Throttled {
            self.checks.command(world, command);
        }
        fate
    }

    fn crash(&mut self, _: &Command, now: Timestamp) -> Option<SignedDuration> {
        let downtime = self.strikes(now, 0.01).then(|| LONGEST_DELAY * self.random.i32(2..10))?;
        self.say(now, || "crash".into());
        Some(downtime)
    }

    fn flaws(&mut self, _: &NodeClaim, now: Timestamp) -> Vec<(Timestamp, Fault)> {
        Vec::from_iter(self.strikes(now, 0.05).then(|| (now, FaultKind::NeverJoins.into())))
    }

    fn takes_spot_back(&mut self, _: &RunningInstance, now: Timestamp) -> bool {
        now < CALM
    }

    fn watch(&mut self, world: &World) {
        if world.now >= self.failure_ends {
            let failing = self.strikes(world.now, 0.1).then(|| TEAMS[self.random.usize(..TEAMS.len())]);
            self.teams.failing.set(failing);
            self.failure_ends = world.now + SignedDuration::from_mins(5);
        }
        self.checks.state(world);
    }
}

fn in_short(command: &Command) -> String {
    match command {
        Command::SaveStatus { claim, status, .. } => {
            format!("SaveProgress {claim} {:?} {:?}", status.disruption, status.hold)
        }
        Command::EditNode(node, edit) => format!("EditNode {node} +{:?} -{:?}", edit.add_taints, edit.remove_taints),
        Command::Launch(claim) => {
            format!("Launch {} {:?} {:?}", claim.name, claim.request.instance_types, claim.request.zone)
        }
        command => format!("{:?}", command.key()),
    }
}
