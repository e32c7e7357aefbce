//! Commitments, teams' limits in dollars, and the savings report.

mod commitments;
mod exhaustive;
mod savings;
mod spending;
mod support;
