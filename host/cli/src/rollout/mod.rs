//! `tenon rollout`.

mod forecast;
mod status;

use tenon_model::keys;
use tenon_operator::{annotate_pool, pool_statuses};

use self::status::unknown_pool;
use crate::failure::Failure;
use crate::output;
use crate::waiting::on_cluster;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how far each rollout is, and forecast its end by simulating teams' hours, PDBs and budgets
    Status(Box<status::Args>),
    /// Replace no more of a pool's outdated nodes, and launch new ones from the last good image
    Pause { pool: String },
    /// Let a paused rollout go on
    Resume { pool: String },
    /// Try a rollout that has stopped again, with a new canary
    Retry { pool: String },
}

pub fn run(command: Command) -> Result<(), Failure> {
    let (pool, key, value, outcome) = match &command {
        Command::Status(args) => return status::run(args),
        Command::Pause { pool } => {
            (pool, keys::ROLLOUT_PAUSED, Some("true".into()), "are paused, until you resume them")
        }
        Command::Resume { pool } => (pool, keys::ROLLOUT_PAUSED, None, "are no longer paused"),
        Command::Retry { pool } => {
            (pool, keys::ROLLOUT_RETRY, Some(jiff::Timestamp::now().to_string()), "are tried again")
        }
    };
    let statuses = on_cluster(pool_statuses())?;
    let status = statuses.get(pool).ok_or_else(|| unknown_pool(pool, statuses.keys().map(String::as_str)))?;
    let is_stopped = status.rollout.phase.as_deref() == Some("Stopped");
    if matches!(command, Command::Retry { .. }) && !is_stopped {
        return Err(Failure::Input(format!("pool {pool} has no rollout that has stopped; see `tenon rollout status`")));
    }
    on_cluster(annotate_pool(pool, key, value))?;
    if matches!(command, Command::Resume { .. }) && is_stopped {
        output::note("warning", &format!("its rollout has also stopped; run `tenon rollout retry {pool}`"));
    }
    output::print(&format!("The rollouts of pool {pool} {outcome}.\n"))
}
