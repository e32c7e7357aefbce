//! What the client remembers between calls.

pub(crate) mod classes;
pub(crate) mod cluster;
pub(crate) mod fleets;
pub(crate) mod prices;
pub(crate) mod templates;
pub(crate) mod terminations;
