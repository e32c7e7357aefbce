//! Commitments, and teams' limits in dollars.

mod commitments;
mod exhaustive;
mod spending;
mod support;
