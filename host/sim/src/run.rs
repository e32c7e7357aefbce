//! The virtual clock, and the traffic between the world and the controller.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_control::{Command, Control, Key, Outcome};
use tenon_model::{Change, Disturbed, Reason, Text, after};
use tenon_scenario::{Action, Scenario, When};

use crate::instance::Notice;
use crate::link::{Fate, Link, Traffic};
use crate::money::Meter;
use crate::recorder::Recorder;
use crate::setup::Setup;
use crate::{Summary, Timeline, World};

const SAMPLES: i32 = 672;

enum Message {
    Change(Box<Change>),
    Command(Box<Command>),
    Reply(Key, Outcome),
}

struct Run<'s, 'a> {
    setup: &'s Setup<'a>,
    link: &'s mut dyn Link,
    world: World,
    /// `None` while it is down.
    control: Option<Control>,
    /// When it next steps, or starts again.
    wake_at: Timestamp,
    policies: Recorder<'a>,
    meter: Meter,
    swaps: usize,
    traffic: BTreeMap<(Timestamp, u64), Message>,
    /// The cloud's notices stay in their queue until the controller has stored them.
    notices: Vec<Notice>,
    /// When the last change of each kind arrives.
    watches: AHashMap<Discriminant<Change>, Timestamp>,
    /// Indices into the scenario's events, by when each next happens.
    script: BTreeSet<(Timestamp, usize)>,
}

pub fn run(setup: &Setup<'_>, link: &mut dyn Link) -> (Summary, Timeline) {
    let Scenario { start, events, .. } = &setup.scenario;
    let end = setup.end();
    let first = |when: &When| match when {
        When::After(wait) => Some(after(*start, *wait)),
        When::Every(recurrence) => recurrence.next_after(after(*start, SignedDuration::from_secs(-1))),
    };
    let mut run = Run {
        setup,
        link,
        world: World::new(setup),
        control: None,
        wake_at: *start,
        policies: Recorder::new(setup.policies[0]),
        meter: Meter::new(setup),
        swaps: 0,
        traffic: BTreeMap::new(),
        notices: Vec::new(),
        watches: AHashMap::new(),
        script: events.iter().enumerate().filter_map(|(index, it)| Some((first(&it.0)?, index))).collect(),
    };
    let step = (end.duration_since(*start) / SAMPLES).max(SignedDuration::from_secs(1));
    let mut sample_at = *start;
    while run.world.now < end && !run.link.is_done() {
        run.take_moment();
        run.meter.read(&mut run.world, run.policies.policies);
        if sample_at <= run.world.now {
            run.sample(step);
            sample_at = after(sample_at, step);
        }
        let traffic = run.traffic.keys().next().map(|key| key.0).into_iter().chain(run.script.first().map(|key| key.0));
        let next = traffic
            .chain([run.wake_at, run.world.next_moment(), sample_at])
            .fold(end, Timestamp::min)
            .max(run.world.now);
        run.meter.pass(&run.world, next.duration_since(run.world.now).as_secs_f64() / 3600.0);
        run.world.now = next;
    }
    let Run { mut world, policies, meter, .. } = run;
    link.watch(&world);
    world.close_accounts();
    let (bill, comparison) = meter.close();
    world.ledger.summary.total.bill = bill;
    (Summary { comparison, vetoes: policies.into_vetoes(), ..world.ledger.summary }, world.ledger.timeline)
}

impl Run<'_, '_> {
    fn take_moment(&mut self) {
        let now = self.world.now;
        while let Some(&(at, index)) = self.script.first().filter(|(at, _)| *at <= now) {
            self.script.remove(&(at, index));
            self.play(index);
        }
        self.link.meddle(&self.world).iter().for_each(|action| _ = self.world.act(action));
        let mut has_changed = self.wake_at <= now;
        loop {
            self.world.settle(self.link);
            self.carry_changes();
            if self.traffic.first_key_value().is_none_or(|(key, _)| key.0 > now) {
                break;
            }
            while let Some(entry) = self.traffic.first_entry().filter(|entry| entry.key().0 <= now) {
                let message = entry.remove();
                self.deliver(message);
            }
            has_changed = true;
        }
        self.world.ledger.count_waiting();
        self.link.watch(&self.world);
        if self.link.reconsiders() {
            self.control.iter_mut().for_each(|control| control.reconsider(now));
            has_changed = true;
        }
        if self.control.is_none() && self.wake_at <= now {
            self.start_control();
        }
        if has_changed || self.wake_at <= now {
            self.step_control();
        }
    }

    fn play(&mut self, index: usize) {
        let ((when, action), now) = (&self.setup.scenario.events[index], self.world.now);
        let has_acted = self.world.act(action);
        self.world.ledger.summary.missed_events += u32::from(!has_acted);
        if let Action::SwapPolicy(_) = action {
            self.swaps += 1;
            self.policies.policies = self.setup.policies[self.swaps];
            self.world.cloud.priced_offerings = None;
            self.meter.note_new_policies();
            self.control.iter_mut().for_each(|control| control.change_policies(now));
            self.wake_control();
        }
        match when {
            When::Every(recurrence) => self.script.extend(recurrence.next_after(now).map(|at| (at, index))),
            When::After(_) => {
                let outcome = if has_acted { "" } else { " (it found nothing to act on)" };
                self.world.ledger.timeline.milestones.extend(action.milestone().map(|words| (now, words + outcome)));
            }
        }
    }

    fn wake_control(&mut self) {
        if self.control.is_some() {
            self.wake_at = self.world.now;
        }
    }

    fn post(&mut self, at: Timestamp, message: Message) {
        self.traffic.insert((at, self.world.serial()), message);
    }

    fn carry_changes(&mut self) {
        let now = self.world.now;
        for change in std::mem::take(&mut self.world.changes) {
            self.meter.note_change(&change, &self.world);
            for change in
                self.link.relay(change, now).into_iter().filter(|_| self.control.is_some()).collect::<Vec<_>>()
            {
                let arrival = self.watches.entry(discriminant(&change)).or_insert(now);
                *arrival = after(now, self.link.delay(Traffic::Change(&change), now)).max(*arrival);
                let arrival = *arrival;
                self.post(arrival, Message::Change(Box::new(change)));
            }
        }
        if !self.world.cloud.notices.is_empty() {
            self.notices.append(&mut self.world.cloud.notices);
            self.wake_control();
        }
    }

    fn deliver(&mut self, message: Message) {
        let now = self.world.now;
        match (message, &mut self.control) {
            (Message::Change(change), Some(control)) => control.observe(*change, now),
            (Message::Reply(key, outcome), Some(control)) => control.acknowledge(&key, outcome, now),
            (Message::Command(mut command), _) => {
                let (key, failed) = (command.key(), Outcome::Failed("the request failed".into()));
                let outcome = match self.link.fate(&self.world, &mut command) {
                    Fate::Throttled => failed,
                    fate => Some(self.world.execute(*command, self.link))
                        .filter(|_| fate == Fate::Delivered)
                        .unwrap_or(failed),
                };
                let arrival = after(now, self.link.delay(Traffic::Reply(&key), now));
                self.post(arrival, Message::Reply(key, outcome));
            }
            (_, None) => {}
        }
    }

    fn start_control(&mut self) {
        let (now, world) = (self.world.now, &mut self.world);
        let mut control = Control::new(
            world.cloud.catalog.clone(),
            self.setup.options,
            world.random.u64(..),
            world.saved_evictions.clone(),
            Some(world.saved_pools.clone()),
        )
        .with_rollouts(world.saved_rollouts.clone());
        world.listing().into_iter().flat_map(|it| self.link.relay(it, now)).for_each(|it| control.observe(it, now));
        self.traffic.retain(|_, message| matches!(message, Message::Command(_)));
        self.control = Some(control);
    }

    fn step_control(&mut self) {
        let (Some(control), now) = (&mut self.control, self.world.now) else { return };
        self.notices.retain(|notice| match notice {
            Notice::Spot(instance) => !control.interrupt(instance.as_str(), now),
            Notice::Rebalance(instance) => {
                control.recommend_rebalance(instance.as_str(), now);
                false
            }
            Notice::Maintenance(instance, start) => {
                !control.schedule_maintenance(instance.as_str(), "retirement", Some(*start), now)
            }
        });
        self.policies.now.set(now);
        let step = control.step(&self.policies, now);
        self.link.stepped(&step, now);
        self.wake_at = step.wake_at;
        self.world.ledger.summary.decisions += u64::from(step.decision.is_some());
        step.decision.iter().for_each(|decision| self.meter.note_decision(decision));
        for command in step.commands {
            if let Some(downtime) = self.link.crash(&command, now) {
                (self.control, self.wake_at) = (None, after(now, downtime));
                return;
            }
            let arrival = after(now, self.link.delay(Traffic::Command(&command), now));
            self.post(arrival, Message::Command(Box::new(command)));
        }
    }

    fn sample(&mut self, step: SignedDuration) {
        let world = &mut self.world;
        let (now, rates) = (world.now, self.meter.sample(world.now));
        world.ledger.sample(now, rates.bill, rates.ideal, world.running.len());
        if !self.setup.records_windows {
            return;
        }
        let mut examples: Vec<Disturbed<'_>> = Vec::new();
        for workload in world.controllers.by_id.values() {
            let pods = workload.pods.iter().map(|id| &world.pods[id].pod);
            examples.extend(pods.filter_map(|pod| Some((pod, &world.instance_of(pod.node.as_ref()?)?.pool))).next());
        }
        let objections =
            self.policies.policies.check_maintenance(now, Reason::Drifted, &examples, &world.resources.namespaces);
        let mut held: BTreeMap<Text, Timestamp> = BTreeMap::new();
        for objection in objections.iter().filter(|objection| !objection.audit) {
            let until = objection.until.unwrap_or(Timestamp::MAX).min(after(now, step));
            for team in objection.pods.iter().map(|&index| &examples[index].0.shape.namespace) {
                held.entry(team.clone()).and_modify(|known| *known = until.max(*known)).or_insert(until);
            }
        }
        for (team, until) in held {
            let spans = world.ledger.timeline.protected.entry(team).or_default();
            match spans.last_mut().filter(|span| span.1 >= now) {
                Some(span) => span.1 = until,
                None => spans.push((now, until)),
            }
        }
    }
}
