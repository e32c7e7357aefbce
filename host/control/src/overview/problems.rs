//! What is wrong now, and what to do about it.

use tenon_model::{DisruptionControls, NodePoolName, RolloutPhase};

use super::{NodeState, Overview, Trouble};
use crate::command::PoolReport;
use crate::decision::Decision;

fn about(kind: &str, name: &str, what: String, remedy: String) -> Trouble {
    Trouble { what, remedy, kind: Some(kind.into()), name: Some(name.into()) }
}

/// Such as "Pod a/b and 2 more".
fn first_of(noun: &str, name: &str, count: usize) -> String {
    if count == 1 { format!("{noun} {name}") } else { format!("{noun} {name} and {} more", count - 1) }
}

/// The most serious first.
pub(super) fn find<'a>(
    overview: &Overview,
    pools: impl Iterator<Item = (&'a NodePoolName, &'a PoolReport)>,
    last: &Decision,
    review: &Decision,
    controls: &DisruptionControls,
) -> Vec<Trouble> {
    let mut found = Vec::new();
    if let Some(it) = last.unschedulable().next() {
        let pods = first_of("pod", it.pod.as_str(), last.unschedulable().count());
        let remedy = format!("`tenon explain pod/{}` says what to change.", it.pod);
        found.push(about("pod", it.pod.as_str(), format!("No node can be had for {pods}: {}.", it.reason), remedy));
    }
    for (pool, report) in pools {
        let mut note = |what: String, remedy: &str| found.push(about("pool", pool.as_str(), what, remedy.into()));
        if let Some(it) = report.rollout.as_ref().filter(|it| it.phase == RolloutPhase::Stopped) {
            note(format!("Pool {pool}: {}", it.message), "Look at those nodes' and pods' logs before you try again.");
        }
        if let Some(problem) = &report.problem {
            note(format!("Pool {pool} is not ready: {}", problem.message), "Correct the pool or its class.");
        }
        if let Some(why) = &report.failed_starts {
            note(format!("Pool {pool}: {why}"), "Check the class's image, role and network with `tenon doctor`.");
        }
    }
    let overdue: Vec<_> = review.plan.held.iter().filter(|it| it.overdue_since.is_some()).collect();
    if let Some(it) = overdue.first() {
        let what =
            format!("Past the deadline: {}, held by {}.", first_of("node", it.node.as_str(), overdue.len()), it.by);
        found.push(about("node", it.node.as_str(), what, "Lift what holds it, or move the deadline.".into()));
    }
    let not_ready: Vec<_> = overview.nodes.iter().filter(|it| it.state == NodeState::NotReady).collect();
    if let Some(it) = not_ready.first() {
        let what = format!("Not healthy: {}. {}", first_of("node", it.name.as_str(), not_ready.len()), it.detail);
        let remedy = "Tenon replaces such nodes by itself, unless so many fail that the cause must lie elsewhere.";
        found.push(about("node", it.name.as_str(), what.trim_end().into(), remedy.into()));
    }
    let mut note =
        |what: String, remedy: &str| found.push(Trouble { what, remedy: remedy.into(), kind: None, name: None });
    if last.refused > 0 {
        let what = format!("Pods that kube-scheduler has not bound, though Tenon made room: {}.", last.refused);
        note(what, "Their FailedScheduling Events say what kube-scheduler objects to.");
    }
    if let Some((name, _)) = controls.pause(overview.at) {
        note(format!("DisruptionPause {name} stops upgrades and consolidation."), "Delete it once it has served.");
    }
    found
}
