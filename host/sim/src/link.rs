//! The place for faults between the controller and the world.

use jiff::{SignedDuration, Timestamp};
use tenon_control::{Command, Step};
use tenon_model::Change;

use crate::world::World;

/// All that lies between the controller and the world. By default it is instant and faultless.
pub trait Link {
    /// How long a change or a command is under way. Changes of one kind keep their order.
    fn delay(&mut self, _now: Timestamp) -> SignedDuration {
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
    fn crash(&mut self, _now: Timestamp) -> Option<SignedDuration> {
        None
    }

    /// Whether an instance that is launched now ever joins.
    fn joins(&mut self, _now: Timestamp) -> bool {
        true
    }

    /// Whether a spot instance whose time has come is taken back.
    fn takes_spot_back(&mut self, _now: Timestamp) -> bool {
        true
    }

    /// Called after each moment at which anything happened.
    fn watch(&mut self, _world: &World) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Delivered,
    Throttled,
    /// It takes effect, but the controller hears that it failed.
    ReplyLost,
}
