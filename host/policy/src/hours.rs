//! The policy that needs no resource: `maintenance-window` with an empty config, for every pod that
//! states its own hours.

use std::sync::Arc;

use ahash::RandomState;
use indexmap::IndexMap;
use jiff::Timestamp;
use tenon_model::{
    ClusterFacts, Disturbed, Forecast, ModuleSource, Objection, Pod, PolicyId, PolicySpec, Reason, Selector, Shape,
};

use crate::set::Hours;
use crate::{PolicySet, Report, Runner, RunnerOptions, Sandbox, Version, sources};

const BUILT_IN: &str = "maintenance-window";
/// How the built-in's reason starts when an annotation is wrong.
const UNREADABLE: &str = "unreadable hours";

impl Hours {
    /// Compiles the built-in, and so blocks. Its failures and late answers are reported as `runner`'s
    /// are, under [`Hours::id`]. Each time that wrong annotations hold pods, `on_unreadable` gets one
    /// pod of each shape, and what to fix.
    pub fn load(
        sandbox: &Sandbox,
        runner: &Arc<Runner>,
        on_unreadable: impl Fn(&Pod, &str) + Send + Sync + 'static,
    ) -> Result<Arc<Self>, String> {
        let spec = PolicySpec {
            id: Self::id(),
            module: ModuleSource::Builtin(BUILT_IN.into()),
            config: "{}".into(),
            pod_selector: Selector::default(),
            namespace_selector: Selector::default(),
            pools: Vec::new(),
            ignore_failure: false,
            audit: false,
            pull_secrets: Vec::new(),
            data_from: Vec::new(),
        };
        let module = sandbox.load(sources::built_in(BUILT_IN)?)?;
        let version = Version::new(Self::id(), module, spec.config.clone(), Default::default())
            .map_err(|refusal| refusal.message)?;
        let set = PolicySet::new([(spec, Ok(Arc::new(version)))], runner_beside(runner.clone()));
        Ok(Arc::new(Self { set, on_unreadable: Arc::new(on_unreadable) }))
    }

    /// No resource can have this name.
    pub fn id() -> PolicyId {
        PolicyId { namespace: None, name: format!("builtin:{BUILT_IN}").into() }
    }
}

/// A runner of its own keeps slow platform policies out of the way. It knows no critical namespaces,
/// since a pod's hours are its own wish, and may be all that is left of its `do-not-disrupt`.
fn runner_beside(runner: Arc<Runner>) -> Arc<Runner> {
    Runner::new(RunnerOptions {
        patience: runner.options.patience,
        threads: 1,
        critical_namespaces: Vec::new(),
        record_dir: None,
        on_report: Box::new(move |report| {
            // It logs only unreadable hours, and a log line names no pod.
            if !matches!(report, Report::Logged { .. }) {
                (runner.options.on_report)(report);
            }
        }),
    })
}

/// The holds that pods' own hours put on them. With nothing to read the hours, all such pods stay.
pub(crate) fn objections(
    hours: Option<&Hours>,
    now: Timestamp,
    reason: Reason,
    pods: &[Disturbed<'_>],
    cluster: &dyn ClusterFacts,
) -> Vec<Objection> {
    let by_shape = with_hours(pods);
    if by_shape.is_empty() {
        return Vec::new();
    }
    let Some(hours) = hours else {
        let (reason, pods) = ("it is still loading".into(), by_shape.into_values().flatten().collect());
        return vec![Objection { policy: Hours::id(), audit: false, reason, is_pending: false, until: None, pods }];
    };
    // The answer depends on annotations alone, so one pod stands for its shape.
    let samples: Vec<Disturbed<'_>> = by_shape.values().map(|members| pods[members[0]]).collect();
    let mut objections = hours.set.ask_maintenance(now, reason, &samples, cluster);
    for objection in &mut objections {
        if objection.reason.starts_with(UNREADABLE) {
            objection.pods.iter().for_each(|&sample| (hours.on_unreadable)(samples[sample].0, &objection.reason));
        }
        objection.pods = objection.pods.iter().flat_map(|&sample| &by_shape[sample]).copied().collect();
    }
    objections
}

/// When pods' own hours let them go.
pub(crate) fn forecasts(
    hours: Option<&Hours>,
    now: Timestamp,
    reason: Reason,
    pods: &[Disturbed<'_>],
    cluster: &dyn ClusterFacts,
) -> Vec<Forecast> {
    let by_shape = with_hours(pods);
    let Some(hours) = hours else {
        return by_shape.into_values().map(|pods| Forecast { openings: None, pods }).collect();
    };
    let samples: Vec<Disturbed<'_>> = by_shape.values().map(|members| pods[members[0]]).collect();
    let mut forecasts = hours.set.ask_ahead(now, reason, &samples, cluster);
    for forecast in &mut forecasts {
        forecast.pods = forecast.pods.iter().flat_map(|&sample| &by_shape[sample]).copied().collect();
    }
    forecasts
}

/// The pods that state their own hours, by shape.
fn with_hours(pods: &[Disturbed<'_>]) -> IndexMap<*const Shape, Vec<usize>, RandomState> {
    let mut by_shape = IndexMap::<_, Vec<usize>, _>::default();
    for (index, (pod, _)) in pods.iter().enumerate().filter(|(_, (pod, _))| pod.shape.has_hours()) {
        by_shape.entry(Arc::as_ptr(&pod.shape)).or_default().push(index);
    }
    by_shape
}
