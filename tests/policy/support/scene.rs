//! A cluster with live policies, in this process, so that a test can ask again and see every report.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tenon_manifests::{Cluster, Input, Source};
use tenon_model::*;
use tenon_planner::Facts;
use tenon_policy::{Hours, LogLine, PolicySet, Report, Runner, RunnerOptions, Sandbox, Version, sources};
use tenon_tests::binary::profile_folder;

use super::{guests, objects};

pub static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| guests::sandbox(&profile_folder().join("policy-cache")));

/// A Monday, 12:00 UTC.
pub const NOW: Timestamp = Timestamp::constant(1_780_315_200, 0);
/// The operator's rules, with a decision that waits for every answer all the same.
pub const PATIENT: Option<Duration> = Some(Duration::from_secs(600));

pub struct Scene {
    pub cluster: Cluster,
    pub policies: PolicySet,
    pub runner: Arc<Runner>,
    pub reports: Arc<Mutex<Vec<Report>>>,
}

pub struct Planned(pub Plan);

impl Scene {
    /// As `tenon plan` runs policies.
    pub fn new(manifests: &[Value]) -> Self {
        Self::with(manifests, |_| {})
    }

    /// A module that cannot be read or compiled gives a policy with no version, as in the operator.
    pub fn with(manifests: &[Value], adjust: impl FnOnce(&mut RunnerOptions)) -> Self {
        let mut input = Input::new(tenon_manifests::embedded_catalog());
        input.read(Source::from_text("scene.json", objects::list(manifests))).unwrap_or_else(|error| panic!("{error}"));
        let reports = Arc::<Mutex<Vec<Report>>>::default();
        let sink = reports.clone();
        let mut options = RunnerOptions {
            patience: None,
            threads: 1,
            critical_namespaces: vec!["kube-system".into()],
            record_dir: None,
            on_report: Box::new(move |report| sink.lock().unwrap().push(report)),
        };
        adjust(&mut options);
        let versions = input
            .policies
            .values()
            .map(|(spec, _)| (spec.clone(), version(spec).map_err(tenon_policy::NotLoaded::because)));
        let runner = Runner::new(options);
        let policies = PolicySet::new(versions, runner.clone()).with_hours(hours(&runner, reports.clone()));
        Self { cluster: input.cluster(), policies, runner, reports }
    }

    pub fn plan(&self) -> Planned {
        self.plan_with(&self.policies)
    }

    pub fn plan_with(&self, policies: &dyn Policies) -> Planned {
        Planned(tenon_planner::plan(&self.cluster.plan_input(), policies, NOW, Default::default()))
    }

    pub fn pool_selections(&self) -> Vec<PoolSelections> {
        let plan_input = self.cluster.plan_input();
        let shapes: Vec<&Shape> = plan_input.pending.iter().map(|pod| &*pod.shape).collect();
        self.policies.select_instances(&plan_input.pool_offerings, &shapes, &Facts::new(&plan_input)).unwrap()
    }

    /// The objections to draining all of the pods.
    pub fn holds(&self, now: Timestamp) -> Vec<Objection> {
        let (plan_input, pool) = (self.cluster.plan_input(), NodePoolName::from("default"));
        let pods: Vec<Disturbed<'_>> = plan_input.pending.iter().map(|&pod| (pod, &pool)).collect();
        self.policies.check_maintenance(now, Reason::Drifted, &pods, plan_input.namespaces)
    }

    /// The objections to moving the first `moved` pods, each of whose owners had an eviction a minute ago.
    pub fn vetoes(&self, moved: usize, savings_per_hour: f64) -> Vec<Objection> {
        let (plan_input, pool) = (self.cluster.plan_input(), NodePoolName::from("default"));
        let pods: Vec<Disturbed<'_>> = plan_input.pending[..moved].iter().map(|&pod| (pod, &pool)).collect();
        let eviction = |(pod, _): &Disturbed<'_>| Eviction {
            namespace: pod.shape.namespace.clone(),
            owner: pod.shape.owner.clone().unwrap(),
            at: NOW - Duration::from_secs(60),
            shape: Some(pod.shape.clone()),
        };
        let recent_evictions = &Vec::from_iter(pods.iter().map(eviction));
        let destinations = &vec![PricedNode::default(); moved];
        let proposal = Proposal {
            removed: &[],
            added: &[],
            savings_per_hour,
            pods: &pods,
            destinations,
            recent_evictions,
            leaving: &[],
        };
        self.policies.review_consolidation(NOW, &proposal, plan_input.namespaces)
    }

    /// The pods that enforced objections keep in place, in order of name.
    pub fn kept(&self, objections: &[Objection]) -> Vec<String> {
        let pods = self.cluster.plan_input().pending;
        let enforced = objections.iter().filter(|objection| !objection.audit).flat_map(|objection| &objection.pods);
        enforced.map(|&pod| pods[pod].id.to_string()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Each failure's message and rest.
    pub fn failures(&self) -> Vec<(String, Duration)> {
        let failure = |report: &Report| match report {
            Report::Failed { message, retry_in, .. } => Some((message.clone(), *retry_in)),
            _ => None,
        };
        self.reports.lock().unwrap().iter().filter_map(failure).collect()
    }

    /// What the policies have logged since this was last called.
    pub fn take_logs(&self) -> Vec<String> {
        let mut reports = self.reports.lock().unwrap();
        let lines = reports.iter_mut().flat_map(|report| match report {
            Report::Logged { lines, .. } => std::mem::take(lines),
            _ => Vec::new(),
        });
        lines.map(|line| line.message).collect()
    }
}

/// Unreadable hours are reported as a line of log.
fn hours(runner: &Arc<Runner>, reports: Arc<Mutex<Vec<Report>>>) -> Arc<Hours> {
    let log = move |pod: &Pod, problem: &str| {
        let lines = vec![LogLine { level: "warn", message: format!("{}: {problem}", pod.id) }];
        reports.lock().unwrap().push(Report::Logged { policy: Hours::id(), lines });
    };
    Hours::load(&SANDBOX, runner, log).unwrap()
}

fn version(spec: &PolicySpec) -> Result<Arc<Version>, Text> {
    let bytes = match &spec.module {
        ModuleSource::Builtin(name) => sources::built_in(name)?.to_vec(),
        ModuleSource::File(path) => sources::read_file(Path::new(&**path))?,
        other => panic!("a scene cannot load {other}"),
    };
    let version = Version::new(spec.id.clone(), SANDBOX.load(&bytes)?, spec.config.clone(), PolicyData::new());
    Ok(Arc::new(version.unwrap_or_else(|refusal| panic!("{}: {refusal}", spec.id))))
}

impl Planned {
    #[track_caller]
    pub fn launch(&self, pod: &str) -> &Launch {
        let launch = self.0.launches.iter().find(|launch| launch.pods.iter().any(|id| id.as_str() == pod));
        launch.unwrap_or_else(|| panic!("{pod} got no node: {:#?}", self.0))
    }

    #[track_caller]
    pub fn type_of(&self, pod: &str) -> &str {
        &self.launch(pod).instance_type
    }

    #[track_caller]
    pub fn why_pending(&self, pod: &str) -> &str {
        let pending = self.0.unschedulable.iter().find(|it| it.pod.as_str() == pod);
        &pending.unwrap_or_else(|| panic!("{pod} is not pending: {:#?}", self.0)).reason
    }
}
