//! The place for faults between the controller and the world.

use jiff::{SignedDuration, Timestamp};
use tenon_control::{Command, Key, Step};
use tenon_machine::Fault;
use tenon_model::{Change, NodeClaim};
use tenon_scenario::Action;

use crate::instance::RunningInstance;
use crate::world::World;

/// All that lies between the controller and the world. By default it is instant and faultless.
pub trait Link {
    /// How long it is under way. Changes of one kind keep their order.
    fn delay(&mut self, _what: Traffic<'_>, _now: Timestamp) -> SignedDuration {
        SignedDuration::ZERO
    }

    /// What the controller is shown of a change.
    fn relay(&mut self, change: Change, _now: Timestamp) -> Vec<Change> {
        vec![change]
    }

    /// Called with all that each step of the controller has asked for.
    fn stepped(&mut self, _step: &Step, _now: Timestamp) {}

    /// Called just before a command takes effect.
    fn fate(&mut self, _world: &World, _command: &mut Command) -> Fate {
        Fate::Delivered
    }

    /// Called before each command is sent. If the controller dies there, how long it is down.
    fn crash(&mut self, _command: &Command, _now: Timestamp) -> Option<SignedDuration> {
        None
    }

    /// The faults that will strike the instance that is now launched for this claim, and when.
    fn flaws(&mut self, _claim: &NodeClaim, _now: Timestamp) -> Vec<(Timestamp, Fault)> {
        Vec::new()
    }

    /// Whether a spot instance whose time has come is taken back.
    fn takes_spot_back(&mut self, _instance: &RunningInstance, _now: Timestamp) -> bool {
        true
    }

    /// Whether the policies may now answer differently, as when one that has failed is due to be tried again.
    fn reconsiders(&mut self) -> bool {
        false
    }

    /// What is done to the world at this moment, besides the scenario's events.
    fn meddle(&mut self, _world: &World) -> Vec<Action> {
        Vec::new()
    }

    /// Called after each moment at which anything happened.
    fn watch(&mut self, _world: &World) {}

    /// Whether the run may end before its time.
    fn is_done(&self) -> bool {
        false
    }
}

pub struct Faultless;

impl Link for Faultless {}

#[derive(Clone, Copy, Debug)]
pub enum Traffic<'a> {
    Change(&'a Change),
    Command(&'a Command),
    Reply(&'a Key),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Delivered,
    Throttled,
    /// It takes effect, but the controller hears that it failed.
    ReplyLost,
}
