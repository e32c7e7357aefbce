//! What must hold of the deletion costs that the controller gives to pods.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use tenon_control::Command;
use tenon_model::{Pod, keys};
use tenon_sim::World;

use super::breach::{Breach, Findings};
use super::clusters::CALM;
use super::safety::LONGEST_DELAY;
use super::teams::is_protected;

const MOST_WRITES_A_SECOND: usize = 5;
/// How long a mark may stay once its team's hours have begun.
const REMOVAL_TIME: SignedDuration = SignedDuration::from_mins(10);
/// How long the failed writes of the last faults may put off others.
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(30);

#[derive(Default)]
pub struct Marks {
    /// Those of the last second.
    writes: VecDeque<Timestamp>,
}

impl Marks {
    /// Called just before the command takes effect.
    pub fn command(&mut self, world: &World, command: &Command, findings: &mut Findings) {
        let (Command::MarkPod { pod, annotations, .. }, now) = (command, world.now) else { return };
        self.writes.retain(|at| now.duration_since(*at) < SignedDuration::from_secs(1));
        self.writes.push_back(now);
        findings.require(now, self.writes.len() <= MOST_WRITES_A_SECOND, Breach::MarkRate, || pod.to_string());

        let sets_a_cost = annotations.iter().any(|(_, value)| value.is_some());
        if let Some(it) = world.pods.get(pod).filter(|_| sets_a_cost) {
            check(world, &it.pod, LONGEST_DELAY, findings);
        }
    }

    pub fn state(world: &World, findings: &mut Findings) {
        if world.now >= CALM + LONGEST_BACKOFF + REMOVAL_TIME {
            let marked = world.pods.values().filter(|it| it.mark.cost().is_some() && !it.pod.terminating);
            marked.for_each(|it| check(world, &it.pod, REMOVAL_TIME, findings));
        }
    }
}

/// The pod has a mark, or is about to. `lag` is how far the controller may be behind the clock.
fn check(world: &World, pod: &Pod, lag: SignedDuration, findings: &mut Findings) {
    let (now, shape) = (world.now, &pod.shape);
    let is_held = [now, now - lag].iter().all(|&at| is_protected(&shape.namespace, at));
    findings.require(now, !is_held, Breach::HeldPodMarked, || pod.id.to_string());
    let is_ours = shape.owner_kind() == Some("Deployment") && shape.annotations.get(keys::DELETION_COST).is_none();
    findings.require(now, is_ours, Breach::ForeignPodMarked, || pod.id.to_string());
}
