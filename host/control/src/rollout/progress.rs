//! Takes one rollout from phase to phase.

use jiff::Timestamp;
use tenon_model::{CanaryRules, RolloutPhase, RolloutProgress, Text, after};

use super::health::Findings;
use super::members::Members;

/// One may be one bad machine.
const MOST_FAILED_STARTS: usize = 1;
const MOST_TROUBLES_NAMED: usize = 5;

pub(super) fn begin(phase: RolloutPhase, attempt: &Text, now: Timestamp) -> RolloutProgress {
    RolloutProgress {
        phase,
        since: now,
        attempt: attempt.clone(),
        failed_starts: Default::default(),
        healthy: Default::default(),
        failed_nodes: Default::default(),
        why: Text::default(),
    }
}

/// What has been found out about a rollout since the last look.
pub(super) struct News<'a> {
    pub members: &'a Members<'a>,
    pub findings: &'a Findings,
    pub canaries: usize,
    /// Why the last new node that did not start failed.
    pub failed_start: Option<&'a str>,
    pub awaits_other_pool: bool,
}

/// The phase that follows, if it is time for one.
pub(super) fn next_phase(
    progress: &RolloutProgress,
    rules: &CanaryRules,
    news: &News<'_>,
    now: Timestamp,
) -> Option<RolloutPhase> {
    use RolloutPhase::{Canary, Rolling, Soaking, Stopped, Waiting};
    let &News { members, findings, canaries, .. } = news;
    let does_not_start = progress.failed_starts.len() > MOST_FAILED_STARTS;
    match progress.phase {
        Waiting => (!news.awaits_other_pool).then_some(Canary),
        Canary | Soaking | Stopped if rules.nodes == 0 => Some(Rolling),
        Canary | Soaking if does_not_start || !findings.troubles.is_empty() => Some(Stopped),
        Canary => (canaries >= rules.nodes as usize || (canaries > 0 && members.old.is_empty())).then_some(Soaking),
        // The canaries were taken back by the cloud, or have lost their pods.
        Soaking if canaries == 0 => Some(Canary),
        Soaking => (now >= after(progress.since, rules.soak) && findings.undecided_until.is_none()).then_some(Rolling),
        Rolling => (rules.nodes > 0 && (does_not_start || findings.show_a_pattern())).then_some(Stopped),
        Stopped => None,
    }
}

/// Notes why the rollout stops, and which nodes are to go back.
pub(super) fn stop(progress: &mut RolloutProgress, news: &News<'_>) {
    let troubles = &news.findings.troubles;
    let mut causes: Vec<String> = troubles.iter().take(MOST_TROUBLES_NAMED).map(|it| it.what.clone()).collect();
    causes.extend((troubles.len() > causes.len()).then(|| format!("and {} more", troubles.len() - causes.len())));
    if troubles.is_empty() {
        let last = news.failed_start.unwrap_or_default().trim_end_matches('.');
        causes.push(format!("{} new nodes in a row did not start. {last}", progress.failed_starts.len()));
    }
    progress.why = causes.join("; ").into();
    // Pods that left one canary could otherwise land on the next.
    if progress.phase != RolloutPhase::Rolling && !troubles.is_empty() {
        progress.failed_nodes.extend(news.members.new.iter().map(|it| it.claim.name.clone()));
    }
}
