//! `tenon run --dry-run`: plans for the live cluster again and again, and only logs the plans.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tenon_manifests::{Input, Source};
use tenon_model::{PolicySpec, Text};
use tenon_operator::Mirror;
use tenon_policy::PolicySet;

use crate::failure::Failure;
use crate::plan::{PlanningArgs, policies};
use crate::sandbox::{SandboxArgs, SourceArgs};

const BETWEEN_PLANS: Duration = Duration::from_secs(10);
/// A module in a file or a registry can change while its policy does not.
const BETWEEN_LOADS: Duration = Duration::from_secs(60);

struct Loaded {
    policies: PolicySet,
    at: Instant,
    /// The policies, their ConfigMaps, and whether any pod has hours.
    from: (Vec<PolicySpec>, BTreeMap<Text, serde_json::Value>, bool),
}

pub fn run(planning: &PlanningArgs, sources: &SourceArgs, sandbox: &SandboxArgs) -> Result<(), Failure> {
    let failure = |error: &dyn std::fmt::Display| Failure::Other(format!("{error:#}"));
    let runtime = tokio::runtime::Runtime::new().map_err(|error| failure(&error))?;
    let mut mirror = runtime.block_on(Mirror::connect(sources.namespace.clone())).map_err(|error| failure(&error))?;
    mirror.warning().inspect(|warning| crate::output::note("warning", warning));
    let (catalog, mut last, mut loaded) = (planning.catalog()?, Vec::new(), None::<Loaded>);
    loop {
        let snapshot = runtime.block_on(mirror.snapshot()).map_err(|error| failure(&error))?;
        let mut input = Input::new(catalog.clone());
        let lines = match input.read(Source::from_text("(the cluster)", snapshot)) {
            Ok(()) => {
                let specs = input.policies.values().map(|(spec, _)| spec.clone()).collect();
                let from = (specs, input.config_maps.clone(), input.has_hours());
                let current = match loaded.take().filter(|it| it.from == from && it.at.elapsed() < BETWEEN_LOADS) {
                    Some(current) => current,
                    None => Loaded {
                        policies: policies::load(&input, from.2, planning, sources, sandbox)?,
                        at: Instant::now(),
                        from,
                    },
                };
                findings(input, &loaded.insert(current).policies, planning)
            }
            Err(error) => vec![format!("cannot plan: {error}")],
        };
        lines
            .iter()
            .filter(|line| !last.contains(*line))
            .for_each(|line| tracing::info!("{}", crate::output::printable(line)));
        last = lines;
        runtime.block_on(mirror.follow(BETWEEN_PLANS));
    }
}

fn findings(mut input: Input, policies: &PolicySet, planning: &PlanningArgs) -> Vec<String> {
    let cluster = input.cluster();
    let plan_input = cluster.plan_input();
    let plan = tenon_planner::plan(&plan_input, policies, jiff::Timestamp::now(), planning.options());
    let accounts = tenon_planner::accounts(&plan_input, &plan);
    let pools = accounts.pools.iter().map(|(name, it)| {
        let costs = format!("${:.2} an hour would become ${:.2}", it.cost_before, it.cost_after);
        format!("pool {name}: would launch {} and remove {} of {} nodes; {costs}", it.launches, it.removals, it.nodes)
    });
    let teams = accounts.teams.iter().map(|(name, it)| {
        let costs = format!("${:.2} an hour would become ${:.2}", it.cost_before, it.cost_after);
        format!("team {name}: would move {} of {} pods; {costs}", it.moves, it.pods)
    });
    let unschedulable = plan.unschedulable.iter().map(|it| format!("pod {} would get no node: {}", it.pod, it.reason));
    input.warnings.into_iter().chain(pools).chain(teams).chain(unschedulable.take(20)).collect()
}
