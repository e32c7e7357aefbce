//! The largest cluster that can be simulated.

use std::fmt::Display;

use ahash::AHashMap;
use tenon_k8s::Workload;
use tenon_model::Text;
use tenon_scenario::{Action, Scenario, Workloads};

/// Kubernetes supports 150,000. Each takes a few kilobytes.
const MOST_PODS: u64 = 200_000;

/// Adds up the most that each workload asks for at any time.
pub(crate) fn check_size(scenario: &Scenario, workloads: &Workloads) -> Result<(), String> {
    let mut peaks = AHashMap::<&Text, u64>::new();
    let mut raise = |name, replicas: u32| {
        let peak = peaks.entry(name).or_default();
        *peak = u64::from(replicas).max(*peak);
    };
    let mut autoscalers: Vec<_> = workloads.autoscalers.iter().collect();
    workloads.all.iter().for_each(|it| raise(&it.name, it.replicas.unwrap_or(1)));
    for (_, action) in &scenario.events {
        match action {
            Action::Scale(name, replicas) => raise(name, *replicas),
            Action::ApplyWorkload(it) => raise(&it.name, it.replicas.unwrap_or(1)),
            Action::ApplyAutoscaler(it) => autoscalers.push(it),
            _ => {}
        }
    }
    for it in autoscalers {
        let curve = scenario.profiles.get(&it.target).and_then(|profile| profile.load.as_ref());
        let load = curve.iter().flat_map(|curve| &curve.points).map(|(_, replicas)| *replicas).fold(0.0, f64::max);
        raise(&it.target, (load.ceil() as u32).clamp(it.min_replicas, it.max_replicas));
    }
    check_peaks(&peaks)
}

/// Refuses what it can before any pod is made. A ReplicaSet may stand for a Deployment that is counted already.
pub(crate) fn check_stated_size(workloads: &[&Workload]) -> Result<(), String> {
    let stated = |it: &&Workload| {
        let (kind, name) = it.draft.owner.as_deref()?.split_once('/')?;
        (kind != "ReplicaSet").then(|| (format!("{}/{name}", it.draft.namespace), u64::from(it.replicas)))
    };
    check_peaks(&workloads.iter().filter_map(stated).collect())
}

fn check_peaks(peaks: &AHashMap<impl Display + Ord, u64>) -> Result<(), String> {
    let pods: u64 = peaks.values().sum();
    match peaks.iter().max_by_key(|&(name, peak)| (peak, name)) {
        Some((name, peak)) if pods > MOST_PODS => Err(format!(
            "at their peaks the workloads have {pods} pods, {peak} of them in {name}, and at most {MOST_PODS} can be \
             simulated; ask for fewer"
        )),
        _ => Ok(()),
    }
}
