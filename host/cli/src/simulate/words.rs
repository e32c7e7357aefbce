//! Amounts and names, as people read them.

use tenon_sim::Part;

/// A smaller amount shows as zero.
pub const LEAST_DOLLARS: f64 = 0.0005;

/// Such as `2d 4h` or `50s`.
pub fn span(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    match (days, hours, minutes) {
        (1.., ..) => format!("{days}d {hours}h"),
        (0, 1.., _) => format!("{hours}h {minutes}m"),
        (0, 0, 1..) => format!("{minutes}m {}s", seconds % 60),
        _ => format!("{seconds}s"),
    }
}

/// Such as `$1,204.50` or `-$0.004`.
pub fn dollars(amount: f64) -> String {
    let decimals = if (LEAST_DOLLARS..0.01).contains(&amount.abs()) { 3 } else { 2 };
    let mut digits = format!("{:.decimals$}", amount.abs());
    let whole_digits = digits.find('.').unwrap_or_default();
    (1..whole_digits).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    format!("{}${digits}", if amount <= -LEAST_DOLLARS { "-" } else { "" })
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0).round() / 10.0 + 0.0)
}

/// Its name, and what it means.
pub fn describe(part: Part) -> (&'static str, &'static str) {
    match part {
        Part::Booting => ("Booting", "Nodes are paid for before they can run pods"),
        Part::Overlap => ("Overlap", "Old nodes run until their pods have moved"),
        Part::IdleRoom => ("Idle room", "Spare room that no move frees, and nodes that suit the pods less well"),
        Part::Patience => ("Patience", "Tenon waits until a move is worth its evictions"),
        Part::Pdbs => ("PDBs", "PodDisruptionBudgets hold pods, or slow their drain"),
        Part::TeamsHours => ("Teams' hours", "Nodes stay until their pods may be disturbed"),
        Part::NodeBudgets => ("Node budgets", "The NodePool limits how many nodes go at once"),
        Part::OtherHolds => ("Other holds", "do-not-disrupt, pauses and policies' vetoes"),
        Part::Shortfall => ("Shortfall", "The working nodes cost less than the ideal, as they do while pods wait"),
    }
}
