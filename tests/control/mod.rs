//! The controller in the simulator, one scripted situation at a time.

mod drains;
mod events;
mod load_balancers;
mod memory;
mod pending;
mod scenes;
mod story;
