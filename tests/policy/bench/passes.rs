//! Plans the `services` workload on the whole catalog, with a policy for each of its teams.

use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use serde_json::json;
use tenon_manifests::{Input, Source};
use tenon_model::{NoPolicies, PlanInput, Policies, PolicySpec, Shape};
use tenon_planner::{Facts, Options};
use tenon_policy::{Module, PolicySet, Report, Runner, RunnerOptions, Version};
use tenon_tests::binary::{finish, repository};

/// Each figure is the median of this many runs.
const RUNS: usize = 7;
/// One for each team, so that no two teams get the same answer.
const DENIED_FAMILIES: [&str; 20] = [
    "c5", "c5a", "c6a", "c6g", "c6i", "c7a", "c7g", "c7i", "m5", "m5a", "m6a", "m6g", "m6i", "m7a", "m7g", "m7i", "r5",
    "r6a", "r6g", "r6i",
];

pub fn report(pods: usize, modules: &[(&str, Arc<Module>)]) {
    let mut input = input(pods);
    let cluster = input.cluster();
    let plan_input = cluster.plan_input();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    println!("{pods} pods, {} offerings, {threads} threads\n", plan_input.pool_offerings[0].offerings.len());
    println!(
        "| Policy | Configs | No policies | First pass | Repeated pass | Of which asking |\n|---|---|---|---|---|---|"
    );
    for ((language, module), distinct) in modules.iter().flat_map(|it| [(it, false), (it, true)]) {
        let runs = Vec::from_iter((0..RUNS).map(|_| {
            let specs = input.policies.values().map(|(spec, _)| spec);
            let policies = policy_set(specs, module, distinct, threads);
            let pass = |policies: &dyn Policies| pass(&plan_input, policies);
            [pass(&NoPolicies), pass(&policies), pass(&policies), asking(&plan_input, &policies)]
        }));
        let [plain, first, repeated, asking] = [0, 1, 2, 3].map(|column| median(runs.iter().map(|run| run[column])));
        println!(
            "| {language} | {} | {plain:.1} ms | {first:.1} ms ({:+.1} ms) | {repeated:.1} ms ({:+.1}%) | {asking:.2} ms |",
            if distinct { "distinct" } else { "alike" },
            first - plain,
            100.0 * (repeated / plain - 1.0),
        );
    }
}

pub fn input(pods: usize) -> Input {
    let mut generator = Command::new(repository().join("tests/bench/workload"));
    let workload = finish(generator.args(["services", &pods.to_string()]), "").success();
    let class = json!({ "group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default" });
    let open_pool = json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "default" },
        "spec": { "template": { "spec": { "nodeClassRef": class, "requirements": [] } } },
    });
    let policies = (0..DENIED_FAMILIES.len()).map(|team| {
        json!({
            "apiVersion": "tenon.dev/v1", "kind": "TeamPolicy",
            "metadata": { "name": "types", "namespace": format!("team{team}") },
            "spec": { "module": "builtin:instance-filter" },
        })
    });
    let mut input = Input::new(tenon_manifests::embedded_catalog());
    for text in [workload, open_pool.to_string()].into_iter().chain(policies.map(|policy| policy.to_string())) {
        input.read(Source::from_text("workload.json", text)).unwrap_or_else(|error| panic!("{error}"));
    }
    input
}

/// Fresh versions, which have answered nothing yet.
fn policy_set<'a>(
    specs: impl Iterator<Item = &'a PolicySpec>,
    module: &Arc<Module>,
    distinct: bool,
    threads: usize,
) -> PolicySet {
    // The built-in takes globs, and the conformance policy prefixes.
    let rest = if module.description.name == "instance-filter" { "*" } else { "" };
    let versions = specs.zip(DENIED_FAMILIES).map(|(spec, family)| {
        let family = if distinct { family } else { DENIED_FAMILIES[0] };
        let config = json!({ "deny": [format!("t{rest}"), format!("{family}.{rest}")], "minGeneration": 5 });
        let version =
            Version::new(spec.id.clone(), module.clone(), config.to_string().into(), Default::default()).unwrap();
        (spec.clone(), Ok(Arc::new(version)))
    });
    PolicySet::new(versions, runner(threads))
}

pub fn runner(threads: usize) -> Arc<Runner> {
    let on_report = Box::new(|report| {
        if let Report::Failed { policy, message, .. } = report {
            eprintln!("{policy}: {message}");
        }
    });
    let options =
        RunnerOptions { patience: None, threads, critical_namespaces: Vec::new(), record_dir: None, on_report };
    Runner::new(options)
}

fn pass(plan_input: &PlanInput<'_>, policies: &dyn Policies) -> f64 {
    let started = Instant::now();
    let plan = tenon_planner::plan(plan_input, policies, Timestamp::UNIX_EPOCH, Options::default());
    let time = milliseconds(started);
    assert_eq!(plan.unschedulable.first(), None, "a pass that leaves pods out is no measure");
    time
}

/// The policy host's share of a repeated pass. The rest of a difference is the planner's, at a different problem.
fn asking(plan_input: &PlanInput<'_>, policies: &PolicySet) -> f64 {
    let mut shapes: Vec<&Shape> = plan_input.pending.iter().map(|pod| &*pod.shape).collect();
    shapes.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let started = Instant::now();
    policies.select_instances(&plan_input.pool_offerings, &shapes, &Facts::new(plan_input));
    milliseconds(started)
}

pub fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
