//! What follows from a rollout's phase: for the planner, for launches, and for the pool's status.

use jiff::Timestamp;
use tenon_model::{Pool, Revision, RolloutGate, RolloutPhase, RolloutProgress, after};

use super::health::count_canaries;
use super::members::Members;
use crate::command::RolloutReport;
use crate::nodeclaim::Fallback;
use crate::state::Cluster;

pub(crate) struct Standing {
    pub gate: Option<RolloutGate>,
    pub fallback: Option<Fallback>,
    pub report: RolloutReport,
}

impl Standing {
    pub(super) fn new(
        pool: &Pool,
        (target, progress): &(Revision, RolloutProgress),
        last_good: Option<&Revision>,
        members: &Members<'_>,
        cluster: &Cluster,
    ) -> Self {
        let (rules, phase) = (&pool.disruption.canary, progress.phase);
        let is_paused = pool.is_rollout_paused && phase != RolloutPhase::Stopped;
        let moving = members.old.iter().filter(|it| it.is_leaving()).count() as u32;
        // A restart may have lost the move that a starting node was launched for, and that move must begin again.
        let starting = members.new.iter().filter(|it| it.is_starting() && !it.is_inherited);
        let started = match moving {
            0 => count_canaries(members, &progress.healthy, cluster),
            // Their pods may be on the way.
            _ => members.new.iter().filter(|it| it.is_initialized()).count(),
        };
        let lacking = match phase {
            RolloutPhase::Canary if !is_paused => rules.nodes.saturating_sub((started + starting.count()) as u32),
            _ => 0,
        };
        let soak_until = (phase == RolloutPhase::Soaking).then(|| after(progress.since, rules.soak));
        let failed_nodes = members.new.iter().filter(|it| progress.failed_nodes.contains(&it.claim.name));
        let is_free = phase == RolloutPhase::Rolling && !is_paused;
        let gate = RolloutGate {
            moves: lacking.min(rules.nodes.saturating_sub(moving)),
            is_halted: is_paused || matches!(phase, RolloutPhase::Waiting | RolloutPhase::Stopped),
            why: match phase {
                _ if is_paused => format!("the pause of pool {}'s rollout", pool.name),
                RolloutPhase::Stopped => format!("the stop of pool {}'s rollout", pool.name),
                RolloutPhase::Waiting => format!("the pool that goes before pool {}", pool.name),
                _ => format!("the canary of pool {}", pool.name),
            }
            .into(),
            until: soak_until.filter(|_| !is_paused),
            failed_nodes: failed_nodes.filter_map(|it| Some(it.node(cluster)?.name.clone())).collect(),
        };
        let is_usable = |good: &&Revision| good.launcher == target.launcher && good.boot_id() != target.boot_id();
        let fallback = last_good.filter(is_usable).map(|good| Fallback { revision: good.clone(), canaries: lacking });
        let report = RolloutReport {
            phase,
            is_paused,
            message: describe(pool, progress, soak_until, last_good.is_some()),
            soak_until,
            old_nodes: members.old.len() as u32,
            new_nodes: members.new.len() as u32,
        };
        Self { gate: Some(gate).filter(|_| !is_free), fallback: fallback.filter(|_| !is_free), report }
    }
}

fn describe(pool: &Pool, progress: &RolloutProgress, soak_until: Option<Timestamp>, has_last_good: bool) -> String {
    let (name, other) = (&pool.name, pool.disruption.canary.after.clone().unwrap_or_default());
    let launches = match has_last_good {
        true => "New nodes get the last good image and template.",
        false => "The last good image can no longer be launched, so new nodes get the new one.",
    };
    match progress.phase {
        RolloutPhase::Stopped => format!(
            "The rollout has stopped: {}. {launches} Correct the pool or its class, or run `tenon rollout retry {name}`.",
            progress.why
        ),
        _ if pool.is_rollout_paused => format!("The rollout is paused. {launches} Run `tenon rollout resume {name}`."),
        RolloutPhase::Waiting => format!("The rollout waits until pool {other} exists and has finished its own."),
        RolloutPhase::Canary => "The canary is yet to start. The other nodes wait for it.".into(),
        RolloutPhase::Soaking => format!("The canary must stay healthy until {:.0}.", soak_until.unwrap_or_default()),
        RolloutPhase::Rolling => {
            "New nodes get the new image and template, and any outdated ones are being replaced.".into()
        }
    }
}
