//! From manifests to a plan, in process. Every plan passes through the checker.

use std::borrow::Borrow;
use std::fmt::Display;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use tenon_manifests::{Cluster, Input, Source};
use tenon_model::{Catalog, Launch, ModuleSource, NoPolicies, Plan, PlanInput, Policies, PolicySpec};
use tenon_planner::Options;
use tenon_policy::{
    Hours, PolicySet, Report, Runner, RunnerOptions, Sandbox, SandboxOptions, Version, limits, sources,
};
use tenon_tests::binary::{profile_folder, tenon_path};
use tenon_tests::checker::{self, Violation};

static CATALOG: LazyLock<Catalog> = LazyLock::new(tenon_manifests::embedded_catalog);

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
    let cache = Some(profile_folder().join("policy-cache"));
    Sandbox::new(SandboxOptions { compiler: tenon_path(), cache, compile_time: limits::COMPILE_TIME })
});

/// Noon on a Wednesday: 2026-01-14T12:00:00Z.
pub const NOW: Timestamp = Timestamp::constant(1_768_392_000, 0);

pub struct Fixture {
    cluster: Cluster,
    policies: Box<dyn Policies>,
    now: Timestamp,
}

/// The checked plan for some YAML documents.
#[track_caller]
pub fn plan(documents: impl IntoIterator<Item = impl Display>) -> Plan {
    Fixture::new(documents).plan()
}

impl Fixture {
    /// Each item is YAML text, or one of the builders in `manifests`. Policies must be built-in ones.
    #[track_caller]
    pub fn new(documents: impl IntoIterator<Item = impl Display>) -> Self {
        let mut input = Input::new(CATALOG.clone());
        for document in documents {
            let text = document.to_string();
            if let Err(error) = input.read(Source::from_text("fixture", &text)) {
                panic!("{error}\n{text}");
            }
        }
        let policies = policies(&input, input.has_hours());
        Self { cluster: input.cluster(), policies, now: NOW }
    }

    #[must_use]
    pub fn at(self, now: &str) -> Self {
        Self { now: now.parse().expect("the time is in RFC 3339"), ..self }
    }

    pub fn plan_input(&self) -> PlanInput<'_> {
        self.cluster.plan_input()
    }

    #[track_caller]
    pub fn plan(&self) -> Plan {
        self.plan_for(&self.plan_input(), Options::default())
    }

    /// For other options, or for a snapshot with what manifests cannot say.
    #[track_caller]
    pub fn plan_for(&self, plan_input: &PlanInput<'_>, options: Options) -> Plan {
        let plan = tenon_planner::plan(plan_input, &*self.policies, self.now, options);
        if let Err(violation) = self.check(plan_input, &plan) {
            panic!("the plan is wrong: {violation}\n{}\norder: {:?}", serde_json::json!(plan), plan.order);
        }
        plan
    }

    pub fn plan_with(&self, offering_cache: &mut tenon_planner::OfferingCache, plan_input: &PlanInput<'_>) -> Plan {
        offering_cache.plan(plan_input, &*self.policies, self.now, Options::default())
    }

    pub fn check(&self, plan_input: &PlanInput<'_>, plan: &Plan) -> Result<(), Violation> {
        let pool_offerings =
            plan_input.pool_offerings.iter().map(|offered| self.policies.price(offered).offered).collect();
        checker::check(&PlanInput { pool_offerings, ..plan_input.clone() }, plan)?;
        checker::check_restraints(plan_input, plan, &*self.policies, self.now)
    }
}

/// The input's policies, and if `reads_hours` the one that reads pods' annotations.
pub fn policies(input: &Input, reads_hours: bool) -> Box<dyn Policies> {
    if input.policies.is_empty() && !reads_hours {
        return Box::new(NoPolicies);
    }
    let load = |spec: &PolicySpec| {
        let ModuleSource::Builtin(name) = &spec.module else { panic!("{} is not built in", spec.module) };
        let module = sources::built_in(name).and_then(|bytes| SANDBOX.load(bytes)).expect("a built-in policy loads");
        let version = Version::new(spec.id.clone(), module, spec.config.clone(), Default::default());
        (spec.clone(), Ok(Arc::new(version.unwrap_or_else(|refusal| panic!("{}: {}", spec.id, refusal.message)))))
    };
    let runner = Runner::new(RunnerOptions {
        patience: None,
        threads: 1,
        critical_namespaces: vec!["kube-system".into()],
        record_dir: None,
        on_report: Box::new(|report| match report {
            Report::Called { .. } => {}
            _ => eprintln!("{report:?}"),
        }),
    });
    let hours = Hours::load(&SANDBOX, &runner, |_, problem| eprintln!("{problem}")).expect("a built-in policy loads");
    Box::new(PolicySet::new(input.policies.values().map(|(spec, _)| load(spec)), runner).with_hours(hours))
}

pub fn sorted<'a, T: Borrow<str> + 'a>(texts: impl IntoIterator<Item = &'a T>) -> Vec<&'a str> {
    let mut texts: Vec<&str> = texts.into_iter().map(T::borrow).collect();
    texts.sort_unstable();
    texts
}

/// Short views of a plan. Lists are sorted, and a pod of the namespace `default` needs no prefix.
pub trait Summary {
    fn launched(&self) -> Vec<&str>;
    fn zones(&self) -> Vec<&str>;
    fn pools(&self) -> Vec<&str>;
    fn unplaced(&self) -> Vec<&str>;
    fn launch_of(&self, pod: &str) -> &Launch;
    /// The name of the existing node or the launch.
    fn node_of(&self, pod: &str) -> &str;
    fn reason_of(&self, pod: &str) -> &str;
    fn disrupted(&self) -> Vec<&str>;
    fn replacements(&self) -> Vec<&str>;
    fn holder(&self, node: &str) -> String;
}

fn short(id: &str) -> &str {
    id.strip_prefix("default/").unwrap_or(id)
}

impl Summary for Plan {
    fn disrupted(&self) -> Vec<&str> {
        sorted(self.disruptions.iter().flat_map(|it| &it.nodes))
    }

    fn replacements(&self) -> Vec<&str> {
        sorted(self.disruptions.iter().flat_map(|it| &it.replacements).map(|it| &it.instance_type))
    }

    #[track_caller]
    fn holder(&self, node: &str) -> String {
        let found = self.held.iter().find(|it| it.node.as_str() == node);
        found.unwrap_or_else(|| panic!("{node} is not held: {}", serde_json::json!(self))).by.to_string()
    }

    fn launched(&self) -> Vec<&str> {
        sorted(self.launches.iter().map(|launch| &launch.instance_type))
    }

    fn zones(&self) -> Vec<&str> {
        sorted(self.launches.iter().flat_map(|launch| &launch.zone))
    }

    fn pools(&self) -> Vec<&str> {
        sorted(self.launches.iter().map(|launch| &launch.node_pool))
    }

    fn unplaced(&self) -> Vec<&str> {
        sorted(self.unschedulable.iter().map(|it| &it.pod)).into_iter().map(short).collect()
    }

    #[track_caller]
    fn launch_of(&self, pod: &str) -> &Launch {
        let found = self.launches.iter().find(|launch| launch.pods.iter().any(|id| short(id.as_str()) == pod));
        found.unwrap_or_else(|| panic!("{pod} is on no launch: {}", serde_json::json!(self)))
    }

    #[track_caller]
    fn node_of(&self, pod: &str) -> &str {
        match self.placements.iter().find(|constraints| short(constraints.pod.as_str()) == pod) {
            Some(constraints) => constraints.node.as_str(),
            None => self.launch_of(pod).name.as_str(),
        }
    }

    #[track_caller]
    fn reason_of(&self, pod: &str) -> &str {
        let found = self.unschedulable.iter().find(|it| short(it.pod.as_str()) == pod);
        &found.unwrap_or_else(|| panic!("{pod} is not unschedulable: {}", serde_json::json!(self))).reason
    }
}
