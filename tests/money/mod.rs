//! Commitments, side costs, spot, teams' limits, and the savings report.

mod commitments;
mod exhaustive;
mod floors;
mod savings;
mod side_costs;
mod spending;
mod spot;
mod support;
