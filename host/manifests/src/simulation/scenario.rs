//! The Scenario document.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;
use tenon_crd::Moment;
use tenon_k8s::{Duration, FieldError, Word, typed};
use tenon_machine::Times;
use tenon_model::Text;
use tenon_scenario::{Action, Profile, Scenario, When, Workload, WorkloadKind, Workloads};

use super::controllers::time_zone;
use super::events::{Event, Names};
use super::lifecycle::within;
use super::load;
use super::objects::{Effect, Library, Swap};
use crate::cluster::Cluster;
use crate::files::Origin;

#[derive(Deserialize)]
struct Manifest {
    spec: Spec,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    start: Option<Moment>,
    duration: Option<Duration>,
    time_zone: Option<String>,
    boot_time: Option<Duration>,
    #[serde(default)]
    times: BTreeMap<String, Duration>,
    memory_error: Option<Word>,
    #[serde(default)]
    instant: bool,
    spot_lifetime: Option<Duration>,
    spot_spread: Option<f64>,
    #[serde(default)]
    workloads: BTreeMap<Text, ProfileSpec>,
    #[serde(default)]
    events: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ProfileSpec {
    run_time: Option<Duration>,
    pod_start: Option<Duration>,
    pod_stop: Option<Duration>,
    load: Option<BTreeMap<String, f64>>,
}

/// Also returns the changes to policies, in the order of their times.
pub(crate) fn read(
    (value, origin): &(Value, Origin),
    cluster: &Cluster,
    workloads: &Workloads,
    library: &mut Library<'_>,
) -> Result<(Scenario, Vec<Swap>), FieldError> {
    let Manifest { spec } = typed(value)?;
    let (zone, defaults) = (time_zone(spec.time_zone.as_deref())?, Scenario::default());
    let mut names = names_in(cluster, workloads);
    let (events, swaps) = spec.read_events(&zone, &mut names, library, origin)?;
    let mut scenario = Scenario {
        start: spec.start.map_or(cluster.default_start(), |moment| moment.0),
        time_zone: zone.clone(),
        duration: spec.duration.as_ref().and_then(Duration::value),
        times: spec.read_times()?,
        spot_spread: match spec.spot_spread.unwrap_or(defaults.spot_spread) {
            spread @ 1.0..=1000.0 => spread,
            _ => return Err(FieldError::new("spec.spotSpread", "it is out of range; write a factor from 1 to 1000")),
        },
        spot_lifetime: spec.spot_lifetime.as_ref().map_or(defaults.spot_lifetime, Duration::value),
        profiles: BTreeMap::new(),
        events,
    };
    for (name, profile) in &spec.workloads {
        let at = format!("spec.workloads.{name}");
        names.workload_or_pod(&at, name)?;
        let profile = profile.read(&zone).map_err(within(&at))?;
        check_profile(name, &profile, workloads, &scenario.events).map_err(within(&at))?;
        scenario.profiles.insert(name.clone(), profile);
    }
    Ok((scenario, swaps))
}

fn names_in(cluster: &Cluster, workloads: &Workloads) -> Names {
    let (pods, others): (Vec<&Workload>, _) =
        workloads.all.iter().partition(|it| matches!(it.kind, WorkloadKind::Pod(_)));
    Names {
        workloads: others.iter().map(|it| it.name.clone()).collect(),
        pods: pods.iter().map(|it| it.name.clone()).collect(),
        pools: cluster.resources.pools.keys().map(|name| name.to_text()).collect(),
        nodes: cluster.nodes.iter().map(|node| node.name.to_text()).collect(),
    }
}

type Events = Vec<(When, Action)>;

impl Spec {
    fn read_times(&self) -> Result<Times, FieldError> {
        let boot = self.boot_time.as_ref().and_then(Duration::value).unwrap_or(Times::default().boot);
        let mut times = if self.instant { Times::instant(boot) } else { Times { boot, ..Times::default() } };
        for (step, time) in &self.times {
            let at = format!("spec.times.{step}");
            times.set(step, finite(&at, time)?).map_err(|why| FieldError::new(at, why))?;
        }
        if let Some(Word(text)) = &self.memory_error {
            let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
            let remedy = || FieldError::new("spec.memoryError", "write a percentage from -50% to 50%");
            times.memory_error = percent.filter(|percent| percent.abs() <= 50.0).ok_or_else(remedy)? / 100.0;
        }
        Ok(times)
    }

    /// Objects are read first, and in the order of their times, since other events may name them.
    fn read_events(
        &self,
        zone: &TimeZone,
        names: &mut Names,
        library: &mut Library<'_>,
        origin: &Origin,
    ) -> Result<(Events, Vec<Swap>), FieldError> {
        let mut timed = Vec::new();
        for (index, event) in self.events.iter().enumerate() {
            let at = format!("spec.events[{index}]");
            let when = event.when(zone).and_then(|when| event.check().map(|()| when)).map_err(within(&at))?;
            timed.push((index, event, when, at));
        }
        timed.sort_by_key(|(_, _, when, _)| if let When::After(wait) = when { *wait } else { SignedDuration::MAX });

        let (mut events, mut swaps, mut others) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (index, event, when, at) in timed {
            let Some(effect) = event.effect(library, &at, origin) else {
                others.push((index, event, when, at));
                continue;
            };
            let Effect { action, swap } = effect.map_err(within(&at))?;
            if swap.is_some() && matches!(when, When::Every(_)) {
                return Err(FieldError::new(at, "a policy is swapped once; use after, not schedule"));
            }
            swaps.extend(swap);
            action.iter().for_each(|action| names.learn(action));
            events.extend(action.map(|action| (index, (when, action))));
        }
        for (index, event, when, at) in others {
            events.insert(index, (when, event.action(names, library).map_err(within(&at))?));
        }
        Ok((events.into_values().collect(), swaps))
    }
}

fn finite(field: &str, time: &Duration) -> Result<SignedDuration, FieldError> {
    time.value()
        .ok_or_else(|| FieldError::new(field, "give a time such as 30s; for a step that never ends, use a fault"))
}

impl ProfileSpec {
    fn read(&self, zone: &TimeZone) -> Result<Profile, FieldError> {
        let run_time = self.run_time.as_ref().and_then(Duration::value);
        if run_time.is_some_and(|time| time < SignedDuration::from_secs(1)) {
            return Err(FieldError::new("runTime", "give a time of at least 1s"));
        }
        Ok(Profile {
            // A pod that never finishes has work to lose all the same.
            run_time: self.run_time.as_ref().map(|_| run_time.unwrap_or(SignedDuration::MAX)),
            pod_start: self.pod_start.as_ref().map(|time| finite("podStart", time)).transpose()?,
            pod_stop: self.pod_stop.as_ref().map(|time| finite("podStop", time)).transpose()?,
            load: self.load.as_ref().map(|points| load::read(points, zone)).transpose()?,
        })
    }
}

fn check_profile(name: &Text, profile: &Profile, workloads: &Workloads, events: &Events) -> Result<(), FieldError> {
    let (mut all, mut autoscalers) = (Vec::from_iter(&workloads.all), Vec::from_iter(&workloads.autoscalers));
    for (_, action) in events.iter().filter(|_| profile.run_time.is_some() || profile.load.is_some()) {
        match action {
            Action::ApplyWorkload(workload) => all.push(workload),
            Action::ApplyAutoscaler(autoscaler) => autoscalers.push(autoscaler),
            _ => {}
        }
    }
    let finishes = |it: &&Workload| !matches!(it.kind, WorkloadKind::Deployment(_) | WorkloadKind::StatefulSet(_));
    if profile.run_time.is_some() && !all.into_iter().filter(finishes).any(|it| it.name == *name) {
        return Err(FieldError::new(
            "runTime",
            "only the pods of a Job or a CronJob finish, or a lone Pod; remove this",
        ));
    }
    if profile.load.is_some() && !autoscalers.iter().any(|it| it.target == *name) {
        return Err(FieldError::new(
            "load",
            "no HorizontalPodAutoscaler scales this workload; add one, or use scale events",
        ));
    }
    Ok(())
}

/// A manifest does not say how long a Job takes, or how busy a service is. This says what is assumed where the scenario
/// does not either, and suspends each CronJob whose Jobs would pile up without end.
pub(crate) fn settle_run_times(scenario: &mut Scenario, workloads: &mut Workloads) -> Vec<String> {
    let Scenario { profiles, events, .. } = scenario;
    let applied = events.iter_mut().filter_map(|(_, action)| match action {
        Action::ApplyWorkload(workload) => Some(&mut **workload),
        _ => None,
    });
    let (mut endless, mut suspended) = (Vec::new(), Vec::new());
    for Workload { name, kind, .. } in workloads.all.iter_mut().chain(applied) {
        match kind {
            _ if profiles.get(name).is_some_and(|it| it.run_time.is_some()) => {}
            WorkloadKind::Job(job) if !job.is_suspended => endless.push(name.clone()),
            WorkloadKind::CronJob(it) if it.is_suspended => {}
            WorkloadKind::CronJob(it) if it.job.active_deadline.is_some() => endless.push(name.clone()),
            WorkloadKind::CronJob(it) => {
                it.is_suspended = true;
                suspended.push(name.clone());
            }
            _ => {}
        }
    }
    let targets = workloads.autoscalers.iter().map(|it| it.target.clone());
    let idle = targets.filter(|name| profiles.get(name).is_none_or(|it| it.load.is_none())).collect();
    let warning = |(names, setting, outcome): (Vec<Text>, &str, &str)| {
        let more = if names.len() > 5 { format!(" and {} more", names.len() - 5) } else { String::new() };
        let listed = names.get(..5).unwrap_or(&names).join(", ");
        let remedy = format!("give each a {setting} under the Scenario's workloads");
        (!names.is_empty()).then(|| format!("{listed}{more}: {outcome}; {remedy}"))
    };
    let assumptions = [
        (endless, "runTime", "a Job with no run time goes on until its deadline, or to the end"),
        (suspended, "runTime", "a CronJob with no run time is not started"),
        (idle, "load", "an autoscaler with no load only keeps the replicas within its bounds"),
    ];
    assumptions.into_iter().filter_map(warning).collect()
}
