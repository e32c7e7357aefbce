//! How long one workload's answer takes, for a pool of the whole catalog.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};
use tenon_model::{Policies, PolicyData};
use tenon_planner::Facts;
use tenon_policy::{Module, PolicySet, Sandbox, Version, sources};

use super::passes::{input, median, milliseconds, runner};

const RUNS: usize = 21;

/// `languages` are conformance policies, which score every offering.
pub fn report(sandbox: &Sandbox, languages: &[(&str, Arc<Module>)]) {
    let built_in = |name| sandbox.load(sources::built_in(name).unwrap()).unwrap();
    let rules = |title, config: Value| (title, built_in("rules"), config);
    let of_built_ins = [
        ("instance-filter", built_in("instance-filter"), json!({ "deny": ["t*"], "minGeneration": 6 })),
        rules("The same rule", json!({ "keep": "!instance.name.startsWith('t') && instance.generation >= 6" })),
        rules("A rule on each price", json!({ "keep": "offering.pricePerHour < 1 && instance.generation >= 6" })),
        rules("A score for each offering", json!({ "score": "instance.cpuMillis / 1000.0 + offering.pricePerHour" })),
    ];
    let ranking = languages.iter().filter(|it| it.0 != "builtin").map(|(it, module)| (*it, module.clone(), json!({})));

    let mut input = input(20);
    let cluster = input.cluster();
    let plan_input = cluster.plan_input();
    let shape = &*plan_input.pending[0].shape;
    let (spec, _) = input.policies.values().find(|it| it.0.id.namespace.as_ref() == Some(&shape.namespace)).unwrap();
    let data = PolicyData::from([("score".into(), "offerings".into())]);
    println!(
        "\n| One answer about {} offerings | Time | Ratio |\n|---|---|---|",
        plan_input.pool_offerings[0].offerings.len()
    );
    let mut first = None;
    for (title, module, config) in of_built_ins.into_iter().chain(ranking) {
        let time = median((0..RUNS).map(|_| {
            let version = Version::new(spec.id.clone(), module.clone(), config.to_string().into(), data.clone());
            let policies = PolicySet::new([(spec.clone(), Ok(Arc::new(version.unwrap())))], runner(1));
            let started = Instant::now();
            let answers = policies.select_instances(&plan_input.pool_offerings, &[shape], &Facts::new(&plan_input));
            let time = milliseconds(started);
            assert!(answers.unwrap()[0].first().is_some_and(|(_, it)| it.tiers.is_some()), "{title} did not answer");
            time
        }));
        println!("| {title} | {time:.1} ms | {:.1} |", time / *first.get_or_insert(time));
    }
}
