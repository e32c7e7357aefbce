//! Crashes at each command of a launch or a move. Its writes go out together, so any of them may be the one that is lost.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_model::{NoPolicies, ProviderId};
use tenon_sim::{Action, Fate, Link, Scenario, When, World};
use tenon_tests::manifests::*;

use super::clusters::{START, setup_of};

const MOVE_AFTER: SignedDuration = SignedDuration::from_mins(20);

#[derive(Default)]
struct Crash {
    /// Which commands of the move are lost. After each, the controller dies before it can send another.
    lost: Vec<usize>,
    downtime: SignedDuration,
    commands: usize,
    is_dying: bool,
    launched: BTreeSet<ProviderId>,
    running: BTreeSet<ProviderId>,
}

impl Link for Crash {
    fn fate(&mut self, world: &World, _: &mut Command) -> Fate {
        if world.now < START + MOVE_AFTER {
            return Fate::Delivered;
        }
        let is_lost = self.lost.contains(&self.commands);
        self.commands += 1;
        self.is_dying |= is_lost;
        if is_lost { Fate::Throttled } else { Fate::Delivered }
    }

    fn crash(&mut self, _: &Command, _: Timestamp) -> Option<SignedDuration> {
        std::mem::take(&mut self.is_dying).then_some(self.downtime)
    }

    fn watch(&mut self, world: &World) {
        self.running = world.running.keys().cloned().collect();
        self.launched.extend(self.running.iter().cloned());
    }
}

fn assert_one_replacement(action: &Action) {
    let pool = pool("default", "m5.large, m5.xlarge").with("spec.disruption", "consolidateAfter: 0s");
    let scenario = Scenario {
        start: START,
        duration: Some(SignedDuration::from_hours(1)),
        events: vec![(When::After(MOVE_AFTER), action.clone())],
        ..Scenario::default()
    };
    let setup = setup_of(&[class(), pool, pods("web", 7, "500m")], scenario, vec![&NoPolicies]);
    let run = |lost: &[usize], seconds| {
        let mut crash = Crash { lost: lost.into(), downtime: SignedDuration::from_secs(seconds), ..Crash::default() };
        let (summary, _) = tenon_sim::run(&setup, &mut crash);
        let counts = (crash.launched.len(), crash.running.len(), summary.total.evictions > 0);
        assert_eq!(counts, (2, 1, true), "with commands {lost:?} lost, and {seconds} s down");
        crash.commands
    };
    let commands = run(&[], 0);
    for seconds in [2, 120] {
        (0..commands).for_each(|lost| _ = run(&[lost], seconds));
    }
    for mut random in (0..100).map(fastrand::Rng::with_seed) {
        run(&Vec::from_iter((0..2 * commands).filter(|_| random.bool())), 2);
    }
}

#[test]
fn a_crash_in_an_upgrade_buys_no_second_replacement() {
    assert_one_replacement(&Action::Upgrade("default".into()));
}

#[test]
fn a_crash_in_a_consolidation_buys_no_second_replacement() {
    assert_one_replacement(&Action::Scale("default/web".into(), 2));
}

#[test]
fn a_node_that_lost_its_pod_while_the_controller_was_down_is_removed_however_far_it_had_started() {
    let pool = pool("default", "m5.large").with("spec.disruption", "consolidateAfter: 0s");
    let scale = |after, replicas| (When::After(after), Action::Scale("default/web".into(), replicas));
    let scenario = Scenario {
        start: START,
        duration: Some(SignedDuration::from_mins(40)),
        events: vec![scale(MOVE_AFTER, 1), scale(MOVE_AFTER + SignedDuration::from_mins(4), 0)],
        ..Scenario::default()
    };
    let setup = setup_of(&[class(), pool, pods("web", 0, "1")], scenario, vec![&NoPolicies]);
    let run = |lost: &[usize]| {
        let mut crash = Crash { lost: lost.into(), downtime: SignedDuration::from_mins(5), ..Crash::default() };
        tenon_sim::run(&setup, &mut crash);
        assert_eq!(crash.running.len(), 0, "with commands {lost:?} lost");
        crash
    };
    let faultless = run(&[]);
    assert_eq!(faultless.launched.len(), 1);
    (0..faultless.commands).for_each(|lost| _ = run(&[lost]));
}
